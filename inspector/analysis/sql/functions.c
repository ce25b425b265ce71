// value(address, path), is_a(address, class) and preview(address).
#include "inspector/analysis/sql/tables.h"
#include "inspector/analysis/values/preview.h"
#include "inspector/analysis/walk/class_pattern.h"

static struct value object_argument(struct database *database, sqlite3_value *argument)
{
    address_t address = address_from_sql(argument);
    return address && address == database->current.address
               ? value_of_object(database->values, &database->current)
               : value_at(database->values, address);
}

static void give_text(sqlite3_context *context, const text_buffer *text)
{
    sqlite3_result_text64(context, text_string(text), text->count, SQLITE_TRANSIENT, SQLITE_UTF8);
}

// False for an enum, which is given by name, and for whatever else is no plain number.
static bool give_number(sqlite3_context *context, struct values *values, struct value value)
{
    if (value.form != FORM_INLINE || value.type->enumerator_count ||
        value.type->kind == VALUE_CHARACTER)
        return false;
    int64_t integer;
    double real;
    if (value_integer(values, value, &integer)) {
        // SQL has no integer for the upper half of an unsigned long.
        if (integer < 0 && value.type->kind == VALUE_UNSIGNED)
            sqlite3_result_double(context, (double)(uint64_t)integer);
        else
            sqlite3_result_int64(context, integer);
        return true;
    }
    if (!value_float(values, value, &real))
        return false;
    sqlite3_result_double(context, real);
    return true;
}

static void give_value(sqlite3_context *context, struct database *database, struct value value)
{
    struct values *values = database->values;
    text_buffer *text = &database->scratch;
    if (give_number(context, values, value))
        return;
    struct view view = view_of(values, value, UINT64_MAX, text);
    if (view.kind == VIEW_NULL || view.kind == VIEW_MISSING ||
        give_number(context, values, view.value))
        return;
    if (view.kind != VIEW_SCALAR && view.kind != VIEW_NAMED) {
        if (view.value.form == FORM_OBJECT) {
            sqlite3_result_int64(context, (sqlite3_int64)view.value.object.address);
            return;
        }
        text->count = 0;
        preview_append(values, view.value, text);
    } else if (strcmp(value_class_name(view.value), "System.Decimal") == 0) {
        // As text it would compare greater than every number.
        sqlite3_result_double(context, strtod(text_string(text), NULL));
        return;
    }
    give_text(context, text);
}

void field_path_destroy(void *memory)
{
    struct field_path *path = memory;
    expression_free(&path->expression);
    free(path->failure);
    free(path);
}

// NULL after an error. SQLite keeps a constant argument's path until the query ends.
static struct field_path *path_argument(sqlite3_context *context, sqlite3_value *argument)
{
    struct database *database = sqlite3_user_data(context);
    struct field_path *path = sqlite3_get_auxdata(context, 1);
    if (path)
        return path;
    const char *source = (const char *)sqlite3_value_text(argument);
    struct error error;
    path = memory_new(1, sizeof *path);
    if (!expression_parse_steps(source ? source : "", &path->expression, &error)) {
        sqlite3_result_error(context, error.cause, -1);
        field_path_destroy(path);
        return NULL;
    }
    bool is_kept = database->paths.count < MOST_PATHS_KEPT;
    if (is_kept)
        vector_push(&database->paths, path);
    sqlite3_set_auxdata(context, 1, path, is_kept ? NULL : field_path_destroy);
    return sqlite3_get_auxdata(context, 1);
}

static void note_failure(struct field_path *path, const struct evaluation *result)
{
    if (result->fault != FAULT_NO_FIELD || path->failure)
        return;
    const struct expression_step *step = &path->expression.steps.items[result->steps_taken];
    const char *class_name = value_class_name(result->value);
    if (step->kind == STEP_NAME && class_name)
        path->failure = memory_format("%s has no field %s", class_name, step->text);
}

