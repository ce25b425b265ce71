#include "inspector/analysis/dotnet/locks/releasers.h"

#include "inspector/analysis/dotnet/roles.h"
#include "support/sort.h"

enum {
    MOST_SEARCHED = 32, // synchronizers, since each takes a pass over all threads and awaits
    MOST_FIELDS = 256,  // of one object, when looking for a reference
};

// What a method has to do with the synchronizer in hand.
enum {
    RELEASES = 1,
    MAY_RELEASE = 2, // it releases one whose field does not show
    WAITS = 4,
    CALLS_WAITER = 8,
    CALLS_RELEASER = 16,
};

struct search {
    const struct graph *graph;
    struct values *values;
    const wait_list *waits;
    struct awaits *awaits;
    struct map await_by_node;
    instance_list *stacks; // by thread, the objects in its managed frames
    struct map key_by_name;

    struct synchronizer *subject;
    struct map roles;  // by a method's key
    struct map places; // by an async method's key, 1 + the number of its first await that waits
    struct map behind; // the awaits that need one of its waiters
};

// "Shop.Pool<System.Int32>.Rent" is "Shop.Pool.Rent" in the program's code.
static void append_without_arguments(text_buffer *text, const char *name)
{
    bool is_kept = true;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<' && !depth++)
            is_kept = at == name || at[-1] == '.';
        if (is_kept)
            text_append(text, at, 1);
        if (*at == '>' && depth && !--depth)
            is_kept = true;
    }
}

static uint64_t key_of(struct search *search, const char *name, const char *suffix)
{
    uint64_t *key = map_at(&search->key_by_name, (uintptr_t)name);
    if (!*key) {
        text_buffer text = {0};
        append_without_arguments(&text, name);
        text_format(&text, "%s", suffix);
        *key = hash_text(text.items);
        vector_free(&text);
    }
    return *key;
}

static uint64_t key_of_await(struct search *search, const struct await *await)
{
    return key_of(search, graph_type(search->graph, await->node)->name, ".MoveNext");
}

// Compilers number the awaits of a method in the order of its text. -1 while it runs.
static int64_t place_of(struct search *search, const struct await *await)
{
    struct value machine = instance_value(search->graph, search->values, await->node);
    return value_field_integer(search->values, machine, "$PC|<>1__state|$State", -1);
}

static bool has_yet_to_wait(struct search *search, const struct await *await)
{
    const uint64_t *first = map_find(&search->places, key_of_await(search, await));
    int64_t place = first ? place_of(search, await) : -1;
    return place >= 0 && (uint64_t)place + 1 < *first;
}

static uint64_t role_of(const struct search *search, uint64_t key)
{
    const uint64_t *role = map_find(&search->roles, key);
    return role ? *role : 0;
}

static bool is_about(const struct sync_call *call, const struct synchronizer *synchronizer)
{
    if (!call->field || !synchronizer->field)
        return false;
    text_buffer field = {0};
    append_without_arguments(&field, synchronizer->field);
    const char *whole = text_string(&field), *dot = strrchr(whole, '.');
    bool is_same = strcmp(call->field, whole) == 0 || (dot && strcmp(call->field, dot + 1) == 0);
    vector_free(&field);
    return is_same;
}

static bool is_own_frame(const struct frame *frame)
{
    return frame->kind == FRAME_MANAGED && !frame->omitted && method_is_users(&frame->method);
}

// The class library has semaphores of its own, inside streams for one.
static bool is_awaited_by_library(const struct heap_thread *thread)
{
    VECTOR_EACH(frame, &thread->frames)
        if (frame->kind == FRAME_MANAGED && !frame->method.wrapper &&
            !text_matches("System.Threading.*", frame->name))
            return !is_own_frame(frame);
    return true;
}

// One that is not stored straight into its field is judged by all that the program creates.
static bool began_with_permits(const struct heap *heap, const struct synchronizer *semaphore)
{
    size_t own[2] = {0}, all[2] = {0};
    VECTOR_EACH(call, &heap->execution.sync_calls) {
        if (call->action > SYNC_CREATES_WITH_PERMITS)
            continue;
        own[call->action] += is_about(call, semaphore);
        all[call->action] += !call->field || semaphore->owner != NO_NODE;
    }
    const size_t *counts = own[0] || own[1] ? own : all;
    if (counts[0] || counts[1])
        return !counts[SYNC_CREATES_EMPTY];
    // Without the code, a queue at a semaphore of one is the only sign.
    return semaphore->capacity == 1 && synchronizer_queue(semaphore) > 1;
}

