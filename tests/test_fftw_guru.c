/* Random guru problems, on Whorl's libraries and on the system's FFTW. Both are loaded by path, so neither sees the
 * other's names. Real types appear only as sizes, which serves both precisions. */
#include "support.h"

#include "base/text.h"

#include <dlfcn.h>
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANK = 3, MOST_AXES = 2 * MOST_RANK, IN = 0, OUT = 1 };

typedef enum { DFT, R2C, C2R, R2R, KINDS } Kind;

typedef struct {
    int64_t n[MOST_AXES], stride[MOST_AXES]; /* the strides count reals */
    int64_t origin, imaginary, reals;        /* imaginary is 0 in a real array */
} Side;

typedef struct {
    Kind kind;
    bool is_single, is_split, is_wide, in_place, transposes, uses_new_arrays;
    int rank, axes, sign;
    unsigned flags;
    int64_t n[MOST_AXES];
    fftw_r2r_kind kinds[MOST_RANK];
    Side sides[2];
} Case;

static bool is_complex(const Case *c, int side) { return c->kind == DFT || c->kind == (side == IN ? C2R : R2C); }
static int real_bytes(const Case *c) { return c->is_single ? sizeof(float) : sizeof(double); }

/* The axes lie in a random order, with gaps and in either direction, unless one is to be innermost. */
static void lay_out(Side *side, int axes, int64_t unit, int innermost, bool is_dense, bool may_reverse) {
    int order[MOST_AXES] = {0};
    for (int i = 0; i < axes; i++) {
        int j = (int)random_below(i + 1);
        order[i] = order[j];
        order[j] = i;
    }
    for (int i = 0; i < axes && innermost >= 0; i++) {
        if (order[i] != innermost) continue;
        order[i] = order[0];
        order[0] = innermost;
    }
    side->origin = 0;
    side->reals = unit;
    for (int i = 0; i < axes; i++) {
        int axis = order[i];
        bool is_plain = is_dense || axis == innermost, is_reversed = may_reverse && random_below(6) == 0;
        if (!is_plain && random_below(3) == 0) side->reals += unit * (1 + random_below(3));
        side->stride[axis] = is_reversed ? -side->reals : side->reals;
        if (is_reversed) side->origin += (side->n[axis] - 1) * side->reals;
        side->reals *= side->n[axis];
    }
}

static void lay_out_side(Case *c, int which, int innermost, bool is_dense) {
    Side *side = &c->sides[which];
    bool is_interleaved = is_complex(c, which) && !c->is_split;
    /* FFTW's planner overflows its stack on negative strides in place, as it runs all axes but one. */
    lay_out(side, c->axes, is_interleaved ? 2 : 1, innermost, is_dense, !c->in_place && c->rank < 2);
    side->imaginary = is_interleaved;
    if (!is_complex(c, which) || is_interleaved) return;
    side->imaginary = side->reals + random_below(4);
    side->reals += side->imaginary;
    if (c->in_place || random_below(2)) return;
    side->origin += side->imaginary;
    side->imaginary = -side->imaginary;
}

static void lay_out_both(Case *c) {
    int spectrum = c->kind == C2R ? IN : OUT;
    bool is_real_dft = c->kind == R2C || c->kind == C2R;
    bool transposes = c->transposes = c->in_place && !is_real_dft && !random_below(3);
    for (int which = IN; which <= OUT; which++) memcpy(c->sides[which].n, c->n, sizeof c->n);
    if (is_real_dft && c->rank) c->sides[spectrum].n[c->rank - 1] = c->n[c->rank - 1] / 2 + 1;
    lay_out_side(c, spectrum, c->in_place && is_real_dft ? c->rank - 1 : -1, transposes);
    Side *other = &c->sides[!spectrum], shared = c->sides[spectrum];
    if (!c->in_place || transposes) {
        lay_out_side(c, !spectrum, -1, transposes);
    } else {
        memcpy(shared.n, other->n, sizeof shared.n);
        *other = shared;
        if (is_real_dft && c->rank) other->stride[c->rank - 1] = 1;
    }
    if (c->in_place) {
        other->imaginary = is_complex(c, !spectrum) ? shared.imaginary : 0;
        other->reals = shared.reals;
    }
}

