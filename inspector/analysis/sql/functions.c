// value(address, path), number(address, path), is_a(address, class), preview(address) and
// address(text).
#include "inspector/analysis/expressions/preview.h"
#include "inspector/analysis/sql/tables.h"
#include "inspector/analysis/walk/class_pattern.h"

// A number, or text that spells one as pinspect prints addresses. 0 for anything else.
static address_t address_from_sql(sqlite3_value *value)
{
    if (sqlite3_value_type(value) == SQLITE_INTEGER)
        return sqlite3_value_int64(value);
    const char *text =
        sqlite3_value_type(value) == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
    char *end;
    address_t address = text ? strtoull(text, &end, 0) : 0;
    return address && !*end ? address : 0;
}

// Every function is registered with a call.
static struct database *database_of(sqlite3_context *context)
{
    return ((struct value_call *)sqlite3_user_data(context))->database;
}

static struct value object_argument(struct database *database, sqlite3_value *argument)
{
    address_t address = address_from_sql(argument);
    return address && address == database->current.address
               ? value_of_object(database->values, &database->current)
               : value_at(database->values, address);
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
    struct database *database = database_of(context);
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
    struct value_call *call = sqlite3_user_data(context);
    struct database *database = call->database;
    struct evaluation result = {.value = object_argument(database, arguments[0])};
    if (count == 1) {
        result_give(context, call, result.value);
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
        result_give(context, call,
                    (struct value){FORM_INLINE, path->known_field_type,
                                   .bytes = object.bytes + path->known_offset});
    } else if (expression_follow(database->values, &path->expression, &result, NULL)) {
        path->was_found = true;
        remember_field(path, &object, result.value);
        result_give(context, call, result.value);
    } else {
        note_failure(path, &result);
    }
}

// A name is looked up once for the whole query. NULL if it is refused.
static struct class_test *class_test_for(struct database *database, const char *typed)
{
    struct name_set *names = &database->tested_names;
    size_t index = name_set_add(names, typed);
    if (index == database->class_tests.count) {
        names->names[index] = arena_format(&database->tested_texts, "%s", typed);
        struct class_test test = {0};
        database->has_failed |=
            !database->find_classes(database->finder_context, typed, &test.pattern);
        test.pattern.includes_derived = true;
        vector_push(&database->class_tests, test);
    }
    return database->has_failed ? NULL : &database->class_tests.items[index];
}

static void call_is_a(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct database *database = database_of(context);
    struct value value = object_argument(database, arguments[0]);
    const char *pattern = (const char *)sqlite3_value_text(arguments[1]);
    if (value.form != FORM_OBJECT || !pattern)
        return;
    if (database->heap->lacks & PART_ANCESTRY)
        values_add_gap(database->values, "the snapshot is of format 1, which has no base classes");
    struct class_test *test = class_test_for(database, pattern);
    if (!test) {
        sqlite3_result_error_code(context, SQLITE_ABORT);
        return;
    }
    uint64_t *verdict = map_at(&test->matches, value.object.type->index);
    if (!*verdict)
        *verdict = 1 + class_pattern_matches(database->heap, test->pattern, value.object.type);
    sqlite3_result_int(context, *verdict == 2);
}

static void call_preview(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct database *database = database_of(context);
    struct value value = object_argument(database, arguments[0]);
    if (value.form != FORM_OBJECT)
        return;
    database->scratch.count = 0;
    preview_append(database->values, value, &database->scratch);
    sqlite3_result_text64(context, text_string(&database->scratch), database->scratch.count,
                          SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void call_address(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct heap *heap = database_of(context)->heap;
    address_t address = address_from_sql(arguments[0]);
    enum space space;
    size_t index;
    if (address && heap_locate(heap, address, &space, &index))
        sqlite3_result_int64(context, (sqlite3_int64)address);
    else
        sqlite3_result_value(context, arguments[0]);
}

static const struct function {
    const char *name;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
    int argument_count;
    unsigned needs;
} FUNCTIONS[] = {
    {"value", call_value, 1, NEED_CONTENTS},
    {"value", call_value, 2, NEED_CONTENTS},
    {"number", call_value, 1, NEED_CONTENTS},
    {"number", call_value, 2, NEED_CONTENTS},
    {"address", call_address, 1, 0},
    {"is_a", call_is_a, 2, NEED_OBJECTS},
    {"preview", call_preview, 1, NEED_CONTENTS},
};

// value() is there only for the first look at a query. Each of its calls then gets a function.
int functions_register(sqlite3 *connection, struct database *database)
{
    database->as_number = (struct value_call){.uses = USE_AS_NUMBER, .database = database};
    int status = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS) && status == SQLITE_OK; i++)
        status = sqlite3_create_function(connection, FUNCTIONS[i].name, FUNCTIONS[i].argument_count,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC, &database->as_number,
                                         FUNCTIONS[i].call, NULL, NULL);
    return status;
}

static int compare_results(void *context, int left_length, const void *left, int right_length,
                           const void *right)
{
    struct value_call *call = context;
    call->was_compared = true;
    return ordering_compare(call->ordering,
                            (struct text_span){left, (const char *)left + left_length},
                            (struct text_span){right, (const char *)right + right_length});
}

int value_calls_register(sqlite3 *connection, struct database *database)
{
    int status = SQLITE_OK;
    for (size_t i = 0; i < database->calls.count && status == SQLITE_OK; i++) {
        struct value_call *call = &database->calls.items[i];
        char *name = memory_format(VALUE_CALL_PREFIX "%zu", i);
        call->database = database;
        status = sqlite3_create_function(connection, name, -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                         call, call_value, NULL, NULL);
        if (status == SQLITE_OK)
            status = sqlite3_create_collation(connection, name, SQLITE_UTF8, call, compare_results);
        free(name);
    }
    return status;
}

unsigned function_needs(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (sqlite3_stricmp(name, FUNCTIONS[i].name) == 0)
            return FUNCTIONS[i].needs;
    return 0;
}
