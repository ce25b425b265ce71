// One stop's view of a collector. Decoders fill it and analysis reads it; nothing in it says which
// collector it came from. Its strings live in `arena`, and each has been through text_name.
#ifndef INSPECTOR_MODEL_HEAP_H
#define INSPECTOR_MODEL_HEAP_H

#include "inspector/access/resources.h"
#include "inspector/model/limits.h"
#include "inspector/model/native.h"
#include "inspector/model/parts.h"
#include "inspector/model/records.h"
#include "inspector/model/roots.h"
#include "inspector/model/spaces.h"
#include "inspector/model/type.h"
#include "support/map.h"

#include <pthread.h>

// User space ends here even with five-level paging, so no address arithmetic below it can wrap.
#define ADDRESS_LIMIT (UINT64_C(1) << 57)

enum area_kind {
    AREA_NURSERY,
    AREA_MAJOR,
    AREA_LARGE,
    AREA_TABLES
};

// Memory that the collector holds beyond the nursery, blocks and large objects listed in the heap:
// empty blocks that it keeps, its card tables and the like.
struct area {
    struct range range;
    enum area_kind kind;
};

// Bytes in memory, as the kernel counts them.
struct residency {
    bool is_known;     // a snapshot brings it along; otherwise analysis measures it
    bool is_from_core; // then it counts the dumped pages, which leave out mapped files
    bool has_files;    // a core does not tell, and formats 1 and 2 count them in `total` alone
    uint64_t total, spaces[SPACE_COUNT], tables, stacks, files;
};

struct counter {
    const char *name; // a JSON key, ending in its unit if it has one: "_ns", "_bytes"
    uint64_t value;
};

// The process that the heap was read from, even if it now comes from a core or a snapshot.
struct provenance {
    int32_t pid;              // 0 if unknown
    const char *command_line; // NULL if unknown
    uint64_t time;            // of the stop, in seconds since 1970; 0 if unknown
    uint32_t milliseconds;    // past that second
};

struct pin_queue {
    uint64_t collection; // counts minor and major collections together, from 1
    uint32_t generation; // 0 minor, 1 major
    // May repeat, and may point inside an old object or at nothing. Analysis sorts that out.
    address_list addresses;
    bool has_overflowed; // so some are missing
};

#define PIN_QUEUE_OVERFLOW_GAP "the collector had no memory to list all that it pinned"

struct heap {
    struct arena arena;
    struct decoder *decoder;
    struct heap_bytes *bytes;                        // the walker's, while it has any
    const struct class_operations *class_operations; // set by read_spaces; may be NULL
    unsigned parts;                                  // those that were asked for
    unsigned lacks;                                  // those that it cannot have; see heap_set_lack
    enum lack lack_by_part[PART_COUNT];

    // Always read.
    const char *runtime_name; // "mono" or "libtenure"
    const char *runtime_version;
    bool has_built_in_layout; // the runtime had no DWARF, and was read by our own tables
    const char *collector;    // its modes, in a few words for people
    struct provenance provenance;
    // Where there is no nursery to tell by: an address that lasts for one run of the program.
    address_t landmark;
    bool is_collecting; // stopped inside a pause
    bool is_marking;    // concurrent or incremental marking is under way
    // Marking has wiped out what told the dead from the living, so a walk meets some objects that
    // the last collection found dead. They may refer to anything.
    bool has_lost_marks;
    // Classes were unloaded and their objects left behind, so a reference may lead to a slot whose
    // type is gone.
    bool has_unloaded_objects;
    struct object_format objects;
    struct block_format block_format;
    struct card_format card_format;
    struct nursery nursery;
    address_list blocks;               // ascending
    VECTOR(struct large_object) large; // ascending
    // If block_format says so: one for each block, and bitmaps that are as block.marks.
    VECTOR(struct outside_header) outside_headers;
    VECTOR(uint64_t) outside_marks;
    uint64_t committed[SPACE_COUNT]; // bytes that each space has from the system
    VECTOR(struct counter) counters;
    struct quota heap_quota; // as the collector counts against its limit, such as max-heap-size

    // Read by part.
    VECTOR(struct heap_thread) threads; // every thread of the process, by ascending tid
    VECTOR(struct root) roots;
    VECTOR(struct handle) handles;
    VECTOR(struct finalizer) finalizers;
    address_list cemented;     // pinned until a major collection; references to them need no card
    VECTOR(struct card) cards; // the dirty ones over blocks and large objects, ascending
    struct pin_queue last_pins;
    VECTOR(struct area) areas;
    struct records records;
    struct residency residency;
    struct native_memory native;
    struct execution execution;
    descriptor_list descriptors; // ascending; empty until the pause is over
    struct quotas quotas;
    VECTOR(struct class_statics) statics; // in the order of their domains
    VECTOR(struct app_domain) domains;
    VECTOR(struct program_assembly) program_assemblies; // see heap_list_program_assemblies
    VECTOR(struct native_name) native_names;            // grows as heap_native_name is asked
    VECTOR(struct loaded_class) loaded_classes;         // see heap_list_loaded_classes
    VECTOR(struct defined_class) defined_classes;       // see heap_list_defined_classes
    bool lacks_some_definitions;                        // an assembly's file could not be read
    struct source_lines lines;

