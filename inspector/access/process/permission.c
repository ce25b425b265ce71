#include "inspector/access/process/permission.h"

#include "inspector/access/errors.h"
#include "inspector/access/process/tracing_thread.h"

#include <linux/capability.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool explain_other_user(pid_t pid, uid_t user, struct error *error)
{
    const struct passwd *entry = getpwuid(user);
    return error_raise(error, ERROR_OTHER_USER,
                       "no permission to read process %d: it belongs to another user (%s%suid %u)",
                       pid, entry ? entry->pw_name : "", entry ? ", " : "", user);
}

static bool explain_yama(const struct permission_facts *facts, struct error *error)
{
    error_set(error,
              "no permission to read process %d: Yama restricts ptrace "
              "(kernel.yama.ptrace_scope is %d)",
              facts->pid, facts->yama_scope);
    if (facts->yama_scope >= 3)
        return error_refine(error, ERROR_YAMA_FORBIDS);
    return error_refine(error, ERROR_YAMA_RESTRICTS);
}

bool permission_diagnose(const struct permission_facts *facts, struct error *error)
{
    if (facts->yama_scope >= 3)
        return explain_yama(facts, error);
    if (!facts->is_privileged) {
        bool has_our_group = true;
        for (size_t i = 0; i < COUNT_OF(facts->status.users); i++) {
            if (facts->status.users[i] != facts->our_user)
                return explain_other_user(facts->pid, facts->status.users[i], error);
            has_our_group &= facts->status.groups[i] == facts->our_group;
        }
        if (!has_our_group || !facts->is_dumpable) {
            return error_raise(
                error, ERROR_NOT_DUMPABLE, "no permission to read process %d: %s", facts->pid,
                has_our_group ? "it is not dumpable, as after a change of user or capabilities"
                              : "it runs with another group");
        }
        if (facts->yama_scope > 0)
            return explain_yama(facts, error);
    }
    return error_raise(error, ERROR_PTRACE_FORBIDDEN,
                       "no permission to read process %d: it has capabilities that we lack, or a "
                       "security module or seccomp filter forbids ptrace",
                       facts->pid);
}

bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool permission_explain_read(pid_t pid, pid_t tid, struct error *error)
{
    struct permission_facts facts = {
        .pid = pid,
        .our_user = getuid(),
        .our_group = getgid(),
        .is_privileged = has_capability(CAP_SYS_PTRACE),
        .yama_scope = procfs_kernel_setting("yama/ptrace_scope"),
    };
    struct stat file;
    if (!procfs_status(tid, &facts.status) || stat(procfs_path(tid, "mem").text, &file) != 0)
        return explain_exit(pid, error);
    // The kernel gives root the files of a process that is not dumpable.
    facts.is_dumpable = file.st_uid == facts.status.users[1];
    return permission_diagnose(&facts, error);
}

bool permission_explain_seize(pid_t pid, pid_t tid, pid_t tracer_tid, struct error *error)
{
    struct task_status tracer, program;
    if (!tracer_tid)
        return permission_explain_read(pid, tid, error);
    if (!procfs_status(tracer_tid, &tracer) || !procfs_status(tracer.process, &program))
        return error_raise(error, ERROR_PAUSED_BY_ANOTHER, "process %d is already traced", pid);
    if (strcmp(tracer.name, TRACER_OF_CRASHES) == 0)
        return error_raise(error, ERROR_MONITORED,
                           "process %d is already traced by `pinspect monitor --when crash` "
                           "(process %d), which stays attached to catch a crash",
                           pid, tracer.process);
    return error_raise(
        error,
        strcmp(tracer.name, TRACER_OF_PAUSE) == 0 ? ERROR_PAUSED_BY_ANOTHER : ERROR_ALREADY_TRACED,
        "process %d is already traced by %s (process %d)", pid, program.name, tracer.process);
}

bool explain_exit(pid_t pid, struct error *error)
{
    return error_raise(error, ERROR_PROCESS_EXITED, "process %d has exited", pid);
}
