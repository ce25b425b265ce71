// The mappings of a live process, and the files behind them.
#include "inspector/access/errors.h"
#include "inspector/access/identity.h"
#include "inspector/access/process/process.h"
#include "symbols/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static struct proc_path link_to_file(const struct process *process, struct range range)
{
    char name[64];
    snprintf(name, sizeof name, "map_files/%" PRIx64 "-%" PRIx64, range.start, range.end);
    return procfs_path(process->live_tid, name);
}

// The kernel escapes newlines but not backslashes, so only the link tells which a name has.
static void unescape_path(const struct process *process, struct range range, char *path)
{
    char exact[PATH_MAX] = "";
    if (readlink(link_to_file(process, range).text, exact, sizeof exact - 1) <= 0 ||
        strchr(exact, '\n'))
        unescape_newlines(path);
}

const char *process_own_path(struct process *process, char *path)
{
    path[length_without_deleted_mark(path)] = '\0';
    size_t length = process->jail ? strlen(process->jail) : 0;
    if (length && strncmp(path, process->jail, length) == 0 && path[length] == '/')
        path += length;
    size_t known = process->paths.count;
    size_t number = name_set_add(&process->paths, path);
    if (number == known)
        process->paths.names[number] = arena_format(&process->target.arena, "%s", path);
    return process->paths.names[number];
}

// "start-end permissions offset device inode path"
static void add_mapping(struct process *process, char *line)
{
    struct target_mapping mapping = {0};
    char *path = strchr(line, '/');
    const char *bounds = strsep(&line, " ");
    const char *permissions = strsep(&line, " ");
    if (!line)
        return;
    char *dash;
    mapping.range.start = strtoull(bounds, &dash, 16);
    mapping.range.end = strtoull(dash + 1, NULL, 16);
    mapping.is_writable = strchr(permissions, 'w');
    mapping.is_executable = strchr(permissions, 'x');
    mapping.is_shared = strchr(permissions, 's');
    mapping.file_offset = strtoull(line, NULL, 16);
    // A named anonymous mapping, "[anon:a/b]", may have a slash too.
    if (path && !memchr(line, '[', (size_t)(path - line))) {
        if (strchr(path, '\\'))
            unescape_path(process, mapping.range, path);
        mapping.path = process_own_path(process, path);
    }
    // The file of a running process is not read atomically.
    target_mapping_list *mappings = &process->target.mappings;
    if (mappings->count && !mapping.path)
        mapping.range.start =
            max_u64(mapping.range.start, mappings->items[mappings->count - 1].range.end);
    if (range_size(mapping.range))
        vector_push(mappings, mapping);
}

static void read_mappings(struct process *process)
{
    struct proc_lines lines = procfs_lines(process->live_tid, "maps");
    if (lines.file)
        process->target.mappings.count = 0;
    while (procfs_next_line(&lines))
        add_mapping(process, lines.line);
}

const target_mapping_list *process_mappings(struct target *target)
{
    struct process *process = process_of(target);
    pthread_mutex_lock(&process->mappings_lock);
    if (!process->has_mappings)
        read_mappings(process);
    process->has_mappings = true;
    pthread_mutex_unlock(&process->mappings_lock);
    return &target->mappings;
}

// These links lead to the mapped file itself, wherever it has gone. map_files needs privileges.
static int open_by_link(struct process *process, const struct target_mapping *mapping)
{
    int fd = file_open_regular(NULL, link_to_file(process, mapping->range).text);
    const char *program = process->target.program;
    if (fd < 0 && program && strcmp(program, mapping->path) == 0)
        fd = file_open_regular(NULL, procfs_path(process->live_tid, "exe").text);
    return fd;
}

static int open_by_name(struct target *target, const struct target_mapping *mapping,
                        const char *root, struct error *error)
{
    int fd = file_open_regular(root, mapping->path);
    if (fd < 0) {
        error_set(error, "cannot open %s, which the target has mapped: %s", mapping->path,
                  strerror(errno));
        return -1;
    }
    uint8_t page[PAGE_BYTES];
    const struct target_mapping *first =
        mapping_at(target_mappings(target), mapping->range.start - mapping->file_offset);
    bool has_first_page = first && first->path && !first->file_offset && !first->is_writable &&
                          strcmp(first->path, mapping->path) == 0;
    size_t size = has_first_page ? process_read(target, first->range.start, page, sizeof page) : 0;
    if (identity_matches((struct bytes){page, size}, fd, mapping->path, error))
        return fd;
    close(fd);
    return -1;
}

int process_open_mapped_file(struct target *target, const struct target_mapping *mapping,
                             struct error *error)
{
    int fd = open_by_link(process_of(target), mapping);
    if (fd < 0)
        fd = open_by_name(target, mapping, target->root, error);
    // It may have mapped the file before it changed its root.
    if (fd < 0 && target->root)
        fd = open_by_name(target, mapping, NULL, NULL);
    if (fd < 0)
        error_refine(error, ERROR_MAPPED_FILE_GONE);
    return fd;
}
