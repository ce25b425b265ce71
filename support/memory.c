#include "support/memory.h"

#include "support/address.h"
#include "support/pages.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    // Chunks double, so that an arena which grows with the heap is held to the allowance too.
    FIRST_ARENA_CHUNK = 64 << 10,
    LARGEST_ARENA_CHUNK = 4 << 20,
    ARENA_ALIGNMENT = 16,
    STACK_RESERVE = 384 << 10,
};

struct arena_chunk {
    struct arena_chunk *next;
    size_t used, capacity;
    _Alignas(ARENA_ALIGNMENT) unsigned char bytes[];
};

static void (*on_exhaustion)(const struct error *error);

// Once the address space is used up the stack cannot grow either, and libdw's frames are large.
__attribute__((noinline)) static void reserve_stack(void)
{
    volatile char room[STACK_RESERVE];
    room[0] = 0;
    (void)room[0];
}

void memory_on_exhaustion(void (*handler)(const struct error *error))
{
    on_exhaustion = handler;
    if (memory_limit() != UINT64_MAX)
        reserve_stack();
}

void memory_give_up(const struct error *error)
{
    if (on_exhaustion)
        on_exhaustion(error);
    abort();
}

void memory_exhausted(void)
{
    memory_give_up(&(struct error){ERROR_OUT_OF_MEMORY, .cause = "out of memory"});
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

// malloc's pages are counted only once they are touched, so it gets what fits twice over.
bool memory_is_plentiful(size_t bytes)
{
    return bytes < LEAST_COUNTED_BYTES || pages_fit(2 * (uint64_t)bytes);
}

static void *new_counted(size_t bytes)
{
    struct error error;
    void *pages = pages_reserve(bytes, bytes, 0, &error);
    if (!pages)
        memory_give_up(&error);
    return pages;
}

void *memory_new(size_t count, size_t size)
{
    size_t bytes = product(count, size);
    void *memory = memory_is_plentiful(bytes) ? calloc(1, bytes) : new_counted(bytes);
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    size_t bytes = product(count, size), counted = pages_size(memory);
    if (!counted && memory_is_plentiful(bytes)) {
        void *resized = realloc(memory, bytes);
        if (!resized)
            memory_exhausted();
        // Unlike new memory, what has had to grow is never sparse.
        pages_expect_use(resized, malloc_usable_size(resized));
        return resized;
    }
    void *moved = memory_new(1, bytes);
    if (memory)
        memcpy(moved, memory, min_u64(bytes, counted ? counted : malloc_usable_size(memory)));
    free(memory);
    return moved;
}

// The linker's --wrap sends every call of free here.
void release_memory(void *memory) __asm__("__wrap_free");
void release_to_malloc(void *memory) __asm__("__real_free");

void release_memory(void *memory)
{
    if (!pages_release(memory))
        release_to_malloc(memory);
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
    return pages_reserve(bytes, bytes, 0, error);
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = align_up(product(count, size), ARENA_ALIGNMENT);
    struct arena_chunk *chunk = arena->chunks;
    if (!chunk || chunk->capacity - chunk->used < bytes) {
        // A big request gets a chunk to itself, behind the one being filled.
        size_t usual = min_u64(max_u64(chunk ? 2 * chunk->capacity : 0, FIRST_ARENA_CHUNK),
                               LARGEST_ARENA_CHUNK);
        bool is_big = bytes > usual / 2;
        size_t capacity = is_big ? bytes : usual;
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
