"""Programs that were built for the system's FFTW, on an installed Whorl."""

import os
import re
from pathlib import Path

import pytest
from installed import CONSUMER, call, exported
from tool import whorl

SYSTEM = Path(call("cc", "-print-file-name=libfftw3.so.3").stdout.strip()).resolve().parent
HEADER = call("cc", "-E", "/usr/include/fftw3.h").stdout
HAS_TWO_PROCESSORS = len(os.sched_getaffinity(0)) > 1


@pytest.fixture
def ours(prefix):
    return prefix / "lib/whorl-fftw"


def names_in(header):
    return set(re.findall(r"\bfftw[flq]?_(?!\w*_func_do_not_use_me)\w+", header))


@pytest.mark.parametrize("part", ["", "_threads", "_omp"])
@pytest.mark.parametrize("precision", ["", "f"])
def test_the_symbols_are_the_systems_public_ones(ours, precision, part):
    """Those in its header, and those for Fortran. The rest are FFTW's internals."""
    name = f"libfftw3{precision}{part}.so.3"
    declared = {name for name in names_in(HEADER) if "planner_hooks" not in name}
    public = {s: size for s, size in exported(SYSTEM / name).items() if s in declared or re.match("[ds]fftw_", s)}
    assert len(public) > (10 if part else 150)
    found = exported(ours / name)
    assert public.items() <= found.items()
    assert all(re.search("copy_plan|_whorl_", symbol) for symbol in found.keys() - public.keys())
    assert re.search(f"SONAME +{name}\n", call("objdump", "-p", ours / name).stdout)


def test_our_header_declares_what_the_systems_does(prefix):
    """A compiler refuses a second declaration of another type, and a false assertion."""
    header = prefix / "include/whorl-fftw/fftw3.h"
    assert names_in(HEADER) <= names_in(call("cc", "-E", header).stdout)
    declarations = re.findall(r"extern [^;]*\bfftw[flq]?_[^;]*;", HEADER)
    values = re.findall(r"#define (FFTW_\w+) (\(.*\))", call("cc", "-E", "-dM", "/usr/include/fftw3.h").stdout)
    values += re.findall(r"(FFTW_\w+)=(\d+)", HEADER)
    assert len(declarations) > 250 and len(values) > 35
    assertions = [f"static_assert({name} == {value});" for name, value in values]
    Path("both.cpp").write_text("\n".join([f'#include "{header}"', 'extern "C" {', *declarations, "}", *assertions]))
    call("c++", "-std=gnu++17", "-fsyntax-only", "both.cpp")
    Path("native.c").write_text(f'#include <complex.h>\n#include "{header}"\nfftwf_complex z = I;')
    call("cc", "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only", "native.c")


@pytest.mark.parametrize("source", ["legacy.f", "legacy.f -fsecond-underscore", "modern.f90"])
def test_fortran_gives_the_same_answers_as_built_and_rebuilt(prefix, ours, source):
    name, *options = source.split()
    build = [
        "gfortran",
        "-w",
        "-fallow-argument-mismatch",
        "-ffpe-trap=invalid,zero,overflow",
        CONSUMER / name,
        *options,
    ]
    libraries = ["-lfftw3_threads", "-lfftw3", "-lfftw3f"]
    call(*build, "-I/usr/include", *libraries, "-o", "theirs")
    call(*build, f"-I{prefix}/include/whorl-fftw", f"-L{ours}", *libraries, "-o", "rebuilt")
    expected = [line.split() for line in call("./theirs").stdout.splitlines()]
    assert len(expected) >= 2
    for program in ("./theirs", "./rebuilt"):
        done = call(program, LD_LIBRARY_PATH=ours, WHORL_VERBOSE=1)
        assert "whorl: planned" in done.stderr
        for line, (precision, value) in zip(done.stdout.splitlines(), expected, strict=True):
            assert float(line.split()[1]) == pytest.approx(float(value), rel=1e-13 if precision == "double" else 1e-5)


def test_verbose_lists_each_plan_and_its_calls(ours):
    call("cc", CONSUMER / "fftw.c", "-lfftw3_threads", "-lfftw3", "-Wl,--no-as-needed", "-lfftw3l", "-lfftw3l_threads")
    quiet = call("./a.out", LD_LIBRARY_PATH=ours, WHORL_VERBOSE=0)
    assert (quiet.stdout, quiet.stderr) == ("fftw-3.3.10-whorl\n", "")
    report = call("./a.out", LD_LIBRARY_PATH=ours, WHORL_VERBOSE=1).stderr
    assert re.search(r"^whorl: planned in .* ms \(estimate, .*f64 DFT\(512\) x RDFT\(512\)", report)
    seconds, each = map(float, re.search(r"whorl: +3 +(\S+) +(\S+) +f64 DFT", report).groups())
    assert seconds > 0 and each == pytest.approx(1e6 * seconds / 3, abs=1)


def test_searched_wisdom_reaches_a_program_that_imports_none(ours):
    call("cc", CONSUMER / "fftw.c", "-lfftw3_threads", "-lfftw3")
    whorl("search", "RDFT(512,512)", "--time-limit", "0.3", "--save", "wisdom")
    options = {"LD_LIBRARY_PATH": ours, "WHORL_WISDOM": "wisdom"}
    assert "(wisdom, " in call("./a.out", "only", WHORL_VERBOSE=1, **options).stderr
    Path("wisdom").write_text(Path("wisdom").read_text().replace("512", "513", 1))
    done = call("./a.out", **options)
    assert done.stdout == "fftw-3.3.10-whorl\n" and re.match(
        r"whorl: WHORL_WISDOM .*wisdom:\d+: .*damaged", done.stderr
    )


def test_the_omp_library_runs_on_the_programs_bound_threads(ours):
    call("cc", "-fopenmp", CONSUMER / "openmp.c", "-lfftw3_omp", "-lfftw3")
    done = call("./a.out", LD_LIBRARY_PATH=ours, OMP_NUM_THREADS=2, OMP_PROC_BIND="true", WHORL_VERBOSE=1)
    assert done.stdout == "2\n" and ("2 threads" in done.stderr or not HAS_TWO_PROCESSORS)
