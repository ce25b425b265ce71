#include "inspector/analysis/profile/site_table.h"

#include "support/group.h"

enum {
    // How many bytes of a stack are copied is fixed, so how many frames they hold varies a little.
    // Cutting at a round number of frames makes the samples of one site agree.
    CUT_STACK_STEP = 16,
    // Each has sites of its own, so a program that keeps starting threads must not add them for
    // ever.
    MAX_COUNTED_THREADS = 512,
};

void site_table_free(struct site_table *table)
{
    vector_free(&table->kinds);
    vector_free(&table->stacks);
    vector_free(&table->sites);
    map_free(&table->kind_by_key);
    map_free(&table->place_by_key);
    map_free(&table->site_by_key);
    name_set_free(&table->stack_texts);
    arena_free(&table->arena);
}

uint32_t site_table_kind(struct site_table *table, const struct heap_type *type, uint64_t size,
                         enum allocation_route route)
{
    uint64_t magnitude = __builtin_clzll(size | 1);
    struct object_kind *kind = vector_group(&table->kinds, &table->kind_by_key,
                                            (uint64_t)type->index << 8 | magnitude << 2 | route);
    kind->type = type;
    kind->route = route;
    return kind - table->kinds.items;
}

static const struct call_stack *new_stack(struct heap *heap, const struct sampled_frame *frames,
                                          size_t count, bool is_cut)
{
    struct call_stack *stack = arena_new(&heap->arena, 1, sizeof *stack);
    *stack = (struct call_stack){.frame_count = count, .is_cut = is_cut};
    if (count)
        stack->frames = arena_copy(&heap->arena, frames, count, sizeof *frames);
    for (size_t i = count; i-- > 0;) {
        if (frames[i].is_the_programs)
            stack->method_index = i;
        stack->while_compiling |= frames[i].kind == FRAME_JITTING;
    }
    return stack;
}

// Stacks are told apart by their names, so two calls in one method are one site.
static uint32_t stack_index(struct site_table *table, struct heap *heap,
                            const sampled_frame_list *frames, bool is_cut)
{
    size_t count = frames->count;
    if (is_cut && count > CUT_STACK_STEP)
        count -= count % CUT_STACK_STEP;
    text_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&text, frames->items[i].name, strlen(frames->items[i].name));
        text_append(&text, frames->items[i].kind == FRAME_JITTING ? "\t" : "\n", 1);
    }
    size_t index = name_set_add(&table->stack_texts, text_string(&text));
    if (index == table->stacks.count) {
        table->stack_texts.names[index] =
            arena_copy(&table->arena, text_string(&text), text.count + 1, 1);
        vector_push(&table->stacks, new_stack(heap, frames->items, count, is_cut));
    }
    vector_free(&text);
    return index;
}

uint32_t site_table_site(struct site_table *table, struct heap *heap, uint32_t thread,
                         const struct sampled_allocation *allocation)
{
    uint32_t kind = site_table_kind(table, allocation->type, allocation->size, allocation->route);
    uint32_t stack = stack_index(table, heap, &allocation->frames, allocation->is_stack_cut);
    uint64_t *place = map_at(&table->place_by_key, (uint64_t)kind << 32 | stack);
    *place = *place ? *place : table->place_by_key.count;
    struct site_sums *site =
        vector_group(&table->sites, &table->site_by_key, *place << 32 | thread);
    site->kind = kind;
    site->stack = stack;
    site->thread = thread;
    return site - table->sites.items;
}

uint32_t site_table_count_thread(struct site_table *table)
{
    return table->counted_threads < MAX_COUNTED_THREADS ? ++table->counted_threads : 0;
}

void site_table_uncount_thread(struct site_table *table, uint32_t thread)
{
    table->has_uncounted_threads = true;
    if (!thread)
        return;
    VECTOR_EACH(site, &table->sites)
        if (site->thread == thread)
            site->thread = 0;
}
