// The threads that are attached to the runtime.
#ifndef INSPECTOR_DECODER_MONO_STACKS_THREAD_LIST_H
#define INSPECTOR_DECODER_MONO_STACKS_THREAD_LIST_H

#include "inspector/decoder/mono/runtime.h"

struct mono_thread {
    address_t info; // its MonoThreadInfo
    uint64_t pthread;
    struct range stack;
    int32_t index; // in target_threads and heap.threads, or NO_THREAD
};

typedef VECTOR(struct mono_thread) mono_thread_list;

// False if the list is damaged.
bool mono_list_threads(struct mono *mono, mono_thread_list *threads);

// One of Mono's STATE_ enumerators.
int64_t mono_thread_state(struct mono *mono, address_t info);
// Whether a collection would stop the thread and scan it.
bool mono_thread_is_scanned(struct mono *mono, address_t info);
// Whether a collection leaves the threads in native code running.
bool mono_suspends_cooperatively(struct mono *mono);

#endif
