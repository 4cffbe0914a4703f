"""Compiles what whorl gen prints, and runs it on arrays that end at an unmapped page."""

import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
from tool import RANDOM, whorl

TARGETS = ["c", "vector", "sse2", "avx2", "avx512", "neon"]
WARNINGS = "-std=c99 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror".split()
CROSS = {"gcc": ["aarch64-linux-gnu-gcc"], "clang": ["clang", "--target=aarch64-linux-gnu"]}

# Runs one call on the arrays that come in on standard input, and sends them all back.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
int main(int count, char **words) {
    void *a[8] = {0};
    int status = 1;
    for (int i = 2; i < count; i++) {
        size_t bytes = (size_t)atol(words[i]), page = 65536, room = (bytes / page + 1) * page;
        char *mapped = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        a[i - 2] = mapped + room - bytes;
        if (mprotect(mapped + room, page, PROT_NONE) || fread(a[i - 2], 1, bytes, stdin) != bytes) return 3;
    }
    switch (atoi(words[1])) {
    CASES
    }
    for (int i = 2; i < count; i++) fwrite(a[i - 2], 1, (size_t)atol(words[i]), stdout);
    return status;
}
"""


def compiler_for(target, compiler):
    return CROSS[compiler] + ["-static"] if target == "neon" and platform.machine() != "aarch64" else [compiler]


def runner_for(target):
    needs = {"avx2": " avx2", "avx512": " avx512vl"}.get(target, "")
    if needs not in Path("/proc/cpuinfo").read_text():
        pytest.skip(f"compiled, but this processor has no {target}")
    return ["qemu-aarch64"] if target == "neon" and platform.machine() != "aarch64" else []


class Program:
    """Several generated files in one program. A call is C that leaves a status, with the arrays a[0], a[1], ..."""

    def __init__(self, target="c", compiler="gcc"):
        self.target, self.compiler, self.calls, self.files = target, compiler, [], []

    def add(self, words, call="status = NAME(a[0], a[1])"):
        name = f"f{len(self.calls)}"
        whorl("gen", *words, "--target", self.target, "--name", name, "-o", f"{name}.c")
        self.files.append(name)
        self.calls.append(call.replace("NAME", name).replace("MACRO", name.upper()))
        return len(self.calls) - 1

    def build(self, *flags, more=""):
        cases = "".join(f"case {i}: status = 0; {call}; break;\n" for i, call in enumerate(self.calls))
        Path("all.c").write_text("".join(f'#include "{name}.c"\n' for name in self.files))
        headers = "".join(f'#include "{name}.h"\n' for name in self.files)
        Path("main.c").write_text(headers + more + DRIVER.replace("CASES", cases))
        cc = compiler_for(self.target, self.compiler)
        subprocess.run([*cc, "-O2", *WARNINGS, "-D_DEFAULT_SOURCE", "all.c", "main.c", *flags], check=True)

    def run(self, call, *arrays):
        words = [*runner_for(self.target), "./a.out", str(call), *(str(a.nbytes) for a in arrays)]
        data = subprocess.run(
            words, input=b"".join(a.tobytes() for a in arrays), capture_output=True, check=True
        ).stdout
        places = zip(arrays, np.cumsum([0] + [a.nbytes for a in arrays[:-1]]), strict=True)
        return [np.frombuffer(data, a.dtype, a.size, start).reshape(a.shape) for a, start in places]


def transform(formula, precision):
    """An input for KIND(n, ...), and its transform by SciPy in long double."""
    kind, shape = formula.split("(")[0], eval(formula[formula.index("(") : -1] + ",)")
    real, complex_ = (np.float32, np.complex64) if precision == "f32" else (np.float64, np.complex128)
    x = RANDOM.standard_normal(shape).astype(real)
    if kind == "IRDFT":
        x = scipy.fft.rfftn(x)
    elif kind in ("DFT", "IDFT"):
        x = (x + 1j * RANDOM.standard_normal(shape)).astype(complex_)
    wide = x.astype(np.result_type(x, np.longdouble))
    exact = {
        "DFT": lambda: scipy.fft.fftn(wide),
        "IDF": lambda: scipy.fft.ifftn(wide, norm="forward"),
        "RDF": lambda: scipy.fft.rfftn(wide),
        "IRD": lambda: scipy.fft.irfftn(wide, shape, norm="forward"),
        "DCT": lambda: scipy.fft.dctn(wide, int(kind[3])),
        "DST": lambda: scipy.fft.dstn(wide, int(kind[3])),
    }[kind[:3]]()
    return x, exact.astype(complex_ if np.iscomplexobj(exact) else real)
