#include "inspector/analysis/roots/resolved_roots.h"

#include "inspector/analysis/roots/frame_index.h"
#include "support/sort.h"

const char *root_kind_name(enum root_kind kind)
{
    static const char *const NAMES[ROOT_KIND_COUNT] = {
        "static", "thread-static", "handle", "range", "finalizer", "stack", "register"};
    return NAMES[kind];
}

const char *frame_kind_name(enum frame_kind kind)
{
    static const char *const NAMES[] = {"managed", "native", "jitting"};
    return NAMES[kind];
}

const char *handle_kind_name(enum handle_kind kind)
{
    static const char *const NAMES[HANDLE_KIND_COUNT] = {"weak", "weak-tracking", "strong",
                                                         "pinned"};
    return NAMES[kind];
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

// `indexes` has one for each thread, filled on first use.
static void place_on_thread(struct heap *heap, struct frame_index *indexes, const struct root *root,
                            struct resolved_root *resolved)
{
    struct frame_index *index = &indexes[root->thread];
    if (!index->thread)
        frame_index_fill(index, resolved->thread);
    struct frame_span *span = frame_index_find(index, root->owner ? root->owner : root->slot);
    if (!span) {
        resolved->name = name_place(heap, resolved, root->name);
        return;
    }
    resolved->frame = span->frame;
    resolved->method = span->method;
    if (!span->name)
        span->name = name_place(heap, resolved, NULL);
    resolved->name = span->name;
}

bool root_find_object(struct walk *walk, struct resolved_root *root)
{
    address_t address = root->value;
    if (walk->heap->is_collecting)
        address = walk_follow_forwarding(walk, address);
    return walk_find_pinned(walk, address, &root->object) &&
           (root->pins || root->object.address == address);
}

resolved_root_list roots_resolve_placed(struct walk *walk)
{
    resolved_root_list roots = {0};
    struct heap *heap = walk->heap_bytes->heap;
    struct frame_index *indexes = memory_new(heap->threads.count, sizeof *indexes);
    VECTOR_EACH(root, &heap->roots) {
        struct resolved_root resolved = {.kind = root->kind,
                                         .pins = root->is_conservative,
                                         .is_undeclared = root->is_undeclared,
                                         .name =
                                             root->name ? root->name : root_kind_name(root->kind),
                                         .assembly = root->assembly,
                                         .slot = root->slot,
                                         .value = root->value};
        if (!root_find_object(walk, &resolved))
            continue;
        if (root->thread >= 0 && (size_t)root->thread < heap->threads.count)
            resolved.thread = &heap->threads.items[root->thread];
        if (resolved.thread && (root->kind == ROOT_STACK || root->kind == ROOT_REGISTER))
            place_on_thread(heap, indexes, root, &resolved);
        vector_push(&roots, resolved);
    }
    for (size_t i = 0; i < heap->threads.count; i++)
        vector_free(&indexes[i].spans);
    free(indexes);
    return roots;
}

struct resolved_root root_of_handle(const struct handle *handle)
{
    bool pins = handle->kind == HANDLE_PINNED;
    return (struct resolved_root){.kind = ROOT_HANDLE,
                                  .pins = pins,
                                  .name = pins ? "pinned handle" : "strong handle",
                                  .value = handle->target,
                                  .handle = handle};
}

struct resolved_root root_of_finalizer(const struct finalizer *finalizer)
{
    return (struct resolved_root){
        .kind = ROOT_FINALIZER, .name = "finalizer queue", .value = finalizer->object};
}

static void add_handles_and_finalizers(struct walk *walk, resolved_root_list *roots)
{
    VECTOR_EACH(handle, &walk->heap->handles) {
        struct resolved_root root = root_of_handle(handle);
        if (handle_is_root(handle) && root_find_object(walk, &root))
            vector_push(roots, root);
    }
    VECTOR_EACH(finalizer, &walk->heap->finalizers) {
        struct resolved_root root = root_of_finalizer(finalizer);
        if (finalizer->state == FINALIZER_READY && root_find_object(walk, &root))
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
    struct walk *walk = walk_create(heap_bytes);
    resolved_root_list roots = roots_resolve_placed(walk);
    add_handles_and_finalizers(walk, &roots);
    walk_destroy(walk);
    // Where nothing moves, nothing is pinned.
    if (heap_bytes->heap->lacks & PART_LAST_PINS)
        VECTOR_EACH(root, &roots)
            root->pins = false;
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
