"""Each way to get Whorl into a program."""

import re
import shutil
from pathlib import Path

import pytest
from installed import BUILD, CONSUMER, SOURCE, call, exported
from tool import whorl

STRICT = ["-Wall", "-Wextra", "-Wno-unused-parameter", "-Wpedantic", "-Werror"]


def build_and_run_consumers(*options):
    call("cmake", "-S", CONSUMER, "-B", "build", *options)
    call("cmake", "--build", "build", "-j2", "--target", "programs")
    outputs = [call(program).stdout for program in sorted(Path("build").glob("with_*"))]
    assert outputs == ["fftw-3.3.10-whorl\n"] * 4 + [""] * 2


def test_find_package_after_the_prefix_has_moved(prefix):
    shutil.copytree(prefix, "other place", symlinks=True)
    build_and_run_consumers(f"-DCMAKE_PREFIX_PATH={Path('other place').resolve()}")
    assert str(prefix) not in call("ldd", "build/with_fftw3_threads").stdout


def test_find_package_with_fortran_alone(prefix):
    lines = ["cmake_minimum_required(VERSION 3.18)", "project(F Fortran)", "find_package(Whorl REQUIRED)"]
    lines += [f"add_executable(f {CONSUMER}/modern.f90)", "target_link_libraries(f Whorl::fftw3_threads Whorl::fftw3f)"]
    Path("CMakeLists.txt").write_text("\n".join(lines))
    call("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "build")
    assert "whorl: planned" in call("build/f", WHORL_VERBOSE=1).stderr


def test_fetch_content_from_a_git_url():
    shutil.copytree(SOURCE, "origin", ignore=shutil.ignore_patterns(".git", "build", "build-*", BUILD.name))
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ("init -b main", "add .", "commit -m copy"):
        call(*git, *words.split())
    build_and_run_consumers(f"-DWHORL_URL={Path('origin').resolve().as_uri()}")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in Path("build/CMakeCache.txt").read_text()


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -x c++ -std=c++11", "cc -static"])
def test_pkg_config(prefix, compiler):
    options = ["--cflags", "--libs", *(["--static"] if "static" in compiler else [])]
    for name, source, output in (("whorl", "main.c", ""), ("whorl-fftw", "fftw.c", "fftw-3.3.10-whorl\n")):
        flags = call("pkg-config", *options, name, PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout.split()
        call(*compiler.split(), *STRICT, CONSUMER / source, *flags)
        assert (
            call("./a.out", LD_LIBRARY_PATH=prefix / "lib" if name == "whorl" else "", SAVED="saved").stdout == output
        )
    assert "RDFT(512)" in Path("saved").read_text()


def test_a_build_that_asks_pkg_config_for_fftw3(prefix):
    flags = call(
        "pkg-config", "--cflags", "--libs", "fftw3 >= 3.3", PKG_CONFIG_PATH=prefix / "lib/whorl-fftw/pkgconfig"
    )
    call("cc", CONSUMER / "fftw.c", "-lfftw3_threads", *flags.stdout.split())
    assert call("./a.out").stdout == "fftw-3.3.10-whorl\n"


def test_the_core_is_small_versioned_and_needs_only_the_c_library(prefix):
    library = prefix / "lib/libwhorl.so"
    declared = re.findall(
        r"^WHORL_API .*?(\w+)\(",
        "".join((prefix / "include" / h).read_text() for h in ("whorl.h", "whorl_dist.h")),
        re.M,
    )
    assert sorted(exported(library)) == sorted(declared)
    archived = call("nm", "-gP", "--defined-only", prefix / "lib/libwhorl.a").stdout
    assert sorted(re.findall(r"^(\w+) ", archived, re.M)) == sorted(declared)
    dynamic = call("objdump", "-p", library).stdout
    assert re.search(r"SONAME +libwhorl.so.0\n", dynamic)
    assert all(re.match(r"(libc|libm|libpthread|ld-linux)[.-]", name) for name in re.findall(r"NEEDED +(.*)", dynamic))
    call("strip", "-o", "stripped.so", library)
    assert Path("stripped.so").stat().st_size < 1_000_000


def test_the_man_pages_name_every_command_and_function(prefix):
    pages = [call("man", "--warnings", "-M", prefix / "share/man", n, "whorl", MANWIDTH=999) for n in "13"]
    assert [page.stderr for page in pages] == ["", ""]
    commands = re.findall(r"^  whorl (\w+)", whorl("--help"), re.M)
    assert len(commands) > 5 and all(command in pages[0].stdout for command in commands)
    assert all(
        name in pages[1].stdout for name in exported(prefix / "lib/libwhorl.so") if not re.search("dist|share", name)
    )


def test_the_debian_package():
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (package,) = Path().glob("whorl_*.deb")
    assert "libc6" in call("dpkg-deb", "-f", package, "Depends").stdout
    assert "fftw" not in call("dpkg-deb", "-f", package, "Depends").stdout
    call("dpkg-deb", "-x", package, "root")
    usr = Path("root/usr").resolve()
    call(usr / "bin/whorl", "verify", "DFT(12)")
    call("cc", CONSUMER / "fftw.c", "-lfftw3_threads", "-lfftw3")
    assert call("./a.out", LD_LIBRARY_PATH=usr / "lib/whorl-fftw").stdout == "fftw-3.3.10-whorl\n"
    assert all("whorl-fftw" in path.parts for path in usr.rglob("*fftw3*"))
