#include "gpu/source.h"

#include "base/integers.h"
#include "gen/c/dialect.h"
#include "gpu/transfers.h"

#include <stdlib.h>

enum { INDENT = 4, BODY = 3 * INDENT };

static const char *const preludes[] = {
    [WHORL_CUDA] = "#pragma nv_diag_suppress 177 /* not every pass uses every index */\n"
                   "#define KERNEL(threads) extern \"C\" __global__ void __launch_bounds__(threads)\n"
                   "#define GLOBAL\n#define SHARED\n#define UNIQUE __restrict__\n"
                   "#define DECLARE_SHARED(pairs) extern __shared__ pair store[]\n"
                   "#define THREAD threadIdx.x\n#define BLOCK blockIdx.x\n#define BARRIER() __syncthreads()\n"
                   "typedef long long wide;\ntypedef unsigned long long wide_count;\n",
    [WHORL_OPENCL] = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
                     "#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void\n"
                     "#define GLOBAL __global\n#define SHARED __local\n#define UNIQUE restrict\n"
                     "#define DECLARE_SHARED(pairs) __local pair store[pairs]\n"
                     "#define THREAD get_local_id(0)\n#define BLOCK get_group_id(0)\n"
                     "#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
                     "typedef long wide;\ntypedef unsigned long wide_count;\n"};

static const char pairs[] =
    "#define LOAD_PAIR(space, at, a, b) do { const pair p = *(space const pair *)(at); a = p.x; b = p.y; } while (0)\n"
    "#define STORE_PAIR(space, at, a, b) do { pair p; p.x = a; p.y = b; *(space pair *)(at) = p; } while (0)\n";

typedef struct {
    Text *text;
    const Schedule *schedule;
    const DeviceTables *tables;
    const Launch *launch;
} Printer;

/* In reals. */
static int64_t start_of(const Printer *p, const Pass *pass, int stream) {
    const Stream *s = &pass->kernel->streams[stream];
    if (s->memory == MEMORY_TABLES) return table_for(p->tables, s)->start;
    return pass->buffer[stream] == NONE ? s->offset / p->tables->real_bytes
                                        : p->schedule->storage[pass->buffer[stream]].start;
}

static int64_t any_step_of(const Printer *p, const Pass *pass, int stream, int loop) {
    const Stream *s = &pass->kernel->streams[stream];
    if (s->memory != MEMORY_TABLES) return step_of(p->schedule, p->launch, pass, stream, loop);
    return s->motion[loop].step / table_for(p->tables, s)->layout.record_bytes * 2;
}

/* Whether any index, place or count of the launch may need more than 31 bits. */
static bool needs_wide_places(const Printer *p) {
    double reach = (double)(p->launch->copies + p->launch->tile) + (double)p->tables->size;
    for (const Pass *pass = p->schedule->all.passes.items + p->launch->first;
         pass < p->schedule->all.passes.items + p->launch->end; pass++) {
        for (const Op *op = pass->block.ops.items; op < pass->block.ops.items + pass->block.ops.count; op++) {
            if (!is_access(op)) continue;
            const Access *a = &op->access;
            int64_t first = llabs(a->offset) / p->tables->real_bytes + start_of(p, pass, a->stream);
            double farthest = (double)first;
            for (int loop = 0; loop < pass->depth; loop++)
                farthest += (double)llabs(any_step_of(p, pass, a->stream, loop)) * (double)trips_of(pass, loop);
            if (a->index_stream != NONE) farthest += (double)p->schedule->span;
            if (farthest > reach) reach = farthest;
        }
    }
    return reach >= INT32_MAX;
}

/* Takes the next digit off a counter. */
static void print_digit(const Printer *p, const char *type, const char *name, const char *counter, int64_t *below,
                        int64_t size) {
    text_print(p->text, "%*sconst %s %s = %s / %lld %% %lld;\n", BODY, "", type, name, counter, (long long)*below,
               (long long)size);
    *below *= size;
}

static void print_indices(const Printer *p, const Pass *pass) {
    Context *context = p->text->context;
    const Launch *launch = p->launch;
    const int *order = thread_order(context, p->schedule, launch, pass);
    text_print(p->text, "%*sconst unsigned task = THREAD + round * %d;\n", BODY, "", launch->threads);
    int64_t below = 1;
    for (int i = 0; i <= pass->depth - launch->depth; i++)
        print_digit(p, "int", order[i] == TILE ? "slot" : formatted(context, "i%d", order[i]), "task", &below,
                    order[i] == TILE ? launch->tile : trips_of(pass, order[i]));
    text_print(p->text, "%*sconst count copy = (count)BLOCK * %lld + slot;\n", BODY, "", (long long)launch->tile);
    if (below % launch->threads) text_print(p->text, "%*sif (task >= %lld) continue;\n", BODY, "", (long long)below);
    if (launch->copies % launch->tile)
        text_print(p->text, "%*sif (copy >= %lld) continue;\n", BODY, "", (long long)launch->copies);
}

