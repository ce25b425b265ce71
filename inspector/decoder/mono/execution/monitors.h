// The lock in each object's header, and the monitors that it inflates to.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_MONITORS_H
#define INSPECTOR_DECODER_MONO_EXECUTION_MONITORS_H

#include "inspector/decoder/mono/runtime.h"

// All zero if this build does not describe it.
struct lock_format mono_lock_format(const struct mono *mono);
// The monitor of the object that may start at `object`; 0 if its lock is not inflated.
address_t mono_monitor_of(struct mono *mono, address_t object);
// The lock_id of the thread that holds a monitor, or 0.
uint32_t mono_monitor_owner(struct mono *mono, address_t monitor);

// Fills execution.monitors.
void mono_read_monitors(struct mono *mono, struct heap *heap);

#endif
