// Finding the arenas of glibc's malloc by their shape, since libc seldom has symbols for them.
#ifndef INSPECTOR_DECODER_MALLOC_ARENAS_H
#define INSPECTOR_DECODER_MALLOC_ARENAS_H

#include "inspector/access/reader.h"

// A chunk starts with the size of the one before it, if that is free, and then has its own.
enum {
    CHUNK_ALIGNMENT = 16,
    CHUNK_HEADER = 16,
    CHUNK_SIZE_OFFSET = 8,
    CHUNK_FLAGS = 7,
};

// Chunks that lie end to end.
struct chunk_run {
    struct range range;
    address_t top; // the arena's last chunk, which is free; 0 if it is in another run
};

struct arenas {
    uint64_t count, system_bytes;
    VECTOR(struct chunk_run) runs; // ascending, apart, and in mapped memory
    address_list fast_chunks;      // the first of each fast bin
    bool is_damaged;               // so some runs are missing

    // Once the program's break has met a mapping, the main arena goes on in pieces that are on no
    // list. Then none of it is in `runs`, and these are its size and its top.
    uint64_t unlisted_bytes;
    address_t unlisted_top;

    // What libc says of the chunks that have a mapping to themselves.
    bool counts_mapped;
    uint64_t mapped_count, mapped_bytes;
};

// False, with nothing to free, if the target does not use this allocator.
bool arenas_find(struct reader *reader, struct arenas *arenas);
void arenas_free(struct arenas *arenas);

#endif
