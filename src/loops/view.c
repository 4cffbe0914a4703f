#include "loops/view.h"

#include "base/integers.h"
#include "formula/selection.h"

#include <string.h>

/* Replaces the digits from first up to end. */
static void splice(Context *context, View *view, int first, int end, const Digit *digits, int count) {
    Digit *result = NEW(context, Digit, view->digit_count - (end - first) + count);
    int used = 0;
    for (int i = 0; i < view->digit_count - (end - first) + count; i++) {
        Digit digit = i < first           ? view->digits[i]
                      : i < first + count ? digits[i - first]
                                          : view->digits[i - first - count + end];
        if (digit.size > 1) result[used++] = digit;
    }
    view->digits = result;
    view->digit_count = used;
}

static bool continues(Digit high, Digit low) { return stride_equal(high.stride, stride_times(low.stride, low.size)); }

static void coalesce(Context *context, View *view) {
    for (int i = view->digit_count - 1; i > 0; i--) {
        Digit high = view->digits[i - 1], low = view->digits[i];
        if (continues(high, low)) splice(context, view, i - 1, i + 1, &(Digit){high.size * low.size, low.stride}, 1);
    }
}

View view_create(Context *context, const Nest *nest, const Digit *digits, int count) {
    View view = {.loops = NEW(context, LoopStride, nest->depth)};
    splice(context, &view, 0, 0, digits, count);
    coalesce(context, &view);
    return view;
}

static int64_t length_of(const Digit *digits, int count) {
    int64_t length = 1;
    for (int i = 0; i < count; i++) length *= digits[i].size;
    return length;
}

int64_t view_length(const View *view) { return length_of(view->digits, view->digit_count) - view->is_short; }

bool view_equal(const View *a, const View *b, const Nest *nest) {
    if (a->map != b->map || !stride_equal(a->origin, b->origin) || !stride_equal(a->lane, b->lane)) return false;
    if (a->is_folded != b->is_folded || a->is_short != b->is_short) return false;
    if (a->is_real != b->is_real || !stride_equal(a->imaginary, b->imaginary)) return false;
    if (memcmp(a->loops, b->loops, (size_t)nest->depth * sizeof *a->loops) != 0) return false;
    int i = a->digit_count, j = b->digit_count;
    while (i > 0 && j > 0) { /* compares runs of digits that continue each other, however they are split */
        Digit x = a->digits[--i], y = b->digits[--j];
        while (i > 0 && continues(a->digits[i - 1], x)) x.size *= a->digits[--i].size;
        while (j > 0 && continues(b->digits[j - 1], y)) y.size *= b->digits[--j].size;
        if (x.size != y.size || !stride_equal(x.stride, y.stride)) return false;
    }
    return i == j;
}

static Stride *places_of(Context *context, const Digit *digits, int count, Stride origin) {
    Stride *places = NEW(context, Stride, length_of(digits, count));
    places[0] = origin;
    int64_t done = 1;
    for (int d = count - 1; d >= 0; done *= digits[d--].size)
        for (int64_t i = done; i < done * digits[d].size; i++)
            places[i] = stride_sum(places[i - done], digits[d].stride);
    return places;
}

Stride *view_places(Context *context, const View *view) {
    return places_of(context, view->digits, view->digit_count, view->origin);
}

/* The keys that the old map is read at, for each setting of what lies outside the digits being replaced. */
typedef struct {
    int64_t *keys, count;
} OuterKeys;

/* Gives one more digit, loop or lane index a place of its own in the new map, whose rows have the given length. */
static void renumber(Context *context, OuterKeys *outer, int64_t row, int64_t size, Stride *step, Stride *back) {
    if (step->key == 0) return;
    int64_t *keys = NEW(context, int64_t, checked_product(context, outer->count, size));
    for (int64_t i = 0; i < size; i++)
        for (int64_t k = 0; k < outer->count; k++)
            keys[i * outer->count + k] = outer->keys[k] + i * step->key - (back && i == size - 1 ? back->key : 0);
    step->key = checked_product(context, outer->count, row);
    if (back) back->key = 0;
    *outer = (OuterKeys){keys, outer->count * size};
}

