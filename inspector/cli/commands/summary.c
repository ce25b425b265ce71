#include "inspector/analysis/spaces/residency.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/native.h"
#include "inspector/cli/render/shared_columns.h"
#include "inspector/cli/threads/words.h"

#include <time.h>

static void show_provenance(const struct call *call, const struct heap *heap)
{
    const struct provenance *provenance = &heap->provenance;
    // A core records no time, and copying it changes that of its file.
    const char *when = heap->residency.is_from_core ? ", from a core file dated " : " at ";
    char time[32] = "";
    struct tm parts;
    if (!provenance->pid)
        return;
    if (provenance->time && gmtime_r(&(time_t){(time_t)provenance->time}, &parts))
        strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%SZ", &parts);
    emit_object(call->json, "process");
    emit_signed(call->json, "pid", provenance->pid);
    emit_string(call->json, "command", provenance->command_line);
    emit_string(call->json, "time", *time ? time : NULL);
    emit_object_end(call->json);
    output_line(call->output, "process %d%s%s%s%s", (int)provenance->pid, *time ? when : "", time,
                provenance->command_line ? ": " : "",
                provenance->command_line ? provenance->command_line : "");
}

static void emit_state(struct emitter *json, const struct heap *heap, const thread_list *late)
{
    emit_object(json, "runtime");
    emit_string(json, "name", heap->runtime_name);
    emit_string(json, "version", heap->runtime_version);
    emit_string(json, "collector", heap->collector);
    emit_string(json, "layout", heap->has_built_in_layout ? "built-in" : "dwarf");
    emit_object_end(json);
    emit_boolean(json, "collecting", heap->is_collecting);
    emit_boolean(json, "marking", heap->is_marking);
    emit_boolean(json, "degraded", heap->nursery.is_degraded);
    emit_unsigned(json, "threads", heap->threads.count);
    const struct heap_thread *crashed = signalled_thread(heap);
    if (crashed)
        emit_fault(json, crashed);
    if (crashed && !(heap->lacks & PART_WAITS))
        emit_string(json, "signal_thread", crashed->name);
    if (late->count) {
        emit_threads(json, "waiting_for", NULL, late);
        if (heap->execution.stop_milliseconds)
            emit_unsigned(json, "waited_ms", heap->execution.stop_milliseconds);
    }
}

static void print_state(const struct output *output, const struct heap *heap,
                        const thread_list *late)
{
    output_styled(output, STYLE_HEADING, "%s %s", heap->runtime_name, heap->runtime_version);
    output_line(output, "%s", heap->collector);
    if (heap->has_built_in_layout)
        output_line(output,
                    "no debug information: read by built-in rules, checked against the process");
    text_buffer text = {0};
    if (late->count)
        append_pending_stop(&text, heap, late);
    output_styled(output, late->count ? STYLE_BAD : STYLE_PLAIN, "%s; %s",
                  label_counted(heap->threads.count, "thread", "threads").text,
                  late->count            ? text.items
                  : heap->is_collecting  ? "in the middle of a collection"
                  : heap->has_lost_marks ? "incremental marking is under way"
                  : heap->is_marking     ? "concurrent marking is under way"
                                         : "no collection is running");
    const struct heap_thread *crashed = signalled_thread(heap);
    if (crashed) {
        text.count = 0;
        append_fault(&text, crashed);
        output_styled(output, STYLE_BAD, "Thread %s %s; see `threads`.", crashed->name, text.items);
    }
    vector_free(&text);
    if (heap->nursery.is_degraded)
        output_styled(output, STYLE_BAD,
                      "Allocation is degraded: pins fill the nursery; see `pins`.");
}

struct space_row {
    enum space space;
    struct tally used;
    uint64_t committed, resident;
};

static const struct column SPACE_COLUMNS[] = {
    {"name", "Space", UNIT_TEXT, MEMBER(struct space_row, space), .name_of = space_name},
    {"objects", "Objects", UNIT_COUNT, MEMBER(struct space_row, used.count)},
    {"used", "Used", UNIT_BYTES, MEMBER(struct space_row, used.bytes)},
    {"bytes", "Committed", UNIT_BYTES, MEMBER(struct space_row, committed)},
    {"resident", "Resident", UNIT_BYTES, MEMBER(struct space_row, resident)},
    {0},
};

