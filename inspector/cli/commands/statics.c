#include "inspector/analysis/values/statics.h"
#include "inspector/cli/classes.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/lacks.h"
#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/value_tree.h"
#include "inspector/cli/subject.h"

static struct cell expression_cell(const void *row, struct cell_context *context)
{
    const struct static_field *field = row;
    text_format(&context->scratch, "%s%s%s", field->class_name, *field->class_name ? "." : "",
                field->name);
    if (field->copy)
        text_format(&context->scratch, "@%" PRIu32, field->copy);
    return (struct cell){.text = context->scratch.items};
}

// A root has no declared type.
static struct cell type_cell(const void *row, struct cell_context *context)
{
    (void)context;
    const struct static_field *field = row;
    return (struct cell){.text = value_class_name(field->value)};
}

static struct cell domain_cell(const void *row, struct cell_context *context)
{
    (void)context;
    const struct app_domain *domain = ((const struct static_field *)row)->domain;
    return (struct cell){.text = domain ? domain->name : NULL, .is_absent = !domain};
}

static struct cell thread_cell(const void *row, struct cell_context *context)
{
    (void)context;
    const struct heap_thread *thread = ((const struct static_field *)row)->thread;
    return (struct cell){.text = thread ? thread->name : NULL, .is_absent = !thread};
}

static struct cell value_cell(const void *row, struct cell_context *context)
{
    const struct static_field *field = row;
    if (field->thread)
        text_format(&context->scratch, "in thread %s: ", field->thread->name);
    else if (field->copy && field->domain)
        text_format(&context->scratch, "in %s: ", field->domain->name);
    append_value_line(context->call, field->value, &context->scratch);
    if (field->state != STATICS_SET)
        text_format(&context->scratch, " (the static constructor is still running, or threw)");
    return (struct cell){.text = context->scratch.items};
}

static void emit_field_value(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct static_field *field = row;
    emit_boolean(json, "initialized", field->state == STATICS_SET);
    emit_value_tree(context->call, "value", field->value,
                    (struct tree_options){.depth = 1, .cuts_text = true});
}

static const struct column COLUMNS[] = {
    {"class", NULL, UNIT_TEXT, MEMBER(struct static_field, class_name)},
    {"name", NULL, UNIT_TEXT, MEMBER(struct static_field, name)},
    {"type", NULL, UNIT_TEXT, .compute = type_cell},
    {"domain", NULL, UNIT_TEXT, .compute = domain_cell},
    {"thread", NULL, UNIT_TEXT, .compute = thread_cell},
    {"expression", "Static", UNIT_TEXT, .compute = expression_cell},
    {NULL, "Value", UNIT_TEXT, .compute = value_cell},
    {.emit = emit_field_value},
    {0},
};

struct wanted_classes {
    struct class_pattern pattern;
    struct map derived; // hashed names of those that match through a base class
};

static bool is_wanted(const void *context, const char *class_name)
{
    const struct wanted_classes *wanted = context;
    return class_name_matches(wanted->pattern, class_name) ||
           map_find(&wanted->derived, hash_text(class_name));
}

static void note_derived(struct heap *heap, struct wanted_classes *wanted)
{
    heap_list_loaded_classes(heap);
    VECTOR_EACH(class, &heap->loaded_classes)
        for (uint32_t i = 0; i < class->base_count; i++)
            if (class_name_matches(wanted->pattern, class->bases[i]))
                map_add(&wanted->derived, hash_text(class->name));
}

// Leaves out the constants, and the fields that have no value yet. Returns the latter's classes.
static struct name_set keep_stored(struct static_fields *fields)
{
    struct name_set unset = {0};
    size_t kept = 0;
    VECTOR_EACH(field, &fields->list) {
        if (field->state == STATICS_UNSET)
            name_set_add(&unset, field->class_name);
        else if (!field->is_constant)
            fields->list.items[kept++] = *field;
    }
    fields->list.count = kept;
    return unset;
}

static void show_unset(struct call *call, const struct name_set *classes)
{
    emit_array(call->json, "uninitialized");
    for (size_t i = 0; i < classes->count; i++)
        emit_string(call->json, NULL, classes->names[i]);
    emit_array_end(call->json);
    size_t shown = call_rows(call, classes->count);
    for (size_t i = 0; i < shown; i++)
        output_line(call->output,
                    "%s has no values yet: its static constructor has not run to its end.",
                    classes->names[i]);
    if (shown < classes->count)
        output_styled(call->output, STYLE_FAINT, "... and %s more (--limit 0 shows all)",
                      label_count(classes->count - shown).text);
}

static bool show_statics(struct call *call, void *prefetched)
{
    struct values *values = call_values(call);
    struct static_fields fields = {0};
    struct wanted_classes wanted = {.pattern = *(struct class_pattern *)prefetched};
    if (!call->is_dry_run && !call_find_classes(call, call->arguments[0], &wanted.pattern))
        return false;
    if (call_has(call, "derived"))
        note_derived(values->heap, &wanted);
    statics_add_declared(values, is_wanted, &wanted, &fields);
    statics_add_rooted(values, is_wanted, &wanted, &fields);
    map_free(&wanted.derived);
    statics_arrange(&fields);
    struct name_set unset = keep_stored(&fields);
    call_note_lacks(call, PART_STATICS);
    render_table(call, "statics", COLUMNS, ROWS(&fields.list), NULL);
    show_unset(call, &unset);
    if (!fields.list.count && !unset.count && !call->is_dry_run)
        complain("no class that matches '%s' has static fields in use; `statics '*'` lists all",
                 wanted.pattern.text);
    name_set_free(&unset);
    statics_free(&fields);
    return true;
}

static bool run_statics(struct call *call)
{
    struct arena arena = {0};
    struct class_pattern prefetched = call_prefetch_classes(call, call->arguments[0], &arena);
    bool succeeded = call_answer_from_values(call, PART_STATICS | PART_DOMAINS | PART_ROOTS,
                                             show_statics, &prefetched);
    arena_free(&arena);
    return succeeded;
}

const struct command STATICS_COMMAND = {
    .name = "statics",
    .arguments = "CLASS",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {DERIVED_OPTION},
    .summary = "the static fields of a class",
    .example = "statics Shop.Store",
    .run = run_statics,
};