static OuterKeys renumber_outside(Context *context, const Nest *nest, View *view, int first, int end, int64_t row) {
    OuterKeys outer = {COPY(context, int64_t, &view->origin.key, 1), 1};
    Digit *digits = COPY(context, Digit, view->digits, view->digit_count);
    LoopStride *loops = COPY(context, LoopStride, view->loops, nest->depth);
    for (int d = 0; d < view->digit_count; d++)
        if (d < first || d >= end) renumber(context, &outer, row, digits[d].size, &digits[d].stride, NULL);
    for (int l = 0; l < nest->depth; l++)
        renumber(context, &outer, row, nest->trips[l], &loops[l].step, &loops[l].back);
    renumber(context, &outer, row, nest->lanes, &view->lane, NULL);
    renumber(context, &outer, row, 2, &view->imaginary, NULL);
    view->digits = digits;
    view->loops = loops;
    view->origin.key = 0;
    return outer;
}

/* Whether all entries but the holes are start + slope·(place in their row). */
static bool fit_line(const int64_t *map, int64_t count, int64_t row, int64_t *start, int64_t *slope) {
    int64_t first = 0;
    while (first < count && map[first] == HOLE) first++;
    int64_t second = first + 1;
    while (second < count && (map[second] == HOLE || second % row == first % row)) second++;
    *slope = second < count ? (map[second] - map[first]) / (second % row - first % row) : 0;
    if (__builtin_mul_overflow(*slope, row, start) || *start > MAX_SIZE || *start < -MAX_SIZE) return false;
    *start = first < count ? map[first] - first % row * *slope : 0;
    for (int64_t i = 0, place = 0; i < count; i++, place = place + 1 < row ? place + 1 : 0)
        if (map[i] != HOLE && map[i] != *start + place * *slope) return false;
    return true;
}

/* Replaces the digits from first up to end by one whose value i stands for their value sources[i], or i without
 * sources. */
static void remap(Context *context, const Nest *nest, View *view, int first, int end, const int64_t *sources,
                  int64_t row) {
    const Digit *old = view->digits + first;
    OuterKeys outer = renumber_outside(context, nest, view, first, end, row);
    int64_t count = checked_product(context, outer.count, row), *map = NEW(context, int64_t, count);
    for (int64_t i = 0; i < row; i++) {
        int64_t source = sources ? sources[i] : i;
        Stride place = {0, 0};
        for (int64_t d = end - first - 1, rest = source; d >= 0; d--) {
            place = stride_sum(place, stride_times(old[d].stride, d ? rest % old[d].size : rest));
            if (d) rest /= old[d].size;
        }
        for (int64_t k = 0; k < outer.count; k++)
            map[k * row + i] =
                source == NO_SOURCE ? HOLE : view_address(view, stride_sum(place, (Stride){0, outer.keys[k]}));
    }
    Digit digit = {row, {0, 1}};
    int64_t start = 0, slope = 0;
    view->map = map;
    view->is_folded = view->is_short = false;
    view->map_moves = !fit_line(map, count, row, &start, &slope);
    if (!view->map_moves) {
        bool has_holes = false;
        for (int64_t i = 0; i < count; i++) {
            has_holes |= map[i] == HOLE;
            if (map[i] != HOLE) map[i] = 0;
        }
        view->origin.address += start;
        digit.stride = (Stride){slope, has_holes || outer.count > 1};
        if (!digit.stride.key) view->map = NULL;
    }
    splice(context, view, first, end, &digit, 1);
}

/* Returns how many digits make up the leading factor prefix of the index, or -1 if the digits do not nest with it. */
static int split_at(Context *context, View *view, int64_t prefix) {
    int d = 0;
    for (; prefix > 1 && prefix % view->digits[d].size == 0; d++) prefix /= view->digits[d].size;
    if (prefix == 1) return d;
    Digit digit = view->digits[d];
    if (digit.size % prefix != 0) return -1;
    int64_t rest = digit.size / prefix;
    splice(context, view, d, d + 1, (Digit[]){{prefix, stride_times(digit.stride, rest)}, {rest, digit.stride}}, 2);
    return d + 1;
}

