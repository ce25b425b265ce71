// Everything required here is in layout version 1. Cores of that version must keep opening, so
// whatever a later libtenure adds is optional here, or else is in language_layout.c.
#include "inspector/decoder/tenure/layout.h"

#include <stdio.h>

static const struct {
    const char *name, *path;
} counters[TENURE_COUNTERS] = {
    {"minor_collections", "stats.minor_collections"},
    {"major_collections", "stats.major_collections"},
    {"concurrent_collections", "stats.concurrent_collections"},
    {"total_pause_ns", "stats.total_pause_ns"},
    {"longest_pause_ns", "stats.longest_pause_ns"},
    {"last_pause_ns", "stats.last_pause_ns"},
    {"blocks_allocated", "stats.blocks_allocated"},
    {"blocks_freed", "stats.blocks_freed"},
    {"blocks_lazily_swept", "stats.blocks_lazily_swept"},
    {"objects_evacuated", "stats.objects_evacuated"},
    {"objects_pinned", "stats.objects_pinned"},
    {"tenured_bytes", "stats.bytes_tenured"},
    {"degraded_bytes", "stats.bytes_degraded"},
    {"finalizers_run", "stats.finalizers_run"},
};

static const struct {
    const char *enumerator;
    struct value_type type;
} value_types[TENURE_VALUE_TYPES] = {
    {"TENURE_REFERENCE", {.kind = VALUE_REFERENCE, .name = "reference"}},
    {"TENURE_INT8", {.kind = VALUE_SIGNED, .name = "int8", .size = 1}},
    {"TENURE_INT16", {.kind = VALUE_SIGNED, .name = "int16", .size = 2}},
    {"TENURE_INT32", {.kind = VALUE_SIGNED, .name = "int32", .size = 4}},
    {"TENURE_INT64", {.kind = VALUE_SIGNED, .name = "int64", .size = 8}},
    {"TENURE_UINT8", {.kind = VALUE_UNSIGNED, .name = "uint8", .size = 1}},
    {"TENURE_UINT16", {.kind = VALUE_UNSIGNED, .name = "uint16", .size = 2}},
    {"TENURE_UINT32", {.kind = VALUE_UNSIGNED, .name = "uint32", .size = 4}},
    {"TENURE_UINT64", {.kind = VALUE_UNSIGNED, .name = "uint64", .size = 8}},
    {"TENURE_FLOAT", {.kind = VALUE_FLOAT, .name = "float", .size = 4}},
    {"TENURE_DOUBLE", {.kind = VALUE_FLOAT, .name = "double", .size = 8}},
    {"TENURE_BOOL", {.kind = VALUE_BOOLEAN, .name = "bool", .size = 1}},
    {"TENURE_POINTER", {.kind = VALUE_POINTER, .name = "pointer", .size = 8}},
    {"TENURE_UTF8", {.kind = VALUE_CHARACTER, .name = "utf8", .size = 1}},
};

static const struct {
    const char *enumerator;
    enum trace_kind kind;
} trace_kinds[TENURE_TRACE_KINDS] = {
    {"TENURE_TRACE_ALLOCATED", TRACE_ALLOCATED}, {"TENURE_TRACE_PINNED", TRACE_PINNED},
    {"TENURE_TRACE_MOVED", TRACE_MOVED},         {"TENURE_TRACE_TENURED", TRACE_PROMOTED},
    {"TENURE_TRACE_EVACUATED", TRACE_MOVED},     {"TENURE_TRACE_DIED", TRACE_DIED},
};

static struct member heap_member(struct resolver *resolver, const char *path)
{
    return resolve_member(resolver, "tenure_heap", path);
}

static struct member inner_member(struct resolver *resolver, const char *type, const char *outer,
                                  const char *inner)
{
    char path[128];
    snprintf(path, sizeof path, "%s.%s", outer, inner);
    return resolve_member(resolver, type, path);
}

// `row_type` is NULL for a table of words.
static struct table_layout resolve_table(struct resolver *resolver, const char *type,
                                         const char *path, const char *row_type,
                                         const char *contents)
{
    return (struct table_layout){
        .items = inner_member(resolver, type, path, "items"),
        .count = inner_member(resolver, type, path, "count"),
        .capacity = inner_member(resolver, type, path, "capacity"),
        .row_size = row_type ? resolve_size(resolver, row_type) : sizeof(address_t),
        .contents = contents,
    };
}

