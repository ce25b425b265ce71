#include "inspector/decoder/mono/metadata/statics.h"

#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/classes.h"

enum {
    // Of all blocks together, so that damaged sizes cannot use up our memory.
    MAX_STATIC_BYTES = 256 << 20,
    MAX_THREAD_STATIC_SIZE = 1 << 20,
};

// The block's address follows the method slots of the vtable.
address_t mono_static_block(struct mono *mono, address_t vtable)
{
    const struct mono_layout *layout = &mono->layout;
    if (!peek(mono, vtable, layout->object.vtable.has_static_fields))
        return 0;
    address_t klass = peek(mono, vtable, layout->object.vtable.klass);
    uint64_t slots = peek(mono, klass, layout->metadata.klass.vtable_size);
    return peek_word(mono, array_element(vtable, layout->object.vtable.slots, slots));
}

static bool are_zeros(const uint64_t *words, uint32_t count)
{
    while (count && !words[count - 1])
        count--;
    return !count;
}

static bool copy_block(struct mono *mono, struct heap *heap, struct class_statics statics,
                       uint64_t *total)
{
    address_t block = mono_static_block(mono, statics.key);
    if (!block)
        return true;
    address_t klass = peek(mono, statics.key, mono->layout.object.vtable.klass);
    uint32_t size = peek(mono, klass, mono->layout.metadata.klass.static_size);
    *total += size;
    if (*total > MAX_STATIC_BYTES || !mono_is_class(mono, klass))
        return false;
    statics.word_count = align_up(size, WORD_SIZE) / WORD_SIZE;
    uint64_t *words = arena_new(&heap->arena, statics.word_count, sizeof *words);
    statics.words = words;
    if (!reader_bytes(mono->base.reader, block, words, size))
        return false;
    if (!peek(mono, statics.key, mono->layout.object.vtable.initialized) &&
        peek(mono, klass, mono->layout.metadata.klass.has_cctor))
        statics.state = are_zeros(words, statics.word_count) ? STATICS_UNSET : STATICS_PARTLY_SET;
    if (size)
        vector_push(&heap->statics, statics);
    return true;
}

// 0 for a reference, which is among the roots.
static uint32_t inline_size(struct mono *mono, address_t declared)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct mono_type type = mono_read_type(mono, declared);
    const struct value_type *builtin = mono_builtin_type(type.element);
    if (builtin)
        return builtin->kind == VALUE_REFERENCE ? 0 : builtin->size;
    address_t klass = type.element == ELEMENT_STRUCT ? type.data
                      : type.element == ELEMENT_GENERIC_INSTANCE
                          ? peek(mono, type.data, layout->generic.cached_class)
                          : 0;
    return klass && peek(mono, klass, layout->klass.valuetype)
               ? peek(mono, klass, layout->klass.instance_size) - mono->layout.object.header_size
               : 0;
}

static void copy_from_threads(struct mono *mono, struct heap *heap, struct class_statics statics,
                              uint64_t packed, uint64_t *total)
{
    uint32_t size =
        inline_size(mono, peek(mono, statics.thread_field, mono->layout.metadata.field.type));
    if (!size || size > MAX_THREAD_STATIC_SIZE || packed >> PACKED_CONTEXT_SHIFT & 1)
        return;
    statics.word_count = align_up(size, WORD_SIZE) / WORD_SIZE;
    uint64_t *words = memory_new(statics.word_count, sizeof *words);
    VECTOR_EACH(thread, &heap->threads) {
        address_t chunks =
            thread->object ? peek(mono, thread->object, mono->layout.thread.internal.static_data)
                           : 0;
        address_t chunk =
            chunks ? peek_word(mono, chunks + (packed & PACKED_CHUNK_MASK) * WORD_SIZE) : 0;
        *total += (uint64_t)statics.word_count * WORD_SIZE;
        if (!chunk || *total > MAX_STATIC_BYTES ||
            !reader_bytes(mono->base.reader,
                          chunk + (packed >> PACKED_OFFSET_SHIFT & PACKED_OFFSET_MASK), words,
                          size) ||
            are_zeros(words, statics.word_count))
            continue;
        statics.tid = thread->tid;
        statics.words = arena_copy(&heap->arena, words, statics.word_count, sizeof *words);
        vector_push(&heap->statics, statics);
    }
    free(words);
}

static bool copy_thread_statics(struct mono *mono, struct heap *heap, address_t domain,
                                const address_list *vtables, uint64_t *total)
{
    const struct mono_layout *layout = &mono->layout;
    const struct hash_layout *hash = &layout->container.glib_hash;
    address_list entries = {0};
    struct map vtable_by_class = {0};
    bool is_whole = mono_read_hash(
        mono, peek(mono, domain, layout->metadata.domain.special_static_fields), hash, &entries);
    VECTOR_EACH(vtable, vtables)
        if (*vtable)
            *map_at(&vtable_by_class, peek(mono, *vtable, layout->object.vtable.klass)) = *vtable;
    for (size_t i = 0; i < entries.count && *total <= MAX_STATIC_BYTES; i++) {
        struct class_statics statics = {.domain = peek(mono, domain, layout->metadata.domain.id),
                                        .thread_field = peek(mono, entries.items[i], hash->key)};
        statics.key = *map_at(&vtable_by_class,
                              peek(mono, statics.thread_field, layout->metadata.field.parent));
        if (statics.key)
            copy_from_threads(mono, heap, statics, peek(mono, entries.items[i], hash->value),
                              total);
    }
    map_free(&vtable_by_class);
    vector_free(&entries);
    return is_whole && *total <= MAX_STATIC_BYTES;
}

void mono_read_statics(struct mono *mono, struct heap *heap)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_list domains = {0}, vtables = {0};
    uint64_t total = 0;
    bool is_whole = mono_read_domains(mono, &domains);
    for (size_t i = 0; is_whole && i < domains.count; i++) {
        struct class_statics statics = {.domain = peek(mono, domains.items[i], layout->domain.id)};
        vtables.count = 0;
        is_whole = mono_list_vtables(mono, domains.items[i], &vtables);
        VECTOR_EACH(vtable, &vtables) {
            statics.key = *vtable;
            is_whole &= !*vtable || copy_block(mono, heap, statics, &total);
        }
        if (heap->parts & PART_ROOTS)
            is_whole &= copy_thread_statics(mono, heap, domains.items[i], &vtables, &total);
    }
    require_whole(heap, is_whole, "static fields");
    vector_free(&vtables);
    vector_free(&domains);
}
