#include "inspector/analysis/walk/class_pattern.h"

bool class_name_matches(struct class_pattern pattern, const char *name)
{
    return pattern.loosest == FIT_LITERAL ? text_matches(pattern.text, name)
                                          : class_name_fit(pattern.text, name) <= pattern.loosest;
}

bool class_pattern_matches(struct heap *heap, struct class_pattern pattern, struct heap_type *type)
{
    bool matches = class_name_matches(pattern, type->name);
    if (matches || !pattern.includes_derived)
        return matches;
    pthread_mutex_lock(&heap->type_lock);
    heap_describe_ancestry(heap, type);
    pthread_mutex_unlock(&heap->type_lock);
    for (uint32_t i = 0; i < type->base_count && !matches; i++)
        matches = class_name_matches(pattern, type->bases[i]);
    return matches;
}

bool *types_matching(struct heap *heap, struct class_pattern pattern)
{
    bool *matches = memory_new(heap->types.count, sizeof *matches);
    for (size_t i = 0; i < heap->types.count; i++)
        matches[i] = class_pattern_matches(heap, pattern, heap->types.items[i]);
    return matches;
}
