/* Two levels: a top algorithm joins the DFTs of the length's factors, and a bottom one makes each of radices. */
#include "cli/search/space.h"

#include "formula/atoms.h"
#include "rules/families.h"

#include <string.h>

enum { MOST_FACTORS = 40 }; /* as many as 2^40 has */

typedef LIST(int) Families;

typedef struct {
    Space space;
    Terms *terms;
    const Term *dft;
    Families top, bottom;
    LIST(IntegerList) factorisations;
    bool has_any_order;  /* then there is one */
    IntegerList radices; /* empty for the primes */
    struct {
        int top, bottom, factorisation, order[MOST_FACTORS], radix[MOST_FACTORS];
    } chosen;
} FamilySpace;

static void print_level(Text *text, int family, TermList parts) {
    text_print(text, "%s ", family_rules[family]->name);
    for (int i = 0, same = 1; i < parts.count; i++) {
        if (i + 1 < parts.count && parts.items[i + 1]->rows == parts.items[i]->rows && ++same) continue;
        text_print(text, "%s%lld", i >= same ? "x" : "", (long long)parts.items[i]->rows);
        if (same > 1) text_print(text, "^%d", same);
        same = 1;
    }
}

/* The first radix is a decision, and the largest that will do serves for what it leaves. */
static TermList radices_for(FamilySpace *s, Context *context, Proposal *proposal, int64_t factor, int *chosen) {
    IntegerList fitting = {0};
    for (int i = 0; i < s->radices.count; i++)
        if (factor % s->radices.items[i] == 0) PUSH(context, fitting, s->radices.items[i]);
    int64_t radix = fitting.count ? fitting.items[decide(context, proposal, chosen, fitting.count)] : 1;
    TermList radices = {0};
    for (int64_t rest = factor; rest > 1; rest /= radix) {
        if (radix == 1 || rest % radix) {
            radix = 1;
            for (int i = 0; i < fitting.count; i++)
                radix = rest % fitting.items[i] ? radix : max64(radix, fitting.items[i]);
            if (radix == 1) radix = fitting.count ? rest : smallest_prime_factor(rest);
        }
        PUSH(context, radices, resized(s->terms, s->dft, radix));
    }
    return radices;
}

static Proposal propose(Space *self, Context *context) {
    FamilySpace *s = (FamilySpace *)self;
    Terms *t = s->terms;
    Proposal p = {0};
    IntegerList factors =
        s->factorisations.items[decide(context, &p, &s->chosen.factorisation, s->factorisations.count)];
    int top = s->top.items[factors.count > 1 ? decide(context, &p, &s->chosen.top, s->top.count) : 0],
        places[MOST_FACTORS];
    for (int i = 0; i < factors.count; i++) places[i] = i;
    for (int i = 0; i < factors.count && s->has_any_order; i++) {
        int pick = i + decide(context, &p, &s->chosen.order[i], factors.count - i), place = places[pick];
        memmove(places + i + 1, places + i, (size_t)(pick - i) * sizeof *places);
        places[i] = place;
    }
    int bottom = s->bottom.items[decide(context, &p, &s->chosen.bottom, s->bottom.count)];
    TermList parts = {0};
    Text name = text_create(context), lower = text_create(context), rules = text_create(context);
    for (int i = 0; i < factors.count; i++) {
        const Term *dft = resized(t, s->dft, factors.items[places[i]]);
        TermList radices = radices_for(s, context, &p, dft->rows, &s->chosen.radix[places[i]]);
        PUSH(context, parts, family_formula(t, bottom, dft, radices.items, radices.count));
        Text level = text_create(context);
        print_level(&level, bottom, radices);
        text_print(&lower, "%s%s", i ? ", " : "", i ? strchr(level.bytes, ' ') + 1 : level.bytes);
        text_print(&rules, "%s%s(%lld): %s\n", factors.count > 1 ? "  " : "", spelling_of(dft->kind)->name,
                   (long long)dft->rows, level.bytes);
    }
    if (factors.count > 1) print_level(&name, top, parts);
    p.rules = factors.count > 1 ? formatted(context, "%s(%lld): %s\n%s", spelling_of(s->dft->kind)->name,
                                            (long long)s->dft->rows, name.bytes, rules.bytes)
                                : rules.bytes;
    text_print(&name, "%s%s", name.length ? " over " : "", lower.bytes);
    p.name = name.bytes;
    p.key = hash_bytes(0, name.bytes, name.length);
    p.formula = p.readable = family_formula(t, top, s->dft, parts.items, parts.count);
    return p;
}

