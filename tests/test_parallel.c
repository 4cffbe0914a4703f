/* Plans for several threads. CI also runs this under ThreadSanitizer. */
#include "support.h"

#include "formula/evaluate.h"
#include "run/pace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REALS = 1 << 19, BYTES = REALS * sizeof(double), LINE_BYTES = 64, LINES = BYTES / LINE_BYTES };

static const int thread_counts[] = {2, 3, 7, 64};
static _Alignas(LINE_BYTES) double input[REALS], output[REALS], expected[REALS];

static whorl_plan *plan_on(whorl_problem problem, int threads) {
    problem.threads = threads;
    problem.exact_threads = true;
    return plan_of(problem);
}

static int fill_input(void **state) {
    for (int i = 0; i < REALS; i++) input[i] = random_real();
    return 0;
}

static void run_once(whorl_problem problem, int threads, double *out) {
    whorl_plan *plan = plan_on(problem, threads);
    memcpy(out, input, BYTES);
    assert_int_equal(whorl_execute(plan, problem.in_place ? out : input, out), WHORL_OK);
    whorl_plan_destroy(plan);
}

static void every_thread_count_gives_the_same_bits(void **state) {
    static const whorl_problem problems[] = {
        {.n = {16}},
        {.n = {65536}},
        {.n = {10007}, .in_place = true},
        {.n = {44100}, .in_place = true},
        {.n = {100}, .batch = {333}},
        {.n = {30, 31, 32}, .in_place = true},
        {.kinds = {WHORL_DFT, WHORL_RDFT}, .n = {200, 300}, .in_place = true},
        {.kinds = {WHORL_DCT2, WHORL_DST1}, .n = {120, 127}},
        {.n = {256, 256}},
        {.n = {65536}, .batch = {3}},
        {.n = {243000}, .in_place = true},
        {.n = {100003}},
        {.kind = WHORL_RDFT, .n = {500000}},
        {.kind = WHORL_DCT3, .n = {262144}},
        {.n = {250, 1001}},
    };
    for (int p = 0; p < LENGTH(problems); p++) {
        run_once(problems[p], 1, expected);
        for (int i = 0; i < LENGTH(thread_counts); i++) {
            run_once(problems[p], thread_counts[i], output);
            assert_int_equal(memcmp((const char *)output, (const char *)expected, BYTES), 0);
        }
    }
}

/* The output, and behind it the workspace. */
typedef struct {
    char *memory, *before;
    bool *written;
    int64_t lines, shared_phases, lines_written, lines_shared;
} Watch;

/* A host that runs one task at a time, and sees which lines each one changes. */
static void watch_lines(whorl_task *task, void *argument, int count, void *data) {
    Watch *w = data;
    memset(w->written, 0, (size_t)w->lines);
    int writers = 0;
    for (int i = 0; i < count; i++) {
        task(argument, i);
        int64_t before = w->lines_written;
        for (int64_t at = 0; at < w->lines * LINE_BYTES; at += LINE_BYTES) {
            if (!memcmp(w->memory + at, w->before + at, LINE_BYTES)) continue;
            memcpy(w->before + at, w->memory + at, LINE_BYTES);
            w->lines_shared += w->written[at / LINE_BYTES];
            w->written[at / LINE_BYTES] = true;
            w->lines_written++;
        }
        writers += w->lines_written > before;
    }
    w->shared_phases += writers > 1;
}

static Watch watched(Context *context, whorl_problem problem, int threads) {
    whorl_plan *plan = plan_on(problem, threads);
    int64_t lines = LINES + (int64_t)whorl_workspace_bytes(plan) / LINE_BYTES + 1;
    Watch w = {arena_allocate_pages(context, lines * LINE_BYTES), NEW(context, char, lines *LINE_BYTES),
               NEW(context, bool, lines), lines};
    memcpy(w.before, memcpy(w.memory, input, BYTES), BYTES);
    whorl_set_parallel_for(watch_lines, &w);
    whorl_execute_with(plan, problem.in_place ? (void *)w.memory : input, w.memory, w.memory + BYTES);
    whorl_set_parallel_for(NULL, NULL);
    whorl_plan_destroy(plan);
    assert_true(w.shared_phases > 0);
    return w;
}