// A filter on one class's field asks for the same few bytes of millions of objects.
static void remember_field(struct field_path *path, const struct object *object, struct value value)
{
    const struct type_layout *layout = &object->type->layout;
    uintptr_t offset = (uintptr_t)value.bytes - (uintptr_t)object->bytes;
    if (path->expression.steps.count != 1 || path->expression.steps.items->kind != STEP_NAME ||
        value.form != FORM_INLINE || object->space == SPACE_LARGE || offset >= layout->base_size)
        return;
    path->known_type = object->type;
    path->known_field_type = value.type;
    path->known_offset = offset;
}

static void call_value(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct database *database = sqlite3_user_data(context);
    struct evaluation result = {.value = object_argument(database, arguments[0])};
    if (count == 1) {
        give_value(context, database, result.value);
        return;
    }
    struct field_path *path = sqlite3_value_type(arguments[1]) == SQLITE_NULL
                                  ? NULL
                                  : path_argument(context, arguments[1]);
    if (!path)
        return;
    if (result.value.form != FORM_OBJECT)
        return;
    struct object object = result.value.object;
    if (object.type == path->known_type && object.space != SPACE_LARGE) {
        give_value(context, database,
                   (struct value){FORM_INLINE, path->known_field_type,
                                  .bytes = object.bytes + path->known_offset});
    } else if (expression_follow(database->values, &path->expression, &result, NULL)) {
        path->was_found = true;
        remember_field(path, &object, result.value);
        give_value(context, database, result.value);
    } else {
        note_failure(path, &result);
    }
}

static void free_verdicts(void *verdicts)
{
    map_free(verdicts);
    free(verdicts);
}

static void call_is_a(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct database *database = sqlite3_user_data(context);
    struct value value = object_argument(database, arguments[0]);
    const char *pattern = (const char *)sqlite3_value_text(arguments[1]);
    if (value.form != FORM_OBJECT || !pattern)
        return;
    if (database->heap->lacks_class_details)
        values_add_gap(database->values, "the snapshot is of format 1, which has no base classes");
    if (!sqlite3_get_auxdata(context, 1))
        sqlite3_set_auxdata(context, 1, memory_new(1, sizeof(struct map)), free_verdicts);
    // By type: 0 if not yet known, else 1 + the answer.
    struct map *verdicts = sqlite3_get_auxdata(context, 1);
    if (!verdicts) {
        sqlite3_result_error_nomem(context);
        return;
    }
    uint64_t *verdict = map_at(verdicts, value.object.type->index);
    if (!*verdict)
        *verdict = 1 + class_pattern_matches(database->heap, (struct class_pattern){pattern, true},
                                             value.object.type);
    sqlite3_result_int(context, *verdict == 2);
}

static void call_preview(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct database *database = sqlite3_user_data(context);
    struct value value = object_argument(database, arguments[0]);
    if (value.form != FORM_OBJECT)
        return;
    database->scratch.count = 0;
    preview_append(database->values, value, &database->scratch);
    give_text(context, &database->scratch);
}

static const struct function {
    const char *name;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
    int argument_count;
    unsigned needs;
} FUNCTIONS[] = {
    {"value", call_value, 1, NEED_CONTENTS},
    {"value", call_value, 2, NEED_CONTENTS},
    {"is_a", call_is_a, 2, NEED_OBJECTS},
    {"preview", call_preview, 1, NEED_CONTENTS},
};

int functions_register(sqlite3 *connection, struct database *database)
{
    int status = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS) && status == SQLITE_OK; i++)
        status = sqlite3_create_function(connection, FUNCTIONS[i].name, FUNCTIONS[i].argument_count,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC, database,
                                         FUNCTIONS[i].call, NULL, NULL);
    return status;
}

unsigned function_needs(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (sqlite3_stricmp(name, FUNCTIONS[i].name) == 0)
            return FUNCTIONS[i].needs;
    return 0;
}
