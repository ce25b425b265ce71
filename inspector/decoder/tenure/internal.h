// What the files of the libtenure decoder share.
#ifndef INSPECTOR_DECODER_TENURE_INTERNAL_H
#define INSPECTOR_DECODER_TENURE_INTERNAL_H

#include "inspector/decoder/common.h"
#include "inspector/decoder/tenure/layout.h"

struct tenure_decoder {
    struct decoder base;
    struct tenure_layout layout;
    address_t heap_address; // of `tenure_heap`
    address_t pin_queue_ready;
    address_t filler;      // the descriptor of dead space, as of the last read_spaces
    address_list mutators; // likewise, the attached threads
    struct map names;      // by the address of the text; lasts for one read_parts
};

static inline struct tenure_decoder *tenure_decoder_of(struct decoder *decoder)
{
    return (struct tenure_decoder *)decoder;
}

static inline uint64_t member_at(const struct tenure_decoder *self, address_t structure,
                                 struct member member)
{
    return reader_member(self->base.reader, structure, member);
}

// A member of `tenure_heap`.
static inline uint64_t heap_value(const struct tenure_decoder *self, struct member member)
{
    return member_at(self, self->heap_address, member);
}

static inline bool member_is(const struct tenure_decoder *self, address_t structure,
                             struct member member, int64_t enumerator)
{
    return (int64_t)member_at(self, structure, member) == enumerator;
}

static inline uint32_t array_length(struct member array)
{
    return array.stride ? array.size / array.stride : 0;
}

static inline address_t array_item(address_t structure, struct member array, uint64_t index)
{
    return structure + array.offset + index * array.stride;
}

// tables.c. A table that is damaged or unreadable ends early, with a gap.

// for (struct rows rows = tenure_rows(...); tenure_next_row(&rows);) uses rows.address.
struct rows {
    address_t address; // of the current row
    address_t next;
    uint64_t left;
    const struct table_layout *table;
    struct reader *reader;
    struct heap *heap;
};

// Of a table in `tenure_heap`.
struct rows tenure_rows(const struct tenure_decoder *self, struct heap *heap,
                        const struct table_layout *table);
bool tenure_next_row(struct rows *rows);

// Appends a whole table of words, which is in the structure at `owner`. `heap` may be NULL.
bool tenure_read_words(const struct tenure_decoder *self, struct heap *heap, address_t owner,
                       const struct table_layout *table, address_list *words);

// The name that a member of `structure` points to. For read_parts only; never NULL.
const char *tenure_name_at(struct tenure_decoder *self, struct heap *heap, address_t structure,
                           struct member member);

// spaces.c
bool tenure_fail_unreadable(const struct tenure_decoder *self, struct error *error);
bool tenure_read_spaces(struct decoder *decoder, struct heap *heap, struct error *error);
void tenure_read_cards(struct tenure_decoder *self, struct heap *heap);
void tenure_read_areas(struct tenure_decoder *self, struct heap *heap);

// types.c
bool tenure_read_layout(struct decoder *decoder, struct heap *heap, address_t key,
                        struct type_layout *layout);
const char *tenure_read_name(struct decoder *decoder, struct heap *heap, address_t key);
void tenure_read_fields(struct decoder *decoder, struct heap *heap, struct heap_type *type);

// threads.c
// The thread that `mutator` belongs to, or NULL.
const struct target_thread *tenure_thread_of(const struct tenure_decoder *self, address_t mutator);
// Also reads the roots that threads hold.
void tenure_read_threads(struct tenure_decoder *self, struct heap *heap);

// frames.c
void tenure_add_reported_frames(struct tenure_decoder *self, struct heap *heap, address_t mutator,
                                struct heap_thread *thread);
void tenure_add_native_frames(struct tenure_decoder *self, const struct target_thread *state,
                              struct heap_thread *thread);
void tenure_name_frames(struct decoder *decoder, struct heap *heap);

// roots.c
void tenure_read_roots(struct tenure_decoder *self, struct heap *heap);
void tenure_read_finalizers(struct tenure_decoder *self, struct heap *heap);

// records.c
void tenure_read_records(struct tenure_decoder *self, struct heap *heap);

#endif
