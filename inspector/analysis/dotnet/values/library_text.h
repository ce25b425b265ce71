// Spelling the library's dates, decimals and the like as .NET does with the invariant culture.
#ifndef INSPECTOR_ANALYSIS_DOTNET_VALUES_LIBRARY_TEXT_H
#define INSPECTOR_ANALYSIS_DOTNET_VALUES_LIBRARY_TEXT_H

#include "inspector/analysis/dotnet/values/known_classes.h"

#define TICKS_PER_SECOND INT64_C(10000000)

// False, with nothing appended, if `known` is no such kind or the fields make no sense.
bool spell_library_value(struct values *values, struct value value, const struct known_class *known,
                         text_buffer *text);

// Appends up to `most` characters of a StringBuilder, and sets `is_cut` if it has more. False, with
// nothing appended, if its chunks do not fit together.
bool spell_string_builder(struct values *values, struct value builder,
                          const struct known_class *known, uint64_t most, text_buffer *text,
                          bool *is_cut);

// Adds what GetHashCode may give for the integer, Guid or string that is spelled so.
void guess_hash_codes(const char *text, size_t length, address_list *hashes);

#endif
