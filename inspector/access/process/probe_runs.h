// Turns a thread's probes on for a run of hits, and reports those. sampled_thread.c decides when.
#ifndef INSPECTOR_ACCESS_PROCESS_PROBE_RUNS_H
#define INSPECTOR_ACCESS_PROCESS_PROBE_RUNS_H

#include "inspector/access/process/sampled_thread.h"

unsigned probe_most_hits(const struct sampled_thread *thread, unsigned index);
bool probes_are_on(const struct sampled_thread *thread);

// These three are false with errno set. The first sets the probe, still off, at the next of its
// functions.
bool probe_prepare_run(struct sampled_thread *thread, unsigned index);
bool probe_begin_run(struct sampled_thread *thread, unsigned index);
bool probes_turn_on(struct sampled_thread *thread);
void probes_turn_off(struct sampled_thread *thread);

void probes_report_hits(struct sampled_thread *thread);
// `run` is the probe as it was when its run ended.
void probe_report_off_time(struct sampled_thread *thread, unsigned index,
                           const struct thread_probe *run);

#endif