static void print_stream(const Printer *p, Transfers *t, int stream, bool *is_declared) {
    static const char *const memories[MEMORY_COUNT] = {[MEMORY_INPUT] = "in",
                                                       [MEMORY_OUTPUT] = "out",
                                                       [MEMORY_SCRATCH] = "workspace",
                                                       [MEMORY_TABLES] = "tables",
                                                       [MEMORY_SECOND] = "second"};
    const Pass *pass = t->pass;
    const Launch *launch = p->launch;
    bool is_shared = t->is_shared[stream] = is_in_shared_memory(p->schedule, pass, stream);
    t->memory[stream] = is_shared ? "near" : memories[pass->kernel->streams[stream].memory];
    int64_t bits = start_of(p, pass, stream), below = 1;
    for (const int *loop = launch->order; loop < launch->order + launch->depth; below *= trips_of(pass, *loop++)) {
        if (is_declared[*loop] || !any_step_of(p, pass, stream, *loop)) continue;
        print_digit(p, "place", formatted(p->text->context, "i%d", *loop), "copy", &(int64_t){below},
                    trips_of(pass, *loop));
        is_declared[*loop] = true;
    }
    const char *type = is_shared ? "int" : "place";
    text_print(p->text, "%*sconst %s s%d = %lld", BODY, "", type, stream, (long long)bits);
    if (is_shared) text_print(p->text, " + slot * %lld", (long long)step_of(p->schedule, launch, pass, stream, TILE));
    for (int loop = 0; loop < pass->depth; loop++) {
        int64_t step = any_step_of(p, pass, stream, loop);
        if (step) text_print(p->text, " + (%s)i%d * %lld", type, loop, (long long)step);
        bits |= step;
    }
    text_print(p->text, ";\n");
    t->is_even[stream] = bits % 2 == 0;
}

/* One loop over a thread's rounds, which may leave its loads for a second one. */
static void print_rounds(const Printer *p, const Pass *pass, int64_t rounds, bool loads, bool computes) {
    Text *text = p->text;
    Transfers t = {text, p->tables, pass};
    text_print(text, "%s        for (unsigned round = 0; round < %lld; round++) {\n",
               loads && computes ? "" : "#pragma unroll\n", (long long)rounds);
    print_indices(p, pass);
    bool *is_declared = NEW(text->context, bool, pass->depth);
    for (int stream = 0; stream < pass->kernel->stream_count; stream++)
        if (pass->uses[stream]) print_stream(p, &t, stream, is_declared);
    text_print(text, "%*s", BODY, "");
    if (loads && computes)
        text_print(text, "real x[%d];\n", transfer_count(pass, DATA_LOADS) + 1);
    else
        text_print(text, "real *const x = kept[round];\n");
    if (loads) print_transfers(&t, DATA_LOADS, BODY);
    if (computes) {
        int factors = transfer_count(pass, FACTOR_LOADS);
        text_print(text, factors ? "%*sreal y[%d], w[%d];\n" : "%*sreal y[%d];\n", BODY, "",
                   transfer_count(pass, RESULT_STORES), factors);
        print_transfers(&t, FACTOR_LOADS, BODY);
        print_arithmetic(&t, BODY);
        print_transfers(&t, RESULT_STORES, BODY);
    }
    text_print(text, "        }\n");
}

static void print_pass(const Printer *p, int index) {
    const Pass *pass = &p->schedule->all.passes.items[index];
    int64_t rounds = ceiling_division(tasks_of(p->launch, pass), p->launch->threads);
    bool waits = p->schedule->waits[index];
    text_print(p->text, "%s    { /* %lld -> %lld */\n", index > p->launch->first ? "    BARRIER();\n" : "",
               (long long)pass->kernel->term->columns, (long long)pass->kernel->term->rows);
    if (waits) {
        text_print(p->text, "        real kept[%lld][%d];\n", (long long)rounds, transfer_count(pass, DATA_LOADS));
        print_rounds(p, pass, rounds, true, false);
        text_print(p->text, "        BARRIER();\n");
    }
    print_rounds(p, pass, rounds, !waits, true);
    text_print(p->text, "    }\n");
}

void print_device_source(Text *text, whorl_gpu_api api, const char *name, const Schedule *schedule,
                         const DeviceTables *tables) {
    const char *real = real_type(tables->real_bytes);
    text_print(text, "%s%stypedef %s real;\ntypedef %s2 pair;\n", preludes[api], pairs, real, real);
    for (int l = 0; l < schedule->launches.count; l++) {
        Printer p = {text, schedule, tables, &schedule->launches.items[l]};
        bool is_wide = needs_wide_places(&p);
        text_print(
            text,
            "\nKERNEL(%d) %s_launch%d(GLOBAL real *in, GLOBAL real *out, GLOBAL real *second, GLOBAL real *workspace,\n"
            "        GLOBAL const real *UNIQUE tables) {\n    typedef %s place;\n    typedef %s count;\n",
            p.launch->threads, name, l + 1, is_wide ? "wide" : "int", is_wide ? "wide_count" : "unsigned");
        if (p.launch->shared_bytes)
            text_print(text, "    DECLARE_SHARED(%lld);\n    SHARED real *const near = (SHARED real *)store;\n",
                       (long long)p.launch->shared_bytes / 2 / tables->real_bytes);
        for (int pass = p.launch->first; pass < p.launch->end; pass++) print_pass(&p, pass);
        text_print(text, "}\n");
    }
}
