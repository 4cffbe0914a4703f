"""FIR filters, on whole signals and on streams."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Array, as_second, is_complex, is_finite


def lfilter(b: ArrayLike, a: ArrayLike, x: ArrayLike, axis: int = -1, zi: ArrayLike | None = None) -> Any:
    """Filter along an axis; with `zi`, return the final state too. Recursive filters are left to SciPy."""
    taps, divisor, signal = np.atleast_1d(b), np.atleast_1d(a), np.asarray(x)
    state = [] if zi is None else [np.asarray(zi)]
    dtype = np.result_type(taps, divisor, signal, *state)
    is_fir = divisor.shape == (1,) and divisor[0] != 0 and taps.ndim == 1 and taps.size > 1
    if not is_fir or dtype.char in "egGO" or not signal.size or not -signal.ndim <= axis < signal.ndim:
        return scipy.signal.lfilter(b, a, x, axis, zi)
    signal = _native.promote(signal.astype(dtype, copy=False))
    h = np.divide(taps, divisor[0], dtype=signal.dtype)
    n, k = signal.shape[axis], h.size
    if not state:
        causal = f"CONV({as_second(h)}, frames({n},{k},1) * window({n + k - 1},{n},{1 - k}))"
        y = _native.apply(causal, signal, axis, n, is_complex(h), h)
        return y if is_finite(y) else scipy.signal.lfilter(b, a, x, axis)
    full = _native.apply(f"CONV({as_second(h)}, full({n},{k}))", signal, axis, n + k - 1, is_complex(h), h)
    if not is_finite(full):
        return scipy.signal.lfilter(b, a, x, axis, zi)
    before = (slice(None),) * (axis % signal.ndim)
    start = full[(*before, slice(k - 1))]
    if state[0].ndim != signal.ndim or state[0].shape[axis] != k - 1:
        raise ValueError(f"Unexpected shape for zi: expected {start.shape}, found {state[0].shape}.")
    start += state[0]
    return full[(*before, slice(n))], full[(*before, slice(n, None))]


def upfirdn(
    h: ArrayLike, x: ArrayLike, up: int = 1, down: int = 1, axis: int = -1, mode: str = "constant", cval: float = 0
) -> Array:
    """Upsample, filter and downsample. Extensions other than zeros are left to SciPy."""
    taps, signal, up, down = np.asarray(h), np.asarray(x), int(up), int(down)
    dtype = np.result_type(taps, signal, np.float32)
    is_plain = mode == "constant" and cval == 0 and dtype.char in "fdFD" and min(up, down, taps.size, signal.size) > 0
    if not is_plain or taps.ndim != 1 or not -signal.ndim <= axis < signal.ndim:
        return np.asarray(scipy.signal.upfirdn(h, x, up, down, axis, mode, cval))
    rows = np.moveaxis(signal, axis, -1)
    n, tail = rows.shape[-1], np.zeros(taps.size // up + 1, dtype)
    # Few sizes of block, so that signals of any length share a few plans.
    block = max(256, 1 << n.bit_length()) if n < 4096 else 0
    stream = FIRFilter(taps, up, down, block=block, dtype=dtype)
    y = np.empty((*rows.shape[:-1], ((n - 1) * up + taps.size - 1) // down + 1), dtype)
    for index in np.ndindex(rows.shape[:-1]):
        stream.reset()
        head = stream(rows[index])[: y.shape[-1]]
        y[index][: head.size], y[index][head.size :] = head, stream(tail)[: y.shape[-1] - head.size]
    return np.moveaxis(y, -1, axis) if is_finite(y) else np.asarray(scipy.signal.upfirdn(h, x, up, down, axis))


class FIRFilter(_native.Filter):
    """A filter on a stream. Each call takes the next samples, and gives the outputs of `upfirdn` that are then due.

    It is planned for calls of `block` samples, or by default for long ones. The dtype is by default that of the taps.
    """

    def __new__(
        cls, taps: ArrayLike, up: int = 1, down: int = 1, *, block: int = 0, dtype: DTypeLike | None = None,
        workers: int | None = None,
    ) -> Any:
        given = _native.promote(taps)
        cast = given.astype(given.dtype if dtype is None else dtype, order="C", casting="same_kind")
        return super().__new__(cls, cast, up, down, block, workers)