struct table_layout tenure_heap_table(struct resolver *resolver, const char *path,
                                      const char *row_type, const char *contents)
{
    return resolve_table(resolver, "tenure_heap", path, row_type, contents);
}

static struct extent_layout resolve_extent(struct resolver *resolver, const char *path)
{
    return (struct extent_layout){
        .start = inner_member(resolver, "tenure_heap", path, "start"),
        .end = inner_member(resolver, "tenure_heap", path, "end"),
        .committed = inner_member(resolver, "tenure_heap", path, "committed_bytes"),
    };
}

struct list_layout tenure_descriptor_list(struct resolver *resolver, const char *items,
                                          const char *count)
{
    return (struct list_layout){resolve_member(resolver, "tenure_descriptor", items),
                                resolve_member(resolver, "tenure_descriptor", count)};
}

static uint32_t state_bit(struct resolver *resolver, const char *state)
{
    return UINT32_C(1) << (resolve_enumerator(resolver, state) & 31);
}

static void resolve_constants(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->constants.class_mask = heap_member(resolver, "layout.class_mask");
    layout->constants.forwarded_bit = heap_member(resolver, "layout.forwarded_bit");
    layout->constants.length_offset = heap_member(resolver, "layout.length_offset");
    layout->constants.max_small_size = heap_member(resolver, "layout.max_small_size");
    layout->constants.block_size = heap_member(resolver, "layout.block_size");
    layout->constants.first_slot_offset = heap_member(resolver, "layout.first_slot_offset");
    layout->constants.card_shift = heap_member(resolver, "layout.card_shift");
    layout->constants.reference_shift = heap_member(resolver, "layout.reference_shift");
}

static void resolve_status(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->heap.release = heap_member(resolver, "release");
    layout->heap.phase = heap_member(resolver, "phase");
    layout->heap.busy = heap_member(resolver, "busy");
    layout->heap.limit = heap_member(resolver, "?max_heap_size");
    layout->heap.concurrent = heap_member(resolver, "concurrent");
    layout->heap.evacuation = heap_member(resolver, "evacuation");
    layout->heap.compressed = heap_member(resolver, "compressed");
    layout->heap.reference_base = heap_member(resolver, "reference_base");
    layout->heap.collection = heap_member(resolver, "collection");
    layout->heap.generation = heap_member(resolver, "generation");
    layout->stop.state = resolve_variable(resolver, "?tenure_inline_state");
    layout->stop.is_requested = resolve_member(resolver, "?$tenure_inline_state", "stop_requested");
    layout->stop.waited = heap_member(resolver, "?stop_waited_ms");
    layout->mutator.blocking = resolve_enumerator(resolver, "TENURE_THREAD_BLOCKING");
    layout->heap.uninitialized = resolve_enumerator(resolver, "TENURE_PHASE_UNINITIALIZED");
    layout->heap.marking = resolve_enumerator(resolver, "TENURE_PHASE_MARKING");
    layout->heap.pause = resolve_enumerator(resolver, "TENURE_PHASE_PAUSE");
    layout->heap.pin_queue = tenure_heap_table(resolver, "pin_queue", NULL, "pinned objects");
    layout->heap.pin_queue_overflowed = heap_member(resolver, "?pin_queue_overflowed");
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        layout->counters[i] =
            (struct counter_layout){counters[i].name, heap_member(resolver, counters[i].path)};
    layout->pretenured_bytes = heap_member(resolver, "?stats.bytes_pretenured");
}

