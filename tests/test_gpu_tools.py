"""The tool and generated source for GPUs. OpenCL runs on PoCL; CUDA is compiled, and its driver is a stand-in."""

import ctypes.util
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from installed import BUILD, SOURCE, call
from tool import RANDOM, assert_close, run, sample, whorl

STAND_IN = BUILD / "tests/cuda_stand_in"
needs_opencl = pytest.mark.skipif(not ctypes.util.find_library("OpenCL"), reason="there is no OpenCL")
needs_cuda = pytest.mark.skipif(not (shutil.which("nvcc") and STAND_IN.exists()), reason="there is no CUDA toolkit")


def launches(formula, *words):
    return whorl("explain", formula, "--target", "cuda", "--shared-memory", "227K", *words).splitlines()


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_batched_powers_of_two_make_one_coalesced_trip(precision):
    for n in 2 ** np.arange(1, 14):
        (launch,) = launches(f"I(4096) x DFT({n})", "--type", precision)
        assert re.findall(r"\((.*?)\)", launch) == ["reads 100%", "writes 100%"]


@pytest.mark.parametrize("precision, longest", [("f32", 16384), ("f64", 8192)])
def test_each_smooth_length_that_fits_makes_one_trip(precision, longest):
    lengths = [n for n in range(longest * 3 // 4, longest) if 210**14 % n == 0] + [longest // 4 + 3]
    assert [n for n in lengths if len(launches(f"I(999) x DFT({n})", "--type", precision)) > 1] == []


@pytest.mark.parametrize(
    "formula, trips",
    [
        ("I(999) x DFT(1009)", 1),
        ("I(999) x DFT(2039)", 1),
        ("I(999) x R2HC(3000)", 1),
        ("I(999) x DCT2(4096)", 1),
        ("I(999) x DFT(64,64)", 1),
        ("I(999) x CONV(data(h,4096), circular(4096,4096))", 1),
        ("DFT(1048576)", 2),
        ("DFT(10000000)", 2),
        ("DFT(1080,1920)", 2),
        ("DFT(256,256,256)", 3),
        ("DFT(16384,4096)", 3),
        ("CONV(data(h,961), same(1024,31), same(1024,31))", 3),
    ],
)
def test_few_trips(formula, trips):
    assert len(launches(formula, "--type", "f32")) == trips
    assert len(launches(formula, "--type", "f32", "--in-place")) == trips


@needs_opencl
@pytest.mark.parametrize(
    "formula, words",
    [
        ("I(3) x DFT(1009)", "--type f32"),
        ("DFT(4096)", "--shared-memory 4K --in-place"),
        ("IRDFT(6,10,15)", ""),
        ("DCT4(97)", "--type f32"),
        ("CORR(second(real(9)), same(200,9))", ""),
    ],
)
def test_opencl_against_the_oracle(formula, words):
    whorl("verify", formula, "--device", "opencl", *words.split())


@needs_opencl
def test_run_and_bench():
    x = RANDOM.standard_normal((3, 40, 18)).astype(np.float32)
    result = run("DCT2", x, "--axes", "1", "--norm", "ortho", "--device", "opencl")
    assert_close(result, scipy.fft.dct(x.astype(float), axis=1, norm="ortho"))
    np.save("h.npy", h := sample(5, 4))
    x = sample(2, 30, 20)
    result = run("CONV(h, full(30,5), full(20,4))", x, "--data", "h=h.npy", "--device", "opencl")
    assert_close(result, scipy.signal.convolve(x, h[None], method="direct"))
    report = whorl("bench", "I(3) x DFT(1009)", "--type", "f32", "--device", "opencl")
    assert "launches  1," in report and float(re.search(r"(\S+) roundings", report)[1]) < 8


@needs_opencl
def test_generated_opencl_beside_the_installed_library(prefix):
    whorl("gen", "I(3) x DFT(4096)", "--target", "opencl", "--in-place", "--name", "fft", "-o", "fft.c")
    flags = call("pkg-config", "--cflags", "--libs", "whorl-gpu", PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout
    call("cc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-c", "fft.c")
    call("cc", "-include", "fft.h", SOURCE / "tests/consumer/opencl.c", "fft.o", *flags.split(), "-lOpenCL")
    x = sample(3, 4096)
    x.tofile("array")
    call("./a.out", LD_LIBRARY_PATH=prefix / "lib")
    assert_close(np.fromfile("array", complex).reshape(3, -1), np.fft.fft(x)[:, ::-1])


def on_stand_in(formula, status=0, **environment):
    """Without the loader's cache, the toolkit is off its path."""
    words = ["ld.so", "--inhibit-cache", "--library-path", STAND_IN, os.environ["WHORL"], "run", formula]
    words += ["in.npy", "out.npy", "--device", "cuda"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120, env=os.environ | environment)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


@needs_cuda
@pytest.mark.parametrize(
    "formula, n, environment", [("DFT", 8192, {}), ("DFT", 65536, {"HAS_CONTEXT": "1"}), ("DCT2", 1009, {})]
)
def test_cuda_plans_are_compiled_launched_and_given_back(formula, n, environment):
    np.save("in.npy", x := np.zeros((30, n), complex if formula == "DFT" else float))
    expected = [line.split(":")[0] + f", on {x.nbytes} bytes" for line in launches(f"I(30) x {formula}({n})")]
    assert on_stand_in(formula, **environment).splitlines() == expected


@needs_cuda
def test_cuda_without_a_device_or_its_memory():
    np.save("in.npy", sample(100003))
    assert "no CUDA-capable device" in on_stand_in("DFT", FREE_BYTES="0", status=2)
    assert "out of device memory: the plan needs" in on_stand_in("DFT", FREE_BYTES="1000000", status=2)
    np.save("in.npy", sample(1000, 64))
    assert "could not get 1024000 bytes: out of memory" in on_stand_in("DFT", FREE_BYTES="1000000", status=2)
    assert not Path("out.npy").exists()


IN_PLACE_ON_THREADS = """
#include <cstdio>
int main() {
    alignas(PAIR) static REAL x[1 << 16];
    size_t count = fread(x, sizeof *x, 1 << 16, fopen("array", "rb"));
    return fft(x, x, 0) || fwrite(x, sizeof *x, count, fopen("result", "wb")) != count;
}
"""


def on_threads(formula, x, shared_memory, edit=lambda source: source):
    real = "float" if x.real.itemsize == 4 else "double"
    words = ["--type", f"f{8 * x.real.itemsize}", "--shared-memory", shared_memory, "--in-place", "--name", "fft"]
    Path("fft.cc").write_text(edit(whorl("gen", formula, "--target", "cuda", *words)) + IN_PLACE_ON_THREADS)
    flags = [f"-I{SOURCE}/tests/cuda_on_threads", f"-DREAL={real}", f"-DPAIR={real}2", "-fsanitize=thread,alignment"]
    call("g++", *flags, "fft.cc")
    x.tofile("array")
    done = subprocess.run(["setarch", "-R", "./a.out"], capture_output=True, text=True, timeout=120)
    return done.stderr


def test_cuda_kernels_have_no_races():
    x = RANDOM.standard_normal((3, 30, 14))
    cases = [
        ("I(3) x DFT(97)", sample(3, 97).astype(np.complex64), "4K", np.fft.fft),
        ("DFT(1000)", sample(1000), "4K", np.fft.fft),
        ("I(3) x DCT2(30,14)", x, "16K", lambda x: scipy.fft.dctn(x, axes=(1, 2))),
    ]
    for formula, x, shared_memory, exact in cases:
        assert on_threads(formula, x, shared_memory) == ""
        assert_close(np.fromfile("result", x.dtype).reshape(x.shape), exact(x))
    complaints = on_threads("DFT(64)", sample(64), "4K", lambda source: source.replace("BARRIER();", ""))
    assert "data race" in complaints


@needs_cuda
def test_generated_cuda_and_the_race_compile():
    formulas = {"a": "I(64) x DFT(1024)", "real": "RDFT(32768)", "c": "FIR(h, 1000)"}
    np.save("h.npy", RANDOM.random(40))
    for name, formula in formulas.items():
        data = ["--data", "h=h.npy"] if "FIR" in formula else []
        whorl("gen", formula, *data, "--target", "cuda", "--type", "f32", "--name", name, "-o", f"{name}.cu")
    (example,) = re.findall(r"```cuda\n(.*?)```", (SOURCE / "docs/gpu.md").read_text(), re.S)
    Path("manual.cu").write_text("".join(f'#include "{name}.h"\n' for name in formulas) + example)
    sources = [*(f"{name}.cu" for name in formulas), "manual.cu", SOURCE / "bench/gpu/race.cu"]
    strict = ["-arch=sm_90", "-Werror=all-warnings", "-Xptxas=-warn-spills", "-Xcompiler=-Wall,-Werror"]
    call("nvcc", *strict, f"-I{SOURCE}/include", *sources, f"-L{BUILD}", "-lwhorl_gpu", "-lcufft")


def test_mistakes_are_named(tmp_path):
    no_platform = os.environ | {"OCL_ICD_VENDORS": str(tmp_path)}
    assert "OpenCL" in whorl("bench", "DFT(8)", "--device", "opencl", env=no_platform, status=2)
    assert "CUDA" in whorl(
        "bench", "DFT(8)", "--device", "cuda", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, status=2
    )
    assert "--threads does not go" in whorl("gen", "DFT(8)", "--target", "cuda", "--threads", "2", status=2)
    assert "--shared-memory is for a GPU" in whorl("gen", "DFT(8)", "--shared-memory", "9K", status=2)
    assert "at least 1024" in whorl("gen", "DFT(8)", "--target", "cuda", "--shared-memory", "9", status=2)
    assert "a --device of run" in whorl("bench", "DFT(8)", "--device", "opencl", "--target", "cuda", status=2)
    assert "opencl" in whorl("gen", "DFT(8)", "--target", "gpu", status=2)
    assert "MatMul" in whorl("gen", "MatMul(64)", "--target", "opencl", status=2)
