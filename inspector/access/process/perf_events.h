// The kernel's performance events, which give us hardware breakpoints that end with a descriptor.
#ifndef INSPECTOR_ACCESS_PROCESS_PERF_EVENTS_H
#define INSPECTOR_ACCESS_PROCESS_PERF_EVENTS_H

#include "inspector/access/process/probe_hit.h"
#include "inspector/access/target.h"

#include <linux/perf_event.h>

// An event for each time that a thread reaches `function`.
struct perf_event_attr perf_breakpoint(const struct arch *arch, address_t function);
// The same, recording the thread, the time and the registers.
struct perf_event_attr perf_recording_breakpoint(const struct arch *arch, address_t function);
// The same record, each time that a thread has run for `period_ns`.
struct perf_event_attr perf_recording_timer(const struct arch *arch, uint64_t period_ns);

enum {
    ANY_CPU = -1,
    NO_LEADER = -1,
};

// A descriptor, or -1 with errno set. A `tid` of 0 is our own thread.
int perf_open(const struct perf_event_attr *event, pid_t tid, int cpu);
// Each thread of the target takes a few descriptors.
void perf_raise_descriptor_limit(void);
// Whether an event was refused only because its thread has exited.
bool perf_is_thread_gone(int cause, pid_t tid);
// Says why an event or a ring was refused for a target of `threads` threads. Always false.
bool perf_explain_refusal(int cause, size_t threads, struct error *error);

// Where the kernel writes the hits of one thread, or of all threads on one processor.
// Zero-initialise.
struct perf_ring {
    int fd; // counts the nanoseconds that the thread has run
    int cpu;
    struct perf_event_mmap_page *header;
    size_t size; // of the records, which follow the header's page
};

// The largest size between two powers of two that leaves enough lockable memory for this many
// rings and as many again.
size_t perf_ring_size(size_t rings, size_t least, size_t most);
// False with errno set, which is ENOBUFS if no more memory may be locked.
bool perf_ring_open(struct perf_ring *ring, pid_t tid, int cpu, size_t size);
// The same for one thread, with a smaller ring if need be, down to `least`.
bool perf_ring_open_at_most(struct perf_ring *ring, pid_t tid, size_t size, size_t least);
// One whose descriptor becomes readable, once, when the thread has run for so long.
bool perf_ring_open_alarm(struct perf_ring *ring, pid_t tid, uint64_t after_ns);
void perf_ring_close(struct perf_ring *ring);
// As perf_open, for an event that writes to the ring. It is on only while its leader is.
int perf_ring_add(const struct perf_ring *ring, const struct perf_event_attr *event, pid_t tid,
                  int leader);
uint64_t perf_ring_thread_time(const struct perf_ring *ring);

struct perf_sample {
    struct probe_hit hit;
    uint64_t event_id;   // of the event that was inherited, if it was; 0 if not recorded
    uint64_t running_ns; // of the thread while the event was on, if the event records that
};

typedef void perf_sample_visitor(void *context, struct perf_sample *sample);

// Visits the samples written since the last call. `sample_type` is that of the ring's events. False
// if the ring had filled up, so that later ones may be lost.
bool perf_ring_drain(struct perf_ring *ring, const struct arch *arch, uint64_t sample_type,
                     perf_sample_visitor *visit, void *context);

#endif
