#include "inspector/analysis/profile/recorded_sites.h"
#include "inspector/cli/classes.h"
#include "inspector/cli/commands/records.h"
#include "inspector/cli/destination.h"
#include "inspector/cli/live.h"
#include "inspector/cli/render/allocation_profile.h"
#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/sampled_stacks.h"

static struct cell marked_method_cell(const void *row, struct cell_context *context)
{
    const struct site *site = row;
    text_format(&context->scratch, "%s%s", site->method, site->while_compiling ? " (jitting)" : "");
    return (struct cell){.text = text_string(&context->scratch)};
}

static const struct column SITE_COLUMNS[] = {
    {"count", "Objects", UNIT_COUNT, MEMBER(struct site, objects)},
    {"bytes", "Size", UNIT_BYTES, MEMBER(struct site, bytes)},
    {"class", "Class", UNIT_TEXT, MEMBER(struct site, class_name)},
    {"method", NULL, UNIT_TEXT, MEMBER(struct site, method)},
    {"jitting", NULL, UNIT_FLAG, MEMBER(struct site, while_compiling)},
    {NULL, "Method", UNIT_TEXT, .compute = marked_method_cell},
    {0},
};

static const struct column METHOD_COLUMNS[] = {
    {"calls", "Calls", UNIT_COUNT, MEMBER(struct method_record, calls)},
    {"compilations", "Compilations", UNIT_COUNT, MEMBER(struct method_record, compilations)},
    {"compile_ns", "Compile time", UNIT_NANOSECONDS,
     MEMBER(struct method_record, compile_nanoseconds)},
    {"name", "Method", UNIT_TEXT, MEMBER(struct method_record, name)},
    {0},
};

// The heap may no longer know a class whose objects have all died.
static bool find_recorded_classes(struct call *call, const struct records *records,
                                  struct class_pattern *classes)
{
    *classes = (struct class_pattern){call->arguments[0], .loosest = FIT_LITERAL};
    VECTOR_EACH(site, &records->sites)
        if (class_name_matches(*classes, site->class_name))
            return true;
    return call_find_classes(call, call->arguments[0], classes);
}

static bool show_recorded_sites(struct call *call)
{
    const struct records *records = call_records(call);
    struct class_pattern classes = EVERY_CLASS;
    if (!records || (call->argument_count && !find_recorded_classes(call, records, &classes)))
        return false;
    recorded_sites_rank(records);
    if (!show_record_table(call, "allocation sites", records->site_table)) {
        output_line(call->output, "`sites --seconds 10` samples a running process without it.");
        return true;
    }
    report_dropped_records(call, records->site_table.dropped, "some allocations are left out");
    VECTOR(struct site) sites = {0};
    VECTOR_EACH(site, &records->sites)
        if (class_name_matches(classes, site->class_name))
            vector_push(&sites, *site);
    if (!sites.count)
        output_line(call->output, "No allocation has been recorded yet.");
    render_table(call, "sites", SITE_COLUMNS, ROWS(&sites), NULL);
    vector_free(&sites);
    if (records->methods.count)
        output_section(call->output, NULL);
    render_table(call, "methods", METHOD_COLUMNS, ROWS(&records->methods), NULL);
    return true;
}

static bool write_folded(struct atomic_file *file, const struct allocation_profile *profile,
                         struct error *error)
{
    text_buffer text = {0};
    append_folded_stacks(&text, profile);
    bool is_written = atomic_file_write(file, 0, text_string(&text), text.count, error) &&
                      atomic_file_commit(file, error);
    vector_free(&text);
    return is_written;
}

// `folded` may be NULL.
static bool sample(struct call *call, struct decoder *decoder, struct atomic_file *folded,
                   struct class_pattern classes)
{
    struct profiler *profiler = profiler_start(decoder, call->error);
    if (!profiler)
        return false;
    uint64_t seconds = call_number(call, "seconds", DEFAULT_SAMPLING_SECONDS);
    struct interrupt_handlers handlers = live_catch_interrupts();
    complain("sampling process %d for %" PRIu64 " s; Ctrl-C ends it sooner",
             (int)call->session->settings.pid, seconds);
    struct allocation_profile profile = profiler_run(profiler, seconds * NANOSECONDS_PER_SECOND);
    live_release_interrupts(&handlers);
    if (call->argument_count)
        allocation_profile_keep(&profile, classes);
    bool is_written = !folded || write_folded(folded, &profile, call->error);
    if (is_written) {
        render_allocation_profile(call, &profile);
        if (folded)
            emit_string(call->json, "file", call_text(call, "folded"));
        show_sampling_gaps(call, profile.heap, &profile.refusal);
    }
    allocation_profile_free(&profile);
    return is_written;
}

static bool show_sampled_sites(struct call *call)
{
    if (call->session->settings.core) {
        error_usage(call->error, "sites --%s needs a running process",
                    call_has(call, "seconds") ? "seconds" : "folded");
        return error_remedy(call->error, "use --pid; `histogram` shows what a core's heap holds");
    }
    struct atomic_file *folded = NULL;
    if (call_has(call, "folded") &&
        !(folded = destination_open(call, call_text(call, "folded"), FILE_FOLDED)))
        return false;
    struct decoder *decoder = session_decoder(call->session, call->error);
    struct arena arena = {0};
    struct class_pattern classes = EVERY_CLASS;
    bool is_shown = decoder &&
                    (!call->argument_count ||
                     call_find_running_classes(call, call->arguments[0], &arena, &classes)) &&
                    sample(call, decoder, folded, classes);
    arena_free(&arena);
    atomic_file_destroy(folded);
    return is_shown;
}

static bool run_sites(struct call *call)
{
    if (call_has(call, "seconds") || call_has(call, "folded"))
        return show_sampled_sites(call);
    if (call->session->settings.core)
        return show_recorded_sites(call);
    const struct decoder *decoder = session_decoder(call->session, call->error);
    return decoder && (decoder->operations->probes->keeps_records ? show_recorded_sites(call)
                                                                  : show_sampled_sites(call));
}

const struct command SITES_COMMAND = {
    .name = "sites",
    .arguments = "[CLASS]",
    .most_arguments = 1,
    .options = {{"seconds", "N", "Follow the process for N seconds", .least = 1,
                 .most = MAX_SECONDS},
                {"folded", "FILE", .help = "Also write the sampled stacks for flame-graph tools"}},
    .summary = "who allocates what, sampled or as recorded",
    .example = "sites --seconds 10",
    .run = run_sites,
};
