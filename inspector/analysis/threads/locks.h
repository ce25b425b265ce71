// The locks that are held or awaited. Needs PART_MONITORS.
#ifndef INSPECTOR_ANALYSIS_THREADS_LOCKS_H
#define INSPECTOR_ANALYSIS_THREADS_LOCKS_H

#include "inspector/analysis/inspection/inspection.h"
#include "inspector/analysis/threads/wait_analysis.h"

struct lock {
    struct object object;
    bool is_inflated;
    uint32_t depth;                  // how often its owner has entered it; 0 if it is free
    const struct heap_thread *owner; // NULL if it is free, or if its owner has exited or may have
    // Instead of `owner`, a thread that may only have inherited the owner's lock_id.
    const struct heap_thread *possible_owner;
    const struct reader_writer_lock *shared; // NULL for a monitor
    thread_list waiters;                     // to enter it
    thread_list listeners;                   // in Monitor.Wait
};

typedef VECTOR(struct lock) lock_list;

// Those with the most waiters first.
bool locks_find(const struct graph *graph, const struct wait_analysis *wait_analysis,
                lock_list *locks, struct error *error);
void locks_free(lock_list *locks);

// The field that a program would name a lock by: "Shop.Cart.gate". NULL if the path from the
// object's owner ends in no field.
const char *lock_field(struct inspection *inspection, address_t address);
// A copy, with its `field`. It shares the holders.
struct wait wait_with_field(struct inspection *inspection, const struct wait *wait);
// Gives each wait the `object` and `field` that the inspection's graph shows.
void waits_name_fields(struct inspection *inspection, struct values *values, wait_list *waits);

#endif
