// usage: tamper PID
// Opens a stripped Mono, and spoils one item of its layout at a time. Prints each with the check
// that catches it, or with "believed".
#include "inspector/decoder/detect/detect.h"
#include "inspector/decoder/mono/layout/stripped/checks.h"
#include "inspector/decoder/mono/sgen/internal.h"

#include <err.h>
#include <stdio.h>

static void report(struct mono *mono, const char *item)
{
    const char *check = mono_find_failed_check(mono);
    printf("%s: %s\n", item, check ? check : "believed");
}

// To where there are only zeros, and then to where there is a pointer.
static void misplace(struct mono *mono, const char *item, struct variable *variable, bool to_zeros)
{
    address_t right = variable->address;
    variable->address = to_zeros ? sgen_layout(mono)->root.context_bitmaps.address + WORD_SIZE
                                 : mono->layout.object.defaults.address + WORD_SIZE;
    report(mono, item);
    variable->address = right;
}

static void shift(struct mono *mono, const char *item, struct member *member)
{
    member->offset += WORD_SIZE;
    report(mono, item);
    member->offset -= WORD_SIZE;
}

// As if the contexts in a thread's record had another size, as they have on musl.
static void resize_contexts(struct mono *mono, int bytes)
{
    struct thread_layout *thread = &mono->layout.thread, right = *thread;
    struct mutator_layout *mutator = &sgen_of(mono)->layout.mutator, right_mutator = *mutator;
    struct member *after[] = {&thread->tls,          &thread->jit_data,
                              &thread->handle_stack, &mutator->in_critical_region,
                              &mutator->tlab_start,  &mutator->tlab_next,
                              &mutator->tlab_end};
    for (size_t i = 0; i < COUNT_OF(after); i++)
        after[i]->offset += bytes;
    char item[64];
    snprintf(item, sizeof item, "contexts longer by %d", bytes);
    report(mono, item);
    *thread = right;
    *mutator = right_mutator;
}

#define RUNTIME mono->layout
#define SGEN sgen_of(mono)->layout
#define TO_POINTER(item) misplace(mono, #item, &(item), false)
#define ANYWHERE(item) (TO_POINTER(item), misplace(mono, #item " at zeros", &(item), true))
#define SHIFT(item) shift(mono, #item, &(item))

static void misplace_variables(struct mono *mono)
{
    ANYWHERE(SGEN.space.nursery.section);
    ANYWHERE(SGEN.space.nursery.reserved_end);
    ANYWHERE(SGEN.space.block.list);
    ANYWHERE(SGEN.space.block.size);
    ANYWHERE(SGEN.collector.major);
    ANYWHERE(SGEN.collector.minor);
    ANYWHERE(RUNTIME.object.defaults);
    ANYWHERE(RUNTIME.metadata.domain.list);
    ANYWHERE(RUNTIME.thread.list);
    ANYWHERE(RUNTIME.thread.managed);
    ANYWHERE(RUNTIME.thread.suspend_policy);
    ANYWHERE(SGEN.root.tables);
    ANYWHERE(SGEN.root.markers);
    TO_POINTER(SGEN.space.nursery.mutator_allocator);
    TO_POINTER(SGEN.collector.generation);
    TO_POINTER(SGEN.collector.concurrent_in_progress);
    TO_POINTER(SGEN.pinning.cement_hash);
    TO_POINTER(RUNTIME.thread.finalizer);
}

static void shift_members(struct mono *mono)
{
    SHIFT(SGEN.space.nursery.data);
    SHIFT(SGEN.space.block.obj_size);
    SHIFT(RUNTIME.object.vtable.klass);
    SHIFT(RUNTIME.object.vtable.gc_descr);
    SHIFT(RUNTIME.object.vtable.domain);
    SHIFT(RUNTIME.metadata.klass.name);
    SHIFT(RUNTIME.metadata.klass.byval_arg);
    SHIFT(RUNTIME.metadata.klass.gc_descr);
    SHIFT(RUNTIME.metadata.image.assembly);
    SHIFT(RUNTIME.metadata.image.guid);
    SHIFT(RUNTIME.metadata.assembly.name);
    SHIFT(RUNTIME.metadata.domain.vtables);
    SHIFT(SGEN.root.label);
    SHIFT(RUNTIME.thread.key);
    SHIFT(RUNTIME.thread.tls);
    SHIFT(SGEN.mutator.tlab_end);
    SHIFT(RUNTIME.thread.jit_data);
    SHIFT(RUNTIME.thread.handle_stack);
    SHIFT(RUNTIME.thread.internal.tid);
}

int main(int count, char **arguments)
{
    if (count != 2)
        errx(2, "usage: tamper PID");
    struct error error;
    struct target *target = target_open_process((pid_t)strtol(arguments[1], NULL, 10), &error);
    struct decoder *decoder =
        target ? decoder_open(target, &(struct symbols_options){0}, &error) : NULL;
    if (!decoder)
        errx(1, "%s", error.cause);
    struct mono *mono = (struct mono *)decoder;
    report(mono, "nothing");
    misplace_variables(mono);
    shift_members(mono);
    for (int bytes = WORD_SIZE; bytes <= 256; bytes += WORD_SIZE) {
        resize_contexts(mono, bytes);
        resize_contexts(mono, -bytes);
    }
    decoder_close(decoder);
    target_close(target);
    return 0;
}
