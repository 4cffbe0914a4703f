"""Convolutions, FIR filters and short-time transforms, under the names and conventions of `scipy.signal`."""

from ._convolution import convolve, correlate, fftconvolve, oaconvolve
from ._filters import FIRFilter, lfilter, upfirdn
from ._short_time import istft, spectrogram, stft

__all__ = ["FIRFilter", "convolve", "correlate", "fftconvolve", "istft", "lfilter", "oaconvolve", "spectrogram", "stft"]
__all__ += ["upfirdn"]
