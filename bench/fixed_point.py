#!/usr/bin/python3
"""Generated q15 code's speed beside f32, and its noise: bench/fixed_point.py WHORL speed|noise [COMPILER]"""

import ctypes
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

LENGTHS = [64 << k for k in range(7)]
ROUNDS = 41

# The seconds of one call, on zeros. The arrays are half a page apart, so that loads do not wait for unrelated stores.
STOPWATCH = """
#include <time.h>
static _Alignas(4096) char arrays[1 << 18], workspace[F_WORKSPACE_BYTES + 1];
double seconds(long runs) {
    static __typeof__(f_with) *volatile run = f_with;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < runs; i++) run((void *)arrays, (void *)(arrays + (1 << 17) + 2048), workspace);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec)) / runs;
}
"""


def compiled(folder: Path, formula: str, precision: str) -> ctypes.CDLL:
    words = [sys.argv[1], "gen", formula, "--type", precision, "--target", "avx2", "--name", "f"]
    source = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout + STOPWATCH
    path = folder / f"{formula}{precision}.so"
    compiler = sys.argv[3] if len(sys.argv) > 3 else "cc"
    subprocess.run([compiler, "-O2", "-fPIC", "-shared", "-xc", "-", "-o", path], input=source, text=True, check=True)
    library = ctypes.CDLL(str(path))
    library.seconds.restype = ctypes.c_double
    return library


def speed(folder: Path) -> None:
    print("| n | f32, ns | q15, ns | speed |\n| --- | --- | --- | --- |")
    ratios = []
    for n in LENGTHS:
        libraries = [compiled(folder, f"DFT({n})", precision) for precision in ("f32", "q15")]
        rounds = [[library.seconds(ctypes.c_long((1 << 21) // n)) for library in libraries] for _ in range(ROUNDS)]
        single, fixed = np.min(rounds, axis=0)
        ratios.append(single / fixed)
        print(f"| {n} | {1e9 * single:.1f} | {1e9 * fixed:.1f} | {ratios[-1]:.2f} |")
    print(f"geometric mean {math.prod(ratios) ** (1 / len(ratios)):.2f}")


def result_of(folder: Path, x: NDArray[np.int16], *words: str) -> NDArray[np.int16]:
    np.save(folder / "in.npy", x)
    subprocess.run([sys.argv[1], "run", *words, folder / "in.npy", folder / "out.npy", "--type", "q15"], check=True)
    return np.asarray(np.load(folder / "out.npy"))


def decibels(folder: Path, formula: str, target: str) -> float:
    """The signal-to-noise ratio on uniform full-scale noise."""
    is_real, n = formula.startswith("R"), int(formula[formula.index("(") + 1 : -1])
    random, signal, error = np.random.default_rng(1), 0.0, 0.0
    for _ in range(max(4, 16384 // n)):
        x = random.integers(-32768, 32768, (n,) if is_real else (n, 2), np.int16)
        exact = (np.fft.rfft(x) if is_real else np.fft.fft(x @ [1, 1j])) / (2 * n)
        signal += float(np.sum(abs(exact) ** 2))
        error += float(np.sum(abs(result_of(folder, x, formula, "--target", target) @ [1, 1j] - exact) ** 2))
    return 10 * math.log10(signal / error)


def filter_decibels(folder: Path, count: int) -> float:
    """The same for a low-pass filter with a Hamming window and a cutoff at a quarter of the rate."""
    taps = np.hamming(count) * np.sinc((np.arange(count) - (count - 1) / 2) / 2) / 2
    x = np.random.default_rng(1).integers(-32768, 32768, 16384, np.int16)
    np.save(folder / "h.npy", taps)
    words = [f"FIR(h, {len(x)})", "--data", f"h={folder / 'h.npy'}"]
    source = subprocess.run([sys.argv[1], "gen", *words, "--type", "q15"], stdout=subprocess.PIPE, text=True).stdout
    exact = np.convolve(x, taps)[: len(x)] / int(source.split("divided by ")[1].split(".")[0])
    return 10 * math.log10(np.sum(exact**2) / np.sum((result_of(folder, x, *words) - exact) ** 2))


def noise(folder: Path) -> None:
    lengths = sorted([*LENGTHS, 1000, 65536])
    print("| n |", " | ".join(map(str, lengths)), "|\n|" + " --- |" * (len(lengths) + 1))
    for kind in ("DFT", "RDFT"):
        for target in ("c", "avx2", "neon"):
            cells = [f"{decibels(folder, f'{kind}({n})', target):.1f}" for n in lengths]
            print(f"| `{kind}`, {target} |", " | ".join(cells), "|")
    counts = [8, 16, 32, 64, 128, 256, 1024]
    print("\n| taps |", " | ".join(map(str, counts)), "|\n|" + " --- |" * (len(counts) + 1))
    print("| `FIR` |", " | ".join(f"{filter_decibels(folder, count):.1f}" for count in counts), "|")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        {"speed": speed, "noise": noise}[sys.argv[2]](Path(folder))


if __name__ == "__main__":
    main()
