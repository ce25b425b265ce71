#include "support/pages.h"

#include "support/address.h"
#include "support/allowance.h"
#include "support/memory.h"
#include "support/scratch_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 // Linux 5.14
#endif

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    // Large allocations leave a part of the allowance to small ones, and to the pages of files.
    RESERVE_DIVISOR = 4,
    LEAST_RESERVE = 40 << 20,
    MOST_RESERVE = 256 << 20,
    RESERVE_PER_BYTE = 32, // a buffer that is far smaller than the reserve may take from it
    LEAST_WORKING_ROOM = 4 << 20,
    PAGES_PER_QUERY = 4096,
};

enum backing {
    BACKING_MEMORY,
    BACKING_FILE,
    BACKING_VIEW,
};

struct region {
    char *start;
    size_t size;
    uint64_t expected;  // to become resident memory
    uint64_t untouched; // of that, at most
    enum backing backing;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct region *regions; // not a vector, which would come back here to grow
static size_t region_count, region_capacity;
static atomic_size_t file_count;

static uint64_t mebibytes(uint64_t bytes)
{
    return (bytes + (1 << 20) - 1) >> 20;
}

static void add_region(struct region region)
{
    pthread_mutex_lock(&lock);
    if (region_count == region_capacity) {
        region_capacity = max_u64(2 * region_capacity, 64);
        struct region *grown = realloc(regions, region_capacity * sizeof *regions);
        if (!grown)
            memory_exhausted();
        regions = grown;
    }
    regions[region_count++] = region;
    file_count += region.backing == BACKING_FILE;
    pthread_mutex_unlock(&lock);
}

// Its size is 0 if there is none.
static struct region find_region(const void *address, bool removes)
{
    struct region found = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = region_count; i-- && !found.size;) {
        if ((uintptr_t)address - (uintptr_t)regions[i].start >= regions[i].size)
            continue;
        found = regions[i];
        if (removes) {
            regions[i] = regions[--region_count];
            file_count -= found.backing == BACKING_FILE;
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static uint64_t count_absent(const struct region *region)
{
    size_t page = getpagesize();
    uint64_t absent = 0;
    for (size_t at = 0; at < region->size; at += PAGES_PER_QUERY * page) {
        unsigned char is_resident[PAGES_PER_QUERY] = {0};
        size_t size = min_u64(region->size - at, PAGES_PER_QUERY * page);
        mincore(region->start + at, size, is_resident);
        for (size_t i = 0; i < size / page; i++)
            absent += is_resident[i] & 1 ? 0 : page;
    }
    return absent;
}

// What is held, and what has been handed out but not yet touched. Only the kernel knows the
// second exactly, and asking it takes time.
static uint64_t memory_taken(bool exactly)
{
    uint64_t untouched = 0;
    pthread_mutex_lock(&lock);
    for (struct region *region = regions; region && region < regions + region_count; region++) {
        if (exactly && region->untouched) {
            uint64_t touched = region->size - count_absent(region);
            region->untouched = excess(region->expected, touched);
        }
        untouched += region->untouched;
    }
    pthread_mutex_unlock(&lock);
    return untouched + memory_use().held;
}

static bool fits_under(uint64_t limit, uint64_t bytes)
{
    return bytes <= limit &&
           (memory_taken(false) <= limit - bytes || memory_taken(true) <= limit - bytes);
}

bool pages_fit(uint64_t bytes)
{
    uint64_t limit = memory_allowance().preferred;
    uint64_t reserve = min_u64(max_u64(limit / RESERVE_DIVISOR, LEAST_RESERVE), MOST_RESERVE);
    return fits_under(limit, bytes + min_u64(reserve, RESERVE_PER_BYTE * min_u64(bytes, reserve)));
}

uint64_t memory_spare(void)
{
    uint64_t limit = memory_allowance().preferred;
    return excess(limit, memory_taken(true));
}

uint64_t memory_spare_for_files(void)
{
    uint64_t limit = memory_allowance().most;
    return excess(limit, memory_use().held + LEAST_WORKING_ROOM);
}

bool memory_refuse(struct error *error)
{
    struct allowance allowance = memory_allowance();
    return error_raise(error, allowance.is_groups ? ERROR_GROUP_IS_FULL : ERROR_MACHINE_IS_FULL,
                       "out of memory: %s leaves pinspect only %" PRIu64 " MiB, and with more "
                       "the kernel would kill a process",
                       allowance.is_groups ? "the control group's limit" : "the machine",
                       allowance.ceiling >> 20);
}

static bool refuse_file(uint64_t bytes, const char *directory, const char *reason,
                        struct error *error)
{
    return error_raise(error, ERROR_NO_SCRATCH_ROOM,
                       "%" PRIu64 " MiB of working data fits neither in memory nor in %s: %s",
                       mebibytes(bytes), directory, reason);
}

static int create_file(uint64_t bytes, struct error *error)
{
    const char *directory = scratch_directory(UINT64_MAX);
    if (directory_is_in_memory(directory)) {
        refuse_file(bytes, directory, "it is a tmpfs, which is memory too", error);
        return -1;
    }
    // Asked first, so that the disk is not full for others while the allocation fails.
    errno = ENOSPC;
    int fd = bytes <= scratch_room(directory) ? scratch_file_create(directory) : -1;
    if (fd < 0)
        refuse_file(bytes, directory, strerror(errno), error);
    return fd;
}

bool pages_check_room(uint64_t bytes, struct error *error)
{
    struct allowance allowance = memory_allowance_now();
    if (memory_use().held + LEAST_WORKING_ROOM > allowance.most)
        return memory_refuse(error);
    if (!bytes || fits_under(allowance.preferred, bytes))
        return true;
    int fd = create_file(bytes, error);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static void *map_pages(uint64_t bytes, int flags, int fd, struct error *error)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (pages != MAP_FAILED)
        return pages;
    error_raise(error, ERROR_OUT_OF_MEMORY, "out of memory: cannot allocate %" PRIu64 " KiB more",
                (bytes + 1023) >> 10);
    return NULL;
}

static void *map_file(uint64_t bytes, struct error *error)
{
    int fd = create_file(bytes, error);
    if (fd < 0)
        return NULL;
    // Allocated now, because a full disk would otherwise be a SIGBUS at some later write.
    int failure = posix_fallocate(fd, 0, (off_t)bytes);
    if (failure)
        refuse_file(bytes, scratch_directory(UINT64_MAX), strerror(failure), error);
    void *pages = failure ? NULL : map_pages(bytes, MAP_SHARED, fd, error);
    close(fd);
    return pages;
}

void pages_expect_use(void *start, size_t bytes)
{
    if (bytes < 2 * HUGE_PAGE_SIZE)
        return;
    uintptr_t skew = (uintptr_t)start % getpagesize();
    madvise((char *)start - skew, bytes + skew, MADV_HUGEPAGE);
}

// In pieces, since no other thread can map or unmap anything meanwhile.
void pages_populate(void *pages, size_t bytes)
{
    if (pages_are_in_file(pages))
        return;
    for (size_t at = 0; at + HUGE_PAGE_SIZE <= bytes; at += HUGE_PAGE_SIZE)
        madvise((char *)pages + at, HUGE_PAGE_SIZE, MADV_POPULATE_WRITE);
}

static void *map_memory(uint64_t bytes, struct error *error)
{
    void *pages = map_pages(bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, error);
    if (pages)
        pages_expect_use(pages, bytes);
    return pages;
}

void *pages_reserve(uint64_t bytes, uint64_t expected, uint64_t beside, struct error *error)
{
    // Kernels then align it too. Small pages at either end would slow every search through it.
    if (bytes >= 2 * HUGE_PAGE_SIZE) {
        expected += expected == bytes ? align_up(bytes, HUGE_PAGE_SIZE) - bytes : 0;
        bytes = align_up(bytes, HUGE_PAGE_SIZE);
    }
    struct error failure = {0};
    struct region region = {.size = align_up(bytes, getpagesize()), .backing = BACKING_FILE};
    bool stays = bytes < LEAST_COUNTED_BYTES || pages_fit(expected + beside);
    if (!stays)
        region.start = map_file(region.size, &failure);
    // With no disk to go to, the reserve is used up too.
    if (stays || (!region.start && fits_under(memory_allowance().preferred, expected))) {
        region.start = map_memory(region.size, &failure);
        region.backing = BACKING_MEMORY;
        region.untouched = region.expected = expected;
    }
    if (region.start) {
        add_region(region);
        return region.start;
    }
    // A caller that takes no error would blame the target for our own limit.
    if (!error && (failure.kind != ERROR_OUT_OF_MEMORY || memory_limit() != UINT64_MAX))
        memory_give_up(&failure);
    if (error)
        *error = failure;
    return NULL;
}

// malloc's blocks seldom start a page, so free() seldom takes the lock.
static bool may_be_pages(const void *pointer)
{
    return pointer && (uintptr_t)pointer % PAGE_BYTES == 0;
}

bool pages_release(void *pages)
{
    size_t size = may_be_pages(pages) ? find_region(pages, true).size : 0;
    if (size)
        munmap(pages, size);
    return size;
}

size_t pages_size(const void *pages)
{
    return may_be_pages(pages) ? find_region(pages, false).size : 0;
}

bool pages_are_in_file(const void *address)
{
    return file_count && find_region(address, false).backing == BACKING_FILE;
}

void pages_add_view(const void *bytes, size_t size)
{
    add_region((struct region){(char *)bytes, size, .backing = BACKING_VIEW});
}

void pages_remove_view(const void *bytes)
{
    find_region(bytes, true);
}

// Under the lock, since the same call on memory that took a freed region's place would erase it.
void pages_trim(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < region_count; i++)
        if (regions[i].backing != BACKING_MEMORY)
            madvise(regions[i].start, regions[i].size, MADV_DONTNEED);
    pthread_mutex_unlock(&lock);
}
