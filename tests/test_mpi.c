/* Distributed plans against serial ones, on however many ranks mpirun starts. All ranks draw the same random numbers.
 * Messages are counted through MPI's profiling interface. */
#include "support.h"

#include "base/integers.h"
#include "base/text.h"
#include "whorl_mpi.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int me, ranks, round_number;
static whorl_dist_traffic counted;

static void count_message(int peer, int items, MPI_Datatype type, MPI_Comm comm) {
    int rank = 0;
    MPI_Count bytes = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Type_size_x(type, &bytes);
    counted.messages += peer != rank && items;
    counted.bytes += peer != rank ? items * bytes : 0;
}

WHORL_API int MPI_Isend(const void *buf, int items, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                        MPI_Request *request) { // NOLINT: each MPI names these otherwise
    count_message(dest, items, datatype, comm);
    return PMPI_Isend(buf, items, datatype, dest, tag, comm, request);
}

WHORL_API int MPI_Ialltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                            MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request) {
    int size = 0;
    MPI_Comm_size(comm, &size);
    for (int peer = 0; peer < size; peer++) count_message(peer, sendcount, sendtype, comm);
    counted.exchanges++;
    return PMPI_Ialltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, request);
}

WHORL_API int MPI_Ialltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                             const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const int rdispls[],
                             const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request) {
    int size = 0;
    MPI_Comm_size(comm, &size);
    for (int peer = 0; peer < size; peer++) count_message(peer, sendcounts[peer], sendtypes[peer], comm);
    counted.exchanges++;
    return PMPI_Ialltoallw(sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls, recvtypes, comm,
                           request);
}

static whorl_dist_plan *dist_plan_of(const whorl_problem *problem, const whorl_dist_options *options) {
    whorl_dist_plan *plan = NULL;
    whorl_error error;
    if (whorl_mpi_plan_create(&plan, problem, options, MPI_COMM_WORLD, &error))
        fail_msg("round %d: %s", round_number, error.message);
    return plan;
}

static int64_t whole_size(const whorl_share *share) {
    int64_t size = 1;
    for (int a = 0; a < share->axes; a++) size *= share->n[a];
    return size;
}

static size_t item_bytes(const whorl_share *share, whorl_type type) {
    return (size_t)(type == WHORL_F32 ? 4 : 8) * (share->is_real ? 1 : 2);
}

static double real_at(const char *item, whorl_type type, int part) {
    return type == WHORL_F32 ? ((const float *)(const void *)item)[part] : ((const double *)(const void *)item)[part];
}

