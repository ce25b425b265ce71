#include "inspector/cli/render/value_tree.h"

#include "inspector/analysis/dotnet/values/cycles.h"
#include "inspector/cli/render/table.h"

enum {
    BYTES_PER_ROW = 16,
    BYTES_LOADED_PER_CHARACTER = 8, // in the time that it takes to spell one
    // Of objects and structs together, for the sake of our stack.
    MAX_NESTING = 1000,
    // Shared objects are shown wherever they occur, which can double the work at each level.
    MAX_REPEATED_VALUES = 1000000,
};

enum visit {
    NOT_VISITED,
    BEING_SHOWN,
    SHOWN
};

struct tree {
    const struct call *call;
    struct values *values;
    struct tree_options options; // `depth` is what is left of it
    text_buffer spelled;
    struct map visits; // by address
    unsigned nesting, repeats_open;
    uint64_t repeated_values;
    bool has_cut_text;
    // With `is_stored`:
    struct table table;
    const uint8_t *object_bytes;
    const char *struct_name;
};

// The items of one collection.
struct branch {
    struct tree *tree;
    const struct collection *collection;
};

static struct view view_in(struct tree *tree, struct value value, uint64_t most_characters)
{
    tree->repeated_values += tree->repeats_open > 0;
    return (tree->options.is_raw || tree->options.is_stored ? raw_view_of : view_of)(
        tree->values, value, most_characters, &tree->spelled);
}

typedef void contents_printer(struct tree *tree, const struct view *view);

// An object is not opened inside itself. A struct is part of its owner, and takes no depth.
static bool may_open(struct tree *tree, struct value value)
{
    const uint64_t *visit = map_find(&tree->visits, value.object.address);
    if (value.form == FORM_OBJECT && (!tree->options.depth || (visit && *visit == BEING_SHOWN)))
        return false;
    if (tree->nesting < MAX_NESTING && (!visit || tree->repeated_values < MAX_REPEATED_VALUES))
        return true;
    values_add_gap(tree->values, "objects are nested or repeated too often to show them all");
    return false;
}

static void show_inside(struct tree *tree, const struct view *view, contents_printer *show)
{
    bool is_object = view->value.form == FORM_OBJECT;
    address_t address = view->value.object.address;
    bool is_repeat = is_object && map_find(&tree->visits, address);
    if (is_object)
        *map_at(&tree->visits, address) = BEING_SHOWN;
    tree->options.depth -= is_object;
    tree->repeats_open += is_repeat;
    tree->nesting++;
    show(tree, view);
    tree->nesting--;
    tree->repeats_open -= is_repeat;
    tree->options.depth += is_object;
    if (is_object)
        *map_at(&tree->visits, address) = SHOWN;
}

static bool wants_row(const struct tree *tree, uint64_t index)
{
    return index < call_rows(tree->call, index + 1);
}

// A dry run is only to load the bytes: numbers at once, and nothing that would take too long.
static bool needs_each_item(const struct tree *tree, const struct collection *collection)
{
    if (!tree->call->is_dry_run)
        return true;
    uint64_t rows = call_rows(tree->call, collection->count);
    struct value array = collection->storage;
    bool is_from_start = !collection->skipped && !collection->has_keys &&
                         (!collection->known || collection->known->kind == KNOWN_LIST);
    const struct value_type *element =
        value_has_shape(array, SHAPE_ARRAY) ? array.object.type->element : NULL;
    if (!is_from_start || !element || rows > value_length(array) ||
        element->kind == VALUE_REFERENCE || element->kind == VALUE_STRUCT ||
        element->kind == VALUE_TAGGED)
        return views_fit_deadline(tree->values, rows, 0);
    if (views_fit_deadline(tree->values, 0, rows * element->size / BYTES_LOADED_PER_CHARACTER))
        value_load(tree->values, array, rows);
    return false;
}

static void show_items(struct tree *tree, const struct collection *collection, item_visitor *show)
{
    collection_note_cycle(tree->values, collection);
    if (needs_each_item(tree, collection))
        collection_each(tree->values, collection, show, &(struct branch){tree, collection});
}

static void emit_node(struct tree *tree, const char *key, struct value value);

static void emit_spelled(const struct tree *tree, const char *key, enum spelling spelling)
{
    if (tree->call->is_dry_run)
        return;
    if (spelling == SPELLED_LITERAL)
        emit_literal(tree->call->json, key, tree->spelled.items);
    else
        emit_text(tree->call->json, key, text_string(&tree->spelled), tree->spelled.count);
}

