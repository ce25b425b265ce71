// Addresses in the target. They are integers here, never local pointers.
#ifndef SUPPORT_ADDRESS_H
#define SUPPORT_ADDRESS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef uint64_t address_t;

#define ADDRESS_FORMAT "0x%" PRIx64
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// The smallest page of any processor, and so a unit that is mapped either whole or not at all. A
// target's real page size is in its struct arch, and our own comes from getpagesize().
enum {
    PAGE_BYTES = 4096
};

struct range {
    address_t start;
    address_t end; // exclusive
};

static inline bool range_contains(struct range range, address_t address)
{
    return address >= range.start && address < range.end;
}

static inline uint64_t range_size(struct range range)
{
    return range.end > range.start ? range.end - range.start : 0;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// By how much `number` is more than `over`, or else 0.
static inline uint64_t excess(uint64_t number, uint64_t over)
{
    return number > over ? number - over : 0;
}

static inline struct range range_overlap(struct range a, struct range b)
{
    return (struct range){max_u64(a.start, b.start), min_u64(a.end, b.end)};
}

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
    return value & ~(alignment - 1);
}

// gcore leaves segments unaligned, so target bytes are always loaded through memcpy.
static inline uint64_t load_u64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t load_u32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

// A little-endian integer of up to eight bytes.
static inline uint64_t load_unsigned(const void *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size < sizeof value ? size : sizeof value);
    return value;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    if (bits == 0 || bits >= 64)
        return (int64_t)value;
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)(((value & (2 * sign - 1)) ^ sign) - sign);
}

#endif
