// Spelling numbers, enums and the other values that have no parts.
#ifndef INSPECTOR_ANALYSIS_VALUES_SCALARS_H
#define INSPECTOR_ANALYSIS_VALUES_SCALARS_H

#include "inspector/analysis/values/value.h"

enum spelling {
    SPELLED_LITERAL,   // a finite number, true or false, as JSON has them
    SPELLED_WORD,      // an enum's name, a date, a pointer and the like
    SPELLED_CHARACTER, // without its quotes
    SPELLED_STRING,    // the same
};

// Appends a FORM_INLINE value that is neither a struct nor a reference, as valid UTF-8 with nothing
// escaped.
enum spelling spell_scalar(struct value value, text_buffer *text);

#endif
