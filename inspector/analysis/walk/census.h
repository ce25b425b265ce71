// Counting every object, in one pass that needs no copy of the heap.
#ifndef INSPECTOR_ANALYSIS_WALK_CENSUS_H
#define INSPECTOR_ANALYSIS_WALK_CENSUS_H

#include "inspector/analysis/walk/class_pattern.h"
#include "inspector/analysis/walk/walk.h"

#define NO_TYPE UINT32_MAX
#define UNCOUNTED UINT32_MAX

struct block_census {
    struct block_header header;
    uint32_t used; // slots
    // What all its objects have in common, which the object graph need not find out again.
    uint32_t sole_type;  // in heap.types, or NO_TYPE
    uint32_t sole_size;  // 0 unless they are known to have one size
    uint32_t references; // those that are not null, or UNCOUNTED
};

struct large_census {
    struct heap_type *type; // NULL if there is no object
    uint64_t size;
};

typedef VECTOR(struct tally) tally_list;

// Grows the list if need be.
static inline struct tally *tally_at(tally_list *tallies, size_t index)
{
    while (tallies->count <= index)
        vector_push(tallies, (struct tally){0});
    return &tallies->items[index];
}

struct census {
    tally_list by_type; // may be shorter than heap.types
    struct tally by_space[SPACE_COUNT];
    struct block_census *blocks;
    struct large_census *large;
};

// How much of the large objects a census loads on its way.
enum large_loading {
    LOAD_HEADERS,
    LOAD_REFERENCES,
    LOAD_EVERYTHING
};

static inline bool large_loading_wants(enum large_loading loading, const struct object *object)
{
    return loading == LOAD_EVERYTHING ||
           (loading == LOAD_REFERENCES && layout_has_references(&object->type->layout));
}

struct census *census_take(struct heap_bytes *heap_bytes, enum large_loading loading,
                           struct error *error);
void census_destroy(struct census *census);

// Largest first, without their bytes.
object_list census_large_objects(const struct heap *heap, const struct census *census);
struct tally census_total(const struct census *census);

struct class_tally {
    const char *name;
    struct tally tally;
};

typedef VECTOR(struct class_tally) class_tally_list;

// Joins the named types that share a name, and drops those with no object. Most bytes first.
class_tally_list tallies_by_class(const struct heap *heap, const tally_list *by_type);
// The same for a list of objects.
class_tally_list objects_by_class(const struct heap *heap, const object_list *objects);
struct tally classes_total(const class_tally_list *classes);
// Most bytes first, then most objects, then by name.
int compare_class_tallies(const void *a, const void *b);

// The list is from tallies_by_class.
void classes_keep_matching(struct heap *heap, struct class_pattern pattern,
                           class_tally_list *classes);

#endif
