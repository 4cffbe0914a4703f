"""Short-time transforms. The frames are views that overlap, and the window joins the transform's first pass."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import scipy
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike

from . import _native, fft
from ._arrays import Array, as_second, in_precision_of, is_complex

_EXTENSIONS: dict[str, dict[str, Any]] = {
    "zeros": {"mode": "constant"},
    "constant": {"mode": "edge"},
    "even": {"mode": "reflect"},
    "odd": {"mode": "reflect", "reflect_type": "odd"},
}
_MOST_OVERLAPPING = 256  # the limit of transpose(frames(...))


def _window(window: Any, nperseg: int | None, n: int) -> Array:
    if not isinstance(window, str | tuple):
        values = np.asarray(window)
        if values.ndim != 1 or values.size > n or nperseg not in (None, values.size):
            raise ValueError(
                f"window must be 1-D, of length nperseg, and within the signal; it has shape {values.shape}"
            )
        return values
    length = 256 if nperseg is None else int(nperseg)
    if length < 1:
        raise ValueError("nperseg must be a positive integer")
    if length > n:
        warnings.warn(f"nperseg = {length} is greater than input length = {n}, using nperseg = {n}", stacklevel=4)
    return _named_window(window, min(length, n))


def _named_window(window: Any, length: int) -> Array:
    return np.asarray(scipy.signal.get_window(window, length))


def _hop_and_length(nperseg: int, noverlap: int, nfft: int | None) -> tuple[int, int]:
    if noverlap >= nperseg:
        raise ValueError("noverlap must be less than nperseg.")
    if nfft is not None and nfft < nperseg:
        raise ValueError("nfft must be greater than or equal to nperseg.")
    return nperseg - int(noverlap), nperseg if nfft is None else int(nfft)


def _amplitude(window: Array, fs: float, is_density: bool) -> Any:
    return np.sqrt(fs * np.sum(window**2) if is_density else window.sum() ** 2)


def _is_density(scaling: str, name_of_density: str) -> bool:
    if scaling not in ("spectrum", name_of_density):
        raise ValueError(f"scaling must be 'spectrum' or {name_of_density!r}, not {scaling!r}")
    return scaling != "spectrum"


def _detrended(frames: Array, detrend: Any, axis: int) -> Array:
    if callable(detrend):
        return _native.promote(np.moveaxis(detrend(np.moveaxis(frames, -1, axis)), axis, -1))
    return _native.promote(
        frames - frames.mean(-1, keepdims=True) if detrend == "constant" else scipy.signal.detrend(frames, type=detrend)
    )


def _spectra(
    x: Array, fs: float, window: Array, hop: int, nfft: int, detrend: Any, onesided: bool, squared: bool, axis: int
) -> tuple[Array, Array]:
    """The frequencies, and each frame's spectrum, of the last axis."""
    k, step = window.size, x.strides[-1]
    frames = as_strided(
        x, (*x.shape[:-1], (x.shape[-1] - k) // hop + 1, k), (*x.strides[:-1], hop * step, step), writeable=False
    )
    if detrend:
        frames = _detrended(frames, detrend, axis)
    if onesided and is_complex(x):
        warnings.warn("Input data is complex, switching to return_onesided=False", stacklevel=3)
        onesided = False
    bins, second = nfft // 2 + 1 if onesided else nfft, in_precision_of(frames.dtype, window)
    formula = f"{'RDFT' if onesided else 'DFT'}({nfft}) * pad({nfft},{k}) * {as_second(second)}"
    if nfft == 1:  # whose result would be real
        frames = frames.astype(np.result_type(frames, np.complex64))
        formula = as_second(second)
    spectra = _native.apply(f"power({bins}) * {formula}" if squared else formula, frames, -1, bins, not squared, second)
    return (fft.rfftfreq if onesided else fft.fftfreq)(nfft, 1 / fs), spectra


def _frequencies_at(axis: int, spectra: Array) -> Array:
    return np.moveaxis(spectra, -1, axis - 1 if axis < 0 else axis)


def stft(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> tuple[Array, Array, Array]:
    """The short-time Fourier transform: frequencies, times, and spectra with time as the last axis."""
    if boundary is not None and boundary not in _EXTENSIONS:
        raise ValueError(f"Unknown boundary option {boundary!r}, must be None or one of {[*_EXTENSIONS]}")
    signal = np.moveaxis(_as_signal(x), axis, -1)
    weights = _window(window, nperseg, signal.shape[-1])
    if is_complex(weights):
        rest = detrend, return_onesided, boundary, padded, axis, scaling
        return tuple(scipy.signal.stft(x, fs, window, nperseg, noverlap, nfft, *rest))
    k, others = weights.size, [(0, 0)] * (signal.ndim - 1)
    hop, nfft = _hop_and_length(k, k // 2 if noverlap is None else noverlap, nfft)
    edge = 0 if boundary is None else k // 2
    if boundary is not None and boundary != "zeros":
        signal, edge = np.pad(signal, [*others, (edge, edge)], **_EXTENSIONS[boundary]), 0
    tail = -(signal.shape[-1] + 2 * edge - k) % hop % k if padded else 0
    if edge or tail:
        signal = np.pad(signal, [*others, (edge, edge + tail)])
    weights = weights / _amplitude(weights, fs, _is_density(scaling, "psd"))
    frequencies, spectra = _spectra(signal, fs, weights, hop, nfft, detrend, return_onesided, False, axis)
    times = (np.arange(spectra.shape[-2]) * hop + (k / 2 if boundary is None else 0)) / fs
    return frequencies, times, _frequencies_at(axis, spectra)


def _as_signal(x: ArrayLike) -> Array:
    given = np.asarray(x)
    if not given.size:
        raise ValueError("the signal is empty")
    return _native.promote(given.astype(np.result_type(given, np.float32), copy=False))


def spectrogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = ("tukey", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[Array, Array, Array]:
    """Frequencies, times, and each frame's power; or by `mode`, its "complex", "magnitude", "angle" or "phase"."""
    if mode not in ("psd", "complex", "magnitude", "angle", "phase"):
        raise ValueError(f"unknown value for mode {mode!r}, must be psd, complex, magnitude, angle or phase")
    signal = np.moveaxis(_as_signal(x), axis, -1)
    weights = _window(window, nperseg, signal.shape[-1])
    if is_complex(weights):
        rest = detrend, return_onesided, scaling, axis, mode
        return tuple(scipy.signal.spectrogram(x, fs, window, nperseg, noverlap, nfft, *rest))
    k = weights.size
    hop, nfft = _hop_and_length(k, k // 8 if noverlap is None else noverlap, nfft)
    # All bins of a half spectrum count twice, but for the ends.
    doubles = mode == "psd" and return_onesided and not is_complex(signal)
    weights = weights * ((np.sqrt(2) if doubles else 1) / _amplitude(weights, fs, _is_density(scaling, "density")))
    frequencies, spectra = _spectra(signal, fs, weights, hop, nfft, detrend, return_onesided, mode == "psd", axis)
    if doubles:
        spectra[..., :: spectra.shape[-1] if nfft % 2 else nfft // 2] /= 2
    if mode in ("magnitude", "angle", "phase"):
        spectra = abs(spectra) if mode == "magnitude" else np.angle(spectra)
    times = (np.arange(spectra.shape[-2]) * hop + k / 2) / fs
    return frequencies, times, _frequencies_at(axis, np.unwrap(spectra) if mode == "phase" else spectra)


def _overlap_added(frames: Array, hop: int) -> Array:
    *batch, count, k = frames.shape
    formula = f"transpose(frames({count},{k},{hop}))"
    return _native.apply(formula, frames.reshape(*batch, -1), -1, k + (count - 1) * hop, is_complex(frames))


def istft(
    Zxx: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[Array, Array]:
    """The inverse of `stft`: times, and the signal."""
    given = _as_signal(Zxx)
    if given.ndim < 2:
        raise ValueError("Input stft must be at least 2d!")
    spectra = np.moveaxis(given, (time_axis, freq_axis), (-2, -1)).astype(np.result_type(given, 1j), copy=False)
    *_, count, bins = spectra.shape
    natural = 2 * (bins - 1) if input_onesided else bins
    k = natural if nperseg is None else int(nperseg)
    if nfft is None:
        nfft = k if input_onesided and k == natural + 1 else natural
    hop, nfft = _hop_and_length(k, k // 2 if noverlap is None else noverlap, nfft)
    weights = _window(window, k, k)
    if k > _MOST_OVERLAPPING * hop or is_complex(weights):
        times, x = scipy.signal.istft(
            Zxx, fs, window, k, k - hop, nfft, input_onesided, boundary, time_axis, freq_axis, scaling
        )
        return times, x
    amplitude = _amplitude(weights, fs, True) if _is_density(scaling, "psd") else weights.sum()
    second = in_precision_of(spectra.dtype, weights * (amplitude / nfft))
    formula = f"second(real({k})) * trunc({k},{nfft}) * {'IRDFT' if input_onesided else 'IDFT'}({nfft})"
    x = _overlap_added(_native.apply(formula, spectra, -1, k, not input_onesided, second), hop)
    energy = _overlap_added(np.tile(in_precision_of(spectra.dtype, weights**2), (count, 1)), hop)
    if boundary:
        x, energy = x[..., k // 2 : -(k // 2) or None], energy[k // 2 : -(k // 2) or None]
    if energy.size and energy.min() <= 1e-10:
        warnings.warn("NOLA condition failed, STFT may not be invertible.", stacklevel=2)
        energy[energy <= 1e-10] = 1
    x /= energy
    place = time_axis % given.ndim - (freq_axis % given.ndim < time_axis % given.ndim)
    return np.arange(x.shape[-1]) / fs, np.moveaxis(x, -1, place)
