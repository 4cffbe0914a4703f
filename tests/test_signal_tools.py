"""The words beyond the DFT in the tool and in generated C, against SciPy and PyWavelets."""

import json
from pathlib import Path

import numpy as np
import pytest
import pywt
from compiled import Program
from scipy import linalg, signal
from tool import RANDOM, assert_close, run, sample, whorl


def real(*shape):
    return RANDOM.standard_normal(shape)


def saved(name, array):
    np.save(f"{name}.npy", array)
    return ["--second", "second.npy"] if name == "second" else ["--data", f"{name}={name}.npy"]


def axes(mode, x, h):
    return ", ".join(f"{mode}({n},{k})" for n, k in zip(x.shape, h.shape, strict=False))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    "shapes", [(50, 8), (6, 41), (70000, 30001), (100000, 150), (90, 400, 6, 40), (9, 8, 20, 4, 3, 6)]
)
def test_convolutions_are_scipys(mode, shapes):
    rank = len(shapes) // 2
    for make, field in ((real, "real"), (sample, "I")):
        x, h = make(*shapes[:rank]), make(*shapes[rank:])
        assert_close(run(f"CONV(h, {axes(mode, x, h)})", x, *saved("h", h)), signal.convolve(x, h, mode))
        pair = f"CORR(second({field}({h.size})), {axes(mode, x, h)})"
        assert_close(run(pair, x, *saved("second", h)), signal.correlate(x, h, mode))


def test_circular_and_mixed_fields():
    x, h = sample(3, 60), real(25)
    spectrum = np.fft.fft(h, 60)
    assert_close(run("CONV(h, circular(60,25))", x, *saved("h", h)), np.fft.ifft(np.fft.fft(x) * spectrum))
    assert_close(run("CORR(h, circular(60,25))", x, *saved("h", h)), np.fft.ifft(np.fft.fft(x) * spectrum.conj()))
    assert_close(run("CONV(h, full(25,60))", h, *saved("h", x[0])), np.convolve(h, x[0]))


def test_complex_images_keep_their_shape_under_real_kernels():
    x, h = sample(20, 30), real(3, 5)
    for kernel, name in (("data(h,15)", "h"), ("second(real(15))", "second")):
        assert_close(run(f"CONV({kernel}, full(20,3), full(30,5))", x, *saved(name, h)), signal.convolve(x, h))
        words = [f"CONV({kernel}, full(20,3), full(30,5))", "in.npy", "out.npy", *saved(name, h.T)]
        assert "has the shape (5, 3)" in whorl("run", *words, status=2)
    assert "other dimensions" in whorl("run", "DWT(haar, zero, 1, 30, 20)", "in.npy", "out.npy", status=2)


@pytest.mark.parametrize("scale", [1e-14, 1e-4, 1e9])
def test_lifting_holds_at_any_scale(scale):
    for name in ("bior4.4", "db2"):
        taps = ",".join(map(str, scale * np.ravel(pywt.Wavelet(name).filter_bank[:2])))
        assert "equal" in whorl("verify", f"DWT(diag({taps}), zero, 1, 64, 64)")


def test_chains():
    x, w = real(1000), signal.get_window("hann", 200)
    frames = np.lib.stride_tricks.sliding_window_view(x, 200)[::50]
    power = run("(I(17) x (power(101) * RDFT(200) * w)) * frames(17,200,50)", x, *saved("w", w))
    assert_close(power, abs(np.fft.rfft(frames * w)).ravel() ** 2)
    zoom = "chirp(30,500) * CONV(diag(i = -99..29, w(1000, -i*i)), valid(100,129)) * chirp(100,500)"
    assert_close(run(zoom, x[:100] + 0j), np.fft.fft(x[:100], 500)[:30])


