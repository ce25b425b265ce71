#include "inspector/decoder/mono/layout/derived/facts.h"

#include "support/sort.h"

enum {
    LOWEST_POINTER = 1 << 16,
    POINTER_BITS = 47,
    MAX_SAMPLED_BUCKETS = 4096,
};

bool confirm_fact(struct evidence *evidence, const char *name, bool holds)
{
    if (!holds)
        evidence->failed_fact = name;
    return holds;
}

static uint64_t position_of(struct member member)
{
    return 8 * (uint64_t)member.offset + member.bit_offset;
}

static void move_to(struct member *member, const struct way *way, uint64_t position)
{
    for (size_t i = 0; i < COUNT_OF(way->companions) && way->companions[i]; i++)
        way->companions[i]->offset += (uint32_t)(position / 8) - member->offset;
    member->offset = position / 8;
    member->bit_offset = position % 8;
    if (member->bit_size)
        member->size = (member->bit_offset + member->bit_size + 7) / 8;
}

static bool ask_accessor(struct evidence *evidence, struct member *member, const struct way *way)
{
    struct accessor found = accessor_read(&evidence->search.code, way->accessor, way->argument);
    unsigned bits = member->bit_size ? member->bit_size : 8 * member->size;
    if (found.kind != (way->kind ? way->kind : ACCESSOR_MEMBER) ||
        (found.kind != ACCESSOR_ADDRESS && found.bit_size != bits))
        return false;
    move_to(member, way, 8 * found.place + found.bit_offset);
    return true;
}

static bool search(struct evidence *evidence, struct member *member, fact_test *test,
                   const struct way *way)
{
    bool is_scalar = !member->stride && member->size && member->size < WORD_SIZE;
    unsigned step = member->bit_size ? 1 : 8 * (is_scalar ? member->size : WORD_SIZE);
    uint64_t found = position_of(*member), end = 8 * (uint64_t)(way->start + way->span);
    unsigned count = 0;
    for (uint64_t at = 8 * (uint64_t)way->start; at < end && count < 2U - way->takes_first;
         at += step) {
        move_to(member, way, at);
        if (test(evidence)) {
            found = at;
            count++;
        }
    }
    move_to(member, way, found);
    return count == 1;
}

bool derive_member(struct evidence *evidence, const char *name, struct member *member,
                   fact_test *test, struct way way)
{
    member->exists = true;
    bool is_placed = way.accessor && ask_accessor(evidence, member, &way);
    return confirm_fact(evidence, name,
                        (is_placed && (!test || test(evidence))) ||
                            (way.span && search(evidence, member, test, &way)));
}

bool derive_size(struct evidence *evidence, const char *name, uint32_t *size, uint32_t span,
                 fact_test *test)
{
    for (*size = WORD_SIZE; *size <= span; *size += WORD_SIZE)
        if (test(evidence))
            return true;
    return confirm_fact(evidence, name, false);
}

const address_list *evidence_variables(struct evidence *evidence)
{
    const struct code_references *code = &evidence->search.code;
    if (evidence->variables.count)
        return &evidence->variables;
    struct map seen = {0};
    VECTOR_EACH(reference, &code->references)
        if (range_contains(code->image.variables, reference->target) &&
            reference->target % WORD_SIZE == 0 && map_add(&seen, reference->target))
            vector_push(&evidence->variables, reference->target);
    map_free(&seen);
    addresses_sort_unique(&evidence->variables);
    return &evidence->variables;
}

bool derive_variable(struct evidence *evidence, const char *name, struct variable *variable,
                     const struct clue *clue, fact_test *test)
{
    address_list clued = clue ? clue_follow(&evidence->search, clue) : (address_list){0};
    const address_list *candidates = clue ? &clued : evidence_variables(evidence);
    address_t found = 0;
    unsigned count = 0;
    if (!variable->shape.exists)
        variable->shape = (struct member){.size = WORD_SIZE, .exists = true};
    VECTOR_EACH(candidate, candidates) {
        variable->address = *candidate + evidence->search.code.image.bias;
        if ((clue || evidence_is_pointer(evidence, PEEK_WORD(variable->address))) &&
            (!test || test(evidence))) {
            found = variable->address;
            count++;
        }
    }
    vector_free(&clued);
    *variable =
        count == 1 ? (struct variable){found, .shape = variable->shape} : (struct variable){0};
    return confirm_fact(evidence, name, count == 1);
}