/* Runs it twice on guarded arrays, and compares the result with the serial plan's, and the messages with the plan's. */
static void check(Context *context, whorl_problem problem, const whorl_dist_options *options) {
    whorl_dist_plan *plan = dist_plan_of(&problem, options);
    const whorl_share *in = whorl_dist_share(plan, false), *out = whorl_dist_share(plan, true);
    size_t in_item = item_bytes(in, problem.type), out_item = item_bytes(out, problem.type);
    char *x = NEW(context, char, whole_size(in) * (int64_t)in_item),
         *y = NEW(context, char, whole_size(out) * (int64_t)out_item);
    for (int64_t i = 0; i < whole_size(in) * (in->is_real ? 1 : 2); i++) {
        if (problem.type == WHORL_F32) ((float *)(void *)x)[i] = (float)random_real();
        if (problem.type == WHORL_F64) ((double *)(void *)x)[i] = random_real();
    }
    size_t bytes[] = {(size_t)in->room * in_item, (size_t)out->room * out_item};
    Guarded arrays[] = {guarded_create(problem.in_place && bytes[1] > bytes[0] ? bytes[1] : bytes[0], true),
                        guarded_create(bytes[1], true)};
    char *from = arrays[0].bytes, *to = arrays[!problem.in_place].bytes;
    for (int run = 0; run < 2; run++) {
        for (int64_t i = 0; i < in->elements; i++)
            memcpy(from + whorl_share_offset(in, i) * in_item, x + whorl_share_index(in, i) * in_item, in_item);
        counted = (whorl_dist_traffic){0};
        assert_int_equal(whorl_dist_execute(plan, from, to), WHORL_OK);
    }
    for (int64_t i = 0; i < in->elements && !problem.in_place && !problem.destroy_input; i++)
        assert_memory_equal(from + whorl_share_offset(in, i) * in_item, x + whorl_share_index(in, i) * in_item,
                            in_item);
    assert_int_equal(counted.messages, whorl_dist_plan_traffic(plan).messages);
    assert_int_equal(counted.bytes, whorl_dist_plan_traffic(plan).bytes);
    problem.in_place = false;
    problem.effort = WHORL_ESTIMATE;
    problem.wisdom = WHORL_USE_WISDOM;
    whorl_plan *serial = plan_of(problem);
    whorl_execute(serial, x, y);
    whorl_plan_destroy(serial);
    double sums[3] = {0, 0, (double)out->elements};
    for (int64_t i = 0; i < out->elements; i++) {
        int64_t index = whorl_share_index(out, i);
        assert_true(out->rank_stride[0] < 0 || whorl_share_owner(out, index) == me);
        for (int part = 0; part < 2 - out->is_real; part++) {
            double exact = real_at(y + index * out_item, problem.type, part);
            sums[0] += pow(real_at(to + whorl_share_offset(out, i) * out_item, problem.type, part) - exact, 2);
            sums[1] += exact * exact;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, LENGTH(sums), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(sums[2], whole_size(out));
    if (!(sqrt(sums[0]) <= 2 * dft_tolerance(problem.type == WHORL_F32 ? 4 : 8, whole_size(out)) * sqrt(sums[1])))
        fail_msg("round %d is wrong by %g: %s", round_number, sqrt(sums[0] / sums[1]), whorl_dist_formula(plan));
    for (int i = 0; i < 2; i++) guarded_destroy(arrays[i]);
    whorl_dist_destroy(plan);
}

/* Cuts the array in two again and again, so the bricks are no grid, and some are empty. */
static void cut_bricks(whorl_distribution *d, whorl_distribution box, int axes, int first_rank, int count) {
    if (count == 1) {
        if (first_rank == me) *d = box;
        return;
    }
    int axis = (int)random_below(axes), few = 1 + (int)random_below(count - 1);
    whorl_distribution rest = box;
    box.count[axis] = random_below(box.count[axis] + 1);
    rest.first[axis] += box.count[axis];
    rest.count[axis] -= box.count[axis];
    cut_bricks(d, box, axes, first_rank, few);
    cut_bricks(d, rest, axes, first_rank + few, count - few);
}

static void draw_distribution(const whorl_problem *problem, whorl_dist_options *options, bool is_output) {
    whorl_distribution *d = is_output ? &options->out : &options->in;
    whorl_share shares[2];
    assert_int_equal(whorl_shares_of(&shares[0], &shares[1], problem, NULL, me, ranks, NULL), WHORL_OK);
    const whorl_share *share = &shares[is_output];
    whorl_distribution box = {WHORL_BRICKS};
    memcpy(box.count, share->n, sizeof box.count);
    d->spread = (whorl_spread)random_below(WHORL_ANY_SPREAD + 1);
    if (d->spread == WHORL_BRICKS) cut_bricks(d, box, share->axes, 0, ranks);
    for (int64_t i = 0, left = ranks; d->spread == WHORL_GRID && i < 2; i++) {
        int axis = (int)random_below(share->axes);
        left /= d->ranks[axis] = random_below(2) ? left : 1 + random_below(left);
        d->block[axis] = random_below(2) * random_below(4);
    }
    if (d->spread == WHORL_TRANSPOSED || d->spread == WHORL_ANY_SPREAD || random_below(3)) return;
    bool is_reversed = random_below(2);
    for (int64_t i = 0, stride = 1 + random_below(2); i < share->axes; i++) {
        int64_t axis = is_reversed ? i : share->axes - 1 - i;
        d->stride[axis] = stride;
        stride *= share->n[axis] + random_below(2);
    }
}

static whorl_dist_options random_options(const whorl_problem *problem) {
    whorl_dist_options options = {0};
    options.exchange = (whorl_exchange)random_below(WHORL_SHARED + 1);
    options.algorithm = (whorl_algorithm)random_below(WHORL_BINARY_EXCHANGE + 1);
    options.chunks = (int)random_below(4);
    options.node_ranks = (int)(random_below(2) * random_below(4));
    draw_distribution(problem, &options, false);
    draw_distribution(problem, &options, true);
    return options;
}

static void one_random_problem(Terms *t) {
    whorl_problem problem = {.type = (whorl_type)random_below(2)};
    int rank = 1 + (int)random_below(4), sort = (int)random_below(5);
    for (int a = 0; a < rank; a++) {
        problem.n[a] = random_below(2) ? 1 + random_below(rank == 1 ? 900 : 40 / rank)
                                       : ranks * (1 + random_below(rank == 1 ? 6 : 2)) << (rank == 1 ? 4 : 0);
        problem.kinds[a] = sort == 4 ? WHORL_COPY
                           : random_below(4) && sort < 3
                               ? (whorl_kind)random_below(2)
                               : (whorl_kind)(WHORL_R2HC + random_below(WHORL_MDCT - WHORL_R2HC));
        if (problem.n[a] == 1 && problem.kinds[a] == WHORL_DCT1) problem.n[a]++;
    }
    if (sort == 1 || sort == 2)
        problem.kinds[random_below(3) ? rank - 1 : random_below(rank)] = sort == 1 ? WHORL_RDFT : WHORL_IRDFT;
    if (random_below(4) == 0) problem.batch[0] = 1 + random_below(9);
    problem.norm = (whorl_norm)(random_below(2) * random_below(3));
    problem.in_place = random_below(3) == 0;
    problem.destroy_input = random_below(2);
    problem.threads = round_number % 8 ? 1 : 2;
    problem.exact_threads = true;
    whorl_dist_options options = random_options(&problem);
    check(t->context, problem, &options);
}

static void random_problems_agree_with_the_serial_result(void **state) {
    const char *first = getenv("WHORL_TEST_FIRST");
    for (round_number = first ? (int)strtol(first, NULL, 10) : 0; round_number < test_rounds(150); round_number++) {
        random_seed((uint64_t)round_number + 1000000 * (uint64_t)ranks);
        with_terms(one_random_problem);
    }
}

TERMS_TEST(any_formula_gets_distributions) {
    static const char *const formulas[] = {
        "(DFT(12) x I(16)) * T(192,16) * (I(12) x DFT(16)) * L(192,12)",
        "B = matrix([1,1],[1,-1]); product(i = 0..6, I(2^i) x B x I(2^(6-i)))",
        "IDFT(240) * diag(i = 0..239, w(7, i*i)) * DFT(240)",
        "IRDFT(10,14) * (ramp(10,9) x chirp(8,5)) * RDFT(10,14)",
        "DCT2(9) x DST3(8) x I(3)",
        "DFT(6) x DCT2(10)",
        "R(243,3) * J(243) * trunc(243,250)",
        "dsum(DFT(8), I(4)) x rotate(12,5) x DFT(1)",
        "L(60,4) * (T(20,5) x I(3)) * L(60,6)",
        "RDFT(1)",
    };
    for (round_number = 0; round_number < 4 * LENGTH(formulas); round_number++) {
        whorl_problem problem = {.formula = formulas[round_number / 4], .batch = {round_number % 4 == 3 ? 3 : 0}};
        whorl_dist_options options = random_options(&problem);
        check(t->context, problem, round_number % 4 ? &options : NULL);
    }
    const char *written = formatted(
        t->context, "P = %d; dist(P, cyclic(96,P) * (DFT(8) x cyclic(12,P,2)) * (block(8,P) x DFT(12)))", ranks);
    check(t->context, (whorl_problem){.formula = written}, NULL);
}

/* Each all-to-all sends every other rank an equal part of this one's share. */
static void check_counts(Context *context, whorl_problem problem, whorl_distribution in, whorl_distribution out,
                         int exchanges) {
    int64_t part = problem.n[0] * (problem.n[1] ? problem.n[1] : 1) * 16 / ranks / ranks;
    for (whorl_exchange exchange = WHORL_ALL_TO_ALL; exchange <= WHORL_PAIRWISE; exchange++) {
        check(context, problem, &(whorl_dist_options){in, out, exchange, WHORL_TRANSPOSING, 1});
        assert_int_equal(counted.exchanges, exchange == WHORL_ALL_TO_ALL && ranks > 1 ? exchanges : 0);
        assert_int_equal(counted.messages, exchanges * (ranks - 1));
        assert_int_equal(counted.bytes, part * exchanges * (ranks - 1));
    }
}

TERMS_TEST(there_are_no_more_messages_than_the_algorithms_need) {
    const whorl_distribution slabs = {0}, transposed = {WHORL_TRANSPOSED}, cyclic = {WHORL_GRID, .ranks = {ranks}, {1}},
                             block_cyclic = {WHORL_GRID, .ranks = {ranks}, {4}};
    whorl_problem line = {.n = {192 * 384}}, plane = {.n = {192, 240}};
    for (line.kind = WHORL_DFT; line.kind <= WHORL_IDFT; line.kind++) {
        check_counts(t->context, line, slabs, slabs, 3);
        check_counts(t->context, line, slabs, transposed, 2);
        check_counts(t->context, line, transposed, slabs, 2);
        check_counts(t->context, line, block_cyclic, slabs, 2);
        check_counts(t->context, line, slabs, cyclic, 2);
        check_counts(t->context, line, cyclic, block_cyclic, 1);
        check_counts(t->context, line, block_cyclic, transposed, 1);
        check_counts(t->context, line, transposed, transposed, 1);
    }
    const whorl_distribution long_blocks = {WHORL_GRID, .ranks = {ranks}, {192 * 4 / ranks}};
    if (ranks == 4) check_counts(t->context, (whorl_problem){.n = {192 * 384}}, long_blocks, long_blocks, 2);
    check_counts(t->context, plane, slabs, slabs, 2);
    check_counts(t->context, plane, slabs, transposed, 1);
    check(t->context, plane, &(whorl_dist_options){.exchange = WHORL_PAIRWISE, .chunks = 3});
    assert_int_equal(counted.messages, 2 * 3 * (ranks - 1));
    check(t->context, plane, &(whorl_dist_options){.exchange = WHORL_SHARED});
    assert_int_equal(counted.messages, 0);
}

TERMS_TEST(pencils_talk_within_rows_and_columns_and_halves_to_one_partner) {
    if (ranks >= 4 && ranks % 2 == 0) {
        whorl_dist_options pencils = {{WHORL_GRID, .ranks = {ranks / 2, 2}},
                                      {WHORL_GRID, .ranks = {1, ranks / 2, 2}},
                                      WHORL_ALL_TO_ALL,
                                      .chunks = 1};
        check(t->context, (whorl_problem){.n = {48, 48, 48}}, &pencils);
        assert_int_equal(counted.messages, 1 + ranks / 2 - 1);
        pencils.exchange = WHORL_SHARED;
        pencils.node_ranks = 2;
        check(t->context, (whorl_problem){.n = {48, 48, 48}}, &pencils);
        assert_int_equal(counted.messages, ranks / 2 - 1);
    }
    if (ranks < 2 || !is_power_of_two(ranks)) return;
    enum { N = 1 << 16 };
    check(t->context, (whorl_problem){.n = {N}},
          &(whorl_dist_options){.out = {WHORL_ANY_SPREAD}, WHORL_PAIRWISE, WHORL_BINARY_EXCHANGE, 1});
    assert_int_equal(counted.messages, __builtin_ctz(ranks) + 1);
    assert_int_equal(counted.bytes, counted.messages * N * 16 / ranks / 2);
}

/* Its spectra are backwards. */
static int own_dft(whorl_kind kind, int64_t n, int64_t rows, const void *in, void *out, void *calls) {
    whorl_plan *plan =
        plan_of((whorl_problem){kind, .n = {n}, .batch = {rows}, .out_stride = {-1}, .out_distance = {n}});
    whorl_execute(plan, in, (double *)out + 2 * (n - 1));
    whorl_plan_destroy(plan);
    return ++*(int *)calls < 0;
}

static void own_order(whorl_kind kind, int64_t n, int64_t *frequencies, void *calls) {
    for (int64_t i = 0; i < n; i++) frequencies[i] = n - 1 - i;
}

TERMS_TEST(the_local_transform_may_be_the_callers) {
    int calls = 0;
    whorl_dist_options options = {.local_dft = own_dft, own_order, &calls};
    check(t->context, (whorl_problem){.n = {7200}}, &options);
    check(t->context, (whorl_problem){WHORL_IRDFT, .n = {16, 24, 10}}, &options);
    assert_true(calls >= 4 || me > 0);
    whorl_dist_plan *plan = dist_plan_of(&(whorl_problem){.n = {8, 8}, .in_place = true}, &options);
    double x[128] = {0};
    calls = me == 0 ? -100 : 0;
    assert_int_equal(whorl_dist_execute(plan, x, x), WHORL_INVALID);
    whorl_dist_destroy(plan);
}

static void check_refusal(whorl_problem problem, whorl_dist_options options, const char *cause) {
    whorl_dist_plan *plan = NULL;
    whorl_error error;
    assert_int_not_equal(whorl_mpi_plan_create(&plan, &problem, &options, MPI_COMM_WORLD, &error), WHORL_OK);
    if (plan || !strstr(error.message, cause)) fail_msg("%s", error.message);
}

static void a_fault_on_one_rank_is_an_error_on_all(void **state) {
    bool is_odd = me == ranks - 1;
    const whorl_problem square = {.n = {16, 16}};
    const whorl_dist_options none = {0};
    check_refusal((whorl_problem){.n = {is_odd ? -1 : 16}}, none, ranks > 1 ? "on rank" : "positive");
    check_refusal(square, (whorl_dist_options){{WHORL_GRID, .ranks = {ranks, 2}}}, "needs");
    check_refusal(square, (whorl_dist_options){{WHORL_BRICKS, .count = {is_odd ? 15 : 0, 16}}}, "do not cover");
    check_refusal(square, (whorl_dist_options){.out.stride = {me > 0 ? 16 : 1, 1}}, "overlap");
    check_refusal(square, (whorl_dist_options){.in.stride = {16}}, "stride");
    check_refusal(square, (whorl_dist_options){.in.ranks = {1}}, "WHORL_GRID");

    whorl_dist_plan *plan = dist_plan_of(&square, NULL);
    double x[512] = {0}, y[512];
    assert_int_equal(whorl_dist_execute(plan, x, is_odd ? NULL : y), WHORL_INVALID);
    whorl_dist_destroy(plan);
    if (ranks == 1) return;
    check_refusal((whorl_problem){.n = {1 << 20, 1 << 20}}, none, "memory");
    check_refusal((whorl_problem){.n = {16, 16 + is_odd}}, none, "differ in the transform");
    check_refusal((whorl_problem){.type = is_odd, .n = {16}}, none, "differ in the type");
    check_refusal(square, (whorl_dist_options){.out.spread = is_odd}, "differ in the distributions");
    check_refusal(square, (whorl_dist_options){{WHORL_BRICKS, .count = {16, 16}}}, "overlap");
}

static void the_helpers_move_arrays(void **state) {
    enum { ROWS = 27, COLUMNS = 9, N = ROWS * COLUMNS };
    double whole[N], part[N], other[N];
    for (int i = 0; i < N; i++) whole[i] = i;
    const whorl_array matrix = {.is_real = true, {ROWS, COLUMNS}}, turned = {.is_real = true, {COLUMNS, ROWS}},
                      line = {.is_real = true, {N}};
    const whorl_distribution cyclic = {WHORL_GRID, .ranks = {ranks}, {2}};
    MPI_Comm all = MPI_COMM_WORLD;
    assert_int_equal(whorl_mpi_scatter(&matrix, ranks - 1, whole, &cyclic, part, all, NULL), WHORL_OK);
    assert_true(part[0] == 2 * COLUMNS * me);
    assert_int_equal(whorl_mpi_redistribute(&matrix, &cyclic, part, NULL, other, all, NULL), WHORL_OK);
    assert_int_equal(whorl_mpi_transpose(&matrix, other, other, all, NULL), WHORL_OK);
    assert_int_equal(whorl_mpi_gather(&turned, NULL, other, 0, part, all, NULL), WHORL_OK);
    for (int i = 0; i < N && me == 0; i++) assert_int_equal(part[i], i % ROWS * COLUMNS + i / ROWS);
    assert_int_equal(whorl_mpi_scatter(&line, 0, whole, NULL, part, all, NULL), WHORL_OK);
    assert_int_equal(whorl_mpi_reverse_digits(&line, 3, NULL, part, other, all, NULL), WHORL_OK);
    assert_int_equal(whorl_mpi_gather(&line, NULL, other, 0, part, all, NULL), WHORL_OK);
    assert_true(me > 0 || (part[1] == 81 && part[3 + 2 * 81] == 27 + 2 && part[N - 1] == N - 1));
    assert_int_equal(whorl_mpi_transpose(&line, part, other, all, NULL), WHORL_INVALID);
    assert_int_equal(whorl_mpi_gather(&line, NULL, other, me == 1 ? -1 : 0, part, all, NULL), ranks > 1);
    assert_int_equal(whorl_mpi_scatter(&line, ranks, whole, NULL, part, all, NULL), WHORL_INVALID);
}

TERMS_TEST(a_tuned_plan_comes_back_from_one_ranks_wisdom) {
    whorl_problem problem = {.n = {48, 40}, .effort = WHORL_MEASURE, .wisdom = WHORL_ADD_WISDOM, .time_limit = 0.01};
    whorl_dist_destroy(dist_plan_of(&problem, &(whorl_dist_options){.exchange = WHORL_ALL_TO_ALL, .chunks = 4}));
    problem.wisdom = WHORL_ONLY_WISDOM;
    check_refusal(problem, (whorl_dist_options){0}, "no wisdom");
    problem.wisdom = WHORL_ADD_WISDOM;
    whorl_dist_plan *tuned = dist_plan_of(&problem, NULL);
    assert_int_equal(whorl_mpi_wisdom_gather(WHORL_BOTH, MPI_COMM_WORLD), WHORL_OK);
    char *text = NULL;
    whorl_wisdom_export(WHORL_BOTH, &text, NULL);
    whorl_wisdom_forget(WHORL_BOTH);
    problem.wisdom = WHORL_ONLY_WISDOM;
    check_refusal(problem, (whorl_dist_options){0}, "no wisdom");
    assert_true(me > 0 || whorl_wisdom_import(WHORL_BOTH, text, NULL) == WHORL_OK);
    assert_int_equal(whorl_mpi_wisdom_broadcast(WHORL_BOTH, MPI_COMM_WORLD), WHORL_OK);
    whorl_dist_plan *recalled = dist_plan_of(&problem, NULL);
    assert_string_equal(whorl_dist_formula(recalled), whorl_dist_formula(tuned));
    assert_true(whorl_dist_cost(recalled).additions > 0 || me > 0);
    check(t->context, problem, NULL);
    whorl_dist_destroy(tuned);
    whorl_dist_destroy(recalled);
    free(text);
}

TERMS_TEST(shares_beyond_the_caches) {
    const whorl_problem problems[] = {{.n = {1 << 20}},
                                      {WHORL_IDFT, WHORL_F32, .n = {999 * 1001}, .in_place = true},
                                      {WHORL_RDFT, .n = {100, 90, 110}},
                                      {WHORL_IRDFT, .n = {750, 1000}, .threads = 2}};
    for (round_number = 0; round_number < 2 * LENGTH(problems); round_number++)
        check(t->context, problems[round_number / 2],
              &(whorl_dist_options){.out.spread = round_number / 2 % 2,
                                    .exchange = round_number % 2 ? WHORL_PAIRWISE : WHORL_SHARED});
}

/* Untouched pages of the sender's take no memory. */
static void a_message_over_2_gib_arrives(void **state) {
    const int64_t n = (INT64_C(1) << 29) + 1000;
    float *array = calloc((size_t)n, sizeof(float));
    whorl_dist_options options = {{WHORL_SLABS, n}, {WHORL_BRICKS, .count = {me == 1 ? n : 0}}, WHORL_PAIRWISE};
    whorl_dist_plan *plan =
        dist_plan_of(&(whorl_problem){WHORL_COPY, WHORL_F32, .n = {n}, .input = WHORL_REAL}, &options);
    if (me == 0) array[0] = array[n - 1] = 7;
    assert_int_equal(whorl_dist_execute(plan, me == 0 ? array : NULL, me == 1 ? array : NULL), WHORL_OK);
    assert_true(array[0] == 7 && array[n - 2] == 0 && array[n - 1] == 7 && (me > 0 || counted.bytes == 4 * n));
    whorl_dist_destroy(plan);
    free(array);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_agree_with_the_serial_result),
        cmocka_unit_test(any_formula_gets_distributions),
        cmocka_unit_test(there_are_no_more_messages_than_the_algorithms_need),
        cmocka_unit_test(pencils_talk_within_rows_and_columns_and_halves_to_one_partner),
        cmocka_unit_test(the_local_transform_may_be_the_callers),
        cmocka_unit_test(a_fault_on_one_rank_is_an_error_on_all),
        cmocka_unit_test(the_helpers_move_arrays),
        cmocka_unit_test(a_tuned_plan_comes_back_from_one_ranks_wisdom),
        cmocka_unit_test(shares_beyond_the_caches),
        cmocka_unit_test(a_message_over_2_gib_arrives),
    };
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* the other ranks would wait for ever */
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (count > 1) cmocka_set_test_filter(words[1]);
    if (count == 1) cmocka_set_skip_filter("*2_gib*");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
