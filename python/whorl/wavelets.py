"""Discrete wavelet transforms, under the names and conventions of PyWavelets. All levels are one plan."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, is_complex

__all__ = [
    "dwt",
    "dwt2",
    "dwt_coeff_len",
    "dwt_max_level",
    "idwt",
    "idwt2",
    "wavedec",
    "wavedec2",
    "waverec",
    "waverec2",
]


def _spelled(wavelet: Any, inverse: bool) -> tuple[str, int]:
    """Its filters as a formula has them, and their length."""
    if isinstance(wavelet, str):
        return _named(wavelet.lower(), inverse)
    if isinstance(wavelet, tuple | list) and len(wavelet) == 2:
        raise ValueError("all axes must have the same wavelet")
    bank = [np.asarray(taps, float) for taps in getattr(wavelet, "filter_bank", wavelet)]
    if len(bank) != 4 or any(taps.shape != (bank[0].size,) or not np.isfinite(taps).all() for taps in bank):
        raise ValueError("a wavelet is a name, or a filter bank of four finite filters of one length")
    taps = np.concatenate(bank[2:] if inverse else bank[:2]).tolist()
    return f"diag({','.join(map(repr, taps))})", bank[0].size + bank[0].size % 2


@functools.lru_cache(256)
def _named(name: str, inverse: bool) -> tuple[str, int]:
    if taps := _native.wavelet_taps(name):
        return name, taps
    if not importlib.util.find_spec("pywt"):
        raise ValueError(f"unknown wavelet {name!r}; other than haar, dbN, bior2.2 and bior4.4, names need PyWavelets")
    return _spelled(importlib.import_module("pywt").Wavelet(name), inverse)


def _mode_name(mode: Any) -> str:
    numbered = ("zero", "symmetric", "constant", "smooth", "periodic", "periodization", "reflect")  # as pywt.Modes
    name = numbered[mode] if isinstance(mode, int) and 0 <= mode < len(numbered) else mode
    if not isinstance(name, str):
        raise ValueError(f"all axes must have the same mode, by name, not {mode!r}")
    return name


def _taps(filter_len: Any) -> int:
    return int(filter_len) if isinstance(filter_len, int | np.integer) else _spelled(filter_len, False)[1]


def dwt_coeff_len(data_len: int, filter_len: Any, mode: str) -> int:
    """The length of each band of one level."""
    return _native.band_length(data_len, _taps(filter_len), _mode_name(mode))


def dwt_max_level(data_len: int, filter_len: Any) -> int:
    """The deepest level at which some coefficient is free of the borders."""
    taps = _taps(filter_len)
    if taps < 2:
        raise ValueError("invalid wavelet filter length")
    return max((operator.index(data_len) // (taps - 1)).bit_length() - 1, 0)


def _band_shapes(shape: Sequence[int], taps: int, mode: str, levels: int) -> list[tuple[int, ...]]:
    """From the coarsest level to the finest."""
    shapes = [tuple(shape)]
    for _ in range(min(levels, 64)):  # the formula refuses more than it takes
        shapes.append(tuple(_native.band_length(n, taps, mode) for n in shapes[-1]))
    return shapes[:0:-1]


def _run(
    word: str, filters: str, mode: str, levels: int, shape: Sequence[int], x: Array, axis: int, length: int
) -> Array:
    formula = f"{word}({filters}, {mode}, {levels}, {', '.join(map(str, shape))})"
    return _native.apply(f"parts({formula})" if is_complex(x) else formula, x, axis, length, is_complex(x))


def _normalised(axes: Sequence[int], ndim: int) -> list[int]:
    chosen = [axis % ndim for axis in axes if -ndim <= axis < ndim]
    if len(set(chosen)) != len(axes):
        raise ValueError(f"the data has {ndim} axes, which do not include each of {tuple(axes)} once")
    return chosen


def _flattened(x: Array, axes: list[int]) -> Array:
    """Two axes become one, at the end."""
    if len(axes) == 1:
        return x
    moved = x if axes == [x.ndim - 2, x.ndim - 1] else np.moveaxis(x, axes, (-2, -1))
    return moved.reshape(*moved.shape[:-2], moved.shape[-2] * moved.shape[-1])


def _unflattened(x: Array, shape: Sequence[int], axes: list[int]) -> Array:
    if len(axes) == 1:
        return x
    y = x.reshape(*x.shape[:-1], *shape)
    return y if axes == [y.ndim - 2, y.ndim - 1] else np.moveaxis(y, (-2, -1), axes)


def _analysed(data: ArrayLike, wavelet: Any, mode: str, level: int | None, along: Sequence[int]) -> list[Array]:
    """All bands, in the order of `pywt.ravel_coeffs`, as views of one array."""
    x, mode = _native.promote(data), _mode_name(mode)
    axes = _normalised(along, x.ndim)
    shape = [x.shape[axis] for axis in axes]
    filters, taps = _spelled(wavelet, False)
    levels = dwt_max_level(min(shape), taps) if level is None else operator.index(level)
    if levels < 0:
        raise ValueError(f"Level value of {levels} is too low. Minimum level is 0.")
    if levels > max(dwt_max_level(min(shape), taps), 1):
        warnings.warn(f"Level value of {levels} is too high: all coefficients have boundary effects.", stacklevel=3)
    if levels == 0:
        return [np.asarray(data)]
    each = _band_shapes(shape, taps, mode, levels)
    shapes = each[:1] + [band for band in each for _ in range(2 ** len(axes) - 1)]
    place = axes[0] if len(axes) == 1 else x.ndim - 2
    flat = _run("DWT", filters, mode, levels, shape, _flattened(x, axes), place, sum(map(math.prod, shapes)))
    bands, start, before = [], 0, (slice(None),) * place
    for band in shapes:
        bands.append(_unflattened(flat[(*before, slice(start, start := start + math.prod(band)))], band, axes))
    return bands


def _synthesised(given: Sequence[ArrayLike | None], wavelet: Any, mode: str, along: Sequence[int]) -> Array:
    """From bands in that order. None stands for zeros."""
    details, mode = 2 ** len(along) - 1, _mode_name(mode)
    levels = (len(given) - 1) // details
    bands = {i: _native.promote(band) for i, band in enumerate(given) if band is not None}
    if not bands:
        raise ValueError("At least one coefficient parameter must be specified.")
    if levels == 0:
        return np.asarray(given[0])
    last = max(bands)
    axes = _normalised(along, bands[last].ndim)
    filters, taps = _spelled(wavelet, True)
    shape = [bands[last].shape[axis] for axis in axes]
    for _ in range(levels - max(last - 1, 0) // details):
        shape = [2 * n - (0 if mode == "periodization" else taps - 2) for n in shape]
    if min(shape) < 1:
        raise ValueError("Invalid coefficient arrays length for specified wavelet")
    each, parts = _band_shapes(shape, taps, mode, levels), []
    for i in range(len(given)):
        expected = list(bands[last].shape)
        for axis, n in zip(axes, each[max(i - 1, 0) // details], strict=True):
            expected[axis] = n
        band = bands[i] if i in bands else np.zeros(expected, bands[last].dtype)
        if list(band.shape) != expected:
            raise ValueError(f"coefficient shape mismatch: band {i} has shape {band.shape}, not {tuple(expected)}")
        parts.append(_flattened(band, axes))
    place = axes[0] if len(axes) == 1 else -1
    flat = _run("IDWT", filters, mode, levels, shape, np.concatenate(parts, place), place, math.prod(shape))
    return _unflattened(flat, shape, axes)


def wavedec(
    data: ArrayLike, wavelet: Any, mode: str = "symmetric", level: int | None = None, axis: int = -1
) -> list[Array]:
    """[cA_n, cD_n, ..., cD_1]. A wavelet is a name, a `pywt.Wavelet`, or its four filters."""
    return _analysed(data, wavelet, mode, level, [axis])


def waverec(coeffs: Sequence[ArrayLike | None], wavelet: Any, mode: str = "symmetric", axis: int = -1) -> Array:
    """The inverse of `wavedec`. An odd length comes back one longer."""
    if not isinstance(coeffs, list | tuple):
        raise ValueError("Expected sequence of coefficient arrays.")
    return _synthesised(coeffs, wavelet, mode, [axis])


def dwt(data: ArrayLike, wavelet: Any, mode: str = "symmetric", axis: int = -1) -> tuple[Array, Array]:
    """One level: (cA, cD)."""
    approximation, detail = _analysed(data, wavelet, mode, 1, [axis])
    return approximation, detail


def idwt(cA: ArrayLike | None, cD: ArrayLike | None, wavelet: Any, mode: str = "symmetric", axis: int = -1) -> Array:
    """The inverse of `dwt`."""
    return _synthesised([cA, cD], wavelet, mode, [axis])


def _two(axes: Sequence[int]) -> Sequence[int]:
    if len(axes) != 2:
        raise ValueError("Expected 2 axes")
    return axes


def wavedec2(
    data: ArrayLike, wavelet: Any, mode: str = "symmetric", level: int | None = None, axes: Sequence[int] = (-2, -1)
) -> list[Any]:
    """[cA_n, (cH_n, cV_n, cD_n), ..., (cH_1, cV_1, cD_1)]."""
    first, *details = _analysed(data, wavelet, mode, level, _two(axes))
    return [first, *zip(details[1::3], details[::3], details[2::3], strict=True)]


def waverec2(coeffs: Sequence[Any], wavelet: Any, mode: str = "symmetric", axes: Sequence[int] = (-2, -1)) -> Array:
    """The inverse of `wavedec2`."""
    if not isinstance(coeffs, list | tuple) or any(len(level) != 3 for level in coeffs[1:]):
        raise ValueError("Expected a list of the approximation, and a tuple of three detail arrays for each level.")
    return _synthesised(
        [*coeffs[:1], *(level[i] for level in coeffs[1:] for i in (1, 0, 2))], wavelet, mode, _two(axes)
    )


def dwt2(data: ArrayLike, wavelet: Any, mode: str = "symmetric", axes: Sequence[int] = (-2, -1)) -> tuple[Any, ...]:
    """One level: (cA, (cH, cV, cD))."""
    return tuple(wavedec2(data, wavelet, mode, 1, axes))


def idwt2(coeffs: Sequence[Any], wavelet: Any, mode: str = "symmetric", axes: Sequence[int] = (-2, -1)) -> Array:
    """The inverse of `dwt2`."""
    return waverec2(coeffs, wavelet, mode, axes)