TERMS_TEST(threads_write_lines_of_their_own) {
    static const whorl_problem problems[] = {
        {.n = {15}, .batch = {4096}},
        {.n = {256}, .batch = {1000}},
        {.n = {16384}},
        {.n = {65536}},
        {.n = {256, 256}},
        {.n = {65536}, .batch = {2}},
        {.n = {131072}, .in_place = true},
        {.kind = WHORL_DCT2, .n = {256, 512}},
    };
    for (int turn = 0; turn < LENGTH(problems) * LENGTH(thread_counts); turn++) {
        ArenaMark mark = t->context->arena;
        assert_int_equal(
            watched(t->context, problems[turn / LENGTH(thread_counts)], thread_counts[turn % LENGTH(thread_counts)])
                .lines_shared,
            0);
        arena_release(t->context, mark);
    }
}

TERMS_TEST(rows_of_broken_lines_share_only_those_where_threads_meet) {
    enum { ROWS = 300 };
    static const whorl_problem problems[] = {
        {.kind = WHORL_RDFT, .n = {ROWS, 1024}}, {.n = {ROWS, 333}}, {.kind = WHORL_RDFT, .n = {1 << 18}}};
    for (int p = 0; p < LENGTH(problems); p++)
        for (int threads = 3; threads <= 7; threads += 4)
            assert_in_range(watched(t->context, problems[p], threads).lines_shared, 0, (ROWS + 2) * threads);
}

static Program threaded_program(Terms *t, const char *formula, Isa isa, int threads) {
    Target target = {machine_pretending(isa), sizeof(double)};
    Request request = contiguous_request(t->context, target, parsed(t, formula), false);
    request.threads = threads;
    request.exact_threads = true;
    return pipeline_compile(t, &request).program;
}

TERMS_TEST(shares_are_even) {
    static const char *const formulas[] = {"I(4096) x DFT(15)", "I(1000) x DFT(256)", "DFT(512,512)",
                                           "DFT(4194304)",      "RDFT(16777216)",     "I(2) x DFT(4194304)",
                                           "DFT(2048,2048)",    "RDFT(256,256,256)",  "DFT(3,1024,1024)"};
    static const Isa isas[] = {ISA_AVX512, ISA_AVX2, ISA_NEON};
    for (int f = 0; f < LENGTH(formulas); f++) {
        for (int turn = 0; turn < LENGTH(isas) * LENGTH(thread_counts); turn++) {
            Program program =
                threaded_program(t, formulas[f], isas[turn % LENGTH(isas)], thread_counts[turn / LENGTH(isas)]);
            if (program_balance(&program) < 0.8)
                fail_msg("%s on %d threads: the balance is %.2f", formulas[f], program.threads,
                         program_balance(&program));
        }
    }
}

TERMS_TEST(barriers_are_few) {
    static const struct {
        const char *formula;
        int barriers;
    } cases[] = {{"I(64) x DFT(4096)", 1}, {"DFT(16384)", 2},     {"DFT(128,128,128)", 2}, {"DFT(4194304)", 3},
                 {"DFT(16777216)", 3},     {"RDFT(16777216)", 5}, {"DFT(4096,4096)", 2}};
    for (int i = 0; i < LENGTH(cases); i++) {
        Program program = threaded_program(t, cases[i].formula, ISA_AVX512, 2);
        assert_in_range((int)program_barriers(&program), 1, cases[i].barriers);
    }
}

/* Its buffers are shared, so one panel's worth serves them all. */
TERMS_TEST(threads_can_share_each_panel) {
    static const char *const formula =
        "I(5) x par(3, (kernel(matrix([1,1],[1,-1])) x I(6)) * T(12,6) * (I(6) x kernel(matrix([1,2],[3,4]))))";
    const Term *term = parsed(t, formula);
    const Complex *x = random_vector(t->context, term->columns);
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!can_run(isa)) continue;
        Request request = contiguous_request(t->context, (Target){machine_capped(isa), sizeof(double)}, term, false);
        Program program = pipeline_compile(t, &request).program;
        assert_int_equal((int)program_barriers(&program), 2 * 5);
        assert_int_equal(program.shared_bytes, 12 * 2 * sizeof(double));
        assert_true(relative_error(run_formula(t, &request, term, isa, x), evaluate(t->context, term, x, 1),
                                   term->rows) < 1e-15);
    }
}

