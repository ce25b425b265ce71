// What the class library's methods on a stack say about the thread.
#ifndef INSPECTOR_ANALYSIS_DOTNET_METHODS_H
#define INSPECTOR_ANALYSIS_DOTNET_METHODS_H

#include "inspector/analysis/stacks/wait.h"

// WAIT_SYSTEM_CALL if it is in no method that is known to wait.
enum wait_kind wait_kind_by_frames(const struct heap_thread *thread);
// Whether it is in a call that accepts the next connection or request.
bool waits_for_a_request(const struct heap_thread *thread);
// Whether the frame may be running an async method or an iterator whose locals `type` holds.
bool runs_state_machine(const struct frame *frame, const struct heap_type *type);

// The first frame from `first` outwards that is the program's own. Failing that, the first managed
// one that is not about threading; failing that, NULL.
const struct frame *program_frame(const struct heap_thread *thread, size_t first);
// The outermost finalizer on a thread's stack, or NULL.
const struct frame *finalizer_frame(const struct heap_thread *thread);

#endif