/* Without words, or with "all", the first so many. */
static Families families_in(Context *context, const char *option, WordList words, int usual) {
    const char *names[FAMILY_COUNT + 2] = {[FAMILY_COUNT] = "all"};
    for (int f = 0; f < FAMILY_COUNT; f++) names[f] = family_rules[f]->name;
    Families families = {0};
    for (int i = 0; i < max64(words.count, 1); i++) {
        int family = words.count ? choose(context, option, words.items[i], names) : FAMILY_COUNT;
        if (family < FAMILY_COUNT) PUSH(context, families, family);
        for (int f = 0; f < usual && family == FAMILY_COUNT; f++) PUSH(context, families, f);
    }
    return families;
}

static int64_t at_least_two(Context *context, const char *option, const char *word) {
    int64_t value = count_in(context, option, word);
    if (value < 2) context_fail(context, WHORL_INVALID, "--%s must be at least 2", option);
    return value;
}

static void add_factorisation(FamilySpace *s, IntegerList factors) {
    int64_t rest = s->dft->rows;
    for (int i = 0; i < factors.count && rest; i++) rest = rest % factors.items[i] ? 0 : rest / factors.items[i];
    if (rest != 1)
        context_fail(s->terms->context, WHORL_INVALID,
                     "--factors must multiply to %lld: list them as 4,9 for every order, or as 4x9 for one",
                     (long long)s->dft->rows);
    PUSH(s->terms->context, s->factorisations, factors);
}

static void read_factors(FamilySpace *s, WordList words) {
    Context *context = s->terms->context;
    IntegerList factors = {0};
    s->has_any_order = true;
    for (int i = 0; i < words.count; i++) s->has_any_order &= !strchr(words.items[i], 'x');
    for (int64_t rest = s->dft->rows; rest > 1 && !words.count;) {
        int64_t prime = smallest_prime_factor(rest), power = 1;
        for (; rest % prime == 0; rest /= prime) power *= prime;
        PUSH(context, factors, power);
    }
    for (int i = 0; i < words.count; i++) {
        for (char *rest = (char *)formatted(context, "%s", words.items[i]); rest;) {
            int64_t factor = at_least_two(context, "factors", strsep(&rest, "x"));
            PUSH(context, factors, factor);
        }
        if (s->has_any_order) continue;
        add_factorisation(s, factors);
        factors = (IntegerList){0};
    }
    if (s->has_any_order) add_factorisation(s, factors);
}

static void read_radices(FamilySpace *s, WordList words) {
    Context *context = s->terms->context;
    for (int i = 0; i < words.count; i++) {
        bool is_all = strcmp(words.items[i], "all") == 0;
        int64_t first = is_all ? 2 : at_least_two(context, "radices", words.items[i]);
        if (!is_all && s->dft->rows % first)
            context_fail(context, WHORL_INVALID, "--radices has %lld, which does not divide %lld", (long long)first,
                         (long long)s->dft->rows);
        for (int64_t radix = is_all ? MAX_RADIX : first; radix >= first; radix--) PUSH(context, s->radices, radix);
    }
}

Space *family_space(Terms *t, const Term *dft, const Options *o) {
    if (!is_dft(dft))
        context_fail(t->context, WHORL_INVALID,
                     "--top, --bottom, --factors and --radices need one DFT(n) or IDFT(n), with n above 1");
    FamilySpace *s = NEW(t->context, FamilySpace, 1);
    *s = (FamilySpace){{propose},
                       t,
                       dft,
                       families_in(t->context, "top", o->top, FAMILY_COUNT),
                       families_in(t->context, "bottom", o->bottom, ITERATIVE_FAMILIES)};
    read_factors(s, o->factors);
    read_radices(s, o->radices);
    bool has_one_level = s->factorisations.count == 1 && s->factorisations.items[0].count == 1;
    if (has_one_level && o->top.count && !o->bottom.count) s->bottom = s->top;
    return &s->space;
}
