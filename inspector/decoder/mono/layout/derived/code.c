// Compiled code, and all that unwinding it takes.
#include "inspector/decoder/mono/layout/derived/topics.h"

#include "inspector/decoder/mono/arch/arch.h"
#include "inspector/decoder/mono/stacks/code.h"

#include <ctype.h>

enum {
    SAMPLED_CHUNKS = 8,
    MAX_CHUNKS = 1 << 16,
    MAX_CODE_SIZE = 1 << 26,
    MAX_EPILOG_SIZE = 128, // up to its return; what throws comes after that
    RETURN_OPCODE = 0xc3,
    RECORD_SIZE = 16,
    MAX_PROGRAM_SIZE = 4096,
    MAX_PROGRAMS = 1 << 24,
};

#define JIT (evidence->layout->code.jit)
#define METHOD (evidence->layout->metadata.method)
#define THREAD (evidence->layout->thread)

static address_t root_table(struct evidence *evidence)
{
    return PEEK(evidence->domain, evidence->layout->metadata.domain.jit_info_table);
}

static struct range code_of(struct evidence *evidence, address_t info)
{
    address_t start = PEEK(info, JIT.code_start);
    return (struct range){start, start + PEEK(info, JIT.code_size)};
}

// A chunk repeats where its last code ends.
static bool ends_with_last_code(struct evidence *evidence)
{
    address_t chunk = PEEK_WORD(root_table(evidence) + JIT.chunks.offset);
    uint64_t count = evidence_is_pointer(evidence, chunk) ? PEEK(chunk, JIT.element_count) : 0;
    if (count - 1 >= array_length(JIT.elements))
        return false;
    struct range last = code_of(evidence, PEEK_WORD(array_element(chunk, JIT.elements, count - 1)));
    return range_size(last) - 1 < MAX_CODE_SIZE && last.end == PEEK(chunk, JIT.last_code_end);
}

// A table starts with its domain.
static bool has_chunks(struct evidence *evidence)
{
    address_t table = root_table(evidence);
    return evidence_is_pointer(evidence, table) && PEEK_WORD(table) == evidence->domain &&
           PEEK(table, JIT.chunk_count) - 1 < MAX_PLAUSIBLE_COUNT &&
           SEARCH("", JIT.elements, ends_with_last_code, .span = SMALL_SPAN / 2);
}

static int64_t wrapper_type(const struct evidence *evidence, const char *label)
{
    size_t i = 0;
    while (strcmp(METHOD.wrappers[i].label, label) != 0)
        i++;
    return METHOD.wrappers[i].type;
}

// The runtime enters managed code only through the first kind, and has the second for its own
// calls. NULL for any other method.
static const char *label_by_name(struct evidence *evidence, address_t method)
{
    address_t name = PEEK(method, METHOD.name);
    return evidence_is_text(evidence, name, "runtime_invoke_*")    ? "runtime-invoke"
           : evidence_is_text(evidence, name, "__icall_wrapper_*") ? "managed-to-native"
                                                                   : NULL;
}

struct sample_needs {
    bool method, trampoline, wrapper;
};

// Freed code has no method, and precompiled code is laid out otherwise.
static void sample_chunk(struct evidence *evidence, address_t chunk, bool takes_all,
                         struct sample_needs *needs)
{
    uint64_t count = min_u64(PEEK(chunk, JIT.element_count), array_length(JIT.elements));
    for (uint64_t i = 0; i < count; i++) {
        address_t info = PEEK_WORD(array_element(chunk, JIT.elements, i));
        address_t owner = PEEK(info, JIT.method);
        if (!owner || symbols_module_at(evidence->mono->base.symbols, PEEK(info, JIT.code_start)))
            continue;
        bool *need = !evidence_is_method(evidence, owner)               ? &needs->trampoline
                     : needs->wrapper && label_by_name(evidence, owner) ? &needs->wrapper
                                                                        : &needs->method;
        if (takes_all || *need)
            vector_push(&evidence->code, info);
        *need = false;
    }
}

// A few chunks from all over the table, and then whatever kind of code they happen to lack.
static void sample_code(struct evidence *evidence)
{
    address_t table = root_table(evidence);
    uint64_t chunks = min_u64(PEEK(table, JIT.chunk_count), MAX_CHUNKS);
    struct sample_needs needs = {true, true, true};
    evidence->code.count = 0;
    for (uint64_t i = 0; i < chunks; i += chunks / SAMPLED_CHUNKS + 1)
        sample_chunk(evidence, PEEK_WORD(array_element(table, JIT.chunks, i)), true, &needs);
    for (uint64_t i = 0; i < chunks && (needs.method || needs.trampoline || needs.wrapper); i++)
        sample_chunk(evidence, PEEK_WORD(array_element(table, JIT.chunks, i)), false, &needs);
}

