"""Generated files compile without a warning and are right, for each target and compiler."""

import numpy as np
import pytest
import scipy.fft
from compiled import TARGETS, Program, transform
from tool import assert_close

SHORT = (
    "DFT(1) DFT(7) IDFT(64) DFT(97) DFT(360) IDFT(167) DFT(6,35) RDFT(90) IRDFT(75) DCT2(46) DST1(20) DCT4(33)".split()
)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", TARGETS)
def test_each_target_in_both_precisions(target, compiler):
    program = Program(target, compiler)
    cases = [(formula, precision) for formula in SHORT for precision in ("f64", "f32")]
    for formula, precision in cases:
        program.add([formula, "--type", precision])
    program.build()  # without libm
    for call, case in enumerate(cases):
        x, exact = transform(*case)
        kept, result = program.run(call, x, np.zeros_like(exact))
        assert_close(result, exact)
        assert np.array_equal(kept, x)


@pytest.mark.parametrize(
    ("target", "formula", "precision", "options"),
    [
        ("c", "DFT(161,161,161)", "f32", []),
        ("c", "DFT(262147)", "f64", []),
        ("avx2", "IRDFT(200003)", "f32", ["--threads", "3"]),
        ("avx512", "DFT(2097152)", "f64", ["--threads", "2"]),
        ("sse2", "DCT2(531441)", "f64", []),
    ],
)
def test_long_transforms(target, formula, precision, options):
    program = Program(target)
    program.add([formula, "--type", precision, *options])
    program.build("-lm", "-fopenmp")
    x, exact = transform(formula, precision)
    assert_close(program.run(0, x, np.zeros_like(exact))[1], exact)


@pytest.mark.parametrize("target", TARGETS)
def test_codelets_with_strides_and_twiddles(target):
    program, count, n = Program(target), 11, 6
    for precision in ("f64", "f32"):
        common = ["--codelet", "--type", precision]
        program.add([*common, "DFT(6)", "--loop", "--twiddles", "in"], "NAME(a[0], a[1], a[2], 1, 11, 11, 6, 1)")
        program.add([*common, "IDFT(6)", "--distances", "1", "--twiddles", "out"], "NAME(a[0], a[1], a[2], 11, 11, 11)")
        program.add([*common, "RDFT(6)", "--strides", "1", "--distances", "6,4"], "NAME(a[0], a[1], 11)")
        program.add([*common, "DST3(6)", "--in-place", "--loop"], "NAME(a[0], a[0], 11, 11, 11, 1, 1)")
        twiddled = [*common, "--distances", "1", "--twiddles"]
        program.add([*twiddled, "out", "RDFT(6)"], "NAME(a[0], a[1], a[2], 11, 11, 11)")
        program.add([*twiddled, "in", "DCT2(6)"], "NAME(a[0], a[1], a[2], 11, 11, 11)")
        program.add([*twiddled, "in", "IRDFT(6)", "--split"], "NAME(a[0], a[1], a[2], a[3], 11, 11, 11)")
    program.build()
    for first, precision in ((0, "f64"), (7, "f32")):
        x, w = transform(f"DFT({count},{n})", precision)
        factors = np.hstack([np.ones((count, 1)), w[:, 1:]])
        twiddles = w[:, 1:].T.copy()
        assert_close(program.run(first, x, 0 * x.T.copy(), twiddles)[1], np.fft.fft(x * factors).T)
        assert_close(program.run(first + 1, x.T.copy(), 0 * x.T.copy(), twiddles)[1], (n * np.fft.ifft(x) * factors).T)
        assert_close(program.run(first + 2, x.real.copy(), 0 * x[:, :4])[1], np.fft.rfft(x.real))
        assert_close(program.run(first + 3, x.real.T.copy())[0], scipy.fft.dst(x.real.astype(float), 3).T)
        real, half, few = x.real.T.copy(), x.T[:4].copy(), twiddles[:3]
        assert_close(program.run(first + 4, real, 0 * half, few)[1], (np.fft.rfft(x.real) * factors[:, :4]).T)
        assert_close(program.run(first + 5, real, 0 * real, twiddles.real)[1], scipy.fft.dct(x.real * factors.real).T)
        exact = n * np.fft.irfft((x * factors)[:, :4]).T
        assert_close(program.run(first + 6, half.real, half.imag, 0 * real, few)[2], exact)
