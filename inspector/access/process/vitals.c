#include "inspector/access/process/vitals.h"

#include "inspector/access/process/permission.h"
#include "inspector/access/process/process.h"
#include "support/clock.h"

#include <dirent.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_MILLISECONDS = 30000, // freeing a large process takes long
    RECOUNT_MILLISECONDS = 1000,
    STAT_STATE = 3,
    STAT_EXIT_CODE = 52,
    PIDFD_WANTS_EXIT = 1 << 3,
};

// The first version of struct pidfd_info, which has the status from Linux 6.15 on.
struct pidfd_facts {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t status;
};

static uint64_t count_descriptors(pid_t tid)
{
    // From Linux 6.2 on, the directory's size is their number.
    struct stat status;
    if (stat(procfs_path(tid, "fd").text, &status) == 0 && status.st_size)
        return status.st_size;
    DIR *directory = opendir(procfs_path(tid, "fd").text);
    if (!directory)
        return 0;
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    closedir(directory);
    return count;
}

bool vitals_read(struct target *target, struct vitals *vitals, struct error *error)
{
    struct process *process = process_of(target);
    struct task_status status;
    clockid_t clock;
    struct timespec used;
    bool is_read =
        ((procfs_status(process->live_tid, &status) && status.has_memory) ||
         (process_find_live_thread(process) && procfs_status(process->live_tid, &status))) &&
        status.has_memory && clock_getcpuclockid(target->pid, &clock) == 0 &&
        clock_gettime(clock, &used) == 0;
    if (is_read)
        *vitals = (struct vitals){status.resident_bytes, status.file_bytes, status.thread_count,
                                  count_descriptors(process->live_tid),
                                  (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec};
    return process_check_unchanged(process, error) && (is_read || explain_exit(target->pid, error));
}

static int64_t read_kills(const char *path)
{
    static const char KEY[] = "\noom_kill ";
    char text[16384];
    procfs_read(path, text, sizeof text);
    const char *line = strstr(text, KEY);
    return line ? strtoll(line + strlen(KEY), NULL, 10) : -1;
}

static struct memory_kills count_kills(const struct end_watch *watch)
{
    return (struct memory_kills){read_kills(watch->group_file), read_kills("/proc/vmstat")};
}

// Each line is "number:controllers:path". Version 2 names no controllers.
static void find_group_file(struct end_watch *watch)
{
    char text[8192];
    procfs_read(procfs_path(watch->pid, "cgroup").text, text, sizeof text);
    for (char *rest = text, *path; (path = strsep(&rest, "\n"));) {
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path || (*controllers && strcmp(controllers, "memory") != 0) || strstr(path, "/.."))
            continue;
        snprintf(watch->group_file, sizeof watch->group_file, "/sys/fs/cgroup/%s%s/memory.%s",
                 controllers, path, *controllers ? "oom_control" : "events");
        if (read_kills(watch->group_file) >= 0)
            return;
    }
    watch->group_file[0] = '\0';
}

void end_watch_open(struct end_watch *watch, pid_t pid)
{
    *watch = (struct end_watch){.pid = pid, .fd = (int)syscall(SYS_pidfd_open, pid, 0)};
    find_group_file(watch);
    watch->kills = count_kills(watch);
    watch->counted_at = clock_milliseconds();
}

void end_watch_close(struct end_watch *watch)
{
    if (watch->fd >= 0)
        close(watch->fd);
}

static bool is_being_killed(pid_t pid)
{
    static const char KEY[] = "\nShdPnd:";
    char text[8192];
    procfs_read(procfs_path(pid, "status").text, text, sizeof text);
    const char *line = strstr(text, KEY);
    return !line || strtoull(line + strlen(KEY), NULL, 16) & (1 << (SIGKILL - 1));
}

void end_watch_refresh(struct end_watch *watch)
{
    if (clock_milliseconds() - watch->counted_at < RECOUNT_MILLISECONDS)
        return;
    watch->counted_at = clock_milliseconds();
    struct memory_kills kills = count_kills(watch);
    if (!is_being_killed(watch->pid))
        watch->kills = kills;
}

static int status_of_zombie(pid_t pid)
{
    char text[2048];
    procfs_read(procfs_path(pid, "stat").text, text, sizeof text);
    const char *code = procfs_stat_field(text, STAT_EXIT_CODE);
    return code && *procfs_stat_field(text, STAT_STATE) == 'Z' ? (int)strtol(code, NULL, 10) : -1;
}

static int status_of_reaped(int pidfd)
{
    struct pidfd_facts facts = {.mask = PIDFD_WANTS_EXIT};
    return ioctl(pidfd, _IOWR(0xff, 11, struct pidfd_facts), &facts) == 0 &&
                   (facts.mask & PIDFD_WANTS_EXIT)
               ? facts.status
               : -1;
}

struct process_end end_watch_conclude(const struct end_watch *watch, int status)
{
    // First, since the group goes with its last process.
    struct memory_kills kills = count_kills(watch);
    if (watch->fd >= 0)
        poll(&(struct pollfd){watch->fd, POLLIN, 0}, 1, EXIT_MILLISECONDS);
    int seen = status_of_zombie(watch->pid);
    if (seen < 0)
        seen = status_of_reaped(watch->fd);
    struct process_end end = {.status = seen < 0 ? status : seen};
    if (end.status >= 0 && !(WIFSIGNALED(end.status) && WTERMSIG(end.status) == SIGKILL))
        return end;
    bool knows_group = kills.in_group >= 0 && watch->kills.in_group >= 0;
    end.is_kill_in_group = knows_group && kills.in_group > watch->kills.in_group;
    end.is_kill_on_machine = !knows_group && kills.on_machine > watch->kills.on_machine;
    return end;
}
