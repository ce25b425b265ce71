#include "inspector/cli/render/allocation_profile.h"

#include "inspector/analysis/profile/site_groups.h"
#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/sampled_stacks.h"
#include "inspector/cli/render/source.h"

enum {
    CHAINS_SHOWN = 3,
    FEW_SAMPLES = 500,
};

static void emit_stack(struct emitter *json, const void *row, struct cell_context *context)
{
    (void)context;
    const struct call_stack *stack = ((const struct profiled_site *)row)->stack;
    struct source_place source = call_stack_source(stack);
    emit_source(json, &source);
    emit_call_stack(json, stack);
}

static struct cell method_cell(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.text = call_stack_method(((const struct profiled_site *)row)->stack)};
}

static struct cell jitting_cell(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.number = ((const struct profiled_site *)row)->stack->while_compiling};
}

static const struct column SITE_COLUMNS[] = {
    {"class", NULL, UNIT_TEXT, MEMBER(struct profiled_site, class_name)},
    {"method", NULL, UNIT_TEXT, .compute = method_cell},
    {"jitting", NULL, UNIT_FLAG, .compute = jitting_cell},
    {"count", NULL, UNIT_COUNT, MEMBER(struct profiled_site, objects)},
    {"bytes", NULL, UNIT_BYTES, MEMBER(struct profiled_site, bytes)},
    {"samples", NULL, UNIT_COUNT, MEMBER(struct profiled_site, samples)},
    {.emit = emit_stack},
    {0},
};

static struct cell class_share_cell(const void *row, struct cell_context *context)
{
    const struct allocation_profile *profile = context->data;
    return (struct cell){((const struct profiled_class *)row)->bytes, .whole = profile->bytes};
}

static const struct column CLASS_COLUMNS[] = {
    {NULL, "Share", UNIT_SHARE, .compute = class_share_cell},
    {"bytes", "Size", UNIT_BYTES, MEMBER(struct profiled_class, bytes)},
    {"count", "Objects", UNIT_COUNT, MEMBER(struct profiled_class, objects)},
    {"name", "Class", UNIT_TEXT, MEMBER(struct profiled_class, name)},
    {0},
};

static void add_chain_row(struct table *table, const struct caller_chain *chain, uint64_t total)
{
    text_buffer callers = {0};
    for (size_t i = 0; i < chain->count; i++) {
        text_format(&callers, "%s", i ? " < " : "");
        append_method_name(&callers, chain->callers[i]);
    }
    table_row(table, "\t\t\t%7s from %s", label_share(chain->bytes, total).text,
              text_string(&callers));
    vector_free(&callers);
}

static void print_sites(const struct call *call, const struct allocation_profile *profile)
{
    site_group_list groups = site_groups_of(profile);
    // The limit counts sites, and not the lines of their callers.
    struct output unlimited = *call->output;
    unlimited.row_limit = UINT64_MAX;
    struct table table = table_begin(&unlimited, ">Share\t>Size\t>Objects\tSite, and its callers");
    for (size_t i = 0; i < call_rows(call, groups.count); i++) {
        const struct site_group *group = &groups.items[i];
        text_buffer place = {0};
        append_method_name(&place, group->method);
        append_source(&place, &group->source);
        table_row(&table, "%s\t%s\t%s\t%s in %s%s", label_share(group->bytes, profile->bytes).text,
                  label_size(group->bytes).text, label_count(group->objects).text,
                  group->class_name, text_string(&place),
                  group->while_compiling ? " (jitting)" : "");
        vector_free(&place);
        for (size_t k = 0; k < min_u64(group->chains.count, CHAINS_SHOWN); k++)
            if (group->chains.items[k].count)
                add_chain_row(&table, &group->chains.items[k], profile->bytes);
    }
    table_end(&table, 0);
    output_left_out(call->output, groups.count);
    site_groups_free(&groups);
}

static void print_totals(const struct output *output, const struct allocation_profile *profile)
{
    if (!profile->bytes) {
        output_line(output, "No allocation was sampled in %s.",
                    label_duration(profile->sampled_ns).text);
        return;
    }
    output_styled(output, STYLE_HEADING, "Allocated about %s/s: %s in %s",
                  label_size(profile->bytes_per_second).text, label_size(profile->bytes).text,
                  label_duration(profile->sampled_ns).text);
    if (profile->heap->gaps.count)
        output_styled(output, STYLE_BAD, "Some allocations are missing from these figures.");
    output_line(output, "All figures are estimates from %s%s.",
                label_counted(profile->samples, "sample", "samples").text,
                profile->samples < FEW_SAMPLES ? ", which is few; sample for longer" : "");
}

static void show_notes(const struct call *call, const struct allocation_profile *profile)
{
    emit_array(call->json, "notes");
    if (profile->has_rough_sites)
        show_sampling_note(call, "Shares are rough between sites that allocate the same class in "
                                 "separate bursts or threads.");
    if (profile->has_rough_large_objects)
        show_sampling_note(call,
                           "Most of this is large objects, whose shares and total are rough.");
    if (profile->only_class && profile->all_bytes)
        show_sampling_note(call, "Only %s is counted, which is %s of all that was allocated.",
                           profile->only_class,
                           label_share(profile->bytes, profile->all_bytes).text);
    show_sampling_note(call, "Not sampled: %s.", profile->never_sampled);
    emit_array_end(call->json);
}

void render_allocation_profile(const struct call *call, const struct allocation_profile *profile)
{
    char seconds[32];
    snprintf(seconds, sizeof seconds, "%.3f", (double)profile->sampled_ns / 1e9);
    emit_boolean(call->json, "sampled", true);
    emit_unsigned(call->json, "samples", profile->samples);
    emit_boolean(call->json, "degraded", profile->was_degraded);
    emit_literal(call->json, "seconds", seconds);
    emit_unsigned(call->json, "count", profile->objects);
    emit_unsigned(call->json, "bytes", profile->bytes);
    emit_unsigned(call->json, "bytes_per_second", profile->bytes_per_second);
    print_totals(call->output, profile);
    show_notes(call, profile);
    if (profile->bytes)
        output_section(call->output, NULL);
    render_table(call, "classes", CLASS_COLUMNS, ROWS(&profile->classes), profile);
    render_table(call, "sites", SITE_COLUMNS, ROWS(&profile->sites), NULL);
    if (!call->json && profile->bytes) {
        output_section(call->output, NULL);
        print_sites(call, profile);
    }
    emit_skipped_symbols(call->json, profile->heap);
    complain_of_skipped_symbols(profile->heap);
}

void append_folded_stacks(text_buffer *text, const struct allocation_profile *profile)
{
    VECTOR_EACH(site, &profile->sites)
        append_folded_stack(text, site->stack, site->class_name, site->bytes);
}