void emit_dimensions(const struct call *call, struct value array)
{
    struct dimension dimension;
    if (!value_dimension(call->values, array, 0, &dimension))
        return;
    emit_array(call->json, "dimensions");
    for (uint32_t i = 0; value_dimension(call->values, array, i, &dimension); i++)
        emit_unsigned(call->json, NULL, dimension.length);
    emit_array_end(call->json);
}

static bool emit_item(void *context, const struct item *item)
{
    const struct branch *branch = context;
    struct tree *tree = branch->tree;
    if (branch->collection->has_keys) {
        emit_object(tree->call->json, NULL);
        // Keys that are cut could not be told apart.
        bool cuts_text = tree->options.cuts_text;
        tree->options.cuts_text = false;
        emit_node(tree, "key", item->key);
        tree->options.cuts_text = cuts_text;
        emit_node(tree, "value", item->value);
        emit_object_end(tree->call->json);
    } else {
        emit_node(tree, NULL, item->value);
    }
    return wants_row(tree, item->index + 1);
}

static void emit_calls(struct tree *tree, struct value delegate)
{
    struct emitter *json = tree->call->json;
    uint64_t count = delegate_call_count(tree->values, delegate);
    emit_array(json, "calls");
    for (uint64_t i = 0; i < count && wants_row(tree, i) && values_step(tree->values); i++) {
        struct delegate_call call = delegate_call_at(tree->values, delegate, i);
        emit_object(json, NULL);
        emit_string(json, "method", call.method);
        emit_node(tree, "target", call.target);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void emit_parts(struct tree *tree, const char *key, const struct view *view)
{
    struct emitter *json = tree->call->json;
    if (view->kind == VIEW_COLLECTION) {
        emit_array(json, key);
        show_items(tree, &view->collection, emit_item);
        emit_array_end(json);
        return;
    }
    uint32_t count;
    const struct field *fields = value_fields(view->value, &count);
    emit_object(json, key);
    for (uint32_t i = 0; i < count; i++) {
        const char *label = value_field_labels(tree->values, view->value)[i];
        emit_key(json, tree->options.is_stored && !text_matches("base*.*", label) ? fields[i].name
                                                                                  : label);
        emit_node(tree, NULL, value_field_slot(tree->values, view->value, &fields[i]));
    }
    emit_object_end(json);
}

static void emit_inside(struct tree *tree, const struct view *view)
{
    if (view->kind == VIEW_DELEGATE)
        emit_calls(tree, view->value);
    if (view->kind == VIEW_WEAK_REFERENCE)
        emit_node(tree, "target", view->target);
    const char *items = view->collection.has_keys ? "entries" : "items";
    emit_parts(tree, view->kind == VIEW_COLLECTION ? items : "fields", view);
}

static void emit_node(struct tree *tree, const char *key, struct value value)
{
    struct emitter *json = tree->call->json;
    if (tree->options.is_stored && value.form != FORM_OBJECT &&
        (value.form != FORM_INLINE || value.type->kind == VALUE_REFERENCE)) {
        emit_address(json, key, value.form == FORM_INLINE ? value_address(tree->values, value) : 0);
        return;
    }
    uint64_t rows = tree->options.cuts_text ? tree->call->output->row_limit : UINT64_MAX;
    struct view view = view_in(tree, value, min_u64(rows, UINT32_MAX) * CHARACTERS_PER_ROW);
    tree->has_cut_text |= view.is_cut && tree->options.cuts_text;
    if (view.kind == VIEW_NULL) {
        emit_string(json, key, NULL);
        return;
    }
    if (view.kind == VIEW_SCALAR) {
        emit_spelled(tree, key, view.spelling);
        return;
    }
    if (tree->options.is_stored) {
        emit_parts(tree, key, &view);
        return;
    }
    emit_object(json, key);
    emit_string(json, "class", view.kind == VIEW_MISSING ? NULL : value_class_name(view.value));
    emit_address(json, "address", view.value.object.address);
    if (view.kind == VIEW_NAMED)
        emit_spelled(tree, "text", view.spelling);
    if (view.kind == VIEW_COLLECTION) {
        emit_unsigned(json, "count", view.collection.count);
        emit_dimensions(tree->call, view.value);
    }
    if (view.kind != VIEW_MISSING && may_open(tree, view.value))
        show_inside(tree, &view, emit_inside);
    emit_object_end(json);
}

static void print_node(struct tree *tree, const char *label, struct value value);

static void print_left_out(const struct tree *tree, uint64_t total, uint64_t shown)
{
    if (total > shown && !tree->options.is_stored)
        output_styled(tree->call->output, STYLE_FAINT, "%*s... and %s more (--limit 0 shows all)",
                      (int)(2 * tree->nesting), "", label_count(total - shown).text);
}

static bool print_item(void *context, const struct item *item)
{
    const struct branch *branch = context;
    struct tree *tree = branch->tree;
    text_buffer label = {0};
    if (branch->collection->has_keys)
        preview_append_key(tree->values, item->key, &label);
    else
        append_item_index(tree->values, branch->collection, item->index, &label);
    print_node(tree, label.items, item->value);
    vector_free(&label);
    return wants_row(tree, item->index + 1);
}

static void print_hex_dump(const struct tree *tree, struct value array)
{
    uint64_t length = value_length(array), offset = 0;
    text_buffer line = {0};
    views_fit_deadline(tree->values, call_rows(tree->call, length / BYTES_PER_ROW), 0);
    while (offset < length && wants_row(tree, offset / BYTES_PER_ROW) &&
           values_step(tree->values)) {
        size_t count = min_u64(BYTES_PER_ROW, length - offset);
        const uint8_t *bytes = value_element_bytes(tree->values, array, offset, count);
        if (!bytes)
            break;
        line.count = 0;
        append_hex_row(bytes, count, BYTES_PER_ROW, &line);
        output_line(tree->call->output, "%*s%08" PRIx64 "  %s", (int)(2 * tree->nesting), "",
                    offset, line.items);
        offset += count;
    }
    vector_free(&line);
    print_left_out(tree, length, offset);
}

static void print_calls(struct tree *tree, struct value delegate)
{
    uint64_t count = delegate_call_count(tree->values, delegate), i = 0;
    for (; i < count && wants_row(tree, i) && values_step(tree->values); i++) {
        struct delegate_call call = delegate_call_at(tree->values, delegate, i);
        output_line(tree->call->output, "%*sMethod = %s", (int)(2 * tree->nesting), "",
                    call.method ? call.method : "(unknown)");
        print_node(tree, "Target", call.target);
    }
    print_left_out(tree, count, i);
}

static void print_inside(struct tree *tree, const struct view *view)
{
    struct dimension dimension;
    if (value_is_byte_array(view->value) && !tree->options.is_stored &&
        !value_dimension(tree->values, view->value, 0, &dimension)) {
        print_hex_dump(tree, view->value);
    } else if (view->kind == VIEW_COLLECTION) {
        show_items(tree, &view->collection, print_item);
        print_left_out(tree, view->collection.count, tree->call->output->row_limit);
    } else if (view->kind == VIEW_DELEGATE) {
        print_calls(tree, view->value);
    } else if (view->kind == VIEW_WEAK_REFERENCE) {
        print_node(tree, "Target", view->target);
    } else {
        uint32_t count;
        const struct field *fields = value_fields(view->value, &count);
        for (uint32_t i = 0; i < count; i++)
            print_node(tree, value_field_labels(tree->values, view->value)[i],
                       value_field_slot(tree->values, view->value, &fields[i]));
    }
}

// The top of the tree has the class's full name.
static void append_heading(const struct tree *tree, const struct view *view, bool is_top,
                           text_buffer *line)
{
    const struct output *output = tree->call->output;
    if (view->value.form == FORM_OBJECT)
        text_format(line, "%s ", label_address(output, view->value.object.address).text);
    if (value_is_fixed_buffer(view->value))
        text_format(line, "fixed %s[]", view->value.type->fields->type->name);
    else if (is_top)
        text_format(line, "%s%s%s", output_style(output, STYLE_HEADING),
                    value_class_name(view->value), output_style(output, STYLE_PLAIN));
    else
        append_short_class(value_class_name(view->value), line);
}

static void append_leaf(const struct tree *tree, const struct view *view, text_buffer *line)
{
    if (view->kind == VIEW_NULL) {
        text_format(line, "null");
    } else if (view->value.form == FORM_DANGLING) {
        text_format(line, ADDRESS_FORMAT " (no object)", view->value.object.address);
    } else if (view->kind == VIEW_MISSING) {
        text_format(line, "(cannot be read)");
    } else if (view->kind == VIEW_SCALAR) {
        append_view_text(view, &tree->spelled, line);
    } else {
        if (view->value.form == FORM_OBJECT) {
            append_heading(tree, view, !tree->nesting && tree->options.depth, line);
            text_format(line, " ");
        }
        if (view->kind == VIEW_NAMED)
            append_view_text(view, &tree->spelled, line);
        else
            preview_append(tree->values, view->value, line);
    }
}

// A struct takes a row for each of its parts. Structs nest MAX_NAME_NESTING deep at most.
static void add_rows(struct tree *tree, const char *label, struct value slot)
{
    const char *outer = tree->struct_name;
    char *name = memory_format("%s%s%s", outer, *outer && *label != '[' ? "." : "", label);
    struct view view = view_in(tree, slot, STRING_PREVIEW);
    text_buffer text = {0};
    if (view.value.object.address && view.value.form != FORM_DANGLING)
        text_format(&text, "%s ",
                    label_address(tree->call->output, view.value.object.address).text);
    if (view.kind < VIEW_COLLECTION)
        append_leaf(tree, &view, &text);
    else if (view.value.form == FORM_OBJECT)
        text_format(&text, "%s", value_class_name(view.value));
    if (value_has_shape(view.value, SHAPE_ARRAY))
        text_format(&text, ", length %s", label_count(value_length(view.value)).text);
    tree->struct_name = name;
    if (view.kind >= VIEW_COLLECTION && view.value.form == FORM_INLINE)
        print_inside(tree, &view);
    else if (slot.form == FORM_INLINE)
        table_row(&tree->table, "%td\t%s\t%s\t%s", slot.bytes - tree->object_bytes, name,
                  (slot.tagged.declared ? slot.tagged.declared : slot.type)->name,
                  text_string(&text));
    tree->struct_name = outer;
    vector_free(&text);
    free(name);
}

static void print_table(struct tree *tree, struct value object)
{
    struct view view = view_in(tree, object, 0);
    tree->table = table_begin(tree->call->output, ">Offset\tField\tType\tValue");
    tree->object_bytes = object.object.bytes;
    tree->struct_name = "";
    print_inside(tree, &view);
    table_end(&tree->table, value_length(object));
}

static void print_node(struct tree *tree, const char *label, struct value value)
{
    const struct output *output = tree->call->output;
    if (tree->options.is_stored && label) {
        add_rows(tree, label, value);
        return;
    }
    uint64_t rows =
        label && output->row_limit != UINT64_MAX ? 1 : min_u64(output->row_limit, UINT32_MAX);
    struct view view = view_in(tree, value, rows * CHARACTERS_PER_ROW);
    text_buffer line = {0};
    if (label)
        text_format(&line, "%*s%s = ", (int)(2 * tree->nesting), "", label);
    // A struct that there is no depth left for fits in a line.
    bool opens = view.kind >= VIEW_COLLECTION && tree->options.depth && may_open(tree, view.value);
    if (opens)
        append_heading(tree, &view, !label, &line);
    else
        append_leaf(tree, &view, &line);
    if (opens && view.kind == VIEW_COLLECTION)
        text_format(&line, ", %s",
                    view.collection.has_keys
                        ? label_counted(view.collection.count, "entry", "entries").text
                        : label_counted(view.collection.count, "item", "items").text);
    output_row(output, STYLE_PLAIN, "%s", line.items);
    vector_free(&line);
    if (!opens)
        return;
    bool is_top_struct = !label && view.value.form == FORM_INLINE;
    tree->options.depth -= is_top_struct;
    show_inside(tree, &view, print_inside);
}

static struct tree tree_of(const struct call *call, struct tree_options options)
{
    return (struct tree){.call = call, .values = call->values, .options = options};
}

static void tree_free(struct tree *tree)
{
    vector_free(&tree->spelled);
    map_free(&tree->visits);
}

void emit_value_tree(const struct call *call, const char *key, struct value value,
                     struct tree_options options)
{
    struct tree tree = tree_of(call, options);
    emit_node(&tree, key, value);
    if (tree.has_cut_text)
        emit_boolean(call->json, "truncated", true);
    tree_free(&tree);
}

void print_value_tree(const struct call *call, struct value value, struct tree_options options)
{
    struct tree tree = tree_of(call, options);
    if (options.is_stored && !value_has_shape(value, SHAPE_STRING))
        print_table(&tree, value);
    else
        print_node(&tree, NULL, value);
    tree_free(&tree);
}

void append_value_line(const struct call *call, struct value value, text_buffer *text)
{
    struct tree tree = tree_of(call, (struct tree_options){0});
    struct view view = view_in(&tree, value, STRING_PREVIEW);
    append_leaf(&tree, &view, text);
    tree_free(&tree);
}
