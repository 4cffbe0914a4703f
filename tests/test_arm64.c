/* Each AArch64 encoding against Capstone, and the reading of Linux's description of an Arm core. It runs anywhere. */
#include "support.h"

#include "emit/arm64/encode.h"
#include "machine/arm.h"

#include <capstone/capstone.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static csh capstone;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* With numbers in decimal, and no offset of 0. */
static const char *decoded(const Text *code, size_t at) {
    cs_insn *in = NULL;
    const uint8_t *b = (const uint8_t *)code->bytes + at;
    if (cs_disasm(capstone, b, INSTRUCTION_BYTES, 0, 1, &in) != 1)
        fail_msg("%02X%02X%02X%02X is no instruction", b[3], b[2], b[1], b[0]);
    Text text = text_create(code->context);
    text_print(&text, "%s%s", in->mnemonic, *in->op_str ? " " : "");
    for (char *c = in->op_str; *c;) {
        if (c[0] == '0' && c[1] == 'x' && !is_digit(c[-1]))
            text_print(&text, "%lld", (long long)strtoull(c, &c, 16));
        else
            text_append(&text, c++, 1);
    }
    cs_free(in, 1);
    return text.bytes;
}

typedef enum { NO_NUMBER, BYTE_IN_VECTOR, OTHER_LANE, OFFSET, PAIR_OFFSET, ADDEND, HALFWORD, FAR, NEAR } NumberKind;

/* D, N and M are the registers, and X is d as a word of the lane's size. T is the lanes' arrangement, S their size or
 * the transfer's, and L the lane. I is the immediate, H a shift, C a condition, A an address and U its `u`. */
static const struct {
    const char *syntax;
    NumberKind number;
} forms[A64_COUNT] = {
    [A64_FADD] = {"fadd vD.T, vN.T, vM.T"},
    [A64_FSUB] = {"fsub vD.T, vN.T, vM.T"},
    [A64_FMUL] = {"fmul vD.T, vN.T, vM.T"},
    [A64_FMLA] = {"fmla vD.T, vN.T, vM.T"},
    [A64_FMLS] = {"fmls vD.T, vN.T, vM.T"},
    [A64_FMUL_LANE] = {"fmul vD.T, vN.T, vM.S[L]"},
    [A64_FMLA_LANE] = {"fmla vD.T, vN.T, vM.S[L]"},
    [A64_FMLS_LANE] = {"fmls vD.T, vN.T, vM.S[L]"},
    [A64_FNEG] = {"fneg vD.T, vN.T"},
    [A64_EOR] = {"eor vD.16b, vN.16b, vM.16b"},
    [A64_ORR] = {"orr vD.16b, vN.16b, vM.16b"},
    [A64_CLEAR] = {"movi vD.2d, #0000000000000000"},
    [A64_UMINP] = {"uminp vD.4s, vN.4s, vM.4s"},
    [A64_UMINV] = {"uminv sD, vN.4s"},
    [A64_ZIP1] = {"zip1 vD.T, vN.T, vM.T"},
    [A64_ZIP2] = {"zip2 vD.T, vN.T, vM.T"},
    [A64_UZP1] = {"uzp1 vD.T, vN.T, vM.T"},
    [A64_UZP2] = {"uzp2 vD.T, vN.T, vM.T"},
    [A64_TRN1] = {"trn1 vD.T, vN.T, vM.T"},
    [A64_TRN2] = {"trn2 vD.T, vN.T, vM.T"},
    [A64_REV64] = {"rev64 vD.4s, vN.4s"},
    [A64_EXT] = {"ext vD.16b, vN.16b, vM.16b, #I", BYTE_IN_VECTOR},
    [A64_TBL] = {"tbl vD.16b, {vN.16b}, vM.16b"},
    [A64_TBX] = {"tbx vD.16b, {vN.16b}, vM.16b"},
    [A64_DUP] = {"dup vD.T, vN.S[L]"},
    [A64_INS] = {"ins vD.S[I], vN.S[L]", OTHER_LANE},
    [A64_UMOV] = {"mov X, vN.S[L]"},
    [A64_LOAD_LANE] = {"ld1 {vD.S}[L], [xN]"},
    [A64_STORE_LANE] = {"st1 {vD.S}[L], [xN]"},
    [A64_LOAD] = {"ldUr SD, A", OFFSET},
    [A64_STORE] = {"stUr SD, A", OFFSET},
    [A64_LOAD_WORD] = {"ldUr xD, A", OFFSET},
    [A64_STORE_WORD] = {"stUr xD, A", OFFSET},
    [A64_PREFETCH] = {"prfUm pldl2keep, A", OFFSET},
    [A64_LOAD_PAIR] = {"ldp SD, SM, A", PAIR_OFFSET},
    [A64_STORE_PAIR] = {"stp SD, SM, A", PAIR_OFFSET},
    [A64_STREAM_PAIR] = {"stnp SD, SM, A", PAIR_OFFSET},
    [A64_ADD_IMMEDIATE] = {"add xD, xN, #I", ADDEND},
    [A64_SUB_IMMEDIATE] = {"sub xD, xN, #I", ADDEND},
    [A64_SUBS_IMMEDIATE] = {"subs xD, xN, #I", ADDEND},
    [A64_ADD] = {"add xD, xN, xM, lsl #H"},
    [A64_SUBS] = {"subs xD, xN, xM, lsl #H"},
    [A64_MADD] = {"madd xD, xN, xM, xD"},
    [A64_MOVZ] = {"movz xD, #I, lsl #H", HALFWORD},
    [A64_MOVN] = {"movn xD, #I, lsl #H", HALFWORD},
    [A64_MOVK] = {"movk xD, #I, lsl #H", HALFWORD},
    [A64_B] = {"b #I", FAR},
    [A64_B_IF] = {"b.C #I", NEAR},
    [A64_CBZ] = {"cbz xD, #I", NEAR},
    [A64_CBNZ] = {"cbnz xD, #I", NEAR},
    [A64_BLR] = {"blr xN"},
    [A64_RET] = {"ret"},
    [A64_BTI_C] = {"hint #34"},
    [A64_PACIASP] = {"hint #25"},
    [A64_AUTIASP] = {"hint #29"},
};

