#include "inspector/analysis/graph/regular_rows.h"

static bool is_null_in_all(const uint8_t *bytes, size_t count, size_t stride)
{
    uint64_t bits = 0;
    for (; count; count--, bytes += stride)
        bits |= load_u64(bytes);
    return !bits;
}

// `model` is the row whose fields say which are set.
static bool number_by_field(const struct numbering *numbering, struct rows rows,
                            const uint8_t *model, node_t *targets)
{
    struct field_column column = {.count = rows.count,
                                  .stride = rows.stride,
                                  .step = rows.width,
                                  .ahead = (uintptr_t)rows.bytes + rows.ahead};
    for (size_t i = 0, place = 0; i < rows.fields.count; i++) {
        column.addresses = rows.bytes + rows.fields.items[i];
        if (place == rows.width || !load_u64(model + rows.fields.items[i])) {
            if (!is_null_in_all(column.addresses, rows.count, rows.stride))
                return false;
            continue;
        }
        column.nodes = targets + place++;
        if (!numbering_column(numbering, column))
            return false;
        column.ahead += rows.count * rows.stride / rows.width;
    }
    return true;
}

size_t rows_number_regular(const struct numbering *numbering, struct rows rows, node_t *targets)
{
    const uint8_t *model = rows.bytes;
    size_t all = rows.count, done = 0;
    for (; done < all; done += rows.count) {
        rows.bytes = model + done * rows.stride;
        rows.count = min_u64(all - done, CACHED_ROWS);
        if (!number_by_field(numbering, rows, model, targets + done * rows.width))
            break;
    }
    return done;
}
