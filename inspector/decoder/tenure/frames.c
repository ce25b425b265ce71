// Call stacks. The host's reported frames have no place on the machine's stack, so they are listed
// first and the native frames after them.
#include "inspector/decoder/signals.h"
#include "inspector/decoder/tenure/internal.h"

enum {
    INNERMOST_REPORTED_FRAMES = MAX_FRAMES / 2 - OUTERMOST_FRAMES_KEPT - 1,
    FIRST_OMITTED_NATIVE_FRAME = MAX_FRAMES / 4 * 3,
};

void tenure_add_reported_frames(struct tenure_decoder *self, struct heap *heap, address_t mutator,
                                struct heap_thread *thread)
{
    const struct tenure_layout *layout = &self->layout;
    uint64_t dropped = member_at(self, mutator, layout->mutator.frames_dropped);
    if (dropped) {
        const char *name = arena_format(&heap->arena, "<%" PRIu64 " frames not recorded>", dropped);
        vector_push(&thread->frames, (struct frame){.kind = FRAME_MANAGED, .name = name});
    }
    address_t frames = member_at(self, mutator, layout->mutator.frames);
    uint64_t left = member_at(self, mutator, layout->mutator.frame_count);
    // Half of the limit is kept for the native frames.
    for (; left; left--) {
        if (thread->frames.count == INNERMOST_REPORTED_FRAMES && left > OUTERMOST_FRAMES_KEPT) {
            vector_push(&thread->frames, (struct frame){.kind = FRAME_MANAGED,
                                                        .omitted = left - OUTERMOST_FRAMES_KEPT});
            left = OUTERMOST_FRAMES_KEPT;
        }
        address_t frame = frames + (left - 1) * layout->frame.size;
        address_t method = member_at(self, frame, layout->frame.method);
        if (!method)
            break;
        bool is_compiling = member_at(self, frame, layout->frame.compiling);
        vector_push(
            &thread->frames,
            (struct frame){.kind = is_compiling ? FRAME_JITTING : FRAME_MANAGED,
                           .name = tenure_name_at(self, heap, method, layout->method.name)});
    }
    if (left)
        heap_add_gap(heap, "the outermost %" PRIu64 " reported frames of thread %d were not read",
                     left, thread->tid);
}

static void omit_middle(struct heap_thread *thread)
{
    struct frame *stand_in = &thread->frames.items[FIRST_OMITTED_NATIVE_FRAME];
    stand_in->omitted = max_u64(stand_in->omitted, 1) +
                        decoder_drop_middle_frames(thread->frames.items, &thread->frames.count,
                                                   sizeof *stand_in, FIRST_OMITTED_NATIVE_FRAME);
    stand_in->stack.end = stand_in[1].stack.start;
}

// A host's handler may answer a crash by aborting. Frames come innermost first, so the signal that
// is noted last came first.
static void note_signal(struct tenure_decoder *self, address_t signal_frame, address_t sp,
                        struct heap_thread *thread)
{
    struct first_signal fault =
        decoder_read_fault(&self->base, signal_frame + self->base.arch->signal_info_offset, sp);
    fault.frame = thread->frames.count;
    if (fault.signal)
        thread->fault = fault;
}

void tenure_add_native_frames(struct tenure_decoder *self, const struct target_thread *state,
                              struct heap_thread *thread)
{
    if (!state->has_registers)
        return;
    struct unwind_state unwind = {state->registers, .is_interrupted = true};
    bool has_changed_stack = false;
    thread->fault.frame = thread->frames.count;
    for (;;) {
        if (thread->frames.count == MAX_UNWOUND_FRAMES)
            omit_middle(thread);
        struct unwind_state callee = unwind;
        address_t pointer = unwind.registers.sp;
        struct frame frame = {
            .kind = FRAME_NATIVE,
            .ip = unwind_instruction(&unwind),
            .stack = {pointer - (unwind.is_interrupted ? self->base.arch->red_zone : 0), pointer},
        };
        enum unwind_result result = decoder_unwind_native(&self->base, &unwind);
        address_t caller = unwind.registers.sp;
        bool is_home = range_contains(thread->stack, pointer);
        bool comes_home = !is_home && range_contains(thread->stack, caller);
        if (result == UNWIND_STEPPED && !comes_home)
            frame.stack.end = caller;
        else if (result == UNWIND_OUTERMOST && is_home)
            frame.stack.end = thread->stack.end;
        vector_push(&thread->frames, frame);
        // Stacks only rise, but for the one step from a signal handler's own stack.
        if (result != UNWIND_STEPPED ||
            (!unwind_rises(&callee, &unwind) && (!comes_home || has_changed_stack)))
            break;
        has_changed_stack |= comes_home;
        if (unwind.is_interrupted)
            note_signal(self, pointer, caller, thread);
    }
}

void tenure_name_frames(struct decoder *decoder, struct heap *heap)
{
    struct map names = {0};
    VECTOR_EACH(thread, &heap->threads) {
        VECTOR_EACH(frame, &thread->frames) {
            if (frame->omitted)
                frame->name = decoder_name_omission(heap, frame->omitted);
            if (frame->name)
                continue;
            if (!map_find(&names, frame->ip))
                map_put_pointer(&names, frame->ip, decoder_function_name(decoder, heap, frame->ip));
            frame->name = map_get_pointer(&names, frame->ip);
        }
    }
    map_free(&names);
    heap_derive_methods(heap);
}
