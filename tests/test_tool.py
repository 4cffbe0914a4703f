"""The whorl tool, run as a user runs it. WHORL names the program."""

import os
import resource

import numpy as np
import pytest
import scipy.fft
from tool import assert_close, run, sample, whorl

COOLEY_TUKEY = "(DFT(4) x I(8)) * T(32,8) * (I(4) x DFT(8)) * L(32,4)"


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split())
def test_every_number_type_is_widened(dtype, order):
    values = 40 * sample(3, 20)
    values = values if dtype[0] == "c" else abs(values.real) if dtype[0] == "u" else values.real
    array = values.astype(order + dtype)
    result = run("DFT", array)
    assert result.dtype == (np.complex64 if dtype in ("f2", "f4", "c8") else np.complex128)
    assert_close(result, np.fft.fft(array.astype(complex)))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_in_fortran_order(version):
    array = np.asfortranarray(sample(2, 3, 7))
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    whorl("run", "IDFT", "in.npy", "in.npy")
    assert_close(np.load("in.npy"), 7 * np.fft.ifft(array))


def test_a_formula_takes_the_last_axes():
    array = sample(5, 4, 8)
    assert_close(run("DFT(4,8)", array), np.fft.fft2(array))
    assert_close(run(COOLEY_TUKEY, array.reshape(5, 32), "--effort", "measure"), np.fft.fft(array.reshape(5, 32)))
    assert_close(run("DFT(13) * pad(13,8)", array), np.fft.fft(array, 13))
    assert run("DFT", np.zeros((0, 6))).shape == (0, 6)
    np.save("in.npy", array)
    assert "(5, 4, 8)" in whorl("run", "DFT(8,4)", "in.npy", "out.npy", status=2)
    assert "takes 7 values" in whorl("run", "DFT(7)", "in.npy", "out.npy", status=2)


@pytest.mark.parametrize("norm", ["none", "ortho"])
@pytest.mark.parametrize("kind", [f"{family}{number}" for family in ("DCT", "DST") for number in (1, 2, 3, 4)])
def test_cosine_and_sine_transforms_are_scipys(kind, norm):
    transform = scipy.fft.dctn if kind.startswith("DCT") else scipy.fft.dstn
    for shape in [(2, 4), (46, 58)] + [(1, 1)] * (kind != "DCT1"):
        array = sample(*shape).real
        exact = transform(array, int(kind[-1]), norm=None if norm == "none" else norm)
        if norm == "ortho" and kind in ("DST2", "DST3"):  # SciPy 1.10 scales the wrong end, against its own manual
            signs = np.outer(*((-1.0) ** np.arange(n) for n in shape))
            forward = np.flip(scipy.fft.dctn(signs * array, 2, norm=norm))
            exact = forward if kind == "DST2" else signs * scipy.fft.dctn(np.flip(array), 3, norm=norm)
        assert_close(run(kind, array, "--axes", "0,1", "--norm", norm), exact)


def test_bare_names_take_axes_lengths_and_shifts():
    array = sample(5, 6, 9)
    assert_close(run("RDFT", array.real, "--axes", "2,0"), np.fft.rfftn(array.real, axes=(2, 0)))
    assert_close(run("IRDFT", array, "--n", "6,17", "--norm", "divide"), np.fft.irfft2(array, (6, 17)))
    assert_close(run("DST2,DFT", array, "--scale", "-2"), -2 * np.fft.fft(scipy.fft.dst(array, axis=1)))
    assert_close(run("DFT", array, "--n", "16", "--keep", "3", "--axes", "-2"), np.fft.fft(array, 16, 1)[:, :3])
    centred = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(array, (1, 2))), (1, 2))
    assert_close(run("DFT", array, "--axes", "1,2", "--shift", "both"), centred)
    assert run("MDCT", np.ones((2, 16), "f4")).shape == (2, 8)
    assert "repeated" in whorl("run", "DFT", "in.npy", "out.npy", "--axes", "0,0", status=2)
    assert_close(run("COPY", array.real, "--transpose", "2,0,1"), array.real.transpose(2, 0, 1))
    assert "centre" in whorl("run", "RDFT", "in.npy", "out.npy", "--shift", "out", status=2)
    assert "its own" in whorl("run", "DFT", "in.npy", "out.npy", "--unordered", "./in.npy", status=2)
    long = sample(2**19)
    assert_close(run("DFT", long, "--unordered", "order.npy"), np.fft.fft(long)[np.load("order.npy")])
    assert "complex" in whorl("run", "RDFT", "in.npy", "out.npy", status=2)
    assert "complex" in whorl("run", "DCT2(524288)", "in.npy", "out.npy", status=2)


