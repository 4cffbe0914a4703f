#include "rules/setting.h"

#include "rules/dft.h"

enum { MOST_CROWDING = 64 }; /* no kernel has more rows */

int crowding_of(const Machine *machine, int64_t span_bytes) {
    const Cache *cache = &machine->cache[0];
    int64_t lines = min64((span_bytes & -span_bytes) / (cache->bytes / cache->ways), MOST_CROWDING);
    return 2 * lines > cache->ways ? (int)lines : 0;
}

int strip_crowding(const Term *columns, const Setting *setting) {
    enum { FEW_SETS = 4 };
    const Cache *cache = &setting->target->machine.cache[0];
    int64_t way = cache->bytes / cache->ways,
            row = columns->child[1]->rows * reals_in_an_element(columns->child[0]) * setting->target->real_bytes;
    int64_t sets = way / gcd(row, way), lines = min64(columns->child[0]->rows / sets, MOST_CROWDING);
    return (setting->in_crowding || setting->out_crowding) && setting->lanes == 1 && sets <= FEW_SETS &&
                   lines > cache->ways
               ? (int)lines
               : 0;
}

/* The nearest factor on one side that computes or is a buffer, or NULL. */
static const Term *neighbour(const Term *product, int64_t from, int direction) {
    for (int64_t i = from + direction; i >= 0 && i < product->count; i += direction)
        if (!term_is(product->child[i], IS_MOVE) || is_boundary(product->child[i])) return product->child[i];
    return NULL;
}

/* A pass that fetches its input ahead is what the stream tag becomes. */
static bool is_prefetched(const Term *product, int64_t child) {
    for (int64_t i = child + 1;
         i < product->count && term_is(product->child[i], IS_MOVE) && !is_boundary(product->child[i]); i++)
        if (is_streaming(product->child[i])) return true;
    return false;
}

/* Strips, or one kernel that follows its rows from end to end. */
static bool has_no_panels(const Term *pass) {
    return pass->kind == TERM_KRONECKER && pass->child[1]->kind == TERM_LANES && !has_panels(pass->child[1]);
}

static bool runs_in_place(const Term *before, const Term *after, const Setting *setting) {
    bool reads_input = !before || before->kind == TERM_OVERWRITE,
         writes_output = !after || after->kind == TERM_IN_PLACE;
    return (before && before->kind == TERM_IN_PLACE) || (setting->in_place && reads_input && writes_output);
}

static bool is_laid_out(const Term *tag) { return tag && tag->kind == TERM_BUFFER && tag->param[2] > tag->param[1]; }

/* Buffers are padded, so they never crowd. */
static void enter_product(const Term *product, int64_t child, Setting *setting) {
    bool computes = !term_is(product->child[child], IS_MOVE);
    const Term *before = computes ? neighbour(product, child, 1) : product,
               *after = computes ? neighbour(product, child, -1) : product;
    for (int64_t i = child - 1; i <= child + 1; i += 2)
        setting->is_real |= setting->in_kernel && i >= 0 && i < product->count && product->child[i]->kind == TERM_REAL;
    setting->in_place = runs_in_place(before, after, setting);
    bool is_far = setting->stream.bytes != 0;
    if (is_prefetched(product, child)) {
        setting->stream.bytes = 0;
        setting->in_panels = product->child[child]->lanes > 0 && !has_no_panels(product->child[child]);
    }
    if (before) setting->in_crowding = before->kind == TERM_IN_PLACE ? setting->out_crowding : 0;
    bool writes_output = after && child > 0 && product->child[child - 1]->kind == TERM_IN_PLACE;
    if (after && !writes_output) setting->out_crowding = 0;
    if (after) setting->output_is_spare = true;
    if (!is_far) return;
    /* A far array's rows are far apart wherever it lies, unless a rule has laid it out in panels. */
    setting->in_crowding = is_laid_out(before) ? 0 : (int)max64(setting->in_crowding, 1);
    setting->out_crowding = is_laid_out(after) ? 0 : (int)max64(setting->out_crowding, 1);
}

static int crowding_within(const Setting *setting, int crowding, int of_strip) {
    if (crowding && setting->in_panels) return of_strip || crowding == CROWDED_FAR_ROWS ? CROWDED_FAR_ROWS : FAR_ROWS;
    if (crowding && of_strip > crowding) return of_strip;
    return 2 * crowding > setting->target->machine.cache[0].ways ? crowding : 0;
}

static void enter_kronecker(const Term *kron, bool is_left, Setting *setting) {
    const Term *sibling = kron->child[is_left];
    int of_strip = is_left ? strip_crowding(kron, setting) : 0;
    if (sibling->kind == TERM_LANES && setting->lanes == 1)
        setting->lanes = (int)min64(sibling->lanes, 2 * vector_elements(setting->target));
    /* Left of a ⊗, a term's elements are not neighbours in memory. */
    if (setting->lanes > 1 || is_left) {
        setting->vec = 1;
        setting->stream.bytes = 0;
        setting->in_crowding = crowding_within(setting, setting->in_crowding, of_strip);
        setting->out_crowding = crowding_within(setting, setting->out_crowding, of_strip);
    } else if (setting->vec > 1 && !setting->in_panels) {
        setting->in_crowding = (int)ceiling_division(setting->in_crowding, sibling->rows & -sibling->rows);
        setting->out_crowding = (int)ceiling_division(setting->out_crowding, sibling->rows & -sibling->rows);
    }
}

FastMemory fast_memory_for(const Machine *machine, int64_t bytes, int64_t packet_bytes, int64_t array_bytes) {
    enum { MOST_SECOND_CACHES = 32 }; /* the part of a very large last cache that a core can count on */
    int64_t last_cache = min64(machine->cache[2].bytes, MOST_SECOND_CACHES * machine->cache[1].bytes);
    return (FastMemory){bytes, packet_bytes, array_bytes >= last_cache};
}

