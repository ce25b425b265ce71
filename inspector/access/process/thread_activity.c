#include "inspector/access/process/thread_activity.h"

#include "inspector/access/process/procfs.h"

#include <stdio.h>
#include <unistd.h>

// Outside task/, the kernel would add up all the threads of the process for each read.
static int open_task_file(pid_t pid, pid_t tid, const char *name)
{
    char path[48];
    snprintf(path, sizeof path, "task/%d/%s", tid, name);
    return procfs_open(pid, path);
}

static const char *read_start(int fd, char *text, size_t size)
{
    ssize_t length = pread(fd, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

void thread_activity_read(struct thread_activity *activity, pid_t pid, pid_t tid)
{
    if (!activity->is_open) {
        activity->is_open = true;
        activity->state_fd = open_task_file(pid, tid, "stat");
        activity->time_fd = open_task_file(pid, tid, "schedstat");
    }
    char text[64];
    // The state follows the name, which is in parentheses and may hold any.
    const char *name_end = strrchr(read_start(activity->state_fd, text, sizeof text), ')');
    activity->is_running = name_end && strncmp(name_end, ") R", 3) == 0;
    activity->processor_ns =
        max_u64(activity->processor_ns,
                strtoull(read_start(activity->time_fd, text, sizeof text), NULL, 10));
}

void thread_activity_close(struct thread_activity *activity)
{
    if (activity->is_open && activity->state_fd >= 0)
        close(activity->state_fd);
    if (activity->is_open && activity->time_fd >= 0)
        close(activity->time_fd);
    activity->is_open = false;
}
