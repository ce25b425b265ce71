// A host that damages libtenure's own state in the way that its argument names, and then waits.
#include "target-runtime/src/layout.h"

#include <stdio.h>
#include <string.h>

#define UNMAPPED ((void *)4096)

static const char *damage;

static bool is_chosen(const char *name)
{
    return strcmp(damage, name) == 0;
}

static void *damage_heap(void *unused)
{
    struct tenure_mutator *mutator = tenure_heap.threads;
    if (is_chosen("thread-loop"))
        mutator->next = mutator;
    if (is_chosen("stack-pointer"))
        mutator->stack_pointer = 8;
    if (is_chosen("frame-count"))
        mutator->frame_count = SIZE_MAX;
    if (is_chosen("block-count"))
        tenure_heap.major.blocks.count = SIZE_MAX;
    if (is_chosen("block-table"))
        tenure_heap.major.blocks.items = UNMAPPED;
    if (is_chosen("root-table"))
        tenure_heap.roots.items = UNMAPPED;
    if (is_chosen("root-size"))
        tenure_heap.roots.items[0].words = SIZE_MAX / 2;
    if (is_chosen("root-name"))
        tenure_heap.roots.items[0].name = UNMAPPED;
    if (is_chosen("card-table"))
        tenure_heap.cards.bytes = (uint8_t *)(UINT64_C(1) << 62);
    if (is_chosen("block-size"))
        tenure_heap.layout.block_size = 3;
    if (is_chosen("version"))
        tenure_heap.layout.version = 1000;
    puts("ready");
    fflush(stdout);
    getchar();
    return unused;
}

int main(int argc, char **argv)
{
    static void *range[4];
    damage = argv[argc - 1];
    if (is_chosen("no-heap"))
        return damage_heap(NULL) != NULL;
    tenure_thread *thread = tenure_init(NULL) ? tenure_attach("main") : NULL;
    const tenure_class *klass = tenure_define_class(&(tenure_class_spec){.name = "Empty"});
    if (!thread || !klass || !tenure_alloc_fixed(thread, klass, 0) ||
        !tenure_add_range("range", range, sizeof range, TENURE_CONSERVATIVE))
        return 1;
    return tenure_call_blocking(thread, damage_heap, NULL) != NULL;
}
