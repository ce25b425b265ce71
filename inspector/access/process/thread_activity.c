#include "inspector/access/process/thread_activity.h"

#include "inspector/access/process/procfs.h"

#include <stdio.h>
#include <time.h>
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

static void read_state(struct thread_activity *activity)
{
    enum {
        STAT_USER_TIME = 14
    };
    char text[320];
    // The name is in parentheses, and may hold any.
    const char *name = strchr(read_start(activity->state_fd, text, sizeof text), '(');
    char *field = strrchr(text, ')');
    bool is_listed = name && field && field > name && strlen(field) > 2;
    activity->is_running = is_listed && field[2] == 'R';
    activity->has_exited = !is_listed || field[2] == 'Z' || field[2] == 'X';
    if (!is_listed)
        return;
    snprintf(activity->name, sizeof activity->name, "%.*s", (int)(field - name - 1), name + 1);
    field = procfs_stat_field(text, STAT_USER_TIME);
    if (!field)
        return;
    activity->user_ticks = max_u64(activity->user_ticks, strtoull(field, &field, 10));
    activity->kernel_ticks = max_u64(activity->kernel_ticks, strtoull(field, NULL, 10));
}

// Ticks serve where the kernel gives no better.
static void set_processor_time(struct thread_activity *activity, uint64_t ns)
{
    if (!ns)
        ns = (activity->user_ticks + activity->kernel_ticks) * (1000000000 / sysconf(_SC_CLK_TCK));
    activity->processor_ns = max_u64(activity->processor_ns, ns);
}

void thread_activity_read(struct thread_activity *activity, pid_t pid, pid_t tid)
{
    if (!activity->is_open) {
        activity->is_open = true;
        activity->state_fd = open_task_file(pid, tid, "stat");
        activity->time_fd = open_task_file(pid, tid, "schedstat");
    }
    read_state(activity);
    char text[64], *field;
    set_processor_time(activity,
                       strtoull(read_start(activity->time_fd, text, sizeof text), &field, 10));
    activity->queued_ns = max_u64(activity->queued_ns, strtoull(field, &field, 10));
    activity->turns = max_u64(activity->turns, strtoull(field, NULL, 10));
}

void thread_activity_update(struct thread_activity *activity, pid_t pid, pid_t tid)
{
    if (activity->turns && !activity->is_running) {
        char text[64], *field;
        uint64_t ns = strtoull(read_start(activity->time_fd, text, sizeof text), &field, 10);
        field = strrchr(field, ' ');
        if (ns == activity->processor_ns && field && strtoull(field, NULL, 10) == activity->turns)
            return;
    }
    thread_activity_read(activity, pid, tid);
}

void thread_activity_update_time(struct thread_activity *activity, pid_t pid, pid_t tid)
{
    char text[64];
    if (activity->turns)
        set_processor_time(activity,
                           strtoull(read_start(activity->time_fd, text, sizeof text), NULL, 10));
    else
        thread_activity_read(activity, pid, tid);
}

void process_activity_read(struct thread_activity *activity, pid_t pid)
{
    if (!activity->is_open)
        *activity = (struct thread_activity){
            .is_open = true, .state_fd = procfs_open(pid, "stat"), .time_fd = -1};
    read_state(activity);
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &used);
    set_processor_time(activity, (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec);
}

void thread_activity_close(struct thread_activity *activity)
{
    if (activity->is_open && activity->state_fd >= 0)
        close(activity->state_fd);
    if (activity->is_open && activity->time_fd >= 0)
        close(activity->time_fd);
    activity->is_open = false;
}
