// From the program's values to SQL's.
#include "inspector/analysis/dotnet/values/library_text.h"
#include "inspector/analysis/expressions/preview.h"
#include "inspector/analysis/sql/tables.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>

static struct text_span span_of(const char *text)
{
    return (struct text_span){text, text + strlen(text)};
}

// SQLite may have sorted the list of an IN before any value said how. Then it must start again.
static bool learn_ordering(sqlite3_context *context, struct value_call *call,
                           struct ordering ordering)
{
    struct database *database = call->database;
    bool is_late = call->was_compared && ordering.kind != ORDER_TEXT;
    call->ordering =
        is_late && database->has_given_rows ? (struct ordering){.kind = ORDER_TEXT} : ordering;
    __int128_t ticks;
    VECTOR_EACH(literal, &call->literals)
        if ((ordering.kind == ORDER_DATE || ordering.kind == ORDER_SPAN) && **literal &&
            !ordering_number(ordering, span_of(*literal), &ticks))
            values_add_gap(database->values, "value() cannot be compared with '%.80s': write %s",
                           *literal,
                           ordering.kind == ORDER_DATE ? "a date as '2024-02-29T13:05:00'"
                                                       : "a TimeSpan as '1.12:00:00'");
    database->must_restart = is_late && !database->has_given_rows;
    if (database->must_restart)
        sqlite3_result_error(context, "", 0);
    return !database->must_restart;
}

static void give_text(sqlite3_context *context, struct value_call *call, struct ordering ordering)
{
    const text_buffer *text = &call->database->scratch;
    if (call->ordering.kind || learn_ordering(context, call, ordering))
        sqlite3_result_text64(context, text_string(text), text->count, SQLITE_TRANSIENT,
                              SQLITE_UTF8);
}

// SQL has no integer for the upper half of a ulong. Any text is larger than any number, so the
// digits keep both the order and the value.
static void give_digits(sqlite3_context *context, struct value_call *call)
{
    give_text(context, call, (struct ordering){.kind = ORDER_DIGITS});
}

static void give_real(sqlite3_context *context, struct value_call *call, double real)
{
    if (!(real >= 0x1p63 && call->uses & USE_WITH_DIGITS)) {
        sqlite3_result_double(context, real);
        return;
    }
    call->database->scratch.count = 0;
    text_format(&call->database->scratch, "%.0f", real);
    give_digits(context, call);
}

// 0.1f is to equal the 0.1 that `print` shows and the user types.
static double as_shown(struct value single, double exact, text_buffer *text)
{
    // Printing is slow. Up to 1e22 the powers of ten are exact, and adding ROUNDER drops a
    // fraction.
    static const double ROUNDER = 0x1.8p52;
    double scale = 1;
    for (int decimals = 0; decimals <= 22 && exact > -1e6 && exact < 1e6; decimals++) {
        double scaled = exact * scale, rounded = (scaled + ROUNDER - ROUNDER) / scale;
        if ((float)rounded == (float)exact)
            return rounded;
        scale *= 10;
    }
    text->count = 0;
    return spell_scalar(single, text) == SPELLED_LITERAL ? strtod(text->items, NULL) : exact;
}

// False for whatever is no number, and for an enum that is wanted by name.
static bool give_number(sqlite3_context *context, struct value_call *call, struct value value)
{
    if (value.form != FORM_INLINE || value.type->kind == VALUE_CHARACTER ||
        (value.type->enumerator_count && !(call->uses & USE_AS_NUMBER)))
        return false;
    struct values *values = call->database->values;
    text_buffer *text = &call->database->scratch;
    int64_t integer;
    double real;
    if (value_integer(values, value, &integer)) {
        if (integer >= 0 || value.type->kind != VALUE_UNSIGNED || call->uses & USE_AS_BITS) {
            sqlite3_result_int64(context, integer);
            return true;
        }
        text->count = 0;
        text_format(text, "%" PRIu64, (uint64_t)integer);
        give_digits(context, call);
        return true;
    }
    if (!value_float(values, value, &real))
        return false;
    give_real(context, call,
              value.type->size == sizeof(float) ? as_shown(value, real, text) : real);
    return true;
}

static size_t count_significant_digits(const char *number)
{
    size_t count = 0, pending = 0;
    for (number += strspn(number, "-0."); *number; number++) {
        pending += *number != '.';
        count = *number > '0' ? pending : count;
    }
    return count;
}

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

