// Each check starts from a located variable and follows members of the table, so it tests both. It
// must hold at every instruction of a healthy runtime, and passes if its variable is missing.
#include "inspector/decoder/mono/layout/stripped/checks.h"

#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/layout/stripped/stripped.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/sgen/spaces.h"

enum {
    ATTEMPTS = 3, // a running process may change under a check
    SAMPLE_SIZE = 16,
    MAX_CHECKED_THREADS = 256,
    MAX_SEARCHED_SLOTS = 1 << 16,
    MAX_TEXT_LENGTH = 4096,
    MAX_SMALL_SIZE = 4096, // of one of the first classes, or of an unwind program
    MAX_PLAUSIBLE_COUNT = 1 << 30,
    LAST_SWEEP_STATE = 4,
    LAST_SUSPEND_POLICY = 3,
    FUNCTION_IN_COLLECTOR = 48, // both collectors' tables have a function here
    MIN_MONITORS = 16,
    ROOT_KIND_BITS = 3,
};

static bool is_power(uint64_t number)
{
    return number && !(number & (number - 1));
}

static bool text_is(struct mono *mono, address_t address, const char *pattern)
{
    text_buffer text = {0};
    bool matches = reader_string(mono->base.reader, address, MAX_TEXT_LENGTH, &text) &&
                   text.count && text_matches(pattern, text_string(&text));
    vector_free(&text);
    return matches;
}

static bool is_instance(struct mono *mono, address_t object, const char *class_name)
{
    address_t vtable = peek_word(mono, object) & ~(address_t)SGEN_TAG_MASK;
    address_t klass = peek(mono, vtable, mono->layout.object.vtable.klass);
    return text_is(mono, peek(mono, klass, mono->layout.metadata.klass.name), class_name);
}

// The nursery may have been larger than it is now, but it starts at a multiple of its full size.
static bool is_young_or_null(struct mono *mono, address_t address)
{
    address_t start = mono_nursery_range(mono).start;
    return !address || address - start <= (start & -start);
}

static bool check_nursery(struct mono *mono)
{
    struct range nursery = mono_nursery_range(mono);
    return nursery.start < nursery.end && range_size(nursery) % PAGE_BYTES == 0 &&
           is_young_or_null(mono, nursery.end) && nursery.start % PAGE_BYTES == 0;
}

static bool check_nursery_end(struct mono *mono)
{
    struct variable end = mono->layout.space.nursery.reserved_end;
    return !end.address || is_power(peek_variable(mono, end) - mono_nursery_range(mono).start);
}

static bool check_fragments(struct mono *mono, struct variable allocator)
{
    const struct space_layout *layout = &mono->layout.space;
    address_t first = peek(mono, allocator.address, layout->nursery.region_head);
    address_t end = first ? peek(mono, first, layout->nursery.fragment_end) : 0;
    return !first || (end && is_young_or_null(mono, end) &&
                      is_young_or_null(mono, peek(mono, first, layout->nursery.fragment_start)));
}

static bool check_mutator_fragments(struct mono *mono)
{
    return check_fragments(mono, mono->layout.space.nursery.mutator_allocator);
}

static bool check_collector_fragments(struct mono *mono)
{
    return check_fragments(mono, mono->layout.space.nursery.collector_allocator);
}

static bool is_collector(struct mono *mono, struct variable collector, struct member flag)
{
    address_t function = peek_word(mono, collector.address + FUNCTION_IN_COLLECTOR);
    return peek(mono, collector.address, flag) <= 1 &&
           symbols_module_at(mono->base.symbols, function) == mono->module;
}

static bool check_major(struct mono *mono)
{
    const struct collector_layout *layout = &mono->layout.collector;
    return is_collector(mono, layout->major, layout->major_is_concurrent);
}

static bool check_minor(struct mono *mono)
{
    const struct collector_layout *layout = &mono->layout.collector;
    return is_collector(mono, layout->minor, layout->minor_is_split);
}

// The major collector's table starts with a copy of it.
static bool check_block_size(struct mono *mono)
{
    uint32_t size = mono_block_size(mono);
    return is_power(size) &&
           size == (uint32_t)peek_word(mono, mono->layout.collector.major.address);
}

