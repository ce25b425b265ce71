// The records of promotions, allocation sites and traced objects.
#include "inspector/decoder/tenure/internal.h"

// The class of the descriptor that a member of `row` points to.
static const char *class_at(struct tenure_decoder *self, struct heap *heap, address_t row,
                            struct member descriptor)
{
    return tenure_name_at(self, heap, member_at(self, row, descriptor),
                          self->layout.descriptor.name);
}

static enum promotion_route route_at(struct tenure_decoder *self, address_t row)
{
    int64_t placement = (int64_t)member_at(self, row, self->layout.promotion.placement);
    if (placement == self->layout.promotion.in_new_plab)
        return PROMOTED_IN_NEW_PLAB;
    return placement == self->layout.promotion.outside_plab ? PROMOTED_OUTSIDE_PLAB
                                                            : PROMOTED_IN_PLAB;
}

static void add_promotions(struct tenure_decoder *self, struct heap *heap, struct rows rows)
{
    const struct tenure_layout *layout = &self->layout;
    while (tenure_next_row(&rows)) {
        address_t row = rows.address;
        struct promotion promotion = {
            .class_name = class_at(self, heap, row, layout->promotion.descriptor),
            .collection = member_at(self, row, layout->promotion.collection),
            .size = member_at(self, row, layout->promotion.size),
            .age = member_at(self, row, layout->promotion.age),
            .is_tenured = member_at(self, row, layout->promotion.tenured),
            .route = route_at(self, row),
            .plab_size = member_at(self, row, layout->promotion.plab_size),
        };
        vector_push(&heap->records.promotions, promotion);
    }
}

static void read_promotion_ring(struct tenure_decoder *self, struct heap *heap)
{
    const struct table_layout *table = &self->layout.records.promotions;
    struct rows older = tenure_rows(self, heap, table), newer = older;
    newer.left = older.left ? heap->records.promotion_table.dropped % older.left : 0;
    older.left -= newer.left;
    older.next += newer.left * table->row_size;
    add_promotions(self, heap, older);
    add_promotions(self, heap, newer);
}

static void read_promotion_sums(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    heap->records.promotion_sums_dropped = heap_value(self, layout->records.sums_dropped);
    for (struct rows rows = tenure_rows(self, heap, &layout->records.sums);
         tenure_next_row(&rows);) {
        address_t row = rows.address;
        struct promotion_sum sum = {
            .class_name = class_at(self, heap, row, layout->sum.descriptor),
            .age = member_at(self, row, layout->sum.age),
            .is_tenured = member_at(self, row, layout->sum.tenured),
            .objects = member_at(self, row, layout->sum.objects),
            .bytes = member_at(self, row, layout->sum.bytes),
            .new_plabs = member_at(self, row, layout->sum.new_plabs),
            .new_plab_bytes = member_at(self, row, layout->sum.new_plab_bytes),
            .outside_plab = member_at(self, row, layout->sum.outside_plab),
        };
        vector_push(&heap->records.promotion_sums, sum);
    }
}

static void read_sites(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    for (struct rows rows = tenure_rows(self, heap, &layout->records.sites);
         tenure_next_row(&rows);) {
        address_t row = rows.address;
        address_t method = member_at(self, row, layout->site.method);
        struct site site = {
            .class_name = class_at(self, heap, row, layout->site.descriptor),
            .method =
                method ? tenure_name_at(self, heap, method, layout->method.name) : "(no method)",
            .while_compiling = member_at(self, row, layout->site.compiling),
            .objects = member_at(self, row, layout->site.objects),
            .bytes = member_at(self, row, layout->site.bytes),
        };
        vector_push(&heap->records.sites, site);
    }
}

static void read_methods(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    for (struct rows rows = tenure_rows(self, heap, &layout->records.methods);
         tenure_next_row(&rows);) {
        address_t method = reader_word(self->base.reader, rows.address);
        struct method_record record = {
            .name = tenure_name_at(self, heap, method, layout->method.name),
            .calls = member_at(self, method, layout->method.calls),
            .compilations = member_at(self, method, layout->method.compilations),
            .compile_nanoseconds = member_at(self, method, layout->method.compile_ns),
        };
        vector_push(&heap->records.methods, record);
    }
}

static void add_event(struct tenure_decoder *self, struct heap *heap, address_t row,
                      struct trace_event event)
{
    const struct tenure_layout *layout = &self->layout;
    event.collection = member_at(self, row, layout->event.collection);
    event.address = member_at(self, row, layout->event.address);
    for (size_t i = 0; i < COUNT_OF(layout->event.kinds); i++) {
        event.kind = layout->event.kinds[i].kind;
        if (member_is(self, row, layout->event.kind, layout->event.kinds[i].code)) {
            vector_push(&heap->records.trace_events, event);
            return;
        }
    }
    heap_add_gap(heap, "an event of traced object %" PRIu64 " is of an unknown kind", event.id);
}

static void add_referrer(struct tenure_decoder *self, struct heap *heap, address_t row,
                         struct trace_event event)
{
    const struct tenure_layout *layout = &self->layout;
    event.kind = TRACE_DEAD_REFERRER;
    event.address = member_at(self, row, layout->referrer.address);
    event.class_name = class_at(self, heap, row, layout->referrer.descriptor);
    event.offset = member_at(self, row, layout->referrer.offset);
    vector_push(&heap->records.trace_events, event);
}

static uint64_t filled_length(struct tenure_decoder *self, address_t row, struct member array,
                              struct member count)
{
    return min_u64(member_at(self, row, count), array_length(array));
}

static void read_traced(struct tenure_decoder *self, struct heap *heap, address_t row)
{
    const struct tenure_layout *layout = &self->layout;
    if (!member_at(self, row, layout->traced.descriptor))
        return;
    struct trace_event event = {
        .id = member_at(self, row, layout->traced.number),
        .collection = member_at(self, row, layout->traced.died_in),
        .class_name = class_at(self, heap, row, layout->traced.descriptor),
    };
    uint64_t count = filled_length(self, row, layout->traced.events, layout->traced.event_count);
    for (uint64_t i = 0; i < count; i++)
        add_event(self, heap, array_item(row, layout->traced.events, i), event);
    count = filled_length(self, row, layout->traced.referrers, layout->traced.referrer_count);
    for (uint64_t i = 0; i < count; i++)
        add_referrer(self, heap, array_item(row, layout->traced.referrers, i), event);
    heap->records.trace_table.dropped += member_at(self, row, layout->traced.events_dropped) +
                                         member_at(self, row, layout->traced.referrers_dropped);
}

static struct record_table table_state(struct tenure_decoder *self, struct member enabled,
                                       struct member dropped)
{
    return (struct record_table){heap_value(self, enabled), heap_value(self, dropped)};
}

void tenure_read_records(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    struct records *records = &heap->records;
    records->are_supported = true;
    records->promotion_table =
        table_state(self, layout->records.promotions_enabled, layout->records.promotions_dropped);
    records->site_table =
        table_state(self, layout->records.sites_enabled, layout->records.sites_dropped);
    records->trace_table =
        table_state(self, layout->records.trace_enabled, layout->records.traced_dropped);
    read_promotion_ring(self, heap);
    read_promotion_sums(self, heap);
    read_sites(self, heap);
    read_methods(self, heap);
    for (struct rows rows = tenure_rows(self, heap, &layout->records.traced);
         tenure_next_row(&rows);)
        read_traced(self, heap, rows.address);
}
