"""Fast transforms, compiled for each size, layout and machine.

`whorl.fft` stands in for `scipy.fft`, `whorl.signal` for parts of `scipy.signal`, and `whorl.wavelets` for PyWavelets.
"""

from . import fft, signal, wavelets
from ._formulas import Formula, compile
from ._native import clear_cache, load_wisdom, save_wisdom
from ._native import version as __version__
from ._plans import Plan, plan

__all__ = ["Formula", "Plan", "__version__", "clear_cache", "compile", "fft", "load_wisdom", "plan", "save_wisdom"]
__all__ += ["signal", "wavelets"]