address_t evidence_field_named(struct evidence *evidence, address_t klass, const char *name)
{
    const struct metadata_layout *layout = &evidence->layout->metadata;
    address_t field = PEEK(klass, layout->klass.fields);
    for (uint64_t left = min_u64(PEEK(klass, layout->klass.field_count), MAX_FIELDS); field && left;
         left--, field += layout->field.size)
        if (evidence_is_text(evidence, PEEK(field, layout->field.name), name))
            return field;
    return 0;
}

bool derive_field(struct evidence *evidence, const char *name, struct member *member,
                  address_t klass, const char *field)
{
    address_t found = evidence_field_named(evidence, klass, field);
    member->offset = found ? PEEK(found, evidence->layout->metadata.field.offset) : 0;
    member->exists = found;
    return confirm_fact(evidence, name, found);
}

bool evidence_too_early(struct evidence *evidence)
{
    evidence->is_too_early = true;
    return true;
}

address_t evidence_returned_by(struct evidence *evidence, const char *function)
{
    struct accessor found = accessor_read(&evidence->search.code, function, 0);
    return confirm_fact(evidence, function, found.kind == ACCESSOR_VARIABLE)
               ? PEEK_WORD(found.place)
               : 0;
}

// Most wrong candidates end here, before they cost a read.
static bool may_be_address(address_t address)
{
    return address >= LOWEST_POINTER && !(address >> POINTER_BITS);
}

bool evidence_is_text(struct evidence *evidence, address_t address, const char *pattern)
{
    return may_be_address(address) && mono_text_matches(evidence->mono, address, pattern);
}

bool evidence_is_pointer(struct evidence *evidence, address_t address)
{
    uint64_t word;
    if (!evidence->pointers_left)
        return false;
    evidence->pointers_left--;
    return may_be_address(address) && address % WORD_SIZE == 0 &&
           reader_bytes(evidence->mono->base.reader, address, &word, sizeof word);
}

bool evidence_is_function(const struct evidence *evidence, address_t address)
{
    const struct file_image *image = &evidence->search.code.image;
    return range_contains(image->text.range, address - image->bias);
}

bool evidence_is_method(struct evidence *evidence, address_t method)
{
    const struct metadata_layout *layout = &evidence->layout->metadata;
    if (!evidence_is_pointer(evidence, method))
        return false;
    address_t klass = PEEK(method, layout->method.klass);
    return evidence_is_pointer(evidence, klass) && mono_is_class(evidence->mono, klass) &&
           may_be_address(PEEK(method, layout->method.name));
}

// A table starts with its hash function.
address_list evidence_hash_entries(struct evidence *evidence, address_t table)
{
    const struct hash_layout *layout = &evidence->layout->container.glib_hash;
    address_list entries = {0};
    if (!evidence_is_pointer(evidence, table) || !evidence_is_function(evidence, PEEK_WORD(table)))
        return entries;
    address_t buckets = PEEK(table, layout->table);
    uint64_t count = evidence_is_pointer(evidence, buckets)
                         ? min_u64(PEEK(table, layout->size), MAX_SAMPLED_BUCKETS)
                         : 0;
    for (uint64_t i = 0; i < count && entries.count < SAMPLE_SIZE; i++)
        for (address_t entry = PEEK_WORD(buckets + i * WORD_SIZE);
             entry && entries.count < SAMPLE_SIZE; entry = PEEK(entry, layout->next))
            vector_push(&entries, entry);
    return entries;
}

void evidence_free(struct evidence *evidence)
{
    clue_search_end(&evidence->search);
    vector_free(&evidence->variables);
    vector_free(&evidence->vtables);
    vector_free(&evidence->classes);
    vector_free(&evidence->generics);
    vector_free(&evidence->code);
    vector_free(&evidence->thread_objects);
}
