// SGen's share of the checks of a stripped Mono's layout.
#include "inspector/decoder/mono/layout/stripped/checks.h"
#include "inspector/decoder/mono/sgen/internal.h"

enum {
    MAX_SEARCHED_SLOTS = 1 << 16,
    LAST_SWEEP_STATE = 4,
    FUNCTION_IN_COLLECTOR = 48, // both collectors' tables have a function here
    ROOT_KIND_BITS = 3,
};

// The nursery may have been larger than it is now, but it starts at a multiple of its full size.
static bool is_young_or_null(struct mono *mono, address_t address)
{
    address_t start = sgen_nursery_range(mono).start;
    return !address || address - start <= (start & -start);
}

static bool check_nursery(struct mono *mono)
{
    struct range nursery = sgen_nursery_range(mono);
    return nursery.start < nursery.end && range_size(nursery) % PAGE_BYTES == 0 &&
           is_young_or_null(mono, nursery.end) && nursery.start % PAGE_BYTES == 0;
}

static bool check_nursery_end(struct mono *mono)
{
    struct variable end = sgen_layout(mono)->space.nursery.reserved_end;
    return !end.address || is_power(peek_variable(mono, end) - sgen_nursery_range(mono).start);
}

static bool check_fragments(struct mono *mono, struct variable allocator)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_t first = peek(mono, allocator.address, layout->nursery.region_head);
    address_t end = first ? peek(mono, first, layout->nursery.fragment_end) : 0;
    return !first || (end && is_young_or_null(mono, end) &&
                      is_young_or_null(mono, peek(mono, first, layout->nursery.fragment_start)));
}

static bool check_mutator_fragments(struct mono *mono)
{
    return check_fragments(mono, sgen_layout(mono)->space.nursery.mutator_allocator);
}

static bool check_collector_fragments(struct mono *mono)
{
    return check_fragments(mono, sgen_layout(mono)->space.nursery.collector_allocator);
}

static bool is_collector(struct mono *mono, struct variable collector, struct member flag)
{
    address_t function = peek_word(mono, collector.address + FUNCTION_IN_COLLECTOR);
    return peek(mono, collector.address, flag) <= 1 &&
           symbols_module_at(mono->base.symbols, function) == mono->module;
}

static bool check_major(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    return is_collector(mono, layout->major, layout->major_is_concurrent);
}

static bool check_minor(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    return is_collector(mono, layout->minor, layout->minor_is_split);
}

// The major collector's table starts with a copy of it.
static bool check_block_size(struct mono *mono)
{
    uint32_t size = sgen_block_size(mono);
    return is_power(size) &&
           size == (uint32_t)peek_word(mono, sgen_layout(mono)->collector.major.address);
}

// The runtime's own thread objects are old from the start, so some block is in use.
static bool check_blocks(struct mono *mono)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    uint64_t count =
        peek(mono, layout->block.list.address, sgen_layout(mono)->array_list.next_slot);
    unsigned seen = 0, sound = 0;
    for (uint64_t i = 0; i < min_u64(count, MAX_SEARCHED_SLOTS) && seen < SAMPLE_SIZE; i++) {
        address_t slot = sgen_array_list_slot(mono, layout->block.list.address, i);
        address_t block = peek_word(mono, slot) & ~(address_t)POINTER_TAG_MASK;
        uint64_t size = block ? peek(mono, block, layout->block.obj_size) : 0;
        seen += block != 0;
        sound += size && size % OBJECT_ALIGNMENT == 0 && size < sgen_block_size(mono) &&
                 block % sgen_block_size(mono) == 0;
    }
    return 2 * sound > seen; // the sweeper may be freeing one
}

static bool check_large_objects(struct mono *mono)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_t list = layout->large.array_list.address;
    address_t slot = list ? sgen_array_list_slot(mono, list, 0) : layout->large.chain.address;
    address_t first = slot ? peek_word(mono, slot) & ~(address_t)POINTER_TAG_MASK : 0;
    uint64_t size = first ? peek(mono, first, layout->large.size) : 0;
    // The sweeper frees an object before it takes it off the list.
    return !first || (int32_t)peek_variable(mono, sgen_layout(mono)->collector.generation) >= 0 ||
           (size > SGEN_MAX_SMALL_OBJECT_SIZE / 2 &&
            size <= peek_variable(mono, layout->large.committed));
}

static bool check_cement(struct mono *mono)
{
    const struct pinning_layout *layout = &sgen_layout(mono)->pinning;
    for (uint32_t i = 0; i < array_length(layout->cement_hash.shape); i++)
        if (!is_young_or_null(
                mono, peek(mono, variable_element(layout->cement_hash, i), layout->cement_object)))
            return false;
    return true;
}

static bool check_filler(struct mono *mono)
{
    address_t vtable = peek_variable(mono, sgen_layout(mono)->descriptor.filler_vtable);
    return !vtable || peek(mono, vtable, mono->layout.object.vtable.rank) == 1;
}

