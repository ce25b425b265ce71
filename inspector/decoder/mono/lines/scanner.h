// Reading numbers off untrusted bytes. Past the end they are 0, and the scanner has failed.
#ifndef INSPECTOR_DECODER_MONO_LINES_SCANNER_H
#define INSPECTOR_DECODER_MONO_LINES_SCANNER_H

#include "inspector/access/notes.h"

struct scanner {
    struct bytes rest;
    bool has_failed;
};

static inline struct scanner scanner_at(struct bytes whole, uint64_t offset)
{
    return (struct scanner){bytes_slice(whole, offset, UINT64_MAX), offset > whole.size};
}

static inline bool scanner_has_more(const struct scanner *scanner)
{
    return scanner->rest.size && !scanner->has_failed;
}

static inline struct bytes scan_bytes(struct scanner *scanner, uint64_t size)
{
    struct bytes taken = bytes_slice(scanner->rest, 0, size);
    scanner->has_failed |= taken.size < size;
    scanner->rest = bytes_slice(scanner->rest, size, UINT64_MAX);
    return taken;
}

// Little-endian.
static inline uint64_t scan_fixed(struct scanner *scanner, size_t size)
{
    struct bytes taken = scan_bytes(scanner, size);
    return scanner->has_failed ? 0 : load_unsigned(taken.data, size);
}

static inline uint32_t scan_leb128(struct scanner *scanner)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        uint32_t byte = scan_fixed(scanner, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    scanner->has_failed = true;
    return 0;
}

#endif
