// The large allocations, counted against the memory allowance. One that does not fit is a mapping
// of an unlinked file on a disk, whose pages the kernel can take back. Thread-safe.
#ifndef SUPPORT_PAGES_H
#define SUPPORT_PAGES_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    LEAST_COUNTED_BYTES = 256 << 10
};

// Zeroed pages, of which `expected` bytes will be touched. They go to a file unless `beside` more
// bytes would fit in memory with them.
void *pages_reserve(uint64_t bytes, uint64_t expected, uint64_t beside, struct error *error);
// These accept any pointer, and are false or 0 unless it is from pages_reserve.
bool pages_release(void *pages);
size_t pages_size(const void *pages);
// For an address anywhere in them. Takes no lock if nothing lies in a file.
bool pages_are_in_file(const void *address);
// Faults pages in for another thread, which may be filling them already.
void pages_populate(void *pages, size_t bytes);

// Asks for huge pages, which take far fewer faults to fill, if the memory is large enough.
void pages_expect_use(void *start, size_t bytes);

// Whether this much more would stay in memory.
bool pages_fit(uint64_t bytes);
// Fails if this much more has room neither in memory nor on the disk, or if there is not even
// memory for the small things that go with it.
bool pages_check_room(uint64_t bytes, struct error *error);
// What may still be taken of the preferred allowance.
uint64_t memory_spare(void);
// What files on a tmpfs may still take.
uint64_t memory_spare_for_files(void);

// A read-only mapping of a file, such as a core, whose resident pages may be dropped at any time.
void pages_add_view(const void *bytes, size_t size);
void pages_remove_view(const void *bytes);
// Drops the resident pages of the views and files. They come back when they are touched.
void pages_trim(void);

// Says that the kernel would kill for more. Always false.
bool memory_refuse(struct error *error);

#endif