// Keeps the digits of a decimal that has more than a double, and notices if it passes for another.
static void keep_long_decimal(struct database *database, const char *digits, double real)
{
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.*g", DBL_DIG, real);
    const char *known = map_get_pointer(&database->long_decimals, bits_of(real));
    bool is_round = strtod(rounded, NULL) == real;
    if (!is_round && !known) {
        map_put_pointer(&database->long_decimals, bits_of(real),
                        arena_format(&database->arena, "%s", digits));
    } else if (is_round || (*known && strcmp(known, digits) != 0)) {
        values_add_gap(database->values, "SQL cannot tell the decimal %s from %s", digits,
                       is_round ? rounded : known);
        map_put_pointer(&database->long_decimals, bits_of(real), "");
    }
}

// As a number, because text is larger than any. Its text is in `scratch`.
static void give_decimal(sqlite3_context *context, struct value_call *call)
{
    text_buffer *text = &call->database->scratch;
    double real = strtod(text->items, NULL);
    while (memchr(text->items, '.', text->count) && strchr("0.", text->items[text->count - 1]))
        text->items[--text->count] = '\0';
    bool is_long = count_significant_digits(text->items) > DBL_DIG;
    char *end;
    errno = 0;
    int64_t integer = strtoll(text->items, &end, 10);
    if (is_long && !*end && !errno && !(call->uses & USE_IN_SUM)) {
        sqlite3_result_int64(context, integer);
    } else if (real >= 0x1p63 && call->uses & USE_WITH_DIGITS) {
        give_digits(context, call);
    } else {
        if (is_long && !(call->uses & USE_IN_SUM))
            keep_long_decimal(call->database, text->items, real);
        sqlite3_result_double(context, real);
    }
}

static struct ordering ordering_of(const struct known_class *known, struct value value)
{
    if (value.form == FORM_INLINE && value.type->enumerator_count)
        return (struct ordering){ORDER_ENUM, value.type};
    switch (known ? known->kind : KNOWN_BY_FIELDS) {
    case KNOWN_DATE_TIME:
    case KNOWN_DATE_TIME_OFFSET:
        return (struct ordering){.kind = ORDER_DATE};
    case KNOWN_TIME_SPAN:
        return (struct ordering){.kind = ORDER_SPAN};
    case KNOWN_GUID:
        return (struct ordering){.kind = ORDER_GUID};
    case KNOWN_VERSION:
        return (struct ordering){.kind = ORDER_VERSION};
    default:
        return (struct ordering){.kind = ORDER_TEXT};
    }
}

void result_give(sqlite3_context *context, struct value_call *call, struct value value)
{
    struct values *values = call->database->values;
    text_buffer *text = &call->database->scratch;
    if (give_number(context, call, value))
        return;
    struct view view = view_of(values, value, UINT64_MAX, text);
    if (view.kind == VIEW_NULL || view.kind == VIEW_MISSING ||
        give_number(context, call, view.value))
        return;
    bool is_spelled = view.kind == VIEW_SCALAR || view.kind == VIEW_NAMED;
    const struct known_class *known = is_spelled ? known_class_of(values, view.value) : NULL;
    struct ordering ordering = ordering_of(known, view.value);
    __int128_t ticks;
    if (!is_spelled && view.value.form == FORM_OBJECT) {
        sqlite3_result_int64(context, (sqlite3_int64)view.value.object.address);
    } else if (known && known->kind == KNOWN_DECIMAL) {
        give_decimal(context, call);
    } else if (call->uses & USE_AS_NUMBER &&
               ordering_number(ordering, span_of(text_string(text)), &ticks)) {
        sqlite3_result_double(context, (double)ticks / TICKS_PER_SECOND);
    } else {
        if (!is_spelled) {
            text->count = 0;
            preview_append(values, view.value, text);
        }
        give_text(context, call, ordering);
    }
}

const char *result_decimal_digits(const struct database *database, double real)
{
    const char *digits = map_get_pointer(&database->long_decimals, bits_of(real));
    return digits && *digits ? digits : NULL;
}

bool result_is_large_number(const struct database *database, const char *text, size_t length)
{
    bool has_any = database->as_number.ordering.kind == ORDER_DIGITS;
    VECTOR_EACH(call, &database->calls)
        has_any |= call->ordering.kind == ORDER_DIGITS;
    return has_any && strspn(text, "0123456789") == length && *text != '0' &&
           strtod(text, NULL) >= 0x1p63;
}