/* Large ones exceed the caches, and use threads. */
static Case random_case(bool is_large) {
    static const unsigned extras[] = {0, FFTW_UNALIGNED, FFTW_PRESERVE_INPUT, FFTW_DESTROY_INPUT, FFTW_CONSERVE_MEMORY};
    Case c = {.kind = (Kind)random_below(KINDS), .rank = (int)random_below(MOST_RANK + 1)};
    c.is_single = random_below(2);
    c.is_wide = random_below(2);
    c.in_place = random_below(3) == 0;
    c.uses_new_arrays = random_below(2);
    c.is_split = c.kind != R2R && (c.kind == DFT || !c.in_place) && random_below(3) == 0;
    c.sign = random_below(2) ? FFTW_FORWARD : FFTW_BACKWARD;
    c.flags = extras[random_below(LENGTH(extras))];
    c.axes = c.rank + (int)random_below(MOST_RANK + 1);
    int64_t room = is_large ? 1000000 : 30000;
    for (int i = 0; i < c.axes; i++) {
        int64_t most = i >= c.rank ? 9 : is_large ? 1500 : random_below(4) ? 24 : 700;
        c.n[i] = 1 + random_below(most < room ? most : room);
        room /= c.n[i];
        if (i < c.rank) c.kinds[i] = (fftw_r2r_kind)random_below(FFTW_RODFT11 + 1);
        if (i < c.rank && c.kinds[i] == FFTW_REDFT00 && c.n[i] == 1) c.kinds[i] = FFTW_DHT;
    }
    lay_out_both(&c);
    return c;
}

/* Every function that is called here takes only pointers and integers, in registers or in slots of one size. */
typedef void *Function(intptr_t, ...);

static Function *function(Context *context, void *library, const Case *c, const char *name) {
    Function *found = NULL;
    *(void **)&found = dlsym(library, formatted(context, "fftw%s_%s", c->is_single ? "f" : "", name));
    assert_non_null(found);
    return found;
}

typedef struct {
    intptr_t word[5];
    int count;
} Words;

static Words pointers_into(const Case *c, char *const arrays[2]) {
    Words words = {0};
    for (int which = IN; which <= OUT; which++) {
        const Side *side = &c->sides[which];
        char *origin = arrays[which] + side->origin * real_bytes(c);
        words.word[words.count++] = (intptr_t)origin;
        if (c->is_split && side->imaginary)
            words.word[words.count++] = (intptr_t)(origin + side->imaginary * real_bytes(c));
    }
    return words;
}

static char *random_array(Context *context, const Case *c, int which) {
    int64_t reals = c->sides[which].reals + 1;
    char *array = (char *)NEW(context, double, reals);
    for (int64_t i = 0; i < reals; i++) {
        if (c->is_single)
            ((float *)(void *)array)[i] = (float)random_real();
        else
            ((double *)(void *)array)[i] = random_real();
    }
    return array;
}

/* Returns whether the library has a plan.  */
static bool run_on(Context *context, void *library, const Case *c, unsigned flags, char *arrays[2]) {
    static const char *const names[] = {"dft", "dft_r2c", "dft_c2r", "r2r"};
    fftw_iodim narrow[MOST_AXES + 1] = {{0}};
    fftw_iodim64 wide[MOST_AXES + 1] = {{0}};
    for (int i = 0; i < c->axes; i++) {
        int64_t strides[2];
        for (int which = IN; which <= OUT; which++)
            strides[which] = c->sides[which].stride[i] / (is_complex(c, which) && !c->is_split ? 2 : 1);
        wide[i] = (fftw_iodim64){c->n[i], strides[IN], strides[OUT]};
        narrow[i] = (fftw_iodim){(int)c->n[i], (int)strides[IN], (int)strides[OUT]};
    }
    char *others[2] = {(char *)NEW(context, double, c->sides[IN].reals),
                       (char *)NEW(context, double, c->sides[OUT].reals)};
    if (c->in_place) others[OUT] = others[IN];
    Words w = pointers_into(c, c->uses_new_arrays ? others : arrays);
    if (c->kind == R2R) w.word[w.count++] = (intptr_t)c->kinds;
    if (c->kind == DFT && !c->is_split) w.word[w.count++] = c->sign;
    w.word[w.count] = flags | (c->uses_new_arrays ? FFTW_UNALIGNED : 0);
    const char *name = formatted(context, "%s%s", c->is_split ? "split_" : "", names[c->kind]);
    const void *dims = c->is_wide ? (void *)wide : narrow,
               *batch = c->is_wide ? (void *)(wide + c->rank) : narrow + c->rank;
    Function *planner =
        function(context, library, c, formatted(context, "plan_guru%s_%s", c->is_wide ? "64" : "", name));
    intptr_t plan = (intptr_t)planner(c->rank, dims, c->axes - c->rank, batch, w.word[0], w.word[1], w.word[2],
                                      w.word[3], w.word[4]);
    if (!plan) return false;
    w = pointers_into(c, arrays);
    function(context, library, c, c->uses_new_arrays ? formatted(context, "execute_%s", name) : "execute")(
        plan, w.word[0], w.word[1], w.word[2], w.word[3]);
    function(context, library, c, "destroy_plan")(plan);
    return true;
}

