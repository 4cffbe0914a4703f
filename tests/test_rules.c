/* Every rule and every choice against the dense matrix, and every candidate of the search as running code. */
#include "support.h"

#include "formula/evaluate.h"
#include "rules/families.h"

#include <string.h>

enum { MAX_RULES = 64 };

typedef struct {
    const Rule *rules[MAX_RULES];
    int count, uses[MAX_RULES];
    Map checked;
} Tally;

static Tally tally_of(const Rule *const *rules) {
    Tally tally = {0};
    for (; rules[tally.count]; tally.count++) tally.rules[tally.count] = rules[tally.count];
    return tally;
}

static void assert_all_used(const Tally *tally) {
    for (int r = 0; r < tally->count; r++)
        if (!tally->uses[r]) fail_msg("the rule %s was never checked", tally->rules[r]->name);
}

static void check_choices(Terms *t, const Term *term, const Setting *setting, Tally *tally) {
    for (int r = 0; r < tally->count; r++) {
        const Rule *rule = tally->rules[r];
        Choices choices = {.context = t->context};
        if (rule_concerns(rule, term)) rule->choices(term, setting, &choices);
        for (int c = 0; c < choices.list.count; c++) {
            const Term *expansion = rule->expand(t, term, setting, choices.list.items[c]);
            tally->uses[r]++;
            void **seen = map_place(t->context, &tally->checked, (uint64_t)term->id << 32 | (uint64_t)expansion->id);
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

static void check_in_all_settings(Terms *t, const Term *term, Tally *tally) {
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
                              tally);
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
    static const char *const beyond[] = {"WHT(2)",
                                         "WHT(16)",
                                         "WHT(64)",
                                         "SWHT(4)",
                                         "SWHT(32)",
                                         "power(5)",
                                         "CONV(data(h,5), full(12,5))",
                                         "CONV(cdata(h,7), same(4,7))",
                                         "CORR(second(I(6)), circular(17,6))",
                                         "CONV(data(h,12), valid(7,3), circular(6,4))",
                                         "CONV(second(real(12)), same(4,2), full(3,3), valid(5,2))",
                                         "CONV(data(h,3), frames(790,3,1) * window(792,3,-300))",
                                         "bank(1, 19, 1, data(h,9), same(19,9))",
                                         "bank(2, 5, 0, cdata(h,12), frames(3,3,2)) x I(5)",
                                         "bank(2, 16, 1, diag(0,-1,2,6,2,-1,0,2,-4,2,0,0), frames(8,6,2))",
                                         "FIR(data(h,20), 4)",
                                         "FIR(cdata(h,11), 8, 3, 2)",
                                         "IDFT(12) * cdata(d,12) * DFT(12)",
                                         "IRDFT(4,6) * data(d,16) * RDFT(4,6)",
                                         "DCT3(4,5) * data(d,20) * data(e,20) * DCT2(4,5)",
                                         "MatMul(4)",
                                         "MatMul(5,7,6)"};
    Tally tally = tally_of(general_rules);
    for (int64_t n = 2; n <= 37; n++)
        for (TermKind kind = 0; kind <= (n % 2 ? TERM_DST4 : TERM_IMDCT); kind++)
            check_in_all_settings(t, ATOM(t, kind, n), &tally);
    for (int i = 0; i < LENGTH(others); i++) check_in_all_settings(t, parsed(t, others[i]), &tally);
    for (int i = 0; i < LENGTH(beyond); i++) check_in_all_settings(t, parsed(t, beyond[i]), &tally);
    assert_all_used(&tally);
}

TERMS_TEST(every_textbook_family_is_the_same_matrix) {
    static const char *const dfts[] = {"DFT(4)", "IDFT(16)", "DFT(24)", "IDFT(54)", "DFT(60)"};
    Tally tally = tally_of(family_rules);
    for (int i = 0; i < LENGTH(dfts); i++) check_in_all_settings(t, parsed(t, dfts[i]), &tally);
    assert_all_used(&tally);
}

TERMS_TEST(every_choice_for_a_stream_or_par_tag_is_the_same_matrix) {
    static const char *const streamed[] = {"DFT(120)",
                                           "IDFT(144)",
                                           "IDFT(128)",
                                           "DFT(67)",
                                           "IDFT(94)",
                                           "I(9) x DFT(8)",
                                           "DFT(6) x I(37)",
                                           "DCT2(6) x I(37)",
                                           "DFT(260) x I(2)",
                                           "L(144,4) * DFT(144)",
                                           "IDFT(144) * L(144,36)",
                                           "DFT(12,16)",
                                           "RDFT(16,18)",
                                           "around(DFT(128), cdata(d,128))"};
    const Target target = {tiny_machine(), sizeof(double)};
    Tally tally = tally_of(stream_rules);
    for (int vec = 2; vec <= 4; vec *= 2) {
        Setting setting = {.target = &target, .stream = {4096, 128, true}, .vec = vec, .lanes = 1, .exhaustive = true};
        for (int i = 0; i < LENGTH(streamed); i++) check_choices(t, parsed(t, streamed[i]), &setting, &tally);
        setting.stream = (FastMemory){2, 1};
        setting.memory_limit = 1;
        for (int64_t n = 4; n <= 75; n += n < 12 || n > 70 ? 1 : 59)
            for (TermKind kind = TERM_RDFT; kind <= (n % 2 ? TERM_DST4 : TERM_IMDCT); kind++)
                check_choices(t, ATOM(t, kind, n), &setting, &tally);
    }
    assert_all_used(&tally);

    static const char *const spread[] = {"par(2, DFT(4) * T(4,2) * DFT(4))", "par(3, dsum(DFT(3), J(2)))",
                                         "par(2, I(3) x DFT(4))", "par(2, DFT(4) x I(3))",
                                         "par(3, DFT(4) x lanes(16,2,8))"};
    tally = tally_of(par_rules);
    for (int i = 0; i < LENGTH(spread); i++)
        check_choices(t, parsed(t, spread[i]), &(Setting){.target = &target}, &tally);
    assert_all_used(&tally);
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

static const char *subject;

static void check_streamed(Terms *t) {
    const Term *formula = parsed(t, subject);
    const Complex *x = random_vector(t->context, formula->columns), *exact = evaluate(t->context, formula, x, 1);
    for (int turn = 0; turn < 8; turn++) {
        Isa isa = machine_isa(!(turn & 1));
        Target target = {machine_pretending(can_run(isa) ? isa : ISA_INTERPRETER),
                         turn & 2 ? sizeof(float) : sizeof(double)};
        target.machine.cache[2].bytes = 1024; /* so that stores bypass the caches */
        Request request =
            contiguous_request(t->context, target, stream(t, 256 * (int64_t)target.real_bytes, 128, formula), turn & 4);
        request.threads = (int[]){1, 3, 64}[random_below(3)];
        request.exact_threads = true;
        const Term *plan = pipeline_rewrite(t, &request).formula;
        if (!strstr(printed(t, plan), "prefetch(")) fail_msg("%s, turn %d, is not streamed", subject, turn);
        assert_ptr_equal(parsed(t, printed(t, plan)), plan);
        for (Isa runner = ISA_INTERPRETER;; runner = target.machine.isa) {
            double error = relative_error(run_formula(t, &request, plan, runner, x), exact, formula->rows);
            if (!(error <= dft_tolerance(target.real_bytes, formula->rows)))
                fail_msg("%s, turn %d: error %g", subject, turn, error);
            if (runner == target.machine.isa) break;
        }
    }
}

static void streamed_plans_are_right(void **state) {
    static const char *const subjects[] = {
        "DFT(1024)",         "IDFT(729)",          "DFT(1728)",        "IDFT(1024) * DFT(1024)",
        "DFT(1009)",         "I(3) x DFT(512)",    "I(64) x RDFT(16)", "RDFT(1024) x I(2)",
        "IDFT(1024) x I(3)", "IRDFT(1024) x I(5)", "DFT(30,41)",       "DFT(256,8)",
        "IDFT(9,10,21)",     "RDFT(40,50)",        "IRDFT(6,12,34)",   "DCT2(33,45)",
        "RDFT(1024)",        "RDFT(1250)",         "RDFT(1125)",       "IRDFT(1200)",
        "IRDFT(1458)",       "IRDFT(1215)",        "R2HC(1024)",       "HC2R(1250)",
        "DHT(1125)",         "DCT1(1025)",         "DCT2(1200)",       "DCT3(1215)",
        "DCT4(1250)",        "DST1(1023)",         "DST2(1125)",       "DST3(1024)",
        "DST4(1024)",        "DCT4(1125)",         "MDCT(1024)",       "IMDCT(1250)"};
    for (int i = 0; i < LENGTH(subjects); i++) {
        subject = subjects[i];
        with_terms(check_streamed);
    }
}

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
        cmocka_unit_test(every_choice_for_a_stream_or_par_tag_is_the_same_matrix),
        cmocka_unit_test(every_textbook_family_is_the_same_matrix),
        cmocka_unit_test(streamed_plans_are_right),
        cmocka_unit_test(every_candidate_of_the_search_is_right),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
