// What the files of the libtenure decoder share.
#ifndef INSPECTOR_DECODER_TENURE_INTERNAL_H
#define INSPECTOR_DECODER_TENURE_INTERNAL_H

#include "inspector/decoder/common.h"
#include "inspector/decoder/tenure/language_layout.h"

// Roots that a suspended frame holds, whose function is named once the target has resumed.
struct fiber_roots {
    size_t first, end; // in heap.roots
    address_t ip;
};

struct tenure_decoder {
    struct decoder base;
    struct tenure_layout layout;
    struct language_layout language;
    address_t heap_address; // of `tenure_heap`
    address_t pin_queue_ready;
    address_t filler;      // the descriptor of dead space, as of the last read_spaces
    address_list mutators; // likewise, the attached threads
    struct map names;      // by the address of the text; lasts for one read_parts
    VECTOR(struct fiber_roots) fiber_roots;
    struct map static_names; // from a static object to its name's address; filled on first use
    bool has_static_names;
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
// NULL if `code` names no type that a field can have.
const struct value_type *tenure_value_type(struct tenure_decoder *self, struct heap *heap,
                                           int64_t code);

// language.c
extern const struct class_operations tenure_class_operations;
void tenure_read_tags(struct tenure_decoder *self, struct heap *heap);
// Adds to a layout its special slots and its name path.
bool tenure_read_specials(struct tenure_decoder *self, struct heap *heap, address_t descriptor,
                          struct type_layout *layout);
// NULL unless `code` is a special slot's.
const struct value_type *tenure_special_type(struct tenure_decoder *self, struct heap *heap,
                                             int64_t code);

// fibers.c
// The fiber that a thread is on, or 0 if it is on its own stack.
address_t tenure_current_fiber(const struct tenure_decoder *self, address_t mutator);
struct range tenure_fiber_stack(const struct tenure_decoder *self, address_t fiber);
// Whether the thread is still on the stack that it is leaving, which is scanned as suspended.
bool tenure_is_switching(struct tenure_decoder *self, address_t mutator, address_t stack_pointer);
void tenure_scan_fibers(struct tenure_decoder *self, struct heap *heap);
void tenure_name_fiber_roots(struct tenure_decoder *self, struct heap *heap);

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
// The name that a static object was added under, or NULL.
const char *tenure_static_name(struct tenure_decoder *self, struct heap *heap, address_t object);
void tenure_read_finalizers(struct tenure_decoder *self, struct heap *heap);

// records.c
void tenure_read_records(struct tenure_decoder *self, struct heap *heap);

#endif
