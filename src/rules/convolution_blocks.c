/* A convolution block by block: from its definition, or by overlap-save or overlap-add. */
#include "rules/convolution_blocks.h"

#include "base/q15.h"
#include "rules/stream/stream.h"
#include "rules/stretches.h"

typedef struct {
    Sliding axes[MAX_FILTER_AXES];
    int rank;
} Axes;

static Axes axes_of(Context *context, const Term *term) {
    Axes a = {0};
    a.rank = axes_of_convolution(context, term, a.axes);
    return a;
}

static void if_few_products(const Term *term, const Setting *setting, Choices *choices) {
    enum { MOST_TAPS = 400 }; /* no machine is as quick with more as with a transform */
    bool has_no_rival = is_fixed_point(setting->target->real_bytes);
    if (term->kind == TERM_CONVOLUTION && (term->child[0]->rows <= MOST_TAPS || has_no_rival)) offer(choices, 0, 0);
}

/* The rows that an output row is made of are the channels of a bank along the last axis. */
static const Term *rows_from(Terms *t, const Term *term, const Sliding *axis, int rank, int64_t channels) {
    if (rank == 1)
        return bank(t, (BankForm){1, axis->count, term_is(term, TAKES_REAL)}, term->child[0], sliding_term(t, *axis));
    const Term *row = rows_from(t, term, axis + 1, rank - 1, channels * axis->taps);
    return block_by_block(t, row, *axis, 1, channels, row->columns / channels / axis->taps);
}

static const Term *from_definition(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    Axes a = axes_of(t->context, term);
    return rows_from(t, term, a.axes, a.rank, 1);
}

const Rule convolution_direct = {"direct-convolution", SUBJECT_ANY, if_few_products, from_definition};

/* A block has at least so many values, and this many times its overlap. The signal must have a few. */
enum { SHORTEST_BLOCK = 256, SHORTEST_SIDE = 64, LEAST_OVERLAPS = 4, FEWEST_BLOCKS = 3 };

static int64_t shortest_block(Sliding axis, int rank) {
    return max64(rank == 1 ? SHORTEST_BLOCK : SHORTEST_SIDE,
                 next_power_of_two((rank == 1 ? LEAST_OVERLAPS : LEAST_OVERLAPS - 1) * (axis.taps - 1)));
}

/* Up to here the direct sum was the quickest at every size that was timed, so planning tries no transform. */
bool has_few_taps(const Term *convolution, const Setting *setting) {
    enum { FEW_ON_A_LINE = 14, FEW_IN_A_BOX = 27, COMPLEX_TAP = 3 }; /* the last in real ones */
    int64_t taps = convolution->child[0]->rows, weight = term_is(convolution, TAKES_REAL) ? 1 : COMPLEX_TAP;
    return taps == 1 ||
           (!setting->exhaustive && weight * taps <= (convolution->count == 2 ? FEW_ON_A_LINE : FEW_IN_A_BOX));
}

/* Then one transform of the whole cannot win, and is not planned. */
bool has_many_blocks(Sliding axis) {
    enum { MANY = 32 };
    return axis.count > MANY * shortest_block(axis, 1);
}

/* Longer blocks than these save little overlap, and leave the first cache. The variant is the axis. With more than two
 * cut, the ends would take too many kernels. */
static void block_lengths(const Term *term, const Setting *setting, Choices *choices) {
    enum { LONGEST_RATIO = 8, LONGEST_RATIO_OF_A_SIDE = 2, MOST_AXES_CUT = 2 };
    Axes a = axes_of(choices->context, term);
    if (a.rank > 1 && is_gpu(&setting->target->machine)) return; /* each end of each axis would be a launch */
    for (int i = 0; i < a.rank && i < MOST_AXES_CUT && !has_few_taps(term, setting) && !choices->list.count; i++) {
        int64_t shortest = shortest_block(a.axes[i], a.rank),
                longest = shortest * (a.rank == 1 ? LONGEST_RATIO : LONGEST_RATIO_OF_A_SIDE);
        for (int64_t n = shortest; n <= longest && FEWEST_BLOCKS * (n - a.axes[i].taps) < a.axes[i].count; n *= 2)
            offer(choices, n, (unsigned)i);
    }
}

/* Blocks start on whole vectors. */
static int64_t block_hop(int64_t length, int64_t taps, int64_t vector) {
    int64_t hop = length - taps + 1;
    return hop > 4 * vector ? hop - hop % vector : hop;
}

/* Overlapping frames of the input each give their valid outputs. */
static const Term *overlap_save(Terms *t, const Term *term, const Setting *setting, Choice block) {
    Axes a = axes_of(t->context, term);
    int cut = (int)block.variant;
    Sliding axis = a.axes[cut];
    int64_t outputs = block_hop(block.value, axis.taps, cut == a.rank - 1 ? 2 * setting->vec : 1), outer = 1,
            outer_count = 1;
    for (int i = 0; i < cut; i++) {
        outer *= a.axes[i].length;
        outer_count *= a.axes[i].count;
    }
    int64_t inner = 1, inner_count = 1;
    for (int i = cut + 1; i < a.rank; i++) {
        inner *= a.axes[i].length;
        inner_count *= a.axes[i].count;
    }
    a.axes[cut] = valid_sliding(outputs, axis.taps, 1);
    const Term *each =
        PRODUCT(t, exchanged(t, outer_count, outputs, inner_count), convolution_on(t, term->child[0], a.axes, a.rank));
    const Term *all = PRODUCT(t, exchanged(t, axis.count, outer_count, inner_count),
                              block_by_block(t, each, axis, outputs, outer, inner));
    /* The tags reach down to the innermost blocks, which must then need no panels of their own. */
    int64_t room = setting->stream.bytes, tile = a.rank == 1 ? block.value : 2 * block.value * block.value;
    bool fetches = room && a.rank <= 2 && data_bytes(term, setting->target) > room &&
                   tile * element_bytes(setting->target) <= room;
    return fetches ? PRODUCT(t, fetched(t, term->rows), all, fetched(t, term->columns)) : all;
}

const Rule convolution_overlap_save = {"overlap-save", SUBJECT_ANY, block_lengths, overlap_save};

/* It takes one more trip than overlap-save, so only timing could prefer it. */
static void lengths_if_exhaustive(const Term *term, const Setting *setting, Choices *choices) {
    Axes a = axes_of(choices->context, term);
    if (setting->exhaustive && a.rank == 1 && a.axes->border == BORDER_ZERO && a.axes->taps > 1)
        block_lengths(term, setting, choices);
}

/* Blocks of the input each give their full outputs, which overlap and are added. */
static const Term *overlap_add(Terms *t, const Term *term, const Setting *setting, Choice block) {
    Sliding axis = *axes_of(t->context, term).axes;
    int64_t hop = block_hop(block.value, axis.taps, 2 * setting->vec), count = ceiling_division(axis.length, hop);
    Sliding full = sliding_for(t->context, MODE_FULL, hop, axis.taps);
    const Term *sums = overlap_added(t, frames(t, count, full.count, hop), term_is(term, TAKES_REAL));
    return PRODUCT(t, window(t, axis.count, sums->rows, axis.start + axis.taps - 1), sums,
                   kron(t, identity(t, count), convolution_on(t, term->child[0], &full, 1)),
                   window(t, count * hop, axis.length, 0));
}

const Rule convolution_overlap_add = {"overlap-add", SUBJECT_ANY, lengths_if_exhaustive, overlap_add};
