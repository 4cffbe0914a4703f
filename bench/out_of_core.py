#!/usr/bin/python3
"""Times the DFT of a large file under --memory, against copying it and against the same DFT in memory.

The folder needs room for three such files, and the machine memory for three.
"""

import argparse
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator

import numpy as np

CHUNK = 2**18  # values; small, because a child's peak memory is never reported as less than this process's
CHECKED_BINS = 3


def timed(*command: str) -> tuple[float, int]:
    """Seconds, and the peak of resident bytes."""
    os.sync()
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, 1024 * usage.ru_maxrss


def write_noise(path: str, count: int, dtype: np.dtype) -> None:
    random = np.random.default_rng(1)
    with open(path, "wb") as file:
        for start in range(0, count, CHUNK):
            (random.random(2 * min(CHUNK, count - start), np.finfo(dtype).dtype) - 0.5).tofile(file)


def chunks(path: str, dtype: np.dtype) -> Iterator[np.ndarray]:
    with open(path, "rb") as file:
        while (chunk := np.fromfile(file, dtype, CHUNK)).size:
            yield chunk.astype(complex, copy=False)


def difference(a: str, b: str, dtype: np.dtype) -> float:
    pairs = zip(chunks(a, dtype), chunks(b, dtype), strict=True)
    error, size = np.sum([(np.vdot(x - y, x - y).real, np.vdot(y, y).real) for x, y in pairs], axis=0)
    return math.sqrt(error / size)


def defining_sum(path: str, dtype: np.dtype, shape: list[int], frequency: tuple[int, ...]) -> complex:
    def roots(places: np.ndarray | int) -> np.ndarray:
        indices = np.unravel_index(places, shape)
        return np.exp(-2j * np.pi * sum(j * k % n / n for j, k, n in zip(indices, frequency, shape, strict=True)))

    # The sizes are powers of two, so a chunk's roots are the first chunk's times one factor.
    first = roots(np.arange(CHUNK))
    return complex(sum(roots(i * CHUNK) * np.dot(first, chunk) for i, chunk in enumerate(chunks(path, dtype))))


def error_at_random_bins(source: str, result: str, dtype: np.dtype, shape: list[int]) -> float:
    """Relative to a bin's typical size."""
    errors = []
    for place in np.random.default_rng(2).integers(math.prod(shape), size=CHECKED_BINS):
        found = np.fromfile(result, dtype, 1, offset=int(place) * dtype.itemsize)[0]
        errors.append(abs(found - defining_sum(source, dtype, shape, np.unravel_index(place, shape))))
    return float(max(errors)) / math.sqrt(math.prod(shape) / 6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whorl", default="build/whorl")
    parser.add_argument("--folder", default="build")
    parser.add_argument("--memory", default="256M")
    parser.add_argument("--type", default="complex128", choices=["complex64", "complex128"])
    parser.add_argument("shapes", nargs="*", default=["268435456", "16384,16384", "512,512,1024"])
    options = parser.parse_args()
    dtype = np.dtype(options.type)
    for text in options.shapes:
        shape = [int(size) for size in text.split(",")]
        count = math.prod(shape)
        if count < CHUNK or count & (count - 1):
            parser.error(f"the sizes must be powers of two that make at least {CHUNK} values")
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            source, whole, limited = (os.path.join(folder, name) for name in ["source", "whole", "limited"])
            write_noise(source, count, dtype)
            copy_time, _ = timed("cp", "--reflink=never", source, whole)
            os.remove(whole)
            synced_time, _ = timed("sh", "-c", 'cp --reflink=never "$0" "$1" && sync "$1"', source, whole)
            os.remove(whole)
            command = [options.whorl, "run", f"DFT({text})", "--raw", options.type, "--shape", text, source]
            seconds, peak = timed(*command, limited, "--memory", options.memory)
            memory_time, memory_peak = timed(*command, whole)
            print(f"DFT({text}), {options.type}, {count * dtype.itemsize / 2**30:g} GiB")
            print(f"  cp              {copy_time:6.2f} s; with sync {synced_time:.2f} s")
            print(f"  in memory       {memory_time:6.2f} s, peak {memory_peak / 1e6:.0f} MB")
            print(
                f"  --memory {options.memory:6} {seconds:6.2f} s, peak {peak / 1e6:.0f} MB:",
                f"{seconds / copy_time:.2f} of cp, {seconds / memory_time:.2f} of in memory",
            )
            print(
                f"  error           {difference(limited, whole, dtype):.1e} against in memory,",
                f"{error_at_random_bins(source, limited, dtype, shape):.1e} against defining sums",
                flush=True,
            )


if __name__ == "__main__":
    main()
