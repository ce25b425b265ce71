#include "target-runtime/src/control_group.h"

#include <stdio.h>
#include <string.h>

#include "target-runtime/src/system.h"

#define MOUNT "/sys/fs/cgroup"

struct control_group tenure_control_group;

/* The number at `position` in the file, counted from 0; or 0 for none, as for "max" and -1. */
static size_t number_in(const char *directory, const char *name, int position)
{
    char *path;
    if (asprintf(&path, "%s/%s", directory, name) < 0)
        return 0;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return 0;
    char line[64] = "";
    char *next = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    while (next && position-- >= 0)
        number = strtoll(next, &next, 10);
    return number > 0 ? (size_t)number : 0;
}

static void note_memory(size_t limit)
{
    if (limit)
        tenure_control_group.memory = min_size(tenure_control_group.memory, limit);
}

/* A thread that runs on a fraction would use up the quota, and the whole group would then wait. */
static void note_quota(size_t quota, size_t period)
{
    if (quota && period)
        tenure_control_group.processors =
            min_size(tenure_control_group.processors, max_size(quota / period, 1));
}

static void read_limits(const char *directory)
{
    note_memory(number_in(directory, "memory.max", 0));
    note_memory(number_in(directory, "memory.limit_in_bytes", 0));
    note_quota(number_in(directory, "cpu.max", 0), number_in(directory, "cpu.max", 1));
    note_quota(number_in(directory, "cpu.cfs_quota_us", 0),
               number_in(directory, "cpu.cfs_period_us", 0));
}

/* In a container the group's path may not exist, and the top of the tree is then the group. */
static void read_ancestors(const char *tree, const char *group)
{
    char *path;
    if (asprintf(&path, "%s%s", tree, group) < 0)
        return;
    for (char *end = path + strlen(path); end >= path + strlen(tree); end = strrchr(path, '/')) {
        *end = '\0';
        read_limits(path);
    }
    free(path);
}

/* "4:cpu,cpuacct:/path" in the first version, and "0::/path" in the second. */
static void read_membership(char *line)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    const char *group = strsep(&line, "\n");
    /* Such a group is outside our namespace, so its files are out of sight. */
    if (!group || strncmp(group, "/../", 4) == 0 || strcmp(group, "/..") == 0)
        return;
    if (strcmp(group, "/") == 0)
        group = "";
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (!*name)
            read_ancestors(MOUNT, group);
        else if (strcmp(name, "memory") == 0)
            read_ancestors(MOUNT "/memory", group);
        else if (strcmp(name, "cpu") == 0)
            read_ancestors(MOUNT "/cpu", group);
    }
}

void tenure_read_control_group(void)
{
    tenure_control_group = (struct control_group){SIZE_MAX, SIZE_MAX};
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;)
        read_membership(line);
    free(line);
    fclose(file);
}
