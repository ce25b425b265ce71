#include "inspector/analysis/spaces/block_survey.h"

#include "support/group.h"

COMPARATOR(compare_size_classes, struct size_class, DESCENDING(blocks) || ASCENDING(slot_size))

struct block_survey block_survey_take(const struct heap *heap, const struct census *census)
{
    struct block_survey survey = {.large = census_large_objects(heap, census)};
    struct map numbers = {0};
    for (size_t i = 0; i < heap->blocks.count; i++) {
        struct block_header header = census->blocks[i].header;
        if (!header.slots)
            continue;
        vector_push(&survey.blocks,
                    (struct surveyed_block){heap->blocks.items[i], header.slot_size, header.slots,
                                            census->blocks[i].used, header.is_pinned,
                                            header.has_references, header.has_pinned,
                                            header.is_to_space, header.is_swept});
        struct size_class *class = vector_group(&survey.size_classes, &numbers, header.slot_size);
        class->slot_size = header.slot_size;
        class->blocks++;
        class->slots += header.slots;
        class->used += census->blocks[i].used;
        class->pinned += header.is_pinned;
        class->unswept += !header.is_swept;
    }
    map_free(&numbers);
    vector_sort(&survey.size_classes, compare_size_classes);
    return survey;
}

void block_survey_free(struct block_survey *survey)
{
    vector_free(&survey->size_classes);
    vector_free(&survey->blocks);
    vector_free(&survey->large);
}
