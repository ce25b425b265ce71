// Walking ELF notes in untrusted, possibly unaligned bytes.
#ifndef INSPECTOR_ACCESS_NOTES_H
#define INSPECTOR_ACCESS_NOTES_H

#include "support/address.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

// As much of [offset, offset + size) as `whole` holds.
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    offset = min_u64(offset, whole.size);
    return (struct bytes){whole.data + offset, min_u64(size, whole.size - offset)};
}

struct note {
    struct bytes owner, contents;
    uint32_t type;
};

// Takes the first note off `rest`. False, leaving `rest` alone, if no whole note is there.
bool note_next(struct bytes *rest, struct note *note);
bool note_is(const struct note *note, const char *owner, uint32_t type);

// The value of an entry of the auxiliary vector, or 0.
uint64_t auxiliary_value(struct bytes vector, uint64_t type);

#endif
