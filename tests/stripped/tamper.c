// usage: tamper PID
// Opens a stripped Mono, and spoils one item of its layout at a time. Prints each with the check
// that catches it, or with "believed".
#include "inspector/decoder/detect.h"
#include "inspector/decoder/mono/layout/stripped/checks.h"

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
    variable->address = to_zeros ? mono->layout.root.context_bitmaps.address + WORD_SIZE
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
    struct member *after[] = {
        &thread->tls,        &thread->jit_data,  &thread->handle_stack, &thread->in_critical_region,
        &thread->tlab_start, &thread->tlab_next, &thread->tlab_end};
    for (size_t i = 0; i < COUNT_OF(after); i++)
        after[i]->offset += bytes;
    char item[64];
    snprintf(item, sizeof item, "contexts longer by %d", bytes);
    report(mono, item);
    *thread = right;
}

#define TO_POINTER(item) misplace(mono, #item, &mono->layout.item, false)
#define ANYWHERE(item)                                                                             \
    (TO_POINTER(item), misplace(mono, #item " at zeros", &mono->layout.item, true))
#define SHIFT(item) shift(mono, #item, &mono->layout.item)

static void misplace_variables(struct mono *mono)
{
    ANYWHERE(space.nursery.section);
    ANYWHERE(space.nursery.reserved_end);
    ANYWHERE(space.block.list);
    ANYWHERE(space.block.size);
    ANYWHERE(collector.major);
    ANYWHERE(collector.minor);
    ANYWHERE(object.defaults);
    ANYWHERE(metadata.domain.list);
    ANYWHERE(thread.list);
    ANYWHERE(thread.managed);
    ANYWHERE(thread.suspend_policy);
    ANYWHERE(root.tables);
    ANYWHERE(root.markers);
    TO_POINTER(space.nursery.mutator_allocator);
    TO_POINTER(collector.generation);
    TO_POINTER(collector.concurrent_in_progress);
    TO_POINTER(pinning.cement_hash);
    TO_POINTER(thread.finalizer);
}

static void shift_members(struct mono *mono)
{
    SHIFT(space.nursery.data);
    SHIFT(space.block.obj_size);
    SHIFT(object.vtable.klass);
    SHIFT(object.vtable.gc_descr);
    SHIFT(object.vtable.domain);
    SHIFT(metadata.klass.name);
    SHIFT(metadata.klass.byval_arg);
    SHIFT(metadata.klass.gc_descr);
    SHIFT(metadata.image.assembly);
    SHIFT(metadata.image.guid);
    SHIFT(metadata.assembly.name);
    SHIFT(metadata.domain.vtables);
    SHIFT(root.label);
    SHIFT(thread.key);
    SHIFT(thread.tls);
    SHIFT(thread.tlab_end);
    SHIFT(thread.jit_data);
    SHIFT(thread.handle_stack);
    SHIFT(thread.internal.tid);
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
