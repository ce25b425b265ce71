#include "target-runtime/src/system.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "target-runtime/src/sanitizers.h"

static _Thread_local char error_text[200];

/* The marker grows its queue without the heap lock. */
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

#define MAX_RESERVE (64 * MIB)
#define RESERVE_UNIT (64 * KIB) /* whole pages everywhere */

static void *reserve;
static size_t reserve_size;

const char *tenure_error(void)
{
    return error_text;
}

bool tenure_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error_text, sizeof error_text, format, arguments);
    va_end(arguments);
    return false;
}

void tenure_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("libtenure: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

uint64_t tenure_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

size_t tenure_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool tenure_spawn(pthread_t *thread, const char *name, void *(*function)(void *))
{
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    /* A fault in a finalizer should still reach the host's crash handler. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int error = pthread_create(thread, NULL, function, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        return tenure_fail("cannot start the thread %s: %s", name, strerror(error));
    pthread_setname_np(*thread, name);
    return true;
}

static struct tenure_range *find_mapping(uintptr_t start)
{
    for (size_t i = 0; i < TENURE_MAX_MAPPINGS; i++)
        if (tenure_heap.mappings[i].start == start)
            return &tenure_heap.mappings[i];
    return NULL;
}

void *tenure_map(size_t size, int protection)
{
    void *memory = MAP_FAILED;
    pthread_mutex_lock(&mappings_lock);
    struct tenure_range *mapping = find_mapping(0);
    if (mapping)
        memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) {
        if (lsan_add_region)
            lsan_add_region(memory, size);
        mapping->start = (uintptr_t)memory;
        PUBLISH(mapping->end, mapping->start + size);
    }
    pthread_mutex_unlock(&mappings_lock);
    if (memory != MAP_FAILED)
        return memory;
    tenure_fail("no memory for %zu bytes of the collector's tables", size);
    return NULL;
}

static void unmap(struct tenure_range *mapping)
{
    size_t size = mapping->end - mapping->start;
    PUBLISH(mapping->end, 0);
    if (lsan_remove_region)
        lsan_remove_region((void *)mapping->start, size);
    munmap((void *)mapping->start, size);
    mapping->start = 0;
}

static void *enlarge_reserve(size_t size)
{
    if (reserve_size)
        return mremap(reserve, reserve_size, size, MREMAP_MAYMOVE);
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                0);
}

void tenure_hold_reserve(void)
{
    size_t wanted = round_up(min_size(tenure_heap.max_heap_size / 8, MAX_RESERVE), RESERVE_UNIT);
    pthread_mutex_lock(&mappings_lock);
    for (size_t units = (wanted - reserve_size) / RESERVE_UNIT; units; units /= 2) {
        size_t size = reserve_size + units * RESERVE_UNIT;
        void *memory = size <= wanted ? enlarge_reserve(size) : MAP_FAILED;
        if (memory != MAP_FAILED) {
            madvise(memory, size, MADV_DONTDUMP);
            reserve = memory;
            reserve_size = size;
        }
    }
    pthread_mutex_unlock(&mappings_lock);
}

static void release_reserve(void)
{
    pthread_mutex_lock(&mappings_lock);
    if (reserve_size)
        munmap(reserve, reserve_size);
    reserve_size = 0;
    pthread_mutex_unlock(&mappings_lock);
}

void tenure_unmap_all(void)
{
    release_reserve();
    for (size_t i = 0; i < TENURE_MAX_MAPPINGS; i++)
        if (tenure_heap.mappings[i].start)
            unmap(&tenure_heap.mappings[i]);
}

/* Copies where mremap would move, so that `items` never points at unmapped memory. */
bool tenure_table_grow(void *items, size_t *capacity, size_t item_size, size_t wanted,
                       bool keep_old)
{
    size_t size = round_up(max_size(wanted, *capacity * 2) * item_size, tenure_page_size());
    void *grown = tenure_map(size, PROT_READ | PROT_WRITE);
    if (!grown)
        return false;
    tenure_word *pointer = items;
    uintptr_t old = *pointer;
    if (old)
        memcpy(grown, (void *)old, *capacity * item_size);
    PUBLISH(*pointer, (uintptr_t)grown);
    *capacity = size / item_size;
    if (old && !keep_old) {
        pthread_mutex_lock(&mappings_lock);
        unmap(find_mapping(old));
        pthread_mutex_unlock(&mappings_lock);
    }
    return true;
}

void tenure_table_must_grow(void *items, size_t *capacity, size_t item_size)
{
    if (tenure_table_grow(items, capacity, item_size, *capacity + 1, false))
        return;
    release_reserve();
    if (!tenure_table_grow(items, capacity, item_size, *capacity + 1, false))
        tenure_fatal("%s", error_text);
    /* Or the heap would grow into the rest. */
    tenure_hold_reserve();
}

void tenure_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    char *base = items;
    size_t head = 1;
    while (head < count && compare(base + (head - 1) * size, base + head * size) <= 0)
        head++;
    if (head >= count)
        return;
    size_t tail = count - head;
    char *copy = tail < head ? malloc(tail * size) : NULL;
    if (!copy) {
        qsort(items, count, size, compare);
        return;
    }
    qsort(memcpy(copy, base + head * size, tail * size), tail, size, compare);
    while (tail) {
        char *place = base + (head + tail - 1) * size;
        if (head && compare(base + (head - 1) * size, copy + (tail - 1) * size) > 0)
            memcpy(place, base + --head * size, size);
        else
            memcpy(place, copy + --tail * size, size);
    }
    free(copy);
}
