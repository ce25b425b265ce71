// The links in /proc/PID/fd. They are read and never followed, since a file system may hang.
#include "inspector/access/process/process.h"
#include "inspector/access/process/sockets.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static DIR *open_table(struct process *process)
{
    process_find_live_thread(process);
    return opendir(procfs_path(process->live_tid, "fd").text);
}

static bool read_link(DIR *table, const char *number, char link[PATH_MAX])
{
    ssize_t length = readlinkat(dirfd(table), number, link, PATH_MAX - 1);
    link[length < 0 ? 0 : length] = '\0';
    return length >= 0 || errno == ENAMETOOLONG;
}

static enum descriptor_kind kind_of(const char *link)
{
    static const struct {
        const char *pattern;
        enum descriptor_kind kind;
    } KINDS[] = {
        {"socket:*", DESCRIPTOR_SOCKET}, {"pipe:*", DESCRIPTOR_PIPE},
        {"/dev/shm/*", DESCRIPTOR_FILE}, {"/dev/*", DESCRIPTOR_DEVICE},
        {"/*", DESCRIPTOR_FILE},         {"anon_inode:inotify", DESCRIPTOR_INOTIFY},
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_matches(KINDS[i].pattern, link))
            return KINDS[i].kind;
    return DESCRIPTOR_OTHER;
}

static struct descriptor describe(struct process *process, struct arena *arena, char *link)
{
    bool is_deleted = link[length_without_deleted_mark(link)];
    const char *path = link[0] == '/' ? process_own_path(process, link) : link;
    struct descriptor descriptor = {.kind = kind_of(path),
                                    .name = text_name(arena, path, strlen(path), 1),
                                    .state = is_deleted ? "deleted" : NULL};
    if (descriptor.kind == DESCRIPTOR_SOCKET || descriptor.kind == DESCRIPTOR_PIPE)
        descriptor.inode = strtoull(link + strcspn(link, "0123456789"), NULL, 10);
    return descriptor;
}

// A link's own permissions say how its file was opened.
static const char *end_of_pipe(DIR *table, const char *number)
{
    struct stat status;
    if (fstatat(dirfd(table), number, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return NULL;
    return status.st_mode & S_IWUSR ? "write" : "read";
}

int descriptors_list(struct target *target, struct arena *arena, descriptor_list *descriptors)
{
    DIR *table = open_table(process_of(target));
    if (!table)
        return errno;
    int failure = 0;
    char link[PATH_MAX];
    for (const struct dirent *entry; !failure && (entry = readdir(table));) {
        if (entry->d_name[0] == '.')
            continue;
        if (!read_link(table, entry->d_name, link)) {
            failure = errno == ENOENT ? 0 : errno;
            continue;
        }
        struct descriptor descriptor = describe(process_of(target), arena, link);
        descriptor.fd = (int32_t)strtol(entry->d_name, NULL, 10);
        if (descriptor.kind == DESCRIPTOR_PIPE)
            descriptor.state = end_of_pipe(table, entry->d_name);
        vector_push(descriptors, descriptor);
    }
    closedir(table);
    return failure;
}

// A process that has gone closed everything, but only after it was read.
static void mark_closed(struct process *process, descriptor_list *descriptors)
{
    DIR *table = open_table(process);
    if (!table)
        return;
    struct arena scratch = {0};
    VECTOR_EACH(descriptor, descriptors) {
        char number[16], link[PATH_MAX];
        snprintf(number, sizeof number, "%d", descriptor->fd);
        descriptor->has_closed =
            !read_link(table, number, link) ||
            strcmp(describe(process, &scratch, link).name, descriptor->name) != 0;
    }
    arena_free(&scratch);
    closedir(table);
    if (!process_find_live_thread(process))
        VECTOR_EACH(descriptor, descriptors)
            descriptor->has_closed = false;
}

void descriptors_complete(struct target *target, struct arena *arena, descriptor_list *descriptors)
{
    mark_closed(process_of(target), descriptors);
    sockets_describe(process_of(target)->live_tid, arena, descriptors);
}

static int compare_number(const void *number, const void *descriptor)
{
    int64_t left = *(const int64_t *)number, right = ((const struct descriptor *)descriptor)->fd;
    return (left > right) - (left < right);
}

const struct descriptor *descriptor_numbered(const descriptor_list *descriptors, int64_t fd)
{
    return descriptors->count ? bsearch(&fd, descriptors->items, descriptors->count,
                                        sizeof *descriptors->items, compare_number)
                              : NULL;
}
