// Where a member lies in a structure.
#ifndef SYMBOLS_MEMBER_H
#define SYMBOLS_MEMBER_H

#include "support/address.h"

struct member {
    uint32_t offset;
    uint32_t size;      // of the whole member; of a bit-field, the bytes that its bits touch
    uint32_t stride;    // of an array, the size of one element; otherwise 0
    uint8_t bit_offset; // of a bit-field, counted from the low bit of the byte at `offset`
    uint8_t bit_size;   // 0 unless it is a bit-field
    bool is_signed;
    bool exists;
};

// Decodes a scalar member from its own `size` bytes. Signed members are sign-extended, bit-fields
// excepted; a member that does not exist is 0.
static inline uint64_t member_decode(struct member member, const void *bytes)
{
    uint64_t value = load_unsigned(bytes, member.size);
    if (member.bit_size)
        return (value >> (member.bit_offset & 63)) &
               (member.bit_size < 64 ? (UINT64_C(1) << member.bit_size) - 1 : UINT64_MAX);
    return member.is_signed ? (uint64_t)sign_extend(value, 8 * member.size) : value;
}

// The same, from a local copy of the structure.
static inline uint64_t member_load(struct member member, const void *structure)
{
    return member_decode(member, (const char *)structure + member.offset);
}

#endif