/* A DFT needs more room than its data if that crowds the cache's sets, or if it may become a padded convolution. */
static bool dft_exceeds(const Term *dft, const Setting *setting) {

    int64_t bytes = data_bytes(dft, setting->target), prime = largest_prime_factor(dft->rows);
    if (!is_short_prime(prime, setting) && needs_padding(prime - 1))
        return ARRAYS_IN_A_PADDED_STRIP * bytes > setting->stream.bytes;
    return bytes * (crowding_of(&setting->target->machine, bytes) == MOST_CROWDING ? 2 : 1) > setting->stream.bytes;
}

bool exceeds_fast_memory(const Term *term, const Setting *setting) {
    /* Up to so many times a cache, passes of short transforms find most of their data in it, and panels only cost. */
    enum { CACHES_WITHOUT_PANELS = 4 };
    if (!setting->stream.bytes) return false;
    if (is_dft(term)) return dft_exceeds(term, setting);
    if (term->kind == TERM_CONVOLUTION || term->kind == TERM_FIR)
        return true; /* what it becomes may be longer than it is */
    int64_t bytes = data_bytes(term, setting->target);
    if (term->kind == TERM_PRODUCT && (term->has_data || term->second.length))
        bytes = max64(bytes, term->widest * element_bytes(setting->target));
    if (bytes <= setting->stream.bytes) return false;
    bool is_strict = setting->memory_limit || setting->target->machine.local_store_bytes;
    if (is_strict || !has_children(term) || term->lanes || term_is(term, IS_BROKEN_DOWN) ||
        bytes > CACHES_WITHOUT_PANELS * setting->stream.bytes)
        return true;
    for (int64_t i = 0; i < term->count; i++)
        if (!term_is(term->child[i], IS_BROKEN_DOWN) && exceeds_fast_memory(term->child[i], setting)) return true;
    return false;
}

Setting setting_for(const Term *term, Setting setting) {
    if (setting.in_kernel && setting.vec == 1) setting.lanes = 1;
    if (setting.in_kernel || setting.vec == 1) setting.output_is_spare = false;
    if (setting.vec > 1) setting.is_real = false;
    bool is_narrowed = setting.vec == 1 && vector_elements(setting.target) > 1;
    if (setting.in_kernel || is_narrowed || !exceeds_fast_memory(term, &setting)) setting.stream.bytes = 0;
    if (!setting.stream.bytes) {
        setting.in_place = false;
        setting.stream = (FastMemory){.is_beyond_caches =
                                          setting.stream.is_beyond_caches && setting.in_panels && !setting.in_kernel};
    }
    if (setting.in_kernel) setting.in_crowding = setting.out_crowding = 0;
    if (setting.in_kernel) setting.in_panels = false;
    return setting;
}

/* A table or a second array is worked on by itself, whatever the lanes and panels of the data. */
static void enter_operand(const Term *body, Setting *setting) {
    const Machine *machine = &setting->target->machine;
    setting->vec = vector_elements(setting->target);
    setting->lanes = 1;
    setting->in_panels = setting->in_place = false;
    setting->output_is_spare = true;
    setting->in_crowding = setting->out_crowding =
        (int)max64(crowding_of(machine, bytes_out(body, setting->target)), 1);
    setting->stream = fast_memory_for(machine, fast_memory_bytes(machine), machine->packet_bytes,
                                      2 * data_bytes(body, setting->target));
}

/* The spectrum lies nowhere, and the transform's input side is passed twice. */
static void enter_around(Setting *setting) {
    setting->in_crowding = (int)max64(setting->in_crowding, setting->out_crowding);
    setting->out_crowding = 0;
    setting->output_is_spare = false;
}

Setting setting_inside(const Term *parent, int64_t child, Setting setting) {
    if (parent->kind == TERM_SECOND || (parent->kind == TERM_TABLE && parent->has_data && !setting.in_kernel))
        enter_operand(parent->child[0], &setting);
    if (parent->kind == TERM_AROUND) enter_around(&setting);
    if (parent->kind == TERM_KERNEL) setting.in_kernel = true;
    if (parent->kind == TERM_VEC && setting.lanes == 1)
        setting.vec = (int)min64(parent->param[0], vector_elements(setting.target));
    if (parent->kind == TERM_STREAM)
        setting.stream = fast_memory_for(&setting.target->machine, parent->param[0], parent->param[1],
                                         bytes_in(parent, setting.target) + bytes_out(parent, setting.target));
    if (parent->kind == TERM_PRODUCT) enter_product(parent, child, &setting);
    if (parent->kind == TERM_KRONECKER) enter_kronecker(parent, child == 0, &setting);
    return setting_for(parent->child[child], setting);
}

static uint64_t small_fields(const Setting *s) {
    uint64_t flags = (uint64_t)(s->in_panels << 5 | s->is_real << 4 | s->in_place << 3 |
                                s->stream.is_beyond_caches << 2 | s->in_kernel << 1 | s->output_is_spare);
    return flags << 32 | (uint64_t)(s->in_crowding << 24 | s->out_crowding << 16 | s->vec << 8 | s->lanes);
}

bool setting_equal(const Setting *a, const Setting *b) {
    return small_fields(a) == small_fields(b) && a->stream.bytes == b->stream.bytes &&
           a->stream.packet_bytes == b->stream.packet_bytes;
}

uint64_t setting_hash(const Setting *setting) {
    return hash_mix((uint64_t)setting->stream.bytes, small_fields(setting));
}
