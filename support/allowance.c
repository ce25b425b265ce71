#include "support/allowance.h"

#include "support/address.h"
#include "support/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MARGIN_DIVISOR = 8,
    FRESH_NANOSECONDS = 250000000,
    WORKING_ROOM = 64 << 20, // enough to work in files; swap may make up this much
    MOST_COUNTED_FILES = 16,
    STAT_BLOCK_BYTES = 512,
};

// Version 1 writes "no limit" as a number above this.
#define NO_LIMIT (UINT64_C(1) << 62)

// One of the trees of control groups, and how to read one of its limits.
struct hierarchy {
    const char *marker; // what precedes the group's path in /proc/self/cgroup
    const char *mount;
    uint64_t (*read_limit)(const char *directory);
};

static pthread_mutex_t allowance_lock = PTHREAD_MUTEX_INITIALIZER;
static struct allowance latest;
static uint64_t given_allowance = UINT64_MAX, most_room_seen, read_at;

static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int fd;
    uint64_t bytes_before;
} counted_files[MOST_COUNTED_FILES];
static size_t counted_file_count;

// Not through stdio, since this runs when memory is short.
static bool read_text(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

// Copies what follows the first `marker` on its line.
static bool read_after(const char *directory, const char *name, const char *marker, char *rest)
{
    char text[2 * PATH_MAX], path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    const char *found = read_text(path, text, sizeof text) ? strstr(text, marker) : NULL;
    if (found)
        snprintf(rest, PATH_MAX, "%.*s", (int)strcspn(found + strlen(marker), "\n"),
                 found + strlen(marker));
    return found;
}

static uint64_t read_number(const char *directory, const char *name, const char *marker,
                            uint64_t otherwise)
{
    char text[PATH_MAX], *end = text;
    uint64_t number = read_after(directory, name, marker, text) ? strtoull(text, &end, 10) : 0;
    return end == text ? otherwise : number;
}

// The kernel gives up cached files before it kills. Half of those in use are left to their users,
// as in MemAvailable.
static uint64_t memory_room(const char *directory, const char *limit_file, const char *usage_file,
                            const char *idle_cache_key, const char *used_cache_key)
{
    uint64_t limit = read_number(directory, limit_file, "", UINT64_MAX);
    if (limit >= NO_LIMIT)
        return UINT64_MAX;
    uint64_t usage = read_number(directory, usage_file, "", 0);
    usage -= min_u64(usage, read_number(directory, "memory.stat", idle_cache_key, 0));
    usage -= min_u64(usage, read_number(directory, "memory.stat", used_cache_key, 0) / 2);
    return excess(limit, usage);
}

static uint64_t memory_room_v2(const char *directory)
{
    return memory_room(directory, "memory.max", "memory.current", "inactive_file ",
                       "\nactive_file ");
}

// Above memory.high nothing is killed, but the whole group is slowed.
static uint64_t unthrottled_room_v2(const char *directory)
{
    return memory_room(directory, "memory.high", "memory.current", "inactive_file ",
                       "\nactive_file ");
}

static uint64_t memory_room_v1(const char *directory)
{
    return memory_room(directory, "memory.limit_in_bytes", "memory.usage_in_bytes",
                       "total_inactive_file ", "total_active_file ");
}

static uint64_t swap_room_v2(const char *directory)
{
    uint64_t limit = read_number(directory, "memory.swap.max", "", UINT64_MAX);
    return excess(limit, read_number(directory, "memory.swap.current", "", 0));
}

// Version 1 limits the sum of memory and swap.
static uint64_t swap_room_v1(const char *directory)
{
    if (!read_number(directory, "memory.swappiness", "", 1))
        return 0;
    uint64_t both =
        memory_room(directory, "memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes",
                    "total_inactive_file ", "total_active_file ");
    return both == UINT64_MAX ? both : excess(both, memory_room_v1(directory));
}

// No quota is written as "max" or as -1, and both read as UINT64_MAX.
static uint64_t processors_for(uint64_t quota, uint64_t period)
{
    return quota && period ? (quota - 1) / period + 1 : UINT64_MAX;
}

static uint64_t processors_v2(const char *directory)
{
    return processors_for(read_number(directory, "cpu.max", "", UINT64_MAX),
                          read_number(directory, "cpu.max", " ", 0));
}

static uint64_t processors_v1(const char *directory)
{
    return processors_for(read_number(directory, "cpu.cfs_quota_us", "", UINT64_MAX),
                          read_number(directory, "cpu.cfs_period_us", "", 0));
}

// A limit on any group above ours binds us too.
static uint64_t lowest_limit(const struct hierarchy *hierarchies, size_t count)
{
    char group[PATH_MAX], directory[PATH_MAX + 32];
    uint64_t lowest = UINT64_MAX;
    for (const struct hierarchy *each = hierarchies; each < hierarchies + count; each++) {
        if (!read_after("/proc/self", "cgroup", each->marker, group))
            continue;
        for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
            *end = '\0';
            snprintf(directory, sizeof directory, "%s%s", each->mount, group);
            lowest = min_u64(lowest, each->read_limit(directory));
        }
    }
    return lowest;
}

