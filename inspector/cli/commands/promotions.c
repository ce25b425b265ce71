#include "inspector/cli/commands/records.h"

static const char *const ROUTES[] = {"plab", "new-plab", "outside"};

static int compare_sums(const void *a, const void *b)
{
    const struct promotion_sum *left = a, *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    if (!order)
        order = strcmp(left->class_name, right->class_name);
    return order
               ? order
               : compare_u64(2 * left->age + left->is_tenured, 2 * right->age + right->is_tenured);
}

static void emit_promotions(const struct call *call, const struct records *records)
{
    struct emitter *json = call->json;
    emit_unsigned(json, "dropped_from_classes", records->promotion_sums_dropped);
    emit_array(json, "classes");
    for (size_t i = 0; i < call_rows(call, records->promotion_sums.count); i++) {
        const struct promotion_sum *sum = &records->promotion_sums.items[i];
        emit_object(json, NULL);
        emit_string(json, "name", sum->class_name);
        emit_unsigned(json, "age", sum->age);
        emit_boolean(json, "tenured", sum->is_tenured);
        emit_unsigned(json, "count", sum->objects);
        emit_unsigned(json, "bytes", sum->bytes);
        emit_unsigned(json, "new_plabs", sum->new_plabs);
        emit_unsigned(json, "new_plab_bytes", sum->new_plab_bytes);
        emit_unsigned(json, "outside_plab", sum->outside_plab);
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_array(json, "promotions");
    for (size_t i = 0; i < call_rows(call, records->promotions.count); i++) {
        const struct promotion *promotion = &records->promotions.items[i];
        emit_object(json, NULL);
        emit_unsigned(json, "collection", promotion->collection);
        emit_string(json, "class", promotion->class_name);
        emit_unsigned(json, "size", promotion->size);
        emit_unsigned(json, "age", promotion->age);
        emit_boolean(json, "tenured", promotion->is_tenured);
        emit_string(json, "route", ROUTES[promotion->route]);
        emit_unsigned(json, "plab_size", promotion->plab_size);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void print_promotions(const struct call *call, const struct records *records)
{
    if (!records->promotion_sums.count)
        output_line(call->output, "No object has been promoted yet.");
    struct table table = table_begin(
        call->output, ">Objects\t>Size\t>Age\tTo\t>New PLABs\t>PLAB size\t>Outside\tClass");
    for (size_t i = 0; i < call_rows(call, records->promotion_sums.count); i++) {
        const struct promotion_sum *sum = &records->promotion_sums.items[i];
        table_row(&table, "%s\t%s\t%" PRIu32 "\t%s\t%s\t%s\t%s\t%s", label_count(sum->objects).text,
                  label_size(sum->bytes).text, sum->age, sum->is_tenured ? "major" : "nursery",
                  label_count(sum->new_plabs).text, label_size(sum->new_plab_bytes).text,
                  label_count(sum->outside_plab).text, sum->class_name);
    }
    table_end(&table, records->promotion_sums.count);
}

static bool run_promotions(struct call *call)
{
    const struct records *records = call_records(call);
    if (!records)
        return false;
    vector_sort(&records->promotion_sums, compare_sums);
    // Text shows only the sums, which lose nothing when the list of single promotions does.
    struct record_table table = records->promotion_table;
    if (!call->json)
        table.dropped = records->promotion_sums_dropped;
    if (show_record_table(call, "promotions", table))
        (call->json ? emit_promotions : print_promotions)(call, records);
    return true;
}

const struct command PROMOTIONS_COMMAND = {
    .name = "promotions",
    .summary = "recorded promotions, by class and age",
    .example = "promotions",
    .run = run_promotions,
};
