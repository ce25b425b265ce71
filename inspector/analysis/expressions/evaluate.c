// From an expression's steps to its value.
#include "inspector/analysis/dotnet/names/class_name.h"
#include "inspector/analysis/dotnet/values/view.h"
#include "inspector/analysis/expressions/expression.h"
#include "inspector/analysis/values/element_names.h"
#include "inspector/analysis/values/statics.h"

#include <errno.h>
#include <stdio.h>

struct evaluator {
    struct values *values;
    const struct expression *expression;
    struct evaluation *result;
    struct error *error;
};

// The cause starts with as much of the expression as has been evaluated.
PRINTF_LIKE(3)
static bool fail(const struct evaluator *evaluator, enum evaluation_fault fault, const char *format,
                 ...)
{
    const struct expression *expression = evaluator->expression;
    size_t taken = evaluator->result->steps_taken;
    evaluator->result->fault = fault;
    if (!evaluator->error)
        return false;
    char predicate[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(predicate, sizeof predicate, format, arguments);
    va_end(arguments);
    size_t length = taken ? expression->steps.items[taken - 1].end : expression->start_end;
    return error_raise(evaluator->error, fault == FAULT_UNREAD ? ERROR_UNREADABLE : ERROR_USAGE,
                       "%.*s %s", (int)min_u64(length, 300), expression->source, predicate);
}

static bool is_reached(const struct evaluator *evaluator)
{
    struct value value = evaluator->result->value;
    if (value.form == FORM_DANGLING)
        return fail(evaluator, FAULT_NO_OBJECT, "points to " ADDRESS_FORMAT ", where no object is",
                    value.object.address);
    return (value.form != FORM_UNREAD && value.form != FORM_ABSENT) ||
           fail(evaluator, FAULT_UNREAD, "cannot be read");
}

// A star would make a pattern of what is to name one value.
static bool is_class_named(const void *typed, const char *class_name)
{
    return strchr(typed, '*') ? strcmp(typed, class_name) == 0
                              : class_name_fit(typed, class_name) != FIT_NONE;
}

// Keeps the fields called `name`, of the classes that fit best.
static void narrow_statics(struct static_fields *fields, const char *class_name, const char *name)
{
    enum class_fit best = FIT_NONE;
    size_t kept = 0;
    VECTOR_EACH(field, &fields->list) {
        if (strcmp(field->name, name) != 0)
            continue;
        enum class_fit fit = class_name_fit(class_name, field->class_name);
        if (fit < best)
            kept = 0;
        best = min_u64(best, fit);
        if (fit == best)
            fields->list.items[kept++] = *field;
    }
    fields->list.count = kept;
}

typedef void statics_source(struct values *, class_filter *, const void *, struct static_fields *);

// Tries each of the leading names as the field's, and those before it as the class's.
static bool search_statics(const struct evaluator *evaluator, statics_source *add,
                           struct static_fields *fields)
{
    const struct expression *expression = evaluator->expression;
    text_buffer class_name = {0};
    for (size_t i = 0; i < expression->steps.count && !fields->list.count; i++) {
        const struct expression_step *step = &expression->steps.items[i];
        if (step->kind != STEP_NAME)
            break;
        const char *name;
        int length = (int)field_source_name(&(struct field){.name = step->text}, &name);
        add(evaluator->values, is_class_named, text_string(&class_name), fields);
        narrow_statics(fields, text_string(&class_name),
                       arena_format(&fields->arena, "%.*s", length, name));
        text_format(&class_name, "%s%s", i ? "." : "", step->text);
        evaluator->result->steps_taken = i + 1;
    }
    vector_free(&class_name);
    return fields->list.count;
}

static bool choose_copy(const struct evaluator *evaluator, struct static_fields *fields)
{
    statics_arrange(fields);
    size_t count = fields->list.count;
    const struct static_field *first = fields->list.items, *last = first + count - 1;
    uint32_t copy = evaluator->expression->steps.items[evaluator->result->steps_taken - 1].copy;
    if (strcmp(first->class_name, last->class_name) != 0)
        return fail(evaluator, FAULT_SEVERAL_CLASSES, "may be a field of %s or of %s",
                    first->class_name, last->class_name);
    if (copy > count)
        return fail(evaluator, FAULT_SEVERAL_COPIES, "does not exist: the last copy is @%zu",
                    count);
    if (!copy && count > 1)
        return fail(evaluator, FAULT_SEVERAL_COPIES, "has %zu copies, one for each %s", count,
                    first->thread ? "thread" : "app domain or assembly");
    const struct static_field *chosen = &first[copy ? copy - 1 : 0];
    if (chosen->state == STATICS_UNSET)
        return fail(evaluator, FAULT_UNSET_STATIC,
                    "has no value yet: the static constructor of %s has not run to its end",
                    chosen->class_name);
    if (chosen->state == STATICS_PARTLY_SET)
        values_add_gap(evaluator->values,
                       "the static constructor of %s is still running, or threw, so its fields may "
                       "not have their values",
                       chosen->class_name);
    evaluator->result->value = value_follow(evaluator->values, chosen->value);
    return true;
}

static bool start_at_static(const struct evaluator *evaluator)
{
    struct static_fields fields = {0};
    bool is_found = search_statics(evaluator, statics_add_declared, &fields) ||
                            search_statics(evaluator, statics_add_rooted, &fields)
                        ? choose_copy(evaluator, &fields)
                        : fail(evaluator, FAULT_NO_STATIC, "names no static field that is in use");
    statics_free(&fields);
    return is_found;
}

static bool start_at_address(const struct evaluator *evaluator)
{
    struct values *values = evaluator->values;
    address_t address = evaluator->expression->number;
    struct value *value = &evaluator->result->value;
    struct object around;
    *value = value_at(values, address);
    if (value->form == FORM_DANGLING && walk_find(values->walk, address, &around))
        *value = value_of_object(values, &around);
    return value->form == FORM_OBJECT || value->form == FORM_UNREAD ||
           fail(evaluator, FAULT_NO_OBJECT, "is in no object");
}

// "base.name" is the field that a subclass hides, and "base.base.name" or "base@2.name" the next.
// Takes all of those steps but the last, or none.
static bool take_hidden(const struct evaluator *evaluator, struct value *next)
{
    const struct expression_step *steps = evaluator->expression->steps.items;
    size_t at = evaluator->result->steps_taken;
    uint64_t skipped = 0;
    for (; at + 1 < evaluator->expression->steps.count && steps[at + 1].kind == STEP_NAME &&
           strcmp(steps[at].text, "base") == 0;
         at++)
        skipped += max_u64(steps[at].copy, 1);
    if (skipped)
        *next = value_member(evaluator->values, evaluator->result->value, steps[at].text, skipped);
    if (next->form != FORM_ABSENT)
        evaluator->result->steps_taken = at;
    return next->form != FORM_ABSENT;
}

static bool take_name(const struct evaluator *evaluator, const struct expression_step *step,
                      struct value *next)
{
    struct values *values = evaluator->values;
    struct value owner = evaluator->result->value, inner = value_unwrap(values, owner);
    if (take_hidden(evaluator, next))
        return true;
    if (step->copy && strcmp(step->text, "base") != 0)
        return fail(evaluator, FAULT_NO_FIELD, "is no class, so its fields have no copies");
    *next = value_member(values, owner, step->text, 0);
    if (next->form == FORM_ABSENT)
        *next = table_find(values, value_own_table(values, owner), step->text, strlen(step->text));
    if (next->form == FORM_ABSENT)
        *next = value_property(values, owner, step->text);
    if (next->form == FORM_ABSENT && inner.form == FORM_NULL)
        return fail(evaluator, FAULT_NULL, "is null");
    if (next->form == FORM_ABSENT)
        *next = value_member(values, inner, step->text, 0);
    return next->form != FORM_ABSENT ||
           fail(evaluator, FAULT_NO_FIELD, "is a %s, which has no field %s",
                value_class_name(owner), step->text);
}

struct key_search {
    struct values *values;
    const struct expression_step *step;
    address_t address; // if the step could be one
    bool is_number;
    int64_t number;
    text_buffer spelled;
    struct value found;
};

// Spelling every key of millions would take most of a search's time.
static bool is_other_number(const struct key_search *search, struct value key)
{
    int64_t number;
    return search->is_number && key.form == FORM_INLINE && !key.type->enumerator_count &&
           (key.type->kind == VALUE_SIGNED || key.type->kind == VALUE_UNSIGNED) &&
           value_integer(search->values, key, &number) && number != search->number;
}

// Keys are compared as they are shown. If 1 and "1" are both keys, the quotes decide.
static bool compare_key(void *context, const struct item *item)
{
    struct key_search *search = context;
    const struct expression_step *step = search->step;
    bool is_quoted = step->kind == STEP_QUOTED_KEY;
    if (search->address && search->address == value_address(search->values, item->key)) {
        search->found = item->value;
        return false;
    }
    if (is_other_number(search, item->key))
        return true;
    struct view key = view_of(search->values, item->key, step->length, &search->spelled);
    if ((key.kind != VIEW_SCALAR && key.kind != VIEW_NAMED) || key.is_cut ||
        search->spelled.count != step->length ||
        memcmp(text_string(&search->spelled), step->text, step->length) != 0)
        return true;
    search->found = item->value;
    bool may_be_mixed = is_declared_as_object(item->key);
    return may_be_mixed && is_quoted != (key.spelling == SPELLED_STRING);
}

static bool take_key(const struct evaluator *evaluator, const struct collection *collection,
                     const struct expression_step *step, struct value *next)
{
    struct key_search search = {.values = evaluator->values, .step = step};
    size_t gaps = evaluator->values->gaps.count;
    char *end = NULL;
    if (step->kind == STEP_KEY && strncmp(step->text, "0x", 2) == 0)
        search.address = strtoull(step->text, &end, 16);
    if (end && *end)
        search.address = 0;
    search.number = (int64_t)strtoull(step->text, &end, 10);
    search.is_number = !*end;
    if (!collection_try_key(evaluator->values, collection, step->text, step->length, compare_key,
                            &search) &&
        views_fit_deadline(evaluator->values, collection->count, 0))
        collection_each(evaluator->values, collection, compare_key, &search);
    vector_free(&search.spelled);
    *next = search.found;
    if (next->form != FORM_ABSENT)
        return true;
    if (evaluator->values->gaps.count > gaps)
        return fail(evaluator, FAULT_UNREAD, "cannot be searched in full: %s",
                    evaluator->values->gaps.items[gaps]);
    return fail(evaluator, FAULT_NO_ITEM, "has no key %s among its %" PRIu64, step->text,
                collection->count);
}

// The program's own code says what each item's key is, so only the dictionary can tell.
static bool take_indexed_key(const struct evaluator *evaluator, const struct collection *keyed,
                             const struct expression_step *step, struct value *next)
{
    struct values *values = evaluator->values;
    struct value index = value_follow(values, value_field_slot(values, keyed->shown, keyed->index));
    struct collection dictionary = {0};
    if (!keyed->count)
        return fail(evaluator, FAULT_NO_ITEM, "is empty");
    if (collection_open(values, index, &dictionary) && dictionary.has_keys)
        return take_key(evaluator, &dictionary, step, next);
    return fail(evaluator, index.form == FORM_NULL ? FAULT_NO_ITEM : FAULT_UNREAD,
                "has not stored its keys; take an item by its position, as in .items[0]");
}

// Takes a number and then the comma or the end that follows it.
static bool read_index(const char **at, int64_t *index)
{
    char *end;
    errno = 0;
    *index = strtoll(*at, &end, 10);
    if (end == *at || errno)
        return false;
    end += strspn(end, " \t");
    *at = end + (*end == ',' && end[1]);
    return !*end || *at > end;
}

// An array with bounds takes an index for each dimension.
static bool flat_index(const struct evaluator *evaluator, const struct expression_step *step,
                       uint64_t count, uint64_t *flat)
{
    const char *at = step->text;
    struct dimension dimension = {0};
    bool has_bounds = value_dimension(evaluator->values, evaluator->result->value, 0, &dimension);
    uint32_t rank = has_bounds ? evaluator->result->value.object.type->layout.rank : 1;
    *flat = 0;
    for (uint32_t i = 0; i < rank; i++) {
        int64_t index;
        if (has_bounds &&
            value_dimension(evaluator->values, evaluator->result->value, i, &dimension))
            count = dimension.length;
        if (step->kind != STEP_KEY || !read_index(&at, &index) || (i + 1 == rank) == (*at != 0))
            return fail(evaluator, FAULT_NO_ITEM, "takes %s, not [%s]",
                        rank == 1 ? "one number as its index" : "a number for each dimension",
                        step->text);
        if ((uint64_t)index - dimension.lower_bound >= count)
            return fail(evaluator, FAULT_NO_ITEM, "has no [%s]: its %s is %" PRIu64, step->text,
                        rank == 1 ? "length" : "length in that dimension", count);
        *flat = *flat * count + (index - dimension.lower_bound);
    }
    return true;
}

static bool take_brackets(const struct evaluator *evaluator, const struct expression_step *step,
                          struct value *next)
{
    struct values *values = evaluator->values;
    struct value owner = evaluator->result->value;
    struct collection collection;
    struct item item;
    uint64_t index;
    if (owner.form == FORM_NULL)
        return fail(evaluator, FAULT_NULL, "is null");
    if (value_has_shape(owner, SHAPE_STRING)) {
        if (!flat_index(evaluator, step, value_length(owner), &index))
            return false;
        *next = value_element(values, owner, index);
        return true;
    }
    struct value table =
        step->kind == STEP_QUOTED_KEY ? value_own_table(values, owner) : (struct value){0};
    if (value_is_table(table)) {
        *next = table_find(values, table, step->text, step->length);
        return next->form != FORM_ABSENT ||
               fail(evaluator, FAULT_NO_ITEM, "has no key %s", step->text);
    }
    if (!collection_open(values, owner, &collection))
        return fail(evaluator, values->gaps.count ? FAULT_UNREAD : FAULT_NO_FIELD,
                    "is a %s, which is no collection that can be read", value_class_name(owner));
    if (collection.has_keys)
        return take_key(evaluator, &collection, step, next);
    if (collection.index &&
        (collection_takes_numbers_as_keys(&collection) || step->kind == STEP_QUOTED_KEY ||
         step->text[strspn(step->text, "0123456789")]))
        return take_indexed_key(evaluator, &collection, step, next);
    if (!flat_index(evaluator, step, collection.count, &index))
        return false;
    if (!collection_item(values, &collection, index, &item))
        return fail(evaluator, FAULT_UNREAD, "cannot be read as far as [%s]", step->text);
    *next = item.value;
    return true;
}

bool expression_follow(struct values *values, const struct expression *expression,
                       struct evaluation *result, struct error *error)
{
    const struct evaluator evaluator = {values, expression, result, error};
    while (is_reached(&evaluator)) {
        if (result->steps_taken == expression->steps.count)
            return true;
        const struct expression_step *step = &expression->steps.items[result->steps_taken];
        struct value next = {0};
        if (!(step->kind == STEP_NAME ? take_name : take_brackets)(&evaluator, step, &next))
            return false;
        result->value = value_follow(values, next);
        result->steps_taken++;
    }
    return false;
}

bool expression_evaluate(struct values *values, const struct expression *expression,
                         struct evaluation *result, struct error *error)
{
    const struct evaluator evaluator = {values, expression, result, error};
    *result = (struct evaluation){0};
    return (expression->start == START_NAME ? start_at_static : start_at_address)(&evaluator) &&
           expression_follow(values, expression, result, error);
}
