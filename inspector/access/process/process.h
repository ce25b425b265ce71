// The state of a live target, shared by the process_*.c files.
#ifndef INSPECTOR_ACCESS_PROCESS_PROCESS_H
#define INSPECTOR_ACCESS_PROCESS_PROCESS_H

#include "inspector/access/backend.h"
#include "inspector/access/process/tracer.h"
#include "inspector/access/process/tracing_thread.h"
#include "support/map.h"

struct process {
    struct target target;
    pid_t live_tid;  // the leader, unless it has exited before the others
    int memory_fd;   // both descriptors are tied to the program that was running at the opening
    int page_map_fd; // -1 if the kernel has none

    pthread_mutex_t mappings_lock;
    bool has_mappings;
    struct name_set paths;

    bool is_paused;
    double paused_at;
    struct tracing_thread tracing;
    tracee_list tracees;
};

static inline struct process *process_of(struct target *target)
{
    return (struct process *)target;
}

// Updates `live_tid`. False if no thread is alive.
bool process_find_live_thread(struct process *process);
// Fails if the process has exited or run another program since it was opened.
bool process_check_unchanged(struct process *process, struct error *error);

bool process_pause(struct target *target, struct error *error);
void process_resume(struct target *target);
bool process_glance(struct target *target, struct error *error);

const target_mapping_list *process_mappings(struct target *target);
int process_open_mapped_file(struct target *target, const struct target_mapping *mapping,
                             struct error *error);

size_t process_read(struct target *target, address_t address, void *buffer, size_t size);
size_t process_gather(struct target *target, const address_t *addresses, size_t count, size_t size,
                      void *buffer);
size_t process_read_touched(struct target *target, address_t address, void *buffer, size_t size);
uint64_t process_resident_bytes(struct target *target, struct range range);
uint64_t process_total_resident_bytes(struct target *target);

#endif
