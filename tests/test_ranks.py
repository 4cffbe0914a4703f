"""Distributed transforms from the outside: the tools, generated code, FFTW's MPI interface, and MPICH."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
from installed import BUILD, CONSUMER, SOURCE, call, exported
from tool import assert_close, sample, whorl

pytestmark = pytest.mark.skipif(not (BUILD / "whorl-mpi").exists(), reason="needs MPI")


def on(ranks, *command, **environment):
    return call("mpirun", "-n", str(ranks), *command, **environment).stdout


def test_explain_prints_distributions_that_leave_the_matrix_alone():
    formula = "(DFT(16) x I(24)) * T(384,24) * (I(16) x DFT(24)) * L(384,16)"
    words = ["--ranks", "4", "--from", "4", "--to", "cyclic", "--exchange", "pairwise", "--chunks", "2"]
    chosen = whorl("explain", formula, *words, "--stage", "formula")
    assert "cyclic(" in chosen and "pairwise(384,2)" in chosen
    whorl("verify", chosen, "--equals", "DFT(384)")
    whorl("verify", chosen)
    whorl("verify", "dist(4, DFT(12))")
    assert "1 exchange" in whorl("explain", "dist(8, DFT(2048,2048))")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["explain", "DFT(8)", "--from", "any"], "needs --ranks"),
        (["explain", "DFT(8)", "--ranks", "2", "--to", "2y"], "grid such as"),
        (["explain", "dist(3, DFT(9))", "--ranks", "2"], "for 3 ranks"),
        (["explain", "DFT(8) x block(8,4)", "--ranks", "2"], "needs 4 ranks"),
        (["explain", "block(8,2,3)"], "use cyclic"),
        (["gen", "DFT(8)", "--ranks", "2", "--split"], "does not go with"),
        (["search", "DFT(8)", "--ranks", "2"], "needs --save"),
    ],
)
def test_bad_requests_name_their_cause(words, cause):
    assert cause in whorl(*words, status=2)


def test_the_model_follows_the_cluster():
    def best(ranks, extra=""):
        Path("cluster").write_text((SOURCE / "examples/cluster.machine").read_text().replace("10000", extra or "10000"))
        text = whorl("model", "DFT(4096,4096,4096)", "--ranks", str(ranks), "--machine", "cluster")
        value, unit, decomposition = re.search(r"^1 +(\S+) (\w+) +\S+ \w+ +\S+ \w+ +(.*)", text, re.M).groups()
        return float(value) * {"ms": 1e-3, "s": 1}[unit], decomposition

    assert "1 exchange" in best(1024)[1] and " x " in best(100000)[1]
    assert best(100000)[0] < best(1024)[0] / 20 and best(100000, "100")[0] > 2 * best(100000)[0]


@pytest.mark.parametrize(
    ("words", "x", "exact"),
    [
        (["DFT"], sample(3000), np.fft.fft),
        (["RDFT", "--axes", "0,1,2"], np.asfortranarray(sample(7, 10, 9).real), np.fft.rfftn),
        (["DCT2(12,5)"], (100 * sample(4, 12, 5).real).astype(">i2"), lambda x: scipy.fft.dctn(x, axes=(1, 2))),
        (["IDFT", "--n", "40", "--norm", "divide"], sample(2, 30).astype("c8"), lambda x: scipy.fft.ifft(x, 40)),
    ],
)
def test_a_file_is_transformed_under_mpirun(words, x, exact):
    np.save("in.npy", x)
    on(3, BUILD / "whorl-mpi", "run", words[0], "in.npy", "in.npy", *words[1:])
    assert_close(np.load("in.npy"), exact(x))


def test_a_fault_on_one_rank_is_one_message():
    np.save("in.npy", sample(64))
    command = ["mpirun", "-n", "2", BUILD / "whorl-mpi", "run", "DFT", "in.npy", "missing/out.npy"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and done.stderr.count("whorl: ") == 1 and "No such file" in done.stderr


def test_the_benchmark_uses_wisdom_that_one_process_made():
    assert "for 2 of the 2 ranks" in whorl(
        "search", "DFT(96,96)", "--ranks", "2", "--time-limit", "1", "--save", "wisdom"
    )
    done = call("mpirun", "-n", "2", BUILD / "whorl-mpi", "bench", "DFT(96,96)", "--wisdom", "wisdom", WHORL_VERBOSE=1)
    assert done.stderr.count("(wisdom, ") == done.stderr.count("planned in") == 4 and "shared" not in done.stdout
    assert all(re.search(rf"{part} +\d", done.stdout) for part in ("computing", "packing", "communicating", "alone"))
    assert "2 messages of 73.7 kB" in done.stdout


# Each rank takes its slab of the file "in", and puts its result in the file "out".
USER = """
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    static double in[1 << 16], out[1 << 16];
    int rank;
    long place[2] = {0, 0}, bytes[] = {atol(words[1]), atol(words[2])};
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int r = 0; r < 2 * rank; r++) place[r % 2] += ELEMENTS(r / 2, r % 2) * bytes[r % 2];
    if (pread(open("in", O_RDONLY), in, ELEMENTS(rank, 0) * bytes[0], place[0]) < 0 || TRANSFORM) return 1;
    if (pwrite(open("out", O_WRONLY | O_CREAT, 0666), out, ELEMENTS(rank, 1) * bytes[1], place[1]) < 0) return 1;
    return MPI_Finalize();
}
"""


def check_user(ranks, heading, flags, x, exact):
    Path("user.c").write_text(heading + USER)
    call("mpicc", "-O1", "-Wall", "-Werror", "user.c", *flags)
    x.tofile("in")
    on(ranks, "./a.out", str(x.itemsize), str(exact.itemsize))
    assert_close(np.fromfile("out", exact.dtype).reshape(exact.shape), exact)


@pytest.mark.parametrize(
    ("words", "x", "exact"),
    [
        (["DFT(4096)", "--ranks", "4", "--algorithm", "transposing", "--chunks", "2"], sample(4096), np.fft.fft),
        (["RDFT(10,14)", "--ranks", "3", "--to", "transposed"], sample(10, 14).real, lambda x: np.fft.rfft2(x).T),
    ],
)
def test_generated_code(words, x, exact):
    whorl("gen", *words, "--name", "f", "--target", "vector", "-o", "f.c")
    heading = '#include "f.h"\n#define ELEMENTS f_elements\n#define TRANSFORM f(in, out, MPI_COMM_WORLD)\n'
    check_user(int(words[2]), heading, ["-Wextra", "-Wno-unused-parameter", "f.c"], x, exact(x))


LIBRARY_USER = """#include <whorl_mpi.h>
static const whorl_problem problem = {.n = {30, 44}};
static long ELEMENTS(int rank, int side) {
    whorl_share shares[2];
    return whorl_shares_of(shares, shares + 1, &problem, NULL, rank, 3, NULL) ? -1 : shares[side].room;
}
static whorl_dist_plan *plan;
#define TRANSFORM whorl_mpi_plan_create(&plan, &problem, 0, MPI_COMM_WORLD, 0) || whorl_dist_execute(plan, in, out)
"""


def test_a_generated_library():
    whorl(
        "gen",
        "--library",
        "--mpi",
        "--kinds",
        "DFT",
        "--type",
        "f64",
        "--target",
        "vector",
        "--code-size",
        "120K",
        "-o",
        "lib",
    )
    call("make", "-s", "-j2", "-C", "lib", "CFLAGS=-O0")
    x = sample(30, 44)
    check_user(3, LIBRARY_USER, ["-Ilib/include", "-Llib", "-lwhorl", "-lm"], x, np.fft.fft2(x))


def test_the_installed_library_through_pkg_config(prefix):
    flags = call("pkg-config", "--cflags", "--libs", "whorl-mpi", PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout
    x = sample(30, 44)
    check_user(3, LIBRARY_USER, [*flags.split(), f"-Wl,-rpath,{prefix}/lib"], x, np.fft.fft2(x))
    assert all(name.startswith("whorl_mpi_") for name in exported(prefix / "lib/libwhorl_mpi.so"))
    call("mpicxx", "-fsyntax-only", f"-I{prefix}/include", "-x", "c++", prefix / "include/whorl_mpi.h")


def test_fftws_mpi_symbols_and_header(prefix):
    header = call("mpicc", "-E", "/usr/include/fftw3-mpi.h").stdout
    declarations = re.findall(r"extern [^;]*\bfftwf?_mpi_[^;]*;", header)
    for name in ("libfftw3_mpi.so.3", "libfftw3f_mpi.so.3"):
        theirs = exported(call("cc", f"-print-file-name={name}").stdout.strip())
        public = {symbol for symbol in theirs if re.search(rf"\b{symbol.removesuffix('_f03')}\b", header)}
        assert len(public) > 60 and public == exported(prefix / "lib/whorl-fftw" / name).keys()
    Path("both.c").write_text("\n".join([f'#include "{prefix}/include/whorl-fftw/fftw3-mpi.h"', *declarations]))
    call("mpicc", "-fsyntax-only", "both.c")


@pytest.mark.parametrize("ranks", [2, 3, 8])
def test_a_program_for_fftws_mpi_gets_the_same_slabs_and_results(prefix, ranks):
    call("mpicc", CONSUMER / "fftw_mpi.c", "-lfftw3_mpi", "-lfftw3", "-lm")
    theirs, ours = (on(ranks, "./a.out", LD_LIBRARY_PATH=path).split() for path in ("", prefix / "lib/whorl-fftw"))
    assert "whorl" in ours[0] and len(ours) > 20 and ours[1:] == theirs[1:]


def test_fftws_mpi_from_fortran_as_built_and_rebuilt(prefix):
    ours, build = prefix / "lib/whorl-fftw", ["mpifort", CONSUMER / "fftw_mpi.f90", "-lfftw3f_mpi", "-lfftw3f"]
    call(*build, "-I/usr/include", "-o", "theirs")
    call(*build, f"-I{prefix}/include/whorl-fftw", f"-L{ours}", f"-Wl,-rpath,{ours}", "-o", "rebuilt")
    expected = pytest.approx(float(on(2, "./theirs")), rel=1e-5)
    assert float(on(2, "./theirs", LD_LIBRARY_PATH=ours)) == expected and float(on(2, "./rebuilt")) == expected


def test_with_mpich():
    """The core is the same. MPICH's ranks spin while they wait, so there are few."""
    includes = [f"-I{SOURCE}/{folder}" for folder in ("include", "src", "tests")]
    sources = [*SOURCE.glob("src/mpi/*.c"), *(SOURCE / f"tests/{name}.c" for name in ("test_mpi", "support", "arrays"))]
    core = BUILD.glob("CMakeFiles/whorl_core.dir/**/*.o")
    call("mpicc.mpich", "-O1", "-D_GNU_SOURCE", *includes, *sources, *core, "-lcmocka", "-lm")
    call("mpirun.mpich", "-n", "2", "./a.out")
    if len(os.sched_getaffinity(0)) < 3:
        call("mpirun.mpich", "-n", "3", "./a.out", "*helpers*")
    else:
        call("mpirun.mpich", "-n", "3", "./a.out")
