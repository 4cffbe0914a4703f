"""whorl.signal against scipy.signal, and whorl.wavelets against PyWavelets."""

import itertools

import numpy as np
import pytest
import pywt
import whorl
from agreement import RANDOM, assert_same, sample
from scipy import signal

MODES = ["full", "same", "valid"]
pytestmark = pytest.mark.filterwarnings("ignore:Level value", "ignore:Input data is complex")


def assert_agrees(name, *arguments, modules=(whorl.signal, signal), roundings=32, **options):
    print(name, [getattr(a, "shape", a) for a in arguments], options)
    ours, theirs = (getattr(module, name) for module in modules)
    try:
        expected = theirs(*arguments, **options)
    except ValueError:
        with pytest.raises(ValueError):
            ours(*arguments, **options)
        return None
    assert_same(ours(*arguments, **options), expected, roundings)
    return expected


@pytest.mark.parametrize("name", ["convolve", "correlate", "fftconvolve", "oaconvolve"])
def test_convolutions_of_random_shapes(name):
    for _ in range(120):
        rank = RANDOM.choice([1, 1, 2, 2, 3, 4])
        shapes = RANDOM.choice([1, 2, 5, 6, 300 // rank**3], (2, rank))
        types = RANDOM.permutation(list(RANDOM.choice(["dd", "ff", "DD", "FF", "dD", "ll", "ld", "BB", "fF"])))
        if "B" in types and name in ("convolve", "correlate"):
            types = "ll"  # where SciPy's sums overflow, its methods disagree
        options = (
            {"axes": RANDOM.permutation(rank)[: RANDOM.integers(1, rank + 1)].tolist()}
            if name[0] != "c" and rank > 1
            else {}
        )
        arrays = [sample(shape, type) for shape, type in zip(shapes, types, strict=True)]
        assert_agrees(name, *arrays, RANDOM.choice(MODES), **options, roundings=200)


@pytest.mark.parametrize("mode", MODES)
def test_convolutions_at_the_edges(mode):
    assert_agrees("fftconvolve", sample((3, 50)), sample((3, 9)), mode, axes=1)
    assert_agrees("fftconvolve", sample((1, 50)), sample((4, 9)), mode, axes=1)
    assert_agrees("fftconvolve", sample((90, 80, 3))[::-1], sample((7, 5, 1)), mode)
    assert_agrees("fftconvolve", sample(200000), sample(3000), mode)
    assert_agrees("convolve", [2**40, 1, 3], [2**20, 1], mode)
    assert_agrees("convolve", [True, False, True], [True, True], mode)
    assert_agrees("fftconvolve", [], [1.0], mode)
    assert_agrees("convolve", [1.0, 2], [[1.0]], mode)
    assert_agrees("convolve", [1.0, 2], [1.0, 2], mode + "y")


@pytest.mark.parametrize("taps, dtype", [*itertools.product([1, 2, 31, 700], "dfD")])
def test_filters(taps, dtype):
    h, x = sample(taps, dtype), sample((500, 3), dtype)
    for a in (1, np.ones(1, dtype) * 2, [1, 0.5]):
        assert_agrees("lfilter", h, a, x, axis=0, roundings=100)
    if taps > 1:
        assert_agrees("lfilter", h, 2, x, axis=0, zi=sample((taps - 1, 3), dtype), roundings=100)
    for up, down in [(1, 1), (3, 1), (1, 4), (6, 4), (160, 147)]:
        assert_agrees("upfirdn", h, x, up, down, axis=0, roundings=100)
        stream, whole = whorl.signal.FIRFilter(h, up, down, block=64), signal.upfirdn(h, x[:, 0], up, down)
        for _ in range(2):
            found = np.concatenate([stream(part) for part in np.split(x[:, 0], [0, 1, 64, 300, 301])])
            assert found.size == -(-500 * up // down)
            assert_same(found[: whole.size], whole[: found.size], 100)
            stream.reset()


@pytest.mark.filterwarnings("ignore:Use of fft convolution")
def test_a_nan_spreads_no_further_than_in_scipy():
    h, x = sample(100), np.r_[sample(300), np.nan]
    for name, arguments in [("lfilter", (h, 1, x)), ("upfirdn", (h, x)), ("convolve", (x, h))]:
        np.testing.assert_allclose(getattr(whorl.signal, name)(*arguments), getattr(signal, name)(*arguments))


def test_frames_of_one_sample():
    assert_agrees("stft", sample(8), nperseg=1, return_onesided=False)


@pytest.mark.parametrize("dtype", "dfD")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fs": 8000, "nperseg": 101, "noverlap": 70, "nfft": 150, "detrend": "linear"},
        {"window": np.hamming(64), "nperseg": 64, "return_onesided": False, "detrend": "constant"},
        {"window": ("kaiser", 5), "nperseg": 33, "axis": 0, "scaling": "spectrum", "detrend": False},
        {"window": -np.hanning(20), "nperseg": 20, "axis": 0, "detrend": lambda s: signal.detrend(s, axis=0)},
        {"nperseg": 30, "noverlap": 30},
    ],
)
def test_short_time_transforms(options, dtype):
    x = sample((1000, 2) if "axis" in options else (2, 1000), dtype)
    for mode in ("psd", "complex", "magnitude"):
        assert_agrees("spectrogram", x, **options, mode=mode, roundings=100)
    for boundary, padded in [(None, False), ("even", True), ("odd", False), ("constant", True), ("zeros", True)]:
        result = assert_agrees("stft", x, **options, boundary=boundary, padded=padded, roundings=100)
    if result:
        back = {name: options[name] for name in ("fs", "window", "nperseg", "noverlap", "nfft") if name in options}
        back["input_onesided"] = dtype != "D" and "return_onesided" not in options
        back["freq_axis"] = 0 if "axis" in options else -2
        assert_agrees("istft", result[2].take(0, int("axis" in options)), **back, roundings=100)
        # For a batch, SciPy's times go by the first axis.
        assert_same(whorl.signal.istft(result[2], **back)[1], signal.istft(result[2], **back)[1], 100)


@pytest.mark.parametrize("mode", ["symmetric", "zero", "periodic", "periodization", "reflect", "constant"])
@pytest.mark.parametrize(
    "wavelet, dtype", [("haar", "d"), ("db3", "f"), ("bior2.2", "D"), ("sym4", "l"), (pywt.Wavelet("coif1"), "d")]
)
def test_wavelets(wavelet, dtype, mode):
    def agreed(name, given, **options):
        return assert_agrees(name, given, wavelet, mode, **options, modules=(whorl.wavelets, pywt))

    x = sample((37, 3, 50), dtype)
    for level, axis in [(None, -1), (2, 0), (0, 1)]:
        agreed("waverec", agreed("wavedec", x, level=level, axis=axis), axis=axis)
    for level, axes in [(None, (0, 2)), (2, (2, 0)), (1, (-2, -1))]:
        agreed("waverec2", agreed("wavedec2", x, level=level, axes=axes), axes=axes)
    first, details = agreed("dwt2", x[:, 0])
    agreed("idwt2", (None, (details[0], None, details[2])))
    bands = agreed("dwt", x[0, 0])
    for given in (bands, (bands[0], None), (None, bands[1]), (bands[0][2:], bands[1])):
        assert_agrees("idwt", *given, wavelet, mode, modules=(whorl.wavelets, pywt))
    assert whorl.wavelets.dwt_max_level(1000, wavelet) == pywt.dwt_max_level(1000, wavelet)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (([1, 2], "db99"), "db99"),
        (([1, 2], "haar", "smooth"), "unknown mode 'smooth'"),
        (([], "haar"), "0 values"),
        (([1], [[1]]), "four"),
    ],
)
def test_bad_wavelets_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        whorl.wavelets.dwt(*arguments)
