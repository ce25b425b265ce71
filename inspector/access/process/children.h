// The processes that a process has started, and the pipes that they are blocked on.
#ifndef INSPECTOR_ACCESS_PROCESS_CHILDREN_H
#define INSPECTOR_ACCESS_PROCESS_CHILDREN_H

#include "inspector/access/process/procfs.h"

struct descendant {
    pid_t pid;
    pid_t child; // that it is or descends from, as the parent's PID namespace has it
    struct task_status status;
    // The pipe that one of its threads is blocked on, if the parent has the other end.
    bool is_writing, is_reading;
    int descriptor, parent_descriptor;
};

typedef VECTOR(struct descendant) descendant_list;

// Children first, and no more than a few hundred in all. Those that have exited are left out.
descendant_list descendants_list(pid_t parent, const target_thread_list *threads);

struct descriptor_link {
    char text[256]; // a path, "pipe:[1234]" or "socket:[1234]"; empty if it is not open
};

struct descriptor_link descriptor_link_read(pid_t pid, int descriptor);

#endif
