#include "machine/description.h"

#include "base/integers.h"
#include "base/key_values.h"
#include "machine/sizes.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30, MOST_CORES = 1 << 16, MOST_WAYS = 256 };

/* The field is a char[], an Isa, a bool, an int, an int, an int64_t or a double. */
typedef enum { KEY_TEXT, KEY_ISA, KEY_FLAG, KEY_COUNT, KEY_POWER_OF_TWO, KEY_SIZE, KEY_RATE } KeyType;

typedef struct {
    const char *name;
    KeyType type;
    size_t offset;
    double least, most;
    double fallback;     /* 0 for one that follows from other keys */
    const char *heading; /* printed above it */
} Key;

#define FIELD(member) offsetof(Description, member)
#define RATE(member) KEY_RATE, FIELD(rates.member), 1e-3, 1e9

static const Key keys[] = {
    {"name", KEY_TEXT, FIELD(machine.name), .heading = "Facts. Plans depend on these alone."},
    {"isa", KEY_ISA, FIELD(machine.isa), .fallback = ISA_AVX2},
    {"vector_bytes", KEY_POWER_OF_TWO, FIELD(machine.vector_bytes), MIN_VECTOR_BYTES, MAX_VECTOR_BYTES},
    {"registers", KEY_COUNT, FIELD(machine.registers), 16, 32},
    {"vector_pipes", KEY_COUNT, FIELD(machine.vector_pipes), 1, 16, 2},
    {"quick_masked_stores", KEY_FLAG, FIELD(machine.has_quick_masked_stores), .fallback = true},
    {"cores", KEY_COUNT, FIELD(machine.cores), 1, MOST_CORES, 1},
    {"line_bytes", KEY_POWER_OF_TWO, FIELD(machine.line_bytes), 32, 256, 64},
    {"l1_bytes", KEY_SIZE, FIELD(machine.cache[0].bytes), 4 * KIB, 16 * MIB, 32 * KIB},
    {"l1_ways", KEY_COUNT, FIELD(machine.cache[0].ways), 1, MOST_WAYS, 8},
    {"l2_bytes", KEY_SIZE, FIELD(machine.cache[1].bytes), 16 * KIB, GIB, 512 * KIB},
    {"l2_ways", KEY_COUNT, FIELD(machine.cache[1].ways), 1, MOST_WAYS, 8},
    {"l3_bytes", KEY_SIZE, FIELD(machine.cache[2].bytes), 16 * KIB, 64.0 * GIB, 8 * MIB},
    {"l3_ways", KEY_COUNT, FIELD(machine.cache[2].ways), 1, MOST_WAYS, 16},
    {"l3_cores", KEY_COUNT, FIELD(machine.last_cache_cores), 1, MOST_CORES},
    {"local_store_bytes", KEY_SIZE, FIELD(machine.local_store_bytes), 0, GIB},
    {"packet_bytes", KEY_POWER_OF_TWO, FIELD(machine.packet_bytes), 32, 64 * KIB, 512},
    {"dma_align_bytes", KEY_POWER_OF_TWO, FIELD(dma.align_bytes), 1, 128, 16},
    {"dma_most_bytes", KEY_POWER_OF_TWO, FIELD(dma.most_bytes), 128, GIB, 16 * KIB},
    {"clock_ghz", RATE(clock_ghz), 3, "Rates. Only predictions depend on them."},
    {"peak_gflops", RATE(peak_gflops)},
    {"core_to_core_ns", RATE(core_to_core_ns), 80},
    {"l1_gbs", RATE(one_core[0]), 200, "GB/s read and written, by one core and by all."},
    {"l1_all_gbs", RATE(all_cores[0])},
    {"l2_gbs", RATE(one_core[1]), 100},
    {"l2_all_gbs", RATE(all_cores[1])},
    {"l3_gbs", RATE(one_core[2]), 50},
    {"l3_all_gbs", RATE(all_cores[2])},
    {"memory_gbs", RATE(one_core[LEVEL_MEMORY]), 20},
    {"memory_all_gbs", RATE(all_cores[LEVEL_MEMORY])},
    {"packet_64_gbs", RATE(packets[0]), .heading = "One core's GB/s from and to memory, in runs of so many bytes."},
    {"packet_128_gbs", RATE(packets[1])},
    {"packet_256_gbs", RATE(packets[2])},
    {"packet_512_gbs", RATE(packets[3])},
    {"packet_1024_gbs", RATE(packets[4])},
    {"packet_2048_gbs", RATE(packets[5])},
    {"packet_4096_gbs", RATE(packets[6])},
    {"node_ranks", KEY_COUNT, FIELD(network.node_ranks), 1, MOST_CORES,
     .heading = "A cluster of these. Nothing here is measured."},
    {"latency_us", KEY_RATE, FIELD(network.latency_us), 1e-3, 1e9, 1.5},
    {"link_gbs", KEY_RATE, FIELD(network.link_gbs), 1e-3, 1e9, 12.5},
    {"bisection_gbs", KEY_RATE, FIELD(network.bisection_gbs), 1e-3, 1e9},
};

