#include "gen/c/x86.h"

#include "emit/x86/select.h"

/* Each half of the result comes from one source. */
static const char *sse2_halves(Speech s, const char *low, const char *high, const int *pattern) {
    int immediate = 0;
    for (int i = 0; i < s.lanes; i++) immediate |= (pattern[i] == NONE ? 0 : pattern[i] % s.lanes) << i * s.lanes / 2;
    return formatted(s.context, "_mm_shuffle_p%c(%s, %s, 0x%02X)", s.lanes == 2 ? 'd' : 's', low, high, immediate);
}

const char *sse2_shuffle(Speech s, const char *first, const char *second, const int *pattern) {
    const char *source[4] = {NULL}, *halves[2];
    for (int i = 0; i < s.lanes; i++) {
        int pick = pattern[i] == NONE && s.lanes == 4 ? pattern[i ^ 1] : pattern[i];
        source[i] = pick >= s.lanes ? second : first;
    }
    if (s.lanes == 2) return sse2_halves(s, source[0], source[1], pattern);
    if (source[0] == source[1] && source[2] == source[3]) return sse2_halves(s, source[0], source[2], pattern);
    for (int high = 0; high < 2; high++) {
        if (pattern_fits(pattern, (int[]){2 * high, 2 * high + 4, 2 * high + 1, 2 * high + 5}, 4))
            return formatted(s.context, "_mm_unpack%s_ps(%s, %s)", high ? "hi" : "lo", first, second);
        const int *pair = pattern + 2 * high;
        halves[high] = sse2_halves(s, source[2 * high], source[2 * high + 1], (int[]){pair[0], NONE, pair[1], NONE});
    }
    return sse2_halves(s, halves[0], halves[1], (int[]){0, 2, 0, 2});
}

typedef struct {
    Speech speech;
    const Selector *selector;
    const char *sources[2];
} Selection;

static const char *indices_of(const Selection *s, int value) {
    const Words *words = &s->selector->pool->entries.items[s->selector->instructions.items[value].immediate];
    const char *items[MAX_WORDS];
    for (int i = 0; i < s->selector->words; i++) items[i] = formatted(s->speech.context, "%d", words->word[i]);
    return formatted(s->speech.context, "%s_setr_epi32(%s)", x86_prefix(4 * s->selector->words),
                     comma_separated(s->speech.context, items, s->selector->words));
}

typedef struct {
    const char *name;
    int real_bytes;
    bool has_immediate;
} Intrinsic;

static Intrinsic intrinsic_for(Mnemonic mnemonic, bool is_widest) {
    switch (mnemonic) {
    case VMOVSLDUP: return (Intrinsic){"moveldup_ps", 4};
    case VMOVSHDUP: return (Intrinsic){"movehdup_ps", 4};
    case VMOVDDUP: return (Intrinsic){"movedup_pd", 8};
    case VUNPCKLPS: return (Intrinsic){"unpacklo_ps", 4};
    case VUNPCKHPS: return (Intrinsic){"unpackhi_ps", 4};
    case VPERMILPS: return (Intrinsic){"permute_ps", 4, true};
    case VSHUFPS: return (Intrinsic){"shuffle_ps", 4, true};
    case VSHUFPD: return (Intrinsic){"shuffle_pd", 8, true};
    case VSHUFF64X2: return (Intrinsic){"shuffle_f64x2", 8, true};
    case VPERM2F128: return (Intrinsic){"permute2f128_pd", 8, true};
    case VPERMPD: return (Intrinsic){is_widest ? "permutex_pd" : "permute4x64_pd", 8, true};
    case VBLENDPS: return (Intrinsic){"blend_ps", 4, true};
    case VPERMPS: return (Intrinsic){is_widest ? "permutexvar_ps" : "permutevar8x32_ps", 4};
    default: return (Intrinsic){"permutex2var_ps", 4};
    }
}

static const char *cast(const Selection *s, const char *vector, int from_bytes, int to_bytes) {
    Speech to = {s->speech.context, s->speech.dialect, to_bytes, 4 * s->selector->words / to_bytes};
    return from_bytes == to_bytes ? vector : formatted(to.context, "(%s)%s", x86_type(to), vector);
}

/* As a vector of reals of that size. */
static const char *spelled(const Selection *s, int value, int real_bytes) {
    Context *context = s->speech.context;
    if (value < LENGTH(s->sources)) return cast(s, s->sources[value], s->speech.real_bytes, real_bytes);
    const Instruction *instruction = &s->selector->instructions.items[value];
    if (instruction->shape == SHAPE_CONSTANT) return indices_of(s, value);
    bool is_widest = s->selector->words == MAX_WORDS;
    Intrinsic intrinsic = intrinsic_for(instruction->mnemonic, is_widest);
    bool indices_second = instruction->mnemonic == VPERMT2PS || (instruction->mnemonic == VPERMPS && !is_widest);
    const char *arguments[MAX_OPERANDS + 1];
    int count = 0;
    for (; count < MAX_OPERANDS && instruction->source[count] != NONE; count++)
        arguments[count] =
            spelled(s, instruction->source[count < 2 ? count ^ indices_second : count], intrinsic.real_bytes);
    if (intrinsic.has_immediate) arguments[count++] = formatted(context, "0x%02X", instruction->immediate);
    const char *call = formatted(context, "%s_%s(%s)", x86_prefix(4 * s->selector->words), intrinsic.name,
                                 comma_separated(context, arguments, count));
    return cast(s, call, intrinsic.real_bytes, real_bytes);
}

const char *avx_shuffle(Speech s, const char *first, const char *second, const int *pattern) {
    Pool pool = {0};
    Selector selector = {
        .context = s.context, .pool = &pool, .evex = s.dialect->isa == ISA_AVX512, .words = s.lanes * s.real_bytes / 4};
    Selection selection = {s, &selector, {first, second}};
    for (int i = 0; i < LENGTH(selection.sources); i++) select_instruction(&selector, (Instruction){SHAPE_LOAD});
    Words words = pattern_words(&(Block){s.real_bytes, s.lanes}, pattern);
    return spelled(&selection, select_shuffle(&selector, 0, second ? 1 : NONE, &words), s.real_bytes);
}
