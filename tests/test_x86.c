/* Each encoding against Zydis. It runs on any machine, whatever instruction sets that has. */
#include "support.h"

#include "emit/x86/encode.h"

#include <Zydis/Zydis.h>
#include <stdio.h>
#include <string.h>

static ZydisDisassembledInstruction decode(const Text *code, size_t at) {
    ZydisDisassembledInstruction decoded;
    assert_true(ZYAN_SUCCESS(
        ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, code->bytes + at, code->length - at, &decoded)));
    return decoded;
}

static Operand random_memory(void) {
    static const int32_t displacements[] = {0,    4,   8,    16,   -64,  127,   128,       -128,
                                            -129, 508, 1016, 8128, 8192, -8192, INT32_MIN, INT32_MAX};
    Operand operand = at_address((Gpr)random_below(16), displacements[random_below(LENGTH(displacements))]);
    Gpr index = (Gpr)random_below(16);
    if (random_below(2) && index != RSP) operand.index = index;
    return operand;
}

static void assert_operand(const ZydisDecodedOperand *decoded, Operand operand, ZydisRegisterClass class) {
    assert_int_equal(decoded->type, operand.in_memory ? ZYDIS_OPERAND_TYPE_MEMORY : ZYDIS_OPERAND_TYPE_REGISTER);
    if (!operand.in_memory) {
        assert_int_equal(decoded->reg.value, ZydisRegisterEncode(class, (ZyanU8)operand.reg));
        return;
    }
    assert_int_equal(decoded->mem.base, ZYDIS_REGISTER_RAX + operand.base);
    assert_int_equal(decoded->mem.index,
                     operand.index == NO_INDEX ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + operand.index);
    assert_true(decoded->mem.scale <= 1);
    assert_int_equal(decoded->mem.disp.value, operand.displacement);
}

static VectorInstruction random_instruction(Mnemonic mnemonic, bool evex, int bytes) {
    MnemonicFacts facts = mnemonic_facts(mnemonic);
    int registers = evex ? 32 : 16;
    VectorInstruction in = {.mnemonic = mnemonic,
                            .bytes = bytes,
                            .real_bytes = random_below(2) ? 4 : 8,
                            .immediate = (int)random_below(256)};
    in.reg = (int)random_below(mnemonic == VPTESTMD ? 8 : registers);
    in.second = facts.has_second ? (int)random_below(registers) : 0;
    in.last = facts.memory_only || random_below(2) ? random_memory() : in_register((int)random_below(registers));
    in.last.broadcast = evex && in.last.in_memory && facts.follows_precision && random_below(2);
    if (evex && (mnemonic == VMOVUPS_LOAD || mnemonic == VMOVUPS_STORE)) in.mask = (int)random_below(8);
    return in;
}

static void check_vector(Text *code, bool evex, VectorInstruction in) {
    MnemonicFacts facts = mnemonic_facts(in.mnemonic);
    code->length = 0;
    encode_vector(code, evex, in);
    ZydisDisassembledInstruction decoded = decode(code, 0);
    assert_int_equal(decoded.info.length, code->length);
    char name[32];
    snprintf(name, sizeof name, "%s%s", facts.name, !facts.follows_precision ? "" : in.real_bytes == 4 ? "ps" : "pd");
    assert_string_equal(ZydisMnemonicGetString(decoded.info.mnemonic), name);

    ZydisRegisterClass class = in.bytes == 16   ? ZYDIS_REGCLASS_XMM
                               : in.bytes == 32 ? ZYDIS_REGCLASS_YMM
                                                : ZYDIS_REGCLASS_ZMM;
    bool stores = decoded.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    assert_int_equal(stores, facts.stores);
    const ZydisDecodedOperand *next = decoded.operands;
    assert_operand(next++, stores ? in.last : in_register(in.reg),
                   in.mnemonic == VPTESTMD ? ZYDIS_REGCLASS_MASK : class);
    bool has_mask_operand = evex && in.mnemonic != VMOVNTPS;
    if (has_mask_operand) assert_operand(next++, in_register(in.mask), ZYDIS_REGCLASS_MASK);
    if (facts.has_second) assert_operand(next++, in_register(in.second), class);
    assert_operand(next++, stores ? in_register(in.reg) : in.last, class);
    if (facts.has_immediate) assert_int_equal(next++->imm.value.u, in.immediate);
    assert_int_equal(next - decoded.operands, decoded.info.operand_count_visible);
    if (in.mask)
        assert_int_equal(decoded.info.avx.mask.mode, stores ? ZYDIS_MASK_MODE_MERGING : ZYDIS_MASK_MODE_ZEROING);
    if (evex) assert_int_equal(decoded.info.raw.evex.b, in.last.broadcast);
}

