#include "inspector/analysis/expressions/path_notes.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/expressions/named_edges.h"
#include "inspector/analysis/expressions/preview.h"

enum {
    MAX_PARTS = 128 // between a dictionary and a value; a balanced tree is never that deep
};

static struct value value_of_step(struct values *values, const struct graph *graph,
                                  const struct step *step)
{
    struct object object = graph_object(graph, step->node);
    return value_of_object(values, &object);
}

static bool holds(const struct field *field, uint64_t offset)
{
    return field && offset - field->offset < field->type->size;
}

static const struct field *field_holding(struct value owner, uint64_t offset)
{
    uint32_t count;
    const struct field *fields = value_fields(owner, &count);
    for (uint32_t i = 0; i < count; i++)
        if (holds(&fields[i], offset))
            return &fields[i];
    return NULL;
}

// Goes down through the structs that hold the slot at `offset`. Once it has passed through the
// value of an entry, it appends that entry's key and the rest of the way.
static void append_entry_way(struct values *values, struct value owner, uint64_t offset,
                             text_buffer *way)
{
    for (const struct field *field; (field = field_holding(owner, offset));) {
        const struct known_class *known = known_class_of(values, owner);
        uint32_t count;
        if (way->count)
            text_format(way, ".%s",
                        value_field_labels(values, owner)[field - value_fields(owner, &count)]);
        else if (known && known->kind == KNOWN_ENTRY &&
                 field == value_find_field(owner, known->value))
            preview_append_key(values, value_field(values, owner, known->main), way);
        owner = value_field_slot(values, owner, field);
        offset -= field->offset;
    }
}

// Returns `index` if the steps before it do not lead back to a dictionary through its own parts.
static size_t find_dictionary(struct values *values, const struct graph *graph,
                              const struct path *path, size_t index, struct collection *dictionary)
{
    for (size_t at = index; at-- > 0 && index - at <= MAX_PARTS;) {
        struct value value = value_of_step(values, graph, &path->steps.items[at]);
        const struct known_class *known = known_class_of(values, value);
        if (known && (known->key || known->keys))
            return collection_open(values, value, dictionary) ? at : index;
        if (!value_has_shape(value, SHAPE_ARRAY) && !name_is_collection(value_class_name(value)))
            break;
        // A SortedDictionary keeps its entries in a set. Any other collection is a value itself.
        if (known && known->kind >= KNOWN_WRAPPER && known->kind != KNOWN_TREE)
            break;
    }
    return index;
}

struct path_note path_note_of(struct values *values, const struct graph *graph,
                              const struct path *path, size_t index, struct arena *arena)
{
    struct path_note note = {0};
    const struct step *step = &path->steps.items[index];
    if (!index || graph_slot(graph, step->edge) == SLOT_EPHEMERON)
        return note;
    text_buffer way = {0};
    size_t edges = edge_append_way(values, graph, index > 1 ? step[-2].node : NO_NODE,
                                   step[-1].node, step->edge, &way);
    if (edges) {
        note = (struct path_note){arena_format(arena, "%s", way.items), index - edges, NULL};
        vector_free(&way);
        return note;
    }
    uint64_t offset = (uint64_t)graph_slot(graph, step->edge) * SLOT_UNIT;
    struct value source = value_of_step(values, graph, step - 1), owner = source;
    const struct known_class *known = known_class_of(values, source);
    if (known && known->kind == KNOWN_DELEGATE &&
        holds(value_find_field(source, known->value), offset))
        note.handler = delegate_own_call(values, source).method;

    // Only an entry, or an array of them or of values, can hold a dictionary's value.
    if (!value_has_shape(source, SHAPE_ARRAY) && !name_is_collection(value_class_name(source)))
        return note;
    struct collection dictionary = {0};
    note.dictionary = find_dictionary(values, graph, path, index, &dictionary);
    if (!dictionary.known || note.dictionary + 1 >= index)
        return note;
    const struct type_layout *layout = &source.object.type->layout;
    if (layout->shape == SHAPE_ARRAY && layout->element_size) {
        uint64_t element = (offset - layout->elements_offset) / layout->element_size;
        offset = (offset - layout->elements_offset) % layout->element_size;
        owner = value_element_slot(values, source, element);
        struct item item;
        if (dictionary.known->keys && source.object.address == dictionary.storage.object.address &&
            collection_item(values, &dictionary, element, &item))
            preview_append_key(values, item.key, &way);
    }
    append_entry_way(values, owner, offset, &way);
    if (way.count)
        note.key = arena_format(arena, "%s", way.items);
    vector_free(&way);
    return note;
}
