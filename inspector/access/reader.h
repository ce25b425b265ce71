// Small reads of the target's structures, through a page cache. Not thread-safe.
//
// A read that fails gives zeros and counts a fault, so that a decoder can read a whole structure
// and check once. The first 64 MiB of pages stay until reader_forget; later ones evict each other.
// Reads of more than 64 KiB bypass the cache.
#ifndef INSPECTOR_ACCESS_READER_H
#define INSPECTOR_ACCESS_READER_H

#include "inspector/access/target.h"
#include "support/text.h"

// Part of a stack as it was at an earlier moment.
struct stack_copy {
    const uint8_t *bytes;
    struct range range;
};

// In an epilog, unwind rules may still name a slot that has been popped. The copy lacks it, and the
// register has its value again.
static inline bool stack_copy_has_popped(const struct stack_copy *copy, address_t slot)
{
    enum {
        MOST_POPPED_BYTES = 512
    };
    return copy->bytes && slot < copy->range.start && copy->range.start - slot <= MOST_POPPED_BYTES;
}

struct reader {
    struct target *target;
    uint64_t faults;
    address_t last_fault;
    struct page_cache *cache;
    struct stack_copy stack_copy; // while set, it is read in place of the target
};

void reader_init(struct reader *reader, struct target *target);
void reader_deinit(struct reader *reader);
// Drops the cache; needed at each new stop.
void reader_forget(struct reader *reader);
// The pages that have stayed in the cache since then.
const address_list *reader_pages(const struct reader *reader);
// Drops the cache and fills it with these pages as they are now, which is several times quicker
// than meeting them one by one. If any of them cannot be read, the cache is left empty.
void reader_reload(struct reader *reader, const address_list *pages);

// Has the processor fetch what the cache holds of the range's start, which will soon be read.
void reader_prefetch(const struct reader *reader, struct range range);

bool reader_bytes(struct reader *reader, address_t address, void *buffer, size_t size);
// A little-endian integer of up to eight bytes.
uint64_t reader_unsigned(struct reader *reader, address_t address, size_t size);
// A scalar member of the structure at `structure`; 0, and no fault, if the member does not exist.
uint64_t reader_member(struct reader *reader, address_t structure, struct member member);
// Appends the raw bytes of a C string. False if it is unreadable or longer than `limit`.
bool reader_string(struct reader *reader, address_t address, size_t limit, text_buffer *text);

static inline uint64_t reader_word(struct reader *reader, address_t address)
{
    return reader_unsigned(reader, address, sizeof(uint64_t));
}

static inline uint64_t reader_variable(struct reader *reader, struct variable variable)
{
    uint64_t stored = reader_member(reader, variable.address, variable.shape);
    return variable.is_shrunken ? variable.values[stored & 1] : stored;
}

#endif
