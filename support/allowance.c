#include "support/allowance.h"

#include "support/address.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct hierarchy {
    const char *marker; // what precedes the group's path in /proc/self/cgroup
    const char *mount, *limit, *usage, *reclaimable;
};

static const struct hierarchy HIERARCHIES[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file "},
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

// A limit on any group above ours binds us too.
static uint64_t room_in(const struct hierarchy *hierarchy)
{
    char group[PATH_MAX], directory[PATH_MAX + 32];
    uint64_t room = UINT64_MAX;
    if (!read_after("/proc/self", "cgroup", hierarchy->marker, group))
        return room;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(directory, sizeof directory, "%s%s", hierarchy->mount, group);
        uint64_t limit = read_number(directory, hierarchy->limit, "", UINT64_MAX);
        uint64_t usage = read_number(directory, hierarchy->usage, "", 0);
        usage -= min_u64(usage, read_number(directory, "memory.stat", hierarchy->reclaimable, 0));
        room = min_u64(room, limit - min_u64(limit, usage));
    }
    return room;
}

uint64_t memory_allowance(void)
{
    uint64_t room = read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX / 1024) * 1024;
    for (size_t i = 0; i < COUNT_OF(HIERARCHIES); i++)
        room = min_u64(room, room_in(&HIERARCHIES[i]));
    return min_u64(room, given_allowance);
}

void memory_set_allowance(uint64_t bytes)
{
    given_allowance = bytes;
}
