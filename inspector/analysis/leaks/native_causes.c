#include "inspector/analysis/leaks/native_causes.h"

#include "inspector/analysis/dotnet/unity.h"
#include "inspector/analysis/spaces/residency.h"
#include "support/sort.h"

enum {
    LEAST_SHARE = 4 // of the memory to be explained: one part in this many
};

static uint64_t cause_key(const struct native_cause *cause)
{
    return cause->kind == CAUSE_OWNER ? native_owner_key(&cause->owner) : cause->kind;
}

static int compare_causes(const void *a, const void *b)
{
    const struct native_cause *left = a, *right = b;
    int order = compare_u64(right->grown, left->grown);
    order = order ? order : compare_u64(right->resident, left->resident);
    return order ? order : compare_u64(cause_key(left), cause_key(right));
}

static uint64_t resident_of(const struct native_memory *native, enum native_use use)
{
    return native_kind(native, use).resident;
}

// A dead object without a finalizer may have freed its block long ago, so it owns nothing.
static struct native_cause sum_unowned(const struct native_memory *native,
                                       const native_owner_list *owners)
{
    struct native_cause cause = {CAUSE_UNOWNED, .resident = native_unowned(native).resident};
    VECTOR_EACH(size, &native->unowned_sizes)
        if (size->tally.resident > cause.commonest.tally.resident)
            cause.commonest = *size;
    VECTOR_EACH(owner, owners) {
        if (owner->state != OWNER_DEAD)
            continue;
        cause.resident += owner->resident;
        if (owner->resident > cause.owner.resident)
            cause.owner = *owner;
    }
    cause.resident = min_u64(cause.resident, resident_of(native, USE_MALLOC));
    if (cause.owner.resident < cause.resident / LEAST_SHARE)
        cause.owner = (struct native_owner){0};
    return cause;
}

// The engine takes memory both from malloc and by mmap, and its objects point into its own pools.
static bool is_engines(const struct native_cause *cause)
{
    return cause->kind == CAUSE_OWNER
               ? field_is_engines(cause->owner.class_name, cause->owner.field)
               : cause->kind != CAUSE_FREE && cause->kind != CAUSE_RUNTIME;
}

bool native_causes_find(struct inspection *inspection, struct native_causes *causes,
                        struct error *error)
{
    struct heap *heap = inspection->heap;
    const struct native_memory *native = &heap->native;
    native_owner_list owners = {0};
    if (!native_owners_find(inspection, &owners, error))
        return false;
    VECTOR(struct native_cause) all = {0};
    VECTOR_EACH(owner, &owners)
        if (owner->state != OWNER_DEAD)
            vector_push(&all,
                        (struct native_cause){
                            CAUSE_OWNER, min_u64(owner->resident, resident_of(native, USE_MALLOC)),
                            .owner = *owner});
    vector_push(&all, sum_unowned(native, &owners));
    vector_push(&all, (struct native_cause){CAUSE_FREE, .resident = resident_of(native, USE_FREE)});
    vector_push(&all,
                (struct native_cause){CAUSE_RUNTIME, .resident = resident_of(native, USE_POOLS) +
                                                                 resident_of(native, USE_IMAGES) +
                                                                 resident_of(native, USE_CODE)});
    // A walk is left out only if malloc has little.
    bool is_understood = native->is_known && !native->damage &&
                         (native_knows_allocator(native) || !(heap->parts & PART_NATIVE));
    vector_push(&all,
                (struct native_cause){is_understood ? CAUSE_OTHER : CAUSE_UNKNOWN,
                                      .resident = native->is_known
                                                      ? resident_of(native, USE_OTHER)
                                                      : residency_native(residency_measure(heap))});
    if (heap_has_engine(heap)) {
        struct native_cause engine = {.kind = CAUSE_ENGINE};
        VECTOR_EACH(cause, &all)
            engine.resident += is_engines(cause) ? cause->resident : 0;
        engine.resident = min_u64(engine.resident, residency_native(residency_measure(heap)));
        vector_filter(cause, &all, !is_engines(cause));
        vector_push(&all, engine);
    }
    vector_sort(&all, compare_causes);
    *causes = (struct native_causes){
        heap, all.count, arena_copy(&heap->arena, all.items, all.count, sizeof *all.items)};
    vector_free(&all);
    vector_free(&owners);
    return true;
}

static struct native_size most_added(const struct native_memory *now,
                                     const struct native_memory *before)
{
    struct map by_size = {0};
    struct native_size most = {0};
    VECTOR_EACH(size, &before->unowned_sizes)
        map_put_pointer(&by_size, size->size, size);
    VECTOR_EACH(size, &now->unowned_sizes) {
        const struct native_size *old = map_get_pointer(&by_size, size->size);
        struct native_size added = *size;
        if (old) {
            added.tally.count -= min_u64(added.tally.count, old->tally.count);
            added.tally.bytes -= min_u64(added.tally.bytes, old->tally.bytes);
            added.tally.resident -= min_u64(added.tally.resident, old->tally.resident);
        }
        if (added.tally.resident > most.tally.resident)
            most = added;
    }
    map_free(&by_size);
    return most;
}

uint64_t native_growth(struct heap *later, struct heap *earlier)
{
    const struct residency *now = residency_measure(later), *before = residency_measure(earlier);
    uint64_t has = residency_native_like(now, before);
    return excess(has, residency_native_like(before, now));
}

void native_causes_compare(struct native_causes *causes, const struct native_causes *earlier)
{
    // Without the earlier blocks, each cause seems to be new.
    uint64_t most = earlier->heap->native.is_walked && causes->heap->native.is_walked
                        ? UINT64_MAX
                        : native_growth(causes->heap, earlier->heap);
    struct map by_key = {0};
    for (size_t i = 0; i < earlier->count; i++)
        map_put_pointer(&by_key, cause_key(&earlier->items[i]), &earlier->items[i]);
    for (struct native_cause *cause = causes->items; cause < causes->items + causes->count;
         cause++) {
        static const struct native_cause NONE;
        const struct native_cause *old = map_get_pointer(&by_key, cause_key(cause));
        old = old ? old : &NONE;
        cause->is_compared = true;
        cause->grown = min_u64(excess(cause->resident, old->resident), most);
        cause->grown_count = excess(cause->owner.count, old->owner.count);
        cause->managed_growth = (int64_t)(residency_managed(residency_measure(causes->heap)) -
                                          residency_managed(residency_measure(earlier->heap)));
        if ((cause->kind == CAUSE_UNOWNED || cause->kind == CAUSE_ENGINE) && cause->grown &&
            earlier->heap->native.is_walked)
            cause->commonest = most_added(&causes->heap->native, &earlier->heap->native);
    }
    map_free(&by_key);
    qsort(causes->items, causes->count, sizeof *causes->items, compare_causes);
}

bool native_cause_of_most(struct inspection *inspection, const struct native_causes *earlier,
                          struct native_cause *cause, struct error *error)
{
    struct native_causes now;
    if (!native_causes_find(inspection, &now, error))
        return false;
    if (earlier)
        native_causes_compare(&now, earlier);
    uint64_t whole = earlier ? native_growth(now.heap, earlier->heap)
                             : residency_native(residency_measure(now.heap));
    uint64_t part = earlier ? now.items->grown : now.items->resident;
    *cause = part > whole / LEAST_SHARE ? *now.items : (struct native_cause){0};
    return true;
}