def test_real_formulas_keep_their_axes():
    array = sample(5, 4, 8).real
    assert_close(run("RDFT(4,8)", array), np.fft.rfft2(array))
    assert_close(run("IRDFT(4,8)", np.fft.rfft2(array)), 32 * array)
    assert_close(run("L(32,8)", array.reshape(5, 32)), array.transpose(0, 2, 1).reshape(5, 32))


def test_default_plans_give_the_same_bits_in_every_process():
    array = sample(10007)
    assert run("DFT", array).tobytes() == run("DFT", array).tobytes()


def test_bad_files_are_named_and_the_output_is_kept(tmp_path):
    np.save("good.npy", sample(8))
    good = (tmp_path / "good.npy").read_bytes()
    (tmp_path / "out.npy").write_bytes(b"precious")
    huge = good.replace(b"(8,), }" + 12 * b" ", b"(8000000000000,), }")
    for content, cause in [
        (good[:-1], "truncated"),
        (good[:30], "truncated"),
        (b"", "truncated"),
        (huge, "truncated"),
        (b"1,2,3,4,5,6,7,8\n", "not a .npy"),
        (good.replace(b"shape", b"shope"), "damaged"),
        (good.replace(b"<c16", b"<U16"), "type"),
    ]:
        (tmp_path / "bad.npy").write_bytes(content)
        message = whorl("run", "DFT", "bad.npy", "out.npy", status=2)
        assert "bad.npy" in message and cause in message
    assert "No such file" in whorl("run", "DFT", "missing.npy", "out.npy", status=2)

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))

    assert "out.npy" in whorl("run", "DFT", "good.npy", "out.npy", status=2, preexec_fn=full_disk)
    assert (tmp_path / "out.npy").read_bytes() == b"precious"
    assert sorted(os.listdir()) == ["bad.npy", "good.npy", "out.npy"]


def test_output_follows_a_link_and_keeps_its_mode():
    np.save("target.npy", np.zeros(1))
    os.chmod("target.npy", 0o640)
    os.symlink("target.npy", "out.npy")
    assert run("DFT", np.ones(2)).tolist() == [2, 0]
    assert os.path.islink("out.npy") and os.stat("target.npy").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("formula", ["DFT(64)", "DFT(1009)", "IDFT(5003)", "RDFT(30,1000)", "DST3(600)", "MDCT(512)"])
def test_an_explained_formula_is_the_whole_plan(formula, tmp_path):
    (tmp_path / "plan.txt").write_text(whorl("explain", formula, "--stage", "formula"))
    assert whorl("explain", "-f", "plan.txt", "--stage", "rules") == "no rule applied\n"
    assert whorl("explain", "-f", "plan.txt", "--stage", "asm") == whorl("explain", formula, "--stage", "asm")
    whorl("verify", "-f", "plan.txt", "--equals", formula)


def test_explain_shows_every_stage():
    text = whorl("explain", "DFT(1000)", "--stage", "all", "--type", "f32")
    for part in ["== rules", "vec-cooley-tukey", "== formula", "== loops", "for i0", "fmaddsub", "== asm", "FMA"]:
        assert part in text


