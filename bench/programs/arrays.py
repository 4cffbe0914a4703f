"""Everyday transforms in pyFFTW. Each line of output is a number that depends on a whole result."""

import numpy as np
from numpy.typing import NDArray
from pyfftw import builders

ELEMENTS = 200_000_000  # in each kind of transform
JOBS = [
    (builders.fft, (1000,), np.complex128),
    (builders.rfft, (200, 2048), np.float32),
    (builders.fft, (44100,), np.complex64),
    (builders.rfft2, (720, 1280), np.float32),
    (builders.fftn, (64, 64, 64), np.complex128),
    (builders.fft, (2**20,), np.complex128),
]

random = np.random.default_rng(1)
for build, shape, dtype in JOBS:
    data: NDArray[np.generic] = random.standard_normal(shape).astype(dtype)
    transform = build(data.copy(), planner_effort="FFTW_MEASURE")
    transform.input_array[...] = data
    for _ in range(ELEMENTS // data.size):
        transform.execute()
    result = transform.output_array.ravel()
    print("answer", np.linalg.norm(result * np.cos(np.arange(result.size))))
