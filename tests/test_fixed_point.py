"""--type q15: the stated scaling, no overflow, the noise, and the same bits from whorl run as from generated code."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from compiled import Program
from tool import RANDOM, run, whorl

TARGETS = ["c", "avx2", "neon"]
Q15 = ["--type", "q15"]


def parts(z):
    return np.stack([z.real, z.imag], -1)


def full_scale(x):
    return np.where(x > 0, 32767, -32768).astype(np.int16)


def noise(*shape):
    return RANDOM.integers(-32768, 32768, shape, np.int16)


def kind_and_shape(formula):
    kind, lengths = formula[:-1].split("(")
    return kind, tuple(int(n) for n in lengths.split(","))


def stored_shape(formula):
    kind, shape = kind_and_shape(formula)
    return {"RDFT": shape, "IRDFT": (*shape[:-1], shape[-1] // 2 + 1, 2)}.get(kind, (*shape, 2))


def exact(formula, x):
    """For a batch of inputs, with the stated scaling."""
    kind, shape = kind_and_shape(formula)
    z = x.astype(float) if kind == "RDFT" else x[..., 0] + 1j * x[..., 1]
    function = {"DFT": scipy.fft.fftn, "IDFT": scipy.fft.ifftn, "RDFT": scipy.fft.rfftn, "IRDFT": scipy.fft.irfftn}[
        kind
    ]
    y = function(z, shape, norm="backward" if kind in ("IDFT", "IRDFT") else "forward") / 2
    return y if kind == "IRDFT" else parts(y)


def worst_inputs(formula):
    """For each frequency, the signs that make its real part, its imaginary part and its magnitude largest."""
    kind, (n,) = kind_and_shape(formula)
    frequencies = np.unique([*range(0, n, -(-n // 16)), 1, n // 2, n - 1])
    turns = np.outer(frequencies, np.arange(stored_shape(formula)[0])) / n
    signs = parts(np.concatenate([np.exp(2j * np.pi * (turns + (k + 0.01) / 8)) for k in range(8)]))
    return full_scale(signs[..., 0] if kind == "RDFT" else signs)


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_overflows(target):
    for kind in ("DFT", "IDFT", "RDFT", "IRDFT"):
        for n in (1, 2, 4, 7, 8, 31, 45, 64, 360, 512):
            formula = f"{kind}({n})"
            x = worst_inputs(formula)
            assert (x == -32768).all(tuple(range(1, x.ndim))).any()
            error = run(formula, x, *Q15, "--target", target) - exact(formula, x)
            assert abs(error).max() <= (32 if n == 31 else 8), formula


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("kind", "floor"), [("DFT", 79.5), ("RDFT", 75)])
def test_noise_grows_by_three_decibels_a_doubling(target, kind, floor):
    for n in (64, 256, 1024, 4096):
        formula = f"{kind}({n})"
        x = noise(*stored_shape(formula))
        y = exact(formula, x)
        ratio = np.linalg.norm(y) / np.linalg.norm(run(formula, x, *Q15, "--target", target) - y)
        assert 20 * np.log10(ratio) > floor - 10 * np.log10(n)


@pytest.mark.parametrize(("target", "compiler"), [("c", "gcc"), ("avx2", "gcc"), ("avx2", "clang"), ("neon", "gcc")])
def test_generated_code_has_the_bits_of_whorl_run(target, compiler):
    formulas = "DFT(1) DFT(7) DFT(64) IDFT(90) DFT(512) DFT(6,10) RDFT(64) RDFT(360) IRDFT(45)".split()
    program = Program(target, compiler)
    for formula in formulas:
        program.add([formula, *Q15])
    program.build()
    for call, formula in enumerate(formulas):
        assert f"divided by {2 * np.prod(kind_and_shape(formula)[1])}." in Path(f"f{call}.h").read_text()
        for x in (noise(*stored_shape(formula)), full_scale(noise(*stored_shape(formula)))):
            y = run(formula, x, *Q15, "--target", target)
            assert abs(y - exact(formula, x)).max() <= 8
            assert np.array_equal(program.run(call, x, np.zeros_like(y))[1], y), formula


def test_threads_batches_and_layouts():
    program = Program("avx2")
    program.add(["I(5) x DFT(48)", *Q15, "--threads", "2"])
    program.add(["DFT(48)", *Q15, "--in-place"], "status = NAME(a[0], a[0])")
    program.add(["DFT(48)", *Q15, "--split"], "status = NAME(a[0], a[1], a[2], a[3])")
    program.add(["RDFT(36864)", *Q15])  # its indices need more than 16 bits
    program.build("-fopenmp")
    x, long = noise(5, 48, 2), noise(36864)
    y, split = exact("DFT(48)", x), x[0].T.copy()
    assert abs(program.run(0, x, 0 * x)[1] - y).max() <= 8
    assert abs(program.run(1, x[0])[0] - y[0]).max() <= 8
    assert abs(np.transpose(program.run(2, *split, *split)[2:]) - y[0]).max() <= 8
    assert abs(program.run(3, long, noise(18433, 2))[1] - exact("RDFT(36864)", long)).max() <= 8
    columns = run("DFT", x.transpose(1, 0, 2), *Q15, "--axes", "0", "--threads", "2")
    assert abs(columns.transpose(1, 0, 2) - y).max() <= 8


@pytest.mark.parametrize("target", TARGETS)
def test_filters_on_a_stream(target):
    low = scipy.signal.firwin(21, 0.3)
    cases = [  # taps, block, up, down, divisor
        (low, 50, 1, 1, 2),
        (0.99 * low / abs(low).sum(), 16, 1, 1, 1),
        (np.full(4, 0.25), 7, 1, 1, 2),  # four rounded quarters of 32767 are 32768
        (np.array([-1.0]), 20, 1, 1, 2),
        (np.array([3.0, -5, 1]), 33, 1, 1, 16),
        (low * np.exp(1j * np.arange(21)), 12, 1, 1, 2),
        (2 * low, 24, 2, 3, 2),
    ]
    program = Program(target)
    for i, (taps, n, up, down, _) in enumerate(cases):
        np.save(f"h{i}.npy", taps)
        call = "static int16_t state[MACRO_STATE_BYTES / 2]; for (int b = 0; b < 4; b++) status |= NAME(IN, state, OUT)"
        reals = n * (1 + np.iscomplexobj(taps))
        call = call.replace("IN", f"(int16_t *)a[0] + {reals} * b")
        call = call.replace("OUT", f"(int16_t *)a[1] + {reals * up // down} * b")
        program.add([f"FIR(h, {n}, {up}, {down})", "--data", f"h=h{i}.npy", *Q15], f"{{ {call}; }}")
    program.build()
    for i, (taps, n, up, down, divisor) in enumerate(cases):
        assert f"divided by {divisor}." in Path(f"f{i}.h").read_text()
        is_complex, matched = np.iscomplexobj(taps), np.resize(taps[::-up].conj(), 4 * n)
        matched = parts(matched) if is_complex else matched
        for x in (full_scale(matched), full_scale(-matched), noise(*matched.shape)):
            y = scipy.signal.upfirdn(taps, x @ [1, 1j] if is_complex else x, up, down)[: 4 * n * up // down] / divisor
            y = parts(y) if is_complex else y
            result = program.run(i, x, np.zeros(y.shape, np.int16))[1]
            assert abs(result - y).max() <= 1 + len(taps) / 2
        whole = run(f"FIR(h, {4 * n}, {up}, {down})", x, "--data", f"h=h{i}.npy", *Q15, "--target", target)
        assert np.array_equal(whole, result)


def test_explain_and_search():
    assert re.search(r"divided by 128\..*x q15", whorl("explain", "DFT(64)", *Q15, "--target", "neon"), re.DOTALL)
    words = ["DFT(14)", *Q15, "--target", "c"]
    found = json.loads(whorl("search", *words, "--time-limit", "0.5", "--json", "--save", "wisdom.txt"))
    assert found["type"] == "q15" and all(c["roundings"] < 4 for c in found["candidates"])
    source = whorl("gen", *words, "--wisdom", "wisdom.txt")
    assert ": wisdom" in source and "divided by 28." in source


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["gen", "DFT(74)"], "the factor 37"),
        (["gen", "DFT(131072)"], "up to 65536"),
        (["gen", "DCT2(8)"], "no scaling for DCT2(8)"),
        (["gen", "DFT(2) * diag(3, 1)"], "no scaling for diag"),
        (["gen", "DFT(8) * FIR(diag(1, 2), 8)"], "stands alone"),
        (["gen", "DFT(8)", "--target", "sse2"], "c, avx2 and neon"),
        (["gen", "DFT(8)", "--codelet"], "--codelet does not go with"),
        (["bench", "DFT(8)"], "gen, run, explain and search"),
        (["run", "DFT", "floats.npy", "out.npy"], "int16"),
        (["run", "DFT", "reals.npy", "out.npy"], "last axis of length 2"),
    ],
)
def test_refusals(words, cause):
    np.save("floats.npy", np.zeros((8, 2)))
    np.save("reals.npy", noise(8))
    assert cause in whorl(*words, *Q15, status=2)
