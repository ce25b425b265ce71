#include "inspector/analysis/expressions/preview.h"

#include "inspector/analysis/dotnet/tasks/locals.h"

enum {
    PREVIEW_LENGTH = 60, // no further part is begun after this many bytes
    PART_CHARACTERS = 32,
    KEY_CHARACTERS = 80,
    MAX_STRUCT_DEPTH = 2,
    BRIEF_STEPS = 4096,
};

struct previewer {
    struct values *values;
    text_buffer *text;
    size_t end; // of the text, once it is long enough
    bool has_keys;
};

void append_view_text(const struct view *view, const text_buffer *spelled, text_buffer *text)
{
    char quote = view->spelling == SPELLED_STRING      ? '"'
                 : view->spelling == SPELLED_CHARACTER ? '\''
                                                       : 0;
    const char *at = text_string(spelled), *end = at + spelled->count;
    text_append(text, &quote, quote != 0);
    for (const char *next = at; quote && next < end; next++) {
        if (*next != quote && *next != '\\')
            continue;
        text_append_printable(text, at, next - at);
        text_append(text, "\\", 1);
        at = next;
    }
    text_append_printable(text, at, end - at);
    text_append(text, &quote, quote != 0);
    text_format(text, "%s", view->is_cut ? "..." : "");
}

void append_short_class(const char *name, text_buffer *text)
{
    while (*name) {
        size_t length = strcspn(name, "<>,");
        const char *dot = memrchr(name, '.', length), *start = dot ? dot + 1 : name;
        name += length + (name[length] != 0);
        text_append(text, start, name - start);
    }
}

// Writes the comma before a part, and says whether there is room for the part.
static bool begin_part(struct previewer *previewer, uint64_t index)
{
    bool has_room = !index || previewer->text->count < previewer->end;
    text_format(previewer->text, "%s%s", index ? ", " : "", has_room ? "" : "...");
    return has_room;
}

static void append_value(struct previewer *previewer, struct value value, unsigned depth);

static void append_fields(struct previewer *previewer, struct value owner, unsigned depth)
{
    uint32_t count;
    const struct field *fields = value_fields(owner, &count);
    text_format(previewer->text, "{");
    for (uint32_t i = 0; i < count && begin_part(previewer, i); i++) {
        text_format(previewer->text, "%s = ", value_field_labels(previewer->values, owner)[i]);
        append_value(previewer, value_field_slot(previewer->values, owner, &fields[i]), depth + 1);
    }
    text_format(previewer->text, "}");
}

static void append_locals(struct previewer *previewer, struct value machine, unsigned depth)
{
    struct locals locals = locals_read(previewer->values, machine);
    text_format(previewer->text, "{");
    for (size_t i = 0; i < locals.list.count && begin_part(previewer, i); i++) {
        text_format(previewer->text, "%s = ", locals.list.items[i].name);
        append_value(previewer, locals.list.items[i].slot, depth + 1);
    }
    text_format(previewer->text, "}");
    locals_free(&locals);
}

static bool append_item(void *context, const struct item *item)
{
    struct previewer *previewer = context;
    if (!begin_part(previewer, item->index))
        return false;
    if (previewer->has_keys) {
        text_format(previewer->text, "[");
        append_value(previewer, item->key, 1);
        text_format(previewer->text, "] = ");
    }
    append_value(previewer, item->value, 1);
    return true;
}

static void append_collection(struct previewer *previewer, const struct view *view, unsigned depth)
{
    text_buffer *text = previewer->text;
    // A fixed buffer is a part of its struct.
    bool is_only_named = depth && !value_is_fixed_buffer(view->value);
    if (is_only_named) {
        append_short_class(value_class_name(view->value), text);
        if (text->count >= 2 && strcmp(text->items + text->count - 2, "[]") == 0)
            text->count -= 2;
    }
    text_format(text, "[%" PRIu64 "]", view->collection.count);
    if (is_only_named)
        return;
    struct previewer items = *previewer;
    items.has_keys = view->collection.has_keys;
    text_format(text, " {");
    collection_each(previewer->values, &view->collection, append_item, &items);
    text_format(text, "}");
}

