/* Finds the cheapest instructions for a shuffle: one within 128-bit lanes, one with an immediate, one with indices. */
#include "emit/x86/select.h"

enum { WORDS_PER_LANE = 4 };

typedef struct {
    int first, second; /* the same where there is one source */
    int words;
    Words pattern;
} Shuffle;

/* How an immediate drives a shuffle. The result is cut into granules, and each has a field that picks a granule within
 * the same span of its source. */
typedef struct {
    Mnemonic mnemonic;
    int granule, span; /* in words */
    int fields;        /* granules before the immediate's fields repeat */
    int run;           /* granules in a row that come from one source, before it is the other's turn */
} Form;

static int bits_for(int choices) { return choices > 2 ? 2 : 1; }

/* By powers of two, which all these sizes are; a division would be much of the time that emitting takes. */
static int over(int i, int size) { return i >> __builtin_ctz((unsigned)size); }
static int modulo(int i, int size) { return i & (size - 1); }

/* The immediate, or NONE. */
static int match_form(const Shuffle *s, Form form) {
    int chosen[MAX_WORDS] = {0}, immediate = 0;
    for (int f = 0; f < form.fields; f++) chosen[f] = NONE;
    for (int i = 0; i < s->words; i++) {
        int pick = s->pattern.word[i], word = modulo(pick, s->words), granule = over(i, form.granule);
        if (pick == NONE) continue;
        if (modulo(word ^ i, form.granule) || over(word ^ i, form.span)) return NONE;
        if (s->first != s->second && over(pick, s->words) != over(granule, form.run) % 2) return NONE;
        int *field = &chosen[modulo(granule, form.fields)], choice = over(modulo(word, form.span), form.granule);
        if (*field != NONE && *field != choice) return NONE;
        *field = choice;
    }
    for (int f = 0; f < form.fields; f++)
        if (chosen[f] != NONE) immediate |= chosen[f] << f * bits_for(form.span / form.granule);
    return immediate;
}

/* Whether each 128-bit lane follows the same four picks, where 4 to 7 are the second source's words. */
static bool matches_in_lanes(const Shuffle *s, const int picks[WORDS_PER_LANE]) {
    for (int i = 0; i < s->words; i++) {
        int pick = picks[i % WORDS_PER_LANE];
        int wanted = pick / WORDS_PER_LANE * s->words + i / WORDS_PER_LANE * WORDS_PER_LANE + pick % WORDS_PER_LANE;
        if (s->pattern.word[i] != NONE && s->pattern.word[i] != wanted) return false;
    }
    return true;
}

static int unary(Selector *selector, Mnemonic mnemonic, int source, int immediate) {
    return select_instruction(selector, (Instruction){SHAPE_UNARY, mnemonic, {source, NONE, NONE}, immediate, NULL});
}

static int binary(Selector *selector, Mnemonic mnemonic, int first, int second, int immediate) {
    return select_instruction(selector, (Instruction){SHAPE_BINARY, mnemonic, {first, second, NONE}, immediate, NULL});
}

static int select_fixed(Selector *selector, const Shuffle *s) {
    static const struct {
        Mnemonic mnemonic;
        int picks[WORDS_PER_LANE];
    } fixed[] = {{VMOVSLDUP, {0, 0, 2, 2}},
                 {VMOVSHDUP, {1, 1, 3, 3}},
                 {VMOVDDUP, {0, 1, 0, 1}},
                 {VUNPCKLPS, {0, 4, 1, 5}},
                 {VUNPCKHPS, {2, 6, 3, 7}}};
    for (int f = 0; f < LENGTH(fixed); f++) {
        bool has_second = mnemonic_facts(fixed[f].mnemonic).has_second;
        if (has_second != (s->first != s->second) || !matches_in_lanes(s, fixed[f].picks)) continue;
        return has_second ? binary(selector, fixed[f].mnemonic, s->first, s->second, 0)
                          : unary(selector, fixed[f].mnemonic, s->first, 0);
    }
    return NONE;
}