bool synchronizers_classify(struct heap *heap, synchronizer_list *synchronizers)
{
    bool is_any_owed = false, has_code = false;
    for (size_t i = 0; i < synchronizers->count; i++) {
        struct synchronizer *each = &synchronizers->items[i];
        if (each->kind != SYNCHRONIZER_SIGNAL && each->kind < SYNCHRONIZER_PERMITS)
            continue;
        if (!has_code)
            heap_list_sync_calls(heap);
        has_code = true;
        if (each->kind == SYNCHRONIZER_SIGNAL && began_with_permits(heap, each) &&
            !(each->threads.count && is_awaited_by_library(each->threads.items[0])))
            each->kind = SYNCHRONIZER_PERMITS;
        is_any_owed |= each->kind >= SYNCHRONIZER_PERMITS;
    }
    return is_any_owed;
}

static void note_waiting_thread(struct search *search, const struct heap_thread *thread)
{
    vector_push(&search->subject->waiters, (uint32_t)(thread - search->graph->heap->threads.items));
    unsigned role = WAITS;
    VECTOR_EACH(frame, &thread->frames) {
        if (role > CALLS_WAITER || !is_own_frame(frame))
            continue;
        *map_at(&search->roles, key_of(search, frame->name, "")) |= role;
        role <<= 1;
    }
}

// With a timeout or a token, an async method of the semaphore's own lies between.
static void note_waiting_task(struct search *search, node_t task)
{
    struct step {
        int32_t index;
        unsigned role;
    };
    struct synchronizer *subject = search->subject;
    const uint64_t *first = map_find(&search->await_by_node, task);
    VECTOR(struct step) pending = {0};
    if (first)
        vector_push(&pending, (struct step){(int32_t)*first, WAITS});
    while (pending.count) {
        struct step step = pending.items[--pending.count];
        struct await *await = &search->awaits->items.items[step.index];
        if (!map_add(&search->behind, step.index))
            continue;
        if (step.role == WAITS) {
            await->semaphore = subject->object.address;
            await->field = subject->field;
        }
        if (await->method && step.role <= CALLS_WAITER &&
            !text_matches("System.Threading.*", await->method)) {
            if (step.role == WAITS && !is_library_name(await->method))
                vector_push(&subject->waiters, (uint32_t)search->waits->count + step.index);
            *map_at(&search->roles, key_of_await(search, await)) |= step.role;
            uint64_t *place = map_at(&search->places, key_of_await(search, await));
            *place = min_u64(*place ? *place : UINT64_MAX, place_of(search, await) + 1);
            step.role <<= 1;
        }
        AWAIT_EACH_LINK(link, search->awaits, step.index)
        {
            vector_push(&pending, (struct step){link->outer, step.role});
        }
    }
    vector_free(&pending);
}

static bool shares_class(const char *method, const char *field)
{
    const char *dot = field ? strrchr(field, '.') : NULL;
    return dot && strncmp(method, field, dot - field + 1) == 0;
}

static void note_releasing_methods(struct search *search)
{
    static const enum sync_action ACTIONS[] = {[SYNCHRONIZER_PERMITS] = SYNC_RELEASES,
                                               [SYNCHRONIZER_FULL_QUEUE] = SYNC_TAKES,
                                               [SYNCHRONIZER_COUNTDOWN] = SYNC_SIGNALS,
                                               [SYNCHRONIZER_BARRIER] = SYNC_ARRIVES};
    struct synchronizer *subject = search->subject;
    VECTOR_EACH(call, &search->graph->heap->execution.sync_calls) {
        if (call->action != ACTIONS[subject->kind])
            continue;
        uint64_t *role = map_at(&search->roles, hash_text(call->method));
        bool is_likely =
            !call->field && (*role & WAITS || shares_class(call->method, subject->field));
        if (is_likely || is_about(call, subject))
            *role |= call->is_indirect ? CALLS_RELEASER : RELEASES;
        else if (!call->field && !call->is_indirect)
            *role |= MAY_RELEASE;
        subject->is_paired |= (*role & (WAITS | RELEASES)) == (WAITS | RELEASES);
    }
}

