#include "inspector/analysis/values/tagged.h"

static uint64_t payload_of(const struct value_tag *tag, uint64_t word)
{
    uint64_t bits = (word - tag->bias) & tag->payload;
    if (!tag->payload || tag->type.kind == VALUE_POINTER || tag->type.kind == VALUE_REFERENCE)
        return bits;
    unsigned low = (unsigned)__builtin_ctzll(tag->payload);
    unsigned width = 64 - (unsigned)__builtin_clzll(tag->payload) - low;
    return tag->type.kind == VALUE_SIGNED ? (uint64_t)sign_extend(bits >> low, width) : bits >> low;
}

struct value value_untag(struct values *values, struct value slot)
{
    static const struct value_type STATIC_OBJECT = {
        .name = "static object", .kind = VALUE_POINTER, .size = sizeof(address_t)};
    if (slot.form != FORM_INLINE || slot.type->kind != VALUE_TAGGED)
        return slot;
    const struct tag_format *format = &values->heap->objects.values;
    uint64_t word = load_u64(slot.bytes);
    const struct value_tag *tag = tag_of(format, word);
    if (!tag)
        return slot;
    uint64_t bits = slot.tagged.bits = payload_of(tag, word);
    slot.tagged.declared = slot.type;
    slot.type = &tag->type;
    if (tag->type.kind == VALUE_REFERENCE && bits && !range_contains(format->heap, bits)) {
        slot.type = &STATIC_OBJECT;
        slot.tagged.static_name = heap_native_name(values->heap, NATIVE_STATIC_OBJECT, bits);
    }
    return slot;
}
