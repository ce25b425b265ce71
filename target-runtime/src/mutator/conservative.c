
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/sleepers.h"
#include "target-runtime/src/sanitizers.h"

struct scan {
    words_visitor *visit;
    void *context;
    void *fake_stack;
};

static size_t visit_range(const struct scan *scan, uintptr_t start, uintptr_t end)
{
    return scan->visit(scan->context, (void *)start, (end - start) / sizeof(void *));
}

/* A function that has a fake frame keeps its address on the real stack or in a register. */
__attribute__((no_sanitize_address)) static size_t visit_locals(const struct scan *scan,
                                                                uintptr_t start, uintptr_t end)
{
    size_t young = visit_range(scan, start, end);
    void *previous = NULL;
    for (void **word = (void **)start; scan->fake_stack && word + 1 <= (void **)end; word++) {
        void *frame;
        void *frame_end;
        if (asan_find_fake_frame(scan->fake_stack, *word, &frame, &frame_end) &&
            frame != previous) {
            young += visit_range(scan, (uintptr_t)frame, (uintptr_t)frame_end);
            previous = frame;
        }
    }
    return young;
}

static size_t visit_stack(const struct scan *scan, const uintptr_t *registers, uintptr_t pointer,
                          uintptr_t end)
{
    return visit_locals(scan, (uintptr_t)registers,
                        (uintptr_t)(registers + TENURE_SAVED_REGISTERS)) +
           visit_locals(scan, pointer, end);
}

static size_t visit_suspended(void *context, const struct tenure_fiber *fiber)
{
    if (fiber->is_current || !fiber->stack_pointer)
        return 0;
    if (!fiber_contains(fiber, fiber->stack_pointer))
        tenure_fatal("%s was switched from, but the thread was not on its stack",
                     fiber->name ? fiber->name : "a thread's own fiber");
    struct scan scan = *(const struct scan *)context;
    scan.fake_stack = fiber->fake_stack;
    return visit_stack(&scan, fiber->saved_registers, fiber->stack_pointer, fiber->stack_end);
}

static size_t visit_thread(struct scan scan, const struct tenure_mutator *mutator)
{
    if (!fiber_contains(mutator->fiber, mutator->stack_pointer))
        tenure_fatal("thread %s is not on the stack that it attached with or switched to; see "
                     "tenure_fiber_switch()",
                     mutator->name);
    scan.fake_stack = mutator->fake_stack;
    return visit_stack(&scan, mutator->saved_registers, mutator->stack_pointer,
                       mutator->fiber->stack_end) +
           visit_range(&scan, mutator->unsafe_stack.start, mutator->unsafe_stack.end) +
           visit_suspended(&scan, &mutator->own_stack);
}

size_t tenure_each_conservative_range(words_visitor *visit, void *context)
{
    struct scan scan = {visit, context, NULL};
    size_t young = tenure_each_awake_fiber(visit_suspended, &scan);
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next)
        young += visit_thread(scan, mutator);
    TABLE_EACH(root, tenure_heap.roots) {
        if (root->kind != TENURE_ROOT_CONSERVATIVE)
            continue;
        struct tenure_range words = tenure_root_words(root);
        young += visit_range(&scan, words.start, words.end);
    }
    TABLE_EACH(slot, tenure_heap.handles[TENURE_PINNED].slots)
        if (!handle_is_free(*slot))
            young += visit(context, slot, 1);
    return young;
}

size_t tenure_each_sleeping_range(bool all, words_visitor *visit, void *context)
{
    return tenure_each_sleeping_fiber(all, visit_suspended, &(struct scan){visit, context, NULL});
}
