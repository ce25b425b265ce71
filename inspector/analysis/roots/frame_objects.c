#include "inspector/analysis/roots/frame_objects.h"

#include "inspector/analysis/roots/resolved_roots.h"
#include "support/group.h"

struct frame_objects frame_objects_find(struct heap_bytes *heap_bytes)
{
    struct frame_objects objects = {0};
    struct map listed = {0};
    struct walk *walk = walk_create(heap_bytes);
    resolved_root_list roots = roots_resolve_placed(walk);
    VECTOR_EACH(root, &roots) {
        const uint64_t pair[] = {(uintptr_t)(root->method ? root->method : root->frame),
                                 root->object.address};
        if (!root->frame || !map_add(&listed, hash_bytes(pair, sizeof pair)))
            continue;
        held_object_list *list = vector_group(&objects.lists, &objects.numbers, pair[0]);
        vector_push(list, root->object);
    }
    vector_free(&roots);
    walk_destroy(walk);
    map_free(&listed);
    return objects;
}

held_object_list frame_objects_of(const struct frame_objects *objects, const struct frame *frame)
{
    const uint64_t *number = map_find(&objects->numbers, (uintptr_t)frame);
    return number ? objects->lists.items[*number - 1] : (held_object_list){0};
}

void frame_objects_free(struct frame_objects *objects)
{
    VECTOR_EACH(list, &objects->lists)
        vector_free(list);
    vector_free(&objects->lists);
    map_free(&objects->numbers);
}
