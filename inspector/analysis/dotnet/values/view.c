#include "inspector/analysis/dotnet/values/view.h"

#include "inspector/analysis/dotnet/values/library_text.h"
#include "support/parallel.h"

enum {
    ITEMS_VIEWED_PER_MS = 2000,
    CHARACTERS_VIEWED_PER_MS = 50000,
};

bool views_fit_deadline(struct values *values, uint64_t items, uint64_t characters)
{
    uint64_t needed_ms = items / ITEMS_VIEWED_PER_MS + characters / CHARACTERS_VIEWED_PER_MS;
    if (!values->deadline || !needed_ms || values_clock() + (double)needed_ms <= values->deadline)
        return true;
    values->has_given_up = true;
    return values_step(values);
}

// Returns whether the text is cut.
static bool append_start(struct values *values, struct value string, uint64_t most,
                         text_buffer *text)
{
    return !views_fit_deadline(values, 0, min_u64(value_length(string), most)) ||
           !value_append_string(values, string, most, text);
}

static uint64_t builder_length(struct values *values, struct value builder,
                               const struct known_class *known)
{
    return (uint64_t)value_field_integer(values, builder, known->head, 0) +
           (uint64_t)value_field_integer(values, builder, known->count, 0);
}

struct value value_unwrap(struct values *values, struct value value)
{
    value = value_unbox(values, value_follow(values, value));
    const struct known_class *known = known_class_of(values, value);
    if (known && known->kind == KNOWN_POINTER)
        return value_field(values, value, known->main);
    int64_t has_value;
    if (!known || known->kind != KNOWN_NULLABLE ||
        !value_integer(values, value_field(values, value, known->state), &has_value))
        return value;
    return has_value ? value_field(values, value, known->main)
                     : (struct value){.form = FORM_NULL, .type = value.type};
}

struct view raw_view_of(struct values *values, struct value value, uint64_t most_characters,
                        text_buffer *text)
{
    value = value_follow(values, value);
    struct view view = {.kind = VIEW_FIELDS, .value = value};
    text->count = 0;
    if (value.form == FORM_INLINE && value.type->kind != VALUE_STRUCT) {
        view.kind = VIEW_SCALAR;
        view.spelling = spell_scalar(value, text);
    } else if (value_has_shape(value, SHAPE_STRING)) {
        view.kind = VIEW_SCALAR;
        view.spelling = SPELLED_STRING;
        view.is_cut = append_start(values, value, most_characters, text);
    } else if ((value_has_shape(value, SHAPE_ARRAY) || value_is_fixed_buffer(value)) &&
               collection_open(values, value, &view.collection)) {
        view.kind = VIEW_COLLECTION;
    } else if (value.form != FORM_INLINE && value.form != FORM_OBJECT) {
        view.kind = value.form == FORM_NULL ? VIEW_NULL : VIEW_MISSING;
    }
    return view;
}

static enum native_kind native_kind_of(const struct known_class *known)
{
    return known->kind == KNOWN_TYPE       ? NATIVE_TYPE
           : known->kind == KNOWN_ASSEMBLY ? NATIVE_ASSEMBLY
           : known->kind == KNOWN_DELEGATE ? NATIVE_METHOD
                                           : NATIVE_KIND_COUNT;
}

static const char *native_name_in(struct values *values, struct value owner,
                                  const struct known_class *known)
{
    return value_native_name(values, value_field(values, owner, known->main),
                             native_kind_of(known));
}

