"""race.py cases|small|first|signal: Whorl's Python package against its rivals, with each result allocated."""

import functools
import math
import random
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import mkl_fft.interfaces.scipy_fft
import numpy as np
import pyfftw.interfaces
import pywt
import scipy.fft
import scipy.signal
import whorl

RANDOM = np.random.default_rng(1)
ROUNDS = 9


def best_seconds(calls: list[Callable[[], Any]]) -> list[float]:
    """Of rounds in which they take turns."""
    best = [min(timeit.repeat(call, number=1, repeat=2)) for call in calls]
    for _ in range(ROUNDS):
        for i, call in enumerate(calls):
            repeats = 2 + int(4e-3 / best[i])
            best[i] = min(best[i], timeit.timeit(call, number=repeats) / repeats)
    return best


def mean(values: list[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))


def sample(shape: Any, dtype: Any) -> Any:
    x = RANDOM.standard_normal(shape)
    return (x + 1j * RANDOM.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def call_of(line: str) -> tuple[str, Any, dict[str, Any]] | None:
    """None for a kind that scipy.fft lacks. Arrays lie where NumPy puts them, and are never overwritten."""
    precision, kind, sizes, *words = line.split()
    if kind in ("dht", "r2hc", "hc2r"):
        return None
    given = {name: int(value or 1) for name, _, value in (word.partition("=") for word in words)}
    lengths = [int(n) for n in sizes.split("x")]
    name = {"c2c": "ifft" if "backward" in given else "fft", "r2c": "rfft", "c2r": "irfft"}.get(kind, kind[:3])
    shape = [*lengths[:-1], lengths[-1] // 2 + 1] if kind == "c2r" else lengths
    shape = (
        [given["batch"], *shape] if "batch" in given else [*shape, given["columns"]] if "columns" in given else shape
    )
    axes = [i + ("batch" in given) for i in range(len(lengths))]
    options: dict[str, Any] = {"axes": axes} if len(axes) > 1 else {"axis": axes[0]}
    if kind == "c2r":
        options["s" if len(axes) > 1 else "n"] = lengths if len(axes) > 1 else lengths[0]
    if kind[0] == "d":
        options["type"] = int(kind[3])
    if "threads" in given:
        options["workers"] = given["threads"]
    letter = "f" if precision == "f32" else "d"
    x = sample(shape, letter.upper() if kind[0] == "c" else letter)
    if kind == "c2r":  # so that all agree on it
        x = scipy.fft.rfftn(scipy.fft.irfftn(x, lengths, axes), axes=axes)
    return name + "n" * (len(axes) > 1), x, options


def cases() -> None:
    pyfftw.interfaces.cache.enable()
    pyfftw.interfaces.cache.set_keepalive_time(60)
    modules = {
        "whorl": whorl.fft,
        "scipy": scipy.fft,
        "mkl": mkl_fft.interfaces.scipy_fft,
        "fftw": pyfftw.interfaces.scipy_fft,
    }
    over_scipy, over_others = [], []
    for line in sys.stdin:
        if line.startswith("#") or not line.strip() or not (call := call_of(line)):
            continue
        name, x, options = call
        calls = {
            label: functools.partial(getattr(module, name), x, **options)
            for label, module in modules.items()
            if hasattr(module, name)
        }
        expected = calls["scipy"]()
        assert np.linalg.norm(calls["whorl"]() - expected) < 64 * np.finfo(x.dtype).eps * np.linalg.norm(expected)
        del expected
        seconds = dict(zip(calls, best_seconds([*calls.values()]), strict=True))
        over_scipy.append(seconds["scipy"] / seconds["whorl"])
        over_others.append(min(seconds["fftw"], seconds.get("mkl", math.inf)) / seconds["whorl"])
        times = "".join(f"  {label} {1e6 * seconds.get(label, math.nan):9.1f}" for label in modules)
        print(f"{line.strip():50}{times} us  {over_scipy[-1]:5.2f} {over_others[-1]:5.2f}", flush=True)
    for label, ratios in (("SciPy", over_scipy), ("the faster of mkl_fft and pyFFTW", over_others)):
        print(f"== {len(ratios)} cases over {label}: mean {mean(ratios):.2f}, worst {min(ratios):.2f}")


def through_backend(x: Any) -> float:
    with scipy.fft.set_backend(whorl.fft):
        return best_seconds([lambda: scipy.fft.fft(x)])[0]


def small() -> None:
    x = sample(64, complex)
    plan, out = whorl.plan("fft", x), np.empty_like(x)
    calls = {
        "scipy.fft.fft": lambda: scipy.fft.fft(x),
        "numpy.fft.fft": lambda: np.fft.fft(x),
        "whorl.fft.fft": lambda: whorl.fft.fft(x),
    }
    calls |= {"a plan": lambda: plan(x), "a plan with out": lambda: plan(x, out)}
    seconds = dict(zip(calls, best_seconds([*calls.values()]), strict=True)) | {
        "as SciPy's backend": through_backend(x)
    }
    for label, value in seconds.items():
        print(f"64 points, {label:20} {1e6 * value:6.2f} us  {value / seconds['scipy.fft.fft']:.2f} of SciPy's")


def first() -> None:
    """Any length up to 50,000, as the race's core and real families have."""
    random.seed(1)
    times = []
    for n in random.sample(sorted({round(math.exp(random.uniform(2, math.log(50_000)))) for _ in range(600)}), 400):
        name, letter = random.choice(["fft", "fft", "rfft", "irfft", "dct"]), random.choice("fd")
        x = sample(n, letter.upper() if name in ("fft", "irfft") else letter)
        start = time.perf_counter()
        getattr(whorl.fft, name)(x, n=n)
        times.append((1e3 * (time.perf_counter() - start), f"{name} {x.dtype} {n}"))
    times.sort()
    for share in (0.5, 0.9, 0.95, 0.99, 1):
        milliseconds, case = times[round(share * (len(times) - 1))]
        print(f"first call, {share:4.0%} take up to {milliseconds:5.1f} ms ({case})")
    print(f"== under 5 ms: {sum(milliseconds < 5 for milliseconds, _ in times) / len(times):.0%}")


def signal() -> None:
    short, long, image = sample(1000, float), sample(1_000_000, float), sample((1080, 1920), np.float32)
    spectra = scipy.signal.stft(long)[2]
    jobs: list[tuple[Any, ...]] = [
        ("fftconvolve", short, short[:100]),
        ("fftconvolve", long, long),
        ("oaconvolve", long, short),
        ("convolve", image, image[:15, :15], "same"),
        ("correlate", long[:50000], short, "valid"),
        ("lfilter", short[:64], 1, short),
        ("lfilter", short[:64], 1, long),
        ("upfirdn", short[:200], long, 3, 2),
        ("fftconvolve", image[:, :64], image[:, :8], "full", 1),
        ("stft", short),
        ("stft", long),
        ("istft", spectra),
        ("spectrogram", long),
        ("dwt", short, "db4"),
        ("wavedec", short, "db4"),
        ("wavedec", long, "db4"),
        ("wavedec2", image, "bior4.4"),
        ("waverec", pywt.wavedec(short, "db4"), "db4"),
        ("waverec", pywt.wavedec(long, "db4"), "db4"),
        ("waverec2", pywt.wavedec2(image, "bior4.4"), "bior4.4"),
    ]
    for name, *arguments in jobs:
        modules = (whorl.signal, scipy.signal) if hasattr(whorl.signal, name) else (whorl.wavelets, pywt)
        ours, theirs = best_seconds([functools.partial(getattr(module, name), *arguments) for module in modules])
        shown = ", ".join(
            f"{len(a) - 1} levels" if isinstance(a, list) else str(getattr(a, "shape", a)) for a in arguments
        )
        print(
            f"{name + '(' + shown + ')':60} whorl {1e6 * ours:9.1f} us  rival {1e6 * theirs:9.1f}  {theirs / ours:.2f}",
            flush=True,
        )


{"cases": cases, "small": small, "first": first, "signal": signal}[sys.argv[1]]()
