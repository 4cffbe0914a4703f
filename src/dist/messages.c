#include "dist/messages.h"

#include "base/integers.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_RUN = 1 << 30, NOBODY = -1 }; /* MPI's counts are ints */

typedef struct {
    int64_t offset, length, stride, count, step;
} Run;

/* Within a group, what goes to or comes from the ranks at one place of the other side's grid. */
typedef struct {
    int64_t peer, chunk, elements;
    LIST(Run) runs;
} Part;

typedef LIST(Part *) Parts;

typedef struct {
    Context *context;
    const Crossing *crossing;
    int side;
    Seat seat;
    const Lie *lies;
    Placement other;
} Walk;

Crossing crossing_of(Context *context, Placement from, Placement to, bool is_real) {
    placements_align(context, &from, &to);
    Crossing c = {{from, to}, groups_of(context, from, to), .item_reals = is_real ? 1 : 2};
    c.order = NEW(context, int, c.groups.count);
    for (int g = 0; g < c.groups.count; g++) c.order[g] = g;
    return c;
}

static void add_run(Context *context, Part *part, Run run) {
    Run *last = part->runs.count ? &part->runs.items[part->runs.count - 1] : &(Run){0};
    part->elements += run.length;
    if (last->count == 1 && run.offset == last->offset + last->length * last->stride &&
        last->length + run.length <= LONGEST_RUN) {
        last->length += run.length;
    } else if (last->length == run.length && last->count < LONGEST_RUN &&
               (last->count == 1 || run.offset == last->offset + last->count * last->step)) {
        if (last->count == 1) last->step = run.offset - last->offset;
        last->count++;
    } else {
        PUSH(context, part->runs, run);
    }
}

/* The elements from one on that have the same holder on each side, and lie evenly. */
typedef struct {
    int64_t index, peer, chunk;
    Run run;
} Stretch;

/* Returns how many values from this one on are in its chunk. */
static int64_t note_chunk(const Walk *w, int side, Spread digit, int64_t value, Stretch *s) {
    int64_t width = w->crossing->width;
    if (side != SENDER || !width || !same_digit(digit, w->crossing->chunked)) return digit.n;
    s->chunk = value % digit.block / width;
    return width - value % digit.block % width;
}

static Stretch own_stretch(const Walk *w, const Group *g, int64_t local) {
    Stretch s = {.run = {.count = 1}};
    for (int64_t end = g->end[w->side], d = end - 1, weight = 1; d >= g->first[w->side]; d--) {
        Spread digit = w->crossing->sides[w->side].digits[d];
        Comb comb = comb_of(digit, w->seat);
        Lie lie = w->lies ? w->lies[d] : (Lie){weight};
        int64_t i = local % comb.count, block = lie.block ? lie.block : comb.count, value = comb_value(comb, i);
        s.index += value * weight;
        s.run.offset += i / block * lie.block_stride + i % block * lie.stride;
        int64_t in_chunk = note_chunk(w, w->side, digit, value, &s);
        if (d == end - 1) {
            s.run.stride = lie.stride;
            s.run.length = min64(min64(min64(LONGEST_RUN, in_chunk), comb.count - i),
                                 min64(comb.block - i % comb.block, block - i % block));
        }

        local /= comb.count;
        weight *= digit.n;
    }
    return s;
}

static void find_peer(const Walk *w, const Group *g, Stretch *s) {
    bool is_outside = false;
    int64_t weight = 1, reach = s->run.length;
    bool is_whole_so_far = true;
    for (int64_t d = g->end[!w->side] - 1; d >= g->first[!w->side]; weight *= w->other.digits[d--].n) {
        Spread digit = w->other.digits[d];
        int64_t value = s->index / weight % digit.n, end = min64((value / digit.block + 1) * digit.block, digit.n);
        if (digit.is_brick) {
            is_outside |= value < digit.first || value >= digit.first + digit.count;
            end = value < digit.first                 ? digit.first
                  : value < digit.first + digit.count ? digit.first + digit.count
                                                      : digit.n;
        } else if (digit.ranks > 1) {
            s->peer += value / digit.block % digit.ranks * digit.rank_stride;
        }
        end = min64(end, value + note_chunk(w, !w->side, digit, value, s));
        if (is_whole_so_far && is_dealt(digit)) reach = end * weight - s->index % (weight * digit.n);
        is_whole_so_far &= !is_dealt(digit);
    }
    s->run.length = min64(s->run.length, reach);
    if (is_outside) s->peer = NOBODY;
}

