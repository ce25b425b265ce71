// The limits of a process, of its user and of its control groups.
#include "inspector/access/process/process.h"
#include "inspector/access/resources.h"

#include <stdio.h>

enum {
    KIB = 1024,
    MOST_TEXT = 8192,
};

// The first version of control groups writes "no limit" as a number near 2^63.
#define NO_LIMIT (UINT64_C(1) << 62)

// The number after `key` at the start of a line; 0 for none, as for "unlimited" and "max".
static uint64_t number_after(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return strtoull(at + strlen(key), NULL, 10);
    return 0;
}

static uint64_t number_in(const char *directory, const char *name, const char *key)
{
    char text[MOST_TEXT], *path = memory_format("%s/%s", directory, name);
    procfs_read(path, text, sizeof text);
    free(path);
    return number_after(text, key);
}

// Where a controller keeps its figures, in one version of control groups.
struct controller {
    const char *name; // "" in the second version, which has one tree for all
    bool is_of_memory;
    const char *limit, *usage, *keys[2];
};

static const struct controller CONTROLLERS[] = {
    {"", true, "memory.max", "memory.stat", {"anon ", "shmem "}},
    {"", false, "pids.max", "pids.current", {""}},
    {"memory", true, "memory.limit_in_bytes", "memory.stat", {"total_rss ", "total_shmem "}},
    {"pids", false, "pids.max", "pids.current", {""}},
};

// In a container the group's path may not exist, and the top of the tree is then the group itself.
static void read_controller(const char *mount, const char *membership,
                            const struct controller *controller, struct quota *fullest)
{
    char key[16];
    snprintf(key, sizeof key, ":%s:/", controller->name);
    const char *group = strstr(membership, key);
    // One that starts with ".." is outside our namespace.
    if (!group || strncmp(group += strlen(key), "..", 2) == 0)
        return;
    char *path =
        memory_format("%s/%s/%.*s", mount, controller->name, (int)strcspn(group, "\n"), group);
    const char *top = path + strlen(mount) + 1 + strlen(controller->name);
    for (char *end = path + strlen(path); end >= top; end = strrchr(path, '/')) {
        *end = '\0';
        struct quota quota = {number_in(path, controller->limit, ""), 0};
        if (!quota.limit || quota.limit >= NO_LIMIT)
            continue;
        for (size_t i = 0; i < COUNT_OF(controller->keys) && controller->keys[i]; i++)
            quota.used += number_in(path, controller->usage, controller->keys[i]);
        if (!fullest->limit || (double)quota.used / (double)quota.limit >
                                   (double)fullest->used / (double)fullest->limit)
            *fullest = quota;
    }
    free(path);
}

void quotas_read_group(const char *mount, const char *membership, struct quotas *quotas)
{
    for (size_t i = 0; i < COUNT_OF(CONTROLLERS); i++)
        read_controller(mount, membership, &CONTROLLERS[i],
                        CONTROLLERS[i].is_of_memory ? &quotas->group_memory
                                                    : &quotas->group_threads);
}

void quotas_read(struct target *target, const descriptor_list *descriptors, struct quotas *quotas)
{
    pid_t tid = process_of(target)->live_tid;
    char limits[MOST_TEXT], status[MOST_TEXT], membership[MOST_TEXT];
    procfs_read(procfs_path(tid, "limits").text, limits, sizeof limits);
    procfs_read(procfs_path(tid, "status").text, status, sizeof status);
    procfs_read(procfs_path(tid, "cgroup").text, membership, sizeof membership);
    bool is_root = !number_after(status, "Uid:");
    *quotas = (struct quotas){
        .descriptors = {number_after(limits, "Max open files"), descriptors->count},
        .address_space = {number_after(limits, "Max address space"),
                          number_after(status, "VmSize:") * KIB},
        .data = {number_after(limits, "Max data size"), number_after(status, "VmData:") * KIB},
        .mappings = {number_in("/proc/sys/vm", "max_map_count", ""),
                     target_mappings(target)->count},
        .user_threads = {is_root ? 0 : number_after(limits, "Max processes"),
                         number_after(status, "Threads:")},
        .inotify.limit = number_in("/proc/sys/fs/inotify", "max_user_instances", ""),
    };
    VECTOR_EACH(descriptor, descriptors)
        quotas->inotify.used += descriptor->kind == DESCRIPTOR_INOTIFY;
    quotas_read_group("/sys/fs/cgroup", membership, quotas);
}