// The runtime's own thread objects are old from the start, so some block is in use.
static bool check_blocks(struct mono *mono)
{
    const struct space_layout *layout = &mono->layout.space;
    uint64_t count =
        peek(mono, layout->block.list.address, mono->layout.container.array_list.next_slot);
    unsigned seen = 0, sound = 0;
    for (uint64_t i = 0; i < min_u64(count, MAX_SEARCHED_SLOTS) && seen < SAMPLE_SIZE; i++) {
        address_t slot = mono_array_list_slot(mono, layout->block.list.address, i);
        address_t block = peek_word(mono, slot) & ~(address_t)SGEN_TAG_MASK;
        uint64_t size = block ? peek(mono, block, layout->block.obj_size) : 0;
        seen += block != 0;
        sound += size && size % OBJECT_ALIGNMENT == 0 && size < mono_block_size(mono) &&
                 block % mono_block_size(mono) == 0;
    }
    return 2 * sound > seen; // the sweeper may be freeing one
}

static bool check_large_objects(struct mono *mono)
{
    const struct space_layout *layout = &mono->layout.space;
    address_t list = layout->large.array_list.address;
    address_t slot = list ? mono_array_list_slot(mono, list, 0) : layout->large.chain.address;
    address_t first = slot ? peek_word(mono, slot) & ~(address_t)SGEN_TAG_MASK : 0;
    uint64_t size = first ? peek(mono, first, layout->large.size) : 0;
    // The sweeper frees an object before it takes it off the list.
    return !first || (int32_t)peek_variable(mono, mono->layout.collector.generation) >= 0 ||
           (size > SGEN_MAX_SMALL_OBJECT_SIZE / 2 &&
            size <= peek_variable(mono, layout->large.committed));
}

static bool check_cement(struct mono *mono)
{
    const struct pinning_layout *layout = &mono->layout.pinning;
    for (uint32_t i = 0; i < array_length(layout->cement_hash.shape); i++)
        if (!is_young_or_null(
                mono, peek(mono, variable_element(layout->cement_hash, i), layout->cement_object)))
            return false;
    return true;
}

static bool check_filler(struct mono *mono)
{
    address_t vtable = peek_variable(mono, mono->layout.object.filler_vtable);
    return !vtable || peek(mono, vtable, mono->layout.object.vtable.rank) == 1;
}

static bool check_corlib(struct mono *mono)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t image = peek(mono, mono->layout.object.defaults.address, mono->layout.object.corlib);
    address_t assembly = peek(mono, image, layout->image.assembly);
    return peek(mono, assembly, layout->image.of_assembly) == image &&
           text_is(mono, peek(mono, assembly, layout->assembly.name), "mscorlib") &&
           text_is(mono, peek(mono, image, layout->image.guid), "*-*-*-*-*");
}

static bool is_sound_vtable(struct mono *mono, address_t vtable, address_t domain)
{
    const struct object_layout *objects = &mono->layout.object;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t klass = peek(mono, vtable, objects->vtable.klass);
    address_t name = peek(mono, klass, layout->klass.name);
    address_t field = peek(mono, klass, layout->klass.fields);
    bool is_exception = text_is(mono, name, "*Exception");
    return peek(mono, vtable, objects->vtable.domain) == domain && mono_is_class(mono, klass) &&
           peek(mono, vtable, objects->vtable.rank) == peek(mono, klass, layout->klass.rank) &&
           peek(mono, vtable, objects->vtable.gc_descr) ==
               peek(mono, klass, layout->klass.gc_descr) &&
           peek(mono, klass, layout->klass.instance_size) - objects->header_size < MAX_SMALL_SIZE &&
           text_is(mono, name, "*") &&
           (!field || !is_exception || peek(mono, field, layout->field.parent) == klass ||
            !peek(mono, klass, layout->klass.field_count)) &&
           (!is_exception || (peek(mono, klass, layout->klass.has_references) &&
                              !peek(mono, klass, layout->klass.valuetype)));
}

static bool check_root_domain(struct mono *mono)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    const struct container_layout *containers = &mono->layout.container;
    address_t domain = peek_word(mono, peek_variable(mono, layout->domain.list));
    address_t vtables = peek(mono, domain, layout->domain.vtables);
    uint64_t count = peek(mono, vtables, containers->pointer_array.len);
    address_t first = peek(mono, vtables, containers->pointer_array.pdata);
    for (uint64_t i = 0; i < min_u64(count, SAMPLE_SIZE); i++)
        if (!is_sound_vtable(mono, peek_word(mono, first + i * WORD_SIZE), domain))
            return false;
    address_t code = peek(mono, domain, layout->domain.jit_info_table);
    return count && peek(mono, domain, layout->domain.id) == 0 &&
           is_power(peek_variable(mono, layout->domain.count)) &&
           peek(mono, code, mono->layout.code.jit.chunk_count) - 1 < MAX_PLAUSIBLE_COUNT;
}