    // Grows as objects are met.
    pthread_mutex_t type_lock;
    struct map type_by_key;
    VECTOR(struct heap_type *) types;
    struct name_set classes;
    bool has_named_parts, has_listed_sync_calls;
    bool names_types; // new types are named as they are met

    // An index of native_names.
    struct map native_name_by_key;
    size_t native_names_mapped;

    // Why answers from this heap are partial; empty if they are whole.
    VECTOR(const char *) gaps;
};

struct heap *heap_create(struct decoder *decoder);
void heap_destroy(struct heap *heap);

// Records something that is missing or unreliable, in words for the user. Repeats are dropped, and
// only the first few gaps are kept. Thread-safe.
void heap_add_gap(struct heap *heap, const char *format, ...) PRINTF_LIKE(2);

// Says that the heap lacks these parts, and why. A collector without a nursery or cards says so in
// read_spaces, and leaves their members zero.
void heap_set_lack(struct heap *heap, unsigned parts, enum lack why);

static inline enum lack heap_lack_of(const struct heap *heap, enum heap_part part)
{
    return heap->lack_by_part[__builtin_ctz(part)];
}

// Sorts the spaces that a decoder has read, and drops with a gap whatever is misaligned, overlaps
// or is past a limit. Fails if the formats are such that nothing could be walked safely.
bool heap_validate_spaces(struct heap *heap, struct error *error);

// The space, and the index of the block or large object, that `address` lies in.
bool heap_locate(const struct heap *heap, address_t address, enum space *space, size_t *index);

// A quick test that is false of most numbers, and true of every address in a block or large object.
static inline bool heap_may_hold(const struct heap *heap, uint64_t word)
{
    const address_t *blocks = heap->blocks.items;
    const struct large_object *large = heap->large.items;
    size_t last_block = heap->blocks.count - 1, last_large = heap->large.count - 1;
    return (heap->blocks.count && word >= blocks[0] &&
            word < blocks[last_block] + heap->block_format.size) ||
           (heap->large.count && word >= large[0].address &&
            word < large[last_large].address + large[last_large].size);
}

// For the first word of a slot that may be free or a record. There are too many links and hidden
// pointers to ask the decoder about each.
static inline bool word_may_be_type(const struct heap *heap, uint64_t word)
{
    enum space space;
    size_t index;
    return word && word < ADDRESS_LIMIT && word % OBJECT_ALIGNMENT == 0 &&
           !heap_locate(heap, word, &space, &index);
}

// The type that `key` names, or NULL if it names none. Thread-safe.
struct heap_type *heap_type_of(struct heap *heap, address_t key);
// A copy of `host` under a name of a guest language; NULL if there is no room. Thread-safe.
struct heap_type *heap_add_guest_type(struct heap *heap, struct heap_type *host, const char *name,
                                      size_t length);
// As heap_describe_type, while other threads may meet new types.
void heap_describe_type_safely(struct heap *heap, struct heap_type *type);
// Gives a new heap the types of an earlier look at its target, so that they need not be read
// again. Each joins `types` only once it is met. `earlier` is then fit only to be destroyed.
void heap_inherit_types(struct heap *heap, struct heap *earlier);
// Undoes that, before any type has been met, if the types may have changed since.
void heap_forget_inherited_types(struct heap *heap);
// Names the types met so far, and those met from now on. Names never change and take many reads, so
// this is called after the pause.
void heap_name_types(struct heap *heap);
// Fills in the type's name, base classes, assembly and domain if it lacks them.
void heap_describe_ancestry(struct heap *heap, struct heap_type *type);
// The same, and its fields.
void heap_describe_type(struct heap *heap, struct heap_type *type);

// Fills in the names of roots and frames, if they lack them. It follows every pause.
void heap_name_parts(struct heap *heap);
// Fills loaded_classes with every class that the runtime has set up, and every other one in the
// user's own assemblies. It needs no pause. The list stays empty if the runtime keeps none.
void heap_list_loaded_classes(struct heap *heap);
// The same for defined_classes, which stays empty without assemblies, and in snapshots before
// format 3.
void heap_list_defined_classes(struct heap *heap);

// The first fills in the class's name and returns it; the second, its fields too.
const char *heap_name_statics(struct heap *heap, struct class_statics *statics);
void heap_describe_statics(struct heap *heap, struct class_statics *statics);
// The name of the runtime's own structure at `address`; NULL if there is none. A snapshot keeps
// the names that were asked for before it was written.
const char *heap_native_name(struct heap *heap, enum native_kind kind, address_t address);

#endif
