#include "inspector/analysis/dotnet/locks/service_points.h"

// The first is Mono 4.8's.
static const struct {
    const char *class_name, *count, *first, *service_point;
} GROUPS[] = {
    {"System.Net.WebConnectionGroup", "queue._size", "queue._head", "sPoint"},
    {"System.Net.ServicePointScheduler.ConnectionGroup", "queue.count", "queue.head",
     "<Scheduler>k__BackingField.<ServicePoint>k__BackingField"},
};

static const char RESPONSE[] = "System.Net.HttpWebResponse";

static bool is_group(struct heap *heap, struct heap_type *type)
{
    (void)heap;
    return strcmp(type->name, GROUPS[0].class_name) == 0 ||
           strcmp(type->name, GROUPS[1].class_name) == 0;
}

static bool is_response(struct heap *heap, struct heap_type *type)
{
    (void)heap;
    return strcmp(type->name, RESPONSE) == 0;
}

static void read_group(struct values *values, struct value group, struct request_queue *longest)
{
    size_t row = strcmp(group.object.type->name, GROUPS[0].class_name) != 0;
    int64_t queued = value_field_integer(values, group, GROUPS[row].count, 0);
    if (queued <= (int64_t)longest->queued)
        return;
    struct value point = value_field(values, group, GROUPS[row].service_point);
    struct value limit = value_field(values, group, "<Scheduler>k__BackingField.connectionLimit");
    text_buffer host = {0};
    value_append_string(values, value_field(values, point, "uri.m_Info.Host"), STRING_PREVIEW,
                        &host);
    *longest = (struct request_queue){
        group.object.address, GROUPS[row].first,
        host.count ? text_name(&values->heap->arena, host.items, host.count, 1) : NULL, queued,
        .limit = value_integer_or(values, limit,
                                  value_field_integer(values, point, "connectionLimit", 0))};
    vector_free(&host);
}

// A response that has been read to its end has given its connection back.
static uint64_t count_open_responses(const struct graph *graph, struct values *values)
{
    instance_list responses = instances_find(graph, is_response);
    uint64_t count = 0;
    VECTOR_EACH(node, &responses) {
        struct value response = instance_value(graph, values, *node);
        count += !value_field_integer(values, response, "disposed", 0) &&
                 !value_field_integer(values, response, "stream.nextReadCalled", 0);
    }
    vector_free(&responses);
    return count;
}

struct request_queue request_queue_find(const struct graph *graph, struct values *values,
                                        const wait_list *waits)
{
    struct request_queue found = {0};
    instance_list groups = instances_find(graph, is_group);
    VECTOR_EACH(node, &groups)
        read_group(values, instance_value(graph, values, *node), &found);
    vector_free(&groups);
    if (!found.queued)
        return found;
    found.open_responses = count_open_responses(graph, values);
    VECTOR_EACH(wait, waits) {
        VECTOR_EACH(frame, &wait->thread->frames) {
            found.is_any_read |= text_matches("System.Net.Web*Stream.*Read", frame->name);
            if (!found.caller && text_matches("System.Net.HttpWebRequest.Get*", frame->name))
                found.caller = wait->caller;
        }
    }
    return found;
}
