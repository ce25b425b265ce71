// The state of a live target, shared by the process_*.c files.
#ifndef INSPECTOR_ACCESS_PROCESS_PROCESS_H
#define INSPECTOR_ACCESS_PROCESS_PROCESS_H

#include "inspector/access/backend.h"
#include "inspector/access/process/tracer.h"
#include "inspector/access/process/tracing_thread.h"
#include "support/map.h"

// How much of a mapping is shared with another process, such as a forked child.
struct sharing {
    struct range range;
    uint64_t shared_bytes;
    uint64_t doubtful_bytes; // those and the kernel's page of zeros together; 0 until counted
};

struct process {
    struct target target;
    _Atomic pid_t live_tid; // the leader, unless it has exited before the others
    int memory_fd;    // both descriptors are tied to the program that was running at the opening
    int page_map_fd;  // -1 if the kernel has none
    const char *jail; // what /proc puts before the paths of a process under chroot; may be NULL

    pthread_mutex_t mappings_lock;
    bool has_mappings;
    struct name_set paths;
    bool has_sharing;
    VECTOR(struct sharing) sharing;

    bool is_paused;
    double paused_at;
    struct tracing_thread tracing;
    tracee_list tracees;
    struct crash_trap *trap; // while it is set, its thread is the tracer, and makes the pauses
    siginfo_t fatal_signal;  // that the trap holds back; otherwise zeros
};

static inline struct process *process_of(struct target *target)
{
    return (struct process *)target;
}

// Updates `live_tid`. False if no thread is alive.
bool process_find_live_thread(struct process *process);
// Fails if the process has exited or run another program since it was opened.
bool process_check_unchanged(struct process *process, struct error *error);
// False if what was just read may be wrong for that reason, which target_lost_reads then reports.
bool process_confirm_read(struct process *process);

// On the tracing thread: stops every thread and reads its registers.
bool process_hold(void *context, struct error *error);
bool process_pause(struct target *target, struct error *error);
void process_resume(struct target *target);
bool process_list_running_threads(struct target *target, struct error *error);

// A path from /proc, as the target itself names the file. It lasts as long as the process.
const char *process_own_path(struct process *process, char *path);
const target_mapping_list *process_mappings(struct target *target);
int process_open_mapped_file(struct target *target, const struct target_mapping *mapping,
                             struct error *error);

size_t process_read(struct target *target, address_t address, void *buffer, size_t size);
size_t process_gather(struct target *target, const address_t *addresses, size_t count, size_t size,
                      void *buffer);
size_t process_read_touched(struct target *target, address_t address, void *buffer, size_t size);
uint64_t process_resident_bytes(struct target *target, struct range range);
uint64_t process_total_resident_bytes(struct target *target);
uint64_t process_file_resident_bytes(struct target *target);

#endif