static double value_of(const Description *description, const Key *key) {
    const void *field = (const char *)description + key->offset;
    switch (key->type) {
    case KEY_TEXT: break;
    case KEY_ISA: return *(const Isa *)field;
    case KEY_FLAG: return *(const bool *)field;
    case KEY_COUNT:
    case KEY_POWER_OF_TWO: return *(const int *)field;
    case KEY_SIZE: return (double)*(const int64_t *)field;
    case KEY_RATE: return *(const double *)field;
    }
    return 0;
}

static void set_value(Description *description, const Key *key, double value) {
    void *field = (char *)description + key->offset;
    switch (key->type) {
    case KEY_TEXT: break;
    case KEY_ISA: *(Isa *)field = (Isa)value; break;
    case KEY_FLAG: *(bool *)field = value != 0; break;
    case KEY_COUNT:
    case KEY_POWER_OF_TWO: *(int *)field = (int)value; break;
    case KEY_SIZE: *(int64_t *)field = (int64_t)value; break;
    case KEY_RATE: *(double *)field = value; break;
    }
}

static bool is_in_bytes(const Key *key) { return key->type == KEY_SIZE || key->type == KEY_POWER_OF_TWO; }

/* The words that stand for 0, 1 and so on; NULL after the last, and for a key that takes a number. */
static const char *word_for(const Key *key, int value) {
    if (key->type == KEY_ISA && value < ISA_COUNT) return isa_name((Isa)value);
    return key->type != KEY_FLAG || value > 1 ? NULL : value ? "yes" : "no";
}

static void print_value(Text *text, const Key *key, double value) {
    if (word_for(key, 0))
        text_print(text, "%s", word_for(key, (int)value));
    else if (is_in_bytes(key))
        size_print(text, (int64_t)value);
    else
        text_print(text, value < 100 ? "%.3g" : "%.0f", value);
}

void description_print(Text *text, const Description *description) {
    text_print(text, "version = %d\n", VERSION);
    for (const Key *key = keys; key < keys + LENGTH(keys); key++) {
        double value = value_of(description, key);

        if (key->heading) text_print(text, "\n# %s\n", key->heading);
        if (key->type == KEY_RATE && value == 0) continue;
        if (key->offset >= FIELD(dma) && !description->machine.local_store_bytes) continue;
        text_print(text, "%s = ", key->name);
        if (key->type == KEY_TEXT)
            text_print(text, "%s", (const char *)description + key->offset);
        else
            print_value(text, key, value);
        text_print(text, "\n");
    }
}

typedef struct {
    KeyValues file;
    Description description;
    int version_line, line_of[LENGTH(keys)]; /* 0 for what has not been given */
} Reader;

#define FAIL(r, ...) FAIL_ON_LINE(&(r)->file, __VA_ARGS__)

static double word_in(const Reader *r, const Key *key, const char *value) {
    Text known = text_create(r->file.context);
    for (int i = 0; word_for(key, i); i++) {
        if (strcmp(value, word_for(key, i)) == 0) return i;
        text_print(&known, "%s%s", i == 0 ? "" : word_for(key, i + 1) ? ", " : " or ", word_for(key, i));
    }
    FAIL(r, "%s must be %s, not '%.40s'", key->name, known.bytes, value);
}

static double number_in(const Reader *r, const Key *key, const char *value) {
    static const char *const kinds[] = {[KEY_COUNT] = "a whole number",
                                        [KEY_POWER_OF_TWO] = "a power of two",
                                        [KEY_SIZE] = "a size",
                                        [KEY_RATE] = "a number"};
    char *end = NULL;
    double number = is_in_bytes(key) ? size_parse(value) : strtod(value, &end);
    if (!(end && *end) && number >= key->least && number <= key->most &&
        (key->type == KEY_RATE || number == floor(number)) &&
        (key->type != KEY_POWER_OF_TWO || is_power_of_two((int64_t)number)))
        return number;
    Text range = text_create(r->file.context);
    print_value(&range, key, key->least);
    text_print(&range, " to ");
    print_value(&range, key, key->most);
    FAIL(r, "%s must be %s from %s, not '%.40s'", key->name, kinds[key->type], range.bytes, value);
}

static void read_key(Reader *r, const char *name, const char *value) {
    const Key *key = keys;
    if (strcmp(name, "version") == 0) FAIL(r, "version was already given on line %d", r->version_line);
    while (strcmp(name, key->name) != 0)
        if (++key == keys + LENGTH(keys)) FAIL(r, "unknown key '%.40s'; whorl machine prints them all", name);
    if (r->line_of[key - keys]) FAIL(r, "%s was already given on line %d", name, r->line_of[key - keys]);
    r->line_of[key - keys] = r->file.line;
    char *text = r->description.machine.name;
    size_t room = sizeof r->description.machine.name;
    if (key->type != KEY_TEXT)
        set_value(&r->description, key, word_for(key, 0) ? word_in(r, key, value) : number_in(r, key, value));
    else if ((size_t)snprintf(text, room, "%s", value) >= room)
        FAIL(r, "%s is longer than %zu bytes", name, room - 1);
}