static int select_with_immediate(Selector *selector, const Shuffle *s) {
    int words = s->words, lanes = words / WORDS_PER_LANE;
    const Form forms[] = {
        {VPERMILPS, 1, WORDS_PER_LANE, 4, words},
        {VSHUFPS, 1, WORDS_PER_LANE, 4, 2},
        {VSHUFPD, 2, WORDS_PER_LANE, words / 2, 1},
        {selector->evex ? VSHUFF64X2 : VPERM2F128, WORDS_PER_LANE, words, lanes, lanes / 2},
        {VPERMPD, 2, 2 * WORDS_PER_LANE, 4, words},
    };
    for (int f = 0; f < LENGTH(forms); f++) {
        Mnemonic mnemonic = forms[f].mnemonic;
        int immediate = 4 * words < mnemonic_facts(mnemonic).least_bytes ? NONE : match_form(s, forms[f]);
        if (immediate == NONE) continue;
        if (mnemonic == VPERM2F128) immediate = (immediate & 1) | (2 + (immediate >> 1)) << 4;
        return mnemonic_facts(mnemonic).has_second ? binary(selector, mnemonic, s->first, s->second, immediate)
                                                   : unary(selector, mnemonic, s->first, immediate);
    }
    return NONE;
}

static Shuffle exchanged(const Shuffle *s) {
    Shuffle result = {s->second, s->first, s->words, s->pattern};
    for (int i = 0; i < s->words; i++)
        if (result.pattern.word[i] != NONE) result.pattern.word[i] ^= s->words;
    return result;
}

static bool keeps_places(const Shuffle *s) {
    for (int i = 0; i < s->words; i++)
        if (s->pattern.word[i] != NONE && modulo(s->pattern.word[i], s->words) != i) return false;
    return true;
}

static int select_indices(Selector *selector, const Shuffle *s) {
    Words indices = {0};
    for (int i = 0; i < s->words; i++) indices.word[i] = s->pattern.word[i] == NONE ? i : s->pattern.word[i];
    return select_constant(selector, &indices);
}

/* AVX2 has no permutation of two sources: each is put in place alone. */
static int select_blend(Selector *selector, const Shuffle *s) {
    Words parts[2];
    int from_second = 0;
    for (int i = 0; i < s->words; i++) {
        int pick = s->pattern.word[i];
        for (int side = 0; side < 2; side++)
            parts[side].word[i] = pick != NONE && pick / s->words == side ? pick % s->words : NONE;
        from_second |= (pick >= s->words) << i;
    }
    int first = select_shuffle(selector, s->first, NONE, &parts[0]);
    return binary(selector, VBLENDPS, first, select_shuffle(selector, s->second, NONE, &parts[1]), from_second);
}

int select_shuffle(Selector *selector, int first, int second, const Words *pattern) {
    Shuffle s = {first, second == NONE ? first : second, selector->words, *pattern};
    bool single = s.first == s.second;
    for (int i = 0; single && i < s.words; i++)
        if (s.pattern.word[i] != NONE) s.pattern.word[i] = modulo(s.pattern.word[i], s.words);
    if (keeps_places(&s) && (single || !selector->evex)) return single ? first : select_blend(selector, &s);
    Shuffle orders[] = {s, exchanged(&s)};
    for (int order = 0; order < (single ? 1 : 2); order++) {
        int selected = select_fixed(selector, &orders[order]);
        if (selected == NONE) selected = select_with_immediate(selector, &orders[order]);
        if (selected != NONE) return selected;
    }
    if (single) return binary(selector, VPERMPS, select_indices(selector, &s), first, 0);
    if (!selector->evex) return select_blend(selector, &s);
    return select_instruction(
        selector, (Instruction){SHAPE_PERMUTE_TWO, VPERMT2PS, {select_indices(selector, &s), first, second}, 0, NULL});
}
