// How the schema's tables are written. Released snapshots depend on every number in them and on the
// order of every list of choices. Add to the end of a table; never renumber, and never use a number
// again.
#ifndef INSPECTOR_SNAPSHOT_SCHEMA_ROWS_H
#define INSPECTOR_SNAPSHOT_SCHEMA_ROWS_H

#include "inspector/snapshot/note.h"
#include "inspector/snapshot/schema.h"

// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be parenthesised

// Where the member lies in `struct OWNER`.
#define AT(field, member) .name = #member, .number = field, .offset = offsetof(struct OWNER, member)
#define SIZE_OF(member) sizeof(((struct OWNER *)0)->member)
#define ONE(field, member) AT(field, member), .item_size = SIZE_OF(member)
#define MANY(field, member)                                                                        \
    AT(field, member), .item_size = SIZE_OF(member.items[0]), .storage = STORED_IN_VECTOR
#define ARRAY(field, member, count)                                                                \
    AT(field, member), .item_size = SIZE_OF(member[0]), .storage = STORED_IN_ARRAY,                \
                       .count_offset = offsetof(struct OWNER, count)

// What it holds.
#define NUMBER .kind = ITEM_NUMBER
#define FLAG .kind = ITEM_FLAG
#define NAME .kind = ITEM_NAME
#define OPTIONAL_NAME .kind = ITEM_OPTIONAL_NAME
#define VALUE_TYPE .kind = ITEM_VALUE_TYPE
#define CHOICE(list) .kind = ITEM_CHOICE, .choices = list, .choice_count = COUNT_OF(list)
#define MESSAGE(type) .kind = ITEM_MESSAGE, .message = &type##_schema

#define SCHEMA(type)                                                                               \
    const struct schema type##_schema = {#type, sizeof(struct type), type##_members,               \
                                         COUNT_OF(type##_members)}

// NOLINTEND(bugprone-macro-parentheses)

extern const struct schema range_schema, native_memory_schema, execution_schema, heap_thread_schema,
    source_lines_schema, descriptor_schema, quota_schema, quotas_schema, provenance_schema;

#endif
