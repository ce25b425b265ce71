// libtenure's dense arrays, and the names in them.
#include "inspector/decoder/tenure/internal.h"

enum {
    WORDS_PER_READ = 1 << 16 // so that a damaged count costs no more than what is readable
};

static bool fail_table(struct heap *heap, const struct table_layout *table, const char *problem)
{
    if (heap)
        heap_add_gap(heap, "the table of %s %s", table->contents, problem);
    return false;
}

static bool read_count(const struct tenure_decoder *self, struct heap *heap, address_t owner,
                       const struct table_layout *table, uint64_t *count)
{
    uint64_t faults = self->base.reader->faults;
    *count = member_at(self, owner, table->count);
    uint64_t capacity = member_at(self, owner, table->capacity);
    if (self->base.reader->faults != faults)
        return fail_table(heap, table, "cannot be read");
    if (*count > min_u64(capacity, MAX_LIST_LENGTH))
        return fail_table(heap, table, "has an impossible length");
    return true;
}

struct rows tenure_rows(const struct tenure_decoder *self, struct heap *heap,
                        const struct table_layout *table)
{
    uint64_t count;
    return (struct rows){
        .next = heap_value(self, table->items),
        .left = read_count(self, heap, self->heap_address, table, &count) ? count : 0,
        .table = table,
        .reader = self->base.reader,
        .heap = heap,
    };
}

bool tenure_next_row(struct rows *rows)
{
    if (!rows->left)
        return false;
    rows->left--;
    rows->address = rows->next;
    rows->next += rows->table->row_size;
    uint8_t byte;
    return (reader_bytes(rows->reader, rows->address, &byte, 1) &&
            reader_bytes(rows->reader, rows->next - 1, &byte, 1)) ||
           fail_table(rows->heap, rows->table, "cannot be read");
}

bool tenure_read_words(const struct tenure_decoder *self, struct heap *heap, address_t owner,
                       const struct table_layout *table, address_list *words)
{
    uint64_t count;
    if (!read_count(self, heap, owner, table, &count))
        return false;
    address_t items = member_at(self, owner, table->items);
    for (uint64_t done = 0; done < count; done += WORDS_PER_READ) {
        size_t wanted = min_u64(count - done, WORDS_PER_READ);
        vector_reserve(words, words->count + wanted);
        size_t size = target_read(self->base.target, items + done * sizeof(address_t),
                                  words->items + words->count, wanted * sizeof(address_t));
        words->count += size / sizeof(address_t);
        if (size / sizeof(address_t) < wanted)
            return fail_table(heap, table, "cannot be read");
    }
    return true;
}

const char *tenure_name_at(struct tenure_decoder *self, struct heap *heap, address_t structure,
                           struct member member)
{
    address_t text = member_at(self, structure, member);
    const char *name = map_get_pointer(&self->names, text);
    if (name)
        return name;
    name = decoder_read_name(&self->base, heap, text);
    if (!name) {
        heap_add_gap(heap, "the name at " ADDRESS_FORMAT " is unreadable or too long", text);
        name = arena_format(&heap->arena, "<name at " ADDRESS_FORMAT ">", text);
    }
    map_put_pointer(&self->names, text, name);
    return name;
}
