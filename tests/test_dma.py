"""whorl gen --target dma, run on the strict chip of whorl_dma_pthreads.c, and whorl model's counts for it."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compiled import Program, transform
from tool import assert_close, whorl

EXAMPLES = Path(__file__).parent.parent / "examples"
WAYS = ["gets from memory", "gets from stores", "puts to memory", "puts to stores", "barriers"]

# The arrays are the input, the output, the image of all arenas, the chip's limits and a fault, and the counts.
# With a fault, core 0 leaves out that wait, or if it is negative, all cores that barrier.
HARNESS = """
#include "whorl_dma_pthreads.h"
#include <string.h>
typedef struct { void (*f)(int, void *, whorl_dma_address, whorl_dma_address); void **a; size_t bytes; } Call;
static __thread int64_t waits_left, barriers_left;
void lossy_wait(int tag) { if (--waits_left) whorl_dma_wait(tag); }
void lossy_barrier(void) { if (--barriers_left) whorl_dma_barrier(); }
static void on_core(int core, void *store, void *argument) {
    const Call *c = argument;
    char *image = (char *)c->a[2] + (size_t)core * c->bytes;
    int64_t fault = ((int64_t *)c->a[3])[4];
    waits_left = core ? 0 : fault;
    barriers_left = -fault;
    memcpy(store, image, c->bytes);
    c->f(core, store, (uintptr_t)c->a[0], (uintptr_t)c->a[1]);
    memcpy(image, store, c->bytes);
}
static int run(Call c, int cores) {
    const size_t *limits = c.a[3];
    whorl_dma_chip chip = {cores, limits[0], limits[1], limits[2], (int)limits[3]};
    if (c.bytes > limits[0]) c.bytes = limits[0];
    return whorl_dma_run(&chip, on_core, &c, c.a[4]);
}
"""


def machine(store="16K", align=16):
    path = Path(f"{store}-{align}.machine")
    path.write_text(
        f"version = 1\ncores = 8\nlocal_store_bytes = {store}\npacket_bytes = 128\n"
        f"dma_align_bytes = {align}\ndma_most_bytes = 512\n"
    )
    return ["--machine", str(path)]


def modelled(*words):
    report = whorl("model", *words, "--target", "dma")
    return report, [int(n) for way in WAYS for n in re.search(rf"^{way} +(.*)", report, re.M)[1].split()[:2]]


class Case:
    def __init__(self, program, formula, options, expected="", batch=1, store="16K", align=16):
        words = [f"I({batch}) x {formula}", *options.split(), *machine(store, align)]
        self.program, self.formula, self.batch = program, formula, batch
        self.precision = "f32" if "f32" in options else "f64"
        self.number = program.add(words, "status = run((Call){NAME, a, MACRO_ARENA_BYTES}, MACRO_CORES)")
        header = Path(f"f{self.number}.h").read_text()
        self.macros = {name: int(n) for name, n in re.findall(r"#define F\d+_(\w+) (\d+)", header)}
        self.limits = {"store": self.macros["ARENA_BYTES"], "align": align, "most": 512, "is_strict": 1, "fault": 0}
        self.report, self.counts = modelled(*words)
        assert self.macros["ARENA_BYTES"] <= 1024 * int(store[:-1])
        assert re.search(expected, self.report, re.S), self.report

    def places(self, end, array):
        """The bytes of the arenas' image that hold an array, by the header's formula."""
        m = self.macros
        vector, i = np.divmod(np.arange(array.size), array.size // m[f"{end}_VECTORS"])
        block, within = np.divmod(i, m[f"{end}_BLOCK"])
        turn, core = np.divmod(block, m["CORES"])
        start = core * m["ARENA_BYTES"] + m[f"{end}_OFFSET"] + vector * m[f"{end}_PITCH"]
        return (start + (turn * m[f"{end}_BLOCK"] + within) * array.itemsize)[:, None] + np.arange(array.itemsize)

    def run(self, **limits):
        x, exact = map(
            np.array, zip(*(transform(self.formula, self.precision) for _ in range(self.batch)), strict=True)
        )
        image = np.full(self.macros["CORES"] * self.macros["ARENA_BYTES"], 0xFF, np.uint8)
        if "IN_BLOCK" in self.macros:
            image[self.places("IN", x)] = x.reshape(-1, 1).view(np.uint8)
        chip = np.array(list((self.limits | limits).values()))
        arrays = [x[:0] if "IN_BLOCK" in self.macros else x, np.zeros_like(exact), image, chip, np.zeros(9, np.int64)]
        kept, y, image, _, counts = self.program.run(self.number, *arrays)
        if "IN_BLOCK" in self.macros:
            kept = image[self.places("IN", x)].view(x.dtype)
        if "OUT_BLOCK" in self.macros:
            y = image[self.places("OUT", y)].view(y.dtype).reshape(y.shape)
        assert np.array_equal(kept.ravel(), x.ravel())
        assert_close(y, exact)
        assert list(counts) == self.counts


def build(program):
    names = "#define whorl_dma_wait lossy_wait\n#define whorl_dma_barrier lossy_barrier\n"
    first = Path("f0.c")
    first.write_text(names + first.read_text())
    program.build("-O0", "whorl_dma_pthreads.c", "-pthread", more=HARNESS)


def check(cases, compiler="gcc"):
    program = Program("dma", compiler)
    cases = [Case(program, *case[:3], **dict(*case[3:])) for case in cases]
    build(program)
    for case in cases:
        case.run()
    return cases


def test_data_in_main_memory():
    cases = check(
        [
            ("DFT(32)", "--cores 3", "each.*double", {"batch": 50}),
            ("RDFT(30)", "--cores 4 --spread each --type f32", "each", {"batch": 21, "align": 8}),
            ("DFT(4,6)", "--spread each", "each", {"batch": 5}),
            ("DFT(64)", "--cores 2 --spread each --memory 3K", "single", {"batch": 5}),
            ("DFT(1024)", "--cores 4", "across.*to all stores, packed", {}),
            ("IDFT(4096)", "--cores 2 --type f32", "trip 2.*from memory, to memory", {}),
            ("DFT(3465)", "--cores 5 --spread across", "trip 3", {"batch": 2, "store": "4K"}),
            ("DFT(75,50)", "--cores 3", "trip 2.*from memory, to memory", {}),
            ("DFT(512,6)", "--cores 2", "trip 3.*twiddles", {"store": "4K"}),
            ("IDFT(180,150)", "--cores 3 --memory 2K", "twiddles.*twiddles", {"batch": 2}),
            ("RDFT(300,14)", "--cores 2 --type f32", "RDFT.*twiddles", {"store": "4K"}),
            ("RDFT(40,36)", "--cores 1", "trip 2.*from memory, to memory", {"store": "8K"}),
            ("DFT(256)", "--cores 4 --spread stream --transfers direct", "stream.*double.*direct", {"batch": 5}),
            ("IDFT(13,11)", "--cores 3 --spread stream --transfers packed", "stream.*packed", {"batch": 4}),
            # Its rows are not aligned, so they leave in pairs, after a copy.
            ("RDFT(32,32)", "--cores 4 --type f32 --spread across", "trip 3 +I.17. .*rows", {}),
        ]
    )
    for case in cases:
        case.run(is_strict=0)


def test_data_in_the_stores():
    one_exchange = "from its own store, to all stores.*from its own store, to its own store"
    check(
        [
            ("DFT(256)", "--from block --cores 4 --spread across --transfers direct", "stores, direct", {}),
            ("DFT(256)", "--from block --cores 4 --spread across --transfers packed", "trip 4", {}),
            ("IDFT(1024)", "--from cyclic:4 --type f32 --spread across --transfers packed", one_exchange, {}),
            ("DFT(64)", "--from cyclic --to block --cores 2 --spread across", "across", {}),
            ("DFT(315)", "--from cyclic:7 --to cyclic:5 --cores 4 --spread across --transfers packed", "packed", {}),
            ("DFT(120)", "--from block --cores 3 --spread stream --transfers packed", "stream", {"batch": 3}),
            ("DFT(17)", "--from block --cores 2", "1 x 1 rows", {}),
            ("DFT(18,20)", "--from block --cores 7 --type f32 --transfers direct --spread across", "direct", {}),
            ("DCT2(16,12)", "--from block --to memory --cores 2 --type f32 --spread across", "to memory", {}),
            ("IRDFT(10,12)", "--from memory --to cyclic:24 --cores 3 --spread across --transfers packed", "packed", {}),
            ("DFT(12)", "--from cyclic:2 --cores 3", "each.*from its own store, to its own store", {"batch": 11}),
        ],
        "clang",
    )


def test_vector_kernels():
    targets = ["vector", "sse2"] + ["avx2"] * (" avx2" in Path("/proc/cpuinfo").read_text())
    if "sse2" not in Path("/proc/cpuinfo").read_text():
        targets = ["vector"]
    options = "--cores 3 --type f32 --spread across --kernels "
    check([("DFT(2160)", options + target, f", {target}, f32", {"store": "32K"}) for target in targets])


def test_counts_that_follow_from_the_sizes():
    # 8 panels of 4 rows of 128 bytes, each way.
    assert modelled("I(32) x DFT(8)", *machine(), "--cores", "2")[1] == [8, 4096, 0, 0, 8, 4096, 0, 0, 1]
    # Each core has 4 rows, and then 4 columns. It puts a piece of each row to each core, and a piece to each row.
    words = ["DFT(16,16)", *machine(), "--cores", "4", "--from", "block", "--spread", "across", "--transfers"]
    assert modelled(*words, "direct")[1] == [0, 0, 0, 0, 0, 0, 2 * 4 * 16, 2 * 4096, 3]
    # Packed, it has one transfer for each core in each of the two exchanges.
    assert modelled(*words, "packed")[1] == [0, 0, 4 * 4, 4096, 0, 0, 4 * 4, 4096, 4]


def test_the_choice_follows_the_machine():
    def trips_over_memory(store):
        return modelled("DFT(16384)", *machine(store))[0].count("to memory\n")

    assert [trips_over_memory(store) for store in ["256K", "32K", "4K"]] == [1, 2, 4]


def test_the_strict_chip_finds_each_fault():
    (case,) = check([("DFT(64)", "--cores 2 --spread stream", "double", {"batch": 3})])

    def fault_of(**limits):
        with pytest.raises((AssertionError, subprocess.CalledProcessError)) as caught:
            case.run(**limits)
        return caught.value.stderr.decode() if caught.type is subprocess.CalledProcessError else "wrong result"

    # In each round, core 0 waits for its input, its puts to the stores, its twiddles and its puts to memory.
    for wait in range(1, 4 * 3 + 1):
        assert re.search("wrong result|no wait|before its wait", fault_of(fault=wait))
    case.run(fault=4 * 3 + 1)
    assert re.search("wrong result|before its wait", fault_of(fault=-2))
    assert "not aligned" in fault_of(align=128)
    assert "too long" in fault_of(most=32)
    assert "outside" in fault_of(store=case.limits["store"] - 16)


# In place of a chip: one core after the other only prints its calls.
TRACER = """
#include "f.c"
#include <stdio.h>
#define SAY(call) (void)local, (void)bytes, printf(call " %d %llu %d,", peer, (unsigned long long)far, tag)
void whorl_dma_get(void *local, int peer, whorl_dma_address far, size_t bytes, int tag) { SAY("get"); }
void whorl_dma_put(const void *local, int peer, whorl_dma_address far, size_t bytes, int tag) { SAY("put"); }
void whorl_dma_wait(int tag) { printf("wait %d,", tag); }
void whorl_dma_barrier(void) {}
int main(void) {
    static _Alignas(F_ARENA_ALIGNMENT) char arena[F_ARENA_BYTES];
    for (int core = 0; core < F_CORES; core++) f(core, arena, 0, 0), puts("");
}
"""


def traces(*words):
    whorl("gen", *words, *machine(), "--cores", "4", "--target", "dma", "--name", "f", "-o", "f.c")
    subprocess.run(["gcc", "-x", "c", "-"], input=TRACER, text=True, check=True)
    return subprocess.run("./a.out", capture_output=True, text=True, check=True).stdout.splitlines()


def test_the_next_panel_is_in_flight_and_starts_are_skewed():
    # A share is 4 panels of 512 bytes. Core c starts with its c-th, and asks for the next before it waits.
    for core, calls in enumerate(traces("I(64) x DFT(8)")):
        first, second = (512 * (4 * core + k % 4) for k in (core, core + 1))
        assert calls.startswith(f"get -1 {first} 0,get -1 {second} 2,wait 0,put -1 {first} 1,")
    for transfers in ["direct", "packed"]:
        for core, calls in enumerate(
            traces("DFT(16,16)", "--from", "block", "--spread", "across", "--transfers", transfers)
        ):
            assert re.findall(r"put (\d)", calls)[:4] == [str((core + k) % 4) for k in range(4)]


def test_the_example_and_the_files_beside_the_program():
    described = ["--machine", str(EXAMPLES / "local-store.machine")]
    words = ["DFT(65536)", "--type", "f32", *described]
    whorl("gen", *words, "--target", "dma", "--name", "fft", "-o", "fft.c")
    subprocess.run(["gcc", "-I.", EXAMPLES / "dma/main.c", "fft.c", "whorl_dma_pthreads.c", "-pthread"], check=True)
    output = subprocess.run("./a.out", capture_output=True, text=True, check=True).stdout
    assert output == f"bin 32768 is 65536, after {modelled(*words)[1][0]} gets from memory\n"
    Path("whorl_dma.h").write_text("a port")
    whorl("gen", "DFT(8)", *described, "--target", "dma", "-o", "fft.c")
    assert Path("whorl_dma.h").read_text() == "a port"


@pytest.mark.parametrize(
    "words, message",
    [
        ("DFT(65536) --from block", "does not fit the stores"),
        ("DFT(4096) --spread each", "does not fit the stores"),
        ("DFT(10007)", "does not fit the stores"),
        ("DFT(101) --spread across", "cannot be spread"),
        ("(DFT(4)⊗I(8))*(I(2)⊗DFT(16)) --spread stream", "cannot be spread"),
        ("DFT(15) --type f32", "dma_align_bytes = 16"),
        ("DFT(2^31)", "at most 2^30"),
        ("DFT(64) --cores 9", "it has 8 cores"),
        ("DFT(64) --kernels avx512", "does not run --kernels avx512"),
        ("DFT(64) --from slabs", "--from must be memory, block"),
        ("DFT(64) --to cyclic:0", "positive integer"),
        ("DFT(64) --in-place", "does not go with --target dma"),
        ("DFT(64) --type q15", "does not go with --target dma"),
        ("DFT(64) --codelet", "whorl gen of a whole formula"),
        ("DFT(64) --name dma_walk", "clashes"),
        ("MatMul(4,4,4)", "second array"),
    ],
)
def test_impossible_requests(words, message):
    assert message in whorl("gen", *words.split(), "--target", "dma", *machine(), status=2)


def test_options_need_their_target_and_it_a_store():
    assert "needs --target dma" in whorl("gen", "DFT(64)", "--spread", "each", status=2)
    assert "local_store_bytes" in whorl("model", "DFT(64)", "--target", "dma", status=2)
