/* Every rule and every choice against the dense matrix, and every candidate of the search as running code. */
#include "support.h"

#include "formula/evaluate.h"

#include <string.h>

enum { MAX_RULES = 64 };

static void check_choices(Terms *t, const Term *term, const Setting *setting, Map *checked, int *uses) {
    for (int r = 0; all_rules[r]; r++) {
        Choices choices = {.context = t->context};
        if (rule_concerns(all_rules[r], term)) all_rules[r]->choices(term, setting, &choices);
        for (int c = 0; c < choices.list.count; c++) {
            const Term *expansion = all_rules[r]->expand(t, term, setting, choices.list.items[c]);
            uses[r]++;
            void **seen = map_place(t->context, checked, (uint64_t)term->id << 32 | (uint64_t)expansion->id);
            if (*seen) continue;
            *seen = t;
            assert_same_matrix(t, term, expansion);
        }
    }
}

/* Caches so small that short transforms get the choices that are meant for long ones. */
static Machine tiny_machine(void) {
    Machine machine = machine_pretending(ISA_AVX512);
    machine.cache[0] = (Cache){512, 2};
    return machine;
}

/* A DFT of 100 points is already streamed. */
static Machine with_tiny_outer_caches(Machine machine) {
    machine.cache[1] = (Cache){16384, 4};
    machine.cache[2] = (Cache){1600, 4};
    return machine;
}

static void check_in_all_settings(Terms *t, const Term *term, Map *checked, int *uses) {
    const Target targets[] = {{machine_pretending(ISA_AVX512), sizeof(double)}, {tiny_machine(), sizeof(double)}};
    for (int target = 0; target < LENGTH(targets); target++)
        for (int vec = 1; vec <= 4; vec *= 2)
            for (int in_kernel = 0; in_kernel < 2; in_kernel++)
                check_choices(t, term,
                              &(Setting){.target = &targets[target],
                                         .vec = vec,
                                         .lanes = 1,
                                         .in_kernel = in_kernel,
                                         .is_real = in_kernel && target,
                                         .output_is_spare = true,
                                         .exhaustive = true,
                                         .in_crowding = 1,
                                         .out_crowding = 1},
                              checked, uses);
}

TERMS_TEST(every_choice_of_every_rule_is_the_same_matrix) {
    static const char *const others[] = {"DFT(47)",
                                         "IDFT(47)",
                                         "DFT(48)",
                                         "IDFT(64)",
                                         "DFT(134)",
                                         "RDFT(198)",
                                         "IRDFT(195)",
                                         "DCT2(195)",
                                         "DFT(4) x I(64)",
                                         "I(5) x DCT2(4)",
                                         "DFT(3,4)",
                                         "I(6) x DFT(3)",
                                         "matrix([1,2,3],[4,5i,6]) x I(5)",
                                         "matrix([1,2]) x matrix([3],[4],[5])"};
    int uses[MAX_RULES] = {0};
    Map checked = {0};
    for (int64_t n = 2; n <= 37; n++)
        for (TermKind kind = 0; kind <= (n % 2 ? TERM_DST4 : TERM_IMDCT); kind++)
            check_in_all_settings(t, ATOM(t, kind, n), &checked, uses);
    for (int i = 0; i < LENGTH(others); i++) check_in_all_settings(t, parsed(t, others[i]), &checked, uses);
    const Target small = {with_tiny_outer_caches(tiny_machine()), sizeof(double)};
    for (int vec = 2; vec <= 4; vec *= 2)
        for (int64_t n = 120; n <= 144; n += 24)
            check_choices(t, ATOM(t, vec == 2 ? TERM_DFT : TERM_IDFT, n),
                          &(Setting){.target = &small, .vec = vec, .lanes = 1, .exhaustive = true}, &checked, uses);
    for (int r = 0; all_rules[r]; r++)
        if (!uses[r]) fail_msg("the rule %s was never checked", all_rules[r]->name);
}

