/* Wisdom as FFTW's programs handle it. */
#include "process.h"

#include "base/files.h"

#include <fftw3.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define FROM_FFTW "(fftw-3.3.10 fftw_wisdom #x0 #x0 #x0 #x0\n)\n"

static bool plans(int n, unsigned flags) {
    static fftw_complex in[1], out[1];
    fftw_plan plan = fftw_plan_dft_1d(n, in, out, FFTW_FORWARD, flags);
    fftw_destroy_plan(plan);
    return plan != NULL;
}

static bool knows(int n, unsigned flags) { return plans(n, flags | FFTW_WISDOM_ONLY); }

static int start_afresh(void **state) {
    fftw_cleanup();
    fftwf_cleanup();
    return 0;
}

static void wisdom_serves_its_own_effort_and_lower_ones(void **state) {
    assert_false(knows(48, FFTW_ESTIMATE));
    assert_true(plans(48, FFTW_ESTIMATE) && knows(48, FFTW_ESTIMATE) && !knows(48, FFTW_MEASURE));
    assert_true(plans(48, FFTW_MEASURE) && knows(48, FFTW_MEASURE) && !knows(48, FFTW_PATIENT));
    fftw_set_timelimit(1e-6);
    assert_true(plans(54, FFTW_PATIENT) && knows(54, FFTW_PATIENT));
    fftw_set_timelimit(0.5);
    assert_true(plans(50, FFTW_EXHAUSTIVE) && knows(50, FFTW_EXHAUSTIVE) && knows(50, FFTW_ESTIMATE));
    fftw_set_timelimit(FFTW_NO_TIMELIMIT);
    assert_true(knows(50, FFTW_PATIENT) && !knows(54, FFTW_MEASURE));
    fftw_forget_wisdom();
    assert_false(knows(48, FFTW_ESTIMATE) || knows(50, FFTW_ESTIMATE));
    assert_true(plans(48, FFTW_MEASURE) && knows(48, FFTW_MEASURE));
}

static void an_estimate_gets_what_was_measured_since(void **state) {
    for (int n = 360; n < 4000; n += 360) {
        char *texts[3];
        for (int i = 0; i < 3; i++) {
            fftw_plan plan = fftw_plan_dft_1d(n, NULL, NULL, FFTW_FORWARD, i == 1 ? FFTW_MEASURE : FFTW_ESTIMATE);
            texts[i] = fftw_sprint_plan(plan);
            fftw_destroy_plan(plan);
        }
        assert_string_equal(texts[1], texts[2]);
        for (int i = 0; i < 3; i++) free(texts[i]);
    }
}

static void importing_merges_and_a_refusal_changes_nothing(void **state) {
    plans(48, FFTW_MEASURE);
    char *first = fftw_export_wisdom_to_string();
    fftw_forget_wisdom();
    plans(64, FFTW_MEASURE);
    assert_false(fftw_import_wisdom_from_string(FROM_FFTW) || fftw_import_wisdom_from_string("") ||
                 fftwf_import_wisdom_from_string(first) || fftw_import_wisdom_from_filename("missing") ||
                 fftw_import_wisdom_from_filename("."));
    assert_true(knows(64, FFTW_MEASURE) && !knows(48, FFTW_MEASURE));
    assert_true(fftw_import_wisdom_from_string(first));
    assert_true(knows(64, FFTW_MEASURE) && knows(48, FFTW_MEASURE));
    free(first);
}

static void one_stream_holds_both_precisions_and_more(void **state) {
    plans(48, FFTW_MEASURE);
    fftwf_destroy_plan(fftwf_plan_r2r_1d(30, NULL, NULL, FFTW_DHT, FFTW_MEASURE));
    FILE *file = tmpfile();
    fftw_export_wisdom_to_file(file);
    fftwf_export_wisdom_to_file(file);
    fputs("rest", file);
    rewind(file);
    start_afresh(NULL);
    assert_true(fftw_import_wisdom_from_file(file) && fftwf_import_wisdom_from_file(file));
    char rest[5] = "";
    assert_true(fscanf(file, "%4s", rest) == 1 && strcmp(rest, "rest") == 0);
    fclose(file);
    fftwf_plan plan = fftwf_plan_r2r_1d(30, NULL, NULL, FFTW_DHT, FFTW_WISDOM_ONLY);
    assert_true(plan && knows(48, FFTW_MEASURE));
    fftwf_destroy_plan(plan);
}

/* As a Fortran program reads: records of 256 columns, padded with blanks, and no line ends. */
static int next_in_records(void *cursor) {
    static int column;
    const char **next = cursor;
    if (++column <= 256) return !**next ? EOF : **next == '\n' ? ' ' : *(*next)++;
    *next += strcspn(*next, "\n") + 1;
    column = 0;
    return next_in_records(cursor);
}

static void wisdom_survives_fixed_records(void **state) {
    fftw_plan_with_nthreads(2);
    assert_true(plans(30030, FFTW_MEASURE));
    char *text = fftw_export_wisdom_to_string();
    fftw_forget_wisdom();
    assert_true(fftw_import_wisdom(next_in_records, (void *)&(const char *){text}) && knows(30030, FFTW_MEASURE));
    free(text);
}

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void fail_to_export(const void *path) {
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, 20});
    assert_false(fftw_export_wisdom_to_filename(path));
}

TERMS_TEST(a_file_is_replaced_whole_and_loses_nothing_of_others) {
    char folder[] = "wisdom-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    plans(48, FFTW_MEASURE);
    write_text("file", FROM_FFTW);
    in_child(fail_to_export, "file");
    assert_string_equal(read_text_file(t->context, "file", 1000), FROM_FFTW);
    assert_true(fftw_export_wisdom_to_filename("file") && fftw_export_wisdom_to_filename("file"));
    write_text("file", "(whorl-wisdom 2)");
    assert_true(fftw_export_wisdom_to_filename("file") && fftwf_export_wisdom_to_filename("file"));
    assert_string_equal(read_text_file(t->context, "file.old", 1000), FROM_FFTW);
    assert_string_equal(read_text_file(t->context, "file.old2", 1000), "(whorl-wisdom 2)");
    setenv("WHORL_ISA", "interpreter", 1);
    fftw_forget_wisdom();
    assert_true(plans(8, FFTW_ESTIMATE) && fftw_export_wisdom_to_filename("file"));
    unsetenv("WHORL_ISA");
    in_child(fail_to_export, "file");
    assert_false(fftw_export_wisdom_to_filename("missing/file"));
    fftw_forget_wisdom();
    assert_true(fftw_import_wisdom_from_filename("file") && knows(48, FFTW_MEASURE));
    assert_true(unlink("file") == 0 && unlink("file.old") == 0 && unlink("file.old2") == 0 && chdir("..") == 0);
    assert_int_equal(rmdir(folder), 0); /* so no draft is left */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(wisdom_serves_its_own_effort_and_lower_ones, start_afresh),
        cmocka_unit_test_setup(an_estimate_gets_what_was_measured_since, start_afresh),
        cmocka_unit_test_setup(importing_merges_and_a_refusal_changes_nothing, start_afresh),
        cmocka_unit_test_setup(one_stream_holds_both_precisions_and_more, start_afresh),
        cmocka_unit_test_setup(a_file_is_replaced_whole_and_loses_nothing_of_others, start_afresh),
        cmocka_unit_test_setup(wisdom_survives_fixed_records, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
