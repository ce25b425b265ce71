// What one release's DWARF answers to each question that the layout asks of it. The tables are
// written by scripts/mono_table.c, and whatever is not in one does not exist in that release.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_TABLE_H
#define INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_TABLE_H

#include "symbols/member.h"

enum row_kind {
    ROW_END,
    ROW_MEMBER,
    ROW_VARIABLE, // only its shape; a rule finds its address
    ROW_FUNCTION,
    ROW_SIZE,
    ROW_ENUMERATOR,
};

struct table_row {
    enum row_kind kind;
    const char *name, *path; // `path` is a member's, within the type `name`
    struct member shape;
    int64_t value;
};

// The numbers are those of `struct member`, in its order.
// clang-format off
#define MEMBER_ROW(type, member, ...) {ROW_MEMBER, type, member, {__VA_ARGS__, true}, 0}
#define VARIABLE_ROW(variable, ...) {ROW_VARIABLE, variable, "", {__VA_ARGS__, true}, 0}
#define FUNCTION_ROW(function) {ROW_FUNCTION, function, "", {0}, 0}
#define SIZE_ROW(type, size) {ROW_SIZE, type, "", {0}, size}
#define ENUMERATOR_ROW(enumerator, number) {ROW_ENUMERATOR, enumerator, "", {0}, number}
// clang-format on

extern const struct table_row MONO_6_8_TABLE[], MONO_6_12_TABLE[];

#endif
