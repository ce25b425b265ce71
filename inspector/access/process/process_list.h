// The processes that we may read, and the code that each has mapped, from /proc alone.
#ifndef INSPECTOR_ACCESS_PROCESS_PROCESS_LIST_H
#define INSPECTOR_ACCESS_PROCESS_PROCESS_LIST_H

#include "inspector/access/process/procfs.h"

struct listed_process {
    pid_t pid, inner_pid;
    pid_t live_tid;
    uid_t user;
    uint64_t resident;
    bool is_in_container; // it has its own process IDs or mounts
    const char *command;  // fit to be shown
};

typedef VECTOR(struct listed_process) listed_process_list;

// By ascending ID. `refused` counts the processes that we may not look into.
listed_process_list processes_list(struct arena *arena, size_t *refused);

struct code_file {
    uint64_t identity; // the same in every process that maps it
    struct range range;
    const char *path;
};

typedef VECTOR(struct code_file) code_file_list;

code_file_list process_code_files(const struct listed_process *process, struct arena *arena);
// A descriptor, or -1.
int process_open_code_file(const struct listed_process *process, const struct code_file *file);

#endif