static bool tell_trampolines(struct evidence *evidence)
{
    VECTOR_EACH(info, &evidence->code)
        if (PEEK(*info, JIT.is_trampoline) == evidence_is_method(evidence, PEEK(*info, JIT.method)))
            return false;
    return true;
}

static bool is_identifier(struct evidence *evidence, address_t address)
{
    char start[4];
    bool is_plain = reader_bytes(evidence->mono->base.reader, address, start, sizeof start);
    for (size_t i = 0; is_plain && i < sizeof start; i++)
        is_plain = isalnum((unsigned char)start[i]) || start[i] == '_';
    return is_plain;
}

// Each repeats the place and the size of its code, and may have a name just after them.
static bool describe_trampolines(struct evidence *evidence)
{
    VECTOR_EACH(info, &evidence->code) {
        if (!PEEK(*info, JIT.is_trampoline))
            continue;
        address_t trampoline = PEEK(*info, JIT.method),
                  name = PEEK(trampoline, JIT.trampoline_name);
        struct range code = code_of(evidence, *info);
        if (PEEK_WORD(trampoline) != code.start ||
            (uint32_t)PEEK_WORD(trampoline + JIT.trampoline_name.offset - WORD_SIZE) !=
                range_size(code) ||
            (name && !is_identifier(evidence, name)))
            return false;
    }
    return true;
}

static bool tell_wrappers(struct evidence *evidence)
{
    unsigned count = 0;
    VECTOR_EACH(info, &evidence->code) {
        address_t method = PEEK(*info, JIT.method);
        const char *label = PEEK(*info, JIT.is_trampoline) ? NULL : label_by_name(evidence, method);
        if (label && (int64_t)PEEK(method, METHOD.wrapper_type) != wrapper_type(evidence, label))
            return false;
        count += label != NULL;
    }
    return count;
}

static bool has_epilog(struct evidence *evidence, address_t info)
{
    struct range code = code_of(evidence, info);
    uint32_t offset = mono_epilog_offset(evidence->mono, info);
    uint8_t bytes[MAX_EPILOG_SIZE];
    size_t size = min_u64(range_size(code) - offset, sizeof bytes);
    // A core may leave the code out, and then only the size can be judged.
    return offset && offset < range_size(code) &&
           (!reader_bytes(evidence->mono->base.reader, code.start + offset, bytes, size) ||
            memchr(bytes, RETURN_OPCODE, size));
}

enum trailing_records {
    NO_RECORDS,
    CLAUSES,
    OTHER_RECORDS,
};

// The record of the epilog comes last, so it tests the sizes of all that come before it. A few
// methods have no epilog, since they never return.
static bool have_epilogs_with(struct evidence *evidence, enum trailing_records records)
{
    unsigned count = 0, sound = 0;
    VECTOR_EACH(info, &evidence->code) {
        enum trailing_records own = PEEK(*info, JIT.has_generic_info) || PEEK(*info, JIT.has_holes)
                                        ? OTHER_RECORDS
                                    : PEEK(*info, JIT.clause_count) ? CLAUSES
                                                                    : NO_RECORDS;
        if (PEEK(*info, JIT.is_trampoline) || own != records)
            continue;
        count++;
        sound += !PEEK(*info, JIT.from_aot) && has_epilog(evidence, *info);
    }
    return 4 * sound >= 3 * count && (count || records == OTHER_RECORDS);
}

static bool have_plain_epilogs(struct evidence *evidence)
{
    return have_epilogs_with(evidence, NO_RECORDS);
}

static bool have_epilogs_after_clauses(struct evidence *evidence)
{
    return have_epilogs_with(evidence, CLAUSES);
}

static bool have_epilogs(struct evidence *evidence)
{
    return have_epilogs_with(evidence, OTHER_RECORDS);
}

// Every method's program starts by saying that the frame's address is rsp + 8.
static bool have_programs(struct evidence *evidence)
{
    static const uint8_t START[] = {0x0c, 7, 8};
    VECTOR_EACH(info, &evidence->code) {
        uint64_t index = PEEK(*info, JIT.unwind_info);
        if (PEEK(*info, JIT.is_trampoline))
            continue;
        struct range program =
            index < MAX_PROGRAMS ? mono_cached_program(evidence->mono, index) : (struct range){0};
        uint8_t bytes[sizeof START];
        if (range_size(program) - sizeof START > MAX_PROGRAM_SIZE ||
            !reader_bytes(evidence->mono->base.reader, program.start, bytes, sizeof bytes) ||
            memcmp(bytes, START, sizeof START) != 0)
            return false;
    }
    return true;
}

