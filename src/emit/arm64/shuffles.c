/* Finds the cheapest instructions for a shuffle: one with a fixed pattern, an insertion, or table look-ups. */
#include "emit/arm64/select.h"

/* Picks 4 to 7 are the second operand's words. */
static const struct {
    A64 form;
    int picks[NEON_WORDS];
} fixed[] = {
    {{A64_REV64}, {1, 0, 3, 2}},
    {{A64_ZIP1, .bytes = 8}, {0, 1, 4, 5}},
    {{A64_ZIP2, .bytes = 8}, {2, 3, 6, 7}},
    {{A64_EXT, .immediate = 8}, {2, 3, 4, 5}},
    {{A64_ZIP1, .bytes = 4}, {0, 4, 1, 5}},
    {{A64_ZIP2, .bytes = 4}, {2, 6, 3, 7}},
    {{A64_UZP1, .bytes = 4}, {0, 2, 4, 6}},
    {{A64_UZP2, .bytes = 4}, {1, 3, 5, 7}},
    {{A64_TRN1, .bytes = 4}, {0, 4, 2, 6}},
    {{A64_TRN2, .bytes = 4}, {1, 5, 3, 7}},
    {{A64_EXT, .immediate = 4}, {1, 2, 3, 4}},
    {{A64_EXT, .immediate = 12}, {3, 4, 5, 6}},
};

static bool matches(const Words *pattern, const int *picks, int first, int second) {
    for (int i = 0; i < NEON_WORDS; i++) {
        int pick = (picks[i] < NEON_WORDS ? first : second) * NEON_WORDS + picks[i] % NEON_WORDS;
        if (pattern->word[i] != NONE && pattern->word[i] != pick) return false;
    }
    return true;
}

static bool plan_fixed(const Words *pattern, bool has_second, ShuffleStep *step) {
    for (int f = 0; f < LENGTH(fixed); f++) {
        for (int first = 0; first <= has_second; first++) {
            int second = has_second && !first;
            if (!matches(pattern, fixed[f].picks, first, second)) continue;
            *step = (ShuffleStep){fixed[f].form, {first, fixed[f].form.mnemonic == A64_REV64 ? NONE : second, NONE}};
            return true;
        }
    }
    return false;
}

/* One source with a lane of so many words replaced. */
static bool plan_insertion(const Words *pattern, int kept, int words, ShuffleStep *step) {
    int at = 0;
    while (at < NEON_WORDS && (pattern->word[at] == NONE || pattern->word[at] == kept * NEON_WORDS + at)) at++;
    if (at == NEON_WORDS) return false;
    int pick = pattern->word[at], from = pick / NEON_WORDS, lane = pick % NEON_WORDS / words, picks[NEON_WORDS];
    for (int i = 0; i < NEON_WORDS; i++) picks[i] = i / words == at / words ? NEON_WORDS + lane * words + i % words : i;
    *step = (ShuffleStep){{A64_INS, .bytes = 4 * words, .immediate = at / words, .lane = lane}, {from, NONE, kept}};
    return matches(pattern, picks, kept, from);
}

/* An index that is out of range leaves its byte to the other source. */
static Words byte_indices(const Words *pattern, int source) {
    Words indices = {0};
    for (int i = 0; i < NEON_WORDS; i++) {
        int pick = pattern->word[i];
        indices.word[i] =
            pick != NONE && pick / NEON_WORDS == source ? 0x03020100 + pick % NEON_WORDS * 0x04040404 : -1;
    }
    return indices;
}

int neon_plan_shuffle(const Words *pattern, ShuffleStep steps[2]) {
    bool has_second = false;
    for (int i = 0; i < NEON_WORDS; i++) has_second |= pattern->word[i] >= NEON_WORDS;
    if (plan_fixed(pattern, has_second, steps)) return 1;
    for (int kept = 0; kept <= has_second; kept++)
        if (plan_insertion(pattern, kept, 2, steps) || plan_insertion(pattern, kept, 1, steps)) return 1;
    /* A look-up in two registers would need them side by side. */
    steps[0] = (ShuffleStep){{A64_TBL}, {0, SHUFFLE_INDICES, NONE}, byte_indices(pattern, 0)};
    steps[1] = (ShuffleStep){{A64_TBX}, {1, SHUFFLE_INDICES, SHUFFLE_SO_FAR}, byte_indices(pattern, 1)};
    return 1 + has_second;
}
