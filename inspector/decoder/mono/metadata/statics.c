#include "inspector/decoder/mono/metadata/statics.h"

#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/classes.h"

enum {
    // Of all blocks together, so that damaged sizes cannot use up our memory.
    MAX_STATIC_BYTES = 256 << 20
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
        peek(mono, klass, mono->layout.metadata.klass.has_cctor)) {
        statics.state = STATICS_UNSET;
        for (uint32_t i = 0; i < statics.word_count; i++)
            if (words[i])
                statics.state = STATICS_PARTLY_SET;
    }
    if (size)
        vector_push(&heap->statics, statics);
    return true;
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
        is_whole = mono_read_pointer_array(
            mono, peek(mono, domains.items[i], layout->domain.vtables), &vtables);
        VECTOR_EACH(vtable, &vtables) {
            statics.key = *vtable;
            is_whole &= !*vtable || copy_block(mono, heap, statics, &total);
        }
    }
    require_whole(heap, is_whole, "static fields");
    vector_free(&vtables);
    vector_free(&domains);
}
