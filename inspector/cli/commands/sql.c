#include "inspector/analysis/errors.h"
#include "inspector/analysis/sql/query.h"
#include "inspector/cli/classes.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/table.h"
#include "inspector/cli/subject.h"

// Rows are written as they come, so that a long answer takes no memory.
struct result_writer {
    struct call *call;
    struct query *query;
    struct table table;
    text_buffer line, cell;
};

// Replaces `text` with a cell's text or bytes, as valid UTF-8.
static void spell_cell(const struct query_cell *cell, text_buffer *text)
{
    text->count = 0;
    if (cell->kind != RESULT_BLOB)
        text_append_units(text, cell->text, cell->length, 1);
    for (size_t i = 0; cell->kind == RESULT_BLOB && i < cell->length; i++)
        text_format(text, "%02x", (uint8_t)cell->text[i]);
}

static void spell_heading(const struct query *query, size_t column, text_buffer *text)
{
    const char *name = query_column_name(query, column);
    spell_cell(&(struct query_cell){RESULT_TEXT, .text = name, .length = strlen(name)}, text);
}

// The table aligns only so many columns; the rest share its last.
static const char *separator_before(size_t column)
{
    return column == 0 ? "" : column < MAX_COLUMNS ? "\t" : "  ";
}

// The first row, if there is one, says which columns hold numbers.
static void begin_rows(struct result_writer *writer, bool has_row)
{
    struct emitter *json = writer->call->json;
    text_buffer *cell = &writer->cell;
    emit_array(json, "columns");
    for (size_t i = 0; i < query_column_count(writer->query); i++) {
        spell_heading(writer->query, i, cell);
        emit_text(json, NULL, text_string(cell), cell->count);
        bool is_number = has_row && query_cell(writer->query, i).kind == RESULT_NUMBER;
        text_format(&writer->line, "%s%s", separator_before(i),
                    is_number && i < MAX_COLUMNS ? ">" : "");
        text_append_printable(&writer->line, text_string(cell), cell->count);
    }
    emit_array_end(json);
    emit_array(json, "rows");
    writer->table = table_begin(writer->call->output, text_string(&writer->line));
}

static void emit_row(struct result_writer *writer)
{
    struct emitter *json = writer->call->json;
    emit_array(json, NULL);
    for (size_t i = 0; i < query_column_count(writer->query); i++) {
        struct query_cell cell = query_cell(writer->query, i);
        if (cell.kind == RESULT_NUMBER) {
            emit_literal(json, NULL, cell.text);
        } else if (cell.text) {
            spell_cell(&cell, &writer->cell);
            emit_text(json, NULL, text_string(&writer->cell), writer->cell.count);
        } else {
            emit_address(json, NULL, cell.address);
        }
    }
    emit_array_end(json);
}

static void print_row(struct result_writer *writer)
{
    text_buffer *line = &writer->line;
    line->count = 0;
    for (size_t i = 0; i < query_column_count(writer->query); i++) {
        struct query_cell cell = query_cell(writer->query, i);
        text_format(line, "%s", separator_before(i));
        if (cell.kind == RESULT_NULL) {
            text_format(line, "null");
        } else if (cell.kind == RESULT_OBJECT) {
            text_format(line, "%s", label_address(writer->call->output, cell.address).text);
        } else if (cell.kind == RESULT_ADDRESS) {
            text_format(line, ADDRESS_FORMAT, cell.address);
        } else {
            spell_cell(&cell, &writer->cell);
            text_append_printable(line, text_string(&writer->cell), writer->cell.count);
        }
    }
    table_row(&writer->table, "%s", text_string(line));
}

// The rows beyond --limit are not counted, since there may be no end to them.
static enum query_step write_rows(struct call *call, struct query *query, enum query_step step)
{
    struct result_writer writer = {.call = call, .query = query};
    begin_rows(&writer, step == QUERY_ROW);
    uint64_t rows = 0;
    for (; step == QUERY_ROW && rows < call_rows(call, SIZE_MAX); rows++) {
        (call->json ? emit_row : print_row)(&writer);
        step = query_step(query, call->error);
    }
    emit_array_end(call->json);
    emit_boolean(call->json, "more", step == QUERY_ROW);
    table_end(&writer.table, 0);
    if (step == QUERY_ROW)
        output_styled(call->output, STYLE_FAINT, "... and more (--limit 0 shows all)");
    else if (!rows)
        output_line(call->output, "No rows.");
    vector_free(&writer.line);
    vector_free(&writer.cell);
    return step;
}

static bool bind_shortcuts(struct call *call, struct query *query)
{
    for (size_t i = 0; i < query_parameter_count(query); i++) {
        const char *name = query_parameter_name(query, i);
        if (name[0] != '$' || name[1 + strspn(name + 1, "0123456789")]) {
            error_usage(call->error, "the parameter %s has no value", name);
            return error_remedy(call->error, "write the value in its place");
        }
        struct expression shortcut = {0};
        bool is_known = subject_parse(call, name, &shortcut);
        query_bind(query, i, shortcut.number);
        expression_free(&shortcut);
        if (!is_known)
            return false;
    }
    return true;
}

static bool find_classes(void *call, const char *typed, struct class_pattern *pattern)
{
    return call_find_classes(call, typed, pattern);
}

static bool answer(struct call *call, struct query *query)
{
    if (!bind_shortcuts(call, query) || !call_inspect(call, query_plan(query)) ||
        !query_start(query, call->inspection, call_values(call), find_classes, call, call->error))
        return false;
    progress_begin("running the query", 0);
    enum query_step step = query_step(query, call->error);
    progress_end();
    if (step == QUERY_FAILED)
        return false;
    step = write_rows(call, query, step);
    if (step == QUERY_FAILED && call->error->kind == ERROR_CANCELLED)
        return false;
    if (step == QUERY_FAILED)
        values_add_gap(call_values(call), "rows are missing: %s", call->error->cause);
    if (query_reads_lower_bounds(query)) {
        emit_boolean(call->json, "classes_are_lower_bounds", true);
        output_styled(call->output, STYLE_FAINT,
                      "classes.retained is a lower bound; `retained CLASS` is exact.");
    }
    if (query_unknown_class(query))
        call_doubt_class(call, query_unknown_class(query));
    if (step == QUERY_DONE && query_unknown_field(query))
        complain("value() found nothing: %s", query_unknown_field(query));
    return true;
}

static bool run_sql(struct call *call)
{
    struct query *query = query_prepare(call->arguments[0], call->error);
    if (!query && call->error->kind == ERROR_BAD_QUERY) {
        text_buffer schema = {0};
        query_append_schema(&schema);
        error_remedy(call->error, "the tables are %s", text_string(&schema));
        vector_free(&schema);
    }
    bool succeeded = query && answer(call, query);
    query_destroy(query);
    return succeeded;
}

const struct command SQL_COMMAND = {
    .name = "sql",
    .arguments = "QUERY",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "any other question, in SQL",
    .example = "sql \"SELECT class, sum(size) FROM objects WHERE NOT live GROUP BY 1\"",
    .run = run_sql,
};
