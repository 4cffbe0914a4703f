"""streams.py LIBWHORL fir|wavelets: Whorl through ctypes, with its result allocated, against SciPy or PyWavelets.

Each line ends with the ratio.
"""

import ctypes
import sys
import timeit
from collections.abc import Callable
from ctypes import byref, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np
import pywt
from scipy import signal

whorl = ctypes.CDLL(sys.argv[1])
whorl.whorl_filter_run.argtypes = [c_void_p, c_void_p, c_int64, c_void_p]
whorl.whorl_execute.argtypes = [c_void_p, c_void_p, c_void_p]
random = np.random.default_rng(1)


class Fir(ctypes.Structure):
    _fields_ = [("taps", c_void_p), ("counts", c_int64 * 4), ("is_complex", c_bool)]


class Wavelet(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("filters", c_int64 * 3), ("mode", c_char_p), ("n", c_int64 * 2)]
    _fields_ += [("levels", c_int), ("inverse", c_bool)]


def create(function: Any, description: ctypes.Structure, dtype: type) -> c_void_p:
    options = (c_int * 4096)(0, dtype == np.float32)  # a whorl_problem, with room to spare
    made = c_void_p()
    assert function(byref(made), byref(description), options, c_size_t(ctypes.sizeof(options)), None) == 0
    return made


def contest(name: str, ours: Callable[[], Any], *rivals: Callable[[], Any]) -> None:
    runs = [ours, *rivals]
    best = [timeit.timeit(run, number=1) for run in runs]
    for _ in range(7):
        for i, run in enumerate(runs):
            repeats = 1 + int(3e-3 / best[i])
            if best[i] < 3 * min(best[1:]) or i == 0:
                best[i] = min(best[i], timeit.timeit(run, number=repeats) / repeats)
    print(
        f"{name:48} whorl {1e6 * best[0]:10.1f} us  rival {1e6 * min(best[1:]):10.1f}  {min(best[1:]) / best[0]:.2f}",
        flush=True,
    )


def require_agreement(found: Any, expected: Any) -> None:
    assert np.linalg.norm(found - expected) < (1e-5 if found.dtype == np.float32 else 1e-10) * np.linalg.norm(expected)


def one_filter(dtype: type, taps: int, n: int) -> None:
    h: Any = random.standard_normal(taps).astype(dtype)
    x: Any = random.standard_normal(n).astype(dtype)
    block = n if n < 100_000 else 0
    made = create(whorl.whorl_filter_create_sized, Fir(h.ctypes.data, (taps, block, 1, 1)), dtype)
    source = x.ctypes.data

    def ours() -> Any:
        y = np.empty_like(x)
        whorl.whorl_filter_run(made, source, n, y.ctypes.data)
        return y

    require_agreement(ours(), signal.oaconvolve(x, h)[:n])
    rivals = [lambda: signal.oaconvolve(x, h)]
    if taps * n < 2**32:  # past that, direct sums take seconds
        rivals += [lambda: signal.lfilter(h, h.dtype.type(1), x), lambda: np.convolve(x, h)]
    contest(f"{x.dtype} {taps} taps, {n} samples", ours, *rivals)
    whorl.whorl_filter_destroy(made)


def one_wavelet(dtype: type, name: str, mode: str, shape: tuple[int, ...], levels: int) -> None:
    x: Any = random.standard_normal(shape).astype(dtype)
    forward, backward = (pywt.wavedec, pywt.waverec) if x.ndim == 1 else (pywt.wavedec2, pywt.waverec2)
    wavelet = pywt.Wavelet(name)
    bands = forward(x, wavelet, mode, levels)
    flat = pywt.ravel_coeffs(bands)[0].astype(dtype)
    rivals = (lambda: forward(x, wavelet, mode, levels), lambda: backward(bands, wavelet, mode))
    for inverse, (given, expected) in enumerate(((x, flat), (flat, x))):
        made = create(
            whorl.whorl_plan_wavelet_sized, Wavelet(name.encode(), (), mode.encode(), shape, levels, inverse), dtype
        )

        def ours(made: c_void_p = made, source: int = given.ctypes.data, expected: Any = expected) -> Any:
            result = np.empty_like(expected)
            whorl.whorl_execute(made, source, result.ctypes.data)
            return result

        require_agreement(ours(), expected)
        contest(f"{x.dtype} {'i' * inverse}dwt {name} {mode} {shape} {levels}", ours, rivals[inverse])
        whorl.whorl_plan_destroy(made)


WAVELETS = [
    ("haar", "periodization", (4096,), 5),
    ("db4", "symmetric", (1000,), 3),
    ("bior2.2", "zero", (50001,), 1),
    ("db8", "periodic", (100_000,), 6),
    ("bior4.4", "symmetric", (2_000_000,), 5),
    ("haar", "zero", (1 << 21,), 1),
    ("db2", "symmetric", (64, 64), 2),
    ("bior2.2", "periodic", (301, 451), 3),
    ("db6", "zero", (512, 512), 1),
    ("bior4.4", "periodization", (1080, 1920), 4),
    ("haar", "symmetric", (2048, 2048), 3),
]

for real in (np.float64, np.float32):
    if sys.argv[2] == "fir":
        for length in (8, 24, 64, 200, 1024, 4000, 16384, 65536):
            for samples in (max(4000, length), 2_000_000):
                one_filter(real, length, samples)
    else:
        for case in WAVELETS:
            one_wavelet(real, *case)