static void derive_facts(Machine *m) {
    InstructionSet set = instruction_set(m->isa);
    if (!m->vector_bytes) m->vector_bytes = set.vector_bytes;
    if (!m->registers) m->registers = set.registers;
    if (!m->last_cache_cores) m->last_cache_cores = m->cores;
    m->has_lane_masks = set.has_lane_masks;
}

static void derive_rates(Rates *rates, const Machine *m) {
    enum { FMA_PIPES = 2, CORES_THAT_FILL_MEMORY = 4 }; /* as on most processors */
    enum { PACKET_OVERHEADS = 8 };                      /* in packet_bytes, which then moves at 8/9 of full speed */
    double lanes = m->vector_bytes / (double)sizeof(double), overhead = m->packet_bytes / (double)PACKET_OVERHEADS;
    if (rates->peak_gflops == 0) rates->peak_gflops = 2 * lanes * fmin(m->vector_pipes, FMA_PIPES) * rates->clock_ghz;
    for (int level = 0; level < LEVEL_COUNT; level++)
        if (rates->all_cores[level] == 0)
            rates->all_cores[level] =
                rates->one_core[level] * (level == LEVEL_MEMORY ? fmin(m->cores, CORES_THAT_FILL_MEMORY) : m->cores);
    for (int i = 0; i < PACKET_SIZES; i++)
        if (rates->packets[i] == 0)
            rates->packets[i] = rates->one_core[LEVEL_MEMORY] / (1 + overhead / (SMALLEST_PACKET_BYTES << i));
}

/* Also moves the place of an error down to the key's line, so that it is that of the last key involved. */
static const Key *involve(Reader *r, const void *field) {
    const Key *key = keys;
    while ((const char *)&r->description + key->offset != field) key++;
    r->file.line = (int)max64(r->file.line, r->line_of[key - keys]);
    return key;
}

/* Fails unless the condition between two keys holds. The relation is what is wrong otherwise. */
static void require(Reader *r, bool holds, const void *first, const char *relation, const void *second) {
    if (holds) return;
    r->file.line = r->version_line;
    const Key *pair[] = {involve(r, first), involve(r, second)};
    Text cause = text_create(r->file.context);
    for (int i = 0; i < LENGTH(pair); i++) {
        text_print(&cause, "%s = ", pair[i]->name);
        print_value(&cause, pair[i], value_of(&r->description, pair[i]));
        if (!r->line_of[pair[i] - keys]) text_print(&cause, " (the default)");
        if (i == 0) text_print(&cause, " %s ", relation);
    }
    FAIL(r, "%s", cause.bytes);
}

static void check_consistency(Reader *r) {
    const Machine *m = &r->description.machine;
    InstructionSet set = instruction_set(m->isa);
    require(r, m->vector_bytes <= set.vector_bytes, &m->vector_bytes, "is too wide for", &m->isa);
    require(r, m->registers <= set.registers, &m->registers, "is too many for", &m->isa);
    require(r, m->vector_bytes <= m->line_bytes, &m->vector_bytes, "exceeds", &m->line_bytes);
    require(r, m->line_bytes <= m->packet_bytes, &m->line_bytes, "exceeds", &m->packet_bytes);
    require(r, m->last_cache_cores <= m->cores, &m->last_cache_cores, "exceeds", &m->cores);
    for (const Cache *c = m->cache; c < m->cache + CACHE_LEVELS; c++) {
        require(r, c->bytes >= (int64_t)c->ways * m->line_bytes, &c->bytes, "has too few lines for", &c->ways);
        if (c > m->cache) require(r, c[-1].bytes <= c->bytes, &c[-1].bytes, "exceeds", &c->bytes);
    }
    enum { LEAST_PACKETS_IN_STORE = 16 }; /* a panel's rows, with the next panel in flight */
    require(r, !m->local_store_bytes || m->local_store_bytes >= (int64_t)LEAST_PACKETS_IN_STORE * m->packet_bytes,
            &m->local_store_bytes, "holds too few packets of", &m->packet_bytes);
    const double *one = r->description.rates.one_core, *all = r->description.rates.all_cores;
    for (int level = 0; level < LEVEL_COUNT; level++)
        require(r, one[level] <= all[level], one + level, "exceeds", all + level);
}

Description description_parse(Context *context, const char *source, const char *text) {

    Reader r = {key_values_open(context, source, text), .description.machine.name = "unnamed"};
    for (const Key *key = keys; key < keys + LENGTH(keys); key++) set_value(&r.description, key, key->fallback);
    key_values_expect_version(&r.file, "a machine description", VERSION);
    r.version_line = r.file.line;
    while (key_values_next(&r.file)) read_key(&r, r.file.key, r.file.value);
    derive_facts(&r.description.machine);
    if (!r.description.network.node_ranks) r.description.network.node_ranks = r.description.machine.cores;
    derive_rates(&r.description.rates, &r.description.machine);
    check_consistency(&r);
    return r.description;
}