static void resolve_spaces(struct tenure_layout *layout, struct resolver *resolver)
{
    if (heap_member(resolver, "?nursery.cemented.count").size)
        layout->nursery.cemented =
            tenure_heap_table(resolver, "nursery.cemented", NULL, "cemented objects");
    layout->nursery.start = heap_member(resolver, "nursery.start");
    layout->nursery.end = heap_member(resolver, "nursery.end");
    layout->nursery.filler = heap_member(resolver, "nursery.filler");
    layout->nursery.min_fragment_size = heap_member(resolver, "nursery.min_fragment_size");
    layout->nursery.degraded = heap_member(resolver, "nursery.degraded");
    layout->nursery.fragments =
        tenure_heap_table(resolver, "nursery.fragments", "tenure_range", "nursery fragments");
    layout->heap.major = resolve_extent(resolver, "major.extent");
    layout->heap.large = resolve_extent(resolver, "large.extent");
    layout->heap.classes = tenure_heap_table(resolver, "classes", NULL, "classes");
    layout->heap.blocks = tenure_heap_table(resolver, "major.blocks", NULL, "blocks");
    layout->heap.large_objects =
        tenure_heap_table(resolver, "large.objects", "tenure_large_object", "large objects");
    layout->heap.card_bytes = heap_member(resolver, "cards.bytes");
    layout->heap.partial_card_bytes = heap_member(resolver, "?cards.partial_bytes");
    layout->heap.card_origin = heap_member(resolver, "cards.origin");
    layout->heap.card_mask = heap_member(resolver, "cards.mask");
    layout->heap.mappings = heap_member(resolver, "mappings");
    layout->range.start = resolve_member(resolver, "tenure_range", "start");
    layout->range.end = resolve_member(resolver, "tenure_range", "end");
    layout->large.object = resolve_member(resolver, "tenure_large_object", "object");
    layout->large.size = resolve_member(resolver, "tenure_large_object", "size");
    layout->large.mod_union = resolve_member(resolver, "tenure_large_object", "mod_union");
}

static void resolve_blocks(struct tenure_layout *layout, struct resolver *resolver)
{
    struct block_format *format = &layout->block_format;
    format->slot_size = resolve_member(resolver, "tenure_block", "slot_size");
    format->state = resolve_member(resolver, "tenure_block", "state");
    format->free_list = resolve_member(resolver, "tenure_block", "free_list");
    format->pinned = resolve_member(resolver, "tenure_block", "pinned");
    format->has_references = resolve_member(resolver, "tenure_block", "has_references");
    format->has_pinned = resolve_member(resolver, "tenure_block", "has_pinned");
    format->is_to_space = resolve_member(resolver, "tenure_block", "is_to_space");
    format->marks_offset = resolve_member(resolver, "tenure_block", "marks").offset;
    // Sweeping leaves the marks alone, so they decide until the block is swept.
    format->unswept_states = state_bit(resolver, "TENURE_BLOCK_NEEDS_SWEEPING") |
                             state_bit(resolver, "TENURE_BLOCK_SWEEPING");
    layout->block_mod_union = resolve_member(resolver, "tenure_block", "mod_union");
}

static void resolve_types(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->descriptor.header = resolve_member(resolver, "tenure_descriptor", "api.header");
    layout->descriptor.name = resolve_member(resolver, "tenure_descriptor", "api.name");
    layout->descriptor.base_size = resolve_member(resolver, "tenure_descriptor", "api.base_size");
    layout->descriptor.element_size =
        resolve_member(resolver, "tenure_descriptor", "api.element_size");
    layout->descriptor.element_type = resolve_member(resolver, "tenure_descriptor", "element_type");
    layout->descriptor.references =
        tenure_descriptor_list(resolver, "reference_offsets", "reference_count");
    layout->descriptor.element_references =
        tenure_descriptor_list(resolver, "element_reference_offsets", "element_reference_count");
    layout->descriptor.fields = tenure_descriptor_list(resolver, "fields", "field_count");
    layout->descriptor.element_fields =
        tenure_descriptor_list(resolver, "element_fields", "element_field_count");
    layout->field.name = resolve_member(resolver, "tenure_field_info", "name");
    layout->field.type = resolve_member(resolver, "tenure_field_info", "type");
    layout->field.offset = resolve_member(resolver, "tenure_field_info", "offset");
    layout->field.size = resolve_size(resolver, "tenure_field_info");
    layout->utf8_code = resolve_enumerator(resolver, "TENURE_UTF8");
    layout->struct_code = resolve_enumerator(resolver, "TENURE_STRUCT");
    for (size_t i = 0; i < COUNT_OF(value_types); i++)
        layout->value_types[i] = (struct value_layout){
            resolve_enumerator(resolver, value_types[i].enumerator), value_types[i].type};
}

