#include "inspector/cli/render/values.h"

void emit_spelled(struct emitter *json, const char *key, enum spelling spelling,
                  const text_buffer *spelled)
{
    if (spelling == SPELLED_LITERAL)
        emit_literal(json, key, spelled->items);
    else
        emit_text(json, key, text_string(spelled), spelled->count);
}

// Structs nest MAX_NAME_NESTING deep at most.
void emit_slot(struct emitter *json, struct values *values, const char *key, struct value slot)
{
    if (slot.form != FORM_INLINE || slot.type->kind == VALUE_REFERENCE) {
        emit_address(json, key, slot.form == FORM_INLINE ? value_address(values, slot) : 0);
    } else if (slot.type->kind == VALUE_STRUCT) {
        emit_object(json, key);
        for (uint32_t i = 0; i < slot.type->field_count; i++) {
            const struct field *field = &slot.type->fields[i];
            const char *label = value_field_labels(values, slot)[i];
            emit_key(json, text_matches("base*.*", label) ? label : field->name);
            emit_slot(json, values, NULL, value_field_slot(values, slot, field));
        }
        emit_object_end(json);
    } else {
        text_buffer spelled = {0};
        emit_spelled(json, key, spell_scalar(slot, &spelled), &spelled);
        vector_free(&spelled);
    }
}

void emit_dimensions(struct emitter *json, struct values *values, struct value array)
{
    struct dimension dimension;
    if (!value_dimension(values, array, 0, &dimension))
        return;
    emit_array(json, "dimensions");
    for (uint32_t i = 0; value_dimension(values, array, i, &dimension); i++)
        emit_unsigned(json, NULL, dimension.length);
    emit_array_end(json);
}
