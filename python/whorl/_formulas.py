"""Any formula as a function of arrays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Array, in_precision_of, is_complex

_PLANS_KEPT = 8


class _Facts(NamedTuple):
    rows: int
    columns: int
    takes_real: bool
    gives_real: bool
    keeps_real: bool
    second_length: int
    second_is_real: bool
    latex: str
    batch_rank: int
    result_shape: tuple[int, ...]


class Formula:
    """From `whorl.compile`. It applies to an array's last axes, and the others are a batch."""

    def __init__(self, text: str, data: Mapping[str, ArrayLike], effort: str, workers: int | None) -> None:
        self.text = text
        self._data = {name: in_precision_of(np.dtype(float), np.array(values)) for name, values in data.items()}
        self._effort, self._workers = effort, workers
        kernel_shape = next(iter(self._data.values())).shape if len(self._data) == 1 else ()
        self._facts = _Facts(*_native.describe(text, self._data, (), kernel_shape))
        self._plans: dict[Any, tuple[_native.Plan, tuple[int, ...], tuple[int, ...]]] = {}
        _native.Plan(effort)  # refuses an unknown one now

    @property
    def shape(self) -> tuple[int, int]:
        """The matrix's rows and columns."""
        return self._facts.rows, self._facts.columns

    def __call__(self, x: ArrayLike, second: ArrayLike | None = None, *, out: Array | None = None) -> Array:
        """The precision is that of x. `second` is the formula's second array."""
        given = _native.promote(x)
        key = given.dtype, given.shape, given.strides, () if second is None else np.shape(second)
        plan, rows, result_shape = self._plans.get(key) or self._plan(given, key)
        if out is not None and not isinstance(out, np.ndarray):
            raise TypeError("out must be an array")
        if out is not None and out.shape != result_shape:
            raise ValueError(f"output array has wrong shape; the result's is {result_shape}")
        is_direct = out is not None and out.flags.c_contiguous
        room = out.reshape(*rows[:-1], self._facts.rows) if out is not None and is_direct else None
        result = plan(given.reshape(rows), room, self._second(given.dtype, second)).reshape(result_shape)
        if out is not None and not is_direct:
            np.copyto(out, result)
        return result if out is None else out

    def _plan(self, x: Array, key: tuple[Any, ...]) -> tuple[_native.Plan, tuple[int, ...], tuple[int, ...]]:
        if x.ndim == 0:
            raise ValueError("the array holds one number, with no axis to transform")
        if is_complex(x) and self._facts.takes_real:
            raise TypeError("the formula takes real values, but the array is complex; parts(A) takes each part")
        facts = _Facts(*_native.describe(self.text, self._data, x.shape, key[-1]))
        rows = (*x.shape[: facts.batch_rank], facts.columns)
        gives_real = facts.gives_real if is_complex(x) else facts.keeps_real
        data = {name: in_precision_of(x.dtype, values) for name, values in self._data.items()}
        plan = _native.Plan(self._effort)
        _native.apply(self.text, x.reshape(rows), -1, facts.rows, not gives_real, None, data, self._workers, plan)
        entry = plan, rows, facts.result_shape
        # A new dictionary, so that other threads never see one that is changing.
        self._plans = dict([*self._plans.items(), (key, entry)][-_PLANS_KEPT:])
        return entry

    def _second(self, dtype: np.dtype[Any], second: ArrayLike | None) -> Array | None:
        length, is_real = self._facts.second_length, self._facts.second_is_real
        if second is None and not length:
            return None
        values = in_precision_of(dtype, () if second is None else second)
        if not length or values.size != length or (is_real and is_complex(values)):
            wanted = f"{length} {'real' if is_real else 'complex'} values" if length else "none"
            given = "no second array" if second is None else f"a second array of {values.size} {values.dtype} values"
            raise ValueError(f"there is {given}, but the formula takes {wanted}")
        return values if is_real else values.astype(np.result_type(dtype, np.complex64), copy=False)

    def explain(self, stage: str | None = None, dtype: DTypeLike = np.float64) -> str:
        """How it is compiled for one contiguous array: the "rules", "formula", "loops", "kernels" or "counts"."""
        precision = _native.promote(np.zeros(0, dtype)).dtype
        data = {name: in_precision_of(precision, values) for name, values in self._data.items()}
        return _native.explain(self.text, data, stage, precision.char in "fF", self._workers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.text, self._data, self._effort, self._workers)

    def __repr__(self) -> str:
        return f"whorl.compile({self.text!r})"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self._facts.latex}$"


def compile(
    formula: str, data: Mapping[str, ArrayLike] | None = None, *, effort: str = "estimate", workers: int | None = None
) -> Formula:
    """Parse a formula. `data` has the diagonals that it names. Code is made at the first call on each layout."""
    if data is not None and not isinstance(data, Mapping):
        raise TypeError("data must map the formula's names to arrays, as in {'h': taps}")
    return Formula(formula, data or {}, effort, workers)
