#include "target-runtime/src/mutator/conservative.h"

#include "target-runtime/src/mutator/roots.h"

void tenure_each_conservative_range(words_visitor *visit, void *context)
{
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next) {
        if (mutator->stack_pointer < mutator->stack_start ||
            mutator->stack_pointer > mutator->stack_end)
            tenure_fatal("thread %s is not on the stack that it attached with", mutator->name);
        visit(context, mutator->saved_registers, TENURE_SAVED_REGISTERS);
        visit(context, (void *)mutator->stack_pointer,
              (mutator->stack_end - mutator->stack_pointer) / sizeof(void *));
    }
    TABLE_EACH(root, tenure_heap.roots) {
        if (root->kind != TENURE_ROOT_CONSERVATIVE)
            continue;
        struct tenure_range words = tenure_root_words(root);
        visit(context, (void *)words.start, (words.end - words.start) / sizeof(void *));
    }
    TABLE_EACH(slot, tenure_heap.handles[TENURE_PINNED].slots)
        if (!handle_is_free(*slot))
            visit(context, slot, 1);
}
