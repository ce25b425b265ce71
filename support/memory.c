#include "support/memory.h"

#include "support/address.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    ARENA_CHUNK_SIZE = 64 * 1024,
    ARENA_ALIGNMENT = 16,
    HUGE_PAGE_SIZE = 2 << 20
};

struct arena_chunk {
    struct arena_chunk *next;
    size_t used, capacity;
    _Alignas(ARENA_ALIGNMENT) unsigned char bytes[];
};

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void memory_exhausted(void)
{
    if (on_exhaustion)
        on_exhaustion();
    abort();
}

uint64_t memory_limit(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY}, data = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    return min_u64(space.rlim_cur, data.rlim_cur);
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        memory_exhausted();
    return bytes ? bytes : 1;
}

void *memory_new(size_t count, size_t size)
{
    void *memory = calloc(1, product(count, size));
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    void *resized = realloc(memory, product(count, size));
    if (!resized)
        memory_exhausted();
    return resized;
}

static char *format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        memory_exhausted();
    return text;
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *pages_new(size_t count, size_t size, struct error *error)
{
    size_t bytes = product(count, size);
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) {
        // A caller that takes no error would blame the target for our own limit.
        if (!error && memory_limit() != UINT64_MAX)
            memory_exhausted();
        error_raise(error, ERROR_OUT_OF_MEMORY, "out of memory: cannot allocate %zu KiB more",
                    (bytes + 1023) >> 10);
        return NULL;
    }
    if (bytes >= 2 * HUGE_PAGE_SIZE)
        madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void pages_free(void *pages, size_t count, size_t size)
{
    if (pages)
        munmap(pages, product(count, size));
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = align_up(product(count, size), ARENA_ALIGNMENT);
    struct arena_chunk *chunk = arena->chunks;
    if (!chunk || chunk->capacity - chunk->used < bytes) {
        // A big request gets a chunk to itself, behind the one being filled.
        bool is_big = bytes > ARENA_CHUNK_SIZE / 4;
        size_t capacity = is_big ? bytes : ARENA_CHUNK_SIZE;
        struct arena_chunk **link = is_big && chunk ? &chunk->next : &arena->chunks;
        chunk = memory_new(1, sizeof *chunk + capacity);
        chunk->capacity = capacity;
        chunk->next = *link;
        *link = chunk;
    }
    chunk->used += bytes;
    return chunk->bytes + chunk->used - bytes;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_new(arena, count, size);
    if (count)
        memcpy(copy, items, count * size);
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    char *copy = arena_copy(arena, text, strlen(text) + 1, 1);
    free(text);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}
