/* Wisdom through whorl.h: its text, its verification, and which plans it serves. */
#include "support.h"

#include "base/text.h"
#include "plan/wisdom/use.h"

#include <stdlib.h>
#include <string.h>

#define SWAPPED "kernel(matrix(1,1; -1,1)) * J(2)"

static const char *entry_with(Context *context, const char *machine_prefix, const char *formula) {
    Machine machine = machine_current(context);
    return formatted(context,
                     "(plan (type f64) (in_place no) (target %s) (machine %s%s)\r\n"
                     "(problem DFT(2)) (effort patient) (formula %s))\n",
                     code_name(&machine), machine_prefix, wisdom_machine_name(context, &machine), formula);
}

static const char *wisdom_of(Context *context, const char *first, const char *second) {
    return formatted(context, "(whorl-wisdom 1\n%s%s)", first, second);
}

static bool is_planned_with_wisdom(void) {
    whorl_plan *plan = plan_of((whorl_problem){.n = {2}});
    bool is_so = strstr(whorl_plan_formula(plan), "J(2)") != NULL;
    whorl_plan_destroy(plan);
    return is_so;
}

static char *exported(Context *context) {
    char *text = NULL;
    assert_int_equal(whorl_wisdom_export(WHORL_BOTH, &text, NULL), WHORL_OK);
    char *copy = COPY(context, char, text, (int64_t)strlen(text) + 1);
    free(text);
    return copy;
}

TERMS_TEST(wisdom_is_verified_used_and_forgotten) {
    static const char *const refused[][2] = {{"kernel(matrix(1,1; 1,-1)) * J(2)", "wisdom:4: this entry is refused"},
                                             {"J(2)", "another matrix"},
                                             {"DFT(2)", "finished"},
                                             {"kernel(", "ends too early"},
                                             {"I(2)) (colour red", "'(colour ...)' does not belong"}};
    Context *c = t->context;
    whorl_error error;
    for (int i = 0; i < LENGTH(refused); i++) {
        const char *text = wisdom_of(c, entry_with(c, "", SWAPPED), entry_with(c, "other ", refused[i][0]));
        assert_int_equal(whorl_wisdom_import(WHORL_BOTH, text, &error), WHORL_INVALID);
        if (!strstr(error.message, refused[i][1])) fail_msg("%s", error.message);
    }
    const char *good = wisdom_of(c, entry_with(c, "", SWAPPED), "");
    assert_int_equal(whorl_wisdom_import(WHORL_BOTH, NULL, NULL), WHORL_INVALID);
    assert_int_equal(whorl_wisdom_import(WHORL_F32, good, NULL), WHORL_NO_WISDOM);
    assert_int_equal(whorl_wisdom_import(WHORL_F64, wisdom_of(c, entry_with(c, "not ", SWAPPED), ""), NULL),
                     WHORL_NO_WISDOM);
    assert_int_equal(whorl_wisdom_import(WHORL_BOTH, "(whorl-wisdom 2)", &error), WHORL_INVALID);
    assert_non_null(strstr(error.message, "version 1"));
    assert_false(is_planned_with_wisdom());
    assert_int_equal(whorl_wisdom_import(WHORL_F64, formatted(c, BYTE_ORDER_MARK "%s", good), NULL), WHORL_OK);
    whorl_wisdom_forget(WHORL_F32);
    assert_true(is_planned_with_wisdom());
    whorl_wisdom_forget(WHORL_F64);
    assert_false(is_planned_with_wisdom());
}

TERMS_TEST(entries_for_other_machines_are_kept_beside_ours) {
    Context *c = t->context;
    const char *text = wisdom_of(c, entry_with(c, "", "kernel(matrix(1,1; 1,-1))"), entry_with(c, "other ", SWAPPED));
    assert_int_equal(whorl_wisdom_import(WHORL_BOTH, text, NULL), WHORL_OK);
    assert_false(is_planned_with_wisdom());
    assert_non_null(strstr(exported(c), "(machine other "));
    whorl_wisdom_forget(WHORL_BOTH);
}

static whorl_problem random_timed_problem(void) {
    whorl_problem problem = {.kind = (whorl_kind)random_below(WHORL_DST4 + 1),
                             .type = (whorl_type)random_below(2),
                             .effort = random_below(4) ? WHORL_MEASURE : WHORL_PATIENT,
                             .time_limit = 0.01,
                             .wisdom = WHORL_ADD_WISDOM,
                             .batch = {1 + random_below(2) * random_below(9)}};
    int rank = 1 + (int)random_below(3);
    for (int i = 0; i < rank; i++) problem.n[i] = 2 + random_below(rank == 1 ? 3000 : 90 / rank);
    problem.in_place = random_below(2);
    problem.threads = 1 + (int)random_below(2);
    problem.exact_threads = random_below(2);
    return problem;
}

static const char *formula_for(Context *context, whorl_problem problem) {
    whorl_plan *plan = plan_of(problem);
    const char *formula = formatted(context, "%s", whorl_plan_formula(plan));
    whorl_plan_destroy(plan);
    return formula;
}

TERMS_TEST(what_is_exported_gives_the_same_plans_again) {
    for (int round = 0; round < test_rounds(60); round++) {
        random_seed((uint64_t)round);
        whorl_problem problem = random_timed_problem();
        const char *timed = formula_for(t->context, problem), *text = exported(t->context);
        whorl_wisdom_forget(WHORL_BOTH);
        problem.wisdom = WHORL_ONLY_WISDOM;
        whorl_plan *plan = NULL;
        assert_int_equal(whorl_plan_create(&plan, &problem, NULL), WHORL_NO_WISDOM);
        assert_int_equal(whorl_wisdom_import(problem.type, text, NULL), WHORL_OK);
        assert_string_equal(formula_for(t->context, problem), timed);
        assert_string_equal(exported(t->context), text);
        whorl_wisdom_forget(WHORL_BOTH);
    }
}

TERMS_TEST(every_cut_and_every_changed_byte_is_refused) {
    formula_for(t->context, (whorl_problem){.n = {48}, .effort = WHORL_MEASURE, .wisdom = WHORL_ADD_WISDOM});
    char *text = exported(t->context);
    whorl_wisdom_forget(WHORL_BOTH);
    const char *empty = exported(t->context);
    for (char *byte = text; byte <= strrchr(text, ')'); byte++) {
        char original = *byte;
        for (int is_cut = 0; is_cut < 2; is_cut++) {
            *byte = (char)(is_cut ? 0 : original ^ 0x10);
            assert_int_not_equal(whorl_wisdom_import(WHORL_BOTH, text, NULL), WHORL_OK);
        }
        *byte = original;
    }
    assert_string_equal(exported(t->context), empty);
}

static int endless_blanks(void *count) {
    ++*(int64_t *)count;
    return ' ';
}

static void an_endless_stream_is_refused(void **state) {
    int64_t count = 0;
    assert_int_equal(whorl_wisdom_read(WHORL_BOTH, endless_blanks, &count, NULL), WHORL_TOO_LARGE);
    assert_int_equal(count, MAX_WISDOM_BYTES + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wisdom_is_verified_used_and_forgotten),
        cmocka_unit_test(entries_for_other_machines_are_kept_beside_ours),
        cmocka_unit_test(what_is_exported_gives_the_same_plans_again),
        cmocka_unit_test(every_cut_and_every_changed_byte_is_refused),
        cmocka_unit_test(an_endless_stream_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