/* From least to most, and often one of those. */
static int64_t random_in(int64_t least, int64_t most) {
    return random_below(4) ? least + random_below(most - least + 1) : random_below(2) ? least : most;
}

static int64_t random_number(NumberKind kind, int bytes) {
    switch (kind) {
    case NO_NUMBER: break;
    case BYTE_IN_VECTOR: return random_in(0, 15);
    case OTHER_LANE: return random_below(NEON_BYTES / bytes);
    case OFFSET: return random_below(2) ? bytes * random_in(0, 4095) : random_in(-256, 255);
    case PAIR_OFFSET: return bytes * random_in(-64, 63);
    case ADDEND: return random_in(0, 4095) << 12 * random_below(2);
    case HALFWORD: return random_in(1, 0xFFFF);
    case FAR: return 4 * random_in(-(1 << 25), (1 << 25) - 1);
    case NEAR: return 4 * random_in(-(1 << 18), (1 << 18) - 1);
    }
    return 0;
}

/* General register 31 has other names, so it is left out. */
static int random_register(const char *syntax, char name) {
    const char *at = strchr(syntax, name);
    return !at ? 0 : (int)random_below(at[-1] == 'v' || at[-1] == 'S' ? 32 : 31);
}

static A64 random_instruction(A64Mnemonic mnemonic) {
    const char *syntax = forms[mnemonic].syntax;
    NumberKind kind = forms[mnemonic].number;
    A64 in = {mnemonic, random_register(syntax, 'D'), random_register(syntax, 'N'), random_register(syntax, 'M')};
    if ((mnemonic == A64_ORR && in.n == in.m) || (mnemonic == A64_LOAD_PAIR && in.d == in.m)) in.m ^= 1;
    if (strchr(syntax, 'X')) in.d = (int)random_below(31);
    if (strchr(syntax, 'C')) in.d = (int[]){A64_NE, A64_LT, A64_GT}[random_below(3)] ^ (int)random_below(2);
    if (strchr(syntax, 'A')) in.n = (int)random_below(32);
    in.bytes = strstr(syntax, "SD") ? 4 << random_below(3) : kind == OFFSET ? 8 : 4 << random_below(2);
    in.lane = (int)random_below(NEON_BYTES / in.bytes);
    in.shift = (int)(kind == HALFWORD ? 16 * random_below(4) : random_below(64));
    in.is_indexed = kind == OFFSET && random_below(3) == 0;
    if (in.is_indexed)
        in.m = (int)random_below(31);
    else
        in.immediate = random_number(kind, in.bytes);
    return in;
}

