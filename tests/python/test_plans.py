"""whorl.plan and whorl.compile; threads, processes and memory."""

import gc
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
import whorl
from agreement import assert_same, sample


def test_a_plan_takes_any_array_of_its_shape(tmp_path):
    plan, x = whorl.plan("rfft2", (12, 20), np.float32, norm="ortho"), sample((12, 20), "f")
    expected = scipy.fft.rfft2(x, norm="ortho")
    for same in (plan, pickle.loads(pickle.dumps(plan)), eval(repr(plan))):
        assert_same(same(x), expected)
    assert_same(plan(np.asfortranarray(x), out=np.empty_like(expected)), expected)
    assert_same(whorl.plan(scipy.fft.irfft, 11)(x[0, :11].astype(float)), scipy.fft.irfft(x[0, :11].astype(float)))
    assert "kernel" in plan.formula
    for wrong in (x[1:], x.astype(float)):
        with pytest.raises(ValueError, match=r"float32 of shape \(12, 20\)"):
            plan(wrong)
    for function, options in [("fftshift", {}), ("fft", {"effort": "much"}), ("fft", {"norm": 1})]:
        with pytest.raises(ValueError):
            whorl.plan(function, 8, **options)
    whorl.save_wisdom(tmp_path / "wisdom")
    assert "RDFT(20)" in (tmp_path / "wisdom").read_text()
    whorl.load_wisdom(tmp_path / "wisdom")


def test_formulas_apply_to_the_last_axes():
    f, x = whorl.compile("RDFT(6,10)"), sample((3, 6, 10))
    assert f.shape == (36, 60)
    for given in (x, x.astype("f"), x[::-1, ::-1], x[0], x[:0], x.astype(int)):
        assert_same(f(given), scipy.fft.rfft2(given))
    for out in (np.empty((3, 6, 6), complex), np.empty((6, 6, 3), complex).T):
        assert f(x, out=out) is out
        assert_same(out, scipy.fft.rfft2(x))
    z = sample(32, "D")
    g = whorl.compile("(DFT(4) x I(8)) * T(32,8) * (I(4) x DFT(8)) * L(32,4)")
    assert_same(g(z.real), scipy.fft.fft(z.real))
    expected = scipy.fft.fft(z)
    assert_same(g(z, out=z), expected)


def test_data_second_arrays_and_state():
    x, w = sample((4, 64)), sample(64)
    windowed = pickle.loads(pickle.dumps(whorl.compile("power(33) * RDFT(64) * w", {"w": w})))
    assert_same(windowed(x), abs(scipy.fft.rfft(x * w)) ** 2)
    assert_same(whorl.compile("power(33) * RDFT(64) * w", {"w": 2 * w})(x), 4 * windowed(x))
    assert_same(windowed(x.astype("f")), windowed(x).astype("f"))
    assert_same(whorl.compile("CONV(second(I(64)), full(64,64))")(x[0], w), np.convolve(x[0], w) + 0j)
    assert_same(whorl.compile("FIR(w, 64)", {"w": w})(x[0]), np.convolve(x[0], w)[:64])


def test_explanation_and_typeset_form():
    f = whorl.compile("(DFT(4) x I(8)) * T(32,8) * dsum(my_w, diag(1/2, w(8,1), 2i), I(27))", {"my_w": [1, 2]})
    assert f._repr_latex_() == (
        r"$\displaystyle \left(\mathrm{DFT}_{4} \otimes \mathrm{I}_{8}\right) \, \mathrm{T}^{32}_{8} \, "
        r"\left(\mathit{my\_w}"
        r" \oplus \operatorname{diag}(\tfrac{1}{2}, \omega_{8}^{1}, 2i) \oplus \mathrm{I}_{27}\right)$"
    )
    assert "== loops" in f.explain() and "f32" in f.explain("kernels", np.float32)
    x, dft = sample(360, "D"), whorl.compile("DFT(360)")
    assert np.array_equal(whorl.compile(dft.explain("formula"))(x), dft(x))
    assert len(whorl.compile("DWT(db8, zero, 9, 4000, 4000)")._repr_latex_()) < 20000


@pytest.mark.parametrize(
    "action, error, cause",
    [
        (lambda: whorl.compile("DFT(8) * DFT(4)"), ValueError, "column"),
        (lambda: whorl.compile("DFT(8) * data(h,8)"), ValueError, "no data named"),
        (lambda: whorl.compile("DFT(8)\0junk"), ValueError, "null"),
        (lambda: whorl.compile("DFT(8)")(sample(9)), ValueError, "takes 8 values"),
        (lambda: whorl.compile("DFT(8)")(sample(8), sample(8)), ValueError, "takes none"),
        (lambda: whorl.compile("second(real(8))")(sample(8)), ValueError, "8 real values"),
        (lambda: whorl.compile("CONV(h, full(4,2), full(8,3))", {"h": sample((3, 2))}), ValueError, "shape"),
        (lambda: whorl.fft.rfft(sample(9), plan=whorl.plan("fft", 8)), ValueError, "another transform"),
        (lambda: whorl.load_wisdom("nowhere"), FileNotFoundError, "nowhere"),
        (lambda: whorl.compile("RDFT(8)")(sample(8, "D")), TypeError, "real values"),
        (lambda: whorl.compile("DFT(8)").explain("all of it"), ValueError, "stage"),
        (lambda: whorl._native.apply("DFT(8)", sample(8), 0, 8, False), ValueError, "does not fit"),
    ],
)
def test_mistakes_are_named(action, error, cause):
    with pytest.raises(error, match=cause):
        action()


def test_many_threads_share_functions_and_plans():
    arrays, plan = [sample((4, 20 + i % 25), "D") for i in range(300)], whorl.plan("fft", (4, 20), workers=2)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda x: (plan if x.shape[1] == 20 else whorl.fft.fft)(x), arrays))
    assert_same(results, [scipy.fft.fft(x) for x in arrays])


def test_other_threads_run_meanwhile():
    x, out = np.ones(1 << 22, complex), np.zeros(1 << 22, complex)
    interval, is_done = sys.getswitchinterval(), []
    worker = threading.Thread(target=lambda: is_done.append(whorl.fft.fft(x, out=out)))
    sys.setswitchinterval(1000)  # so that only a release lets this thread go on
    try:
        worker.start()
        assert not is_done
    finally:
        sys.setswitchinterval(interval)
        worker.join()


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes(method):
    x = sample((64, 1024), "D")
    plan = whorl.plan("fft", x, workers=2)
    expected = plan(x)
    with multiprocessing.get_context(method).Pool(2) as pool:
        for function in (plan, whorl.fft.fft, whorl.compile("DFT(1024)", workers=2)):
            assert_same(pool.map_async(function, [x, x]).get(60), [expected] * 2)


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * 4096


def test_calls_leak_nothing():
    x, f = sample(300), whorl.compile("second(real(300))")
    calls = [
        lambda: whorl.fft.irfftn(x, s=[9]),
        lambda: f(x, x),
        lambda: whorl.signal.upfirdn(x, x),
        lambda: whorl.plan("dct", x)(x),
    ]
    calls += [lambda: pytest.raises(ValueError, whorl.fft.fftn, x, s=[0])]
    counts = []
    for _ in range(3):
        for call in calls * 2000:
            call()
        gc.collect()
        counts.append((resident_bytes(), sys.getallocatedblocks(), sys.getrefcount(x)))
    assert all(np.subtract(counts[2], counts[1]) <= (1 << 20, 1500, 0))
