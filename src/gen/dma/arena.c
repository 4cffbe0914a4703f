/* An arena has the passes' scratch, their tables, each slot's buffers, and the core's share of each array in the
 * stores.
 */
#include "gen/dma/plan.h"

#include "base/integers.h"
#include "loops/table.h"

static int64_t take(const DmaJob *job, int64_t *end, int64_t bytes) {
    int64_t start = *end;
    *end = checked_sum(job->terms->context, start, round_up(bytes, arena_alignment(job)));
    return start;
}

static void place_tables(const DmaJob *job, DmaPass *pass, dma_trip *trip, int64_t *end) {
    int count = pass->program->tables.count;
    dma_table *tables = NEW(job->terms->context, dma_table, count);
    pass->stored = NEW(job->terms->context, StoredTable, count);
    for (int i = 0; i < count; i++) {
        TableLayout layout = table_layout(pass->program->tables.items[i]);
        int64_t bytes = round_up(layout.records * layout.record_bytes, job->limits.align_bytes);
        pass->stored[i] = (StoredTable){take(job, end, bytes), bytes};
        tables[i] = (dma_table){NULL, pass->stored[i].offset, bytes};
    }
    trip->tables = tables;
    trip->table_count = count;
}

void lay_out_arena(const DmaJob *job, DmaPlan *plan, int slots) {
    dma_script *script = &plan->script;
    int64_t scratch = 0, buffers[2] = {0, 0}, twiddles = 0, end = 0;
    for (int i = 0; i < script->trip_count; i++) {
        const dma_trip *trip = &plan->trips[i];
        if (plan->passes[i].program) scratch = max64(scratch, plan->passes[i].program->scratch_bytes);
        twiddles = max64(twiddles, trip->twiddle_bytes);
        for (int side = 0; side < 2; side++)
            if (!trip->sides[side].is_at_hand) buffers[side] = max64(buffers[side], side_bytes(&trip->sides[side]));
    }
    take(job, &end, scratch);
    /* Tables stay for later rounds. If there are none, each trip's take the place of the last one's. */
    for (int64_t i = 0, first = end; i < script->trip_count && plan->passes[i].program; i++) {
        int64_t next = script->rounds > 1 ? end : first;
        place_tables(job, &plan->passes[i], &plan->trips[i], &next);
        end = max64(end, next);
    }
    script->slots = slots;
    for (int slot = 0; slot < slots; slot++) {
        script->twiddles[slot] = take(job, &end, twiddles);
        for (int side = 0; side < 2; side++) script->buffers[slot][side] = take(job, &end, buffers[side]);
    }
    for (int i = 0; i < script->trip_count; i++) {
        for (int side = 0; side < 2; side++) {
            dma_array *array = &plan->trips[i].sides[side].array;
            if (array->place != DMA_STORES) continue;
            array->offset = side == 0 && i > 0 ? plan->trips[i - 1].sides[1].array.offset
                                               : take(job, &end, array->copies * array->copy_bytes);
        }
    }
    plan->arena_bytes = end;
}
