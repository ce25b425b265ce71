#include "inspector/decoder/mono/metadata/root_names.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/assemblies.h"
#include "inspector/decoder/mono/metadata/fields.h"
#include "inspector/decoder/mono/metadata/statics.h"
#include "support/sort.h"

typedef VECTOR(struct placed_field) static_list;

// Ordinary statics are in chunk 0 of a storage of their own.
static uint64_t position_of(enum root_storage storage, uint32_t chunk, uint32_t offset)
{
    return (uint64_t)storage << 40 | (uint64_t)chunk << 32 | offset;
}

static uint64_t unpack_position(uint64_t packed)
{
    return position_of(
        packed >> PACKED_CONTEXT_SHIFT & 1 ? STORAGE_CONTEXT_STATICS : STORAGE_THREAD_STATICS,
        packed & PACKED_CHUNK_MASK, packed >> PACKED_OFFSET_SHIFT & PACKED_OFFSET_MASK);
}

static bool copy_special_statics(struct mono *mono, address_t domain, struct root_namer *namer)
{
    const struct hash_layout *hash = &mono->layout.container.glib_hash;
    address_t table = peek(mono, domain, mono->layout.metadata.domain.special_static_fields);
    address_list entries = {0};
    bool is_whole = mono_read_hash(mono, table, hash, &entries);
    VECTOR_EACH(entry, &entries)
        vector_push(&namer->special_statics,
                    (struct placed_field){unpack_position(peek(mono, *entry, hash->value)),
                                          peek(mono, *entry, hash->key)});
    vector_free(&entries);
    return is_whole;
}

void mono_copy_static_tables(struct mono *mono, struct heap *heap, struct root_namer *namer)
{
    address_list domains = {0};
    bool is_whole = mono_read_domains(mono, &domains);
    for (size_t i = 0; is_whole && i < domains.count; i++) {
        is_whole = mono_list_vtables(mono, domains.items[i], &namer->vtables) &&
                   copy_special_statics(mono, domains.items[i], namer) &&
                   namer->vtables.count + namer->special_statics.count <= MAX_LIST_LENGTH;
    }
    require_whole(heap, is_whole, "tables of static fields");
    vector_free(&domains);
}

static void map_static_blocks(struct mono *mono, const address_list *vtables, struct map *classes)
{
    VECTOR_EACH(vtable, vtables) {
        address_t block = mono_static_block(mono, *vtable);
        if (block)
            *map_at(classes, block) = peek(mono, *vtable, mono->layout.object.vtable.klass);
    }
}

static void list_statics(struct mono *mono, address_t klass, static_list *statics)
{
    address_list fields = {0};
    mono_list_static_fields(mono, klass, &fields);
    VECTOR_EACH(field, &fields) {
        uint32_t offset = peek(mono, *field, mono->layout.metadata.field.offset);
        vector_push(statics,
                    (struct placed_field){position_of(STORAGE_STATICS, 0, offset), *field});
    }
    vector_sort(statics, compare_leading_address);
    vector_free(&fields);
}

// `names` holds the names made so far from these `statics`, by position.
static void name_slots(struct mono *mono, struct heap *heap, const struct root_group *group,
                       const struct placed_field *statics, size_t count, struct map *names)
{
    uint64_t chunk_start = position_of(group->storage, group->chunk, 0);
    for (size_t i = group->first; count && i < group->end; i++) {
        struct root *root = &heap->roots.items[i];
        uint64_t position = chunk_start + (uint32_t)(root->slot - group->start);
        size_t before = count_starting_by(statics, count, sizeof *statics, position);
        if (!before || statics[before - 1].position < chunk_start)
            continue;
        const struct placed_field *owner = &statics[before - 1];
        if (!map_find(names, position))
            map_put_pointer(
                names, position,
                mono_static_slot_name(mono, heap, owner->field, position - owner->position));
        root->name = map_get_pointer(names, position);
        root->assembly = mono_program_assembly_of(
            mono, heap, peek(mono, owner->field, mono->layout.metadata.field.parent));
        // Where the collector scans every word, only the field tells a reference from a number.
        if (root->is_conservative && mono->collector->scans_statics_blindly)
            root->is_conservative = root->is_undeclared =
                !mono_field_has_reference_at(mono, owner->field, position - owner->position);
    }
}

static void name_class_statics(struct mono *mono, struct heap *heap, const struct root_group *group,
                               address_t klass)
{
    static_list statics = {0};
    struct map names = {0};
    list_statics(mono, klass, &statics);
    name_slots(mono, heap, group, statics.items, statics.count, &names);
    map_free(&names);
    vector_free(&statics);
}

static void label_the_rest(struct mono *mono, struct heap *heap, const struct root_group *group)
{
    const char *label = group->name;
    for (size_t i = group->first; i < group->end; i++) {
        if (heap->roots.items[i].name)
            continue;
        if (!label)
            label = decoder_read_name(&mono->base, heap, group->label);
        if (!label || !*label)
            label = arena_format(&heap->arena, "range at " ADDRESS_FORMAT, group->start);
        heap->roots.items[i].name = label;
    }
}

static void classify(struct heap *heap, struct root_group *group, bool is_static)
{
    group->storage = is_static ? STORAGE_STATICS : STORAGE_OTHER;
    for (size_t i = group->first; is_static && i < group->end; i++)
        heap->roots.items[i].kind = ROOT_STATIC;
}

void mono_name_roots(struct mono *mono, struct heap *heap, struct root_namer *namer)
{
    struct map classes = {0}, special_names = {0};
    map_static_blocks(mono, &namer->vtables, &classes);
    vector_sort(&namer->special_statics, compare_leading_address);
    VECTOR_EACH(group, &namer->groups) {
        const uint64_t *klass = map_find(&classes, group->start);
        if (group->storage == STORAGE_UNKNOWN)
            classify(heap, group, klass);
        if (group->storage == STORAGE_STATICS && klass)
            name_class_statics(mono, heap, group, *klass);
        else if (group->storage != STORAGE_OTHER)
            name_slots(mono, heap, group, namer->special_statics.items,
                       namer->special_statics.count, &special_names);
        label_the_rest(mono, heap, group);
    }
    map_free(&special_names);
    map_free(&classes);
}

void mono_root_namer_clear(struct root_namer *namer)
{
    vector_free(&namer->groups);
    vector_free(&namer->vtables);
    vector_free(&namer->special_statics);
}
