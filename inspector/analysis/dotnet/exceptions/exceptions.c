#include "inspector/analysis/dotnet/exceptions/exceptions.h"

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/graph/survivors.h"
#include "support/group.h"

enum {
    // The runtime's frames that deal with an exception hold it many times over, but their unused
    // slots, and those of their neighbours, may still hold an earlier one.
    VOTES_OF_DISPATCHER = 4,
    VOTES_OF_EVENT = 1 << 20,
    MAX_INNER_DEPTH = 64, // between two exceptions that one stack holds
};

static const char MESSAGE[] = "_message|message";

struct value exception_inner(struct values *values, struct value exception)
{
    struct value inner = value_field(values, exception, "_innerException|inner_exception");
    return value_is_a(values, inner, "System.Exception") ? inner
                                                         : (struct value){.form = FORM_NULL};
}

bool exception_message(struct values *values, struct value exception, text_buffer *text)
{
    struct value message = value_field(values, exception, MESSAGE);
    text->count = 0;
    if (!value_has_shape(message, SHAPE_STRING))
        return false;
    // With room for the header, and for a look at the next character.
    heap_bytes_load_constant(values->heap_bytes, &message.object,
                             MAX_HEADER_SIZE + sizeof(uint16_t) * MAX_MESSAGE_LENGTH);
    if (!value_append_string(values, message, MAX_MESSAGE_LENGTH, text))
        text_format(text, "...");
    return true;
}

bool exception_message_is_cut(struct values *values, struct value exception)
{
    return value_length(value_field(values, exception, MESSAGE)) > MAX_MESSAGE_LENGTH;
}

struct candidate {
    struct object object;
    enum exception_state state;
    uint64_t votes;
};

typedef VECTOR(struct candidate) candidate_list;

// The weight of a vote from each frame of a thread. A frame votes if the runtime is throwing or
// reporting an exception there, or in a native frame that no managed one parts it from.
static struct candidate *weigh_frames(const struct heap_thread *thread)
{
    const struct frame *frames = thread->frames.items;
    struct candidate *weights = memory_new(thread->frames.count + 1, sizeof *weights);
    for (size_t first = 0, end; first < thread->frames.count; first = end + 1) {
        enum frame_role role = FRAME_ROLE_NONE;
        for (end = first; end < thread->frames.count && frames[end].kind == FRAME_NATIVE; end++)
            role = (enum frame_role)max_u64(role, frames[end].role);
        // The managed callee has saved the registers of those frames.
        for (size_t i = first - (first > 0); role && i < end; i++)
            weights[i] = (struct candidate){
                .state = role == FRAME_ROLE_THROWS ? EXCEPTION_THROWN : EXCEPTION_UNHANDLED,
                .votes = frames[i].role ? VOTES_OF_DISPATCHER : 1};
    }
    return weights;
}

static bool is_event(const struct object *object)
{
    return strcmp(object->type->name, "System.UnhandledExceptionEventArgs") == 0;
}

// A handler of AppDomain.UnhandledException is told which one it is, even where the runtime's own
// frames have no names.
static struct candidate vote_of(struct values *values, const struct resolved_root *root,
                                const struct candidate *weights)
{
    struct candidate vote = weights[root->frame - root->thread->frames.items];
    vote.object = root->object;
    if (!is_event(&root->object))
        return vote;
    struct value told =
        value_field(values, value_of_object(values, &root->object), "_Exception|_exception");
    return root->frame->kind == FRAME_MANAGED && value_is_a(values, told, "System.Exception")
               ? (struct candidate){told.object, EXCEPTION_UNHANDLED, VOTES_OF_EVENT}
               : (struct candidate){0};
}

