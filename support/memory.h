// Allocation. Bookkeeping never sees a failure; whatever grows with the heap asks for pages.
// Either way, what is large and does not fit the allowance lies in a file (pages.h).
#ifndef SUPPORT_MEMORY_H
#define SUPPORT_MEMORY_H

#include "support/error.h"

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

// The top layer decides how the program ends when bookkeeping cannot be allocated. The handler
// does not return.
void memory_on_exhaustion(void (*handler)(const struct error *error));
__attribute__((noreturn)) void memory_give_up(const struct error *error);
__attribute__((noreturn)) void memory_exhausted(void);

// The lower of `ulimit -v` and `ulimit -d`, or UINT64_MAX.
uint64_t memory_limit(void);

// The result of a library's call, which is 0 or NULL on failure. libelf and libdw report a lack of
// memory as a bad file, or go on without a section, so that is caught here by errno.
#define or_exhausted(call)                                                                         \
    __extension__({                                                                                \
        errno = 0;                                                                                 \
        __typeof__(call) result_ = (call);                                                         \
        if (errno == ENOMEM && (!result_ || memory_limit() != UINT64_MAX))                         \
            memory_exhausted();                                                                    \
        result_;                                                                                   \
    })

// Whether malloc may be asked for this much, as a library would do.
bool memory_is_plentiful(size_t bytes);

// Zeroed, never NULL, released with free(), but never by a library.
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

// Zeroed, page-aligned memory that costs nothing until it is touched, in huge pages if possible.
// It may be a file's, so it is not for madvise or mremap, and is released whole, with free().
void *pages_new(size_t count, size_t size, struct error *error);

// Many small things with one lifetime. Zero-initialise; not thread-safe.
struct arena {
    struct arena_chunk *chunks;
};

void *arena_new(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
void arena_free(struct arena *arena);

#endif
