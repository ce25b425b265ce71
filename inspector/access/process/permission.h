// Why the kernel refused us a process. Each explanation fills `error` and returns false.
#ifndef INSPECTOR_ACCESS_PROCESS_PERMISSION_H
#define INSPECTOR_ACCESS_PROCESS_PERMISSION_H

#include "inspector/access/process/procfs.h"

// Everything that the diagnosis rests on.
struct permission_facts {
    pid_t pid;
    struct task_status status;
    uid_t our_user;
    gid_t our_group;
    bool is_privileged; // we have CAP_SYS_PTRACE
    bool is_dumpable;
    int yama_scope; // -1 without Yama
};

bool permission_diagnose(const struct permission_facts *facts, struct error *error);

// After reading, or seizing, thread `tid` of process `pid` was refused.
bool permission_explain_read(pid_t pid, pid_t tid, struct error *error);
bool permission_explain_seize(pid_t pid, pid_t tid, pid_t tracer_tid, struct error *error);
bool explain_exit(pid_t pid, struct error *error);

// Whether this process has one of the CAP_ capabilities.
bool has_capability(int capability);

#endif
