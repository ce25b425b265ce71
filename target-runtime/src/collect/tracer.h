/* Tracing inside a pause: copies nursery survivors and, in a major collection, marks the old. */
#ifndef TENURE_TRACER_H
#define TENURE_TRACER_H

#include "target-runtime/src/object.h"

enum trace_mode {
    TRACE_MINOR,
    TRACE_SHADING, /* a minor collection that feeds the concurrent marker */
    TRACE_MAJOR,
};

/* `threads` share the work of a pause; 0 means one for each processor, up to a limit. */
bool tenure_tracer_init(size_t threads);
/* `evacuating` says that some blocks are chosen for evacuation. */
void tenure_tracer_begin(enum trace_mode mode, bool evacuating);

/* Every pin comes before any root or card, since those move objects. */
void tenure_tracer_pin(char *object);
/* For a young object that stays where it is without a pin. */
void tenure_tracer_scan(char *object);
/* For a root that holds `object`, which may be NULL or static. Returns its new address. */
void *tenure_tracer_root(void *object);
void tenure_tracer_cards(void);
/* In the latest collection. */
size_t tenure_tracer_strips_scanned(void);
void tenure_tracer_drain(void);
/*
 * For TRACE_SHADING: the marker works meanwhile, and gives way to helpers after `marker_ns`. An
 * ordinary drain must follow.
 */
void tenure_tracer_drain_beside_marker(uint64_t marker_ns);
/*
 * A slower drain, on this thread alone, that shows each object before it scans it. When memory is
 * short it may leave work undone, so an ordinary drain must follow.
 */
void tenure_tracer_drain_watching(void (*watch)(char *object));

/* After a drain: the threads call task(0) to task(count - 1), which must not trace. */
void tenure_tracer_share(void (*task)(uintptr_t item), size_t count);

/* From now on tenures only what finds no room in the nursery, since it will soon be dead. */
void tenure_tracer_keep_young(void);

/* After a drain: the object's new address, or NULL if this collection finds it dead. */
void *tenure_tracer_survivor(void *object);

/* False if the major heap could not take all that was due to be tenured. */
bool tenure_tracer_end(void);

#endif
