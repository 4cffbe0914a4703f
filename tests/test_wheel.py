"""Installs the Python package as its users do, in clean environments outside the checkout."""

import os
import re
import sys
import zipfile
from pathlib import Path

from installed import SOURCE, call

EXAMPLE = re.search(r"```python\n(.*?)```", (SOURCE / "README.md").read_text(), re.DOTALL)[1]
MANUAL = "\n".join(re.findall(r"```python\n(.*?)```", (SOURCE / "docs" / "python.md").read_text(), re.DOTALL))
os.environ.pop("PYTHONPATH", None)


def clean_environment():
    call(sys.executable, "-m", "venv", "clean")
    return str(Path("clean/bin/python").absolute())


def test_the_wheel_serves_the_manual_and_scipys_own_tests():
    python, tests = clean_environment(), SOURCE / "tests" / "python"
    call(python, "-m", "pip", "wheel", "--no-deps", SOURCE)
    [wheel] = Path().glob("whorl-*-cp310-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"whorl/py.typed", "whorl/_native.pyi"} < set(archive.namelist())
        dynamic = call("readelf", "-d", archive.extract("whorl/_native.abi3.so", "unpacked")).stdout
    assert all(re.match(r"lib[cm]\.|ld-linux", name) for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic))
    # Pinned, since a new SciPy's tests may want what no backend has yet.
    call(python, "-m", "pip", "install", "--no-compile", wheel, "scipy==1.17.*", "pytest", "hypothesis")
    call(python, "-c", EXAMPLE)
    call(python, "-c", MANUAL)
    words = ["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "scipy_backend", "--pyargs", "scipy.fft.tests"]
    assert int(re.search(r"(\d+) passed", call(python, *words, PYTHONPATH=tests).stdout)[1]) > 3000


def test_an_install_from_a_git_url():
    python = clean_environment()
    call("git", "clone", "-q", SOURCE, "whorl.git")
    # How well the planner is optimised has no bearing on this.
    quickly = "--config-settings=cmake.build-type=Debug"
    call(python, "-m", "pip", "install", "--no-compile", quickly, f"git+{Path('whorl.git').absolute().as_uri()}")
    call(python, "-c", EXAMPLE)
