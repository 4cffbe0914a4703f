"""Compares Whorl's results with a rival's."""

import numpy as np

RANDOM = np.random.default_rng(9)


def sample(shape, dtype="d"):
    dtype = np.dtype(dtype)
    values = RANDOM.standard_normal(shape) + (1j * RANDOM.standard_normal(shape) if dtype.kind == "c" else 0)
    return (values if dtype.kind in "fc" else abs(20 * values)).astype(dtype)


def assert_same(ours, theirs, roundings=32):
    """Of arrays, or of lists and tuples of them."""
    if isinstance(theirs, list | tuple):
        assert type(ours) is type(theirs)
        for a, b in zip(ours, theirs, strict=True):
            assert_same(a, b, roundings)
        return
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    if ours.dtype.kind not in "fc":
        assert np.array_equal(ours, theirs)
    else:
        difference = np.linalg.norm((ours - theirs).astype(complex).ravel())
        assert difference <= roundings * np.finfo(ours.dtype).eps * np.linalg.norm(theirs.astype(complex).ravel())