def test_verify_tells_matrices_apart():
    whorl("verify", "DFT(32)", "--equals", COOLEY_TUKEY)
    whorl("verify", "DFT(32)", "--equals", COOLEY_TUKEY.replace("L(32,4)", "L(32,8)"), status=1)
    whorl("verify", "DFT(32)", "--equals", "DFT(16)", status=1)
    whorl("verify", "DFT(9000)", "--equals", "DFT(9000) * dsum(I(8999), diag(1.00000001))", status=1)
    assert "roundings" in whorl("verify", "DFT(9000)", "--in-place")
    whorl("verify", "trunc(1,7) * J(7) * DFT(7) * cycle(7,1)")
    whorl("verify", "DFT(4096) x I(64)")
    whorl("verify", "DCT2(8)", "--equals", "DCT3(8)", status=1)


def test_bench_and_machine_report():
    report = dict(line.split(maxsplit=1) for line in whorl("bench", "DFT(256)").splitlines())
    assert {"formula", "planning", "time", "speed", "executed"} <= report.keys()
    assert 0 < float(report["error"].split()[0]) < 1e-15
    assert "isa = interpreter" in whorl("machine", env={**os.environ, "WHORL_ISA": "interpreter"})


def test_usage_errors():
    assert "Examples" in whorl("--help")
    for words in [
        [],
        ["fly"],
        ["run", "DFT"],
        ["bench", "DFT(4)", "--type", "f16"],
        ["bench", "DFT(4)", "--fast"],
        ["explain", "DFT(4)", "--stage", "x"],
        ["machine", "--in-place"],
        ["explain", "DFT(0)"],
    ]:
        whorl(*words, status=2)
    assert whorl("explain", "DFT(4) * I(3)", status=2).endswith("  DFT(4) * I(3)\n         ^\n")


@pytest.mark.parametrize("n", [2**19, 590490])
def test_steps_around_a_long_transform(n):
    real, given = sample(n).real.copy(), sample(n)
    shifted = np.fft.fftshift(np.fft.fft(np.fft.ifftshift(given)))
    assert_close(run("DFT", given, "--shift", "both"), shifted)
    for length in (n // 2, 300001):
        kept = np.fft.fft(given[:length], n)[:400001]
        assert_close(run("DFT", given[:length], "--n", str(n), "--keep", "400001"), kept)
        assert_close(run("DFT", real[:length], "--n", str(n)), np.fft.fft(real[:length], n))
    centred = np.fft.ifftshift(np.pad(real, (0, n)))
    assert_close(run("RDFT", real, "--n", str(2 * n), "--shift", "in"), np.fft.rfft(centred))
    assert_close(run("IRDFT", given, "--n", str(2 * n), "--keep", "7"), np.fft.irfft(given, 2 * n, norm="forward")[:7])
    doubled = np.concatenate([real, real + 1])
    for kind in (1, 2, 3):
        assert_close(run(f"DCT{kind}", doubled, "--norm", "ortho"), scipy.fft.dct(doubled, kind, norm="ortho"))
    assert_close(
        run("DCT2", np.concatenate([given, given]), "--norm", "ortho"),
        scipy.fft.dct(np.concatenate([given, given]), norm="ortho"),
    )


def test_every_command_keeps_to_a_memory_limit():
    for command in ("explain", "model", "bench", "verify"):
        assert "memory limit is 1024" in whorl(command, "DFT(65536)", "--memory", "1K", status=2)
    refusal = whorl("explain", "DCT2(65536,64)", "--in-place", "--memory", "10K", status=2)
    whorl("explain", "DCT2(65536,64)", "--in-place", "--memory", refusal.split("needs ")[1].split()[0])


def test_an_error_in_a_file_gives_its_name_line_and_column(tmp_path):
    (tmp_path / "f.whorl").write_bytes("\ufeff# a\r\nF(n) =\tI(2) ⊗ L(n, 3);\r\nF(4)\r\n".encode())
    for command in ("explain", "gen", "search"):
        assert whorl(command, "-f", "f.whorl", status=2).startswith("whorl: f.whorl:2:15: in F(4): L(mn, m)")
