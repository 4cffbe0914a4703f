"""whorl search, and the wisdom that it saves."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from tool import whorl

FFTS = str(Path(__file__).parent.parent / "examples" / "ffts.whorl")
FAMILIES = [f"{f}-{d}" for f in ("cooley-tukey", "stockham", "pease", "korn-lambiotte") for d in ("dit", "dif")]


def search(*words, status=0):
    return json.loads(whorl("search", *words, "--json", status=status))


def names(*words):
    return whorl("search", *words, "--list").splitlines()[:-1]


def test_one_top_eight_bottoms_and_six_orders_are_48():
    listed = names("DFT(90000)", "--top", "stockham-dit")
    assert len(set(listed)) == len(listed) == 48
    assert "stockham-dit 625x9x16 over pease-dif 5^4, 3^2, 2^4" in listed


def test_each_part_of_the_space_can_be_fixed_by_option_or_file():
    fixed = names(
        "DFT(720)", "--top", "six-step", "--bottom", "pease-dit", "--factors", "45x16,16x45", "--radices", "4,3"
    )
    assert fixed == ["six-step 45x16 over pease-dit 3^2x5, 4^2", "six-step 16x45 over pease-dit 4^2, 3^2x5"]
    Path("space").write_bytes(
        b"\xef\xbb\xbftop = six-step # why not\r\nbottom=all\r\nfactors = 45, 16\r\nradices = 4, 3\r\n"
    )
    assert names("DFT(720)", "--space", "space", "--bottom", "pease-dit") == fixed


@pytest.mark.parametrize("formula", ["DFT(360)", "IDFT(432)"])
def test_every_family_is_verified_and_ranked(formula):
    found = search(formula, "--top", "all", "--bottom", "stockham-dif,pease-dit")
    candidates = found["candidates"]
    assert found["complete"] and {c["name"].split()[0] for c in candidates} == {*FAMILIES, "four-step", "six-step"}
    assert all(c["roundings"] < 8 and c["bound_seconds"] > 0 for c in candidates)
    assert [c["seconds"] for c in candidates] == sorted(c["seconds"] for c in candidates)
    whorl("verify", candidates[-1]["formula"], "--equals", formula)


def test_strategies_differ_in_how_much_they_try():
    tried = {s: len(search("DFT(72)", "--top", "all", "--strategy", s)["candidates"]) for s in ("dp", "random")}
    assert 1 + 9 + 7 <= tried["dp"] < 80 < tried["random"] <= len(names("DFT(72)", "--top", "all")) == 160
    assert not search("DFT(4096)", "--strategy", "exhaustive", "--time-limit", "0.05")["complete"]


def test_named_candidates_and_a_wrong_one():
    words = ["-f", FFTS, "--candidate", "radix(N, 4)", "--candidate", "IDFT(N)", "--candidate", "two_passes(N, 16)"]
    assert [c["failure"] is None for c in search(*words, status=1)["candidates"]] == [True, True, False]
    assert "IDFT(N): its result is wrong" in whorl("search", *words, status=1)


def test_through_the_users_compiler_and_run_command(tmp_path):
    words = ["DFT(12)", "--bottom", "pease-dif", "--top", "four-step", "--factors", "3x4", "--target", "neon"]
    scratch = tmp_path / "odd $name"
    scratch.mkdir()
    options = {"env": {**os.environ, "TMPDIR": str(scratch)}}
    text = whorl(
        "search", *words, "--cc", "aarch64-linux-gnu-gcc -O2 -static -Wall -Werror", "--run", "qemu-aarch64", **options
    )
    assert "four-step 3x4" in text and "neon" in text
    assert "the compiler failed" in whorl("search", *words, "--cc", "false", status=2, **options)
    assert list(scratch.iterdir()) == []


def test_wisdom_is_used_by_the_library_and_by_gen():
    for formula, family in (("DFT(256)", "pease-dit"), ("DFT(81)", "stockham-dit"), ("DFT(256)", "pease-dif")):
        found = search(formula, "--bottom", family, "--save", "wisdom")
    assert Path("wisdom").read_text().count("(problem ") == 2
    assert (
        whorl("explain", "DFT(256)", "--wisdom", "wisdom", "--stage", "formula")
        == found["candidates"][0]["formula"] + "\n"
    )
    assert "DFT(81): wisdom" in whorl("gen", "DFT(81)", "--wisdom", "wisdom", "--target", found["target"])
    other = subprocess.run(
        [os.environ["WHORL"], "gen", "DFT(81)", "--wisdom", "wisdom", "--type", "f32"], capture_output=True
    )
    assert b"wisdom" not in other.stdout and b"has nothing" in other.stderr
    unchecked = re.sub(r"\(check \w+\)", "", Path("wisdom").read_text())
    Path("foreign").write_text(unchecked.replace("(machine ", "(machine not "))
    assert "wisdom" in whorl("gen", "DFT(81)", "--wisdom", "foreign", "--target", found["target"])
    assert "wisdom" not in whorl("explain", "DFT(81)", "--wisdom", "foreign", "--stage", "rules")
    whorl("verify", "I(3) x DFT(256)", "--wisdom", "wisdom", "--threads", "2")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["DCT2(8)", "--top", "all"], "one DFT"),
        (["DFT(8)", "--top", "radix-2"], "stockham-dit"),
        (["DFT(8)", "--factors", "2x3"], "multiply to 8"),
        (["DFT(8)", "--radices", "3"], "does not divide"),
        (["DFT(8)", "--candidate", "DFT(4)"], "4 x 4"),
        (["DFT(8)", "--space", "other"], "other:1: the keys are"),
        (["DFT(8)", "--save", "other"], "other:1: wisdom starts"),
        (["DFT(8)", "--report", "missing/out.html"], "No such"),
    ],
)
def test_bad_requests_name_their_cause(words, cause):
    Path("other").write_text("cc = rm\n")
    assert cause in whorl("search", *words, status=2)
    assert Path("other").read_text() == "cc = rm\n"


# Runs in the page, after its own script.
USER = """<script>
const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent), seen = {};
document.querySelectorAll("th button")[0].click();
seen.ranks = texts("tbody td:first-child");
seen.names = texts("tbody td:nth-child(2)");
document.querySelector("tbody tr").click();
for (const id of ["facts", "name", "rules", "typeset", "code"]) seen[id] = texts("#" + id)[0];
for (const shape of ["#chart rect", "#chart .bound", "#flow line", "img"]) seen[shape] = texts(shape).length;
document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify(seen)) + "SEEN";
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_in_a_browser():
    file, name = "<img src=x>&amp;$0.whorl", 'stockham(N, 16) # </script><img src=x> "\\ <!--'
    shutil.copy(FFTS, file)
    whorl("search", "-f", file, "--candidate", name, "--candidate", "radix(N, 2)", "--report", "out.html")
    page = Path("out.html").read_text()
    assert "http:" not in page and "https:" not in page
    Path("used.html").write_text(page + USER)
    browser = (
        "chromium --headless --no-sandbox --disable-background-networking --user-data-dir=profile --dump-dom used.html"
    )
    seen = json.loads(
        unquote(subprocess.run(browser.split(), capture_output=True, text=True, timeout=60).stdout.split("SEEN")[1])
    )
    assert seen["ranks"] == ["2", "1"] and sorted(seen["names"]) == ["radix(N, 2)", name]
    assert seen["name"] == "2. " + seen["names"][0] and file in seen["facts"] and seen["img"] == 0
    assert seen["#chart rect"] == seen["#chart .bound"] == 2 and seen["#flow line"] > 50
    assert "DFT" in seen["rules"] and "⊗" in seen["typeset"] and "int candidate(" in seen["code"]