/* Splits at each of the rising prefixes. Where the digits do not nest with them, all become one, through a map. */
static void split_at_all(Context *context, const Nest *nest, View *view, const int64_t *prefixes, int *digits,
                         int count) {
    if (view->is_short) remap(context, nest, view, 0, view->digit_count, NULL, max64(view_length(view), 1));
    coalesce(context, view);
    for (int i = 0; i < count; i++) {
        digits[i] = split_at(context, view, prefixes[i]);
        if (digits[i] >= 0) continue;
        remap(context, nest, view, 0, view->digit_count, NULL, view_length(view));
        i = -1;
    }
}

int view_isolate(Context *context, const Nest *nest, View *view, Range range, bool single) {
    int at[2];
    split_at_all(context, nest, view, (int64_t[]){range.outer, range.outer * range.size}, at, 2);
    if (single && at[1] - at[0] > 1) remap(context, nest, view, at[0], at[1], NULL, range.size);
    return at[0];
}

Stride view_peel(Context *context, View *view, int digit, int64_t count) {
    Digit rest = {view->digits[digit].size / count, view->digits[digit].stride};
    splice(context, view, digit, digit + 1, &rest, 1);
    return stride_times(rest.stride, rest.size);
}

/* Moves the range's leading factor to its end. */
static void rotate(Context *context, const Nest *nest, View *view, Range range, int64_t leading) {
    int at[3];
    split_at_all(context, nest, view, (int64_t[]){range.outer, range.outer * leading, range.outer * range.size}, at, 3);
    int count = at[2] - at[0];
    Digit *rotated = NEW(context, Digit, count);
    for (int i = 0; i < count; i++) rotated[i] = view->digits[at[0] + (i + at[1] - at[0]) % count];
    splice(context, view, at[0], at[2], rotated, count);
}

static void reverse(Context *context, View *view, int first, int end) {
    Digit *digits = COPY(context, Digit, view->digits, view->digit_count);
    for (int d = first; d < end; d++) {
        view->origin = stride_sum(view->origin, stride_times(digits[d].stride, digits[d].size - 1));
        digits[d].stride = stride_times(digits[d].stride, -1);
    }
    view->digits = digits;
}

/* Keeps length values of the digits from first up to end, if their strides can say so. */
static bool narrow(Context *context, View *view, int first, int end, int64_t start, int64_t length) {
    if (first == end) return true;
    Digit top = view->digits[first];
    int64_t unit = length_of(view->digits + first + 1, end - first - 1);
    if (start % unit != 0 || length % unit != 0) return false;
    view->origin = stride_sum(view->origin, stride_times(top.stride, start / unit));
    splice(context, view, first, first + 1, &(Digit){length / unit, top.stride}, 1);
    return true;
}

/* Makes the digit two: the distance from either end, and which end. */
static bool fold(Context *context, View *view, int first, int end) {
    if (end - first != 1 || view->map || view->is_folded) return false;
    Digit digit = view->digits[first];
    if (digit.size % 2 && view->digit_count > 1) return false;
    splice(context, view, first, end,
           (Digit[]){{(digit.size + 1) / 2, {0, 2 * digit.stride.address}},
                     {2, {(digit.size - 1) * digit.stride.address, 1}}},
           2);
    view->is_folded = view->map_moves = true;
    view->is_short = digit.size % 2;
    return true;
}

/* Makes the digit two that overlap. */
static void overlap(Context *context, const Nest *nest, View *view, Range range, const int64_t *p) {
    int at = view_isolate(context, nest, view, range, true), one = range.size > 1;
    Stride stride = one ? view->digits[at].stride : (Stride){0, 0};
    splice(context, view, at, at + one,
           (Digit[]){{p[0], stride_times(stride, p[2])}, {p[1], stride_times(stride, p[3])}}, 2);
}