enum reference {
    REFERS_TO_NONE,
    REFERS_TO_ANOTHER, // owner of the same class, and so to another synchronizer in the same field
    REFERS_TO_IT,
};

// Directly, or through `steps` objects such as the one that a `using` disposes of.
static enum reference reference_from(const struct search *search, node_t node, unsigned steps)
{
    const struct graph *graph = search->graph;
    node_t owner = search->subject->owner;
    struct heap_type *type = graph_type(graph, node);
    if (node == owner || (type == search->subject->object.type &&
                          graph_object(graph, node).address == search->subject->object.address))
        return REFERS_TO_IT;
    enum reference found =
        owner != NO_NODE && type == graph_type(graph, owner) && !type_is_generated(type)
            ? REFERS_TO_ANOTHER
            : REFERS_TO_NONE;
    edge_t first = digraph_first_edge(&graph->digraph, node);
    edge_t end =
        min_u64(digraph_first_edge(&graph->digraph, node + 1), (uint64_t)first + MOST_FIELDS);
    if (!steps || type->layout.shape != SHAPE_PLAIN || !type_is_users(graph->heap, type))
        return found;
    for (edge_t edge = first; edge < end && found != REFERS_TO_IT; edge++)
        found = (enum reference)max_u64(
            found, reference_from(search, graph->digraph.targets[edge], steps - 1));
    return found;
}

// `role` is that of all the party's methods, and `nodes` are what it refers to.
static bool is_releaser(const struct search *search, uint64_t role, const instance_list *nodes,
                        unsigned steps, bool is_at_work)
{
    const struct synchronizer *subject = search->subject;
    // Where one method takes the permit and another returns it, the holder is between the two.
    bool is_wrapped = subject->kind == SYNCHRONIZER_PERMITS && !subject->is_paired;
    bool is_inside = role & RELEASES || (subject->kind == SYNCHRONIZER_PERMITS && role & WAITS) ||
                     (is_wrapped && role & CALLS_WAITER) ||
                     (is_at_work && role & CALLS_RELEASER &&
                      (!subject->is_paired || subject->kind != SYNCHRONIZER_PERMITS));
    if (!is_inside && !(role & MAY_RELEASE) && !(is_at_work && !subject->is_paired))
        return false;
    enum reference reference = REFERS_TO_NONE;
    VECTOR_EACH(node, nodes)
        reference = (enum reference)max_u64(reference, reference_from(search, *node, steps));
    bool is_one_of_many =
        !subject->field && subject->kind == SYNCHRONIZER_PERMITS && !subject->threads.count;
    return reference == REFERS_TO_IT ||
           (is_inside && reference != REFERS_TO_ANOTHER && !is_one_of_many);
}

static bool is_idle(const struct wait *wait)
{
    return wait->kind == WAIT_CONSOLE || wait->kind == WAIT_JOIN ||
           (wait->limit == WAIT_FOREVER && !wait_is_for_a_lock(wait) && wait->kind != WAIT_TASK);
}

// A waiter holds a permit itself if it has come through another method that releases.
static void find_releasing_threads(struct search *search)
{
    struct synchronizer *subject = search->subject;
    for (uint32_t i = 0; i < search->waits->count; i++) {
        const struct wait *wait = &search->waits->items[i];
        const uint64_t *await = map_find(&search->awaits->by_thread, wait->thread->tid);
        bool is_direct = wait->object.address == subject->object.address &&
                         wait->is_adding == (subject->kind == SYNCHRONIZER_FULL_QUEUE);
        bool is_waiting = is_direct || (await && map_find(&search->behind, *await));
        uint64_t role = 0;
        size_t depth = 0;
        VECTOR_EACH(frame, &wait->thread->frames)
            if (is_own_frame(frame) && (depth++ || !is_direct))
                role |= role_of(search, key_of(search, frame->name, ""));
        if (is_waiting
                ? subject->kind == SYNCHRONIZER_PERMITS && subject->is_paired && role & RELEASES
                : depth && is_releaser(search, role, &search->stacks[i], 1, !is_idle(wait)))
            vector_push(&subject->releasers, i);
    }
}

