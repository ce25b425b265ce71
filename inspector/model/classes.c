// Names and classes, asked of the decoder when they are first needed.
#include "inspector/model/decoder.h"

void heap_name_parts(struct heap *heap)
{
    if (!heap->has_named_parts && heap->decoder->operations->name_parts)
        heap->decoder->operations->name_parts(heap->decoder, heap);
    heap->has_named_parts = true;
}

void heap_list_loaded_classes(struct heap *heap)
{
    const struct class_operations *operations = heap->class_operations;
    if (!heap->loaded_classes.count && operations && operations->read_loaded_classes)
        operations->read_loaded_classes(heap->decoder, heap);
}

void heap_list_defined_classes(struct heap *heap)
{
    const struct class_operations *operations = heap->class_operations;
    if (!heap->defined_classes.count && operations && operations->read_defined_classes)
        operations->read_defined_classes(heap->decoder, heap);
}

void heap_list_program_assemblies(struct heap *heap)
{
    const struct class_operations *operations = heap->class_operations;
    if (!heap->program_assemblies.count && operations && operations->read_program_assemblies)
        operations->read_program_assemblies(heap->decoder, heap);
}

void heap_list_sync_calls(struct heap *heap)
{
    const struct class_operations *operations = heap->class_operations;
    if (!heap->has_listed_sync_calls && operations && operations->read_sync_calls)
        operations->read_sync_calls(heap->decoder, heap);
    heap->has_listed_sync_calls = true;
}

const char *heap_name_statics(struct heap *heap, struct class_statics *statics)
{
    if (!statics->class_name)
        statics->class_name =
            heap->decoder->operations->read_name(heap->decoder, heap, statics->key);
    return statics->class_name;
}

void heap_describe_statics(struct heap *heap, struct class_statics *statics)
{
    heap_name_statics(heap, statics);
    if (!statics->type)
        heap->class_operations->read_static_fields(heap->decoder, heap, statics);
}

static uint64_t native_key(const struct native_name *native)
{
    const uint64_t parts[] = {native->address, native->kind, native->receiver};
    return hash_bytes(parts, sizeof parts);
}

static const char *name_of(struct heap *heap, struct native_name wanted)
{
    // A snapshot brings the list along, without the map.
    for (; heap->native_names_mapped < heap->native_names.count; heap->native_names_mapped++) {
        const struct native_name *known = &heap->native_names.items[heap->native_names_mapped];
        map_put_pointer(&heap->native_name_by_key, native_key(known), known->name);
    }
    const struct class_operations *operations = heap->class_operations;
    uint64_t key = native_key(&wanted);
    if (map_find(&heap->native_name_by_key, key) || !wanted.address || !operations)
        return map_get_pointer(&heap->native_name_by_key, key);
    if (wanted.receiver && operations->read_override_name)
        wanted.name =
            operations->read_override_name(heap->decoder, heap, wanted.address, wanted.receiver);
    else if (!wanted.receiver && operations->read_native_name)
        wanted.name =
            operations->read_native_name(heap->decoder, heap, wanted.kind, wanted.address);
    if (wanted.name)
        vector_push(&heap->native_names, wanted);
    map_put_pointer(&heap->native_name_by_key, key, wanted.name);
    return wanted.name;
}

const char *heap_native_name(struct heap *heap, enum native_kind kind, address_t address)
{
    return name_of(heap, (struct native_name){.address = address, .kind = kind});
}

const char *heap_override_name(struct heap *heap, address_t method, address_t receiver)
{
    return name_of(heap, (struct native_name){method, NATIVE_METHOD, .receiver = receiver});
}
