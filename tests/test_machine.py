"""Machine descriptions and the model, through the tool. WHORL names the program."""

import os
import platform
import random
import re
from pathlib import Path

import pytest
from test_tool import whorl

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}


@pytest.fixture
def described(tmp_path):
    """Writes a description, and gives the words that name it."""

    def write(text=None, **keys):
        text = "".join(f"{key} = {value}\n" for key, value in {"version": 1, **keys}.items()) if text is None else text
        (tmp_path / "a.machine").write_bytes(text.encode())
        return "--machine", str(tmp_path / "a.machine")

    return write


def keys_of(text):
    return dict(re.findall(r"^(\w+) = (.*)$", text, re.MULTILINE))


def quantities(report, label):
    line = re.search(rf"^{label} .*", report, re.MULTILINE)
    found = re.findall(rf"([\d.]+) ({'|'.join(UNITS)})\b", line[0] if line else "")
    return [float(number) * UNITS[unit] for number, unit in found]


def about(*values):
    return pytest.approx(list(values), rel=0.01)


def rows_of(report):
    return [row.split() for row in report.split("predicted\n")[1].splitlines()]


def test_the_host_reads_back_and_gets_the_same_plans(described):
    text = whorl("machine")
    machine = described(text)
    again = keys_of(whorl("machine", *machine))
    assert keys_of(text).items() <= again.items()
    assert again.keys() - keys_of(text).keys() <= {"core_to_core_ns"}  # which takes two processors
    for formula in ["DFT(1000)", "RDFT(256,512)", "DFT(4194304)"]:
        assert whorl("explain", formula, "--threads", "4", *machine) == whorl("explain", formula, "--threads", "4")


def test_defaults_follow_the_given_keys_and_not_the_host(described):
    bare = whorl("machine", *described())
    assert bare == whorl("machine", *described(), env={**os.environ, "WHORL_ISA": "interpreter"})
    assert {"isa": "avx2", "vector_bytes": "32", "cores": "1", "peak_gflops": "48"}.items() <= keys_of(bare).items()
    keys = keys_of(whorl("machine", *described(isa="avx512", cores=16, memory_gbs=9, l2_bytes="1.25 MiB")))
    assert {
        "registers": "32",
        "l3_cores": "16",
        "l2_bytes": "1280K",
        "l2_all_gbs": "1600",
        "memory_all_gbs": "36",
        "packet_512_gbs": "8",
    }.items() <= keys.items()


def test_editors_do_not_change_a_description(described):
    text = (EXAMPLES / "local-store.machine").read_text()
    expected = whorl("machine", *described(text))
    for variant in [
        "\ufeff" + text,
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.replace(" = ", "\t=\t"),
        text.replace(" = ", "="),
        text.replace("\n", " \t\n  "),
        text.rstrip(),
    ]:
        assert whorl("machine", *described(variant)) == expected


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "1: a machine description starts with 'version = 1'"),
        ("# first\ncores = 2\nversion = 1", "2: a machine description starts with"),
        ("version = 2\nnew_key = 1", "1: this Whorl reads version 1, not '2'"),
        ("version = 1\nversion = 1", "2: version was already given on line 1"),
        ("version = 1\r\n\r\ncore = 2", "3: unknown key 'core'"),
        ("version = 1\ncores = 2\ncores = 2", "3: cores was already given on line 2"),
        ("version = 1\ncores 2", "2: expected 'key = value'"),
        ("version = 1\ncores =", "2: cores must be a whole number from 1 to 65536, not ''"),
        ("version = 1\ncores = 1.5", "2: cores must be a whole number"),
        ("version = 1\nl1_bytes = 32", "2: l1_bytes must be a size from 4K to 16M, not '32'"),
        ("version = 1\nline_bytes = 96", "2: line_bytes must be a power of two"),
        ("version = 1\nclock_ghz = 3,5", "2: clock_ghz must be a number"),
        ("version = 1\nmemory_gbs = nan", "2: memory_gbs must be a number"),
        ("version = 1\nisa = sve", "2: isa must be interpreter, neon, avx2 or avx512, not 'sve'"),
        ("version = 1\nname = " + 49 * "x", "2: name is longer than 48 bytes"),
        ("version = 1\nvector_bytes = 64", "2: vector_bytes = 64 is too wide for isa = avx2 (the default)"),
        ("version = 1\nl2_bytes = 64K\nl1_bytes = 1M\n\n", "3: l1_bytes = 1M exceeds l2_bytes = 64K"),
        ("version = 1\nl1_bytes = 4K\nl1_ways = 128", "3: l1_bytes = 4K has too few lines for l1_ways = 128"),
        ("version = 1\nlocal_store_bytes = 1K", "2: local_store_bytes = 1K holds too few packets"),
        ("version = 1\nmemory_all_gbs = 5", "2: memory_gbs = 20 (the default) exceeds memory_all_gbs = 5"),
    ],
)
def test_errors_name_the_file_line_and_cause(described, text, message):
    assert f"a.machine:{message}" in whorl("explain", "DFT(8)", *described(text), status=2)


