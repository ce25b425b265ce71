#include "support/allowance.h"

#include "support/address.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

// One of the trees of control groups, and how to read one of its limits.
struct hierarchy {
    const char *marker; // what precedes the group's path in /proc/self/cgroup
    const char *mount;
    uint64_t (*read_limit)(const char *directory);
};

static uint64_t given_allowance = UINT64_MAX;

// Copies what follows `marker` on the first line that has it.
static bool read_after(const char *directory, const char *name, const char *marker, char *rest)
{
    char line[PATH_MAX], path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, marker);
    fclose(file);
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

static uint64_t memory_room(const char *directory, const char *limit_file, const char *usage_file,
                            const char *reclaimable_key)
{
    uint64_t limit = read_number(directory, limit_file, "", UINT64_MAX);
    uint64_t usage = read_number(directory, usage_file, "", 0);
    usage -= min_u64(usage, read_number(directory, "memory.stat", reclaimable_key, 0));
    return limit - min_u64(limit, usage);
}

static uint64_t memory_room_v2(const char *directory)
{
    return memory_room(directory, "memory.max", "memory.current", "inactive_file ");
}

static uint64_t memory_room_v1(const char *directory)
{
    return memory_room(directory, "memory.limit_in_bytes", "memory.usage_in_bytes",
                       "total_inactive_file ");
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

uint64_t memory_allowance(void)
{
    static const struct hierarchy hierarchies[] = {
        {"0::", "/sys/fs/cgroup", memory_room_v2},
        {":memory:", "/sys/fs/cgroup/memory", memory_room_v1},
    };
    uint64_t room = read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX / 1024) * 1024;
    return min_u64(min_u64(room, given_allowance),
                   lowest_limit(hierarchies, COUNT_OF(hierarchies)));
}

void memory_set_allowance(uint64_t bytes)
{
    given_allowance = bytes;
}