// A thread's descriptor starts with a pointer to itself.
static bool is_sound_before_contexts(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t pthread = peek(mono, info, layout->key);
    return pthread && peek_word(mono, pthread) == pthread &&
           peek(mono, info, layout->stack_limit) < peek(mono, info, layout->stack_end);
}

// A thread's record has saved contexts in it, whose size depends on the C library and the compiler.
// These members come after them, and agree with each other only at their true offsets.
static bool is_sound_after_contexts(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t jit_data = peek(mono, info, layout->jit_data);
    address_t handles = peek(mono, info, layout->handle_stack);
    address_t chunk = peek(mono, handles, layout->handles.bottom);
    return jit_data &&
           peek_word(mono, array_element(info, layout->tls, layout->lmf_key)) ==
               jit_data + layout->lmf.head.offset &&
           chunk && peek(mono, handles, layout->handles.top) &&
           peek(mono, chunk, layout->handles.size) <= array_length(layout->handles.elements) &&
           peek(mono, info, layout->in_critical_region) <= 1;
}

// The buffer comes after one more context. Its `next` may be anything for a moment.
static bool has_sound_buffer(struct mono *mono, address_t info)
{
    return is_young_or_null(mono, peek(mono, info, mono->layout.thread.tlab_start)) &&
           is_young_or_null(mono, peek(mono, info, mono->layout.thread.tlab_end));
}

// Some thread may be half way through starting or ending.
static bool check_threads(struct mono *mono)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t info = peek(mono, layout->list.address, layout->head);
    bool is_any_sound = false;
    for (unsigned i = 0; i < MAX_CHECKED_THREADS && (info &= ~(address_t)SGEN_TAG_MASK); i++) {
        if (is_sound_before_contexts(mono, info) && is_sound_after_contexts(mono, info)) {
            if (!has_sound_buffer(mono, info))
                return false;
            is_any_sound = true;
        }
        info = peek(mono, info, layout->next);
    }
    return is_any_sound;
}

static bool check_managed_threads(struct mono *mono)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_list threads = {0};
    mono_read_object_hash_values(mono, peek_variable(mono, layout->managed), &threads);
    bool is_any_sound = false;
    for (size_t i = 0; i < threads.count && !is_any_sound; i++) {
        address_t thread = threads.items[i], pthread = peek(mono, thread, layout->internal.tid);
        is_any_sound = is_instance(mono, thread, "InternalThread") && pthread &&
                       peek_word(mono, pthread) == pthread &&
                       peek(mono, thread, layout->internal.managed_id) - 1 < MAX_PLAUSIBLE_COUNT;
    }
    vector_free(&threads);
    return is_any_sound;
}

static bool check_finalizer_thread(struct mono *mono)
{
    address_t thread = peek_variable(mono, mono->layout.thread.finalizer);
    return !thread || is_instance(mono, thread, "InternalThread");
}

// Whether some precise root has this label, and is marked by `marker`.
static bool has_marked_root(struct mono *mono, const char *label, address_t marker)
{
    const struct root_layout *layout = &mono->layout.root;
    const struct hash_layout *hash = &mono->layout.container.sgen_hash;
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
            text_is(mono, peek(mono, record, layout->label), label);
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
    const struct root_layout *layout = &mono->layout.root;
    return !layout->markers.address || has_marked_root(mono, "GC Handles*", layout->handle_marker);
}

static bool check_thread_marker(struct mono *mono)
{
    const struct root_layout *layout = &mono->layout.root;
    return !layout->markers.address || !layout->context_marker ||
           !has_marked_root(mono, "ThreadStatic Fields", layout->context_marker);
}

static bool check_unwind_programs(struct mono *mono)
{
    const struct code_layout *layout = &mono->layout.code;
    if (!layout->jit.programs.address)
        return true;
    address_t first = peek_word(mono, peek_variable(mono, layout->jit.programs));
    return first && peek(mono, first, layout->jit.program_length) < MAX_SMALL_SIZE;
}

