#include "inspector/access/process/procfs.h"

#include "symbols/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct proc_path procfs_path(pid_t tid, const char *name)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", tid, name);
    return path;
}

int procfs_open(pid_t tid, const char *name)
{
    return open(procfs_path(tid, name).text, O_RDONLY | O_CLOEXEC);
}

size_t procfs_read(const char *path, char *buffer, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = fd < 0 ? 0 : file_read(fd, 0, buffer, size - 1);
    if (fd >= 0)
        close(fd);
    buffer[length] = '\0';
    return length;
}

int procfs_kernel_setting(const char *name)
{
    char path[96], value[32];
    snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
    return procfs_read(path, value, sizeof value) ? (int)strtol(value, NULL, 10) : -1;
}

struct proc_lines procfs_lines(pid_t tid, const char *name)
{
    return (struct proc_lines){.file = fopen(procfs_path(tid, name).text, "re")};
}

bool procfs_next_line(struct proc_lines *lines)
{
    if (!lines->file)
        return false;
    if (getline(&lines->line, &lines->capacity, lines->file) > 0) {
        *strchrnul(lines->line, '\n') = '\0';
        return true;
    }
    free(lines->line);
    fclose(lines->file);
    return false;
}

static void parse_ids(char *text, unsigned ids[3])
{
    for (int i = 0; i < 3; i++)
        ids[i] = (unsigned)strtoul(text, &text, 10);
}

static void parse_status_line(const char *key, char *value, struct task_status *status)
{
    if (strcmp(key, "Name") == 0) {
        snprintf(status->name, sizeof status->name, "%s", value);
    } else if (strcmp(key, "State") == 0) {
        status->state = value[0];
    } else if (strcmp(key, "Tgid") == 0) {
        status->process = (pid_t)strtol(value, NULL, 10);
    } else if (strcmp(key, "Threads") == 0) {
        status->thread_count = strtoul(value, NULL, 10);
    } else if (strcmp(key, "TracerPid") == 0) {
        status->tracer = (pid_t)strtol(value, NULL, 10);
    } else if (strcmp(key, "NSpid") == 0) {
        const char *innermost = strrchr(value, '\t');
        status->inner_tid = (pid_t)strtol(innermost ? innermost : value, NULL, 10);
    } else if (strcmp(key, "Uid") == 0) {
        parse_ids(value, status->users);
    } else if (strcmp(key, "Gid") == 0) {
        parse_ids(value, status->groups);
    } else if (strcmp(key, "VmRSS") == 0) {
        status->has_memory = true;
        status->resident_bytes = strtoull(value, NULL, 10) * 1024;
    } else if (strcmp(key, "RssFile") == 0) {
        status->file_bytes = strtoull(value, NULL, 10) * 1024;
    } else if (strcmp(key, "RssShmem") == 0) {
        status->shared_memory_bytes = strtoull(value, NULL, 10) * 1024;
    } else if (strcmp(key, "SigBlk") == 0) {
        status->blocked_signals = strtoull(value, NULL, 16);
    } else if (strcmp(key, "SigIgn") == 0) {
        status->ignored_signals = strtoull(value, NULL, 16);
    } else if (strcmp(key, "SigCgt") == 0) {
        status->caught_signals = strtoull(value, NULL, 16);
    }
}

bool procfs_status(pid_t tid, struct task_status *status)
{
    *status = (struct task_status){.inner_tid = tid};
    for (struct proc_lines lines = procfs_lines(tid, "status"); procfs_next_line(&lines);) {
        char *colon = strstr(lines.line, ":\t");
        if (colon) {
            *colon = '\0';
            parse_status_line(lines.line, colon + 2, status);
        }
    }
    return status->state;
}

bool procfs_is_dead(pid_t tid)
{
    struct task_status status;
    return !procfs_status(tid, &status) || !status.has_memory;
}

// The name is in parentheses, and may hold any.
char *procfs_stat_field(const char *text, int number)
{
    char *field = strrchr(text, ')');
    for (int i = 2; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : NULL;
}

bool procfs_is_kernel_thread(pid_t tid)
{
    enum {
        STAT_FLAGS = 9,
        PF_KTHREAD = 0x00200000,
    };
    char text[512];
    procfs_read(procfs_path(tid, "stat").text, text, sizeof text);
    const char *field = procfs_stat_field(text, STAT_FLAGS);
    return field && strtoul(field, NULL, 10) & PF_KTHREAD;
}

void procfs_list_threads(pid_t pid, tid_list *tids)
{
    tids->count = 0;
    DIR *directory = opendir(procfs_path(pid, "task").text);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            vector_push(tids, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(directory);
}

size_t procfs_count_threads(pid_t pid)
{
    struct stat folder;
    return stat(procfs_path(pid, "task").text, &folder) == 0 ? folder.st_nlink - 2 : 0;
}

void procfs_blocked_registers(const struct arch *arch, struct target_thread *thread)
{
    // "running"; or -1, sp and pc; or the call's number, six arguments, sp and pc.
    char text[256];
    procfs_read(procfs_path(thread->tid, "syscall").text, text, sizeof text);
    uint64_t words[9];
    size_t count = 0;
    for (char *at = text, *end; count < COUNT_OF(words); at = end, count++) {
        words[count] = strtoull(at, &end, 0);
        if (end == at)
            break;
    }
    if (count < 3 || !words[count - 2])
        return;
    thread->registers = (struct registers){.sp = words[count - 2], .pc = words[count - 1]};
    for (size_t i = 0; count == COUNT_OF(words) && i < ARGUMENT_REGISTERS; i++)
        thread->registers.general[arch->system_call_arguments[i]] = words[1 + i];
    thread->in_system_call = (int64_t)words[0] >= 0;
    thread->has_registers = true;
    thread->lacks_some_registers = true;
}