static bool derive_programs(struct evidence *evidence, uint32_t entry_size)
{
    JIT.program_entry_size = entry_size;
    JIT.program = entry_size
                      ? (struct member){.offset = WORD_SIZE, .size = WORD_SIZE, .exists = true}
                      : (struct member){.offset = sizeof(uint32_t), .stride = 1, .exists = true};
    return derive_variable(evidence, "cached_info", &JIT.programs, NULL, have_programs);
}

bool derive_code(struct evidence *evidence)
{
    if (!(DERIVE("MonoJitInfo.method", JIT.method, NULL, "mono_jit_info_get_method") &&
          DERIVE("MonoJitInfo.code_start", JIT.code_start, NULL, "mono_jit_info_get_code_start") &&
          DERIVE("MonoJitInfo.code_size", JIT.code_size, NULL, "mono_jit_info_get_code_size") &&
          SEARCH("MonoDomain.jit_info_table", evidence->layout->metadata.domain.jit_info_table,
                 has_chunks, .span = DOMAIN_SPAN, .takes_first = true)))
        return false;
    sample_code(evidence);
    uint32_t flags = JIT.code_size.offset + JIT.code_size.size;
    return SEARCH("MonoJitInfo.is_trampoline", JIT.is_trampoline, tell_trampolines, .start = flags,
                  .span = WORD_SIZE) &&
           CONFIRM("MonoTrampInfo", describe_trampolines) &&
           SEARCH("MonoMethod.wrapper_type", METHOD.wrapper_type, tell_wrappers,
                  .start = METHOD.name.offset + WORD_SIZE, .span = WORD_SIZE) &&
           SEARCH("MonoJitInfo.clauses", JIT.clauses, have_plain_epilogs, .start = flags,
                  .span = SMALL_SPAN / 2, .takes_first = true) &&
           derive_size(evidence, "MonoJitExceptionInfo", &JIT.clauses.stride, SMALL_SPAN,
                       have_epilogs_after_clauses) &&
           CONFIRM("MonoArchEHJitInfo", have_epilogs) &&
           (derive_programs(evidence, 0) || derive_programs(evidence, RECORD_SIZE));
}

void forget_code(struct mono_layout *layout)
{
    layout->metadata.domain.jit_info_table.exists = false;
    layout->metadata.method.wrapper_type.exists = false;
    layout->code.jit.method.exists = false;
}

// How many threads are now in a call from managed to native code, by a record that makes sense,
// and by one that does not.
static void count_transitions(struct evidence *evidence, unsigned *sound, unsigned *unsound)
{
    struct mono *mono = evidence->mono;
    struct code_tables tables = {0};
    address_list infos = {0};
    mono_list_jit_tables(mono, &tables);
    mono_read_chain(mono, PEEK(THREAD.list.address, THREAD.head), THREAD.next, &infos);
    for (size_t i = 0; i < infos.count && !*sound; i++) {
        struct range stack = {PEEK(infos.items[i], THREAD.stack_limit),
                              PEEK(infos.items[i], THREAD.stack_end)};
        address_t lmf = PEEK(PEEK(infos.items[i], THREAD.jit_data), THREAD.lmf.head);
        if (!range_contains(stack, lmf) || PEEK(lmf, THREAD.lmf.previous) & POINTER_TAG_MASK)
            continue;
        struct registers registers = mono_arch(mono)->read_lmf(mono, lmf);
        struct code code;
        if (range_contains(stack, registers.sp) &&
            mono_find_jit_code(mono, &tables, registers.pc, &code))
            ++*sound;
        else
            ++*unsound;
    }
    vector_free(&infos);
    mono_code_tables_free(&tables);
}

bool derive_transitions(struct evidence *evidence)
{
    THREAD.lmf.rsp.exists = true;
    unsigned sound = 0, unsound = 0;
    count_transitions(evidence, &sound, &unsound);
    THREAD.lmf.rsp.exists = sound;
    return sound ||
           (unsound ? confirm_fact(evidence, "MonoLMF", false) : evidence_too_early(evidence));
}

void forget_transitions(struct mono_layout *layout)
{
    layout->thread.lmf.rsp.exists = false;
}
