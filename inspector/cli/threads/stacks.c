#include "inspector/cli/threads/stacks.h"

#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/words.h"

// A stack is of little use cut as short as a table.
enum {
    FRAMES_PER_ROW = 3,
    MAX_PLACES_IN_RUN = 4,
    MIN_RECURSION_SHOWN = 10, // even if it is the runtime's
};

void emit_thread_members(struct emitter *json, const struct heap_thread *thread)
{
    emit_thread_in_detail(json, thread, NULL);
}

void emit_thread_in_detail(struct emitter *json, const struct heap_thread *thread,
                           const struct frame_detailer *detailer)
{
    emit_signed(json, "tid", thread->tid);
    emit_string(json, "name", thread->name);
    emit_boolean(json, "finalizer", thread->is_finalizer);
    emit_fault(json, thread);
    emit_array(json, "frames");
    VECTOR_EACH(frame, &thread->frames) {
        emit_object(json, NULL);
        emit_string(json, "name", frame->name);
        if (frame->parameters)
            emit_string(json, "parameters", frame->parameters);
        emit_string(json, "kind", frame_kind_name(frame->kind));
        emit_address(json, "ip", frame->ip);
        emit_source(json, frame_source(frame));
        if (frame->omitted)
            emit_unsigned(json, "omitted", frame->omitted);
        if (detailer)
            detailer->show(detailer->context, frame);
        emit_object_end(json);
    }
    emit_array_end(json);
}

void print_thread_heading(const struct output *output, const struct heap_thread *thread)
{
    output_styled(output, STYLE_HEADING, "Thread %s (tid %d)%s", thread->name, thread->tid,
                  thread->is_finalizer ? ", which runs the finalizers" : "");
    struct first_signal fault = thread_fault(thread);
    if (!fault.signal)
        return;
    text_buffer text = {0};
    append_fault(&text, thread);
    output_styled(output, STYLE_BAD, "  %s", text.items);
    if (thread->fatal_signal && thread->fatal_signal != fault.signal)
        output_line(output, "  its handler then ended the process with signal %d (%s)",
                    thread->fatal_signal, strsignal(thread->fatal_signal));
    vector_free(&text);
}

// A recursion's calls need not all be made from one line.
static void append_places(text_buffer *text, const struct frame *frame, struct frame_run run)
{
    struct map shown = {0};
    for (size_t i = 0; i < run.repeats && shown.count <= MAX_PLACES_IN_RUN; i++) {
        const struct source_place *place = frame_source(&frame[i * run.period]);
        if (!source_place_hash(place) || !map_add(&shown, source_place_hash(place)))
            continue;
        text_format(text, "%s", shown.count > 1 ? "," : "");
        if (shown.count > MAX_PLACES_IN_RUN)
            text_format(text, " and elsewhere");
        else
            append_source(text, place);
    }
    map_free(&shown);
}

static void print_run(const struct output *output, const struct heap_thread *thread,
                      struct frame_run run)
{
    if (!run.period)
        output_row(output, STYLE_FAINT, "  ...      %zu frames of the runtime", run.repeats);
    if (run.period > 1)
        output_line(output, "  these %zu frames  x %s:", run.period, label_count(run.repeats).text);
    bool is_folded = run.period == 1 && run.repeats > 1;
    for (size_t i = run.first; i < run.first + run.period; i++) {
        const struct frame *frame = &thread->frames.items[i];
        bool has_faulted = thread->fault.has_address && thread->fault.frame == i;
        bool is_users = frame->kind != FRAME_NATIVE && method_is_users(&frame->method);
        text_buffer places = {0};
        append_method_name(&places, frame->name);
        // Those of a method that the compiler made up are not the source's.
        if (frame->parameters && strcmp(text_string(&places), frame->name) == 0)
            text_format(&places, "%s", frame->parameters);
        append_places(&places, frame, run);
        output_row(output,
                   has_faulted ? STYLE_BAD
                   : is_users  ? STYLE_PLAIN
                               : STYLE_FAINT,
                   "  %s%-7s  %s%s%s%s", run.period > 1 ? "| " : "", frame_kind_name(frame->kind),
                   text_string(&places), is_folded ? "  x " : "",
                   is_folded ? label_count(run.repeats).text : "",
                   has_faulted ? "  <- the fault" : "");
        vector_free(&places);
    }
}

static size_t run_length(struct frame_run run)
{
    return run.period * run.repeats;
}

// Where several frames in a row are only the runtime's, one run with no period stands for them.
static void fold_runtime_frames(const struct heap_thread *thread, frame_run_list *runs)
{
    bool *is_relevant = stack_relevance(thread);
    size_t kept = 0;
    for (size_t i = 0, end; i < runs->count; i = end) {
        size_t hidden = 0;
        for (end = i;
             end < runs->count && runs->items[end].repeats < MIN_RECURSION_SHOWN &&
             !memchr(is_relevant + runs->items[end].first, true, run_length(runs->items[end]));
             end++)
            hidden += run_length(runs->items[end]);
        runs->items[kept++] =
            hidden > 1 ? (struct frame_run){runs->items[i].first, 0, hidden} : runs->items[i];
        end = max_u64(end, i + 1);
    }
    runs->count = kept;
    free(is_relevant);
}

void print_stack(const struct output *output, const struct heap_thread *thread)
{
    print_stack_in_detail(output, thread, NULL);
}

void print_stack_in_detail(const struct output *output, const struct heap_thread *thread,
                           const struct frame_detailer *detailer)
{
    frame_run_list runs = detailer ? (frame_run_list){0} : stack_runs(thread);
    for (size_t i = 0; detailer && i < thread->frames.count; i++)
        vector_push(&runs, (struct frame_run){i, 1, 1});
    if (!detailer && !output->shows_all_frames)
        fold_runtime_frames(thread, &runs);
    size_t most = FRAMES_PER_ROW * min_u64(output->row_limit, MAX_FRAMES);
    size_t outermost = most / FRAMES_PER_ROW;
    for (size_t i = 0; i < runs.count; i++) {
        if (runs.count > most && i == most - outermost) {
            size_t next = runs.count - outermost;
            output_styled(output, STYLE_FAINT, "  ... %s more (--limit 0 shows all)",
                          label_count(runs.items[next].first - runs.items[i].first).text);
            i = next;
        }
        print_run(output, thread, runs.items[i]);
        if (detailer)
            detailer->show(detailer->context, &thread->frames.items[i]);
    }
    vector_free(&runs);
}

void print_thread(const struct output *output, const struct heap_thread *thread)
{
    print_thread_heading(output, thread);
    print_stack(output, thread);
}
