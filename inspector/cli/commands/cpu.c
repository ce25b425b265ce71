#include "inspector/cli/commands.h"
#include "inspector/cli/destination.h"
#include "inspector/cli/live.h"
#include "inspector/cli/render/sampled_stacks.h"
#include "inspector/cli/render/time_profile.h"

static bool write_folded(struct atomic_file *file, const struct time_profile *profile,
                         struct error *error)
{
    text_buffer text = {0};
    VECTOR_EACH(stack, &profile->stacks)
        append_folded_stack(&text, stack->stack, NULL, stack->samples);
    bool is_written = atomic_file_write(file, 0, text_string(&text), text.count, error) &&
                      atomic_file_commit(file, error);
    vector_free(&text);
    return is_written;
}

// `folded` may be NULL.
static bool sample(struct call *call, struct decoder *decoder, struct atomic_file *folded)
{
    struct time_profiler *profiler =
        time_profiler_start(decoder, call_has(call, "wall"), call->error);
    if (!profiler)
        return false;
    uint64_t seconds = call_number(call, "seconds", DEFAULT_SAMPLING_SECONDS);
    struct interrupt_handlers handlers = live_catch_interrupts();
    complain("sampling process %d for %" PRIu64 " s%s; Ctrl-C ends it sooner",
             (int)call->session->settings.pid, seconds,
             time_profiler_method(profiler) == SAMPLING_BY_STOPS
                 ? " by ptrace, as perf events are not available"
                 : "");
    struct time_profile profile = time_profiler_run(profiler, seconds * NANOSECONDS_PER_SECOND);
    live_release_interrupts(&handlers);
    bool is_written = !folded || write_folded(folded, &profile, call->error);
    if (is_written) {
        render_time_profile(call, &profile);
        if (folded)
            emit_string(call->json, "file", call_text(call, "folded"));
        show_sampling_gaps(call, profile.heap, &profile.summary.refusal);
    }
    time_profile_free(&profile);
    return is_written;
}

static bool run_cpu(struct call *call)
{
    if (call->session->settings.core)
        return error_usage(call->error, "cpu needs a running process (--pid); `threads` shows "
                                        "where each thread was");
    struct atomic_file *folded = NULL;
    if (call_has(call, "folded") &&
        !(folded = destination_open(call, call_text(call, "folded"), FILE_FOLDED)))
        return false;
    struct decoder *decoder = session_decoder(call->session, call->error);
    bool is_shown = decoder && sample(call, decoder, folded);
    atomic_file_destroy(folded);
    return is_shown;
}

const struct command CPU_COMMAND = {
    .name = "cpu",
    .options = {{"seconds", "N", "Follow the process for N seconds", .least = 1,
                 .most = MAX_SECONDS},
                {"wall", .help = "Count the time that threads wait, too"},
                {"folded", "FILE", .help = "Also write the sampled stacks for flame-graph tools"}},
    .summary = "the methods and lines that take the time",
    .example = "cpu --seconds 10 --wall",
    .run = run_cpu,
};