uint64_t processor_allowance(void)
{
    static const struct hierarchy hierarchies[] = {
        {"0::", "/sys/fs/cgroup", processors_v2},
        {":cpu:", "/sys/fs/cgroup/cpu", processors_v1},
        {":cpu,cpuacct:", "/sys/fs/cgroup/cpu", processors_v1},
    };
    cpu_set_t allowed;
    uint64_t count = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    return min_u64(count, lowest_limit(hierarchies, COUNT_OF(hierarchies)));
}

static uint64_t swap_room(void)
{
    static const struct hierarchy hierarchies[] = {
        {"0::", "/sys/fs/cgroup", swap_room_v2},
        {":memory:", "/sys/fs/cgroup/memory", swap_room_v1},
    };
    uint64_t room = read_number("/proc", "meminfo", "SwapFree:", 0) * 1024;
    return room ? min_u64(room, lowest_limit(hierarchies, COUNT_OF(hierarchies))) : 0;
}

static uint64_t less_margin(uint64_t bytes)
{
    return bytes - bytes / MARGIN_DIVISOR;
}

static struct allowance read_allowance(void)
{
    static const struct hierarchy killing[] = {
        {"0::", "/sys/fs/cgroup", memory_room_v2},
        {":memory:", "/sys/fs/cgroup/memory", memory_room_v1},
    };
    static const struct hierarchy slowing = {"0::", "/sys/fs/cgroup", unthrottled_room_v2};
    uint64_t held = memory_use().held;
    uint64_t machine = read_number("/proc", "meminfo", "MemAvailable:", NO_LIMIT / 1024) * 1024;
    uint64_t group = lowest_limit(killing, COUNT_OF(killing)), room = min_u64(machine, group);
    uint64_t unthrottled = min_u64(lowest_limit(&slowing, 1), room);
    held = max_u64(held, memory_use().held);
    // What we hold may be charged elsewhere, so it never counts for more room than was once free.
    most_room_seen = max_u64(most_room_seen, room);
    uint64_t in_memory = min_u64(room + held, most_room_seen);
    uint64_t ceiling =
        in_memory < WORKING_ROOM ? min_u64(in_memory + swap_room(), WORKING_ROOM) : in_memory;
    return (struct allowance){ceiling, less_margin(ceiling),
                              min_u64(less_margin(in_memory), unthrottled + held), group < machine};
}

static struct allowance allowance_within(uint64_t nanoseconds)
{
    pthread_mutex_lock(&allowance_lock);
    if (!read_at || clock_nanoseconds() - read_at >= nanoseconds) {
        latest = read_allowance();
        read_at = clock_nanoseconds();
    }
    struct allowance allowance = latest;
    allowance.preferred = min_u64(allowance.preferred, given_allowance);
    pthread_mutex_unlock(&allowance_lock);
    return allowance;
}

struct allowance memory_allowance(void)
{
    return allowance_within(FRESH_NANOSECONDS);
}

struct allowance memory_allowance_now(void)
{
    return allowance_within(0);
}

void memory_set_allowance(uint64_t bytes)
{
    pthread_mutex_lock(&allowance_lock);
    given_allowance = bytes;
    pthread_mutex_unlock(&allowance_lock);
}

static uint64_t bytes_in_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_blocks * STAT_BLOCK_BYTES : 0;
}

struct memory_use memory_use(void)
{
    char text[128] = "0 0 0", *next = text;
    read_text("/proc/self/statm", text, sizeof text);
    next += strcspn(text, " ");
    uint64_t resident = strtoull(next, &next, 10) * getpagesize();
    uint64_t mapped = min_u64(strtoull(next, NULL, 10) * getpagesize(), resident);
    struct memory_use use = {resident - mapped, mapped};
    pthread_mutex_lock(&files_lock);
    for (size_t i = 0; i < counted_file_count; i++) {
        uint64_t bytes = bytes_in_file(counted_files[i].fd);
        use.held += excess(bytes, counted_files[i].bytes_before);
    }
    pthread_mutex_unlock(&files_lock);
    return use;
}

static bool is_memory(const struct statfs *system)
{
    return (uint32_t)system->f_type == TMPFS_MAGIC || (uint32_t)system->f_type == RAMFS_MAGIC;
}

bool file_is_in_memory(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && is_memory(&system);
}

bool directory_is_in_memory(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 && is_memory(&system);
}

void memory_count_file(int fd)
{
    if (!file_is_in_memory(fd))
        return;
    pthread_mutex_lock(&files_lock);
    if (counted_file_count < MOST_COUNTED_FILES) {
        counted_files[counted_file_count].fd = fd;
        counted_files[counted_file_count++].bytes_before = bytes_in_file(fd);
    }
    pthread_mutex_unlock(&files_lock);
}

void memory_forget_file(int fd)
{
    pthread_mutex_lock(&files_lock);
    for (size_t i = 0; i < counted_file_count; i++)
        if (counted_files[i].fd == fd)
            counted_files[i] = counted_files[--counted_file_count];
    pthread_mutex_unlock(&files_lock);
}