def test_code_runs_only_where_the_instruction_set_is(described):
    machine, capped = described(isa="avx512"), {"env": {**os.environ, "WHORL_ISA": "avx2"}}
    assert "avx512 code" in whorl("explain", "DFT(2053)", *machine, **capped)
    for words in [["bench"], ["explain", "--effort", "measure"], ["model", "--effort", "measure"]]:
        assert "runs its avx512 code" in whorl(*words, "DFT(64)", *machine, status=2, **capped)


def test_neon_is_explained_anywhere_and_runs_only_on_arm(described):
    machine = described(isa="neon")
    assert {"vector_bytes": "16", "registers": "32"}.items() <= keys_of(whorl("machine", *machine)).items()
    listing = whorl("explain", "DFT(256)", "--stage", "asm", *machine)
    assert re.search(r"fmla v\d+\.2d, v\d+\.2d, v\d+\.d\[", listing) and "ldp q" in listing and "stp q" in listing
    if platform.machine() != "aarch64":
        assert "runs its neon code" in whorl("bench", "DFT(64)", *machine, status=2)
        assert "isa = interpreter" in whorl("machine", env={**os.environ, "WHORL_ISA": "neon"})


def test_threads_are_capped_by_the_described_cores(described):
    words = ["explain", "I(4096) x DFT(4096)", "--stage", "formula", "--threads", "64"]
    assert "par(48," in whorl(*words, *described(cores=48))
    assert "par(" not in whorl(*words, *described(cores=1))


@pytest.mark.parametrize("seed", range(24))
def test_extreme_machines_get_correct_plans(described, seed):
    pick = random.Random(seed).choice
    l1, l2, l3 = pick([("4K", "16K", "16K"), (5000, 17000, "1M"), ("16M", "1G", "64G"), ("4K", "1G", "1G")])
    machine = described(
        isa="interpreter",
        vector_bytes=pick([16, 32, 64]),
        registers=pick([16, 32]),
        vector_pipes=pick([1, 16]),
        cores=pick([1, 3, 65536]),
        line_bytes=pick([64, 256]),
        l1_bytes=l1,
        l2_bytes=l2,
        l3_bytes=l3,
        l1_ways=pick([1, 3, 16]),
        packet_bytes=pick([256, "1K"]),
        local_store_bytes=pick([0, "16K", "1G"]),
    )
    formula = pick(["DFT(4096)", "DFT(360)", "DFT(211)", "RDFT(32,64)", "DCT2(500)", "DFT(32) x I(64)"])
    report = whorl("bench", formula, "--threads", "3", "--type", pick(["f32", "f64"]), *machine)
    assert float(report.split()[-2]) < 8  # roundings
    assert 0 < quantities(report, "bound")[0] <= quantities(report, "predicted")[0]


