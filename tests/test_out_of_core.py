"""whorl run on raw files, and on files larger than --memory."""

import os
import pty
import re
import resource
import signal
import subprocess

import numpy as np
import pytest
import scipy.fft
from tool import RANDOM, assert_close, run, sample, whorl

SMALL = ("--memory", "256K")
REAL_KINDS = "R2HC HC2R DHT DCT1 DCT2 DCT3 DCT4 DST1 DST2 DST3 DST4 MDCT IMDCT".split()


def assert_as_in_memory(formula, array, *words, memory="256K"):
    exact = run(formula, array, *words)
    result = run(formula, array, *words, "--memory", memory)
    assert result.dtype == exact.dtype
    assert_close(result, exact)


@pytest.mark.parametrize("memory", ["256K", "2M"])
@pytest.mark.parametrize("n", [2**18, 3**11, 100_000, 211 * 223 * 3])
def test_a_long_dft(n, memory):
    array = sample(n)
    assert_close(run("DFT", array, "--memory", memory), scipy.fft.fft(array))
    single = array.astype("c8")
    assert_close(run("IDFT", single, "--memory", memory, "--norm", "divide"), scipy.fft.ifft(single.astype("c16")))


@pytest.mark.parametrize("shape", [(300, 500), (5, 30_000), (30_000, 5), (40, 50, 63), (3, 9000, 4)])
def test_several_axes(shape):
    array, axes = sample(*shape), ("--axes", ",".join(map(str, range(len(shape)))))
    assert_close(run("DFT", array, *axes, *SMALL), scipy.fft.fftn(array))
    assert_close(run("RDFT", array.real, *axes, *SMALL), scipy.fft.rfftn(array.real))
    assert_close(run("IRDFT", array, *axes, *SMALL, "--norm", "ortho"), scipy.fft.irfftn(array, norm="ortho"))
    assert_close(run("DCT2", array.real, *axes, *SMALL, "--threads", "2"), scipy.fft.dctn(array.real))


