#include "inspector/decoder/mono/execution/threads.h"

#include "inspector/decoder/signals.h"

enum {
    SEARCHED_SIGNAL_STACK = 16 << 10, // the largest register state that a kernel saves, and more
    STACK_IN_CONTEXT = 16,            // where a ucontext_t names the signal stack
    LAST_PAGE_FAULT_IN_CONTEXT = 216, // cr2; only x86-64 has diverted handlers
};

// A diverted handler has returned, but its signal frame is still at the top of the signal stack.
// The frame starts with a ucontext_t, which names that stack.
static address_t find_abandoned_frame(struct mono *mono, address_t info)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t jit_data = info ? peek(mono, info, mono->layout.thread.jit_data) : 0;
    address_t start = jit_data ? peek(mono, jit_data, layout->signal_stack) : 0;
    uint64_t size = start ? peek(mono, jit_data, layout->signal_stack_size) : 0;
    for (uint64_t below = 3 * WORD_SIZE; below <= min_u64(size, SEARCHED_SIGNAL_STACK);
         below += WORD_SIZE) {
        address_t slot = start + size - below;
        if (peek_word(mono, slot) == start && peek_word(mono, slot + 2 * WORD_SIZE) == size)
            return slot - STACK_IN_CONTEXT;
    }
    return 0;
}

static struct first_signal fault_at(struct mono *mono, address_t info,
                                    const struct activation *interrupted)
{
    address_t frame = interrupted->was_diverted ? find_abandoned_frame(mono, info)
                                                : interrupted[-1].state.registers.sp;
    if (!frame)
        return (struct first_signal){0};
    struct first_signal fault = decoder_read_fault(
        &mono->base, frame + mono->base.arch->signal_info_offset, interrupted->state.registers.sp);
    if (interrupted->was_diverted && !fault.has_address)
        fault.address = peek_word(mono, frame + LAST_PAGE_FAULT_IN_CONTEXT);
    return fault;
}

// Frames that are being compiled have no activation.
static uint32_t frame_index(const struct heap_thread *thread, size_t activation)
{
    uint32_t index = 0;
    for (; index < thread->frames.count; index++)
        if (thread->frames.items[index].kind != FRAME_JITTING && !activation--)
            break;
    return index;
}

// A fault in managed code usually becomes a NullReferenceException or the like. It is a crash only
// if its handler has gone on to abort, to exit, or to wait for a debugger.
static bool has_given_up(const struct heap_thread *thread, bool is_innermost_signal)
{
    return (thread->fault.signal && !thread->fault.is_external) ||
           (is_innermost_signal && thread->wait.is_asleep && thread->wait.limit != WAIT_FOREVER);
}

void mono_find_first_signal(struct mono *mono, address_t info, const activation_list *activations,
                            struct heap_thread *thread)
{
    bool is_innermost_signal = true, handler_runs_managed_code = false;
    for (size_t i = 1; i < activations->count; i++) {
        const struct activation *activation = &activations->items[i];
        handler_runs_managed_code |= activation_is_managed(activation - 1);
        if (!activation->state.is_interrupted)
            continue;
        struct first_signal fault = fault_at(mono, info, activation);
        if (fault.signal &&
            (activation->point->code.kind == CODE_NATIVE || fault.is_external ||
             (!handler_runs_managed_code && has_given_up(thread, is_innermost_signal)))) {
            thread->fault = fault;
            thread->fault.frame = frame_index(thread, i);
        }
        is_innermost_signal = false;
    }
}

// The crash report of 6.12 may itself fault, and that overwrites the first signal's frame. If the
// second signal has no address, the kernel still shows that of the last page fault; but a low one
// may be an earlier NullReferenceException's.
static void look_past_failed_report(struct heap_thread *thread)
{
    struct first_signal *fault = &thread->fault;
    for (size_t i = fault->frame + 1; fault->signal && i + 1 < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->kind == FRAME_NATIVE &&
            text_matches("altstack_handle_and_restore*", frame->name) &&
            text_matches("mono_handle_native_crash*", frame[-1].name)) {
            fault->has_address = !fault->has_address && fault->address >= PAGE_BYTES;
            fault->is_stack_overflow = false;
            fault->frame = i + 1;
            return;
        }
    }
}

// That of 5.14 may fault where it can still be unwound, and both signals then share one frame.
static void forget_overwritten_address(struct heap_thread *thread)
{
    size_t handlers = 0;
    for (size_t i = 0; i < min_u64(thread->fault.frame, thread->frames.count); i++)
        handlers += text_matches("altstack_handle_and_restore*", thread->frames.items[i].name);
    thread->fault.has_address &= handlers < 2;
}

static void drop_if_thrown(struct heap_thread *thread)
{
    if (thread->fatal_signal || thread->fault.frame >= thread->frames.count ||
        thread->frames.items[thread->fault.frame].kind == FRAME_NATIVE)
        return;
    for (size_t i = 0; i < thread->fault.frame; i++)
        if (thread->frames.items[i].role == FRAME_ROLE_REPORTS_UNHANDLED)
            thread->fault = (struct first_signal){0};
}

void mono_review_fault(struct heap_thread *thread)
{
    forget_overwritten_address(thread);
    look_past_failed_report(thread);
    drop_if_thrown(thread);
}
