#include "inspector/decoder/mono/metadata/images.h"

#include "inspector/decoder/common.h"

#include <limits.h>
#include <stdio.h>

enum image_state {
    IMAGE_UNCHECKED,
    IMAGE_TRUSTED,
    IMAGE_MISSING,
    IMAGE_REBUILT,
};

enum {
    GUID_SIZE = 16,
    GUID_TEXT_LENGTH = 36
};

// The first three groups are little-endian.
static void format_guid(const uint8_t *bytes, char *text)
{
    static const uint8_t order[GUID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < GUID_SIZE; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, "%s%02X", starts_group ? "-" : "", bytes[order[i]]);
    }
}

// Mono keeps the module's GUID as text in its own memory, so every core has it.
static enum image_state compare_guids(struct mono *mono, address_t image)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (peek(mono, image, layout->image.dynamic))
        return IMAGE_TRUSTED;
    uint8_t bytes[GUID_SIZE];
    char loaded[GUID_TEXT_LENGTH], present[GUID_TEXT_LENGTH + 1];
    if (!reader_bytes(mono->base.reader, peek(mono, image, layout->image.guid), loaded,
                      sizeof loaded) ||
        !reader_bytes(mono->base.reader, peek(mono, image, layout->image.guids), bytes,
                      sizeof bytes))
        return IMAGE_MISSING;
    format_guid(bytes, present);
    return memcmp(loaded, present, sizeof loaded) == 0 ? IMAGE_TRUSTED : IMAGE_REBUILT;
}

static void distrust_file(struct mono *mono, address_t image)
{
    address_t inside = peek(mono, image, mono->layout.metadata.image.guids);
    VECTOR_EACH(mapping, target_mappings(mono->base.target))
        if (mapping->path && range_contains(mapping->range, inside))
            target_distrust_file(mono->base.target, mapping->path);
}

// For a core that does not list its mapped files.
static void offer_file(struct mono *mono, address_t image)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    text_buffer path = {0};
    if (reader_string(mono->base.reader, peek(mono, image, layout->image.name), PATH_MAX, &path))
        target_offer_file(mono->base.target, peek(mono, image, layout->image.guids),
                          text_string(&path));
    vector_free(&path);
}

static void report_image(struct mono *mono, struct heap *heap, address_t image,
                         enum image_state state)
{
    const char *path =
        decoder_read_name(&mono->base, heap, peek(mono, image, mono->layout.metadata.image.name));
    heap_add_gap(heap, "the assembly %s %s, so its names are placeholders%s",
                 path ? path : "of some classes",
                 state == IMAGE_REBUILT ? "was rebuilt after the program loaded it"
                                        : "is missing or is not the one that the program loaded",
                 target_is_live(mono->base.target)
                     ? ""
                     : "; restore the original file, or put it in a sysroot");
}

static enum image_state check_image(struct mono *mono, address_t image)
{
    uint64_t *state = map_at(&mono->image_states, image);
    if (*state == IMAGE_UNCHECKED) {
        if (!target_is_live(mono->base.target))
            offer_file(mono, image);
        *state = compare_guids(mono, image);
        if (*state == IMAGE_REBUILT)
            distrust_file(mono, image);
    }
    return (enum image_state)(*state);
}

bool mono_image_is_trusted(struct mono *mono, address_t image)
{
    return check_image(mono, image) == IMAGE_TRUSTED;
}

bool mono_trust_image(struct mono *mono, struct heap *heap, address_t image)
{
    enum image_state state = check_image(mono, image);
    if (state != IMAGE_TRUSTED)
        report_image(mono, heap, image, state);
    return state == IMAGE_TRUSTED;
}

void mono_append_placeholder(struct mono *mono, text_buffer *text, address_t image, uint32_t token)
{
    text_buffer path = {0};
    reader_string(mono->base.reader, peek(mono, image, mono->layout.metadata.image.name), PATH_MAX,
                  &path);
    const char *slash = strrchr(text_string(&path), '/');
    text_format(text, "%s!0x%08" PRIx32, slash ? slash + 1 : text_string(&path), token);
    vector_free(&path);
}

struct metadata_table mono_table(struct mono *mono, address_t image, enum table_id id)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t table = array_element(image, layout->image.tables, id);
    return (struct metadata_table){
        .base = peek(mono, table, layout->image.table_base),
        .rows = peek(mono, table, layout->image.table_rows),
        .row_size = peek(mono, table, layout->image.table_row_size),
        .widths = peek(mono, table, layout->image.table_widths),
    };
}

static unsigned column_width(const struct metadata_table *table, unsigned column)
{
    return (table->widths >> 2 * column & 3) + 1;
}

uint32_t mono_table_cell(struct mono *mono, const struct metadata_table *table, uint32_t row,
                         unsigned column)
{
    if (row >= table->rows)
        return 0;
    address_t cell = table->base + (uint64_t)row * table->row_size;
    for (unsigned before = 0; before < column; before++)
        cell += column_width(table, before);
    return reader_unsigned(mono->base.reader, cell, column_width(table, column));
}

uint32_t mono_table_count_up_to(struct mono *mono, const struct metadata_table *table,
                                unsigned column, uint32_t value)
{
    uint32_t low = 0, high = table->rows;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (mono_table_cell(mono, table, middle, column) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

address_t mono_table_string(struct mono *mono, address_t image, const struct metadata_table *table,
                            uint32_t row, unsigned column)
{
    return peek(mono, image, mono->layout.metadata.image.strings) +
           mono_table_cell(mono, table, row, column);
}

// A blob starts with its length, big-endian, in 1, 2 or 4 bytes.
struct range mono_table_blob(struct mono *mono, address_t image, const struct metadata_table *table,
                             uint32_t row, unsigned column)
{
    address_t address = peek(mono, image, mono->layout.metadata.image.blobs) +
                        mono_table_cell(mono, table, row, column);
    uint64_t length = reader_unsigned(mono->base.reader, address++, 1);
    unsigned more = length < 0x80 ? 0 : length < 0xc0 ? 1 : 3;
    for (length &= more ? 0x3f : 0x7f; more; more--)
        length = length << 8 | reader_unsigned(mono->base.reader, address++, 1);
    return (struct range){address, address + length};
}
