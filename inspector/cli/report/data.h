// The page's data, in pieces whose size in the page is known.
#ifndef INSPECTOR_CLI_REPORT_DATA_H
#define INSPECTOR_CLI_REPORT_DATA_H

#include "support/text.h"

#include <jansson.h>

// A page stays under 5 MB: three lists have room of their own, and all else is a bounded number of
// texts, which come to less than a megabyte, and of map cells.
enum {
    TEXT_ROOM = 1024,
    TREEMAP_ROOM = 1400000,
    CLASSES_ROOM = 1300000,
    PATHS_ROOM = 600000,
};

// For json_pack's "I".
static inline json_int_t wide(uint64_t number)
{
    return (json_int_t)min_u64(number, INT64_MAX);
}

// A text that would take more than TEXT_ROOM loses its middle.
json_t *data_text(const char *text);
json_t *data_address(address_t address);

// Appends JSON that a script element can hold.
void data_append(text_buffer *page, const json_t *value);

// Adds `item` to `list` and charges it to `room`, or drops it if it does not fit.
bool data_add_within(json_t *list, json_t *item, size_t *room);
// Texts that many entries refer to by number.
struct name_table {
    json_t *names, *number_by_name;
    size_t room;
};

struct name_table name_table_begin(size_t room);
// The number of `name`, or -1 if there is no room for it.
json_int_t name_table_add(struct name_table *table, const char *name);
// The list of the names.
json_t *name_table_end(struct name_table *table);

#endif
