#include "inspector/analysis/spaces/residency.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

// The nursery is gone at the next collection; the old heap can be counted after the pause.
static bool copy_nursery(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)context, (void)error;
    heap_bytes_nursery(heap_bytes);
    return true;
}

static const struct heap_thread *crashed_thread(const struct heap *heap)
{
    VECTOR_EACH(thread, &heap->threads)
        if (thread->fatal_signal)
            return thread;
    return NULL;
}

static void emit_summary(struct emitter *json, const struct heap *heap, const struct census *census)
{
    const struct residency *residency = &heap->residency;
    emit_object(json, "runtime");
    emit_string(json, "name", heap->runtime_name);
    emit_string(json, "version", heap->runtime_version);
    emit_string(json, "collector", heap->collector);
    emit_object_end(json);
    emit_boolean(json, "collecting", heap->is_collecting);
    emit_boolean(json, "marking", heap->is_marking);
    emit_boolean(json, "degraded", heap->nursery.is_degraded);
    emit_unsigned(json, "threads", heap->threads.count);
    if (crashed_thread(heap))
        emit_signed(json, "signal", crashed_thread(heap)->fatal_signal);
    emit_array(json, "spaces");
    for (int space = 0; space < SPACE_COUNT; space++) {
        emit_object(json, NULL);
        emit_string(json, "name", space_name(space));
        emit_unsigned(json, "bytes", heap->committed[space]);
        emit_unsigned(json, "used", census->by_space[space].bytes);
        emit_unsigned(json, "objects", census->by_space[space].count);
        emit_unsigned(json, "resident", residency->spaces[space]);
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_object(json, "memory");
    emit_unsigned(json, "resident", residency->total);
    emit_unsigned(json, "managed", residency_managed(residency));
    emit_unsigned(json, "tables", residency->tables);
    emit_unsigned(json, "stacks", residency->stacks);
    emit_unsigned(json, "native", residency_native(residency));
    emit_object_end(json);
    emit_object(json, "counters");
    VECTOR_EACH(counter, &heap->counters) {
        emit_key(json, counter->name);
        emit_unsigned(json, NULL, counter->value);
    }
    emit_object_end(json);
}

static void print_state(const struct output *output, const struct heap *heap)
{
    output_styled(output, STYLE_HEADING, "%s %s", heap->runtime_name, heap->runtime_version);
    output_line(output, "%s", heap->collector);
    output_line(output, "%s; %s", label_counted(heap->threads.count, "thread", "threads").text,
                heap->is_collecting ? "in the middle of a collection"
                : heap->is_marking  ? "concurrent marking is under way"
                                    : "no collection is running");
    const struct heap_thread *crashed = crashed_thread(heap);
    if (crashed)
        output_styled(output, STYLE_BAD, "Thread %s received signal %d (%s); see `threads`.",
                      crashed->name, crashed->fatal_signal, strsignal(crashed->fatal_signal));
    if (heap->nursery.is_degraded)
        output_styled(output, STYLE_BAD,
                      "Allocation is degraded: pins fill the nursery; see `pins`.");
}

static void print_spaces(const struct output *output, const struct heap *heap,
                         const struct census *census)
{
    output_section(output, NULL);
    struct table table = table_begin(output, "Space\t>Objects\t>Used\t>Committed\t>Resident");
    for (int space = 0; space < SPACE_COUNT; space++)
        table_row(&table, "%s\t%s\t%s\t%s\t%s", space_name(space),
                  label_count(census->by_space[space].count).text,
                  label_size(census->by_space[space].bytes).text,
                  label_size(heap->committed[space]).text,
                  label_size(heap->residency.spaces[space]).text);
    table_end(&table, 0);
}

static void print_residency(const struct output *output, const struct residency *residency)
{
    const struct {
        const char *name;
        uint64_t bytes;
    } parts[] = {{"managed heap", residency_managed(residency)},
                 {"collector tables", residency->tables},
                 {"stacks", residency->stacks},
                 {"native rest", residency_native(residency)},
                 {"total", residency->total}};
    output_section(output, NULL);
    struct table table = table_begin(output, "Resident memory\t>Size\t>Share");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        table_row(&table, "%s\t%s\t%s", parts[i].name, label_size(parts[i].bytes).text,
                  label_share(parts[i].bytes, residency->total).text);
    table_end(&table, 0);
}

static void print_counters(const struct output *output, const struct heap *heap)
{
    output_section(output, NULL);
    struct table table = table_begin(output, "Counter\t>Value");
    VECTOR_EACH(counter, &heap->counters) {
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
        table_row(&table, "%s\t%s", name, value.text);
        free(name);
    }
    table_end(&table, 0);
}

static bool run_summary(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_AREAS, .prepare = copy_nursery}))
        return false;
    struct heap *heap = call->inspection->heap;
    const struct census *census = inspection_census(call->inspection, call->error);
    if (!census)
        return false;
    residency_measure(heap);
    if (call->json) {
        emit_summary(call->json, heap, census);
        return true;
    }
    print_state(call->output, heap);
    print_spaces(call->output, heap, census);
    print_residency(call->output, &heap->residency);
    print_counters(call->output, heap);
    return true;
}

const struct command SUMMARY_COMMAND = {
    .name = "summary",
    .summary = "what this heap is, and where the memory goes",
    .example = "summary",
    .run = run_summary,
};
