#include "inspector/analysis/roots/resolved_roots.h"

#include "support/sort.h"

const char *root_kind_name(enum root_kind kind)
{
    static const char *const NAMES[ROOT_KIND_COUNT] = {
        "static", "thread-static", "handle", "range", "finalizer", "stack", "register"};
    return NAMES[kind];
}

const char *handle_kind_name(enum handle_kind kind)
{
    static const char *const NAMES[HANDLE_KIND_COUNT] = {"weak", "weak-tracking", "strong",
                                                         "pinned"};
    return NAMES[kind];
}

// The index of the frame that owns a slot. What lies below them all is the innermost's red zone.
static size_t frame_holding(const struct heap_thread *thread, address_t slot, size_t hint)
{
    size_t count = thread->frames.count;
    for (size_t i = 0; i < count; i++)
        if (range_contains(thread->frames.items[(hint + i) % count].stack, slot))
            return (hint + i) % count;
    for (size_t i = 0; i < count; i++)
        if (range_size(thread->frames.items[i].stack))
            return !slot || (range_contains(thread->stack, slot) &&
                             slot < thread->frames.items[i].stack.start)
                       ? i
                       : count;
    return count;
}

static const char *name_place(struct heap *heap, const struct holder *holder, const char *detail)
{
    const struct frame *frame = holder->method ? holder->method : holder->frame;
    if (!frame && detail)
        return arena_format(&heap->arena, "thread %s, in %s", holder->thread->name, detail);
    if (!frame)
        return arena_format(&heap->arena, "thread %s", holder->thread->name);
    return arena_format(&heap->arena, "thread %s, in %s", holder->thread->name, frame->name);
}

// Slots come in order, so `previous` is usually in the same frame or the one before.
static void place_on_thread(struct heap *heap, struct holder *holder, const struct holder *previous,
                            const struct root *root)
{
    const struct heap_thread *thread = holder->thread;
    const struct frame *frames = thread->frames.items;
    bool follows = previous && previous->thread == thread && previous->frame;
    size_t index = frame_holding(thread, root->owner ? root->owner : root->slot,
                                 follows ? previous->frame - frames : 0);
    if (index < thread->frames.count) {
        holder->frame = &frames[index];
        if (follows && previous->frame == holder->frame) {
            holder->method = previous->method;
            holder->name = previous->name;
            return;
        }
        for (; index < thread->frames.count && !holder->method; index++)
            if (frames[index].kind == FRAME_MANAGED && range_size(frames[index].stack))
                holder->method = &frames[index];
    }
    holder->name = name_place(heap, holder, root->name);
}

static bool resolve(struct walk *walk, struct holder *holder, bool is_conservative)
{
    address_t address = holder->value;
    if (walk->heap->is_collecting)
        address = walk_follow_forwarding(walk, address);
    return walk_find(walk, address, &holder->object) &&
           (is_conservative || holder->object.address == address);
}

static void add_roots(struct walk *walk, holder_list *holders)
{
    struct heap *heap = walk->image->heap;
    VECTOR_EACH(root, &heap->roots) {
        struct holder holder = {.kind = root->kind,
                                .pins = root->is_conservative,
                                .name = root->name ? root->name : root_kind_name(root->kind),
                                .slot = root->slot,
                                .value = root->value};
        if (!resolve(walk, &holder, root->is_conservative))
            continue;
        if (root->thread >= 0 && (size_t)root->thread < heap->threads.count)
            holder.thread = &heap->threads.items[root->thread];
        if (holder.thread && (root->kind == ROOT_STACK || root->kind == ROOT_REGISTER))
            place_on_thread(heap, &holder,
                            holders->count ? &holders->items[holders->count - 1] : NULL, root);
        vector_push(holders, holder);
    }
}

static void add_handles_and_finalizers(struct walk *walk, holder_list *holders)
{
    VECTOR_EACH(handle, &walk->heap->handles) {
        bool pins = handle->kind == HANDLE_PINNED;
        struct holder holder = {.kind = ROOT_HANDLE,
                                .pins = pins,
                                .name = pins ? "pinned handle" : "strong handle",
                                .value = handle->target,
                                .handle = handle};
        if ((pins || handle->kind == HANDLE_STRONG) && resolve(walk, &holder, pins))
            vector_push(holders, holder);
    }
    VECTOR_EACH(finalizer, &walk->heap->finalizers) {
        struct holder holder = {
            .kind = ROOT_FINALIZER, .name = "finalizer queue", .value = finalizer->object};
        if (finalizer->state == FINALIZER_READY && resolve(walk, &holder, false))
            vector_push(holders, holder);
    }
}

// A slot in a managed frame says more than a copy that native code keeps of it.
static int preference(const struct holder *holder)
{
    return 2 * (int)holder->kind + (holder->frame != holder->method);
}

// Calls leave stale copies of a variable in the frames further in, so the outermost is its home.
static int compare_frames(const struct holder *left, const struct holder *right)
{
    if (!left->frame || !right->frame)
        return !left->frame - !right->frame;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    return (left->frame < right->frame) - (left->frame > right->frame);
}

int compare_holders(const void *a, const void *b)
{
    const struct holder *left = a, *right = b;
    int order = preference(left) - preference(right);
    if (!order)
        order = compare_frames(left, right);
    if (!order && left->name != right->name)
        order = strcmp(left->name, right->name);
    if (!order)
        order = compare_u64(left->slot, right->slot);
    if (!order && left->handle && right->handle)
        order = compare_u64(left->handle->id, right->handle->id);
    return order ? order : compare_u64(left->value, right->value);
}

holder_list holders_find(struct image *image)
{
    holder_list holders = {0};
    struct walk *walk = walk_create(image);
    add_roots(walk, &holders);
    add_handles_and_finalizers(walk, &holders);
    walk_destroy(walk);
    vector_sort(&holders, compare_holders);
    return holders;
}

void holders_prepare(struct image *image)
{
    const struct heap *heap = image->heap;
    struct walk *walk = walk_create(image);
    VECTOR_EACH(root, &heap->roots)
        walk_prepare_find(walk, root->value);
    VECTOR_EACH(handle, &heap->handles)
        walk_prepare_find(walk, handle->target);
    VECTOR_EACH(finalizer, &heap->finalizers)
        walk_prepare_find(walk, finalizer->object);
    VECTOR_EACH(address, &heap->cemented)
        walk_prepare_find(walk, *address);
    walk_destroy(walk);
}
