/* The geometry of distributed plans, with no MPI, on up to 100,000 ranks. */
#include "support.h"

#include "dist/decide.h"
#include "dist/schedule.h"
#include "formula/syntax.h"

typedef struct {
    whorl_problem problem;
    whorl_dist_options options;
    int ranks, exchanges;
    int64_t most_partners; /* in one exchange */
} Case;

static Task task_of(Terms *t, const Case *c, int64_t rank) {
    return task_read(t, &c->problem, sizeof c->problem, &c->options, sizeof c->options, rank, c->ranks);
}

static Course best_course(Terms *t, const Case *c) {
    Task task = task_of(t, c, 0);
    Description cluster = usual_cluster(t->context, 1);
    return courses_for(&task, &cluster).items[0];
}

static Schedule schedule_for(Terms *t, const Case *c, const Course *course, int64_t rank) {
    Task task = task_of(t, c, rank);
    return schedule_of(&task, course, NULL);
}

static int64_t elements_with(Messages messages, int64_t peer) {
    int64_t elements = 0;
    for (int i = 0; i < messages.count; i++)
        elements += peer < 0 || messages.items[i].peer == peer ? messages.items[i].elements : 0;
    return elements;
}

static const Case *current;
static int64_t current_rank;

/* Its messages hold all of its share, and a partner expects what it is sent. Memory grows with the partners alone. */
static void check_rank(Terms *t) {
    enum { FIXED_BYTES = 16 << 20, BYTES_FOR_A_MESSAGE = 1500 };
    const Case *c = current;
    Course course = best_course(t, c);
    assert_int_equal(course.legs.count - 1, c->exchanges);
    Schedule own = schedule_for(t, c, &course, current_rank);
    assert_in_range(t->context->arena.total, 0,
                    FIXED_BYTES + BYTES_FOR_A_MESSAGE * 2 * c->exchanges * c->most_partners);
    for (int e = 0; e < own.shipments.count; e++) {
        const Messages *sides = own.shipments.items[e].sides;
        assert_in_range(sides[SENDER].count, 0, c->most_partners);
        assert_int_equal(elements_with(sides[SENDER], -1), share_size(course.legs.items[e].exit, (Seat){current_rank}));
        assert_int_equal(elements_with(sides[RECEIVER], -1),
                         share_size(course.legs.items[e + 1].entry, (Seat){current_rank}));
        if (!sides[SENDER].count) continue;
        int64_t peer = sides[SENDER].items[random_below(sides[SENDER].count)].peer;
        assert_in_range(peer, 0, c->ranks - 1);
        Schedule theirs = schedule_for(t, c, &course, peer);
        assert_int_equal(elements_with(theirs.shipments.items[e].sides[RECEIVER], current_rank),
                         elements_with(sides[SENDER], peer));
    }
}

#define PAIRWISE .exchange = WHORL_PAIRWISE, .chunks = 1

static void large_machines_need_only_their_partners(void **state) {
    static const Case cases[] = {
        {{.n = {4000, 4000, 4000}},
         {{WHORL_GRID, .ranks = {400, 250}}, {WHORL_GRID, .ranks = {1, 400, 250}}, PAIRWISE},
         100000,
         2,
         400},
        {{WHORL_RDFT, .n = {4099, 3001, 5000}}, {{WHORL_ANY_SPREAD}, {WHORL_ANY_SPREAD}, PAIRWISE}, 99991, 2, 320},
        {{.n = {200000, 300007}}, {PAIRWISE}, 100000, 2, 100000},
        {{.n = {INT64_C(1) << 38}}, {PAIRWISE, .algorithm = WHORL_TRANSPOSING}, 30000, 3, 30000},
        {{.n = {INT64_C(1) << 36}},
         {.out = {WHORL_ANY_SPREAD}, PAIRWISE, .algorithm = WHORL_BINARY_EXCHANGE},
         65536,
         17,
         2},
    };
    for (current = cases; current < cases + LENGTH(cases); current++) {
        for (int i = 0; i < 3; i++) {
            current_rank = i == 2 ? random_below(current->ranks) : i * (current->ranks - 1);
            with_terms(check_rank);
        }
    }
}

TERMS_TEST(small_problems_leave_ranks_idle_and_slow_networks_halve) {
    Course tiny = best_course(t, &(Case){{.n = {64, 64}}, {{WHORL_ANY_SPREAD}, {WHORL_ANY_SPREAD}}, 64});
    assert_true(largest_share(tiny.legs.items[0].entry) > 64);
    Case few_each = {{.n = {1 << 18}}, {.out = {WHORL_ANY_SPREAD}, PAIRWISE}, 256}, many_each = few_each;
    many_each.problem.n[0] = INT64_C(1) << 32;
    assert_int_equal(best_course(t, &few_each).legs.count - 1, 9);
    assert_int_equal(best_course(t, &many_each).legs.count - 1, 2);
}

TERMS_TEST(every_course_is_the_problems_matrix_and_reads_back_as_itself) {
    static const char *const formulas[] = {"DFT(48)", "IDFT(6,10)", "RDFT(4,6,5)", "R(32,2)",
                                           "(DFT(4) x I(8)) * T(32,8) * (I(4) x DFT(8)) * L(32,4)"};
    for (int i = 0; i < 2 * LENGTH(formulas); i++) {
        Case c = {{.formula = formulas[i / 2]}, {PAIRWISE}, 4 - i % 2};
        Task task = task_of(t, &c, 0);
        Description cluster = usual_cluster(t->context, 1);
        Courses courses = courses_for(&task, &cluster);
        for (const Course *course = courses.items; course < courses.items + courses.count; course++) {
            const Term *term = course_term(t, course);
            assert_same_matrix(t, term, parsed(t, c.problem.formula));
            Course again = best_course(t, &(Case){{.formula = printed(t, term)}, .ranks = c.ranks});
            assert_int_equal(again.legs.count, course->legs.count);
        }
    }
}

static void shares_tile_the_array_and_name_their_owners(void **state) {
    enum { RANKS = 7, SIZE = 5 * 11 * 4 };
    const whorl_distribution all[] = {
        {0}, {WHORL_TRANSPOSED, 3}, {WHORL_GRID, .ranks = {2, 3}, {0, 2}}, {WHORL_GRID, .ranks = {0, 0, 7}, {0, 0, 1}}};
    for (const whorl_distribution *d = all; d < all + LENGTH(all); d++) {
        int holders[SIZE] = {0};
        for (int rank = 0; rank < RANKS; rank++) {
            whorl_share share;
            assert_int_equal(whorl_shares_of(&share, NULL, &(whorl_problem){.n = {5, 11, 4}}, &(whorl_dist_options){*d},
                                             rank, RANKS, NULL),
                             WHORL_OK);
            for (int64_t i = 0; i < share.elements; i++) {
                holders[whorl_share_index(&share, i)]++;
                assert_int_equal(whorl_share_owner(&share, whorl_share_index(&share, i)), rank);
                assert_in_range(whorl_share_offset(&share, i), 0, share.room - 1);
            }
        }
        for (int i = 0; i < SIZE; i++) assert_int_equal(holders[i], 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_machines_need_only_their_partners),
        cmocka_unit_test(small_problems_leave_ranks_idle_and_slow_networks_halve),
        cmocka_unit_test(every_course_is_the_problems_matrix_and_reads_back_as_itself),
        cmocka_unit_test(shares_tile_the_array_and_name_their_owners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
