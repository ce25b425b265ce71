// Suspended fibers, which a collection scans like the stacks of waiting threads.
#include "inspector/decoder/tenure/internal.h"
#include "support/sort.h"

enum {
    // Unwinding lengthens the pause. Past this, a root is named by its fiber and not its function.
    MAX_FRAMES_UNWOUND = 10000,
    MAX_SAVED_REGISTERS = 64,
};

address_t tenure_current_fiber(const struct tenure_decoder *self, address_t mutator)
{
    const struct language_layout *layout = &self->language;
    address_t fiber = layout->exists ? member_at(self, mutator, layout->mutator.fiber) : 0;
    return fiber == mutator + layout->mutator.own_stack.offset ? 0 : fiber;
}

struct range tenure_fiber_stack(const struct tenure_decoder *self, address_t fiber)
{
    return (struct range){member_at(self, fiber, self->language.fiber.stack_start),
                          member_at(self, fiber, self->language.fiber.stack_end)};
}

static bool is_suspended_at(const struct tenure_decoder *self, address_t fiber, address_t pointer)
{
    return member_at(self, fiber, self->language.fiber.stack_pointer) &&
           range_contains(tenure_fiber_stack(self, fiber), pointer);
}

bool tenure_is_switching(struct tenure_decoder *self, address_t mutator, address_t stack_pointer)
{
    if (!self->language.exists)
        return false;
    address_list fibers = {0};
    vector_push(&fibers, mutator + self->language.mutator.own_stack.offset);
    tenure_read_words(self, NULL, self->heap_address, &self->language.fibers, &fibers);
    bool is_found = false;
    VECTOR_EACH(fiber, &fibers)
        is_found = is_found || is_suspended_at(self, *fiber, stack_pointer);
    vector_free(&fibers);
    return is_found;
}

// Returns the registers as an unwinder needs them.
static struct registers scan_registers(struct tenure_decoder *self, struct heap *heap,
                                       address_t fiber, struct root root)
{
    const struct arch *arch = self->base.arch;
    struct member saved = self->language.fiber.saved_registers;
    struct registers registers = {.pc = member_at(self, fiber, self->language.fiber.resume_address),
                                  .sp = member_at(self, fiber, self->language.fiber.stack_pointer)};
    root.kind = ROOT_REGISTER;
    for (size_t i = 0; i < min_u64(array_length(saved), MAX_SAVED_REGISTERS); i++) {
        root.value = reader_word(self->base.reader, array_item(fiber, saved, i));
        decoder_offer_root(heap, root);
        if (i < arch->callee_saved_count)
            registers.general[arch->callee_saved[i]] = root.value;
    }
    return registers;
}

// The fiber's roots are the last in the list, from `first` on: registers, then ascending slots.
static void find_frames(struct tenure_decoder *self, struct heap *heap, size_t first,
                        struct registers registers, size_t *budget)
{
    struct unwind_state unwind = {.registers = registers};
    for (; first < heap->roots.count && *budget; --*budget) {
        struct unwind_state callee = unwind;
        if (decoder_unwind_native(&self->base, &unwind) != UNWIND_STEPPED ||
            !unwind_rises(&callee, &unwind))
            return;
        struct fiber_roots roots = {first, first, unwind_instruction(&callee)};
        while (roots.end < heap->roots.count &&
               heap->roots.items[roots.end].slot < unwind.registers.sp)
            roots.end++;
        if (roots.end > first)
            vector_push(&self->fiber_roots, roots);
        first = roots.end;
    }
}

static void scan_fiber(struct tenure_decoder *self, struct heap *heap, address_t fiber,
                       const char *name, size_t *budget)
{
    struct range stack = tenure_fiber_stack(self, fiber);
    struct root root = {
        .kind = ROOT_STACK, .is_conservative = true, .thread = NO_THREAD, .name = name};
    size_t first = heap->roots.count;
    struct registers registers = scan_registers(self, heap, fiber, root);
    if (!range_contains(stack, registers.sp)) {
        heap_add_gap(heap, "%s was not scanned: its top is outside its stack", name);
        return;
    }
    decoder_scan_range(&self->base, heap, (struct range){registers.sp, stack.end}, root);
    find_frames(self, heap, first, registers, budget);
}

void tenure_scan_fibers(struct tenure_decoder *self, struct heap *heap)
{
    const struct language_layout *layout = &self->language;
    if (!layout->exists)
        return;
    size_t budget = MAX_FRAMES_UNWOUND;
    VECTOR_EACH(mutator, &self->mutators) {
        address_t own = *mutator + layout->mutator.own_stack.offset;
        if (member_at(self, own, layout->fiber.stack_pointer))
            scan_fiber(
                self, heap, own,
                arena_format(&heap->arena, "thread %s",
                             tenure_name_at(self, heap, *mutator, self->layout.mutator.name)),
                &budget);
    }
    address_list fibers = {0};
    tenure_read_words(self, heap, self->heap_address, &layout->fibers, &fibers);
    addresses_sort_unique(&fibers);
    VECTOR_EACH(fiber, &fibers)
        if (member_at(self, *fiber, layout->fiber.stack_pointer))
            scan_fiber(self, heap, *fiber,
                       arena_format(&heap->arena, "fiber %s",
                                    tenure_name_at(self, heap, *fiber, layout->fiber.name)),
                       &budget);
    vector_free(&fibers);
}

void tenure_name_fiber_roots(struct tenure_decoder *self, struct heap *heap)
{
    struct map functions = {0};
    VECTOR_EACH(roots, &self->fiber_roots) {
        if (!map_find(&functions, roots->ip))
            map_put_pointer(&functions, roots->ip,
                            decoder_function_name(&self->base, heap, roots->ip));
        const char *name =
            arena_format(&heap->arena, "%s, in %s", heap->roots.items[roots->first].name,
                         (const char *)map_get_pointer(&functions, roots->ip));
        for (size_t i = roots->first; i < roots->end; i++)
            heap->roots.items[i].name = name;
    }
    self->fiber_roots.count = 0;
    map_free(&functions);
}
