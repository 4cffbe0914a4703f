#include "loops/layout.h"

#include "base/integers.h"
#include "base/text.h"

#include <stdlib.h>

enum { MOST_OFFSETS_LISTED = 1 << 22 };

Span layout_span(Context *context, Layout layout) {
    Span span = {0, 0};
    for (int i = 0; i < layout.count; i++) {
        int64_t reach = checked_product(context, layout.axes[i].stride, layout.axes[i].size - 1),
                *end = reach < 0 ? &span.low : &span.high;
        *end = checked_sum(context, *end, reach);
    }
    return span;
}

static int by_stride(const void *a, const void *b) {
    int64_t left = ((const Axis *)a)->stride, right = ((const Axis *)b)->stride;
    return (left > right) - (left < right);
}

static int by_value(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static bool has_equal_offsets(Context *context, const Axis *axes, int count, int64_t total) {
    int64_t *offsets = NEW(context, int64_t, total);
    for (int64_t d = 0, done = 1; d < count; done *= axes[d++].size)
        for (int64_t i = done; i < done * axes[d].size; i++) offsets[i] = offsets[i - done] + axes[d].stride;
    qsort(offsets, (size_t)total, sizeof *offsets, by_value);
    for (int64_t i = 1; i < total; i++)
        if (offsets[i] == offsets[i - 1]) return true;
    return false;
}

/* An axis cannot take part in an overlap if it steps over all the others, or stays within their common period. */
Overlap layout_overlap(Context *context, Layout layout) {
    Axis *axes = NEW(context, Axis, layout.count + 1);
    int count = 0;
    for (int i = 0; i < layout.count; i++)
        if (layout.axes[i].size > 1) axes[count++] = (Axis){layout.axes[i].size, llabs(layout.axes[i].stride)};
    if (layout.imaginary) axes[count++] = (Axis){2, llabs(layout.imaginary)};
    qsort(axes, (size_t)count, sizeof *axes, by_stride);
    if (count && axes[0].stride == 0) return OVERLAP_CERTAIN;
    while (count) {
        int64_t period = 0, total = 1;
        for (int i = 1; i < count; i++) period = gcd(period, axes[i].stride);
        for (int i = 0; i < count; i++) total = checked_product(context, total, axes[i].size);
        if (axes[count - 1].stride > layout_span(context, (Layout){axes, count - 1, 0}).high) {
            count--;
        } else if (period / gcd(period, axes[0].stride) >= axes[0].size) {
            axes++;
            count--;
        } else {
            bool is_crowded =
                total > layout_span(context, (Layout){axes, count, 0}).high / gcd(period, axes[0].stride) + 1;
            if (!is_crowded && total > MOST_OFFSETS_LISTED) return OVERLAP_UNKNOWN;
            return is_crowded || has_equal_offsets(context, axes, count, total) ? OVERLAP_CERTAIN : OVERLAP_NONE;
        }
    }
    return OVERLAP_NONE;
}

static bool is_contiguous(Layout layout) {
    int64_t stride = layout.imaginary ? 2 : 1;
    for (int i = layout.count - 1; i >= 0; stride *= layout.axes[i--].size)
        if (layout.axes[i].size > 1 && layout.axes[i].stride != stride) return false;
    return layout.imaginary == 0 || layout.imaginary == 1;
}

static void print_layout(Text *text, const char *name, Layout layout) {
    text_print(text, "%s%s", name, layout.imaginary == 0 || layout.imaginary == 1 ? "" : " split");
    for (const Axis *axis = layout.axes; axis < layout.axes + layout.count; axis++)
        if (axis->size > 1) text_print(text, " %lld:%lld", (long long)axis->size, (long long)axis->stride);
}

const char *layouts_text(Context *context, Layout in, Layout out) {
    if (is_contiguous(in) && is_contiguous(out)) return "contiguous";
    Text text = text_create(context);
    print_layout(&text, "in", in);
    print_layout(&text, " out", out);
    return text.bytes;
}