static void append_calls(struct previewer *previewer, struct value delegate, unsigned depth)
{
    uint64_t count = delegate_call_count(previewer->values, delegate);
    for (uint64_t i = 0; i < (depth ? 1 : count) && begin_part(previewer, i); i++) {
        const char *method = delegate_call_at(previewer->values, delegate, i).method;
        text_format(previewer->text, "%s()", method ? method : "?");
    }
    if (depth && count > 1)
        text_format(previewer->text, " +%" PRIu64, count - 1);
}

// Below the top, an object is only named, so the recursion is shallow.
static void append_value(struct previewer *previewer, struct value value, unsigned depth)
{
    text_buffer spelled = {0}, *text = previewer->text;
    struct view view =
        view_of(previewer->values, value, depth ? PART_CHARACTERS : STRING_PREVIEW, &spelled);
    if (view.kind == VIEW_MISSING || view.kind == VIEW_NULL) {
        text_format(text, view.kind == VIEW_NULL ? "null" : "?");
    } else if (view.kind == VIEW_SCALAR || view.kind == VIEW_NAMED) {
        append_view_text(&view, &spelled, text);
    } else if (view.kind == VIEW_COLLECTION) {
        append_collection(previewer, &view, depth);
    } else if (view.kind == VIEW_DELEGATE) {
        append_calls(previewer, view.value, depth);
    } else if (view.kind == VIEW_WEAK_REFERENCE && !depth) {
        text_format(text, "{Target = ");
        append_value(previewer, view.target, 1);
        text_format(text, "}");
    } else if (!depth || (view.value.form == FORM_INLINE && depth <= MAX_STRUCT_DEPTH)) {
        (value_is_state_machine(view.value) ? append_locals : append_fields)(previewer, view.value,
                                                                             depth);
    } else {
        append_short_class(value_class_name(view.value), text);
    }
    vector_free(&spelled);
}

void preview_append(struct values *values, struct value value, text_buffer *text)
{
    append_value(&(struct previewer){values, text, text->count + PREVIEW_LENGTH, false}, value, 0);
}

bool preview_append_briefly(struct values *values, address_t address, text_buffer *text)
{
    size_t start = text->count;
    values->spares_nursery = true;
    values->most_steps = BRIEF_STEPS;
    values->steps = 0;
    values->has_given_up = false;
    struct value value = value_at(values, address);
    if (value.form == FORM_OBJECT)
        preview_append(values, value, text);
    if (values->has_given_up && text->count > start)
        text->items[text->count = start] = '\0';
    return text->count > start;
}

void preview_append_key(struct values *values, struct value key, text_buffer *text)
{
    text_buffer spelled = {0};
    struct view view = view_of(values, key, KEY_CHARACTERS, &spelled);
    text_format(text, "[");
    if (view.kind == VIEW_SCALAR || view.kind == VIEW_NAMED)
        append_view_text(&view, &spelled, text);
    else if (view.value.form == FORM_INLINE || view.kind == VIEW_NULL)
        preview_append(values, view.value, text);
    else
        text_format(text, ADDRESS_FORMAT, view.value.object.address);
    text_format(text, "]");
    vector_free(&spelled);
}

void append_item_index(struct values *values, const struct collection *collection, uint64_t index,
                       text_buffer *text)
{
    struct dimension dimensions[UINT8_MAX];
    int64_t indices[UINT8_MAX] = {(int64_t)index};
    uint32_t rank = 0;
    while (rank < UINT8_MAX && value_dimension(values, collection->shown, rank, &dimensions[rank]))
        rank++;
    for (uint32_t i = rank; i-- > 0;) {
        uint64_t length = max_u64(dimensions[i].length, 1);
        indices[i] = (int64_t)(index % length) + dimensions[i].lower_bound;
        index /= length;
    }
    text_format(text, "%s", collection_takes_numbers_as_keys(collection) ? "items" : "");
    for (uint32_t i = 0; i < max_u64(rank, 1); i++)
        text_format(text, "%s%" PRId64, i ? "," : "[", indices[i]);
    text_format(text, "]");
}

void append_hex_row(const uint8_t *bytes, size_t count, size_t width, text_buffer *text)
{
    for (size_t i = 0; i < width; i++) {
        if (i < count)
            text_format(text, "%02x ", bytes[i]);
        else
            text_format(text, "   ");
    }
    text_format(text, " ");
    for (size_t i = 0; i < count; i++)
        text_format(text, "%c", bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
}
