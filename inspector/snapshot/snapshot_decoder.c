#include "inspector/snapshot/snapshot_decoder.h"

#include "inspector/access/core/checksums.h"
#include "inspector/snapshot/validate.h"

struct snapshot_decoder {
    struct decoder base;
    struct saved_heap saved;
    struct map type_by_key;
};

static struct snapshot_decoder *snapshot_of(struct decoder *decoder)
{
    return (struct snapshot_decoder *)decoder;
}

static const struct heap_type *saved_type(struct decoder *decoder, address_t key)
{
    return map_get_pointer(&snapshot_of(decoder)->type_by_key, key);
}

static void destroy(struct decoder *decoder)
{
    struct snapshot_decoder *self = snapshot_of(decoder);
    saved_heap_free(&self->saved);
    map_free(&self->type_by_key);
    free(self);
}

static enum stop_quality classify_stop(struct decoder *decoder)
{
    return snapshot_of(decoder)->saved.quality;
}

static void read_ancestry(struct decoder *decoder, struct heap *heap, struct heap_type *type)
{
    (void)heap;
    const struct heap_type *saved = saved_type(decoder, type->key);
    type->bases = saved->bases;
    type->base_count = saved->base_count;
    type->assembly = saved->assembly;
    type->domain = saved->domain;
}

static const struct class_operations class_operations = {.read_ancestry = read_ancestry};

static bool read_spaces(struct decoder *decoder, struct heap *heap, struct error *error)
{
    heap->class_operations = &class_operations;
    return note_decode_heap(&snapshot_of(decoder)->saved, heap, error);
}

// Nothing waits on a snapshot, so read_spaces has read every part.
static void read_parts(struct decoder *decoder, struct heap *heap)
{
    (void)decoder;
    (void)heap;
}

static bool read_layout(struct decoder *decoder, struct heap *heap, address_t key,
                        struct type_layout *layout)
{
    (void)heap;
    const struct heap_type *type = saved_type(decoder, key);
    if (type)
        *layout = type->layout;
    return type;
}

static const char *read_name(struct decoder *decoder, struct heap *heap, address_t key)
{
    (void)heap;
    return saved_type(decoder, key)->name;
}

static void read_fields(struct decoder *decoder, struct heap *heap, struct heap_type *type)
{
    (void)heap;
    const struct heap_type *saved = saved_type(decoder, type->key);
    type->fields = saved->fields;
    type->field_count = saved->field_count;
    type->element = saved->element;
}

static address_t pinning_done_function(struct decoder *decoder)
{
    (void)decoder;
    return 0;
}

static const struct decoder_operations operations = {
    .destroy = destroy,
    .classify_stop = classify_stop,
    .read_spaces = read_spaces,
    .read_block = block_read_header,
    .read_parts = read_parts,
    .read_layout = read_layout,
    .read_name = read_name,
    .read_fields = read_fields,
    .pinning_done_function = pinning_done_function,
};

// A core may stand for memory that it does not hold: mapped files, and pages never touched. In a
// snapshot that could only make a walk take longer than the file's size warrants.
static bool check_segments(struct target *target, struct error *error)
{
    VECTOR_EACH(mapping, target_mappings(target)) {
        address_t last = mapping->range.end - 1;
        uint8_t byte = 0;
        if (mapping->path ||
            (!target_view(target, last, 1) && target_read_touched(target, last, &byte, 1)))
            return snapshot_fail(error, "its segment at " ADDRESS_FORMAT " lacks its bytes",
                                 mapping->range.start);
    }
    return true;
}

// They are used whatever the version says, since it may be what is damaged.
static bool use_checksums(struct decoder *decoder, struct bytes note, struct error *error)
{
    struct bytes sums = {0};
    sums.data = target_note(decoder->target, SNAPSHOT_NOTE_OWNER, CHECKSUM_NOTE_TYPE, &sums.size);
    decoder->has_checksums = sums.data;
    if (sums.data)
        return target_use_checksums(decoder->target, sums) ||
               snapshot_fail(error, "its headers and note do not match their checksum");
    uint32_t version = note.size < sizeof version ? 0 : load_u32(note.data);
    // note_decode refuses a newer version by name.
    return version < FIRST_VERSION_WITH_CHECKSUMS || version > SNAPSHOT_VERSION ||
           snapshot_fail(error, "it has lost its checksums");
}

struct decoder *snapshot_decoder_create(const struct decoder *base, struct error *error)
{
    struct bytes note = {0};
    note.data = target_note(base->target, SNAPSHOT_NOTE_OWNER, SNAPSHOT_NOTE_TYPE, &note.size);
    if (!note.data)
        return NULL;
    struct snapshot_decoder *self = memory_new(1, sizeof *self);
    self->base = *base;
    self->base.operations = &operations;
    self->base.is_snapshot = true;
    // The segments come first, since looking at each would otherwise check a chunk of it.
    if (!check_segments(base->target, error) || !use_checksums(&self->base, note, error) ||
        !note_decode(note, &self->saved, error)) {
        destroy(&self->base);
        return NULL;
    }
    VECTOR_EACH(type, &self->saved.types)
        map_put_pointer(&self->type_by_key, type->key, type);
    return &self->base;
}