static enum view_kind view_known(struct values *values, const struct known_class *known,
                                 uint64_t most_characters, struct view *view, text_buffer *text)
{
    struct value value = view->value, part;
    view->spelling = SPELLED_WORD;
    switch (known->kind) {
    case KNOWN_TEXT:
        part = value_field(values, value, known->value);
        if (!value_has_shape(part, SHAPE_STRING))
            part = value_field(values, value, known->main);
        view->spelling = SPELLED_STRING;
        view->is_cut = append_start(values, part, most_characters, text);
        return value_has_shape(part, SHAPE_STRING) ? VIEW_NAMED : VIEW_FIELDS;
    case KNOWN_STRING_BUILDER:
        view->spelling = SPELLED_STRING;
        if (!views_fit_deadline(values, 0,
                                min_u64(builder_length(values, value, known), most_characters)))
            return VIEW_FIELDS;
        return spell_string_builder(values, value, known, most_characters, text, &view->is_cut)
                   ? VIEW_NAMED
                   : VIEW_FIELDS;
    case KNOWN_TYPE:
    case KNOWN_ASSEMBLY: {
        const char *name = native_name_in(values, value, known);
        text_format(text, "%s", name ? name : "");
        return name ? VIEW_NAMED : VIEW_FIELDS;
    }
    case KNOWN_DELEGATE:
        return VIEW_DELEGATE;
    case KNOWN_WEAK_REFERENCE:
        part = value_field(values, value, known->main);
        view->target = value_of_handle(values, value_integer_or(values, part, 0));
        return view->target.form == FORM_ABSENT ? VIEW_FIELDS : VIEW_WEAK_REFERENCE;
    default:
        if (known->kind >= KNOWN_WRAPPER)
            return collection_open(values, value, &view->collection) ? VIEW_COLLECTION
                                                                     : VIEW_FIELDS;
        if (known->kind == KNOWN_ENTRY || !spell_library_value(values, value, known, text))
            return VIEW_FIELDS;
        return known->kind == KNOWN_VERSION ? VIEW_NAMED : VIEW_SCALAR;
    }
}

struct view view_of(struct values *values, struct value value, uint64_t most_characters,
                    text_buffer *text)
{
    struct view view = raw_view_of(values, value_unwrap(values, value), most_characters, text);
    const struct known_class *known =
        view.kind == VIEW_FIELDS ? known_class_of(values, view.value) : NULL;
    if (known)
        view.kind = view_known(values, known, most_characters, &view, text);
    return view;
}

static const struct known_class *delegate_class_of(struct values *values, struct value value)
{
    const struct known_class *known = known_class_of(values, value);
    return known && known->kind == KNOWN_DELEGATE ? known : NULL;
}

// A delegate with several methods lists a delegate for each.
uint64_t delegate_call_count(struct values *values, struct value delegate)
{
    const struct known_class *known = delegate_class_of(values, delegate);
    return known ? max_u64(1, value_length(value_field(values, delegate, known->group_items))) : 0;
}

// Mono may store the method as it was declared, and choose the override at each call.
struct delegate_call delegate_own_call(struct values *values, struct value delegate)
{
    const struct known_class *known = delegate_class_of(values, delegate);
    if (!known)
        return (struct delegate_call){0};
    struct delegate_call call = {.target = value_field(values, delegate, known->value)};
    address_t method = value_field_integer(values, delegate, known->main, 0);
    if (call.target.form == FORM_OBJECT && value_field_integer(values, delegate, known->state, 0))
        call.method = heap_override_name(values->heap, method, call.target.object.type->key);
    if (!call.method)
        call.method = heap_native_name(values->heap, NATIVE_METHOD, method);
    return call;
}

struct delegate_call delegate_call_at(struct values *values, struct value delegate, uint64_t index)
{
    const struct known_class *known = delegate_class_of(values, delegate);
    if (!known)
        return (struct delegate_call){0};
    struct value parts = value_field(values, delegate, known->group_items);
    if (parts.form != FORM_NULL)
        delegate = value_element(values, parts, index);
    return delegate_own_call(values, delegate);
}

struct native_search {
    const struct known_class **known_by_type; // NULL for a type that points to nothing native
    size_t type_count;
    address_list found[MAX_WORKERS];
};