def test_the_tutorial_runs_as_written():
    blocks = re.findall(r"```(\w*)\n(.*?)```", (Path(__file__).parent.parent / "docs/tutorial.md").read_text(), re.S)
    for language, name in (("", "fft.whorl"), ("c", "main.c")):
        Path(name).write_text(next(text for kind, text in blocks if kind == language))
    script = 'whorl() { "$WHORL" "$@"; }\n' + "".join(text for kind, text in blocks if kind == "sh")
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("X[256] = -1i\n") and "DFT(1024): wisdom" in Path("fft.c").read_text()


@pytest.mark.parametrize(
    ("problem", "candidate", "whole"),
    [
        ("RDFT(512)", "trunc(257,512) * DFT(512)", "RDFT(512) * DFT(512)"),
        ("IRDFT(512)", "IDFT(512) * pad(512,257) * dsum(I(1), diag(2) x I(255), I(1))", "ramp(512,7) * IRDFT(512)"),
    ],
)
def test_wisdom_for_a_real_problem_is_right_among_complex_neighbours(problem, candidate, whole):
    search(problem, "--candidate", candidate, "--save", "wisdom")
    assert "wisdom" in whorl("explain", whole, "--wisdom", "wisdom", "--stage", "rules")
    whorl("verify", whole, "--wisdom", "wisdom")


def test_what_is_saved_imports_and_leaves_the_threads_open():
    search("DFT(3)", "--type", "f32", "--candidate", "diag(1.0000001) x DFT(3)", "--save", "wisdom")
    found = search("DFT(4,64)", "--candidate", "(DFT(4) x I(64)) * (parallel(4,2) x DFT(64))", "--save", "wisdom")
    code = whorl("gen", "DFT(4,64)", "--wisdom", "wisdom", "--target", found["target"])
    assert "wisdom" in code and "omp" not in code.split()


def test_a_failing_import_does_not_end_the_search():
    Path("bad.c").write_text("int bad(const double *in, double *out) { return in != out; }")
    file = os.fsdecode(b"caf\xe9 \xe2\x8a\x97")
    Path(file).write_text("DFT(4)")
    found = search(
        "-f", file, "--candidate", "import(bad, DFT(4))", "--candidate", "DFT(4)", "--cc", "cc bad.c", status=1
    )
    assert found["file"] == "caf\ufffd ⊗" and found["candidates"][0]["name"] == "DFT(4)"
    assert "did not return 0" in found["candidates"][1]["failure"]
