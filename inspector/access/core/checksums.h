// The checksums of a snapshot. Its last note holds a CRC-32 of each chunk of the file from the next
// page on, and then one of all the bytes before that number.
#ifndef INSPECTOR_ACCESS_CORE_CHECKSUMS_H
#define INSPECTOR_ACCESS_CORE_CHECKSUMS_H

#include "inspector/access/notes.h"

enum {
    CHECKSUM_NOTE_TYPE = 0x53554d53, // "SUMS"
    CHECKSUM_CHUNK_SIZE = 64 * 1024,
};

struct checksums {
    uint64_t start, end; // the offsets that the chunks cover
    const uint8_t *sums; // NULL if the file has none
    size_t count;
    _Atomic uint8_t *states; // by chunk, each worked out on first use
    uint32_t sum_of_zeros;
};

// Continues `sum` over `size` zeros.
uint32_t checksum_add_zeros(uint32_t sum, uint64_t size);

#endif