// An exception that was caught and wrapped is still in the same frames as its wrapper.
static void drop_inner_candidates(struct values *values, candidate_list *candidates,
                                  const struct map *numbers)
{
    VECTOR_EACH(candidate, candidates) {
        struct value inner = value_of_object(values, &candidate->object);
        for (size_t depth = 0; depth < MAX_INNER_DEPTH; depth++) {
            inner = exception_inner(values, inner);
            if (inner.form != FORM_OBJECT)
                break;
            const uint64_t *number = map_find(numbers, inner.object.address + candidate->state);
            if (number && inner.object.address != candidate->object.address &&
                candidates->items[*number - 1].votes < VOTES_OF_EVENT)
                candidates->items[*number - 1].votes = 0;
        }
    }
}

typedef VECTOR(const struct resolved_root *) root_list;

static void choose_thrown(struct values *values, const root_list *roots, exception_list *exceptions)
{
    const struct heap_thread *thread = roots->items[0]->thread;
    struct candidate *weights = weigh_frames(thread);
    candidate_list candidates = {0};
    struct map numbers = {0};
    VECTOR_EACH(root, roots) {
        struct candidate vote = vote_of(values, *root, weights);
        if (!vote.votes)
            continue;
        struct candidate *candidate =
            vector_group(&candidates, &numbers, vote.object.address + vote.state);
        vote.votes += candidate->votes;
        *candidate = vote;
    }
    drop_inner_candidates(values, &candidates, &numbers);
    const struct candidate *best = NULL;
    VECTOR_EACH(candidate, &candidates)
        if (candidate->votes &&
            (!best || candidate->state < best->state ||
             (candidate->state == best->state && candidate->votes > best->votes)))
            best = candidate;
    if (best)
        vector_push(exceptions, (struct exception){best->object, best->state, thread, false});
    map_free(&numbers);
    vector_free(&candidates);
    free(weights);
}

COMPARATOR(compare_exceptions, struct exception,
           ASCENDING(state) || ASCENDING(is_inner) || ASCENDING(object.address))

exception_list exceptions_in_flight(const struct graph *graph, struct values *values)
{
    struct heap *heap = graph->heap;
    root_list *by_thread = memory_new(heap->threads.count + 1, sizeof *by_thread);
    VECTOR_EACH(root, &graph->root_table.placed)
        if (root->thread && root->frame &&
            (is_event(&root->object) || type_is_exception(heap, root->object.type)))
            vector_push(&by_thread[root->thread - heap->threads.items], root);
    exception_list exceptions = {0};
    for (size_t i = 0; i < heap->threads.count; i++) {
        if (by_thread[i].count)
            choose_thrown(values, &by_thread[i], &exceptions);
        vector_free(&by_thread[i]);
    }
    free(by_thread);
    vector_sort(&exceptions, compare_exceptions);
    return exceptions;
}

// A bit for each object says enough, where paths would take bytes. Each is made on first use.
struct liveness {
    uint64_t *with_stacks, *without_stacks;
};

// A thread handles an exception that it has on its stack, if nothing else holds that.
static bool judge(const struct graph *graph, struct liveness *liveness, node_t node,
                  struct exception *exception, struct error *error)
{
    const struct resolved_root *root = graph_root(graph, node, NULL);
    *exception = (struct exception){.object = graph_object(graph, node), .state = EXCEPTION_KEPT};
    if (root && root->kind < ROOT_STACK)
        return true;
    uint64_t **survivors = root ? &liveness->without_stacks : &liveness->with_stacks;
    if (!*survivors)
        *survivors = root ? survivors_without_stacks(graph, error)
                          : survivors_without_types(graph, NULL, error);
    if (!*survivors || node_is_among(*survivors, node))
        return *survivors;
    exception->thread = root ? root->thread : NULL;
    exception->state = !root ? EXCEPTION_DEAD : root->thread ? EXCEPTION_CAUGHT : EXCEPTION_KEPT;
    return true;
}

// Each app domain has an OutOfMemoryException and a few others, for when it cannot allocate one.
static bool is_spare(const struct graph *graph, struct values *values, node_t node)
{
    const struct resolved_root *root = graph_root(graph, node, NULL);
    return root && root->kind == ROOT_RANGE && !root->thread &&
           !exception_was_thrown(values, instance_value(graph, values, node));
}

