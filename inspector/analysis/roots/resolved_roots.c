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

static const char *name_place(struct heap *heap, const struct resolved_root *root,
                              const char *detail)
{
    const struct frame *frame = root->method ? root->method : root->frame;
    if (!frame && detail)
        return arena_format(&heap->arena, "thread %s, in %s", root->thread->name, detail);
    if (!frame)
        return arena_format(&heap->arena, "thread %s", root->thread->name);
    return arena_format(&heap->arena, "thread %s, in %s", root->thread->name, frame->name);
}

// Slots come in order, so `previous` is usually in the same frame or the one before.
static void place_on_thread(struct heap *heap, struct resolved_root *resolved,
                            const struct resolved_root *previous, const struct root *root)
{
    const struct heap_thread *thread = resolved->thread;
    const struct frame *frames = thread->frames.items;
    bool follows = previous && previous->thread == thread && previous->frame;
    size_t index = frame_holding(thread, root->owner ? root->owner : root->slot,
                                 follows ? previous->frame - frames : 0);
    if (index < thread->frames.count) {
        resolved->frame = &frames[index];
        if (follows && previous->frame == resolved->frame) {
            resolved->method = previous->method;
            resolved->name = previous->name;
            return;
        }
        for (; index < thread->frames.count && !resolved->method; index++)
            if (frames[index].kind == FRAME_MANAGED && range_size(frames[index].stack))
                resolved->method = &frames[index];
    }
    resolved->name = name_place(heap, resolved, root->name);
}

static bool resolve(struct walk *walk, struct resolved_root *resolved, bool is_conservative)
{
    address_t address = resolved->value;
    if (walk->heap->is_collecting)
        address = walk_follow_forwarding(walk, address);
    return walk_find_pinned(walk, address, &resolved->object) &&
           (is_conservative || resolved->object.address == address);
}

static void add_roots(struct walk *walk, resolved_root_list *roots)
{
    struct heap *heap = walk->heap_bytes->heap;
    VECTOR_EACH(root, &heap->roots) {
        struct resolved_root resolved = {.kind = root->kind,
                                         .pins = root->is_conservative,
                                         .name =
                                             root->name ? root->name : root_kind_name(root->kind),
                                         .slot = root->slot,
                                         .value = root->value};
        if (!resolve(walk, &resolved, root->is_conservative))
            continue;
        if (root->thread >= 0 && (size_t)root->thread < heap->threads.count)
            resolved.thread = &heap->threads.items[root->thread];
        if (resolved.thread && (root->kind == ROOT_STACK || root->kind == ROOT_REGISTER))
            place_on_thread(heap, &resolved, roots->count ? &roots->items[roots->count - 1] : NULL,
                            root);
        vector_push(roots, resolved);
    }
}

static void add_handles_and_finalizers(struct walk *walk, resolved_root_list *roots)
{
    VECTOR_EACH(handle, &walk->heap->handles) {
        bool pins = handle->kind == HANDLE_PINNED;
        struct resolved_root root = {.kind = ROOT_HANDLE,
                                     .pins = pins,
                                     .name = pins ? "pinned handle" : "strong handle",
                                     .value = handle->target,
                                     .handle = handle};
        if ((pins || handle->kind == HANDLE_STRONG) && resolve(walk, &root, pins))
            vector_push(roots, root);
    }
    VECTOR_EACH(finalizer, &walk->heap->finalizers) {
        struct resolved_root root = {
            .kind = ROOT_FINALIZER, .name = "finalizer queue", .value = finalizer->object};
        if (finalizer->state == FINALIZER_READY && resolve(walk, &root, false))
            vector_push(roots, root);
    }
}

// A slot in a managed frame says more than a copy that native code keeps of it.
static int preference(const struct resolved_root *root)
{
    return 2 * (int)root->kind + (root->frame != root->method);
}

// Calls leave stale copies of a variable in the frames further in, so the outermost is its home.
static int compare_frames(const struct resolved_root *left, const struct resolved_root *right)
{
    if (!left->frame || !right->frame)
        return !left->frame - !right->frame;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    return (left->frame < right->frame) - (left->frame > right->frame);
}

int compare_resolved_roots(const void *a, const void *b)
{
    const struct resolved_root *left = a, *right = b;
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

resolved_root_list roots_resolve(struct heap_bytes *heap_bytes)
{
    resolved_root_list roots = {0};
    struct walk *walk = walk_create(heap_bytes);
    add_roots(walk, &roots);
    add_handles_and_finalizers(walk, &roots);
    walk_destroy(walk);
    vector_sort(&roots, compare_resolved_roots);
    return roots;
}

void roots_prepare(struct heap_bytes *heap_bytes)
{
    const struct heap *heap = heap_bytes->heap;
    struct walk *walk = walk_create(heap_bytes);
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
