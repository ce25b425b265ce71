// Opening a live process.
#include "inspector/access/process/process.h"

#include "inspector/access/arch/kernel.h"
#include "inspector/access/errors.h"
#include "inspector/access/notes.h"
#include "inspector/access/process/permission.h"
#include "symbols/file.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static void process_close(struct target *target)
{
    struct process *process = process_of(target);
    if (process->memory_fd >= 0)
        close(process->memory_fd);
    if (process->page_map_fd >= 0)
        close(process->page_map_fd);
    pthread_mutex_destroy(&process->mappings_lock);
    name_set_free(&process->paths);
    vector_free(&process->sharing);
    vector_free(&process->tracees);
}

static bool check_present(struct target *target, struct error *error)
{
    return process_check_unchanged(process_of(target), error);
}

// A process that is held at a crash tells of it as its core would.
static const uint8_t *find_note(const struct target *target, const char *owner, uint32_t type,
                                size_t *size)
{
    const siginfo_t *details = &((const struct process *)target)->fatal_signal;
    if (!details->si_signo || type != NT_SIGINFO || strcmp(owner, "CORE") != 0)
        return NULL;
    *size = sizeof *details;
    return (const uint8_t *)details;
}

static const struct target_operations operations = {
    .close = process_close,
    .mappings = process_mappings,
    .open_mapped_file = process_open_mapped_file,
    .read = process_read,
    .gather = process_gather,
    .read_touched = process_read_touched,
    .resident_bytes = process_resident_bytes,
    .total_resident_bytes = process_total_resident_bytes,
    .file_resident_bytes = process_file_resident_bytes,
    .pause = process_pause,
    .resume = process_resume,
    .list_running_threads = process_list_running_threads,
    .check_present = check_present,
    .note = find_note,
};

bool process_find_live_thread(struct process *process)
{
    if (!procfs_is_dead(process->live_tid))
        return true;
    tid_list tids = {0};
    procfs_list_threads(process->target.pid, &tids);
    size_t index = 0;
    while (index < tids.count && procfs_is_dead(tids.items[index]))
        index++;
    bool found = index < tids.count;
    if (found)
        process->live_tid = tids.items[index];
    vector_free(&tids);
    return found;
}

// Address 0 gives an error while the address space exists, and the end of the file after.
static bool has_address_space(const struct process *process)
{
    char byte;
    return pread(process->memory_fd, &byte, 1, 0) != 0;
}

bool process_confirm_read(struct process *process)
{
    if (has_address_space(process))
        return true;
    process->target.has_lost_reads = true;
    return false;
}

bool process_check_unchanged(struct process *process, struct error *error)
{
    if (has_address_space(process))
        return true;
    if (!process_find_live_thread(process))
        return explain_exit(process->target.pid, error);
    return error_raise(error, ERROR_PROCESS_REPLACED,
                       "process %d has started another program since it was opened",
                       process->target.pid);
}

static bool check_inspectable(struct process *process, const struct task_status *status,
                              struct error *error)
{
    pid_t pid = process->target.pid;
    if (pid == getpid()) {
        return error_raise(error, ERROR_NOT_A_PROGRAM, "process %d is pinspect itself", pid);
    }
    if (process_find_live_thread(process))
        return true;
    if (!procfs_is_kernel_thread(pid))
        return explain_exit(pid, error);
    return error_raise(error, ERROR_NOT_A_PROGRAM,
                       "process %d (%s) is a kernel thread, which has no heap", pid, status->name);
}

static bool open_memory(struct process *process, struct error *error)
{
    process->memory_fd = procfs_open(process->live_tid, "mem");
    if (process->memory_fd >= 0) {
        process->page_map_fd = procfs_open(process->live_tid, "pagemap");
        return true;
    }
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
        return error_set(error, "cannot open process %d: %s", process->target.pid, strerror(errno));
    return permission_explain_read(process->target.pid, process->live_tid, error);
}

// A 64-bit process runs on the processor that we run on.
static bool check_architecture(struct process *process, struct error *error)
{
    process->target.arch = *kernel_own_arch();
    char start[sizeof(Elf64_Ehdr) + 1];
    Elf64_Ehdr header;
    if (procfs_read(procfs_path(process->live_tid, "exe").text, start, sizeof start) <
        sizeof header)
        return true;
    memcpy(&header, start, sizeof header);
    if (header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == process->target.arch.machine)
        return true;
    return error_raise(error, ERROR_PROCESS_PROCESSOR, "process %d is %s", process->target.pid,
                       header.e_ident[EI_CLASS] == ELFCLASS32 ? "a 32-bit program"
                                                              : "for another processor");
}

static bool shares_with_us(pid_t tid, const char *name)
{
    struct stat ours, theirs;
    return stat(procfs_path(getpid(), name).text, &ours) != 0 ||
           stat(procfs_path(tid, name).text, &theirs) != 0 ||
           (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

static void describe(struct process *process)
{
    struct target *target = &process->target;
    pid_t tid = process->live_tid;
    char text[PATH_MAX];
    ssize_t length = readlink(procfs_path(tid, "root").text, text, sizeof text);
    if (length > 1)
        process->jail = arena_format(&target->arena, "%.*s", (int)length, text);
    length = readlink(procfs_path(tid, "exe").text, text, sizeof text - 1);
    if (length > 0) {
        text[length] = '\0';
        target->program = process_own_path(process, text);
    }
    if (!shares_with_us(tid, "ns/mnt") || !shares_with_us(tid, "root"))
        target->root = arena_format(&target->arena, "%s", procfs_path(tid, "root").text);
    size_t size = procfs_read(procfs_path(tid, "cmdline").text, text, sizeof text);
    for (char *end = text; (end = memchr(end, '\0', text + size - end));)
        *end = ' ';
    target->command_line = arena_format(&target->arena, "%s", text);
    size = procfs_read(procfs_path(tid, "auxv").text, text, sizeof text);
    struct bytes auxiliary_vector = {(const uint8_t *)text, size};
    target->vdso = auxiliary_value(auxiliary_vector, AT_SYSINFO_EHDR);
    // A process that has been made undumpable hides its vector, but shares our kernel.
    target->arch.page_size = getpagesize();
    kernel_adjust_arch(&target->arch, auxiliary_vector);
}

struct target *target_open_process(pid_t pid, struct error *error)
{
    struct task_status status;
    if (pid <= 0 || !procfs_status(pid, &status)) {
        if (access("/proc/self", F_OK) != 0) {
            error_raise(error, ERROR_NO_PROC, "cannot read process %d: /proc is not mounted", pid);
        } else if (pid > 0 && kill(pid, 0) != 0 && errno == EPERM) {
            error_raise(error, ERROR_OTHER_USER,
                        "no permission to read process %d: it belongs to another user", pid);
        } else {
            error_raise(error, ERROR_NO_SUCH_PROCESS, "no such process: %d", pid);
        }
        return NULL;
    }
    struct process *process = memory_new(1, sizeof *process);
    *process = (struct process){
        .target = {&operations, .pid = status.process, .can_run = status.state != 'T'},
        .live_tid = status.process,
        .memory_fd = -1,
        .page_map_fd = -1,
        .mappings_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!check_inspectable(process, &status, error) || !open_memory(process, error) ||
        !check_architecture(process, error)) {
        target_close(&process->target);
        return NULL;
    }
    describe(process);
    return &process->target;
}