static void resolve_threads(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->heap.threads = heap_member(resolver, "threads");
    layout->heap.finalizer_thread = heap_member(resolver, "finalizers.thread");
    layout->mutator.next = resolve_member(resolver, "tenure_mutator", "next");
    layout->mutator.tid = resolve_member(resolver, "tenure_mutator", "tid");
    layout->mutator.pthread = resolve_member(resolver, "tenure_mutator", "pthread");
    layout->mutator.name = resolve_member(resolver, "tenure_mutator", "name");
    layout->mutator.tlab_start = resolve_member(resolver, "tenure_mutator", "tlab_start");
    layout->mutator.tlab_next = resolve_member(resolver, "tenure_mutator", "api.next");
    layout->mutator.tlab_end = resolve_member(resolver, "tenure_mutator", "tlab_end");
    layout->mutator.stack_start = resolve_member(resolver, "tenure_mutator", "stack_start");
    layout->mutator.stack_end = resolve_member(resolver, "tenure_mutator", "stack_end");
    layout->mutator.state = resolve_member(resolver, "tenure_mutator", "state");
    layout->mutator.stack_pointer = resolve_member(resolver, "tenure_mutator", "stack_pointer");
    layout->mutator.saved_registers = resolve_member(resolver, "tenure_mutator", "saved_registers");
    layout->mutator.finalizing = resolve_member(resolver, "tenure_mutator", "finalizing");
    layout->mutator.frames = resolve_member(resolver, "tenure_mutator", "frames");
    layout->mutator.frame_count = resolve_member(resolver, "tenure_mutator", "frame_count");
    layout->mutator.frames_dropped = resolve_member(resolver, "tenure_mutator", "frames_dropped");
    layout->mutator.running = resolve_enumerator(resolver, "TENURE_THREAD_RUNNING");
    layout->frame.method = resolve_member(resolver, "tenure_frame", "method");
    layout->frame.compiling = resolve_member(resolver, "tenure_frame", "compiling");
    layout->frame.size = resolve_size(resolver, "tenure_frame");
}

static void resolve_roots(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->heap.roots = tenure_heap_table(resolver, "roots", "tenure_root", "roots");
    layout->root.name = resolve_member(resolver, "tenure_root", "name");
    layout->root.kind = resolve_member(resolver, "tenure_root", "kind");
    layout->root.start = resolve_member(resolver, "tenure_root", "start");
    layout->root.words = resolve_member(resolver, "tenure_root", "words");
    layout->root.global = resolve_enumerator(resolver, "TENURE_ROOT_GLOBAL");
    layout->root.conservative = resolve_enumerator(resolver, "TENURE_ROOT_CONSERVATIVE");
    layout->heap.handles = heap_member(resolver, "handles");
    layout->handles.slots = resolve_table(resolver, "tenure_handles", "slots", NULL, "handles");
    layout->handles.strong = resolve_enumerator(resolver, "TENURE_STRONG");
    layout->handles.weak = resolve_enumerator(resolver, "TENURE_WEAK");
    layout->handles.pinned = resolve_enumerator(resolver, "TENURE_PINNED");
    layout->heap.registered_finalizers =
        tenure_heap_table(resolver, "finalizers.registered", "tenure_finalizable", "finalizers");
    layout->heap.ready_finalizers =
        tenure_heap_table(resolver, "finalizers.ready", "tenure_finalizable", "ready finalizers");
    layout->finalizable_object = resolve_member(resolver, "tenure_finalizable", "object");
}

static void resolve_promotions(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->records.promotions_enabled = heap_member(resolver, "records.promotions_enabled");
    layout->records.promotions_dropped = heap_member(resolver, "records.promotions_dropped");
    layout->records.sums_dropped = heap_member(resolver, "records.promotion_sums_dropped");
    layout->records.promotions =
        tenure_heap_table(resolver, "records.promotions", "tenure_promotion", "promotions");
    layout->records.sums = tenure_heap_table(resolver, "records.promotion_sums",
                                             "tenure_promotion_sum", "promotion sums");
    layout->promotion.descriptor = resolve_member(resolver, "tenure_promotion", "descriptor");
    layout->promotion.collection = resolve_member(resolver, "tenure_promotion", "collection");
    layout->promotion.size = resolve_member(resolver, "tenure_promotion", "size");
    layout->promotion.age = resolve_member(resolver, "tenure_promotion", "age");
    layout->promotion.tenured = resolve_member(resolver, "tenure_promotion", "tenured");
    layout->promotion.placement = resolve_member(resolver, "tenure_promotion", "placement");
    layout->promotion.plab_size = resolve_member(resolver, "tenure_promotion", "plab_size");
    layout->promotion.in_new_plab = resolve_enumerator(resolver, "TENURE_IN_NEW_PLAB");
    layout->promotion.outside_plab = resolve_enumerator(resolver, "TENURE_OUTSIDE_PLAB");
    layout->sum.descriptor = resolve_member(resolver, "tenure_promotion_sum", "descriptor");
    layout->sum.age = resolve_member(resolver, "tenure_promotion_sum", "age");
    layout->sum.tenured = resolve_member(resolver, "tenure_promotion_sum", "tenured");
    layout->sum.objects = resolve_member(resolver, "tenure_promotion_sum", "objects");
    layout->sum.bytes = resolve_member(resolver, "tenure_promotion_sum", "bytes");
    layout->sum.new_plabs = resolve_member(resolver, "tenure_promotion_sum", "new_plabs");
    layout->sum.new_plab_bytes = resolve_member(resolver, "tenure_promotion_sum", "new_plab_bytes");
    layout->sum.outside_plab = resolve_member(resolver, "tenure_promotion_sum", "outside_plab");
}

