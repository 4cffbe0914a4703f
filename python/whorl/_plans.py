"""Plans for repeated calls."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native, fft
from ._arrays import Array


class Plan(_native.Plan):
    """One transform for arrays of one shape and dtype, from `whorl.plan`. Call it as `plan(x)` or `plan(x, out)`."""

    def __new__(cls, effort: str, *recipe: Any) -> Any:
        return super().__new__(cls, effort)

    def __init__(self, effort: str, function: str, x: Array, options: dict[str, Any]) -> None:
        self._recipe = (function, x.shape, x.dtype, effort, copy.deepcopy(options))
        getattr(fft, function)(x, **options, plan=self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _planned_again, self._recipe

    def __repr__(self) -> str:
        function, shape, dtype, effort, options = self._recipe
        rest = "".join(f", {name}={value!r}" for name, value in {"effort": effort, **options}.items())
        return f"whorl.plan({function!r}, {shape}, '{dtype}'{rest})"


def plan(
    function: str | Callable[..., Any], shape: int | tuple[int, ...] | Array, dtype: DTypeLike | None = None, *,
    effort: str = "measure", **options: Any,
) -> Plan:
    """Plan a transform of `whorl.fft`, with that function's options.

    An array in place of the shape also gives its dtype and strides, and is not touched. The dtype is otherwise
    complex128 for transforms that take complex data, and float64 for the others. `effort` is "estimate", which times
    nothing, "measure" or "patient".
    """
    name = function if isinstance(function, str) else getattr(function, "__name__", repr(function))
    if name not in fft.__all__[: fft.__all__.index("next_fast_len")]:
        raise ValueError(f"{name!r} is no transform of whorl.fft")
    if "out" in options:
        raise TypeError("give `out` when you call the plan")
    if isinstance(shape, np.ndarray):
        return Plan(effort, name, shape if dtype is None else shape.astype(dtype, copy=False), options)
    if dtype is None:
        dtype = np.complex128 if name.startswith(("fft", "ifft", "irfft", "hfft")) else np.float64
    return Plan(effort, name, np.empty(shape, dtype), options)


def _planned_again(function: str, shape: tuple[int, ...], dtype: DTypeLike, effort: str, options: Any) -> Plan:
    return plan(function, shape, dtype, effort=effort, **options)
