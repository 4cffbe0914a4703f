"""whorl.fft against scipy.fft."""

import inspect
import os
import tracemalloc

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import whorl
from agreement import RANDOM, assert_same, sample

NAMES = [
    name for name in whorl.fft.__all__ if hasattr(scipy.fft, name) and name.rstrip("2n").endswith(("fft", "dct", "dst"))
]


def pick(*choices):
    return choices[RANDOM.integers(len(choices))]


def laid_out_at_random(shape, dtype):
    steps, order = [pick(1, 1, 1, 2, -1, -3) for _ in shape], RANDOM.permutation(len(shape))
    whole = sample([shape[i] * abs(steps[i]) for i in order], dtype).transpose(np.argsort(order))
    x = whole[tuple(slice(None, None, step) for step in steps)]
    if RANDOM.random() < 0.1:
        records = np.zeros(shape, [("x", dtype), ("gap", pick("u1", "f8"))])  # unaligned, or no whole elements apart
        records["x"] = x
        return records["x"]
    return np.broadcast_to(x[:1], shape) if RANDOM.random() < 0.1 else x


def random_call():
    name = pick(*NAMES)
    shape = [pick(2, 3, 8, 16, 17, RANDOM.integers(2, 40)) for _ in range(RANDOM.integers(1 + name.endswith("2"), 4))]
    types = ["f", "d", "d", "e", "i2", ">f8", "?"] + (
        ["F", "D", "D", ">c8"] if not name.startswith(("rfft", "ihfft")) else []
    )
    x = laid_out_at_random(shape, pick(*types))
    options = {"norm": pick(None, "backward", "ortho", "forward"), "workers": pick(None, 2, -1)}
    count = 2 if name.endswith("2") else RANDOM.integers(1, x.ndim + 1)
    axes = [int(axis) - pick(0, x.ndim) for axis in RANDOM.permutation(x.ndim)[:count]]
    lengths = [int(RANDOM.integers(2, 45)) for _ in axes]
    if name.endswith(("2", "n")):
        options |= pick({}, {"axes": axes}, {"s": lengths}, {"axes": axes, "s": [*lengths[1:], -1]})
    else:
        options |= pick({}, {"axis": axes[0]}, {"n": lengths[0]}, {"axis": axes[0], "n": lengths[0]})
    if "fft" not in name:
        # SciPy ignores `orthogonalize` for complex data.
        options |= {"type": pick(1, 2, 3, 4), "orthogonalize": None if x.dtype.kind == "c" else pick(None, True, False)}
    if "dst" in name and np.lib.NumpyVersion(scipy.__version__) < "1.11.0":  # which scaled the wrong end
        options["type"] = pick(1, 4)
    return name, x, options


def test_random_calls_are_scipys():
    for _ in range(int(os.environ.get("WHORL_TEST_ROUNDS", 1200))):
        name, x, options = random_call()
        print(name, x.dtype, x.shape, x.strides, options)
        function, before, expected = getattr(whorl.fft, name), x.copy(), getattr(scipy.fft, name)(x.copy(), **options)
        way = pick("fresh", "fresh", "out", "overwrite", "plan")
        if way == "out":
            out = np.empty((*expected.shape[::-1], 2), expected.dtype).T[1] if pick(0, 1) else np.empty_like(expected)
            assert (result := function(x, **options, out=out)) is out
        elif way == "plan":
            result = whorl.plan(name, pick(x, before), effort="estimate", **options)(x)
        else:
            result = function(x, **options, overwrite_x=way == "overwrite")
            assert result.flags.c_contiguous and result.flags.writeable
        assert_same(result, expected)
        assert np.array_equal(x, before) or (way == "overwrite" and x.flags.writeable)


@pytest.mark.parametrize("name", ["hfft", "ihfft", "hfft2", "ihfft2", "fft", "dct"])
def test_arrays_beyond_the_caches(name):
    x = sample((700, 1000) if "2" in name else 600_000, "D" if name[0] == "h" else "d")
    assert_same(getattr(whorl.fft, name)(x[::-1], norm="ortho"), getattr(scipy.fft, name)(x[::-1], norm="ortho"))


def test_signatures_are_scipys():
    assert len(NAMES) == 26
    for name in NAMES:
        ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (whorl.fft, scipy.fft))
        assert [(p.name, p.default) for p in ours.values()][: len(theirs)] == [
            (p.name, p.default) for p in theirs.values()
        ]


@pytest.mark.parametrize(
    "name, x, options",
    [
        ("fft", [], {}),
        ("fft", 3.0, {}),
        ("fft", [1, 2], {"n": 0}),
        ("fft", [1, 2], {"n": 2.5}),
        ("fft", [1, 2], {"axis": 1}),
        ("fft", [1, 2], {"norm": "none"}),
        ("fft", [1, 2], {"workers": 0}),
        ("fft", [1, 2], {"workers": -10000}),
        ("fft", [1, 2], {"plan": "mine"}),
        ("fft", ["one"], {}),
        ("fft", [[1], [1, 2]], {}),
        ("rfft", [1j, 2], {}),
        ("irfft", [1], {}),
        ("fft2", [1, 2], {}),
        ("fftn", [[1, 2]], {"axes": (0, -2)}),
        ("fftn", [[1, 2]], {"s": (1, 2, 3)}),
        ("fftn", [[1, 2]], {"s": (1, 0)}),
        ("fftn", [[1, 2]], {"s": (1.5, 2)}),
        ("fftn", [[1, 2]], {"s": (2,), "axes": (0, 1)}),
        ("rfftn", [[1, 2]], {"axes": ()}),
        ("dct", [1, 2], {"type": 5}),
        ("dct", [1], {"type": 1}),
    ],
)
def test_errors_are_of_scipys_kinds(name, x, options):
    with pytest.raises(Exception) as theirs:  # noqa: B017
        getattr(scipy.fft, name)(x, **options)
    with pytest.raises(theirs.type):
        getattr(whorl.fft, name)(x, **options)


