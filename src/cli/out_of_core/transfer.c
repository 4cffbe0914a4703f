#include "cli/out_of_core/transfer.h"

#include "base/files.h"
#include "base/integers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    CONVERSION_BYTES = 32 << 10,
    /* Linux caches a file in pieces as large as the writes that made them, and on ext4 a later trip's small write then
     * costs as much as its piece is large. */
    MOST_WRITE_BYTES = 64 << 10,
    ENDED_EARLY = -1,
};

static void move_bytes(Transfer *t, void *memory, int64_t element, int64_t count) {
    const Store *store = t->store;
    int64_t offset = store->offset + element * store->numbers.item_bytes, bytes = count * store->numbers.item_bytes;
    for (int64_t done = 0; done < bytes && !t->error;) {
        char *next = (char *)memory + done;
        ssize_t moved = t->side == IN ? pread(store->descriptor, next, (size_t)(bytes - done), offset + done)
                                      : pwrite(store->descriptor, next, (size_t)min64(bytes - done, MOST_WRITE_BYTES),
                                               offset + done);
        if (moved <= 0) t->error = moved ? errno : ENDED_EARLY;
        done += moved;
    }
}

/* Fills or writes the run, which is at that element of the file. */
static void move_numbers(Transfer *t, Array *run, int64_t element) {
    const NpyHeader *numbers = &t->store->numbers;
    if (!needs_conversion(numbers, run)) {
        move_bytes(t, run->data, element, run->count);
        return;
    }
    unsigned char stored[CONVERSION_BYTES];
    Array part = *run;
    for (int64_t done = 0; done < run->count; done += part.count) {
        part.data = (char *)run->data + done * item_bytes(run->type, run->is_real);
        part.count = min64(run->count - done, CONVERSION_BYTES / numbers->item_bytes);
        move_bytes(t, stored, element + done, part.count);
        if (!t->error) array_convert(numbers, stored, &part);
    }
}

enum { NOT_STORED = -1 };

/* Returns the file's element for the trip's, and cuts *count to as many as follow on from it. */
static int64_t through_window(const Window *w, int64_t element, int64_t *count) {
    if (!w->length) return element;
    int64_t within = element % w->inner, j = element / w->inner % w->length, outer = element / w->inner / w->length;
    int64_t index = (j + w->rotation) % w->period;
    bool is_stored = j < w->period && index < w->stored;
    int64_t steps = j < w->period ? w->period - max64(j, index) : w->length - j;
    if (is_stored) steps = min64(steps, w->stored - index);
    *count = min64(*count, steps * w->inner - within);
    return is_stored ? (outer * w->stored + index) * w->inner + within : NOT_STORED;
}

static void *move_panel(void *argument) {
    Transfer *t = argument;
    const Packets *packets = &t->packets;
    Array run = {.type = t->trip->common.type, .is_real = t->trip->is_real[t->side], .data = t->memory};
    int64_t index[MAX_TRIP_AXES] = {0}, start = packets->start;
    for (int axis = -1; axis < packets->rank && !t->error;) {
        for (int64_t done = 0; done < packets->elements; done += run.count) {
            run.count = packets->elements - done;
            int64_t element = through_window(&t->trip->window[t->side], start + done, &run.count);
            if (element != NOT_STORED)
                move_numbers(t, &run, element);
            else if (t->side == IN)
                memset(run.data, 0, (size_t)array_bytes(&run));
            run.data = (char *)run.data + array_bytes(&run);
        }
        for (axis = 0; axis < packets->rank; axis++) {
            start += packets->stride[axis];
            if (++index[axis] < packets->count[axis]) break;
            start -= packets->stride[axis] * index[axis];
            index[axis] = 0;
        }
    }
    return NULL;
}

void transfer_start(Transfer *t, const Panel *panel, char *memory) {
    t->packets = panel_packets(t->trip, panel, t->side);
    t->memory = memory;
    t->is_running = pthread_create(&t->thread, NULL, move_panel, t) == 0;
    if (!t->is_running) move_panel(t);
}

void transfer_wait(Transfer *t) {
    if (t->is_running) pthread_join(t->thread, NULL);
    t->is_running = false;
}

void transfer_finish(Context *context, Transfer *t) {
    transfer_wait(t);
    if (t->error)
        fail_on_file(context, t->store->path,
                     t->error == ENDED_EARLY ? "it was truncated while it was being read" : strerror(t->error));
}