static bool list_with_states(const struct graph *graph, struct values *values, exception_list *all,
                             struct error *error)
{
    *all = exceptions_in_flight(graph, values);
    struct map in_flight = {0}, inner = {0};
    VECTOR_EACH(exception, all)
        map_add(&in_flight, exception->object.address);
    instance_list nodes = instances_find(graph, type_is_exception);
    struct liveness liveness = {0};
    bool succeeded = true;
    VECTOR_EACH(node, &nodes) {
        struct value value = instance_value(graph, values, *node);
        if (exception_inner(values, value).form == FORM_OBJECT)
            map_add(&inner, exception_inner(values, value).object.address);
        if (map_find(&in_flight, value.object.address) || is_spare(graph, values, *node))
            continue;
        struct exception exception;
        if (!(succeeded = judge(graph, &liveness, *node, &exception, error)))
            break;
        if (exception.thread && !exception_was_thrown(values, value))
            exception = (struct exception){.object = exception.object, .state = EXCEPTION_KEPT};
        vector_push(all, exception);
    }
    VECTOR_EACH(exception, all)
        exception->is_inner = map_find(&inner, exception->object.address);
    free(liveness.with_stacks);
    free(liveness.without_stacks);
    vector_free(&nodes);
    map_free(&in_flight);
    map_free(&inner);
    return succeeded;
}

// `left` has, by address, those that are not yet listed.
static void add_with_inner(struct values *values, struct map *left, address_t address,
                           exception_list *ordered)
{
    const struct exception *exception;
    for (bool is_inner = false; (exception = map_get_pointer(left, address)); is_inner = true) {
        map_put_pointer(left, address, NULL);
        vector_push(ordered, *exception);
        ordered->items[ordered->count - 1].is_inner = is_inner;
        address =
            exception_inner(values, value_of_object(values, &exception->object)).object.address;
    }
}

bool exceptions_find(const struct graph *graph, struct values *values, exception_list *exceptions,
                     struct error *error)
{
    exception_list all;
    *exceptions = (exception_list){0};
    if (!list_with_states(graph, values, &all, error)) {
        vector_free(&all);
        return false;
    }
    vector_sort(&all, compare_exceptions);
    struct map left = {0};
    VECTOR_EACH(exception, &all)
        map_put_pointer(&left, exception->object.address, exception);
    VECTOR_EACH(exception, &all)
        add_with_inner(values, &left, exception->object.address, exceptions);
    map_free(&left);
    vector_free(&all);
    return true;
}

const char *exception_state_name(unsigned state)
{
    static const char *const NAMES[EXCEPTION_STATE_COUNT] = {"unhandled", "thrown", "caught",
                                                             "kept", "dead"};
    return NAMES[state];
}

static uint64_t hash_group(struct values *values, struct exception_group group)
{
    uint64_t hash = group.first->state + (uintptr_t)group.first->thread;
    for (const struct exception *each = group.first; each < group.end; each++) {
        struct value value = value_of_object(values, &each->object);
        method_list frames = exception_trace(values, value);
        text_buffer message = {0};
        exception_message(values, value, &message);
        hash = hash * 31 + each->object.type->class_index;
        hash = hash * 31 + hash_text(text_string(&message));
        VECTOR_EACH(frame, &frames)
            hash = hash * 31 + hash_text(frame->name) + source_place_hash(&frame->source);
        vector_free(&message);
        vector_free(&frames);
    }
    return hash;
}

exception_group_list exceptions_group(struct values *values, const exception_list *exceptions)
{
    exception_group_list groups = {0};
    struct map numbers = {0};
    for (size_t first = 0, end; first < exceptions->count; first = end) {
        for (end = first + 1; end < exceptions->count && exceptions->items[end].is_inner;)
            end++;
        struct exception_group found = {exceptions->items + first, exceptions->items + end, 0};
        struct exception_group *group = vector_group(&groups, &numbers, hash_group(values, found));
        if (!group->count)
            *group = found;
        group->count++;
    }
    map_free(&numbers);
    return groups;
}