View view_select(Context *context, const Nest *nest, View view, int64_t outer, const Term *selection, bool backwards) {
    Range range = {outer, backwards ? selection->rows : selection->columns};
    const int64_t *p = selection->param;
    if (selection->kind == TERM_STRIDE) {
        rotate(context, nest, &view, range, backwards ? p[1] : p[0] / p[1]);
        return view;
    }
    if (selection->kind == TERM_DIGIT_REVERSAL) {
        for (; range.size > p[1]; range.size /= p[1]) rotate(context, nest, &view, range, p[1]);
        return view;
    }
    if (selection->kind == TERM_FRAMES) {
        overlap(context, nest, &view, range, p);
        return view;
    }
    int at[2];
    split_at_all(context, nest, &view, (int64_t[]){outer, outer * range.size}, at, 2);
    bool truncates = selection->kind == TERM_WINDOW && !backwards && term_is(selection, IS_SCATTERABLE);
    if (folds(selection, backwards) && fold(context, &view, at[0], at[1])) return view;
    if (selection->kind == TERM_REVERSAL)
        reverse(context, &view, at[0], at[1]);
    else if (selection->kind == TERM_CYCLE && !backwards && p[0] % p[1] == 0)
        splice(context, &view, at[0], at[0], &(Digit){p[0] / p[1], {0, 0}}, 1);
    else if (backwards)
        remap(context, nest, &view, at[0], at[1], selection_targets(context, selection), selection->columns);
    else if (!truncates || !narrow(context, &view, at[0], at[1], p[2], p[0]))
        remap(context, nest, &view, at[0], at[1], selection_sources(context, selection), selection->rows);
    return view;
}

View view_slice(Context *context, const Nest *nest, View view, int64_t start, int64_t length) {
    coalesce(context, &view);
    view.is_short = false;
    if (narrow(context, &view, 0, view.digit_count, start, length)) return view;
    int64_t *sources = NEW(context, int64_t, length);
    for (int64_t i = 0; i < length; i++) sources[i] = start + i;
    remap(context, nest, &view, 0, view.digit_count, sources, length);
    return view;
}

View view_for_kernel(Context *context, const Nest *nest, View view) {
    bool changes_sides = false;
    for (int l = 0; l < nest->depth && view.is_folded; l++) changes_sides |= view.loops[l].step.key & 1;
    return changes_sides ? view_without_fold(context, nest, view) : view;
}

View view_without_fold(Context *context, const Nest *nest, View view) {
    remap(context, nest, &view, 0, view.digit_count, NULL, view_length(&view));
    return view;
}

View view_within(Context *context, const Nest *nest, View view, int depth) {
    LoopStride *loops = NEW(context, LoopStride, nest->depth);
    for (int d = 0; d < depth; d++) loops[d] = view.loops[d];
    view.loops = loops;
    return view;
}

View view_without_repeats(Context *context, View view) {
    for (int d = view.digit_count - 1; d >= 0; d--)
        if (stride_equal(view.digits[d].stride, (Stride){0, 0})) splice(context, &view, d, d + 1, NULL, 0);
    return view;
}

View view_unpacked(Context *context, const Nest *nest, View view, int64_t outer, int64_t n) {
    int at = 0;
    split_at_all(context, nest, &view, (int64_t[]){outer * n}, &at, 1);
    if (view.is_real)
        remap(context, nest, &view, at, at, (int64_t[]){0, NO_SOURCE}, 2);
    else
        splice(context, &view, at, at, &(Digit){2, view.imaginary}, 1);
    view.imaginary = (Stride){0, 0};
    view.is_real = true;
    return view;
}

View view_packed(Context *context, const Nest *nest, View view, int64_t outer, int64_t n) {
    view.imaginary = (Stride){0, 0};
    int digit = view_isolate(context, nest, &view, (Range){outer * n, 2}, true);
    view.imaginary = view_peel(context, &view, digit, 2);
    view.is_real = false;
    return view;
}
