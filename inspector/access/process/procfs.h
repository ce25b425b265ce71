// What /proc says about processes and threads. Any thread's id serves as a directory name there.
#ifndef INSPECTOR_ACCESS_PROCESS_PROCFS_H
#define INSPECTOR_ACCESS_PROCESS_PROCFS_H

#include "inspector/access/target.h"

#include <stdio.h>

typedef VECTOR(pid_t) tid_list;

struct task_status {
    char name[16];
    char state;
    pid_t process, tracer, inner_tid;
    uid_t users[3]; // real, effective and saved
    gid_t groups[3];
    size_t thread_count; // of its process
    bool has_memory;     // kernel threads and dead threads have none
    uint64_t resident_bytes;
    uint64_t file_bytes, shared_memory_bytes; // parts of it; files on a tmpfs are shared memory
    uint64_t blocked_signals, caught_signals, ignored_signals; // bit 0 is signal 1
};

struct proc_path {
    char text[96];
};

struct proc_path procfs_path(pid_t tid, const char *name);
int procfs_open(pid_t tid, const char *name);
// Reads a short file and terminates it. Returns its length, which is 0 on failure.
size_t procfs_read(const char *path, char *buffer, size_t size);
// In the text of a `stat` file, the field of that number in proc(5), from 3 on; NULL if it has
// none.
char *procfs_stat_field(const char *text, int number);
// A number from /proc/sys/kernel, or -1.
int procfs_kernel_setting(const char *name);

// A file of any length, which is closed once it has been read to its end.
struct proc_lines {
    FILE *file; // NULL if it cannot be opened
    char *line; // without its newline
    size_t capacity;
};

struct proc_lines procfs_lines(pid_t tid, const char *name);
bool procfs_next_line(struct proc_lines *lines);

// False if there is no such thread.
bool procfs_status(pid_t tid, struct task_status *status);
bool procfs_is_dead(pid_t tid);
bool procfs_is_kernel_thread(pid_t tid);
// Replaces the list's contents, which are none if the process has gone.
void procfs_list_threads(pid_t pid, tid_list *tids);
// Takes no longer for many threads than for one. 0 if the process has gone.
size_t procfs_count_threads(pid_t pid);
// The registers that the kernel shows for a thread that is not running.
void procfs_blocked_registers(const struct arch *arch, struct target_thread *thread);

#endif
