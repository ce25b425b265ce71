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

static uint64_t refused_in; /* the number of a collection, or 0 */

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

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char line[768] = "libtenure: ";
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    length = strlen(line);
    line[length++] = '\n';
    (void)!write(STDERR_FILENO, line, length);
}

void tenure_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void tenure_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    abort();
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t tenure_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t tenure_coarse_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

size_t tenure_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t spawned;

size_t tenure_spawned_count(void)
{
    return __atomic_load_n(&spawned, __ATOMIC_RELAXED);
}

void tenure_forget_spawned(void)
{
    spawned = 0;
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
    __atomic_fetch_add(&spawned, 1, __ATOMIC_RELAXED);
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

void tenure_unmap_all(void)
{
    refused_in = 0;
    for (size_t i = 0; i < TENURE_MAX_MAPPINGS; i++)
        if (tenure_heap.mappings[i].start)
            unmap(&tenure_heap.mappings[i]);
}

/* A pause that has been refused memory does not ask again, or it would for every object. */
static void *map_for_table(size_t size)
{
    bool is_pause = __atomic_load_n(&tenure_heap.phase, __ATOMIC_ACQUIRE) == TENURE_PHASE_PAUSE;
    if (is_pause && __atomic_load_n(&refused_in, __ATOMIC_RELAXED) == tenure_heap.collection)
        return NULL;
    void *memory = tenure_map(size, PROT_READ | PROT_WRITE);
    if (is_pause && !memory)
        __atomic_store_n(&refused_in, tenure_heap.collection, __ATOMIC_RELAXED);
    return memory;
}

/* Copies where mremap would move, so that `items` never points at unmapped memory. */
bool tenure_table_grow(void *items, size_t *capacity, size_t item_size, size_t wanted,
                       bool keep_old)
{
    size_t size = round_up(max_size(wanted, *capacity * 2) * item_size, tenure_page_size());
    void *grown = map_for_table(size);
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

void tenure_sort_words(uintptr_t *words, uintptr_t *spare, size_t count, int lowest_bit)
{
    enum {
        DIGIT_BITS = 11,
        DIGITS = 1 << DIGIT_BITS
    };
    uintptr_t *from = words;
    uintptr_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= words[i] ^ words[0];
    for (int shift = lowest_bit; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
        static size_t places[DIGITS]; /* a fiber's stack may be small */
        memset(places, 0, sizeof places);
        for (size_t i = 0; i < count; i++)
            places[from[i] >> shift & (DIGITS - 1)]++;
        for (size_t digit = DIGITS, end = count; digit--;)
            end = places[digit] = end - places[digit];
        uintptr_t *to = from == words ? spare : words;
        for (size_t i = 0; i < count; i++)
            to[places[from[i] >> shift & (DIGITS - 1)]++] = from[i];
        from = to;
    }
    if (from != words)
        memcpy(words, from, count * sizeof *words);
}
