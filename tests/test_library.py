"""whorl gen --library: it builds by itself, generates no code, and is right for lengths that it never saw."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from compiled import transform
from tool import assert_close, whorl

# Any attempt to make memory executable ends it.
USER = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <whorl.h>
int mprotect(void *address, size_t length, int protection) { abort(); }
void *mmap64(void *, size_t, int, int, int, off_t);
void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
    if (protection & PROT_EXEC) abort();
    return mmap64(address, length, protection, flags, file, offset);
}
int main(int count, char **words) {
    static char in[1 << 23], out[1 << 23];
    whorl_problem problem = {.kind = atoi(words[1]), .type = atoi(words[2]), .threads = 2};
    for (int i = 4; i < count; i++) problem.n[i - 4] = atoi(words[i]);
    whorl_plan *plan;
    whorl_error error;
    if (whorl_plan_create(&plan, &problem, &error)) return puts(error.message), 1;
    if (!fread(in, 1, sizeof in, stdin) || whorl_execute(plan, in, out)) return 2;
    fprintf(stderr, "%zu", whorl_table_bytes(plan));
    whorl_plan_destroy(plan);
    return !fwrite(out, 1, atoi(words[3]), stdout);
}
"""
KINDS = {"DFT": 0, "IDFT": 1, "RDFT": 2, "DCT2": 8}


def apply(formula, precision):
    x, exact = transform(formula, precision)
    words = [KINDS[formula.split("(")[0]], int(precision == "f32"), exact.nbytes, *x.shape]
    return subprocess.run(["./a.out", *map(str, words)], input=x.tobytes(), capture_output=True), exact


def test_a_tuned_library_within_its_size():
    target = "avx2" if " avx2" in Path("/proc/cpuinfo").read_text() else "c"
    options = f"--kinds DFT,RDFT --type f32 --code-size 150K --target {target} --tune --time-limit 3"
    whorl("gen", "--library", "-o", "my lib", *options.split())
    log = Path("my lib/tuning.txt").read_text()
    assert "array temporaries" in log and "cooley-tukey-dif" in log and log.count("*") >= 2
    subprocess.run(["make", "-s", "-j2", "-C", "my lib"], check=True)
    sizes = subprocess.run(["size", "-t", *Path("my lib").glob("codelets*.o")], capture_output=True, text=True).stdout
    assert 75 << 10 < int(sizes.splitlines()[-1].split()[0]) <= 150 << 10
    Path("user.c").write_text(USER)
    subprocess.run(["cc", "user.c", "-Imy lib/include", "-Lmy lib", "-lwhorl", "-lm", "-pthread"], check=True)
    lengths = [*range(1, 70), 97, 256, 1001, 1009, 3146, 4096, 10007, 270000, "30,41", "6,10,14"]
    for formula in [f"{kind}({n})" for kind in ("DFT", "RDFT") for n in lengths]:
        done, exact = apply(formula, "f32")
        assert_close(np.frombuffer(done.stdout, exact.dtype).reshape(exact.shape), exact)
    for n in (16, 64, 256, 1024):  # an interpreted kernel would hold some 200 bytes for each operation
        assert int(apply(f"DFT({n})", "f32")[0].stderr) < 4000 + 20 * n
    assert b"without DCT2" in apply("DCT2(8)", "f32")[0].stdout
    assert b"without f64" in apply("DFT(8)", "f64")[0].stdout


@pytest.mark.parametrize(
    ("words", "cause"), [(["-o", "L", "--code-size", "1K"], "need at least"), (["-o", "."], "new, empty")]
)
def test_refusals_lose_nothing(words, cause):
    Path("Makefile").write_text("precious")
    assert cause in whorl("gen", "--library", "--kinds", "DFT", "--type", "f32", *words, status=2)
    assert Path("Makefile").read_text() == "precious"