@pytest.mark.parametrize("taps, up, down", [(9, 1, 1), (3000, 1, 1), (60, 1, 4), (61, 5, 1), (200, 3, 2)])
def test_filters_are_scipys(taps, up, down):
    x, h = real(2, 1200).astype(np.float32), real(taps).astype(np.float32)
    exact = signal.upfirdn(h.astype(float), x, up, down)[:, : 1200 * up // down]
    assert_close(run(f"FIR(h, 1200, {up}, {down})", x, *saved("h", h)), exact)


def coefficients(x, wavelet, mode, levels):
    return pywt.ravel_coeffs((pywt.wavedec if x.ndim == 1 else pywt.wavedec2)(x, wavelet, mode, levels))[0]


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("mode", ["symmetric", "zero", "periodic", "periodization", "reflect", "constant"])
@pytest.mark.parametrize(
    "name, shape, levels",
    [("haar", (37,), 3), ("db2", (20, 33), 2), ("db5", (7,), 2), ("bior2.2", (101,), 3), ("bior4.4", (45, 64), 2)],
)
def test_wavelets_are_pywavelets(name, shape, levels, mode):
    x = real(*shape)
    arguments = f"({name}, {mode}, {levels}, {', '.join(map(str, shape))})"
    bands = run("DWT" + arguments, x).ravel()
    # PyWavelets has the 9/7 taps to 12 digits.
    np.testing.assert_allclose(bands, coefficients(x, name, mode, levels), atol=1e-10 if name == "bior4.4" else 1e-14)
    np.testing.assert_allclose(run("IDWT" + arguments, bands), x, atol=2e-14)


def test_every_daubechies_filter_and_the_callers():
    x = real(100)
    for order in range(1, 21):
        assert_close(run(f"DWT(db{order}, zero, 1, 100)", x), coefficients(x, f"db{order}", "zero", 1))
    own, z = pywt.Wavelet(filter_bank=real(4, 5).tolist()), sample(30)
    bands = pywt.dwt(z, own)
    assert_close(run("DWT(f, symmetric, 1, 30)", z, *saved("f", own.filter_bank[:2])), np.concatenate(bands))
    assert_close(
        run("IDWT(f, symmetric, 1, 30)", np.concatenate(bands), *saved("f", own.filter_bank[2:])),
        pywt.idwt(*bands, own),
    )


def test_walsh_hadamard():
    x, natural = sample(5, 256), linalg.hadamard(256)
    by_sequency = natural[np.argsort((np.diff(natural) != 0).sum(axis=1))]
    assert_close(run("WHT(256)", x), x @ natural)
    assert_close(run("SWHT", x.real.T, "--axes", "0", "--norm", "ortho"), by_sequency @ x.real.T / 16)
    long = real(1 << 20)
    for name in ("WHT", "SWHT"):
        assert_close(run(name, run(name, long), "--norm", "divide"), long)


def test_matrix_products():
    a, b = real(2, 33, 50), real(50, 21)
    assert_close(run("MatMul(33,50,21)", a, *saved("second", b)), a @ b)
    assert_close(run("MatMul(33,50,21, columns)", a[0].T, *saved("second", b.T)), (a[0] @ b).T)
    for formula in ("MatMul(37,22,45)", "MatMul(32, blocks, 2)", "MatMul(24, columns)"):
        found = json.loads(whorl("search", formula, "--strategy", "exhaustive", "--threads", "2", "--json"))
        assert {"blas", "strassen", "strassen 2 v7"} <= {c["name"] for c in found["candidates"] if not c["failure"]}
    # Its first step spares memory, and it is compared with the BLAS.
    assert "equal" in whorl("verify", "MatMul(9000,4400,300)", "--type", "f32") + whorl("verify", "MatMul(1030)")
    assert "strassen 3" in whorl("explain", "MatMul(8191)", "--stage", "rules")


@pytest.mark.parametrize("target", ["c", "avx2"])
def test_generated_code(target):
    x, h, a, b = real(300), real(70), real(130, 131), real(131, 129)
    strassen = """U = kernel(matrix(1,0,0,1; 0,0,1,1; 1,0,0,0; 0,0,0,1; 1,1,0,0; -1,0,1,0; 0,1,0,-1) * real(4));
        V = kernel(matrix(1,0,0,1; 1,0,0,0; 0,1,0,-1; -1,0,1,0; 0,0,0,1; 1,1,0,0; 0,0,1,1) * real(4));
        W = kernel(matrix(1,0,0,1,-1,0,1; 0,0,1,0,1,0,0; 0,1,0,1,0,0,0; 1,-1,1,0,0,1,0) * real(7));
        Q = I(2) x L(16,2) x I(8);
        inverse(Q) * (W x I(64)) * with((V x I(64)) * Q, each(7) x MatMul(8)) * (U x I(64)) * Q"""
    program, pair = Program(target), "status = NAME(a[0], a[1], a[2])"
    fixed = program.add(["CONV(h, same(300,70))", *saved("h", h)])
    both = program.add(["CONV(second(real(70)), full(300,70))"], pair)
    twice = "static double s[MACRO_STATE_BYTES / 8]; "
    twice += "status = NAME(a[0], s, a[1]) | NAME((double *)a[0] + 16, s, (double *)a[1] + 16)"
    stream = program.add(["FIR(h, 16)", *saved("h", h)], "{" + twice + ";}")
    bands = program.add(["DWT(db3, symmetric, 2, 300)"])
    products = program.add(["MatMul(130,131,129)"], pair), program.add([strassen, "--threads", "2"], pair)
    program.build("-fopenmp", "-lopenblas")
    assert_close(program.run(fixed, x, np.empty(300))[1], signal.convolve(x, h, "same"))
    assert_close(program.run(both, x, h, np.empty(369))[2], np.convolve(x, h))
    assert_close(program.run(stream, x[:32], np.empty(32))[1], signal.lfilter(h, 1, x[:32]))
    exact = coefficients(x, "db3", "symmetric", 2)
    assert_close(program.run(bands, x, np.empty_like(exact))[1], exact)
    assert_close(program.run(products[0], a, b, np.empty((130, 129)))[2], a @ b)
    a, b = real(16, 16), real(16, 16)
    assert_close(program.run(products[1], a, b, np.empty((16, 16)))[2], a @ b)


def test_a_long_spectrum_in_generated_code():
    x, h = real(140000), real(70000)
    program = Program("avx2")
    program.add(["CONV(h, same(140000,70000))", *saved("h", h)])
    program.build("-lm")
    assert_close(program.run(0, x, np.empty_like(x))[1], signal.convolve(x, h, "same"))


@pytest.mark.parametrize(
    "formula, rule",
    [
        ("FIR(data(h,8), 2000)", "direct-filter"),
        ("FIR(data(h,200), 50000)", "overlap-save"),
        ("FIR(data(h,40000), 64)", "partitioned"),
    ],
)
def test_the_default_form_suits_the_filter(formula, rule):
    assert rule in whorl("explain", formula, "--stage", "rules")


def test_wisdom_serves_any_data():
    whorl("search", "CONV(data(h,40), same(500,40))", "--time-limit", "0.2", "--save", "w.txt")
    x, h = real(500), real(40)
    assert "wisdom" in whorl(
        "explain", "CONV(h, same(500,40))", *saved("h", h), "--wisdom", "w.txt", "--stage", "rules"
    )
    assert_close(run("CONV(h, same(500,40))", x, *saved("h", h), "--wisdom", "w.txt"), signal.convolve(x, h, "same"))


@pytest.mark.parametrize(
    "words, cause",
    [
        (["CONV(h, full(8,4))", "--data", "h=three.npy"], "the kernel has 3 values"),
        (["CONV(h, full(8,3))", "--data", "h=none.npy"], "empty"),
        (["CONV(h, ful(8,3))", "--data", "h=three.npy"], "unknown mode 'ful'"),
        (["CONV(h, full(8,3))"], "unknown name 'h'"),
        (["CONV(data(h,3), full(8,3))"], "no data named 'h'"),
        (["CONV(second(real(3)), full(8,3))"], "--second"),
        (["CONV(second(real(4)), full(8,4))", "--second", "three.npy"], "it has 3 real values"),
        (["DFT(8)", "--second", "three.npy"], "no second array"),
        (["DWT(sym4, zero, 1, 8)"], "unknown wavelet 'sym4'"),
        (["DWT(haar, smooth, 1, 8)"], "unknown mode 'smooth'"),
        (["FIR(diag(1,2), 8, 1, 3)"], "multiple of 3"),
        (["FIR(diag(1,2), 8) * ramp(8,8)"], "parts"),
        (["WHT", "--n", "12"], "power of two"),
    ],
)
def test_bad_operands_are_named(words, cause):
    for name, length in (("in", 8), ("three", 3), ("none", 0)):
        np.save(f"{name}.npy", real(length))
    assert cause in whorl("run", words[0], "in.npy", "out.npy", *words[1:], status=2)
    assert not Path("out.npy").exists()
    if "no data" in cause:
        assert cause in whorl("gen", *words, status=2)
