#include "inspector/analysis/values/statics.h"

static const struct app_domain *domain_with_id(const struct heap *heap, uint32_t id)
{
    VECTOR_EACH(domain, &heap->domains)
        if (domain->id == id)
            return domain;
    return NULL;
}

static const struct heap_thread *thread_with_id(const struct heap *heap, int32_t tid)
{
    for (size_t i = 0; tid && i < heap->threads.count; i++)
        if (heap->threads.items[i].tid == tid)
            return &heap->threads.items[i];
    return NULL;
}

void statics_add_declared(struct values *values, class_filter *wants, const void *context,
                          struct static_fields *fields)
{
    VECTOR_EACH(statics, &values->heap->statics) {
        if (!wants(context, heap_name_statics(values->heap, statics)))
            continue;
        struct value all = value_of_statics(values, statics);
        struct static_field found = {.class_name = statics->class_name,
                                     .domain = domain_with_id(values->heap, statics->domain),
                                     .thread = thread_with_id(values->heap, statics->tid)};
        for (uint32_t i = 0; i < statics->type->field_count; i++) {
            const char *name;
            int length = (int)field_source_name(&statics->type->fields[i], &name);
            found.name = arena_format(&fields->arena, "%.*s", length, name);
            found.is_constant = statics->type->field_count - i <= statics->constant_count;
            found.state = found.is_constant ? STATICS_SET : statics->state;
            found.value = value_field_slot(values, all, &statics->type->fields[i]);
            vector_push(&fields->list, found);
        }
    }
}

// The dot between a class and its field, which is not among generic arguments.
static const char *last_outer_dot(const char *name)
{
    int depth = 0;
    for (const char *at = name + strlen(name); at-- > name;) {
        depth += (*at == '>') - (*at == '<');
        if (*at == '.' && depth == 0)
            return at;
    }
    return NULL;
}

void statics_add_rooted(struct values *values, class_filter *wants, const void *context,
                        struct static_fields *fields)
{
    struct heap *heap = values->heap;
    text_buffer class_name = {0};
    values->has_missed_roots |= !(heap->parts & PART_ROOTS);
    heap_name_parts(heap);
    VECTOR_EACH(root, &heap->roots) {
        if (!root->name || (root->kind != ROOT_THREAD_STATIC &&
                            (root->kind != ROOT_STATIC || heap->statics.count)))
            continue;
        const char *dot = last_outer_dot(root->name), *name;
        class_name.count = 0;
        text_append(&class_name, root->name, dot ? dot - root->name : 0);
        if (!wants(context, text_string(&class_name)))
            continue;
        int length =
            (int)field_source_name(&(struct field){.name = dot ? dot + 1 : root->name}, &name);
        struct static_field found = {
            .class_name = arena_format(&fields->arena, "%s", text_string(&class_name)),
            .name = arena_format(&fields->arena, "%.*s", length, name),
            .thread = root->thread == NO_THREAD ? NULL : &heap->threads.items[root->thread],
            .value = value_at(values, root->value),
        };
        vector_push(&fields->list, found);
    }
    vector_free(&class_name);
}

// `copy` holds each field's place meanwhile, which makes the sort stable.
COMPARATOR(compare_by_class, struct static_field, BY_TEXT(class_name) || ASCENDING(copy))

void statics_arrange(struct static_fields *fields)
{
    struct name_set names = {0};
    struct map totals = {0};
    size_t *numbers = memory_new(fields->list.count, sizeof *numbers);
    for (size_t i = 0; i < fields->list.count; i++)
        fields->list.items[i].copy = i;
    vector_sort(&fields->list, compare_by_class);
    for (size_t i = 0; i < fields->list.count; i++) {
        struct static_field *field = &fields->list.items[i];
        numbers[i] = name_set_add(
            &names, arena_format(&fields->arena, "%s.%s", field->class_name, field->name));
        field->copy = ++*map_at(&totals, numbers[i]);
    }
    for (size_t i = 0; i < fields->list.count; i++)
        if (*map_at(&totals, numbers[i]) == 1)
            fields->list.items[i].copy = 0;
    free(numbers);
    map_free(&totals);
    name_set_free(&names);
}

void statics_free(struct static_fields *fields)
{
    vector_free(&fields->list);
    arena_free(&fields->arena);
    *fields = (struct static_fields){0};
}
