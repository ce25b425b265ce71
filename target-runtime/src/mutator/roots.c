#include "target-runtime/src/mutator/roots.h"

#include <string.h>

#include "target-runtime/src/address_map.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"

/* From each root's `start` to its position in tenure_heap.roots. */
static struct address_map positions;

static bool check_root(const char *name, const void *address)
{
    if (!tenure_check_initialized())
        return false;
    if (!name || !address || (uintptr_t)address % sizeof(void *))
        return tenure_fail("a root needs a name and an address that is aligned for a pointer");
    return true;
}

static bool add_root(struct tenure_root root)
{
    if (!check_root(root.name, root.start))
        return false;
    root.name = strdup(root.name); // NOLINT(clang-analyzer-core.NonNullParamChecker): just checked
    if (!root.name)
        return tenure_fail("no memory for a root");
    tenure_lock();
    bool added = TABLE_HAS_ROOM(tenure_heap.roots) &&
                 tenure_addresses_add(&positions, root.start, tenure_heap.roots.count);
    if (added)
        TABLE_PUSH(tenure_heap.roots, root);
    else
        free((char *)root.name);
    tenure_unlock();
    return added;
}

bool tenure_add_root(const char *name, void *variable)
{
    return add_root((struct tenure_root){
        .name = name, .kind = TENURE_ROOT_GLOBAL, .start = variable, .words = 1});
}

static enum tenure_root_kind root_kind(tenure_range_kind kind)
{
    if (kind == TENURE_VALUES)
        return TENURE_ROOT_VALUES;
    return kind == TENURE_PRECISE ? TENURE_ROOT_PRECISE : TENURE_ROOT_CONSERVATIVE;
}

bool tenure_add_range(const char *name, void *start, size_t size, tenure_range_kind kind)
{
    return add_root((struct tenure_root){
        .name = name, .kind = root_kind(kind), .start = start, .words = size / sizeof(void *)});
}

bool tenure_add_stack(const char *name, void *low, void *high, tenure_range_kind kind)
{
    return check_root(name, high) &&
           add_root((struct tenure_root){
               .name = name, .kind = root_kind(kind), .start = low, .end_variable = high});
}

static bool all_are_values(const struct tenure_special_slot *slots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (slots[i].type != TENURE_VALUE)
            return false;
    return true;
}

bool tenure_add_static(const char *name, void *object, const tenure_class *klass, size_t length)
{
    if (!check_root(name, object))
        return false;
    if (!klass || in_heap(object))
        return tenure_fail("the static object %s needs a class, and memory outside the heap", name);
    if (length > (klass->element_size ? UINT32_MAX : 0))
        return tenure_fail("%s cannot have %zu elements", klass->name, length);
    const struct tenure_descriptor *descriptor = header_address(klass->header);
    if (!all_are_values(descriptor->special_slots, descriptor->special_count) ||
        !all_are_values(descriptor->element_special_slots, descriptor->element_special_count))
        return tenure_fail("%s cannot be static, since %s has weak slots", name, klass->name);
    initialize_object(object, descriptor, length);
    return add_root(
        (struct tenure_root){.name = name, .kind = TENURE_ROOT_STATIC, .start = object});
}

/* Of the roots that have this start, the last in the table. */
static struct address_entry *find_root(const void *start)
{
    struct address_entry *last = tenure_addresses_find(&positions, start, NULL);
    for (struct address_entry *entry = last; entry;
         entry = tenure_addresses_find(&positions, start, entry))
        if (entry->number > last->number)
            last = entry;
    return last;
}

/* The last root fills the gap. */
static void remove_root(struct address_entry *entry)
{
    struct tenure_root *roots = tenure_heap.roots.items;
    size_t position = entry->number;
    size_t last = tenure_heap.roots.count - 1;
    const char *name = roots[position].name;
    find_root(roots[last].start)->number = position;
    tenure_addresses_remove(&positions, entry);
    PUBLISH(tenure_heap.busy, true);
    roots[position] = roots[last];
    tenure_heap.roots.count = last;
    PUBLISH(tenure_heap.busy, false);
    free((char *)name);
}

bool tenure_remove_root(void *start)
{
    tenure_lock();
    struct address_entry *entry = find_root(start);
    if (entry)
        remove_root(entry);
    tenure_unlock();
    return entry || tenure_fail("no root starts at %p", start);
}

void tenure_remove_roots_within(uintptr_t start, uintptr_t end)
{
    for (size_t i = tenure_heap.roots.count; i--;) {
        const void *address = tenure_heap.roots.items[i].start;
        if ((uintptr_t)address >= start && (uintptr_t)address < end)
            remove_root(find_root(address));
    }
}

bool tenure_is_static(const void *object)
{
    const struct address_entry *entry = find_root(object);
    return entry && tenure_heap.roots.items[entry->number].kind == TENURE_ROOT_STATIC;
}

void tenure_roots_shutdown(void)
{
    TABLE_EACH(root, tenure_heap.roots)
        free((char *)root->name);
    tenure_addresses_free(&positions);
}

struct tenure_range tenure_root_words(const struct tenure_root *root)
{
    if (!root->end_variable)
        return (struct tenure_range){.start = (uintptr_t)root->start,
                                     .end = (uintptr_t)(root->start + root->words)};
    uintptr_t start = *(const tenure_word *)root->start;
    uintptr_t end = *(const tenure_word *)root->end_variable;
    return (struct tenure_range){.start = start, .end = max_size(start, end)};
}

static void update_value(tenure_word *word, root_updater *update)
{
    char *object = value_object(*word);
    char *updated = object ? update(object) : NULL;
    if (updated != object)
        *word = value_moved_to(*word, updated);
}

static void update_static_slot(void *context, void *slot, tenure_type type)
{
    root_updater *update = *(root_updater **)context;
    if (type == TENURE_VALUE) {
        update_value(slot, update);
        return;
    }
    void *object = tenure_load(slot);
    void *updated = update(object);
    if (updated != object)
        tenure_store(slot, updated);
}

static void update_root(const struct tenure_root *root, root_updater *update)
{
    if (root->kind == TENURE_ROOT_STATIC) {
        each_slot((char *)root->start, update_static_slot, &update);
        return;
    }
    struct tenure_range words = tenure_root_words(root);
    for (uintptr_t word = words.start; word < words.end; word += sizeof(tenure_word)) {
        if (root->kind == TENURE_ROOT_VALUES)
            update_value((tenure_word *)word, update);
        else
            update_word((tenure_word *)word, update);
    }
}

void tenure_update_precise_roots(root_updater *update, bool young_only)
{
    TABLE_EACH(root, tenure_heap.roots)
        if (root->kind != TENURE_ROOT_CONSERVATIVE)
            update_root(root, update);
    tenure_update_handles(TENURE_STRONG, update, young_only);
    TABLE_EACH(entry, tenure_heap.finalizers.ready)
        entry->object = update(entry->object);
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next)
        mutator->finalizing = update(mutator->finalizing);
}
