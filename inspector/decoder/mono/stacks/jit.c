// Finding code in each app domain's table of compiled methods.
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/stacks/code.h"

bool mono_list_jit_tables(struct mono *mono, struct code_tables *tables)
{
    tables->domains.count = tables->jit_tables.count = 0;
    bool is_whole = mono_read_domains(mono, &tables->domains);
    VECTOR_EACH(domain, &tables->domains)
        vector_push(&tables->jit_tables,
                    peek(mono, *domain, mono->layout.metadata.domain.jit_info_table));
    return is_whole;
}

void mono_code_tables_free(struct code_tables *tables)
{
    VECTOR_EACH(module, &tables->aot_modules)
        vector_free(&module->methods);
    vector_free(&tables->aot_modules);
    vector_free(&tables->jit_tables);
    vector_free(&tables->domains);
}

typedef address_t end_reader(struct mono *mono, address_t item);

static address_t chunk_end(struct mono *mono, address_t chunk)
{
    return peek(mono, chunk, mono->layout.code.jit.last_code_end);
}

static address_t code_end(struct mono *mono, address_t info)
{
    return peek(mono, info, mono->layout.code.jit.code_start) +
           peek(mono, info, mono->layout.code.jit.code_size);
}

// In an array of `count` pointers ordered by end address, the index of the first to end past `ip`.
static uint32_t first_ending_after(struct mono *mono, address_t array, uint32_t count,
                                   end_reader *end_of, address_t ip)
{
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (end_of(mono, peek_word(mono, array + (uint64_t)middle * WORD_SIZE)) <= ip)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Freed code leaves an entry without a method, which may overlap the code that took its place.
static address_t search_table(struct mono *mono, address_t table, address_t ip)
{
    enum {
        MAX_CHUNKS_TRIED = 4
    };
    const struct code_layout *layout = &mono->layout.code;
    uint32_t chunks = peek(mono, table, layout->jit.chunk_count);
    uint32_t first =
        first_ending_after(mono, table + layout->jit.chunks.offset, chunks, chunk_end, ip);
    for (uint32_t i = first; i < chunks && i - first < MAX_CHUNKS_TRIED; i++) {
        address_t chunk = peek_word(mono, array_element(table, layout->jit.chunks, i));
        address_t infos = chunk + layout->jit.elements.offset;
        uint32_t count = min_u64(peek(mono, chunk, layout->jit.element_count),
                                 array_length(layout->jit.elements));
        for (uint32_t k = first_ending_after(mono, infos, count, code_end, ip); k < count; k++) {
            address_t info = peek_word(mono, infos + k * WORD_SIZE);
            if (peek(mono, info, layout->jit.method))
                return peek(mono, info, layout->jit.code_start) <= ip ? info : 0;
        }
    }
    return 0;
}

// The size of the epilog is in the last of several optional records that follow the clauses.
uint32_t mono_epilog_offset(struct mono *mono, address_t info)
{
    const struct code_layout *layout = &mono->layout.code;
    if (!peek(mono, info, layout->jit.has_arch_info))
        return 0;
    address_t record =
        array_element(info, layout->jit.clauses, peek(mono, info, layout->jit.clause_count));
    if (peek(mono, info, layout->jit.has_generic_info))
        record += layout->jit.generic_info_size;
    if (peek(mono, info, layout->jit.has_holes))
        record =
            array_element(record, layout->jit.holes, peek(mono, record, layout->jit.hole_count));
    return peek(mono, info, layout->jit.code_size) - peek(mono, record, layout->jit.epilog_size);
}

struct range mono_cached_program(struct mono *mono, uint32_t index)
{
    const struct code_layout *layout = &mono->layout.code;
    uint64_t size = layout->jit.program_entry_size;
    address_t programs = peek_variable(mono, layout->jit.programs);
    address_t entry =
        size ? programs + index * size : peek_word(mono, programs + (uint64_t)index * WORD_SIZE);
    address_t start =
        size ? peek(mono, entry, layout->jit.program) : entry + layout->jit.program.offset;
    return (struct range){start, start + peek(mono, entry, layout->jit.program_length)};
}

static void describe_code(struct mono *mono, struct code_tables *tables, address_t domain,
                          address_t info, struct code *code)
{
    const struct code_layout *layout = &mono->layout.code;
    address_t start = peek(mono, info, layout->jit.code_start);
    if (peek(mono, info, layout->jit.from_aot))
        mono_find_aot_code(mono, tables, start, code);
    else
        *code = (struct code){
            .start = start,
            .domain = domain,
            .epilog = mono_epilog_offset(mono, info),
            .program = mono_cached_program(mono, peek(mono, info, layout->jit.unwind_info)),
        };
    code->kind = CODE_METHOD;
    code->owner = peek(mono, info, layout->jit.method);
    if (peek(mono, info, layout->jit.is_trampoline)) {
        code->kind = CODE_TRAMPOLINE;
        code->owner = peek(mono, code->owner, layout->jit.trampoline_name);
    }
}

bool mono_identify_jit_info(struct mono *mono, address_t info, struct code *code)
{
    *code =
        (struct code){.kind = CODE_METHOD, .owner = peek(mono, info, mono->layout.code.jit.method)};
    return !peek(mono, info, mono->layout.code.jit.is_trampoline) &&
           mono_is_class(mono, peek(mono, code->owner, mono->layout.metadata.method.klass));
}

bool mono_find_jit_code(struct mono *mono, struct code_tables *tables, address_t ip,
                        struct code *code)
{
    VECTOR_EACH(table, &tables->jit_tables) {
        address_t info = search_table(mono, *table, ip);
        if (info) {
            describe_code(mono, tables, tables->domains.items[table - tables->jit_tables.items],
                          info, code);
            return true;
        }
    }
    return false;
}
