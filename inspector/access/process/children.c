#include "inspector/access/process/children.h"

#include "support/map.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_DESCENDANTS = 256
};

struct descriptor_link descriptor_link_read(pid_t pid, int descriptor)
{
    struct descriptor_link link = {0};
    char name[32];
    snprintf(name, sizeof name, "fd/%d", descriptor);
    if (readlink(procfs_path(pid, name).text, link.text, sizeof link.text - 1) < 0)
        link.text[0] = '\0';
    return link;
}

// The parent's descriptors of pipes, by inode, for reading and for writing.
struct pipe_ends {
    pid_t parent;
    bool is_read;
    struct map by_inode[2];
};

static uint64_t pipe_inode(pid_t pid, int descriptor)
{
    static const char PREFIX[] = "pipe:[";
    struct descriptor_link link = descriptor_link_read(pid, descriptor);
    return strncmp(link.text, PREFIX, strlen(PREFIX)) == 0
               ? strtoull(link.text + strlen(PREFIX), NULL, 10)
               : 0;
}

static void read_pipe_ends(struct pipe_ends *ends)
{
    ends->is_read = true;
    DIR *directory = opendir(procfs_path(ends->parent, "fd").text);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        uint64_t inode = entry->d_name[0] == '.' ? 0 : pipe_inode(ends->parent, descriptor);
        struct stat link;
        if (inode && fstatat(dirfd(directory), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0)
            *map_at(&ends->by_inode[(link.st_mode & S_IWUSR) != 0], inode) = descriptor;
    }
    closedir(directory);
}

static void read_blocked_call(struct descendant *descendant, pid_t tid, struct pipe_ends *ends)
{
    char text[256], *rest;
    procfs_read(procfs_path(tid, "syscall").text, text, sizeof text);
    long call = strtol(text, &rest, 10);
    bool writes = call == SYS_write || call == SYS_writev;
    if (rest == text || (!writes && call != SYS_read && call != SYS_readv))
        return;
    int descriptor = (int)strtol(rest, NULL, 16);
    uint64_t inode = pipe_inode(descendant->pid, descriptor);
    if (inode && !ends->is_read)
        read_pipe_ends(ends);
    const uint64_t *other_end = map_find(&ends->by_inode[!writes], inode);
    if (!other_end || descendant->is_writing)
        return;
    descendant->is_writing = writes;
    descendant->is_reading = !writes;
    descendant->descriptor = descriptor;
    descendant->parent_descriptor = (int)*other_end;
}

// Each thread lists the children that it has started.
static void add_children(descendant_list *all, pid_t pid, pid_t tid, pid_t child)
{
    char name[48], text[4096];
    snprintf(name, sizeof name, "task/%d/children", tid);
    procfs_read(procfs_path(pid, name).text, text, sizeof text);
    for (char *at = text; all->count < MAX_DESCENDANTS;) {
        struct descendant found = {.pid = (pid_t)strtol(at, &at, 10)};
        if (found.pid <= 0)
            return;
        if (!procfs_status(found.pid, &found.status) || !found.status.has_memory)
            continue;
        found.child = child ? child : found.status.inner_tid;
        vector_push(all, found);
    }
}

descendant_list descendants_list(pid_t parent, const target_thread_list *threads)
{
    descendant_list all = {0};
    struct pipe_ends ends = {.parent = parent};
    tid_list tids = {0};
    VECTOR_EACH(thread, threads)
        add_children(&all, parent, thread->tid, 0);
    for (size_t i = 0; i < all.count; i++) {
        procfs_list_threads(all.items[i].pid, &tids);
        VECTOR_EACH(tid, &tids) {
            read_blocked_call(&all.items[i], *tid, &ends);
            add_children(&all, all.items[i].pid, *tid, all.items[i].child);
        }
    }
    vector_free(&tids);
    map_free(&ends.by_inode[0]);
    map_free(&ends.by_inode[1]);
    return all;
}
