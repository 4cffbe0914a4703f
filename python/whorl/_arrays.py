"""The types of arrays, and how operands come to one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]


def is_complex(x: Array) -> bool:
    return bool(x.dtype.kind == "c")


def in_precision_of(dtype: np.dtype[Any], values: ArrayLike) -> Array:
    """Contiguous, and complex only if they are."""
    given = np.asarray(values)
    single = dtype.char in "fF"
    return np.require(given, ("F" if single else "D") if is_complex(given) else "f" if single else "d", ["C", "A"])


def as_second(values: Array) -> str:
    """The diagonal of a formula that has them as its second array."""
    return f"second({'I' if is_complex(values) else 'real'}({values.size}))"


def is_finite(result: Array) -> bool:
    """A transform spreads a NaN to outputs that a direct sum spares, so a result with one is computed again."""
    with np.errstate(all="ignore"):
        return bool(np.isfinite(result.sum()))
