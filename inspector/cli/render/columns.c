#include "inspector/cli/render/columns.h"

#include <assert.h>

enum {
    BAR_WIDTH = 24
};

static bool is_end(const struct column *column)
{
    return !column->unit && !column->columns && !column->emit;
}

static struct cell cell_of(const struct column *column, const void *row,
                           struct cell_context *context)
{
    if (column->compute) {
        context->scratch.count = 0;
        return column->compute(row, context);
    }
    const void *member = (const char *)row + column->offset;
    if (column->storage == STORED_AS_TEXT)
        return (struct cell){.text = *(const char *const *)member};
    if (column->storage == STORED_AS_TYPE) {
        const struct heap_type *type = *(const struct heap_type *const *)member;
        return (struct cell){.text = type ? type->name : NULL};
    }
    uint64_t number = load_unsigned(member, column->size);
    return (struct cell){number, .text = column->name_of ? column->name_of(number) : NULL};
}

static void emit_cell(struct emitter *json, const struct column *column, struct cell cell)
{
    char fraction[32];
    switch (column->unit) {
    case UNIT_TEXT:
        emit_string(json, column->key, cell.text);
        break;
    case UNIT_OBJECT:
    case UNIT_ADDRESS:
        emit_address(json, column->key, cell.number);
        break;
    case UNIT_FLAG:
        emit_boolean(json, column->key, cell.number);
        break;
    case UNIT_COUNT_CHANGE:
    case UNIT_BYTES_CHANGE:
        emit_signed(json, column->key, (int64_t)cell.number);
        break;
    case UNIT_SHARE:
        snprintf(fraction, sizeof fraction, "%.4f",
                 cell.whole ? (double)cell.number / (double)cell.whole : 0.0);
        emit_literal(json, column->key, fraction);
        break;
    default:
        emit_unsigned(json, column->key, cell.number);
    }
}

static void emit_row(const struct column *columns, const void *row, struct cell_context *context)
{
    struct emitter *json = context->call->json;
    for (const struct column *column = columns; !is_end(column); column++) {
        if (column->columns) {
            emit_row(column->columns, (const char *)row + column->offset, context);
        } else if (column->emit) {
            column->emit(json, row, context);
        } else if (column->key) {
            struct cell cell = cell_of(column, row, context);
            if (!cell.is_absent)
                emit_cell(json, column, cell);
        }
    }
}

static void append_bar(text_buffer *line, const struct output *output, struct cell cell)
{
    uint64_t full = cell.whole ? (cell.number * BAR_WIDTH + cell.whole - 1) / cell.whole : 0;
    text_format(line, "%s", output_style(output, STYLE_GOOD));
    for (uint64_t i = 0; i < min_u64(full, BAR_WIDTH); i++)
        text_append(line, "#", 1);
    text_format(line, "%s", output_style(output, STYLE_PLAIN));
    for (uint64_t i = full; i < BAR_WIDTH; i++)
        text_append(line, ".", 1);
}

static struct label label_of(const struct output *output, enum unit unit, struct cell cell)
{
    struct label label = {"-"};
    switch (unit) {
    case UNIT_OBJECT:
        return cell.number ? label_address(output, cell.number) : label;
    case UNIT_ADDRESS:
        snprintf(label.text, sizeof label.text, ADDRESS_FORMAT, cell.number);
        return label;
    case UNIT_FLAG:
        return cell.number ? (struct label){"yes"} : (struct label){"no"};
    case UNIT_NUMBER:
        snprintf(label.text, sizeof label.text, "%" PRIu64, cell.number);
        return label;
    case UNIT_COUNT:
        return label_count(cell.number);
    case UNIT_BYTES:
        return label_size(cell.number);
    case UNIT_COUNT_CHANGE:
        return label_count_change((int64_t)cell.number);
    case UNIT_BYTES_CHANGE:
        return label_size_change((int64_t)cell.number);
    case UNIT_NANOSECONDS:
        return label_duration(cell.number);
    case UNIT_SHARE:
        return label_share(cell.number, cell.whole);
    default:
        return label;
    }
}

static void append_cells(text_buffer *line, const struct column *columns, const void *row,
                         struct cell_context *context)
{
    const struct output *output = context->call->output;
    for (const struct column *column = columns; !is_end(column); column++) {
        if (column->columns)
            append_cells(line, column->columns, (const char *)row + column->offset, context);
        if (!column->heading)
            continue;
        struct cell cell = cell_of(column, row, context);
        if (column->unit == UNIT_BAR)
            append_bar(line, output, cell);
        else if (!cell.is_absent)
            text_format(line, "%s",
                        cell.text ? cell.text : label_of(output, column->unit, cell).text);
        text_append(line, "\t", 1);
    }
}

static void append_headings(text_buffer *line, const struct column *columns, bool has_json)
{
    for (const struct column *column = columns; !is_end(column); column++) {
        if (column->columns)
            append_headings(line, column->columns, has_json);
        if (!column->heading)
            continue;
        bool is_figure = column->unit >= UNIT_NUMBER;
        // Text must show no figure that JSON lacks. A share follows from two that it has.
        assert(!has_json || column->key || !is_figure || column->unit == UNIT_SHARE);
        text_format(line, "%s%s\t", is_figure ? ">" : "", column->heading);
    }
}

struct row_writer rows_begin(const struct call *call, const char *key, const struct column *columns,
                             const void *data)
{
    struct row_writer writer = {key, columns, .context = {.call = call, .data = data}};
    text_buffer headings = {0};
    append_headings(&headings, columns, key);
    writer.is_shown = call->json ? key != NULL : headings.count > 0;
    writer.table = table_begin(call->output, text_string(&headings));
    vector_free(&headings);
    if (writer.is_shown)
        emit_array(call->json, key);
    return writer;
}

void rows_add(struct row_writer *writer, const void *row)
{
    struct emitter *json = writer->context.call->json;
    if (writer->is_shown && json) {
        emit_object(json, NULL);
        emit_row(writer->columns, row, &writer->context);
        emit_object_end(json);
    } else if (writer->is_shown) {
        text_buffer line = {0};
        append_cells(&line, writer->columns, row, &writer->context);
        table_row(&writer->table, "%s", text_string(&line));
        vector_free(&line);
    }
}

void rows_end(struct row_writer *writer, uint64_t total)
{
    if (writer->is_shown)
        emit_array_end(writer->context.call->json);
    table_end(&writer->table, writer->is_shown ? total : 0);
    vector_free(&writer->context.scratch);
}

static void render_rows(struct row_writer writer, struct rows rows)
{
    FILE *stream = writer.context.call->output->stream;
    for (size_t i = 0; writer.is_shown && i < rows.count && !ferror_unlocked(stream); i++)
        rows_add(&writer, (const char *)rows.items + i * rows.item_size);
    rows_end(&writer, rows.total);
}

void render_table(const struct call *call, const char *key, const struct column *columns,
                  struct rows rows, const void *data)
{
    rows.count = call_rows(call, rows.count);
    render_rows(rows_begin(call, key, columns, data), rows);
}

void render_whole_table(const struct call *call, const char *key, const struct column *columns,
                        struct rows rows, const void *data)
{
    rows.total = 0;
    render_rows(rows_begin(call, key, columns, data), rows);
}

void render_members(const struct call *call, const struct column *columns, const void *row,
                    const void *data)
{
    struct cell_context context = {.call = call, .data = data};
    if (call->json)
        emit_row(columns, row, &context);
    vector_free(&context.scratch);
}
