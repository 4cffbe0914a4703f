#include "arrays.h"

#include "base/integers.h"

#include <string.h>

enum { GAP = 0xFF };

static Span whole_span(Context *context, Layout layout) {
    Span span = layout_span(context, layout);
    return (Span){span.low + min64(layout.imaginary, 0), span.high + max64(layout.imaginary, 0)};
}

static int64_t element_count(Layout layout) {
    int64_t count = 1;
    for (int d = 0; d < layout.count; d++) count *= layout.axes[d].size;
    return count;
}

static char *part_at(const Placed *placed, bool is_output, int64_t index, int part) {
    Layout layout = is_output ? placed->arrays->out : placed->arrays->in;
    int64_t offset = part * layout.imaginary;
    for (int d = layout.count - 1; d >= 0; index /= layout.axes[d--].size)
        offset += index % layout.axes[d].size * layout.axes[d].stride;
    return (is_output ? placed->out : placed->in) + offset * placed->real_bytes;
}

Placed place_arrays(Context *context, const Arrays *arrays, int real_bytes, const Complex *x) {
    Placed placed = {.arrays = arrays, .real_bytes = real_bytes};
    Span spans[] = {whole_span(context, arrays->in), whole_span(context, arrays->out)};
    if (arrays->in_place) spans[0] = (Span){min64(spans[0].low, spans[1].low), max64(spans[0].high, spans[1].high)};
    bool against_upper = random_below(3) > 0;
    for (int side = 0; side < 2; side++) {
        placed.bytes[side] = (size_t)((spans[side].high - spans[side].low + 1) * real_bytes);
        placed.memory[side] = guarded_create(placed.bytes[side], against_upper);
        memset(placed.memory[side].bytes, GAP, placed.bytes[side]);
    }
    placed.in = placed.memory[0].bytes - spans[0].low * real_bytes;
    placed.out = arrays->in_place ? placed.in : placed.memory[1].bytes - spans[1].low * real_bytes;
    for (int64_t i = 0, count = element_count(arrays->in); i < count; i++) {
        for (int part = 0; part <= (arrays->in.imaginary != 0); part++) {
            long double value = part ? x[i].im : x[i].re;
            if (real_bytes == sizeof(float))
                *(float *)part_at(&placed, false, i, part) = (float)value;
            else
                *(double *)part_at(&placed, false, i, part) = (double)value;
        }
    }
    for (int side = 0; side < 2; side++)
        placed.before[side] = COPY(context, char, placed.memory[side].bytes, (int64_t)placed.bytes[side]);
    return placed;
}

/* Puts back what the elements of one array held, so that only stray writes are left. */
static void restore(const Placed *placed, bool is_output) {
    Layout layout = is_output ? placed->arrays->out : placed->arrays->in;
    int side = is_output && !placed->arrays->in_place;
    for (int64_t i = 0, count = element_count(layout); i < count; i++) {
        for (int part = 0; part <= (layout.imaginary != 0); part++) {
            char *at = part_at(placed, is_output, i, part);
            memcpy(at, placed->before[side] + (at - placed->memory[side].bytes), (size_t)placed->real_bytes);
        }
    }
}

void collect_arrays(Context *context, Placed *placed, Complex *y) {
    const Arrays *arrays = placed->arrays;
    for (int64_t i = 0, count = element_count(arrays->out); i < count; i++) {
        y[i].im = 0;
        for (int part = 0; part <= (arrays->out.imaginary != 0); part++) {
            const char *at = part_at(placed, true, i, part);
            *(part ? &y[i].im : &y[i].re) =
                placed->real_bytes == sizeof(float) ? *(const float *)at : *(const double *)at;
        }
    }
    restore(placed, true);
    if (arrays->input_is_expendable) restore(placed, false);
    for (int side = 0; side < 2; side++) {
        if (memcmp(placed->memory[side].bytes, placed->before[side], placed->bytes[side]) != 0)
            fail_msg("memory outside the output's elements has changed, in the %s array", side ? "output" : "input");
        guarded_destroy(placed->memory[side]);
    }
}