static double real_at(const Case *c, const char *array, int64_t i) {
    return c->is_single ? ((const float *)(const void *)array)[i] : ((const double *)(const void *)array)[i];
}

/* Compares the output's elements, and then copies them into before, which leaves only what must not have changed. */
static bool outputs_agree(const Case *c, const char *ours, const char *theirs, char *before) {
    const Side *side = &c->sides[OUT];
    int64_t count = 1;
    double wrong = 0, whole = 0;
    for (int i = 0; i < c->axes; i++) count *= side->n[i];
    for (int64_t element = 0; element < count; element++) {
        int64_t at = side->origin, rest = element;
        for (int i = 0; i < c->axes; rest /= side->n[i++]) at += rest % side->n[i] * side->stride[i];
        for (int part = 0; part <= (side->imaginary != 0); part++, at += side->imaginary) {
            wrong += pow(real_at(c, ours, at) - real_at(c, theirs, at), 2);
            whole += pow(real_at(c, theirs, at), 2);
            memcpy(before + at * real_bytes(c), ours + at * real_bytes(c), (size_t)real_bytes(c));
        }
    }
    return sqrt(wrong) <= 2 * dft_tolerance(real_bytes(c), count) * sqrt(whole);
}

static void *libraries[2][2]; /* ours and the system's, in double and single */
static int round_number;

static void one_round(Terms *t) {
    random_seed((uint64_t)round_number);
    Case c = random_case(round_number % 40 == 1);
    function(t->context, libraries[0][c.is_single], &c, "plan_with_nthreads")(1 + random_below(2));
    char *before[2], *ours[2], *theirs[2];
    size_t bytes[2];
    for (int which = IN; which <= OUT; which++) {
        bool is_input = c.in_place && which == OUT;
        bytes[which] = (size_t)(c.sides[which].reals * real_bytes(&c));
        before[which] = is_input ? before[IN] : random_array(t->context, &c, which);
        ours[which] = is_input ? ours[IN] : COPY(t->context, char, before[which], (int64_t)bytes[which]);
        theirs[which] = is_input ? theirs[IN] : COPY(t->context, char, before[which], (int64_t)bytes[which]);
    }
    if (!run_on(t->context, libraries[0][c.is_single], &c, c.flags | (round_number % 47 ? FFTW_ESTIMATE : FFTW_MEASURE),
                ours))
        fail_msg("round %d has no plan", round_number);
    /* FFTW gets some r2r transforms wrong that transpose in place, and has no plan for others. */
    Case oracle = c;
    oracle.in_place &= !c.transposes;
    if (c.transposes) theirs[OUT] = random_array(t->context, &c, OUT);
    assert_true(run_on(t->context, libraries[1][c.is_single], &oracle, FFTW_ESTIMATE, theirs));
    if (!outputs_agree(&c, ours[OUT], theirs[OUT], before[OUT])) fail_msg("round %d differs", round_number);
    if (c.in_place) return;
    if (memcmp(ours[OUT], before[OUT], bytes[OUT]) != 0) fail_msg("round %d wrote to a gap", round_number);
    bool may_destroy = c.kind == C2R && c.flags != FFTW_PRESERVE_INPUT;
    if (!may_destroy && memcmp(ours[IN], before[IN], bytes[IN]) != 0)
        fail_msg("round %d changed its input", round_number);
}

static void random_guru_problems_agree_with_the_systems_fftw(void **state) {
    const char *paths[2][2] = {{OUR_FOLDER "/libfftw3_threads.so.3", OUR_FOLDER "/libfftw3f_threads.so.3"},
                               {SYSTEM_FOLDER "/libfftw3.so.3", SYSTEM_FOLDER "/libfftw3f.so.3"}};
    for (int i = 0; i < 4; i++) assert_non_null(libraries[i / 2][i % 2] = dlopen(paths[i / 2][i % 2], RTLD_NOW));
    assert_non_null(strstr(dlsym(libraries[0][0], "fftw_version"), "whorl"));
    assert_null(strstr(dlsym(libraries[1][0], "fftw_version"), "whorl"));
    int rounds = test_rounds(1200);
    for (round_number = 0; round_number < rounds; round_number++) with_terms(one_round);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_guru_problems_agree_with_the_systems_fftw)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