def test_empty_and_odd_arrays():
    for name, x, options in [
        ("fft", np.zeros((0, 8)), {}),
        ("rfft", np.zeros((3, 0)), {"n": 4}),
        ("irfftn", sample((4, 1), "D"), {}),
        ("dctn", sample((1, 1)), {}),
        ("fft", np.array([1, 2.5, 3], object), {}),
        ("fft", np.ma.masked_array(sample(5)), {}),
        ("fftn", sample((2,) * 12), {}),
        ("fftn", sample((3, 4)), {"axes": (), "norm": "ortho"}),
        ("fftn", sample((3, 4)), {"s": np.array([2, 5]), "axes": range(2)}),
        ("fft", range(5), {"n": np.int8(7)}),
    ]:
        assert_same(getattr(whorl.fft, name)(x, **options), getattr(scipy.fft, name)(x, **options))
    with pytest.raises(ValueError, match="limit"):
        whorl.fft.fft([1.0], n=2**70)
    with pytest.raises(MemoryError):
        whorl.fft.fft([1.0], n=2**40)


def test_out_may_overlap_and_have_another_type():
    whole = sample(100, "D")
    for x, out in [(whole, whole), (whole[:60], whole[30:90]), (whole, whole[::-1]), (whole, np.empty(100, "F"))]:
        expected = scipy.fft.fft(x).astype(out.dtype)
        assert_same(whorl.fft.fft(x, out=out), expected)
    for out, error in [
        (whole[1:], ValueError),
        (whole.real, TypeError),
        (np.broadcast_to(whole, 100), ValueError),
        ([], TypeError),
    ]:
        with pytest.raises(error):
            whorl.fft.fft(whole, out=out)


def test_strided_arrays_are_not_copied_and_results_own_their_memory():
    x = sample((600, 400), "D")[::-2, ::3].T
    tracemalloc.start()
    y = whorl.fft.fft2(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert y.nbytes <= peak < 1.1 * y.nbytes
    first = y[0].copy()
    y.resize(10**6, refcheck=False)
    assert np.array_equal(y[: first.size], first)


def test_a_large_result_is_reused_only_once_it_is_freed():
    x = sample(1 << 19, "D")
    expected = scipy.fft.fft(x)
    results = [whorl.fft.fft(x), whorl.fft.fft(2 * x)]
    del results[0]
    results += [whorl.fft.fft(3 * x), whorl.fft.fft(4 * x)]
    whorl.clear_cache()
    assert_same(results, [factor * expected for factor in (2, 3, 4)])


def test_walsh_hadamard():
    x, matrix = sample((64, 3)), scipy.linalg.hadamard(64)
    assert_same(whorl.fft.fwht(x, axis=0), matrix @ x)
    y = whorl.fft.fwht(x, axis=0, ordering="sequency")
    assert_same(y, matrix[np.argsort((np.diff(matrix) != 0).sum(axis=1))] @ x)
    assert_same(whorl.fft.ifwht(y, axis=0, ordering="sequency"), x)
    with pytest.raises(ValueError, match="power of two"):
        whorl.fft.fwht(x)


@pytest.mark.parametrize("real", [False, True])
def test_fast_lengths(real):
    for target in [*range(1, 300), *RANDOM.integers(300, 10**9, 200)]:
        n = whorl.fft.next_fast_len(target, real)
        assert target <= n < 2 * target and 210**40 % n == 0 and whorl.fft.next_fast_len(n, real) == n
        assert target / 2 < whorl.fft.prev_fast_len(target, real) <= target
    assert whorl.fft.next_fast_len(0) == 0
    with pytest.raises(ValueError):
        whorl.fft.next_fast_len(-1)


def test_the_backend_serves_scipy_and_leaves_it_the_rest():
    x, long = sample(500), sample(9, np.longdouble)
    expected = scipy.signal.fftconvolve(x, x), scipy.fft.fft(long), scipy.fft.fht(x, 0.1, 1), scipy.fft.dct(x)
    scipy.fft.set_global_backend(whorl.fft)
    try:
        assert np.array_equal(scipy.fft.fft(x=x), whorl.fft.fft(x))
        with scipy.fft.set_workers(2):
            assert_same(
                (scipy.signal.fftconvolve(x, x), scipy.fft.fft(long), scipy.fft.fht(x, 0.1, 1), scipy.fft.dct(x)),
                expected,
            )
        assert_same(scipy.fft.rfft(x, plan=whorl.plan("rfft", x)), whorl.fft.rfft(x))
    finally:
        scipy.fft.set_global_backend("scipy")
    with pytest.raises(NotImplementedError, match="long double"):
        whorl.fft.fft(long)


def test_other_libraries_arrays_reach_their_own_backend():
    class Foreign:
        __dlpack__ = None

        def __array__(self, *args, **options):
            return np.ones(2)

    class Theirs:
        __ua_domain__ = "numpy.scipy.fft"
        __ua_function__ = staticmethod(lambda *call: "theirs")

    with scipy.fft.set_backend(Theirs), scipy.fft.set_backend(whorl.fft):
        assert scipy.fft.fft(Foreign()) == "theirs"
    scipy.fft.set_global_backend(whorl.fft)
    try:
        assert list(scipy.fft.fft(Foreign())) == [2, 0]
    finally:
        scipy.fft.set_global_backend("scipy")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_array_that_changes_during_the_call_is_refused():
    x = sample(64)

    class Length:
        def __index__(self):
            x.dtype = complex
            return 64

    with pytest.raises(ValueError, match="complex128"):
        whorl.fft.rfft(x, Length())
