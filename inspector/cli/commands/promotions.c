#include "inspector/analysis/spaces/history.h"
#include "inspector/cli/commands/records.h"
#include "inspector/cli/render/columns.h"

static const char *destination_name(unsigned is_tenured)
{
    return is_tenured ? "major" : "nursery";
}

static const struct column SUM_COLUMNS[] = {
    {"count", "Objects", UNIT_COUNT, MEMBER(struct promotion_sum, objects)},
    {"bytes", "Size", UNIT_BYTES, MEMBER(struct promotion_sum, bytes)},
    {"age", "Age", UNIT_NUMBER, MEMBER(struct promotion_sum, age)},
    {"tenured", NULL, UNIT_FLAG, MEMBER(struct promotion_sum, is_tenured)},
    {NULL, "To", UNIT_TEXT, MEMBER(struct promotion_sum, is_tenured), .name_of = destination_name},
    {"new_plabs", "New PLABs", UNIT_COUNT, MEMBER(struct promotion_sum, new_plabs)},
    {"new_plab_bytes", "PLAB size", UNIT_BYTES, MEMBER(struct promotion_sum, new_plab_bytes)},
    {"outside_plab", "Outside", UNIT_COUNT, MEMBER(struct promotion_sum, outside_plab)},
    {"name", "Class", UNIT_TEXT, MEMBER(struct promotion_sum, class_name)},
    {0},
};

static const char *route_name(enum promotion_route route)
{
    static const char *const NAMES[] = {"plab", "new-plab", "outside"};
    return NAMES[route];
}

static const struct column PROMOTION_COLUMNS[] = {
    {"collection", NULL, UNIT_COUNT, MEMBER(struct promotion, collection)},
    {"class", NULL, UNIT_TEXT, MEMBER(struct promotion, class_name)},
    {"size", NULL, UNIT_BYTES, MEMBER(struct promotion, size)},
    {"age", NULL, UNIT_NUMBER, MEMBER(struct promotion, age)},
    {"tenured", NULL, UNIT_FLAG, MEMBER(struct promotion, is_tenured)},
    {"plab_size", NULL, UNIT_BYTES, MEMBER(struct promotion, plab_size)},
    {"route", NULL, UNIT_TEXT, MEMBER(struct promotion, route), .name_of = route_name},
    {0},
};

static bool run_promotions(struct call *call)
{
    const struct records *records = call_records(call);
    if (!records)
        return false;
    history_sort_promotions(records);
    if (!show_record_table(call, "promotions", records->promotion_table))
        return true;
    // The single promotions are only ever the latest, and the sums lose nothing when those do.
    report_dropped_records(call, records->promotion_sums_dropped, "the sums are too low");
    emit_unsigned(call->json, "dropped_from_classes", records->promotion_sums_dropped);
    if (!records->promotion_sums.count)
        output_line(call->output, "No object has been promoted yet.");
    render_table(call, "classes", SUM_COLUMNS, ROWS(&records->promotion_sums), NULL);
    render_table(call, "promotions", PROMOTION_COLUMNS, ROWS(&records->promotions), NULL);
    return true;
}

const struct command PROMOTIONS_COMMAND = {
    .name = "promotions",
    .summary = "recorded promotions, by class and age",
    .example = "promotions",
    .run = run_promotions,
};