static void resolve_sites(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->records.sites_enabled = heap_member(resolver, "records.sites_enabled");
    layout->records.sites_dropped = heap_member(resolver, "records.sites_dropped");
    layout->records.sites =
        tenure_heap_table(resolver, "records.sites", "tenure_site", "allocation sites");
    layout->records.methods = tenure_heap_table(resolver, "records.methods", NULL, "methods");
    layout->site.descriptor = resolve_member(resolver, "tenure_site", "descriptor");
    layout->site.method = resolve_member(resolver, "tenure_site", "method");
    layout->site.compiling = resolve_member(resolver, "tenure_site", "compiling");
    layout->site.objects = resolve_member(resolver, "tenure_site", "objects");
    layout->site.bytes = resolve_member(resolver, "tenure_site", "bytes");
    layout->method.name = resolve_member(resolver, "tenure_method", "name");
    layout->method.calls = resolve_member(resolver, "tenure_method", "calls");
    layout->method.compilations = resolve_member(resolver, "tenure_method", "compilations");
    layout->method.compile_ns = resolve_member(resolver, "tenure_method", "compile_ns");
}

static void resolve_traces(struct tenure_layout *layout, struct resolver *resolver)
{
    layout->records.trace_enabled = heap_member(resolver, "records.trace_enabled");
    layout->records.traced_dropped = heap_member(resolver, "records.traced_dropped");
    layout->records.traced =
        tenure_heap_table(resolver, "records.traced", "tenure_traced", "traced objects");
    layout->traced.number = resolve_member(resolver, "tenure_traced", "number");
    layout->traced.descriptor = resolve_member(resolver, "tenure_traced", "descriptor");
    layout->traced.died_in = resolve_member(resolver, "tenure_traced", "died_in");
    layout->traced.events = resolve_member(resolver, "tenure_traced", "events");
    layout->traced.event_count = resolve_member(resolver, "tenure_traced", "event_count");
    layout->traced.events_dropped = resolve_member(resolver, "tenure_traced", "events_dropped");
    layout->traced.referrers = resolve_member(resolver, "tenure_traced", "referrers");
    layout->traced.referrer_count = resolve_member(resolver, "tenure_traced", "referrer_count");
    layout->traced.referrers_dropped =
        resolve_member(resolver, "tenure_traced", "referrers_dropped");
    layout->event.kind = resolve_member(resolver, "tenure_trace_event", "kind");
    layout->event.address = resolve_member(resolver, "tenure_trace_event", "address");
    layout->event.collection = resolve_member(resolver, "tenure_trace_event", "collection");
    layout->referrer.address = resolve_member(resolver, "tenure_trace_referrer", "address");
    layout->referrer.descriptor = resolve_member(resolver, "tenure_trace_referrer", "descriptor");
    layout->referrer.offset = resolve_member(resolver, "tenure_trace_referrer", "offset");
    for (size_t i = 0; i < COUNT_OF(trace_kinds); i++)
        layout->event.kinds[i] = (struct trace_kind_layout){
            resolve_enumerator(resolver, trace_kinds[i].enumerator), trace_kinds[i].kind};
}

bool tenure_layout_resolve(struct tenure_layout *layout, struct module *module, struct error *error)
{
    struct resolver resolver = {.module = module};
    resolve_constants(layout, &resolver);
    resolve_status(layout, &resolver);
    resolve_spaces(layout, &resolver);
    resolve_blocks(layout, &resolver);
    resolve_types(layout, &resolver);
    resolve_threads(layout, &resolver);
    resolve_roots(layout, &resolver);
    resolve_promotions(layout, &resolver);
    resolve_sites(layout, &resolver);
    resolve_traces(layout, &resolver);
    return resolver_finish(&resolver, error);
}
