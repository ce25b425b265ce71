#include "inspector/analysis/graph/regular_rows.h"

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
            if (count_fields(rows.bytes, rows.count, rows.stride,
                             (struct offset_list){&rows.fields.items[i], 1}))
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