static bool check_aot_modules(struct mono *mono)
{
    const struct code_layout *layout = &mono->layout.code;
    const struct hash_layout *hash = &mono->layout.container.glib_hash;
    address_list entries = {0};
    bool is_sound = mono_read_hash(mono, peek_variable(mono, layout->aot.modules), hash, &entries);
    VECTOR_EACH(entry, &entries)
        is_sound &= peek(mono, peek(mono, *entry, hash->value), layout->aot.assembly) ==
                    peek(mono, *entry, hash->key);
    vector_free(&entries);
    return is_sound;
}

static bool check_monitors(struct mono *mono)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t array = peek_variable(mono, layout->monitor.arrays);
    uint64_t count = array ? peek(mono, array, layout->monitor.count) : MIN_MONITORS;
    return count >= MIN_MONITORS && is_power(count);
}

static bool check_pool(struct mono *mono)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t pool = layout->pool.worker.address;
    return !pool || (peek(mono, pool, layout->pool.limit) <= MAX_PLAUSIBLE_COUNT &&
                     peek(mono, pool, layout->pool.max_working) <= INT16_MAX);
}

static bool check_mutex(struct mono *mono)
{
    const struct collector_layout *layout = &mono->layout.collector;
    uint64_t lock = peek(mono, layout->gc_mutex.address, layout->mutex_lock);
    return lock <= MAX_PLAUSIBLE_COUNT &&
           peek(mono, layout->gc_mutex.address, layout->mutex_owner) <= MAX_PLAUSIBLE_COUNT;
}

// Later ones rely on those before.
static const struct {
    const char *name;
    bool (*passes)(struct mono *mono);
} CHECKS[] = {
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
    {"mono_defaults", check_corlib},
    {"appdomains_list", check_root_domain},
    {"thread_list", check_threads},
    {"threads", check_managed_threads},
    {"gc_thread", check_finalizer_thread},
    {"sgen_roots_hash", check_roots},
    {"user_descriptors", check_markers},
    {"mark_ctx_slots", check_thread_marker},
    {"cached_info", check_unwind_programs},
    {"aot_modules", check_aot_modules},
    {"monitor_allocated", check_monitors},
    {"worker", check_pool},
};

// Of some variables, all that can be known is the range and alignment of their values.
static const char *find_wild_scalar(struct mono *mono)
{
    const struct mono_layout *layout = &mono->layout;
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
        {"mono_threads_suspend_policy_hidden_dont_modify", layout->thread.suspend_policy, 1,
         LAST_SUSPEND_POLICY, 1},
    };
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        int64_t value = (int64_t)peek_variable(mono, scalars[i].variable);
        if (scalars[i].variable.address &&
            (value < scalars[i].least || value > scalars[i].most || value % scalars[i].alignment))
            return scalars[i].name;
    }
    return NULL;
}

const char *mono_find_failed_check(struct mono *mono)
{
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        unsigned failures = 0;
        while (!CHECKS[i].passes(mono)) {
            if (++failures == ATTEMPTS)
                return CHECKS[i].name;
            reader_forget(mono->base.reader);
        }
    }
    return find_wild_scalar(mono);
}

// Two witnesses, so that one misplaced variable cannot pass for a runtime that has not started.
static bool has_started(struct mono *mono)
{
    const struct thread_layout *layout = &mono->layout.thread;
    return peek_variable(mono, layout->managed) || peek_variable(mono, layout->finalizer);
}

static bool confirm(struct mono *mono, struct error *error)
{
    uint64_t faults = fault_count(mono);
    if (!has_started(mono)) {
        return fault_count(mono) == faults
                   ? error_raise(error, ERROR_MONO_NOT_STARTED,
                                 "Mono is loaded, but has not set up its heap yet")
                   : error_raise(error, ERROR_MONO_STATE_UNREADABLE,
                                 "the state of Mono's collector at " ADDRESS_FORMAT
                                 " cannot be read",
                                 mono->base.reader->last_fault);
    }
    for (const char *name; (name = mono_find_failed_check(mono));)
        if (!stripped_mono_distrust(mono->stripped, name) ||
            !stripped_mono_resolve(mono->stripped, &mono->layout, NULL))
            return error_set(error, "by the built-in table, %s makes no sense", name);
    return true;
}

bool mono_confirm_layout(struct mono *mono, struct error *error)
{
    if (mono->stripped && !mono->is_layout_confirmed) {
        uint64_t faults = fault_count(mono);
        mono->is_layout_confirmed = confirm(mono, error);
        mono->base.reader->faults = faults;
        reader_forget(mono->base.reader);
    }
    return !mono->stripped || mono->is_layout_confirmed;
}
