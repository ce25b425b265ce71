#include "inspector/analysis/profile/recorded_sites.h"
#include "inspector/cli/commands/records.h"
#include "inspector/cli/destination.h"
#include "inspector/cli/live.h"
#include "inspector/cli/render/allocation_profile.h"
#include "inspector/cli/render/columns.h"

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

static bool show_recorded_sites(struct call *call)
{
    const struct records *records = call_records(call);
    if (!records)
        return false;
    recorded_sites_rank(records);
    if (!show_record_table(call, "allocation sites", records->site_table)) {
        output_line(call->output, "`sites --seconds 10` samples a running process without it.");
        return true;
    }
    report_dropped_records(call, records->site_table.dropped, "some allocations are left out");
    if (!records->sites.count)
        output_line(call->output, "No allocation has been recorded yet.");
    render_table(call, "sites", SITE_COLUMNS, ROWS(&records->sites), NULL);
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

static void show_gaps(struct call *call, const struct allocation_profile *profile)
{
    call->is_partial |= profile->heap->gaps.count > 0;
    if (!profile->heap->gaps.count)
        return;
    fflush(call->output->stream);
    emit_array(call->json, "missing");
    VECTOR_EACH(gap, &profile->heap->gaps) {
        emit_string(call->json, NULL, text_name(&profile->heap->arena, *gap, strlen(*gap), 1));
        complain("partial answer: %s", *gap);
    }
    emit_array_end(call->json);
    if (profile->refusal.cause[0])
        complain_of(&profile->refusal);
}

// `folded` may be NULL.
static bool sample(struct call *call, struct decoder *decoder, struct atomic_file *folded)
{
    struct profiler *profiler = profiler_start(decoder, call->error);
    if (!profiler)
        return false;
    uint64_t seconds = call_number(call, "seconds", 0);
    struct interrupt_handlers handlers = live_catch_interrupts();
    complain("sampling process %d for %" PRIu64 " s; Ctrl-C ends it sooner",
             (int)call->session->settings.pid, seconds);
    struct allocation_profile profile = profiler_run(profiler, seconds * NANOSECONDS_PER_SECOND);
    live_release_interrupts(&handlers);
    bool is_written = !folded || write_folded(folded, &profile, call->error);
    if (is_written) {
        render_allocation_profile(call, &profile);
        if (folded)
            emit_string(call->json, "file", call_text(call, "folded"));
        show_gaps(call, &profile);
    }
    allocation_profile_free(&profile);
    return is_written;
}

static bool show_sampled_sites(struct call *call)
{
    if (call->session->settings.core) {
        error_usage(call->error, "sites --seconds needs a running process");
        return error_remedy(call->error, "use --pid; `histogram` shows what a core's heap holds");
    }
    struct atomic_file *folded = NULL;
    if (call_has(call, "folded") &&
        !(folded = destination_open(call, call_text(call, "folded"), FILE_FOLDED)))
        return false;
    struct decoder *decoder = session_decoder(call->session, call->error);
    bool is_shown = decoder && sample(call, decoder, folded);
    atomic_file_destroy(folded);
    return is_shown;
}

static bool run_sites(struct call *call)
{
    if (call_has(call, "seconds"))
        return show_sampled_sites(call);
    if (!call_has(call, "folded"))
        return show_recorded_sites(call);
    error_usage(call->error, "only sampled sites have call stacks to fold");
    return error_remedy(call->error, "add --seconds N");
}

const struct command SITES_COMMAND = {
    .name = "sites",
    .options = {{"seconds", "N", "Follow the process for N seconds", .least = 1,
                 .most = MAX_SECONDS},
                {"folded", "FILE", .help = "Also write the sampled stacks for flame-graph tools"}},
    .summary = "who allocates what, sampled or as recorded",
    .example = "sites --seconds 10",
    .run = run_sites,
};