/* How many of so many runs are serial, if each way takes the given time. */
static int serial_runs(Pace *pace, int runs, double serial_seconds, double parallel_seconds) {
    int serial = 0;
    for (int i = 0; i < runs; i++) {
        Lap lap = pace_start(pace);
        serial += lap.is_serial;
        if (lap.is_timed) pace_record(pace, lap.is_serial ? serial_seconds : parallel_seconds);
    }
    return serial;
}

static void a_plan_keeps_to_the_faster_way_and_notices_a_change(void **state) {
    enum { RUNS = 20000 };
    Pace pace = {0};
    assert_int_equal(serial_runs(&pace, 30, 10e-6, 30e-6), 0);
    assert_in_range(serial_runs(&pace, RUNS, 10e-6, 30e-6), RUNS - RUNS / 100, RUNS - 1);
    serial_runs(&pace, RUNS, 10e-6, 6e-6);
    assert_in_range(serial_runs(&pace, RUNS, 10e-6, 6e-6), 1, RUNS / 50);
    assert_int_equal(serial_runs(&(Pace){0}, RUNS, 20e-3, 10e-3), 0);
}

static void a_small_transform_stays_on_one_thread(void **state) {
    whorl_plan *plan = plan_of((whorl_problem){.n = {256}, .threads = 8});
    assert_null(strstr(whorl_plan_formula(plan), "par("));
    whorl_plan_destroy(plan);
}

static void impossible_counts_are_refused(void **state) {
    whorl_plan *plan = NULL;
    assert_int_equal(whorl_plan_create(&plan, &(whorl_problem){.n = {8}, .threads = -1}, NULL), WHORL_INVALID);
    assert_int_equal(whorl_plan_create(&plan, &(whorl_problem){.n = {8}, .threads = 1025, .exact_threads = true}, NULL),
                     WHORL_INVALID);
}

enum { SHARED_LENGTH = 16384 };
static atomic_int failures;

static void *execute_often(void *plan) {
    for (int i = 0; i < 50; i++) failures += !shifts_an_impulse(plan, SHARED_LENGTH);
    return NULL;
}

static void callers_share_the_workers_and_a_fork_gets_its_own(void **state) {
    whorl_plan *plan = plan_on((whorl_problem){.n = {SHARED_LENGTH}, .in_place = true}, 3);
    pthread_t callers[3];
    for (int i = 0; i < LENGTH(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, execute_often, plan), 0);
#if !defined(WHORL_SANITIZED) && !defined(WHORL_EMULATED) /* in the child, those can deadlock or abort */
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(!shifts_an_impulse(plan, SHARED_LENGTH));
        }
        int status = -1;
        waitpid(child, &status, 0);
        failures += status != 0;
    }
#endif
    for (int i = 0; i < LENGTH(callers); i++) pthread_join(callers[i], NULL);
    whorl_plan_destroy(plan);
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_count_gives_the_same_bits),
        cmocka_unit_test(threads_write_lines_of_their_own),
        cmocka_unit_test(rows_of_broken_lines_share_only_those_where_threads_meet),
        cmocka_unit_test(shares_are_even),
        cmocka_unit_test(barriers_are_few),
        cmocka_unit_test(threads_can_share_each_panel),
        cmocka_unit_test(a_plan_keeps_to_the_faster_way_and_notices_a_change),
        cmocka_unit_test(a_small_transform_stays_on_one_thread),
        cmocka_unit_test(impossible_counts_are_refused),
        cmocka_unit_test(callers_share_the_workers_and_a_fork_gets_its_own),
    };
    return cmocka_run_group_tests(tests, fill_input, NULL);
}
