#include "target-runtime/src/spaces/large.h"

#include "target-runtime/src/probes.h"
#include "target-runtime/src/spaces/quarantine.h"
#include "target-runtime/src/spaces/region.h"

static struct region region;

void tenure_large_init(void)
{
    region = (struct region){.extent = &tenure_heap.large.extent,
                             .unit_size = MIN_PAGE_SIZE,
                             .batch = 1,
                             .downward = true};
}

static size_t pages_for(size_t size, bool has_references)
{
    size_t cards = has_references ? round_up(size, TENURE_CARD_SIZE) / TENURE_CARD_SIZE : 0;
    return round_up(size + cards, MIN_PAGE_SIZE) / MIN_PAGE_SIZE;
}

void *tenure_large_alloc(const struct tenure_descriptor *descriptor, size_t length)
{
    size_t size = instance_size(descriptor, length);
    if (!TABLE_HAS_ROOM(tenure_heap.large.objects))
        return NULL;
    char *object = tenure_region_take(&region, pages_for(size, descriptor->has_references), true);
    if (!object)
        return NULL;
    initialize_object(object, descriptor, length);
    TABLE_PUSH(tenure_heap.large.objects,
               (struct tenure_large_object){
                   .object = object,
                   .size = size,
                   .mod_union = descriptor->has_references ? large_mod_union(object) : NULL,
               });
    return object;
}

bool tenure_large_holds(uintptr_t address)
{
    return tenure_region_in_use(&region, address);
}

/* The order in which a growing space hands them out. */
static int descending(const void *a, const void *b)
{
    return compare_words((uintptr_t)((const struct tenure_large_object *)b)->object,
                         (uintptr_t)((const struct tenure_large_object *)a)->object);
}

void tenure_large_sort(void)
{
    TABLE_SORT(tenure_heap.large.objects, descending);
}

static int locate(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct tenure_large_object *entry = item;
    if (address < (uintptr_t)entry->object)
        return 1;
    return address - (uintptr_t)entry->object < entry->size ? 0 : -1;
}

char *tenure_large_find(uintptr_t address)
{
    if (!tenure_heap.large.objects.count)
        return NULL;
    const struct tenure_large_object *entry =
        bsearch(&address, tenure_heap.large.objects.items, tenure_heap.large.objects.count,
                sizeof *entry, locate);
    return entry ? entry->object : NULL;
}

static void unmark(void *object)
{
    set_header(object, header_of(object) & ~TENURE_LARGE_MARK);
}

void tenure_large_discard_marks(void)
{
    TABLE_EACH(entry, tenure_heap.large.objects)
        unmark(entry->object);
}

void tenure_large_sweep(struct live_bytes *live)
{
    enum {
        AHEAD = 8
    };
    size_t kept = 0;
    TABLE_EACH(entry, tenure_heap.large.objects) {
        if (entry + AHEAD < tenure_heap.large.objects.items + tenure_heap.large.objects.count)
            __builtin_prefetch(entry[AHEAD].object, 1);
        if (large_is_marked(entry->object)) {
            unmark(entry->object);
            add_live_bytes(live, entry->size, entry->mod_union);
            tenure_heap.large.objects.items[kept++] = *entry;
        } else {
            tenure_probe_swept(entry->object);
            if (tenure_quarantine)
                tenure_quarantine_note(entry->object);
            tenure_region_free(&region, entry->object,
                               pages_for(entry->size, entry->mod_union != NULL));
        }
    }
    tenure_heap.large.objects.count = kept;
}

void tenure_large_trim(size_t spare)
{
    tenure_region_trim(&region, spare);
}