TERMS_TEST(vector_instructions_decode_to_what_was_asked) {
    Text code = text_create(t->context);
    for (Mnemonic mnemonic = 0; mnemonic < MNEMONIC_COUNT; mnemonic++) {
        MnemonicFacts facts = mnemonic_facts(mnemonic);
        for (int evex = !facts.has_vex; evex <= facts.has_evex; evex++)
            for (int bytes = facts.least_bytes; bytes <= facts.most_bytes && bytes <= (evex ? 64 : 32); bytes *= 2)
                for (int i = 0; i < 300; i++) check_vector(&code, evex, random_instruction(mnemonic, evex, bytes));
    }
}

TERMS_TEST(integer_instructions_decode_to_what_was_asked) {
    static const char *const names[] = {[INTEGER_MOV] = "mov",   [INTEGER_ADD] = "add", [INTEGER_CMP] = "cmp",
                                        [INTEGER_IMUL] = "imul", [INTEGER_LEA] = "lea", [INTEGER_STORE] = "mov"};
    Text code = text_create(t->context);
    for (int i = 0; i < 5000; i++) {
        IntegerOperation operation = (IntegerOperation)random_below(LENGTH(names));
        Gpr reg = (Gpr)random_below(16);
        Operand other =
            operation == INTEGER_LEA || random_below(2) ? random_memory() : in_register((int)random_below(16));
        bool has_immediate = (operation == INTEGER_ADD || operation == INTEGER_CMP) && random_below(2);
        int32_t immediate = random_memory().displacement;
        code.length = 0;
        if (has_immediate)
            encode_immediate(&code, operation, other, immediate);
        else
            encode_integer(&code, operation, reg, other);
        ZydisDisassembledInstruction decoded = decode(&code, 0);
        assert_int_equal(decoded.info.length, code.length);
        assert_int_equal(decoded.info.operand_width, 64);
        assert_string_equal(ZydisMnemonicGetString(decoded.info.mnemonic), names[operation]);
        bool other_first = has_immediate || operation == INTEGER_STORE;
        assert_operand(&decoded.operands[!other_first], other, ZYDIS_REGCLASS_GPR64);
        if (has_immediate)
            assert_int_equal(decoded.operands[1].imm.value.s, immediate);
        else
            assert_operand(&decoded.operands[other_first], in_register((int)reg), ZYDIS_REGCLASS_GPR64);
    }
}

TERMS_TEST(the_other_instructions_read_as_expected) {
    Text code = text_create(t->context), listing = text_create(t->context);
    encode_push(&code, RBX);
    encode_pop(&code, R14);
    encode_constant(&code, R8, 7);
    encode_constant(&code, RAX, INT64_C(1) << 40);
    encode_constant(&code, R9, -2);
    encode_kmov(&code, 5, RAX);
    encode_kmov(&code, 1, R10);
    encode_jump(&code, IF_GREATER, 1);
    encode_jump(&code, IF_LESS, 0);
    encode_jump(&code, ALWAYS_JUMP, 3);
    retarget_jump(&code, encode_jump(&code, IF_NOT_EQUAL, 0), 0x100);
    encode_prefetch(&code, at_address(R12, 4096));
    encode_test_low_bits(&code, 63);
    encode_store_fence(&code);
    encode_return(&code);
    for (size_t at = 0; at < code.length; at += decode(&code, at).info.length)
        text_print(&listing, "%s; ", decode(&code, at).text);
    assert_string_equal(listing.bytes,
                        "push rbx; pop r14; mov r8d, 0x07; mov rax, 0x10000000000; mov r9, 0xFFFFFFFFFFFFFFFE; "
                        "kmovw k5, eax; kmovw k1, r10d; jnle 0x0000000000000001; jl 0x0000000000000000; "
                        "jmp 0x0000000000000003; jnz 0x0000000000000100; prefetcht1 [r12+0x1000]; test al, 0x3F; "
                        "sfence; vzeroupper; ret; ");
}

TERMS_TEST(code_keeps_to_its_instruction_set) {
    for (int64_t n = 2; n < 6000; n += 1 + n / 8) {
        for (Isa isa = ISA_AVX2; isa <= ISA_AVX512; isa++) {
            Request request = contiguous_request(t->context, (Target){machine_pretending(isa), n % 2 ? 4 : 8},
                                                 ATOM(t, (TermKind)(n % TERM_MDCT), n), false);
            Compilation compiled = pipeline_compile(t, &request);
            Code code = emit_program(t->context, isa, &compiled.program);
            for (size_t at = 0; at < code.instructions.length;) {
                ZydisDisassembledInstruction decoded = decode(&code.instructions, at);
                const char *set = ZydisISASetGetString(decoded.info.meta.isa_set);
                if (strstr(set, "AVX512")) assert_true(isa == ISA_AVX512 && strncmp(set, "AVX512F_", 8) == 0);
                at += decoded.info.length;
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_instructions_decode_to_what_was_asked),
        cmocka_unit_test(integer_instructions_decode_to_what_was_asked),
        cmocka_unit_test(the_other_instructions_read_as_expected),
        cmocka_unit_test(code_keeps_to_its_instruction_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