static void check_candidates(Terms *t, const Request *request, const Complex *x, const Complex *exact) {
    enum { ALL = 200 };
    Search *search = search_create(t, request->formula, pipeline_setting(request), ALL);
    search_solution(search);
    for (int g = 0; g < search->derivation.count; g++) {
        Goal *goal = search->derivation.items[g];
        for (goal->chosen = goal->option_count - 1; goal->chosen >= (g > 0); goal->chosen--) {
            const Term *formula = search_solution(search).term;
            double error =
                relative_error(run_formula(t, request, formula, request->target.machine.isa, x), exact, formula->rows);
            if (!(error <= dft_tolerance(request->target.real_bytes, formula->rows)))
                fail_msg("error %g from\n%s", error, printed(t, formula));
        }
        goal->chosen = 0;
        search_solution(search);
    }
}

TERMS_TEST(streamed_plans_are_right) {
    static const char *const subjects[] = {"DFT(1024)", "IDFT(729)", "DFT(1728)", "IDFT(1024) * DFT(1024)"};
    for (int i = 0; i < LENGTH(subjects); i++) {
        const Term *formula = parsed(t, subjects[i]);
        const Complex *x = random_vector(t->context, formula->columns), *exact = evaluate(t->context, formula, x, 1);
        for (int turn = 0; turn < 16; turn++) {
            Isa isa = turn & 1 ? ISA_AVX2 : ISA_AVX512;
            Target target = {with_tiny_outer_caches(machine_pretending(isa)),
                             turn & 2 ? sizeof(float) : sizeof(double)};
            Request request = contiguous_request(t->context, target, formula, turn & 4);
            request.threads = turn & 8 ? 3 : 1;
            request.exact_threads = true;
            const Term *plan = pipeline_rewrite(t, &request).formula;
            if (!strstr(printed(t, plan), "bypass(")) fail_msg("%s, turn %d, is not streamed", subjects[i], turn);
            assert_ptr_equal(parsed(t, printed(t, plan)), plan);
            const Complex *y = run_formula(t, &request, plan, can_run(isa) ? isa : ISA_INTERPRETER, x);
            assert_true(relative_error(y, exact, formula->rows) <= dft_tolerance(target.real_bytes, formula->rows));
        }
    }
}

static const char *subject;

static void check_subject(Terms *t) {
    const Term *formula = parsed(t, subject);
    const Complex *x = random_vector(t->context, formula->columns), *exact = evaluate(t->context, formula, x, 1);
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!can_run(isa) || (isa == ISA_INTERPRETER && can_run(ISA_AVX512) && formula->rows > 400)) continue;
        for (int real_bytes = sizeof(float); real_bytes <= (int)sizeof(double); real_bytes *= 2) {
            Request request = contiguous_request(t->context, (Target){machine_capped(isa), real_bytes}, formula,
                                                 random_below(3) == 0);
            request.effort = WHORL_PATIENT;
            check_candidates(t, &request, x, exact);
        }
    }
}

static void every_candidate_of_the_search_is_right(void **state) {
    static const char *const subjects[] = {
        "DFT(12)",       "IDFT(23)",          "DFT(64)",     "DFT(97)",     "IDFT(134)",        "DFT(360)",
        "DFT(839)",      "IDFT(1001)",        "DFT(2187)",   "DFT(3146)",   "IDFT(4096)",       "DFT(4757)",
        "DFT(15,22)",    "RDFT(64)",          "IRDFT(400)",  "RDFT(945)",   "IRDFT(134)",       "R2HC(58)",
        "HC2R(90)",      "DHT(512)",          "DCT1(129)",   "DCT2(46)",    "DCT3(1000)",       "DCT4(99)",
        "DST1(63)",      "DST2(384)",         "DST3(67)",    "DST4(200)",   "MDCT(480)",        "IMDCT(256)",
        "DCT2(8,8)",     "DCT3(100) x I(21)", "RDFT(12,90)", "IRDFT(9,70)", "DFT(70) x I(128)", "DCT2(96) x I(256)",
        "I(7) x DFT(32)"};
    for (int i = 0; i < LENGTH(subjects); i++) {
        subject = subjects[i];
        with_terms(check_subject);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_choice_of_every_rule_is_the_same_matrix),
        cmocka_unit_test(streamed_plans_are_right),
        cmocka_unit_test(every_candidate_of_the_search_is_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