@pytest.mark.parametrize("n", [60_000, 3**10])
def test_a_long_real_dft(n):
    array = sample(2, n // 2 + 1)
    assert_close(run("RDFT", array.real, "--n", str(n), *SMALL), scipy.fft.rfft(array.real, n))
    assert_close(run("IRDFT", array, "--n", str(n), "--norm", "divide", *SMALL), scipy.fft.irfft(array, n))


@pytest.mark.parametrize("kind", REAL_KINDS)
def test_every_real_kind_on_a_long_axis(kind):
    for n, norm in [(40_000, "none"), (4 * 3**8 if "MDCT" in kind else 3**9, "ortho")]:
        assert_as_in_memory(kind, sample(n + {"DCT1": 1, "DST1": -1}.get(kind, 0)).real, "--norm", norm)


def test_a_long_axis_is_padded_cut_and_shifted():
    array = sample(3, 20_001)
    centred = np.fft.fftshift(np.fft.fft(np.fft.ifftshift(np.pad(array, ((0, 0), (0, 11_249))), 1)), 1)
    result = run("DFT", array, "--n", "31250", "--keep", "20000", "--shift", "both", "--scale", "-3", *SMALL)
    assert_close(result, -3 * centred[:, :20_000])
    result = run("DFT", array, "--n", "15625", "--keep", "17000", "--transpose", "1,0", *SMALL)
    assert_close(result, np.pad(np.fft.fft(array, 15_625), ((0, 0), (0, 1375))).T)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WHORL_TEST_ROUNDS", 40))))
def test_random_options_give_what_they_do_in_memory(seed):
    random = np.random.default_rng(seed)
    shapes = [(24_000,), (160, 240), (3, 12_000), (12_000, 4), (24, 36, 40), (4, 1, 6000, 2)]
    shape = shapes[random.integers(len(shapes))]
    axes = random.permutation(len(shape))[: random.integers(len(shape)) + 1]
    kinds = [str(random.choice(["DFT", "IDFT", "COPY", "DCT2", "DST3", "DHT"])) for _ in axes]
    kinds[-1] = str(random.choice([kinds[-1], "RDFT", "IRDFT"]))
    is_real = kinds[-1] == "RDFT" or not {"DFT", "IDFT", "COPY"}.issuperset(kinds) and kinds[-1] != "IRDFT"
    array = sample(*shape).real.astype(random.choice(["f8", ">f4"])) if is_real else sample(*shape)

    def lengths():
        return ",".join(str(max(1, shape[axis] * random.choice([3, 4, 5]) // 4)) for axis in axes)

    options = {
        "--n": lengths(),
        "--keep": lengths(),
        "--shift": "both",
        "--norm": "ortho",
        "--scale": "0.3",
        "--transpose": ",".join(map(str, random.permutation(len(shape)))),
    }
    words = [word for item in options.items() if item[0] == "--n" or random.random() < 0.5 for word in item]
    array = np.asfortranarray(array) if random.random() < 0.3 else array
    assert_as_in_memory(",".join(kinds), array, "--axes", ",".join(map(str, axes)), *words)


@pytest.mark.parametrize("dtype", ["?", ">i2", "u1", "i8", "f2", ">f8", ">c8"])
def test_numbers_are_converted_as_they_are_read(dtype):
    array = abs(20 * sample(200, 300)).astype(dtype)
    assert_close(run("DFT", np.asfortranarray(array), "--axes", "0,1", *SMALL), np.fft.fft2(array.astype(complex)))
    assert_close(run("IRDFT", array.real, "--norm", "divide", *SMALL), np.fft.irfft(array.real.astype(float)))


def test_formulas():
    array = sample(700, 6, 8)
    assert_close(
        run("L(48,8) * DFT(6,8)", np.asfortranarray(array), *SMALL).ravel(),
        np.fft.fft2(array).transpose(0, 2, 1).ravel(),
    )
    assert_close(run("DFT(13) * pad(13,8)", array.real, *SMALL), np.fft.fft(array.real, 13))
    assert_close(run("DFT(700,6,8)", array, *SMALL, "--scale", "2"), 2 * np.fft.fftn(array))
    assert_close(run("RDFT(700,6,8)", array.real, *SMALL), np.fft.rfftn(array.real))
    assert_close(run("IRDFT(700,6,14)", array.real, *SMALL), np.fft.irfftn(array.real, norm="forward"))


def test_a_transpose_is_exact():
    array = sample(33, 50, 70).real
    assert np.array_equal(run("COPY", array, "--transpose", "2,0,1", *SMALL), array.transpose(2, 0, 1))


def test_unordered_spectra_come_with_their_order():
    array = sample(6, 2**17)
    result = run("DFT", array, "--unordered", "order.npy", "--memory", "16M")
    assert_close(result, np.fft.fft(array)[:, np.load("order.npy")])


@pytest.mark.parametrize("memory", [(), SMALL])
def test_raw_files(memory):
    array = (100 * sample(200, 300).real).astype(">i2")
    array.tofile("in.raw")
    whorl("run", "RDFT", "in.raw", "out.npy", "--raw", ">i2", "--shape", "200,300", *memory)
    assert_close(np.load("out.npy"), np.fft.rfft(array))
    array = sample(60_000).astype("c8")
    array.tofile("in.raw")
    whorl("run", "DFT", "in.raw", "in.raw", "--raw", "complex64", *memory)
    assert_close(np.fromfile("in.raw", "c8"), np.fft.fft(array.astype("c16")))


def test_raw_files_must_match_their_options():
    np.zeros(10, "f4").tofile("in.raw")
    np.save("in.npy", np.zeros(10))
    for path, words, cause in [
        ("in.raw", ["--raw", "float"], "NumPy type"),
        ("in.raw", ["--raw", "c16"], "40 bytes"),
        ("in.raw", ["--raw", "f4", "--shape", "3,3"], "40 bytes"),
        ("in.raw", ["--raw", "f4", "--shape", "11"], "truncated"),
        ("in.npy", ["--raw", "f4"], "header"),
        ("in.npy", ["--shape", "10"], "--raw"),
        ("/dev/stdin", ["--raw", "f4"], "--shape"),
    ]:
        assert cause in whorl("run", "DFT", path, "out.raw", *words, status=2, input="")


@pytest.mark.parametrize(
    "formula, length, words, cause",
    [
        ("DFT", 4 * 20_011, [], "prime factor 20011"),
        ("DCT2", 50_000, [], "complex data"),
        ("J(50000)", 50_000, [], "formula"),
        ("DFT", 50_000, ["--unordered", "order.npy"], "--unordered"),
    ],
)
def test_a_refusal_names_its_cause_and_enough_memory(formula, length, words, cause):
    np.save("in.npy", sample(length))
    message = whorl("run", formula, "in.npy", "out.npy", *words, *SMALL, status=2)
    assert cause in message and os.listdir() == ["in.npy"]
    assert_as_in_memory(formula, sample(length), *words, memory=message.split()[-1])


def test_what_cannot_be_done_in_panels_is_refused():
    np.save("in.npy", sample(50_000))
    os.mkfifo("pipe")
    assert "output is not a regular" in whorl("run", "DFT", "in.npy", "pipe", *SMALL, status=2)
    assert "256K" in whorl("run", "DFT", "in.npy", "out.npy", "--memory", "1000", status=2)
    words = ["--raw", "f8", "--shape", "1000000", *SMALL]
    assert "input is not a regular" in whorl("run", "DFT", "/dev/stdin", "out.raw", *words, status=2, input="")


@pytest.fixture
def earlier_files(tmp_path):
    """Checks that the test leaves the folder as it was."""
    np.save("in.npy", RANDOM.standard_normal(2**21))
    (tmp_path / "out.npy").write_bytes(b"precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    yield
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize("output", ["out.npy", "in.npy"])
@pytest.mark.parametrize("room, short_of", [(2**20, "for it"), (20 * 2**20, "scratch")])
def test_a_full_disk_changes_nothing(earlier_files, output, room, short_of):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    message = whorl("run", "RDFT", "in.npy", output, *SMALL, status=2, preexec_fn=fill_disk)
    assert output in message and short_of in message


def start_on_terminal(*words):
    terminal, its_end = pty.openpty()
    process = subprocess.Popen(
        [os.environ["WHORL"], *words], stderr=its_end, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    os.close(its_end)
    return process, os.fdopen(terminal, "rb", buffering=0)


@pytest.mark.parametrize("output", ["out.npy", "in.npy"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_changes_nothing(earlier_files, output, ending):
    process, terminal = start_on_terminal("run", "DCT4", "in.npy", output, *SMALL)
    with terminal:
        shown = b""
        while b"trip 2" not in shown:
            shown += terminal.read(100)
        process.send_signal(ending)
        assert process.wait() == -ending


def test_a_terminal_shows_progress():
    np.save("in.npy", sample(2**18))
    process, terminal = start_on_terminal("run", "DFT", "in.npy", "out.npy", "--memory", "1M")
    with terminal:
        shown = b""
        while not shown.endswith(b" \r"):  # the bar is wiped
            shown += terminal.read(100)
        assert process.wait() == 0
    percents = [int(figure) for figure in re.findall(rb"\[#* *\] +(\d+)%", shown)]
    assert len(percents) > 20 and percents == sorted(percents) and (percents[0], percents[-1]) == (0, 100)


def peak_bytes(*words):
    """Polled, because the figure from wait4 would count the pages of this process, which started it."""
    process = subprocess.Popen([os.environ["WHORL"], *words])
    peak = 0
    while process.poll() is None:
        with open(f"/proc/{process.pid}/status") as status:
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s+(\d+)", status.read()))])
    assert process.returncode == 0
    return 1024 * peak


@pytest.mark.parametrize("formula, shape", [("DFT", "4194304"), ("RDFT(2048,2048)", "2048,2048"), ("DCT2", "4194304")])
def test_resident_memory_stays_near_the_limit(formula, shape):
    with open(os.environ["WHORL"], "rb") as program:
        if re.search(rb"__[at]san_init", program.read()):
            pytest.skip("a sanitizer's own memory hides the tool's")
    RANDOM.standard_normal(2**22).tofile("in.raw")
    program_bytes, limit = 6 * 2**20, 8 * 2**20
    peak = peak_bytes("run", formula, "in.raw", "out.raw", "--raw", "f8", "--shape", shape, "--memory", str(limit))
    assert limit / 2 < peak < limit + program_bytes
