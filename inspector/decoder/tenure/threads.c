// Attached threads, and what a collection would scan of each.
#include "inspector/decoder/sleepers.h"
#include "inspector/decoder/tenure/internal.h"

// tenure_mutator.saved_registers has the callee-saved general registers, the argument that holds
// a blocking call's data, and the callee-saved vector registers. NULL past those.
static const char *saved_register_name(const struct arch *arch, size_t index)
{
    if (index < arch->callee_saved_count)
        return arch->register_names[arch->callee_saved[index]];
    if (index == arch->callee_saved_count)
        return arch->register_names[arch->arguments[2]];
    index -= arch->callee_saved_count + 1;
    return index < arch->callee_saved_vector_count
               ? arch->vector_names[arch->first_callee_saved_vector + index]
               : NULL;
}

static int compare_tid(const void *tid, const void *thread)
{
    pid_t left = *(const pid_t *)tid, right = ((const struct target_thread *)thread)->tid;
    return (left > right) - (left < right);
}

const struct target_thread *tenure_thread_of(const struct tenure_decoder *self, address_t mutator)
{
    const target_thread_list *threads = target_threads(self->base.target);
    if (!threads->count)
        return NULL;
    pid_t tid = (pid_t)member_at(self, mutator, self->layout.mutator.tid);
    uint64_t pthread = member_at(self, mutator, self->layout.mutator.pthread);
    const struct target_thread *found =
        bsearch(&tid, threads->items, threads->count, sizeof *threads->items, compare_tid);
    if (found && thread_has_pthread(self->base.arch, found, pthread))
        return found;
    // The recorded id is from the target's PID namespace, or from before a fork.
    found = NULL;
    VECTOR_EACH(thread, threads) {
        if (thread_has_pthread(self->base.arch, thread, pthread))
            return thread;
        if (thread->inner_tid == tid)
            found = thread;
    }
    return found;
}

// A running thread would first reach a safepoint; the nearest we have is where it stands now.
static address_t scan_running_registers(struct heap *heap, int32_t index,
                                        const struct target_thread *state)
{
    decoder_scan_registers(heap, index, state, !state->in_system_call);
    return decoder_stack_top(&heap->threads.items[index], state->registers.sp,
                             state->in_system_call ? 0 : heap->decoder->arch->red_zone);
}

static address_t scan_saved_registers(struct tenure_decoder *self, struct heap *heap, int32_t index,
                                      address_t mutator)
{
    address_t top = member_at(self, mutator, self->layout.mutator.stack_pointer);
    struct root root = {
        .kind = ROOT_REGISTER, .is_conservative = true, .thread = index, .owner = top};
    struct member saved = self->layout.mutator.saved_registers;
    for (size_t i = 0; i < array_length(saved); i++) {
        root.name = saved_register_name(self->base.arch, i);
        if (!root.name)
            break;
        root.value = reader_word(self->base.reader, array_item(mutator, saved, i));
        decoder_offer_root(heap, root);
    }
    return top;
}

// Sanitizers keep some locals off the real stack.
static void scan_instrumented_locals(struct tenure_decoder *self, struct heap *heap, int32_t index,
                                     address_t mutator)
{
    const struct language_layout *layout = &self->language;
    if (!layout->exists)
        return;
    if (member_at(self, mutator, layout->mutator.fake_stack))
        heap_add_gap(heap,
                     "the locals that AddressSanitizer keeps on a fake stack were not scanned");
    address_t bounds = mutator + layout->mutator.unsafe_stack.offset;
    struct range range = {member_at(self, bounds, self->layout.range.start),
                          member_at(self, bounds, self->layout.range.end)};
    decoder_scan_range(
        &self->base, heap, range,
        (struct root){
            .kind = ROOT_STACK, .is_conservative = true, .thread = index, .name = "its SafeStack"});
}

static void scan_thread(struct tenure_decoder *self, struct heap *heap, int32_t index,
                        address_t mutator, const struct target_thread *state)
{
    address_t top =
        member_is(self, mutator, self->layout.mutator.state, self->layout.mutator.running)
            ? scan_running_registers(heap, index, state)
            : scan_saved_registers(self, heap, index, mutator);
    if (range_contains(heap->threads.items[index].stack, top) ||
        !tenure_is_switching(self, mutator, state->registers.sp))
        decoder_scan_stack(&self->base, heap, index, top);
    scan_instrumented_locals(self, heap, index, mutator);
}

