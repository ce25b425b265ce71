// Tables: arrays whose class says which member of an element leads to the element's name. They are
// how an interpreter keeps the fields of an object, its globals, and the entries of a map.
#ifndef INSPECTOR_ANALYSIS_VALUES_ELEMENT_NAMES_H
#define INSPECTOR_ANALYSIS_VALUES_ELEMENT_NAMES_H

#include "inspector/analysis/values/value.h"

static inline bool value_is_table(struct value value)
{
    return value.form == FORM_OBJECT && value.object.type->layout.element_name_path;
}

// The owner itself if it is a table, or the only one that its fields refer to; or else absent.
struct value value_own_table(struct values *values, struct value owner);

// The element's value, or all of it if it has several. Absent if there is none of that name.
struct value table_find(struct values *values, struct value table, const char *name, size_t length);

// Appends the steps by which an expression goes from `owner`, whose own table this is, to the slot
// at `offset`: `.listeners`, or `["a b"]`. False for the key itself, or if it leads to no string.
bool table_append_way(struct values *values, struct value owner, struct value table,
                      uint64_t offset, text_buffer *way);

#endif
