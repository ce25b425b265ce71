#include "inspector/analysis/findings/waste_finding.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/values/value.h"
#include "inspector/analysis/waste/waste.h"
#include "support/group.h"

#include <math.h>

enum {
    LEAST_WASTED = 4 << 20,
    WASTED_SHARE = 5, // of the live heap: one part in this many
    DUPLICATES_WEIGHED = 10000,
    SAMPLES = 2048,
    LEAST_REPEATS = 16,
};

// Four standard deviations below the samples that this share of the heap would get.
static bool may_have_share(uint64_t samples, double share)
{
    double expected = SAMPLES * share;
    return (double)samples >= expected - 4 * sqrt(expected * (1 - share));
}

static bool is_blank(struct values *values, struct value array, uint64_t index)
{
    const uint8_t *bytes = value_element_bytes(values, array, index, 1);
    uint32_t size = array.object.type->layout.element_size, zeros = 0;
    while (bytes && zeros < size && !bytes[zeros])
        zeros++;
    return zeros == size;
}

// An array without references may not have been copied, so it is judged by what comes before it.
static bool may_be_sparse(const struct retention *retention, struct values *values,
                          preorder_t place, struct value array)
{
    if (!layout_has_references(&array.object.type->layout))
        return place > 1 && type_is_collection(retention_type(retention, place - 1)) &&
               retention_type(retention, place - 1)->layout.shape == SHAPE_PLAIN;
    uint64_t length = value_length(array);
    return length && is_blank(values, array, length / 2) && is_blank(values, array, length - 1);
}

// The search for waste costs as much as all the rest, so a byte of each equal part of the live heap
// is looked at first. Returns the kinds that may be enough for a finding.
static unsigned sample_waste(const struct retention *retention)
{
    struct values *values = values_create(retention->graph->heap_bytes);
    // A finding is about one class of collection, and so about one class of array.
    struct map strings = {0}, sparse_by_class = {0};
    uint64_t step = retained_bytes(retention, 0) / SAMPLES, texts = 0, repeats = 0, sparse = 0;
    unsigned short random[3] = {0};
    for (uint64_t i = 0, previous = 0; i < SAMPLES; i++) {
        preorder_t place = retention_position_of_byte(
            retention, i * step + (uint64_t)(erand48(random) * (double)step));
        struct object object = graph_object(retention->graph, retention_node(retention, place));
        struct value value = value_of_object(values, &object);
        if (!object.bytes)
            continue;
        texts += value_has_shape(value, SHAPE_STRING);
        if (value_has_shape(value, SHAPE_ARRAY) && may_be_sparse(retention, values, place, value))
            sparse = max_u64(sparse, ++*map_at(&sparse_by_class, object.type->class_index));
        else if (value_has_shape(value, SHAPE_STRING) && object.space != SPACE_LARGE &&
                 place != previous)
            repeats += !map_add(&strings,
                                hash_bytes(object.bytes + object.type->layout.elements_offset,
                                           value_length(value) * object.type->layout.element_size));
        previous = place;
    }
    map_free(&strings);
    map_free(&sparse_by_class);
    values_destroy(values);
    bool has_strings = repeats >= LEAST_REPEATS && may_have_share(texts, 1.0 / WASTED_SHARE);
    // A collection may have two arrays, of which only the larger is sure to have half its waste.
    bool has_sparse = may_have_share(sparse, 0.5 / WASTED_SHARE);
    return (has_strings ? WASTE_SMALL_STRINGS : 0) | (has_sparse ? WASTE_SPARSE : 0);
}

static void add_if_large(struct diagnosis *diagnosis, struct waste_culprit culprit, uint64_t live)
{
    if (culprit.wasted < max_u64(LEAST_WASTED, live / WASTED_SHARE))
        return;
    culprit.holder = arena_format(&diagnosis->arena, "%s", culprit.holder);
    diagnosis_add(diagnosis, FINDING_WASTE, &culprit, sizeof culprit);
}

// Equal arrays are left out: they are usually buffers, which cannot be shared.
static void add_strings(struct diagnosis *diagnosis, const struct waste *waste)
{
    VECTOR(struct waste_culprit) by_holder = {0};
    struct map numbers = {0};
    VECTOR_EACH(duplicate, &waste->duplicates) {
        if (!duplicate->holder)
            continue;
        struct waste_culprit *culprit =
            vector_group(&by_holder, &numbers, hash_text(duplicate->holder));
        culprit->holder = duplicate->holder;
        culprit->wasted += duplicate->wasted;
        culprit->count += duplicate->count - 1;
    }
    VECTOR_EACH(culprit, &by_holder)
        add_if_large(diagnosis, *culprit, waste->live_bytes);
    vector_free(&by_holder);
    map_free(&numbers);
}

bool examine_waste(struct diagnosis *diagnosis, struct error *error)
{
    const struct retention *retention = diagnosis->inspection->retention;
    if (retained_bytes(retention, 0) < LEAST_WASTED)
        return true;
    struct waste waste = {DUPLICATES_WEIGHED, .kinds = sample_waste(retention),
                          .least_duplicate_bytes = retained_bytes(retention, 0) / WASTED_SHARE};
    bool succeeded = !waste.kinds || waste_find(diagnosis->inspection, &waste, error);
    VECTOR_EACH(sparse, &waste.sparse)
        if (sparse->holder)
            add_if_large(diagnosis,
                         (struct waste_culprit){sparse->wasted, sparse->count, sparse->holder,
                                                sparse->example.type->name, sparse->items,
                                                sparse->capacity},
                         waste.live_bytes);
    add_strings(diagnosis, &waste);
    waste_free(&waste);
    return succeeded;
}