static void find_native_holders(void *context, struct walk *walk)
{
    struct native_search *search = context;
    struct cursor cursor = walk_cursor(walk);
    for (struct object object; cursor_next(&cursor, &object);)
        if (object.type->index < search->type_count && search->known_by_type[object.type->index])
            vector_push(&search->found[walk->worker], object.address);
}

static bool learn_native_names(struct heap_bytes *heap_bytes, struct error *error)
{
    struct heap *heap = heap_bytes->heap;
    struct values *values = values_create(heap_bytes);
    struct native_search search = {
        .known_by_type = memory_new(heap->types.count, sizeof(const struct known_class *)),
        .type_count = heap->types.count};
    bool has_any = false;
    for (size_t i = 0; i < search.type_count; i++) {
        const struct known_class *known = known_class_of(
            values, value_of_object(values, &(struct object){.type = heap->types.items[i]}));
        if (known && native_kind_of(known) != NATIVE_KIND_COUNT) {
            search.known_by_type[i] = known;
            has_any = true;
        }
    }
    bool succeeded = !has_any || walk_heap(heap_bytes, find_native_holders, &search, error);
    for (address_list *found = search.found; found < search.found + MAX_WORKERS; found++) {
        VECTOR_EACH(address, found) {
            struct value holder = value_at(values, *address);
            if (holder.form != FORM_OBJECT)
                continue;
            const struct known_class *known = search.known_by_type[holder.object.type->index];
            if (!delegate_own_call(values, holder).method)
                native_name_in(values, holder, known);
            if (known->kind == KNOWN_DELEGATE)
                value_native_name(values, value_field(values, holder, known->main),
                                  NATIVE_ASSEMBLY);
        }
        vector_free(found);
    }
    free((void *)search.known_by_type);
    values_destroy(values);
    return succeeded;
}

bool values_learn_names(struct heap_bytes *heap_bytes, struct error *error)
{
    struct heap *heap = heap_bytes->heap;
    VECTOR_EACH(statics, &heap->statics)
        heap_describe_statics(heap, statics);
    heap_list_loaded_classes(heap);
    heap_list_defined_classes(heap);
    heap_list_program_assemblies(heap);
    heap_list_sync_calls(heap);
    return learn_native_names(heap_bytes, error);
}

// A number that is in no field lives with the reader.
static struct value counted(struct values *values, uint64_t count)
{
    static const struct value_type COUNT = {"System.Int64", VALUE_SIGNED, .size = sizeof count};
    values->last_count = count;
    return (struct value){FORM_INLINE, &COUNT, .bytes = (const uint8_t *)&values->last_count};
}

struct value value_property(struct values *values, struct value owner, const char *name)
{
    bool is_length = strcmp(name, "Length") == 0;
    struct collection collection;
    if (is_length && value_has_shape(owner, SHAPE_STRING))
        return counted(values, value_length(owner));
    if ((is_length || strcmp(name, "Count") == 0) && collection_open(values, owner, &collection))
        return counted(values, collection.count);
    const struct known_class *known = known_class_of(values, owner);
    enum known_kind kind = known ? known->kind : KNOWN_BY_FIELDS;
    if (kind == KNOWN_ENTRY && (strcmp(name, "Key") == 0 || strcmp(name, "Value") == 0))
        return value_field(values, owner, name[0] == 'K' ? known->main : known->value);
    if (kind == KNOWN_NULLABLE && strcmp(name, "Value") == 0)
        return value_unwrap(values, owner);
    if (kind == KNOWN_DELEGATE && strcmp(name, "Target") == 0)
        return delegate_call_at(values, owner, delegate_call_count(values, owner) - 1).target;
    if (kind == KNOWN_WEAK_REFERENCE && strcmp(name, "Target") == 0)
        return value_of_handle(values, value_field_integer(values, owner, known->main, 0));
    return (struct value){.form = FORM_ABSENT};
}

bool is_declared_as_object(struct value value)
{
    return strcmp(value.type->name, "System.Object") == 0;
}
