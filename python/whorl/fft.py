"""The functions of `scipy.fft`, with NumPy's `out`. The module is also a backend for SciPy:

    scipy.fft.set_global_backend(whorl.fft)
"""

from __future__ import annotations

import bisect
import operator
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, SupportsIndex, TypeAlias

import scipy
from numpy import ndarray
from numpy.fft import fftfreq, fftshift, ifftshift, rfftfreq
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array
from ._native import DCT, DST, FFT, HFFT, RFFT, SWHT, WHT, Plan, along_axes, along_axis, get_workers

Axes: TypeAlias = int | Sequence[int] | None
Length: TypeAlias = SupportsIndex | None
Out: TypeAlias = Array | None


def fft(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The discrete Fourier transform."""
    return along_axis(FFT, False, x, n, axis, norm, overwrite_x, workers, plan, out)


def ifft(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `fft`."""
    return along_axis(FFT, True, x, n, axis, norm, overwrite_x, workers, plan, out)


def fft2(
    x: ArrayLike, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The 2-D discrete Fourier transform."""
    return along_axes(FFT, False, x, s, axes, norm, overwrite_x, workers, plan, out)


def ifft2(
    x: ArrayLike, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `fft2`."""
    return along_axes(FFT, True, x, s, axes, norm, overwrite_x, workers, plan, out)


def fftn(
    x: ArrayLike, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The n-D discrete Fourier transform."""
    return along_axes(FFT, False, x, s, axes, norm, overwrite_x, workers, plan, out)


def ifftn(
    x: ArrayLike, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `fftn`."""
    return along_axes(FFT, True, x, s, axes, norm, overwrite_x, workers, plan, out)


def rfft(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The discrete Fourier transform of real input, as a half spectrum."""
    return along_axis(RFFT, False, x, n, axis, norm, overwrite_x, workers, plan, out)


def irfft(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `rfft`."""
    return along_axis(RFFT, True, x, n, axis, norm, overwrite_x, workers, plan, out)


def rfft2(
    x: ArrayLike, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The 2-D discrete Fourier transform of real input, as a half spectrum."""
    return along_axes(RFFT, False, x, s, axes, norm, overwrite_x, workers, plan, out)


def irfft2(
    x: ArrayLike, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `rfft2`."""
    return along_axes(RFFT, True, x, s, axes, norm, overwrite_x, workers, plan, out)


def rfftn(
    x: ArrayLike, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The n-D discrete Fourier transform of real input, as a half spectrum."""
    return along_axes(RFFT, False, x, s, axes, norm, overwrite_x, workers, plan, out)


def irfftn(
    x: ArrayLike, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `rfftn`."""
    return along_axes(RFFT, True, x, s, axes, norm, overwrite_x, workers, plan, out)


def hfft(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The real discrete Fourier transform of half a Hermitian signal."""
    return along_axis(HFFT, False, x, n, axis, norm, overwrite_x, workers, plan, out)


def ihfft(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `hfft`."""
    return along_axis(HFFT, True, x, n, axis, norm, overwrite_x, workers, plan, out)


def hfft2(
    x: ArrayLike, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The 2-D real discrete Fourier transform of half a Hermitian signal."""
    return along_axes(HFFT, False, x, s, axes, norm, overwrite_x, workers, plan, out)


def ihfft2(
    x: ArrayLike, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `hfft2`."""
    return along_axes(HFFT, True, x, s, axes, norm, overwrite_x, workers, plan, out)


def hfftn(
    x: ArrayLike, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The n-D real discrete Fourier transform of half a Hermitian signal."""
    return along_axes(HFFT, False, x, s, axes, norm, overwrite_x, workers, plan, out)


def ihfftn(
    x: ArrayLike, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `hfftn`."""
    return along_axes(HFFT, True, x, s, axes, norm, overwrite_x, workers, plan, out)


def dct(
    x: ArrayLike, type: int = 2, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The discrete cosine transform."""
    return along_axis(DCT, False, x, n, axis, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def idct(
    x: ArrayLike, type: int = 2, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `dct`."""
    return along_axis(DCT, True, x, n, axis, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def dctn(
    x: ArrayLike, type: int = 2, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, *, orthogonalize: bool | None = None,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The n-D discrete cosine transform."""
    return along_axes(DCT, False, x, s, axes, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def idctn(
    x: ArrayLike, type: int = 2, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `dctn`."""
    return along_axes(DCT, True, x, s, axes, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def dst(
    x: ArrayLike, type: int = 2, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The discrete sine transform."""
    return along_axis(DST, False, x, n, axis, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def idst(
    x: ArrayLike, type: int = 2, n: Length = None, axis: int = -1, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `dst`."""
    return along_axis(DST, True, x, n, axis, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def dstn(
    x: ArrayLike, type: int = 2, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The n-D discrete sine transform."""
    return along_axes(DST, False, x, s, axes, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def idstn(
    x: ArrayLike, type: int = 2, s: Axes = None, axes: Axes = None, norm: str | None = None,
    overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
    plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `dstn`."""
    return along_axes(DST, True, x, s, axes, norm, overwrite_x, workers, plan, out, type, orthogonalize)


def fwht(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None, overwrite_x: bool = False,
    workers: int | None = None, *, ordering: str = "natural", plan: Plan | None = None, out: Out = None,
) -> Array:
    """The Walsh-Hadamard transform, with its rows in "natural" or "sequency" order. n is a power of two."""
    return along_axis(_walsh(ordering), False, x, n, axis, norm, overwrite_x, workers, plan, out)


def ifwht(
    x: ArrayLike, n: Length = None, axis: int = -1, norm: str | None = None, overwrite_x: bool = False,
    workers: int | None = None, *, ordering: str = "natural", plan: Plan | None = None, out: Out = None,
) -> Array:
    """The inverse of `fwht`."""
    return along_axis(_walsh(ordering), True, x, n, axis, norm, overwrite_x, workers, plan, out)


def _walsh(ordering: str) -> int:
    if ordering not in ("natural", "sequency"):
        raise ValueError(f"ordering must be 'natural' or 'sequency', not {ordering!r}")
    return WHT if ordering == "natural" else SWHT


def next_fast_len(target: int, real: bool = False) -> int:
    """The length from `target` on that Whorl should transform soonest."""
    return _native.fast_length(target, real)


def prev_fast_len(target: int, real: bool = False) -> int:
    """The longest such length up to `target`."""
    next_fast_len(target)  # refuses a bad one
    least = bisect.bisect_right(range(target + 1), target, key=lambda n: next_fast_len(n, real)) - 1
    return next_fast_len(least, real)


def __getattr__(name: str) -> Any:
    """The rest of `scipy.fft`, such as `fht`, is SciPy's."""
    if name.startswith("_") or name not in scipy.fft.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(scipy.fft, name)


@contextmanager
def set_workers(workers: int) -> Iterator[None]:
    """Within it, the default number of workers in this thread."""
    before = get_workers()
    _native.set_workers(operator.index(workers))
    try:
        yield
    finally:
        _native.set_workers(before)


__all__ = [
    "fft", "ifft", "fft2", "ifft2", "fftn", "ifftn", "rfft", "irfft", "rfft2", "irfft2", "rfftn", "irfftn",
    "hfft", "ihfft", "hfft2", "ihfft2", "hfftn", "ihfftn", "dct", "idct", "dctn", "idctn", "dst", "idst", "dstn",
    "idstn", "fwht", "ifwht", "next_fast_len", "set_workers", "get_workers", "fftfreq", "rfftfreq", "fftshift",
    "ifftshift", "prev_fast_len",
]

__ua_domain__ = "numpy.scipy.fft"
_BY_NAME = {name: globals()[name] for name in __all__}


def __ua_function__(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    ours = _BY_NAME.get(method.__name__)
    x = args[0] if args else kwargs.get("x")
    if not isinstance(x, ndarray) and hasattr(x, "__dlpack__"):
        # Another library's array may be on a device, and have a backend of its own.
        with scipy.fft.skip_backend(sys.modules[__name__]), suppress(NotImplementedError):
            return method(*args, **kwargs)
    elif ours:
        workers = scipy.fft.get_workers()
        try:
            if workers == 1:
                return ours(*args, **kwargs)
            with set_workers(workers):
                return ours(*args, **kwargs)
        except NotImplementedError:
            pass
    # A global backend replaces SciPy's own, so NotImplemented would find nothing to fall back on.
    with scipy.fft.set_backend("scipy", only=True):
        return method(*args, **kwargs)
