#include "gen/distributed.h"

#include "dist/schedule.h"
#include "gen/embedded.h"
#include "gen/preamble.h"
#include "plan/wisdom/use.h"

#include <string.h>

typedef struct {
    Terms *terms;
    const Wishes *wishes;
    Text passes, names, script;
    Map numbers; /* of the passes, by their formula and arrays */
    int pass_count;
    int64_t words;
} Printer;

static void add_words(Printer *p, const int64_t *words, int64_t count) {
    enum { WORDS_IN_A_LINE = 16 };
    for (int64_t i = 0; i < count; i++)
        text_print(&p->script, "%s%lld,", p->words++ % WORDS_IN_A_LINE ? " " : "\n    ", (long long)words[i]);
}

#define ADD(p, ...) add_words(p, (const int64_t[]){__VA_ARGS__}, LENGTH(((const int64_t[]){__VA_ARGS__})))

static int pass_number(Printer *p, Request request) {
    Context *context = p->terms->context;
    const char *key =
        formatted(context, "%d %d %d %s", request.formula->id, request.arrays.in_place,
                  request.arrays.input_is_expendable, layouts_text(context, request.arrays.in, request.arrays.out));
    uint64_t hash = hash_bytes(0, key, strlen(key));
    const int *known = map_find(&p->numbers, hash);
    if (known) return *known;
    Wishes wishes = *p->wishes;
    wishes.name = formatted(context, "%s_pass%d", wishes.name, p->pass_count);
    wisdom_consult(p->terms, &request);
    text_print(&p->passes, "\n%s",
               generate_standalone(p->terms, &request, pipeline_compile(p->terms, &request), &wishes).source.bytes);
    text_print(&p->names, "\n    {%s_with, %s_WORKSPACE_BYTES},", wishes.name, macro_prefix(context, wishes.name));
    *map_place(context, &p->numbers, hash) = COPY(context, int, &p->pass_count, 1);
    return p->pass_count++;
}

static void add_script(Printer *p, const Schedule *s) {
    int64_t letters = 0;
    for (int i = 0; i < s->shipments.count; i++)
        letters += s->shipments.items[i].sides[SENDER].count + s->shipments.items[i].sides[RECEIVER].count;
    add_words(p, s->room + SPACE_BUFFER, BUFFERS);
    ADD(p, s->actions.count, letters);
    for (const Action *a = s->actions.items; a < s->actions.items + s->actions.count; a++)
        ADD(p,
            a->request            ? pass_number(p, *a->request)
            : a->act == ACT_START ? -1
                                  : -2,
            a->from.space, a->from.offset, a->to.space, a->to.offset);
    for (int i = 0; i < s->actions.count; i++) {
        const Action *a = &s->actions.items[i];
        for (int side = RECEIVER; side >= SENDER && a->act == ACT_START; side--) {
            const Shipment *shipment = &s->shipments.items[a->shipment];
            for (const Message *m = shipment->sides[side].items;
                 m < shipment->sides[side].items + shipment->sides[side].count; m++) {
                if (m->chunk != a->chunk) continue;
                ADD(p, i, side == SENDER, m->peer, shipment->item_reals, m->words);
                add_words(p, m->shape, m->words);
            }
        }
    }
}

Generated generate_distributed(const Task *tasks, const Course *course, const Wishes *wishes) {
    Terms *t = tasks->terms;
    Context *context = t->context;
    Printer p = {t, wishes, text_create(context), text_create(context), text_create(context)};
    Text ranks = text_create(context), declarations = text_create(context);
    for (const Task *task = tasks; task < tasks + tasks->ranks; task++) {
        Schedule schedule = schedule_of(task, course, NULL);
        text_print(&ranks, "\n    {%lld, {%lld, %lld}},", (long long)p.words,
                   (long long)share_of(context, &schedule.ends[IN], task->rank).room,
                   (long long)share_of(context, &schedule.ends[OUT], task->rank).room);
        add_script(&p, &schedule);
    }
    const char *real = real_type(tasks->target.real_bytes), *name = wishes->name,
               *count = formatted(context, "%lld", (long long)tasks->ranks);
    const char *lines = formatted(context, "On %s MPI ranks, from %s to %s, %s, in f%d for the target %s.\n", count,
                                  tasks->ends[IN].is_real ? "reals" : "complex numbers",
                                  tasks->ends[OUT].is_real ? "reals" : "complex numbers",
                                  tasks->problem->in_place ? "in place" : "out of place", 8 * tasks->target.real_bytes,
                                  wishes->style.dialect->name);
    Text source = opening_comment(context, course_term(t, course), lines);
    TEMPLATE(&declarations, "distributed_declarations.in", name, real, count, macro_prefix(context, name));
    Text header = header_with(
        context, &source, name,
        formatted(context,
                  "#ifdef __cplusplus\n}\n#endif\n#include <mpi.h>\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n%s",
                  declarations.bytes));
    text_print(&source, "\n#include <stddef.h>\n%s\n%s%s", strstr(embedded_text("src/mpi/message_type.h"), "#include"),
               declarations.bytes, p.passes.bytes);
    TEMPLATE(&source, "distributed.in", name, real, count, p.names.bytes, p.script.bytes, ranks.bytes,
             tasks->problem->in_place ? "!=" : "==");
    return (Generated){source, header};
}
