#include "inspector/cli/call.h"

#include "inspector/cli/lacks.h"

#include <ctype.h>

uint64_t call_number(const struct call *call, const char *option, uint64_t if_absent)
{
    uint64_t number = if_absent;
    if (call_has(call, option))
        option_number(&(struct command_option){option, .most = INT64_MAX}, call_text(call, option),
                      &number, NULL);
    return number;
}

bool call_inspect(struct call *call, struct plan plan)
{
    call->inspection = session_inspect(call->session, &plan, call->error);
    call->counts_garbage = plan.extent == EXTENT_CENSUS || plan.walks_by_name;
    if (call->inspection)
        call_note_lacks(call, plan.needs | (call_has(call, "derived") ? PART_ANCESTRY : 0));
    return call->inspection;
}

const struct graph *call_graph(struct call *call, unsigned more_parts)
{
    struct plan plan = {.parts = PARTS_FOR_GRAPH | more_parts, .extent = EXTENT_GRAPH};
    return call_inspect(call, plan) ? inspection_graph(call->inspection, call->error) : NULL;
}

bool call_baseline(struct call *call, const char *path, struct plan plan)
{
    call->baseline = session_for_baseline(call->session, path);
    call->compared = session_inspect(&call->baseline, &plan, call->error);
    if (!call->compared && error_is_about_target(call->error))
        error_raise(call->error, call->error->kind, "cannot use the baseline: %s",
                    call->error->cause);
    return call->compared;
}

struct values *call_values(struct call *call)
{
    if (!call->values)
        call->values = values_create(call->inspection->heap_bytes);
    return call->values;
}

void call_release(struct call *call)
{
    values_destroy(call->values);
    session_close(&call->baseline);
}

static bool has_gaps(const struct inspection *inspection, bool counts_damage)
{
    if (!inspection)
        return false;
    const struct heap_bytes *bytes = inspection->heap_bytes;
    return inspection->heap->gaps.count ||
           (counts_damage && (bytes->damage.count || bytes->dangling));
}

bool call_is_partial(const struct call *call)
{
    return call->is_partial || (call->values && call->values->gaps.count) ||
           has_gaps(call->inspection, !call->reports_damage) || has_gaps(call->compared, true);
}

static void collect_gaps(const struct inspection *inspection, const char *prefix, bool with_damage,
                         string_list *gaps)
{
    if (!inspection)
        return;
    VECTOR_EACH(gap, &inspection->heap->gaps)
        vector_push(gaps, memory_format("%s%s", prefix, *gap));
    size_t damaged = inspection->heap_bytes->damage.count;
    if (damaged && with_damage)
        vector_push(gaps, memory_format("%s%s%s could not be decoded; `verify` lists them", prefix,
                                        damaged == MAX_DAMAGE_KEPT ? "at least " : "",
                                        label_counted(damaged, "object", "objects").text));
    uint64_t dangling = inspection->heap_bytes->dangling;
    if (dangling && with_damage && !gaps->count)
        vector_push(gaps, memory_format(
                              "%sthe heap or its file is damaged: %s to no object; "
                              "`verify` lists them",
                              prefix,
                              label_counted(dangling, "reference leads", "references lead").text));
}

string_list call_gaps(const struct call *call)
{
    string_list gaps = {0};
    collect_gaps(call->inspection, "", !call->reports_damage, &gaps);
    collect_gaps(call->compared, "in the baseline, ", true, &gaps);
    if (call->values)
        VECTOR_EACH(gap, &call->values->gaps)
            vector_push(&gaps, memory_format("%s", *gap));
    return gaps;
}

bool looks_like_address(const char *text)
{
    return text[0] == '$' ? isdigit((unsigned char)text[1]) : isdigit((unsigned char)text[0]);
}

bool call_find_object(struct call *call, address_t address, struct object *object)
{
    const struct heap *heap = call->inspection->heap;
    if (heap_bytes_find(call->inspection->heap_bytes, address, object))
        return true;
    enum space space;
    size_t index;
    bool is_in_heap = heap_locate(heap, address, &space, &index);
    if (is_in_heap && call_is_partial(call)) {
        error_set(call->error, "no object can be read at " ADDRESS_FORMAT ": %s", address,
                  heap->gaps.count ? heap->gaps.items[0] : "the heap is damaged there");
        return error_remedy(call->error, "`verify` lists what is damaged");
    }
    error_usage(call->error, ADDRESS_FORMAT " is %s", address,
                is_in_heap ? "in the heap, but in no object" : "not in the managed heap");
    return error_remedy(call->error, "%s`objects CLASS` lists addresses",
                        call->inspection->is_live ? "collections move objects; " : "");
}

struct shortest_paths *call_trace_back(struct call *call, node_t node)
{
    const struct inverse *inverse = inspection_inverse(call->inspection, call->error);
    return inverse ? shortest_paths_towards(inverse, node, call->error) : NULL;
}
