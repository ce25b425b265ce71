#include "inspector/access/process/process_list.h"

#include "inspector/access/backend.h"
#include "support/map.h"
#include "support/sort.h"
#include "support/text.h"
#include "symbols/file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// The main thread may have exited before the others.
static pid_t find_live_thread(pid_t pid, struct task_status *status)
{
    if (!procfs_status(pid, status) || status->has_memory || status->thread_count < 2)
        return status->has_memory ? pid : 0;
    tid_list tids = {0};
    procfs_list_threads(pid, &tids);
    pid_t found = 0;
    VECTOR_EACH(tid, &tids)
        if (!found && procfs_status(*tid, status) && status->has_memory)
            found = *tid;
    vector_free(&tids);
    return found;
}

static const char *read_command(pid_t tid, struct arena *arena)
{
    char text[PATH_MAX];
    size_t size = procfs_read(procfs_path(tid, "cmdline").text, text, sizeof text);
    while (size && !text[size - 1])
        size--;
    for (char *end = text; (end = memchr(end, '\0', text + size - end));)
        *end = ' ';
    return text_name(arena, text, size, 1);
}

COMPARATOR(compare_pids, struct listed_process, ASCENDING(pid))

listed_process_list processes_list(struct arena *arena, size_t *refused)
{
    listed_process_list processes = {0};
    *refused = 0;
    DIR *directory = opendir("/proc");
    if (!directory)
        return processes;
    struct stat our_root = {0}, root;
    stat("/", &our_root);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct task_status status, leader;
        pid_t tid = pid > 0 && pid != getpid() ? find_live_thread(pid, &status) : 0;
        if (!tid || !procfs_status(pid, &leader))
            continue;
        if (stat(procfs_path(tid, "root").text, &root) != 0) {
            *refused += errno == EACCES || errno == EPERM;
            continue;
        }
        bool has_own_root = root.st_dev != our_root.st_dev || root.st_ino != our_root.st_ino;
        vector_push(&processes, (struct listed_process){pid, leader.inner_tid, tid, status.users[1],
                                                        status.resident_bytes,
                                                        has_own_root || leader.inner_tid != pid,
                                                        read_command(tid, arena)});
    }
    closedir(directory);
    vector_sort(&processes, compare_pids);
    return processes;
}

// "start-end permissions offset device inode path"
code_file_list process_code_files(const struct listed_process *process, struct arena *arena)
{
    code_file_list files = {0};
    struct proc_lines maps = procfs_lines(process->live_tid, "maps");
    while (procfs_next_line(&maps)) {
        char *rest, *path = strchr(maps.line, '/');
        struct range range = {.start = strtoull(maps.line, &rest, 16)};
        range.end = strtoull(rest + 1, &rest, 16);
        if (!path || rest[strlen(" rw")] != 'x')
            continue;
        const char *device = strchr(rest + strlen(" rwxp "), ' ') + 1;
        const char *inode = strchr(device, ' ') + 1;
        path[length_without_deleted_mark(path)] = '\0';
        vector_push(&files, (struct code_file){hash_bytes(device, strchr(inode, ' ') - device),
                                               range, arena_format(arena, "%s", path)});
    }
    return files;
}

int process_open_code_file(const struct listed_process *process, const struct code_file *file)
{
    // The two links reach a file that was deleted or replaced, but the first needs privileges.
    char name[PATH_MAX];
    pid_t tid = process->live_tid;
    snprintf(name, sizeof name, "map_files/%" PRIx64 "-%" PRIx64, file->range.start,
             file->range.end);
    int fd = file_open_regular(NULL, procfs_path(tid, name).text);
    if (fd >= 0)
        return fd;
    ssize_t length = readlink(procfs_path(tid, "exe").text, name, sizeof name - 1);
    name[length > 0 ? length : 0] = '\0';
    name[length_without_deleted_mark(name)] = '\0';
    if (strcmp(name, file->path) == 0)
        return file_open_regular(NULL, procfs_path(tid, "exe").text);
    // Under chroot, /proc gives the path as we see it.
    fd = file_open_regular(procfs_path(tid, "root").text, file->path);
    return fd >= 0 ? fd : file_open_regular(NULL, file->path);
}