static void add_finalizing_root(struct tenure_decoder *self, struct heap *heap, int32_t index,
                                address_t mutator)
{
    struct member finalizing = self->layout.mutator.finalizing;
    decoder_offer_root(heap, (struct root){.kind = ROOT_FINALIZER,
                                           .thread = index,
                                           .slot = mutator + finalizing.offset,
                                           .value = member_at(self, mutator, finalizing),
                                           .name = "running finalizer"});
}

static void describe_mutator(struct tenure_decoder *self, struct heap *heap, address_t mutator,
                             struct heap_thread *thread)
{
    const struct tenure_layout *layout = &self->layout;
    const char *name =
        decoder_read_name(&self->base, heap, member_at(self, mutator, layout->mutator.name));
    if (name && *name)
        thread->name = name;
    thread->is_finalizer = mutator == heap_value(self, layout->heap.finalizer_thread);
    thread->stack = (struct range){member_at(self, mutator, layout->mutator.stack_start),
                                   member_at(self, mutator, layout->mutator.stack_end)};
    address_t fiber = tenure_current_fiber(self, mutator);
    if (fiber) {
        thread->name = arena_format(&heap->arena, "%s (on fiber %s)", thread->name,
                                    tenure_name_at(self, heap, fiber, self->language.fiber.name));
        thread->stack = tenure_fiber_stack(self, fiber);
    }
}

// `mutator` is 0 for a thread that is not attached.
static void read_thread(struct tenure_decoder *self, struct heap *heap, int32_t index,
                        address_t mutator)
{
    const struct target_thread *state = &target_threads(self->base.target)->items[index];
    struct heap_thread *thread = &heap->threads.items[index];
    if (mutator)
        describe_mutator(self, heap, mutator, thread);
    else
        thread->stack = decoder_guess_stack(&self->base, state);
    if (heap->parts & PART_THREADS) {
        if (mutator)
            tenure_add_reported_frames(self, heap, mutator, thread);
        tenure_add_native_frames(self, state, thread);
    }
    if (mutator && heap->parts & PART_PINNING_ROOTS)
        scan_thread(self, heap, index, mutator, state);
    if (mutator && heap->parts & PART_ROOTS)
        add_finalizing_root(self, heap, index, mutator);
}

// A thread in a blocking call counts as stopped without doing anything.
static enum stop_role stop_role_of(struct tenure_decoder *self, address_t mutator)
{
    const struct tenure_layout *layout = &self->layout;
    if (!mutator || member_is(self, mutator, layout->mutator.state, layout->mutator.blocking))
        return STOP_ROLE_NONE;
    return member_is(self, mutator, layout->mutator.state, layout->mutator.running)
               ? STOP_ROLE_LATE
               : STOP_ROLE_STOPPED;
}

static void read_waits(struct tenure_decoder *self, struct heap *heap, const address_t *mutator_of)
{
    const struct tenure_layout *layout = &self->layout;
    bool is_stopping = !heap->is_collecting &&
                       member_at(self, layout->stop.state.address, layout->stop.is_requested);
    heap->execution.stop_milliseconds = is_stopping ? heap_value(self, layout->stop.waited) : 0;
    struct sleepers sleepers;
    sleepers_init(&sleepers, &self->base);
    for (size_t i = 0; i < heap->threads.count; i++) {
        const struct target_thread *state = &target_threads(self->base.target)->items[i];
        enum stop_role role = stop_role_of(self, mutator_of[i]);
        // A parked thread waits only for the collector.
        if (thread_is_asleep(state) && role == STOP_ROLE_STOPPED)
            heap->threads.items[i].wait.is_asleep = true;
        else if (thread_is_asleep(state))
            sleepers_read(&sleepers, &state->registers, &heap->threads.items[i]);
        if (is_stopping)
            heap->threads.items[i].stop_role = role;
    }
    sleepers_finish(&sleepers);
}

void tenure_read_threads(struct tenure_decoder *self, struct heap *heap)
{
    decoder_list_threads(&self->base, heap);
    const target_thread_list *threads = target_threads(self->base.target);
    address_t *mutator_of = memory_new(threads->count + 1, sizeof *mutator_of);
    VECTOR_EACH(mutator, &self->mutators) {
        const struct target_thread *thread = tenure_thread_of(self, *mutator);
        if (thread)
            mutator_of[thread - threads->items] = *mutator;
        else
            heap_add_gap(heap, "attached thread %d is not among the target's threads",
                         (int)member_at(self, *mutator, self->layout.mutator.tid));
    }
    for (size_t i = 0; i < heap->threads.count; i++)
        read_thread(self, heap, (int32_t)i, mutator_of[i]);
    if (heap->parts & PART_WAITS)
        read_waits(self, heap, mutator_of);
    free(mutator_of);
}
