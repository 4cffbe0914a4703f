"""Convolution and correlation of two arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from . import _native, fft
from ._arrays import Array, as_second, is_complex, is_finite

_MOST_AXES = 3
# Below this bound on the results, the error of a transform in double precision is far under a half.
_LARGEST_ROUNDED = 2.0**44


def _check_covering(x: Array, h: Array, mode: str, axes: Sequence[int]) -> None:
    if mode == "valid" and len({x.shape[axis] > h.shape[axis] for axis in axes if x.shape[axis] != h.shape[axis]}) > 1:
        raise ValueError("For 'valid' mode, one must be at least as large as the other in every dimension")


def _with_one_kernel(word: str, x: Array, h: Array, mode: str, axes: Sequence[int]) -> Array:
    """h has length 1 on the other axes."""
    pairs = [(x.shape[axis], h.shape[axis]) for axis in axes]
    sizes = [n + k - 1 if mode == "full" else n if mode == "same" else abs(n - k) + 1 for n, k in pairs]
    formula = f"{word}({as_second(h)}{''.join(f', {mode}({n},{k})' for n, k in pairs)})"
    second = np.require(h, None, ["C", "A"])
    if len(axes) == 1:
        return _native.apply(formula, x, axes[0], sizes[0], is_complex(x), second)
    last = range(x.ndim - len(axes), x.ndim)
    batch = [n for axis, n in enumerate(x.shape) if axis not in axes]
    rows = np.moveaxis(x, axes, last).reshape(*batch, -1)
    y = _native.apply(formula, rows, -1, int(np.prod(sizes)), is_complex(x), second)
    return np.moveaxis(y.reshape(*batch, *sizes), last, axes)


def _operands(in1: ArrayLike, in2: ArrayLike, mode: str) -> tuple[Array, Array]:
    x, h = np.asarray(in1), np.asarray(in2)
    if x.ndim != h.ndim:
        raise ValueError("in1 and in2 should have the same dimensionality")
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"acceptable mode flags are 'valid', 'same', or 'full', not {mode!r}")
    return x, h


def _in_floating_point(word: str, x: Array, h: Array, mode: str, axes: Sequence[int]) -> Array | None:
    """None for what is left to SciPy."""
    # As there, an axis on which either has length 1 only broadcasts.
    proper = [axis for axis in axes if x.shape[axis] > 1 and h.shape[axis] > 1]
    spread = [axis for axis in axes if axis not in proper and h.shape[axis] > 1]
    if (
        not proper
        or len(proper + spread) > _MOST_AXES
        or not x.size
        or not h.size
        or {x.dtype.char, h.dtype.char} & {*"gGO"}
    ):
        return None
    if word == "CONV" and mode != "same" and x.size < h.size:
        return _in_floating_point(word, h, x, mode, axes)
    # A kernel for each signal is a plain product of spectra.
    if (spread and mode == "valid") or any(h.shape[axis] > 1 for axis in range(h.ndim) if axis not in axes):
        return None
    _check_covering(x, h, mode, proper)
    x, h = _native.promote(x), _native.promote(h)
    if x.dtype != h.dtype:
        dtype = np.result_type(x, h)
        x, h = x.astype(dtype, copy=False), h.astype(dtype, copy=False)
    return _with_one_kernel(word, x, h, mode, sorted(proper + spread))


def _by_scipy(name: str, *arguments: Any) -> Array:
    with scipy.fft.set_backend(fft):
        return np.asarray(getattr(scipy.signal, name)(*arguments))


def fftconvolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: int | Sequence[int] | None = None) -> Array:
    """The convolution in floating point, along `axes`; the others broadcast. The planner picks the algorithm."""
    x, h = _operands(in1, in2, mode)
    listed = range(x.ndim) if axes is None else [operator.index(axis) for axis in np.atleast_1d(axes)]
    chosen = {axis % x.ndim for axis in listed if -x.ndim <= axis < x.ndim}
    result = _in_floating_point("CONV", x, h, mode, sorted(chosen)) if len(chosen) == len(listed) else None
    return _by_scipy("fftconvolve", x, h, mode, axes) if result is None else result


oaconvolve = fftconvolve


def _in_their_dtype(word: str, in1: ArrayLike, in2: ArrayLike, mode: str, method: str) -> Array:
    x, h = _operands(in1, in2, mode)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"acceptable method flags are 'auto', 'direct', or 'fft', not {method!r}")
    _check_covering(x, h, mode, range(x.ndim))
    dtype = np.result_type(x, h)
    is_exact = dtype.kind in "fc" or (
        dtype.kind in "iu" and np.linalg.norm(x.astype(float)) * np.linalg.norm(h.astype(float)) < _LARGEST_ROUNDED
    )
    result = _in_floating_point(word, x, h, mode, range(x.ndim)) if is_exact and method != "direct" else None
    if result is None or not is_finite(result):
        return _by_scipy("convolve" if word == "CONV" else "correlate", x, h, mode, method)
    return (result if dtype.kind in "fc" else np.rint(result).astype(np.int64)).astype(dtype, copy=False)


def convolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> Array:
    """The convolution on all axes. Integers give exact integers."""
    return _in_their_dtype("CONV", in1, in2, mode, method)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> Array:
    """The cross-correlation on all axes, with in2 conjugated."""
    return _in_their_dtype("CORR", in1, in2, mode, method)
