// Every call of a few rarely called functions, by any thread, with its time and its arguments.
// Nothing is stopped, and the log ends with our process.
#ifndef INSPECTOR_ACCESS_PROCESS_CALL_LOG_H
#define INSPECTOR_ACCESS_PROCESS_CALL_LOG_H

#include "inspector/access/process/probe_hit.h"
#include "inspector/access/target.h"

struct call_log;

typedef VECTOR(struct probe_hit) probe_hit_list;

// A function of 0 is left out.
struct call_log *call_log_start(struct target *target, const address_t *functions, size_t count,
                                struct error *error);
void call_log_stop(struct call_log *log);

// Returns once the last of the functions has been called, the time is up, or a signal comes.
void call_log_wait(const struct call_log *log, int milliseconds);
// Replaces the list's contents with the calls since the last time, oldest first. False if
// this was not done for so long that some were lost; the list then ends before the first of those.
bool call_log_read(struct call_log *log, probe_hit_list *calls);

// A thread is idle until a call has been read from it, or from one that it started since.
size_t call_log_count_callers(const struct call_log *log);
size_t call_log_count_idle(const struct call_log *log);
// While they are off, the idle threads' calls are not logged; see crowd.h.
void call_log_switch_idle(struct call_log *log, bool turns_off);

#endif