static void print_address(Text *text, A64 in) {
    text_print(text, in.n == STACK_POINTER ? "[sp" : "[x%d", in.n);
    if (in.is_indexed) text_print(text, ", x%d", in.m);
    if (in.immediate) text_print(text, ", #%lld", (long long)in.immediate);
    text_print(text, "]");
}

static const char *expected(Context *context, A64 in) {
    static const char *const conditions[] = {"eq", "ne", [10] = "ge", "lt", "gt", "le"};
    Text text = text_create(context);
    bool is_shifted = forms[in.mnemonic].number == ADDEND && in.immediate > 4095;
    for (const char *c = forms[in.mnemonic].syntax; *c && (in.shift || strcmp(c, ", lsl #H") != 0); c++) {
        switch (*c) {
        case 'D': text_print(&text, "%d", in.d); break;
        case 'N': text_print(&text, "%d", in.n); break;
        case 'M': text_print(&text, "%d", in.m); break;
        case 'X': text_print(&text, "%c%d", in.bytes == 4 ? 'w' : 'x', in.d); break;
        case 'T': text_print(&text, "%s", in.bytes == 4 ? "4s" : "2d"); break;
        case 'S': text_print(&text, "%c", "sdq"[in.bytes / 8]); break;
        case 'L': text_print(&text, "%d", in.lane); break;
        case 'H': text_print(&text, "%d", in.shift); break;
        case 'C': text_print(&text, "%s", conditions[in.d]); break;
        case 'U': text_print(&text, "%s", in.immediate < 0 || in.immediate % in.bytes ? "u" : ""); break;
        case 'A': print_address(&text, in); break;
        case 'I':
            text_print(&text, is_shifted ? "%lld, lsl #12" : "%lld", (long long)(in.immediate >> 12 * is_shifted));
            break;
        default: text_append(&text, c, 1);
        }
    }
    return text.bytes;
}

TERMS_TEST(instructions_decode_to_what_was_asked) {
    Text code = text_create(t->context);
    for (A64Mnemonic mnemonic = 0; mnemonic < A64_COUNT; mnemonic++) {
        for (int i = 0; i < 500; i++, code.length = 0) {
            A64 in = random_instruction(mnemonic);
            a64_write(&code, in);
            assert_string_equal(decoded(&code, 0), expected(t->context, in));
        }
    }
}

static void immediates_just_out_of_range_do_not_fit(void **state) {
    static const struct {
        A64Mnemonic mnemonic;
        int64_t immediate;
    } cases[] = {{A64_LOAD, 65536},       {A64_LOAD, 264},     {A64_LOAD, -257},          {A64_LOAD_PAIR, 1024},
                 {A64_LOAD_PAIR, -1040},  {A64_LOAD_PAIR, 8},  {A64_ADD_IMMEDIATE, 4097}, {A64_ADD_IMMEDIATE, 1 << 24},
                 {A64_ADD_IMMEDIATE, -1}, {A64_B_IF, 1 << 20}, {A64_B, 1 << 27},          {A64_LOAD_LANE, 4}};
    for (int i = 0; i < LENGTH(cases); i++)
        assert_false(a64_fits((A64){cases[i].mnemonic, .bytes = NEON_BYTES, .immediate = cases[i].immediate}));
}

