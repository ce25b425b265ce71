#include "inspector/analysis/expressions/continuations.h"

#include "inspector/analysis/expressions/preview.h"
#include "inspector/analysis/values/statics.h"

#include <strings.h>

enum {
    MAX_KEYS_OFFERED = 1000
};

struct continuation_search {
    struct values *values;
    const char *typed;
    size_t owner_length;
    string_list *found;
    text_buffer step;
};

static void offer_step(struct continuation_search *continuation_search)
{
    const char *step = text_string(&continuation_search->step);
    const char *begun = continuation_search->typed + continuation_search->owner_length;
    // The quote of a key need not be typed.
    if (text_starts_in_any_case_with(step, begun) ||
        (text_starts_in_any_case_with(step, "[\"") &&
         text_starts_in_any_case_with(step + 2, begun + 1)))
        vector_push(continuation_search->found,
                    memory_format("%.*s%s", (int)continuation_search->owner_length,
                                  continuation_search->typed, step));
    continuation_search->step.count = 0;
}

static bool offer_key(void *context, const struct item *item)
{
    struct continuation_search *continuation_search = context;
    preview_append_key(continuation_search->values, item->key, &continuation_search->step);
    offer_step(continuation_search);
    if (continuation_search->found->count < MAX_KEYS_OFFERED)
        return true;
    vector_push(continuation_search->found, memory_format("%s", continuation_search->typed));
    return false;
}

void continuations_of_value(struct values *values, struct value owner, const char *typed,
                            size_t owner_length, string_list *found)
{
    struct continuation_search continuation_search = {values, typed, owner_length, found, {0}};
    struct collection collection;
    bool is_collection = collection_open(values, owner, &collection);
    if (typed[owner_length] == '[') {
        if (is_collection && collection.has_keys)
            collection_each(values, &collection, offer_key, &continuation_search);
    } else {
        uint32_t count;
        const struct field *fields = value_fields(value_unwrap(values, owner), &count);
        for (uint32_t i = 0; i < count; i++) {
            const char *name;
            int length = (int)field_source_name(&fields[i], &name);
            text_format(&continuation_search.step, ".%.*s", length, name);
            offer_step(&continuation_search);
        }
        if (is_collection) {
            text_format(&continuation_search.step, collection.known ? ".Count" : ".Length");
            offer_step(&continuation_search);
        }
    }
    vector_free(&continuation_search.step);
}

static bool is_any_class(const void *context, const char *class_name)
{
    (void)context, (void)class_name;
    return true;
}

// Offers a static if `typed` starts like its name from byte `skipped` on.
static void offer_static(const struct static_field *field, size_t skipped, const char *typed,
                         struct name_set *offered, struct arena *arena)
{
    size_t class_length = strlen(field->class_name);
    char *name =
        arena_format(arena, "%s%s%s", field->class_name, class_length ? "." : "", field->name);
    if (field->copy)
        name = arena_format(arena, "%s@%" PRIu32, name, field->copy);
    if (!text_starts_in_any_case_with(name + skipped, typed))
        return;
    if (class_length && skipped + strlen(typed) <= class_length)
        name[class_length + 1] = '\0';
    name_set_add(offered, name);
}

void continuations_of_static(struct values *values, const char *typed, string_list *found)
{
    struct static_fields fields = {0};
    struct name_set offered = {0};
    statics_add_declared(values, is_any_class, NULL, &fields);
    statics_add_rooted(values, is_any_class, NULL, &fields);
    statics_arrange(&fields);
    for (int pass = 0; pass < 2 && !offered.count; pass++) {
        VECTOR_EACH(field, &fields.list) {
            const char *name = field->class_name;
            const char *dot = pass ? memrchr(name, '.', strcspn(name, "<")) : NULL;
            offer_static(field, dot ? dot + 1 - name : 0, typed, &offered, &fields.arena);
        }
    }
    for (size_t i = 0; i < offered.count; i++)
        vector_push(found, memory_format("%s", offered.names[i]));
    name_set_free(&offered);
    statics_free(&fields);
}