static void find_releasing_methods(struct search *search)
{
    struct synchronizer *subject = search->subject;
    for (size_t i = 0; i < search->awaits->items.count; i++) {
        struct await *await = &search->awaits->items.items[i];
        if (!await->method || await->semaphore == subject->object.address ||
            is_library_name(await->method) || has_yet_to_wait(search, await))
            continue;
        uint64_t role = role_of(search, key_of_await(search, await));
        if (map_find(&search->behind, i)
                ? subject->is_paired && role & RELEASES
                : is_releaser(search, role, &(instance_list){&await->node, 1, 1}, 2, true))
            vector_push(&subject->releasers, (uint32_t)(search->waits->count + i));
    }
}

static bool has_callback(struct heap *heap, struct heap_type *type)
{
    return strcmp(type->name, "System.Threading.Timer") == 0 ||
           strcmp(type->name, "System.Timers.Timer") == 0 ||
           text_matches("System.Threading.Tasks.Continuation*Task*", type->name) ||
           text_matches("System.Net.Sockets.SocketAsyncResult", type->name) ||
           (type_is_task(heap, type) && !strchr(type->name, '<'));
}

// A timer refills a rate limiter, and a continuation may return a permit.
static bool may_callback_release(struct search *search)
{
    struct values *values = search->values;
    instance_list nodes = instances_find(search->graph, has_callback);
    bool may_release = false;
    for (size_t i = 0; i < nodes.count && !may_release; i++) {
        struct value owner = instance_value(search->graph, values, nodes.items[i]);
        if (type_is_task(values->heap, owner.object.type) && !task_is_pending(values, owner))
            continue;
        struct value method =
            value_field(values, owner, "callback|onIntervalElapsed|m_action|async_callback.method");
        const char *name = value_native_name(values, method, NATIVE_METHOD);
        may_release =
            name && role_of(search, key_of(search, name, "")) & (RELEASES | CALLS_RELEASER);
    }
    vector_free(&nodes);
    return may_release;
}

static void index_parties(struct search *search)
{
    const struct graph *graph = search->graph;
    for (size_t i = 0; i < search->awaits->items.count; i++)
        if (search->awaits->items.items[i].state == AWAIT_SEMAPHORE)
            *map_at(&search->await_by_node, search->awaits->items.items[i].node) = i;
    VECTOR_EACH(root, &graph->root_table.placed) {
        node_t node = root->thread && root->frame && is_own_frame(root->frame)
                          ? graph_node(graph, root->object.address)
                          : NO_NODE;
        if (node != NO_NODE)
            vector_push(&search->stacks[root->thread - graph->heap->threads.items], node);
    }
}

void releasers_find(const struct graph *graph, struct values *values, const wait_list *waits,
                    struct awaits *awaits, const struct pool *pool,
                    synchronizer_list *synchronizers)
{
    if (!synchronizers->count)
        return;
    struct search search = {graph, values, waits, awaits,
                            .stacks = memory_new(waits->count + 1, sizeof(instance_list))};
    index_parties(&search);
    size_t searched = 0;
    VECTOR_EACH(subject, synchronizers) {
        search.subject = subject;
        VECTOR_EACH(thread, &subject->threads)
            note_waiting_thread(&search, *thread);
        VECTOR_EACH(task, &subject->tasks)
            note_waiting_task(&search, *task);
        if (subject->kind >= SYNCHRONIZER_PERMITS && subject->waiters.count &&
            searched++ < MOST_SEARCHED) {
            note_releasing_methods(&search);
            find_releasing_threads(&search);
            find_releasing_methods(&search);
            subject->are_releasers_known =
                (subject->is_paired || !pool->queued.count) && !may_callback_release(&search);
        }
        map_free(&search.roles);
        map_free(&search.places);
        map_free(&search.behind);
    }
    for (size_t i = 0; i < waits->count; i++)
        vector_free(&search.stacks[i]);
    free(search.stacks);
    map_free(&search.await_by_node);
    map_free(&search.key_by_name);
}
