// Dates, spans, enums and the like are text in SQL, and compare as they do in C#.
#ifndef INSPECTOR_ANALYSIS_SQL_ORDERING_H
#define INSPECTOR_ANALYSIS_SQL_ORDERING_H

#include "inspector/model/type.h"

enum order_kind {
    ORDER_UNKNOWN, // by bytes, as the next
    ORDER_TEXT,
    ORDER_DATE,
    ORDER_SPAN,
    ORDER_ENUM,
    ORDER_GUID,
    ORDER_VERSION,
    ORDER_DIGITS, // of an integer that is too large for SQL
};

struct ordering {
    enum order_kind kind;
    const struct value_type *enum_type;
};

struct text_span {
    const char *at, *end;
};

// What the text stands for: ticks since 1970, the ticks of a span, or an enum's number. A date may
// stop after any of its parts. False if it is no such text.
bool ordering_number(struct ordering ordering, struct text_span text, __int128_t *number);

// A total order, in which texts that are not of the kind come last.
int ordering_compare(struct ordering ordering, struct text_span left, struct text_span right);

#endif
