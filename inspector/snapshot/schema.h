// Which member of which structure each field of the note holds. Encoding and decoding both follow
// these tables, and docs/snapshot-format.md lists them.
#ifndef INSPECTOR_SNAPSHOT_SCHEMA_H
#define INSPECTOR_SNAPSHOT_SCHEMA_H

#include "support/vector.h"

// A field starts with the varint `number << WIRE_BITS | wire type`, as in Protocol Buffers.
enum {
    WIRE_BITS = 3,
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

// The fields of the outermost message that others refer to by their place, counting from 1.
enum {
    FIELD_NAME = 1,
    FIELD_VALUE_TYPE = 2,
};

// Formats 1 and 2 have a flag in their `execution` that is set if they show waits.
enum {
    FIELD_EXECUTION = 37,
    FIELD_SHOWS_WAITS = 1,
};

enum item_kind {
    ITEM_NUMBER,
    ITEM_FLAG,
    ITEM_CHOICE, // an enum; stored as its place in `choices`, so that the enum itself may change
    ITEM_NAME,   // "" if absent
    ITEM_OPTIONAL_NAME,
    ITEM_VALUE_TYPE, // a pointer; NULL if absent
    ITEM_MESSAGE,
};

enum storage {
    STORED_ALONE,
    STORED_IN_VECTOR,
    STORED_IN_ARRAY, // a pointer, and a uint32_t at `count_offset`
};

struct schema_member {
    const char *name;
    uint32_t number;
    enum item_kind kind;
    enum storage storage;
    uint32_t offset, count_offset, item_size;
    const struct schema *message;
    const int *choices;
    size_t choice_count;
};

struct schema {
    const char *name;
    size_t size;
    const struct schema_member *members;
    size_t member_count;
};

// What every VECTOR looks like. Copy it in and out with memcpy.
typedef VECTOR(uint8_t) any_vector;

// The outermost message has the fields of both.
extern const struct schema heap_schema, saved_heap_schema;
extern const struct schema value_type_schema;

#endif
