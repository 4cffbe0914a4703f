"""The options of whorl gen."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compiled import Program, transform
from tool import assert_close, sample, whorl

EXAMPLES = Path(__file__).parent.parent / "examples"


def counts(*words):
    line = re.search(
        r"Real operations: (\d+) additions, (\d+) multiplications, (\d+) multiply-adds", whorl("gen", *words)
    )
    return tuple(map(int, line.groups()))


@pytest.mark.parametrize("power", range(1, 9))
def test_split_radix_has_the_published_count(power):
    n = 2**power
    additions, multiplications, fused = counts(f"kernel(DFT({n}))", "--no-fma")
    assert (additions + multiplications, fused) == (4 * n * power - 6 * n + 8, 0)
    body = "".join(re.findall(r"double v\d+ = v\d+ ([-+*]) v\d+;", whorl("gen", f"kernel(DFT({n}))", "--no-fma")))
    assert (len(body) - body.count("*"), body.count("*")) == (additions, multiplications)


def test_other_published_counts():
    assert counts("DFT(3)", "--no-fma") == (12, 4, 0)
    assert counts("RDFT(16)", "--no-fma") == (58, 12, 0)
    assert counts("DFT(16)") == (104, 0, 40)


def test_the_file_starts_with_its_formula_and_keeps_its_loops():
    whorl("gen", "DFT(4096)", "--name", "fft", "-o", "fft.c", "--target", "avx2")
    source = Path("fft.c").read_text()
    assert source.startswith("// DFT(4096)\n") and "for (" in source and "math.h" not in source
    Path("use.cc").write_text('#include "fft.h"\n#include "fft.h"\nint main() { return fft(nullptr, nullptr) != -1; }')
    subprocess.run("gcc -O1 -c fft.c && g++ -Wall -Werror use.cc fft.o && ./a.out", shell=True, check=True)


def test_a_workspace_at_any_alignment_needs_no_heap():
    program = Program("avx2")
    program.add(["DFT(3000)"], "static char w[MACRO_WORKSPACE_BYTES + 3]; status = NAME_with(a[0], a[1], w + 3)")
    program.build("-DF0_NO_HEAP")
    assert "malloc" not in subprocess.run(["nm", "-u", "a.out"], capture_output=True, text=True).stdout
    x, exact = transform("DFT(3000)", "f64")
    assert_close(program.run(0, x, 0 * x)[1], exact)


def test_long_tables_are_filled_once_by_racing_callers():
    formula = "diag(2,1i,3) x (ramp(70001,9) * chirp(70001,-70001))"
    program = Program()
    program.add([formula], "status = race(a[0], a[1])")
    race = """#include <stdlib.h>
    static int race(const double *in, double *out) {
        int status = 0;
    #pragma omp parallel for num_threads(4) reduction(| : status)
        for (int i = 0; i < 4; i++) status |= f0(in, out + i * 6 * 70001);
        return status;
    }"""
    program.build("-lm", "-fopenmp", more=race)
    assert "_fill(" in Path("f0.c").read_text() and Path("f0.c").stat().st_size < 20000
    x, k = sample(3, 70001), np.arange(70001)
    exact = x * np.outer([2, 1j, 3], np.exp(2j * np.pi * (k * k % 140002 / 140002 - k % 9 / 9)))
    assert_close(program.run(0, x, np.zeros((4, *x.shape), complex))[1], np.stack([exact] * 4))


@pytest.mark.parametrize("target", ["c", "avx2"])
def test_split_in_place_streamed_and_restyled(target):
    program, split = Program(target), "status = NAME(a[0], a[1], a[2], a[3])"
    program.add(["DFT(134)", "--split"], split)
    program.add(["RDFT(200)", "--split"], "status = NAME(a[0], a[1], a[2])")
    program.add(["pack(50) * (DCT2(50) x I(2)) * unpack(50)", "--split"], split)
    program.add(["DFT(210)", "--split", "--in-place"], "status = NAME(a[0], a[1], a[0], a[1])")
    program.add(["DFT(100)", "--in-place", "--schedule", "breadth"], "status = NAME(a[0], a[0])")
    program.add(["DFT(100)", "--schedule", "blocked", "--temporaries", "array", "--no-fma"])
    program.add(["DFT(32768)", "--machine", str(EXAMPLES / "local-store.machine")])
    program.add(["DFT(8)", "--codelet", "--split", "--strides", "1"], "NAME(a[0], a[1], a[2], a[3])")
    program.build()
    assert "stream-" in Path("f6.c").read_text()
    for call, formula in ((0, "DFT(134)"), (7, "DFT(8)")):
        x, exact = transform(formula, "f64")
        parts = program.run(call, x.real, x.imag, 0 * x.real, 0 * x.real)
        assert_close(parts[2] + 1j * parts[3], exact)
    x, exact = transform("RDFT(200)", "f64")
    parts = program.run(1, x, 0 * exact.real, 0 * exact.real)
    assert_close(parts[1] + 1j * parts[2], exact)
    x, exact = transform("DCT2(50)", "f64")
    assert_close(np.stack(program.run(2, x, 2 * x, 0 * x, 0 * x)[2:]), np.stack([exact, 2 * exact]))
    x, exact = transform("DFT(210)", "f64")
    assert_close(np.array([1, 1j]) @ program.run(3, x.real, x.imag), exact)
    x, exact = transform("DFT(100)", "f64")
    assert_close(program.run(4, x)[0], exact)
    assert_close(program.run(5, x, 0 * x)[1], exact)
    x, exact = transform("DFT(32768)", "f64")
    assert_close(program.run(6, x, 0 * x)[1], exact)


def test_digit_reversed_and_rotated_outputs():
    program, cases = (
        Program("avx2"),
        [("DFT(1024)", 2, [2] * 10), ("IDFT(360)", 4, [4, 2, 3, 3, 5]), ("DCT2(27)", 3, [3] * 3)],
    )
    for formula, radix, _ in cases:
        program.add([formula, "--digit-reversed", str(radix)])
    program.add(["DFT(5)", "--codelet", "--rotation", "3"], "NAME(a[0], a[1], 1, 1)")
    program.build()
    for call, (formula, _, digits) in enumerate(cases):
        x, exact = transform(formula, "f64")
        assert_close(program.run(call, x, 0 * x)[1], exact.reshape(digits[::-1]).T.ravel())
    x, exact = transform("DFT(5)", "f64")
    assert_close(program.run(3, x, 0 * x)[1], exact[3 * np.arange(5) % 5])


def test_imported_functions_are_called_and_directives_followed():
    Path("f.whorl").write_text(
        "F = import(scratch, DFT(4));\n(F x vector(8)) * T(32,8) * (parallel(4) x DFT(8)) * L(32,4)"
    )
    whorl("verify", "-f", "f.whorl")  # the library uses the matrix
    whorl("gen", "diag(2) x DFT(4)", "--name", "scratch", "-o", "scratch.c")  # twice as much, to tell it from that
    program = Program("avx2")
    program.add(["-f", "f.whorl", "--threads", "2"])
    program.build("scratch.c", "-fopenmp")
    assert "omp parallel for num_threads(2)" in Path("f0.c").read_text()
    x, exact = transform("DFT(32)", "f64")
    assert_close(program.run(0, x, 0 * x)[1], 2 * exact)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["DFT(8)", "--name", "f(); int g"], "letters"),
        (["DFT(8)", "--name", "double"], "reserved"),
        (["DFT(8)", "--name", "INT32_MAX"], "reserved"),
        (["import(g, DFT(8))", "--codelet"], "imported"),
        (["DFT(8)", "--name", "sin"], "C library"),
        (["import(while, DFT(8))"], "reserved"),
        (["import(f_run, DFT(8))", "--name", "f"], "clashes"),
        (["kernel(import(g, DFT(8)))"], "unrolled"),
        (["DFT(8)", "--target", "mmx"], "avx2"),
        (["DFT(8)", "-o", "f.txt"], ".c"),
        (["DFT(8)", "-o", "missing/f.c"], "No such"),
        (["DFT(8)", "--twiddles", "in"], "does not apply"),
        (["DFT(8)", "--effort", "measure"], "whorl search"),
        (["DFT(8)", "--codelet", "--rotation", "2"], "coprime"),
        (["DCT2(8)", "--split"], "complex"),
        (["DFT(1024)", "--memory", "1K"], "memory limit"),
        (["DFT(100000)", "--codelet"], "at most"),
        (["diag(1e300)", "--type", "f32"], "not finite as a float"),
        (["--library", "-o", "L", "--kinds", "FFT"], "RDFT"),
    ],
)
def test_bad_requests_name_their_cause(words, cause):
    assert cause in whorl("gen", *words, status=2)
    assert os.listdir() == []


def test_a_header_that_is_the_users_own_is_kept():
    whorl("gen", "DFT(4)", "-o", "f.c")
    whorl("gen", "DFT(8)", "-o", "f.c")
    Path("f.h").write_text("precious")
    assert "not replaced" in whorl("gen", "DFT(16)", "-o", "f.c", status=2)
    assert Path("f.h").read_text() == "precious" and Path("f.c").read_text().startswith("// DFT(8)")


def test_a_memory_limit_counts_what_the_file_holds():
    source = whorl("gen", "DFT(1024)", "--type", "f32", "--memory", "17K")
    tables = sum(4 * int(count) for count in re.findall(r"_table\d+\[(\d+)\] =", source))
    assert 8 << 10 < tables + int(re.search(r"WORKSPACE_BYTES (\d+)", source)[1]) <= (17 << 10) + 64
