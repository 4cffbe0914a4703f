/* A plan for local stores in words, for whorl model and for the comment above its code. */
#include "gen/dma/print.h"

#include "formula/syntax.h"

static const char *side_text(const DmaPlan *plan, int trip, int which) {
    const dma_side *side = &plan->trips[trip].sides[which];
    bool is_end = trip == (which ? plan->script.trip_count - 1 : 0);
    if (side->array.place != DMA_STORES) return "memory";
    return side->is_at_hand               ? "its own store"
           : plan->tour->packs && !is_end ? "all stores, packed"
                                          : "all stores, direct";
}

const char *dma_summary(const DmaJob *job, const DmaPlan *plan) {
    static const char *const spreads[] = {[SPREAD_ACROSS] = "across: the cores share each transform",
                                          [SPREAD_EACH] = "each: a core has whole transforms",
                                          [SPREAD_STREAM] = "stream: the cores share one transform after the other"};
    Text text = text_create(job->terms->context);
    text_print(&text, "cores     %lld\nspread    %s\narena     %lld of %lld bytes, %s buffering\n",
               (long long)job->cores, spreads[plan->tour->spread], (long long)plan->arena_bytes, (long long)job->room,
               plan->script.slots > 1 ? "double" : "single");
    for (int i = 0; i < plan->script.trip_count; i++) {
        const Sweep *sweep = &plan->tour->sweeps.items[i];
        text_print(&text, "trip %-5d", i + 1);
        formula_print_outline(&text, sweep->term, 1);
        text_print(&text, "%s on %lld x %lld %s, from %s, to %s\n", sweep->done ? " with twiddles" : "",
                   (long long)plan->trips[i].panels, (long long)plan->passes[i].width,
                   has_rows(sweep, 0) ? "rows" : "columns", side_text(plan, i, 0), side_text(plan, i, 1));
    }
    return text.bytes;
}
