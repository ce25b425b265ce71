#include "inspector/analysis/roots/handle_survey.h"

#include <assert.h>

struct handle_survey handle_survey_take(struct heap_bytes *heap_bytes, uint64_t most)
{
    const struct heap *heap = heap_bytes->heap;
    assert((heap->parts & PART_ROOTS) && (heap->parts & PART_PINNING_ROOTS));
    struct handle_survey survey = {0};
    struct handle_group groups[HANDLE_KIND_COUNT] = {0};
    tally_list by_type[HANDLE_KIND_COUNT] = {0};
    struct walk *walk = walk_create(heap_bytes);
    VECTOR_EACH(handle, &heap->handles) {
        struct surveyed_handle found = {.handle = *handle};
        tally_list *tallies = &by_type[handle->kind];
        groups[handle->kind].count++;
        if (walk_find(walk, handle->target, &found.object)) {
            while (tallies->count <= found.object.type->index)
                vector_push(tallies, (struct tally){0});
            tally_add(&tallies->items[found.object.type->index],
                      (struct tally){1, found.object.size});
        } else {
            found.object = (struct object){.address = handle->target};
            groups[handle->kind].empty++;
        }
        if (survey.handles.count < most)
            vector_push(&survey.handles, found);
    }
    walk_destroy(walk);
    for (int kind = HANDLE_KIND_COUNT - 1; kind >= 0; kind--) {
        if (groups[kind].count)
            vector_push(&survey.kinds,
                        (struct handle_group){kind, groups[kind].count, groups[kind].empty,
                                              tallies_by_class(heap, &by_type[kind])});
        vector_free(&by_type[kind]);
    }
    return survey;
}

void handle_survey_free(struct handle_survey *survey)
{
    VECTOR_EACH(group, &survey->kinds)
        vector_free(&group->classes);
    vector_free(&survey->kinds);
    vector_free(&survey->handles);
}
