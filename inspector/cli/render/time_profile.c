#include "inspector/cli/render/time_profile.h"

#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/sampled_stacks.h"
#include "inspector/cli/render/source.h"
#include "support/sort.h"

enum {
    LINES_SHOWN = 3,
    FEW_SAMPLES = 500,
    // Text leaves out what is less than this part of the whole, and notes what is more than that.
    LEAST_SHOWN_PART = 200,
    LEAST_NOTED_PART = 50,
    MOSTLY_IDLE_PART = 10, // of one processor
};

static void emit_fraction(struct emitter *json, const char *key, uint64_t part, uint64_t whole)
{
    char text[32];
    snprintf(text, sizeof text, "%.4f", whole ? (double)part / (double)whole : 0.0);
    emit_literal(json, key, text);
}

static void emit_seconds(struct emitter *json, const char *key, uint64_t ns)
{
    emit_fraction(json, key, ns, 1000000000);
}

static uint64_t whole_of(const struct cell_context *context)
{
    return ((const struct time_profile *)context->data)->ns;
}

static void emit_method(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct timed_method *method = row;
    emit_string(json, "name", method->name);
    emit_fraction(json, "self", method->self_ns, whole_of(context));
    emit_fraction(json, "total", method->total_ns, whole_of(context));
    emit_source(json, method->lines.count ? &method->lines.items[0].source : NULL);
    emit_array(json, "lines");
    VECTOR_EACH(line, &method->lines) {
        emit_object(json, NULL);
        emit_source(json, &line->source);
        emit_fraction(json, "self", line->self_ns, whole_of(context));
        emit_fraction(json, "total", line->total_ns, whole_of(context));
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void emit_wait(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct timed_wait *wait = row;
    emit_string(json, "name", wait->name);
    emit_string(json, "method", wait->caller->name);
    emit_source(json, &wait->caller->source);
    emit_fraction(json, "share", wait->ns, whole_of(context));
}

static void emit_thread(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct profiled_thread *thread = row;
    emit_signed(json, "tid", thread->tid);
    emit_string(json, "name", thread->name);
    emit_fraction(json, "share", thread->ns, whole_of(context));
    emit_seconds(json, "cpu_seconds", thread->processor_ns);
}

static void emit_stack(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct timed_stack *stack = row;
    emit_unsigned(json, "samples", stack->samples);
    emit_fraction(json, "share", stack->ns, whole_of(context));
    emit_call_stack(json, stack->stack);
}

static void emit_profile(const struct call *call, const struct time_profile *profile)
{
    static const struct column METHODS[] = {{.emit = emit_method}, {0}},
                               WAITS[] = {{.emit = emit_wait}, {0}},
                               THREADS[] = {{.emit = emit_thread}, {0}},
                               STACKS[] = {{.emit = emit_stack}, {0}};
    const struct time_spent *spent = &profile->summary.spent;
    emit_unsigned(call->json, "samples", profile->samples);
    emit_seconds(call->json, "seconds", spent->elapsed_ns);
    emit_seconds(call->json, "cpu_seconds", spent->processor_ns);
    emit_seconds(call->json, "kernel_seconds", spent->kernel_ns);
    emit_boolean(call->json, "wall", profile->counts_waits);
    emit_string(call->json, "sampler",
                profile->summary.method == SAMPLING_BY_STOPS ? "ptrace" : "perf");
    render_table(call, "methods", METHODS, ROWS(&profile->methods), profile);
    render_table(call, "waits", WAITS, ROWS(&profile->waits), profile);
    render_table(call, "threads", THREADS, ROWS(&profile->threads), profile);
    render_table(call, "stacks", STACKS, ROWS(&profile->stacks), profile);
}

static bool is_shown(const struct time_profile *profile, uint64_t ns)
{
    return ns && ns >= profile->ns / LEAST_SHOWN_PART;
}

static bool is_noted(const struct time_profile *profile, uint64_t ns)
{
    return profile->samples && ns > profile->ns / LEAST_NOTED_PART;
}

static struct label share(const struct time_profile *profile, uint64_t ns)
{
    return label_share(ns, profile->ns);
}

static void print_totals(const struct output *output, const struct time_profile *profile)
{
    const struct time_spent *spent = &profile->summary.spent;
    output_styled(output, STYLE_HEADING, "Used %.2f processors for %s, %s of that in the kernel",
                  (double)spent->processor_ns / (double)max_u64(spent->elapsed_ns, 1),
                  label_duration(spent->elapsed_ns).text,
                  label_share(spent->kernel_ns, max_u64(spent->processor_ns, 1)).text);
    if (!profile->samples) {
        output_line(output, "No thread was sampled.");
        return;
    }
    output_line(output, "Shares are of %s, estimated from %s%s.",
                profile->counts_waits ? "all threads' time" : "that time",
                label_counted(profile->samples, "sample", "samples").text,
                profile->samples < FEW_SAMPLES ? ", which is few" : "");
    if (profile->counts_waits)
        output_line(output, "Waits took %s of it. For %s, threads stood in line for a processor.",
                    share(profile, profile->waiting_ns).text,
                    share(profile, profile->queued_ns).text);
}

static void show_notes(const struct call *call, const struct time_profile *profile)
{
    const struct sampling_summary *summary = &profile->summary;
    emit_array(call->json, "notes");
    if (summary->method == SAMPLING_BY_STOPS)
        show_sampling_note(call,
                           "Perf events are not available (%s), so each running thread was "
                           "stopped briefly by ptrace for its samples.",
                           summary->timer_refusal.cause);
    if (summary->method == SAMPLING_BY_USER_TIMER && is_noted(profile, summary->spent.kernel_ns))
        show_sampling_note(call, "Time in the kernel is charged to no method, since only a "
                                 "privileged user may sample it; use sudo.");
    if (is_noted(profile, profile->cut_ns))
        show_sampling_note(call,
                           "For %s of the time the stack was too deep to copy whole, so the "
                           "outer methods' totals are too low.",
                           share(profile, profile->cut_ns).text);
    if (profile->rough_ns > profile->ns / LEAST_NOTED_PART)
        show_sampling_note(call,
                           "Threads that ran only briefly had %s of the time, and few "
                           "samples caught them.",
                           share(profile, profile->rough_ns).text);
    if (profile->idle_ns)
        show_sampling_note(call, "Left out: threads that wait with no managed method on their "
                                 "stack, such as the pool's idle ones.");
    if (!profile->counts_waits &&
        summary->spent.processor_ns < summary->spent.elapsed_ns / MOSTLY_IDLE_PART)
        show_sampling_note(call, "The process mostly waits; `cpu --wall` shows what for.");
    emit_array_end(call->json);
}

static void print_waits(const struct call *call, const struct time_profile *profile)
{
    output_section(call->output, "What threads wait for");
    struct table table = table_begin(call->output, ">Share\tWait\tIn");
    size_t shown = 0;
    VECTOR_EACH(wait, &profile->waits) {
        if (!is_shown(profile, wait->ns) && shown)
            break;
        if (shown++ >= call->output->row_limit)
            continue;
        text_buffer place = {0};
        append_method_name(&place, wait->caller->name);
        append_source(&place, &wait->caller->source);
        table_row(&table, "%s\t%s\t%s", share(profile, wait->ns).text, wait->name,
                  text_string(&place));
        vector_free(&place);
    }
    table_end(&table, shown);
}

static void add_line_rows(struct table *table, const struct time_profile *profile,
                          const struct timed_method *method)
{
    for (size_t i = 0; i < min_u64(method->lines.count, LINES_SHOWN); i++) {
        const struct timed_line *line = &method->lines.items[i];
        if (!is_shown(profile, line->total_ns))
            break;
        text_buffer place = {0};
        append_source(&place, &line->source);
        table_row(table, "%s\t%s\t   %s", share(profile, line->self_ns).text,
                  share(profile, line->total_ns).text, text_string(&place));
        vector_free(&place);
    }
}

typedef VECTOR(const struct timed_method *) method_list;

// The limit counts methods, and not their lines.
static void print_methods(const struct call *call, const struct time_profile *profile,
                          const char *title, const method_list *methods)
{
    if (!methods->count)
        return;
    output_section(call->output, title);
    struct output unlimited = *call->output;
    unlimited.row_limit = UINT64_MAX;
    struct table table = table_begin(&unlimited, ">Self\t>Total\tMethod");
    for (size_t i = 0; i < call_rows(call, methods->count); i++) {
        const struct timed_method *method = methods->items[i];
        bool has_one_line = method->lines.count &&
                            method->lines.items[0].total_ns == method->total_ns &&
                            method->lines.items[0].self_ns == method->self_ns;
        text_buffer place = {0};
        append_method_name(&place, method->name);
        if (method->is_users && has_one_line)
            append_source(&place, &method->lines.items[0].source);
        table_row(&table, "%s\t%s\t%s", share(profile, method->self_ns).text,
                  share(profile, method->total_ns).text, text_string(&place));
        if (method->is_users && !has_one_line)
            add_line_rows(&table, profile, method);
        vector_free(&place);
    }
    table_end(&table, 0);
    output_left_out(call->output, methods->count);
}

static int compare_totals(const void *a, const void *b)
{
    const struct timed_method *const *left = a, *const *right = b;
    int order = compare_u64((*right)->total_ns, (*left)->total_ns);
    return order ? order : compare_u64((*left)->self_ns, (*right)->self_ns);
}

static void print_heaviest(const struct call *call, const struct time_profile *profile)
{
    method_list innermost = {0}, users = {0};
    VECTOR_EACH(method, &profile->methods) {
        if (is_shown(profile, method->self_ns) && !method->is_wait)
            vector_push(&innermost, method);
        if (is_shown(profile, method->total_ns) && method->is_users)
            vector_push(&users, method);
    }
    vector_sort(&users, compare_totals);
    print_methods(call, profile, "The code that ran, by self time", &innermost);
    print_methods(call, profile, "The program's methods with all that they call, by total time",
                  &users);
    vector_free(&innermost);
    vector_free(&users);
}

static void print_threads(const struct call *call, const struct time_profile *profile)
{
    output_section(call->output, NULL);
    struct table table = table_begin(call->output, ">Share\t>Processor\t>Tid\tThread");
    VECTOR_EACH(thread, &profile->threads) {
        if (table.rows == call->output->row_limit)
            break;
        char tid[16] = "";
        if (thread->tid)
            snprintf(tid, sizeof tid, "%d", thread->tid);
        table_row(&table, "%s\t%s\t%s\t%s", share(profile, thread->ns).text,
                  label_duration(thread->processor_ns).text, tid, thread->name);
    }
    table_end(&table, profile->threads.count);
}

void render_time_profile(const struct call *call, const struct time_profile *profile)
{
    emit_profile(call, profile);
    print_totals(call->output, profile);
    show_notes(call, profile);
    if (!call->json && profile->samples) {
        if (profile->waits.count)
            print_waits(call, profile);
        print_heaviest(call, profile);
        print_threads(call, profile);
    }
    emit_skipped_symbols(call->json, profile->heap);
    complain_of_skipped_symbols(profile->heap);
}