// Whether some precise root has this label, and is marked by `marker`.
static bool has_marked_root(struct mono *mono, const char *label, address_t marker)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    const struct hash_layout *hash = &sgen_layout(mono)->hash;
    address_list entries = {0};
    mono_read_hash(mono, layout->tables.address, hash, &entries);
    bool is_found = false;
    for (size_t i = 0; i < entries.count && !is_found; i++) {
        address_t record = entries.items[i] + hash->value.offset;
        uint64_t index = peek(mono, record, layout->descriptor) >> ROOT_KIND_BITS;
        is_found =
            peek(mono, entries.items[i], hash->key) <= peek(mono, record, layout->end) &&
            (!marker || (index < array_length(layout->markers.shape) &&
                         peek_word(mono, variable_element(layout->markers, index)) == marker)) &&
            mono_text_matches(mono, peek(mono, record, layout->label), label);
    }
    vector_free(&entries);
    return is_found;
}

static bool check_roots(struct mono *mono)
{
    return has_marked_root(mono, "GC Handles*", 0);
}

static bool check_markers(struct mono *mono)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    return !layout->markers.address || has_marked_root(mono, "GC Handles*", layout->handle_marker);
}

static bool check_thread_marker(struct mono *mono)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    return !layout->markers.address || !layout->context_marker ||
           !has_marked_root(mono, "ThreadStatic Fields", layout->context_marker);
}

static bool check_mutex(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    uint64_t lock = peek(mono, layout->gc_mutex.address, layout->mutex_lock);
    return lock <= MAX_PLAUSIBLE_COUNT &&
           peek(mono, layout->gc_mutex.address, layout->mutex_owner) <= MAX_PLAUSIBLE_COUNT;
}

// These members come after one more saved context. A buffer's `next` may be anything for a moment.
static bool check_mutators(struct mono *mono)
{
    const struct mutator_layout *layout = &sgen_layout(mono)->mutator;
    address_list threads = mono_sound_threads(mono);
    bool is_sound = true;
    VECTOR_EACH(info, &threads)
        is_sound &= peek(mono, *info, layout->in_critical_region) <= 1 &&
                    is_young_or_null(mono, peek(mono, *info, layout->tlab_start)) &&
                    is_young_or_null(mono, peek(mono, *info, layout->tlab_end));
    vector_free(&threads);
    return is_sound;
}

// Later ones rely on those before.
static const struct layout_check CHECKS[] = {
    {"sgen_nursery_section", check_nursery},
    {"sgen_nursery_end", check_nursery_end},
    {"mutator_allocator", check_mutator_fragments},
    {"collector_allocator", check_collector_fragments},
    {"sgen_major_collector", check_major},
    {"sgen_minor_collector", check_minor},
    {"sgen_gc_mutex", check_mutex},
    {"ms_block_size", check_block_size},
    {"allocated_blocks", check_blocks},
    {"the list of large objects", check_large_objects},
    {"cement_hash", check_cement},
    {"array_fill_vtable", check_filler},
    {"sgen_roots_hash", check_roots},
    {"user_descriptors", check_markers},
    {"mark_ctx_slots", check_thread_marker},
    {"thread_list", check_mutators},
    {0},
};

// Of some variables, all that can be known is the range and alignment of their values.
static const char *find_scalar_out_of_range(struct mono *mono)
{
    const struct sgen_layout *layout = sgen_layout(mono);
    const struct {
        const char *name;
        struct variable variable;
        int64_t least, most, alignment;
    } scalars[] = {
        {"sgen_current_collection_generation", layout->collector.generation, -1, 1, 1},
        {"sgen_concurrent_collection_in_progress", layout->collector.concurrent_in_progress, 0, 1,
         1},
        {"enable_nursery_canaries", layout->space.nursery.canaries, 0, 1, 1},
        {"sweep_state", layout->space.block.sweep_state, 0, LAST_SWEEP_STATE, 1},
        {"empty_blocks", layout->space.block.empty, 0, INT64_MAX, PAGE_BYTES},
        {"num_empty_blocks", layout->space.block.empty_count, -MAX_THREADS, MAX_PLAUSIBLE_COUNT, 1},
        {"los_num_objects", layout->space.large.count, 0, MAX_PLAUSIBLE_COUNT, 1},
        {"los_sections", layout->space.large.sections, 0, INT64_MAX, SGEN_LOS_SECTION_SIZE},
        {"sgen_cardtable", layout->collector.cards, 1, INT64_MAX, PAGE_BYTES},
        {"sgen_shadow_cardtable", layout->collector.shadow_cards, 1, INT64_MAX, PAGE_BYTES},
        {"last_num_pinned", layout->pinning.last_count, 0, MAX_PLAUSIBLE_COUNT, 1},
        {"toggleref_array_size", layout->root.toggle.count, 0, MAX_PLAUSIBLE_COUNT, 1},
        {"next_fin_stage_entry", layout->root.finalizer.stage_count, -1, INT16_MAX, 1},
    };
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        int64_t value = (int64_t)peek_variable(mono, scalars[i].variable);
        if (scalars[i].variable.address &&
            (value < scalars[i].least || value > scalars[i].most || value % scalars[i].alignment))
            return scalars[i].name;
    }
    return NULL;
}

const char *sgen_find_failed_check(struct mono *mono)
{
    const char *name = mono_run_checks(mono, CHECKS);
    return name ? name : find_scalar_out_of_range(mono);
}