TERMS_TEST(code_has_a_landing_pad_and_leaves_the_reserved_registers_alone) {
    for (int64_t n = 2; n < 6000; n += 1 + n / 4) {
        Request request = contiguous_request(t->context, (Target){machine_pretending(ISA_NEON), n % 2 ? 4 : 8},
                                             ATOM(t, (TermKind)(n % TERM_MDCT), n), false);
        Compilation compiled = pipeline_compile(t, &request);
        Text code = emit_program(t->context, ISA_NEON, &compiled.program).instructions;
        assert_string_equal(decoded(&code, 0), forms[A64_BTI_C].syntax);
        assert_string_equal(decoded(&code, code.length - INSTRUCTION_BYTES), "ret");
        for (size_t at = 0; at < code.length; at += INSTRUCTION_BYTES)
            for (const char *c = decoded(&code, at); (c = strpbrk(c, "xw")) != NULL; c++)
                if (is_digit(c[1])) assert_in_range(strtol(c + 1, NULL, 10), 0, 17);
    }
}

/* Makes the folders on the way. */
static void put_file(Context *context, const char *root, const char *name, const char *line) {
    char *path = (char *)formatted(context, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", line);
    fclose(file);
}

static void put_cache(Context *context, const char *root, int index, const char *const values[6]) {
    static const char *const names[] = {
        "level", "type", "size", "ways_of_associativity", "coherency_line_size", "shared_cpu_list"};
    for (int i = 0; i < LENGTH(names); i++)
        if (values[i]) put_file(context, root, formatted(context, "cache/index%d/%s", index, names[i]), values[i]);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path);
}

TERMS_TEST(caches_and_pipes_come_from_sysfs) {
    char root[] = "/tmp/whorl-cpu-XXXXXX";
    assert_non_null(mkdtemp(root));
    const Machine usual = {.vector_pipes = 2,
                           .line_bytes = 64,
                           .packet_bytes = 512,
                           .name = "unknown",
                           .cache = {{32 << 10, 8}, {512 << 10, 8}, {8 << 20, 16}}};
    Machine untold = usual, two_levels = usual, three_levels = usual;
    put_cache(t->context, root, 0, (const char *[6]){"1", "Data"});
    describe_arm_processor(&untold, root);
    put_cache(t->context, root, 0, (const char *[]){"1", "Data", "64K", "4", "128", "0"});
    put_cache(t->context, root, 1, (const char *[]){"1", "Instruction", "48K", "3", "64", "0"});
    put_cache(t->context, root, 2, (const char *[]){"2", "Unified", "1024K", NULL, "128", "0-3"});
    put_file(t->context, root, "regs/identification/midr_el1", "0x00000000410fd083");
    describe_arm_processor(&two_levels, root);
    put_cache(t->context, root, 3, (const char *[]){"3", "Unified", "32768K", "16", "128", "0-31,64,66-67"});
    put_file(t->context, root, "regs/identification/midr_el1", "0x00000000411fd401");
    describe_arm_processor(&three_levels, root);
    assert_int_equal(nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);

    assert_true(untold.cache[0].bytes == 32 << 10 && untold.cache[2].bytes == 8 << 20 && untold.line_bytes == 64);
    assert_string_equal(untold.name, "unknown");
    assert_true(two_levels.cache[0].bytes == 64 << 10 && two_levels.cache[0].ways == 4 && two_levels.line_bytes == 128);
    assert_true(two_levels.cache[1].bytes == 1 << 20 && two_levels.cache[1].ways == 8);
    assert_true(two_levels.cache[2].bytes == 1 << 20 && two_levels.last_cache_cores == 4 &&
                two_levels.vector_pipes == 2);
    assert_true(three_levels.cache[2].bytes == 32 << 20 && three_levels.last_cache_cores == 35);
    assert_int_equal(three_levels.vector_pipes, 4);
    assert_string_equal(three_levels.name, "AArch64 implementer 0x41 part 0xd40");
}

int main(void) {
    if (cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone) != CS_ERR_OK) return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_decode_to_what_was_asked),
        cmocka_unit_test(immediates_just_out_of_range_do_not_fit),
        cmocka_unit_test(code_has_a_landing_pad_and_leaves_the_reserved_registers_alone),
        cmocka_unit_test(caches_and_pipes_come_from_sysfs),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cs_close(&capstone);
    return failures;
}