def test_the_arithmetic_bound_is_the_operations_over_the_pipes(described):
    machine = described(vector_pipes=2, clock_ghz=2, peak_gflops=32)
    counts = whorl("explain", "DFT(256)", "--stage", "counts", *machine)
    operations = sum(int(n) for n in re.findall(r"(\d+) (?:add|multiply|FMA|shuffle)", counts))
    report = whorl("model", "DFT(256)", *machine)
    assert quantities(report, "arithmetic") == about(operations / 4e9)
    assert quantities(report, "nominal") == about(5 * 256 * 8 / 32e9)
    assert rows_of(report)[0][5] == "arithmetic"


@pytest.mark.parametrize("rows, level", [(4, "L1"), (128, "L2"), (2048, "L3"), (65536, "memory")])
@pytest.mark.parametrize("placement", [[], ["--in-place"]])
def test_a_batch_makes_one_trip_to_the_level_that_holds_it(described, rows, level, placement):
    gbs = {"L1": 200, "L2": 100, "L3": 50, "memory": 20}
    report = whorl("model", f"I({rows}) x DFT(64)", *placement, *described())
    moved = 2 * rows * 64 * 16
    assert quantities(report, "compulsory") == about(moved / gbs[level] / 1e9, moved)
    assert [name for name in gbs if quantities(report, name)][-1] == level
    if level != "L1":
        assert quantities(report, level) == about(moved / gbs[level] / 1e9, moved)


def test_passes_that_do_not_fit_each_make_a_trip_at_their_packet_size(described):
    butterflies = "kernel(matrix([1,1],[1,-1])) x lanes(524288,2)"
    moved = 2 * 2**20 * 16
    assert quantities(whorl("model", butterflies, *described()), "memory")[1:] == about(moved)
    twice = f"({butterflies}) * ({butterflies})"
    assert quantities(whorl("model", twice, *described()), "memory")[1:] == about(2 * moved)
    gather = "L(65536,256) x lanes(16,2)"
    report = whorl("model", gather, *described(packet_256_gbs=5))
    assert quantities(report, "memory") == about(moved / 2 / 5e9 + moved / 2 / 20e9, moved, 256)


def test_mirrored_accesses_move_both_halves_of_a_spectrum(described):
    assert "index[" in whorl("explain", "RDFT(4194304)", "--stage", "loops", *described())
    report = whorl("model", "RDFT(4194304)", *described())
    assert quantities(report, "compulsory")[1:] == about(2 * 2**22 * 8)
    assert quantities(report, "memory")[1] / 2**26 % 1 < 0.2  # whole trips, and the tables


def test_a_local_store_is_filled_on_each_run():
    report = whorl("model", "DFT(256)", "--machine", str(EXAMPLES / "local-store.machine"))
    assert quantities(report, "compulsory") == about(8192 / 20e9, 8192)
    assert quantities(report, "memory")[1] >= 8192 and quantities(report, "store") and not quantities(report, "L2")


def test_many_cores_end_at_the_memory_bandwidth():
    rows = rows_of(whorl("model", "I(65536) x DFT(1024)", "--machine", str(EXAMPLES / "64-cores.machine")))
    assert [int(row[0]) for row in rows] == [1, 2, 4, 8, 16, 32, 64]
    arithmetic, traffic = ([float(row[i]) * UNITS[row[i + 1]] for row in rows] for i in (1, 3))
    assert arithmetic == about(*(arithmetic[0] / int(row[0]) for row in rows))
    assert traffic == about(*(2**31 / min(40e9 * int(row[0]), 450e9) for row in rows))


def test_the_host_is_measured_without_a_description():
    for report, label in [(whorl("bench", "DFT(8192)"), "bound"), (whorl("model", "DFT(8192)"), "L1")]:
        assert quantities(report, label)[0] > 0 and not re.search(r"\b(nan|inf)\b", report)