static void show_spaces(const struct call *call, const struct heap *heap,
                        const struct census *census)
{
    output_section(call->output, NULL);
    struct row_writer writer = rows_begin(call, "spaces", SPACE_COLUMNS, NULL);
    bool hides_nursery = !call->json && (heap->lacks & PART_NURSERY);
    for (int space = hides_nursery ? SPACE_MAJOR : 0; space < SPACE_COUNT; space++)
        rows_add(&writer,
                 &(struct space_row){space, census->by_space[space], heap->committed[space],
                                     heap->residency.spaces[space]});
    rows_end(&writer, 0);
}

static void show_residency(const struct call *call, const struct residency *residency)
{
    const struct {
        const char *key, *name;
        uint64_t bytes;
        bool is_known;
    } parts[] = {{"managed", "managed heap", residency_managed(residency), true},
                 {"tables", "collector tables", residency->tables, true},
                 {"stacks", "stacks", residency->stacks, true},
                 {"files", "mapped files", residency->files, residency->has_files},
                 {"native",
                  residency_mixes_files(residency) ? "native rest and mapped files" : "native rest",
                  residency_native(residency), true},
                 {"resident", "total", residency->total, true}};
    output_section(call->output, NULL);
    emit_object(call->json, "memory");
    struct table table = table_begin(call->output, "Resident memory\t>Size\t>Share");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i].is_known) {
            emit_literal(call->json, parts[i].key, "null");
            continue;
        }
        emit_unsigned(call->json, parts[i].key, parts[i].bytes);
        table_row(&table, "%s\t%s\t%s", parts[i].name, label_size(parts[i].bytes).text,
                  label_share(parts[i].bytes, residency->total).text);
    }
    table_end(&table, 0);
    if (residency->is_from_core)
        output_line(
            call->output,
            "Mapped files are left out: a core does not say how much of them was in memory.");
    show_engine_share(call, call->inspection->heap);
    emit_object_end(call->json);
}

// Times that are sums since the process began, which their keys alone do not say.
static const char *total_label(const char *key)
{
    static const char *const LABELS[][2] = {
        {"minor_pause_ns", "total time in minor collections"},
        {"major_pause_ns", "total time in major collections"},
        {"concurrent_marking_ns", "total time marking concurrently"},
        {"stop_world_ns", "total time stopping threads"},
        {"restart_world_ns", "total time restarting threads"},
        {"total_pause_ns", "total time paused"},
    };
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (strcmp(key, LABELS[i][0]) == 0)
            return LABELS[i][1];
    return NULL;
}

static void show_counters(const struct call *call, const struct heap *heap)
{
    output_section(call->output, NULL);
    emit_object(call->json, "counters");
    struct table table = table_begin(call->output, "Counter\t>Value");
    VECTOR_EACH(counter, &heap->counters) {
        emit_key(call->json, counter->name);
        emit_unsigned(call->json, NULL, counter->value);
        char *name = memory_format("%s", counter->name);
        struct label value = label_count(counter->value);
        char *unit = strrchr(name, '_');
        if (unit && strcmp(unit, "_ns") == 0) {
            value = label_duration(counter->value);
            *unit = '\0';
        } else if (unit && strcmp(unit, "_bytes") == 0) {
            value = label_size(counter->value);
            *unit = '\0';
        }
        for (char *gap = name; (gap = strchr(gap, '_'));)
            *gap = ' ';
        const char *total = total_label(counter->name);
        table_row(&table, "%s\t%s", total ? total : name, value.text);
        free(name);
    }
    table_end(&table, 0);
    emit_object_end(call->json);
}

static bool run_summary(struct call *call)
{
    // The old heap is counted after the pause.
    if (!call_inspect(call, (struct plan){.parts = PART_AREAS | PART_THREADS | PART_WAITS,
                                          .copies_nursery = true}))
        return false;
    struct heap *heap = call->inspection->heap;
    const struct census *census = inspection_census(call->inspection, call->error);
    if (!census)
        return false;
    const struct residency *residency = residency_measure(heap);
    thread_list late = late_threads(heap);
    emit_state(call->json, heap, &late);
    print_state(call->output, heap, &late);
    vector_free(&late);
    show_provenance(call, heap);
    show_spaces(call, heap, census);
    show_residency(call, residency);
    show_counters(call, heap);
    return true;
}

const struct command SUMMARY_COMMAND = {
    .name = "summary",
    .summary = "what this heap is, and where the memory goes",
    .example = "summary",
    .run = run_summary,
};