static Parts parts_of(const Walk *w, const Group *g) {
    Parts parts = {0};
    Map known = {0};
    int64_t size = local_size(w->crossing->sides[w->side], g->first[w->side], g->end[w->side], w->seat);
    for (int64_t local = 0; local < size;) {
        Stretch s = own_stretch(w, g, local);
        find_peer(w, g, &s);
        local += s.run.length;
        if (s.peer == NOBODY) continue;
        void **place = map_place(w->context, &known, (uint64_t)(s.peer * MAX_CHUNKS + s.chunk));
        if (!*place) PUSH(w->context, parts, *place = COPY(w->context, Part, (&(Part){s.peer, s.chunk}), 1));
        add_run(w->context, *place, s.run);
    }
    return parts;
}

static Message message_of(Context *context, const Parts *levels, int count, int64_t which, int64_t peer) {
    Message message = {peer, .elements = 1, .words = 1 + count};
    const Part **parts = NEW(context, const Part *, count);
    for (int level = count - 1; level >= 0; which /= levels[level--].count) {
        const Part *part = parts[level] = levels[level].items[which % levels[level].count];
        message.peer += part->peer;
        message.chunk += part->chunk;
        message.elements *= part->elements;
        message.words += WORDS_IN_A_RUN * (int64_t)part->runs.count;
    }
    int64_t *word = NEW(context, int64_t, message.words);
    message.shape = word;
    *word++ = count;
    for (int level = 0; level < count; level++) {
        *word++ = parts[level]->runs.count;
        word = mempcpy(word, parts[level]->runs.items, (size_t)parts[level]->runs.count * sizeof(Run));
    }
    return message;
}

static void add_messages(const Walk *w, int64_t peer, Messages *messages) {
    const Crossing *c = w->crossing;
    Parts *levels = NEW(w->context, Parts, c->groups.count);
    int64_t count = 1;
    for (int level = 0; level < c->groups.count; level++)
        count *= (levels[level] = parts_of(w, &c->groups.items[c->order[level]])).count;
    for (int64_t which = 0; which < count; which++)
        PUSH(w->context, *messages, message_of(w->context, levels, c->groups.count, which, peer));
}

static int by_chunk_and_peer(const void *a, const void *b) {
    const Message *x = a, *y = b;
    return x->chunk != y->chunk ? (int)(x->chunk - y->chunk) : (int)(x->peer - y->peer);
}

Messages messages_of(Context *context, const Crossing *c, int side, int64_t rank, const Lie *lies, Bricks bricks) {
    Messages messages = {0};
    Walk w = {context, c, side, {rank}, lies, c->sides[!side]};
    if (!share_size(c->sides[side], w.seat)) return messages;
    if (!w.other.is_bricks) add_messages(&w, 0, &messages);
    Spread *digits = COPY(context, Spread, w.other.digits, w.other.count);
    w.other.digits = digits;
    for (int64_t b = 0; b < bricks.count && w.other.is_bricks; b++) {
        const int64_t *note = bricks.words + b * (1 + 2 * w.other.count);
        for (int d = 0; d < w.other.count; d++) {
            digits[d].first = note[1 + 2 * d];
            digits[d].count = note[2 + 2 * d];
        }
        add_messages(&w, note[0], &messages);
    }
    if (messages.count) qsort(messages.items, (size_t)messages.count, sizeof(Message), by_chunk_and_peer);
    return messages;
}

int64_t colour_of(const Crossing *c, int64_t rank) {
    int64_t colour = 0;
    for (const Group *g = c->groups.items; g < c->groups.items + c->groups.count; g++) {
        Spread digit = c->sides[SENDER].digits[g->first[SENDER]];
        if (digit.ranks > 1 && same_digit(digit, c->sides[RECEIVER].digits[g->first[RECEIVER]]))
            colour += rank / digit.rank_stride % digit.ranks * digit.rank_stride;
    }
    return colour;
}
