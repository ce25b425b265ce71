// All that Mono's runtime asks of its collector.
#ifndef INSPECTOR_DECODER_MONO_COLLECTOR_H
#define INSPECTOR_DECODER_MONO_COLLECTOR_H

#include "inspector/decoder/resolver.h"
#include "inspector/model/decoder.h"

struct mono;
struct mono_thread;
struct root_namer;
struct rule;

struct mono_collector {
    bool (*is_in)(struct module *module); // even if the file is stripped
    size_t state_size;                    // of mono->collector_state, which starts as zeros
    void (*release)(struct mono *mono);

    void (*resolve_layout)(struct mono *mono, struct resolver *resolver);
    // For a stripped Mono: see rules.h and checks.h. A collector with no rules needs no table, and
    // the runtime's layout is then derived.
    const struct rule *rules;
    const char *(*find_failed_check)(struct mono *mono); // may be NULL

    // These are as the decoder's operations, less the runtime's share.
    enum stop_quality (*classify_stop)(struct mono *mono);
    bool (*read_spaces)(struct mono *mono, struct heap *heap, struct error *error);
    // Runs once the threads and their roots are read, and leaves the names of statics to `namer`.
    // `thread_by_statics` gives a thread's index by the address of its thread statics.
    void (*read_parts)(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                       struct root_namer *namer);
    void (*finish_parts)(struct mono *mono, struct heap *heap); // after the pause; may be NULL
    bool (*read_layout)(struct mono *mono, struct heap *heap, address_t vtable,
                        struct type_layout *layout);
    address_t (*pinning_done_function)(struct decoder *decoder);
    bool (*read_pin_queue)(struct decoder *decoder, struct pin_queue *queue);
    const struct probe_operations *probes;

    // It signals every thread and scans it where it stands, whatever state the runtime has it in.
    bool scans_every_thread;
    bool scans_statics_blindly; // every word of them, whatever its field's type
    // Of a MonoThreadInfo. The end up to which it scans the stack is 0 if that is the runtime's.
    // Each may be NULL.
    address_t (*stack_end)(struct mono *mono, address_t info);
    bool (*skips_thread)(struct mono *mono, address_t info);
    // Gives each of heap.threads its stop_role. `threads` has an entry for each.
    void (*read_world_stop)(struct mono *mono, struct heap *heap,
                            const struct mono_thread *threads);
};

#endif
