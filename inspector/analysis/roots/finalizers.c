#include "inspector/analysis/roots/finalizers.h"

#include <assert.h>

object_list finalizers_in_state(struct heap_bytes *heap_bytes, enum finalizer_state state)
{
    assert(heap_bytes->heap->parts & PART_FINALIZERS);
    object_list objects = {0};
    struct walk *walk = walk_create(heap_bytes);
    VECTOR_EACH(finalizer, &heap_bytes->heap->finalizers) {
        struct object object;
        if (finalizer->state == state && walk_find(walk, finalizer->object, &object))
            vector_push(&objects, object);
    }
    walk_destroy(walk);
    vector_sort(&objects, compare_objects_by_size);
    return objects;
}

const struct heap_thread *finalizer_thread(const struct heap *heap)
{
    assert(heap->parts & PART_THREADS);
    VECTOR_EACH(thread, &heap->threads)
        if (thread->is_finalizer)
            return thread;
    return NULL;
}
