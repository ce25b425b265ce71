#include "inspector/access/reader.h"

#include "support/map.h"

enum {
    KEPT_PAGES = 16384,
    RECYCLED_PAGES = 64,
    CACHED_PAGES = KEPT_PAGES + RECYCLED_PAGES,
    LARGEST_CACHED_READ = 64 * 1024,
    LARGEST_PREFETCH = 8 * 1024,
    CACHE_LINE_BYTES = 64,
};

struct page_cache {
    struct map slot_by_page;            // of the kept pages
    address_list kept;                  // their addresses, by slot
    address_t recycled[RECYCLED_PAGES]; // each page's address plus 1
    address_t latest_page;
    const uint8_t *latest; // NULL if there is none
    uint8_t *pages;        // aligned, which makes the kernel's copy several times faster
    void *allocation;
};

void reader_init(struct reader *reader, struct target *target)
{
    struct page_cache *cache = memory_new(1, sizeof *cache);
    cache->allocation = memory_resize(NULL, CACHED_PAGES + 1, PAGE_BYTES);
    cache->pages = (uint8_t *)align_up((uintptr_t)cache->allocation, PAGE_BYTES);
    *reader = (struct reader){.target = target, .cache = cache};
}

void reader_deinit(struct reader *reader)
{
    if (reader->cache) {
        map_free(&reader->cache->slot_by_page);
        vector_free(&reader->cache->kept);
        free(reader->cache->allocation);
    }
    free(reader->cache);
    *reader = (struct reader){0};
}

void reader_forget(struct reader *reader)
{
    struct page_cache *cache = reader->cache;
    map_free(&cache->slot_by_page);
    vector_free(&cache->kept);
    *cache = (struct page_cache){.pages = cache->pages, .allocation = cache->allocation};
}

const address_list *reader_pages(const struct reader *reader)
{
    return &reader->cache->kept;
}

void reader_reload(struct reader *reader, const address_list *pages)
{
    struct page_cache *cache = reader->cache;
    reader_forget(reader);
    if (!pages->count || pages->count > KEPT_PAGES)
        return;
    bool is_whole = target_gather(reader->target, pages, PAGE_BYTES, cache->pages);
    for (size_t slot = 0; is_whole && slot < pages->count; slot++) {
        *map_at(&cache->slot_by_page, pages->items[slot]) = slot;
        vector_push(&cache->kept, pages->items[slot]);
    }
}

void reader_prefetch(const struct reader *reader, struct range range)
{
    const struct page_cache *cache = reader->cache;
    address_t end = range.start + min_u64(range_size(range), LARGEST_PREFETCH);
    for (address_t at = range.start; at < end;) {
        address_t page = align_down(at, PAGE_BYTES);
        const uint64_t *slot = map_find(&cache->slot_by_page, page);
        if (!slot)
            return;
        for (; at < end && at - page < PAGE_BYTES; at += CACHE_LINE_BYTES)
            __builtin_prefetch(cache->pages + *slot * PAGE_BYTES + (at - page));
    }
}

static const uint8_t *load_page(struct reader *reader, address_t page)
{
    struct page_cache *cache = reader->cache;
    const uint64_t *slot = map_find(&cache->slot_by_page, page);
    if (slot)
        return cache->pages + *slot * PAGE_BYTES;
    if (cache->kept.count < KEPT_PAGES) {
        uint8_t *bytes = cache->pages + cache->kept.count * PAGE_BYTES;
        if (target_read(reader->target, page, bytes, PAGE_BYTES) < PAGE_BYTES)
            return NULL;
        *map_at(&cache->slot_by_page, page) = cache->kept.count;
        vector_push(&cache->kept, page);
        return bytes;
    }
    size_t index = page / PAGE_BYTES % RECYCLED_PAGES;
    uint8_t *bytes = cache->pages + (KEPT_PAGES + index) * PAGE_BYTES;
    if (cache->recycled[index] != page + 1)
        cache->recycled[index] =
            target_read(reader->target, page, bytes, PAGE_BYTES) == PAGE_BYTES ? page + 1 : 0;
    return cache->recycled[index] ? bytes : NULL;
}

// Reads no further than the end of the page, and returns how much it read.
static size_t read_within_page(struct reader *reader, address_t address, void *buffer, size_t size)
{
    const struct stack_copy *copy = &reader->stack_copy;
    if (range_contains(copy->range, address)) {
        size = min_u64(size, copy->range.end - address);
        memcpy(buffer, copy->bytes + (address - copy->range.start), size);
        return size;
    }
    struct page_cache *cache = reader->cache;
    address_t page = align_down(address, PAGE_BYTES);
    if (!cache->latest || cache->latest_page != page) {
        cache->latest = load_page(reader, page);
        cache->latest_page = page;
    }
    size = min_u64(size, PAGE_BYTES - (address - page));
    // A core may hold only part of a page.
    if (!cache->latest)
        return target_read(reader->target, address, buffer, size);
    memcpy(buffer, cache->latest + (address - page), size);
    return size;
}

static bool fault(struct reader *reader, address_t address)
{
    reader->faults++;
    reader->last_fault = address;
    return false;
}

bool reader_bytes(struct reader *reader, address_t address, void *buffer, size_t size)
{
    // Most reads are of a word, next to the last one.
    const struct page_cache *cache = reader->cache;
    uint64_t offset = address - cache->latest_page;
    if (size == sizeof(uint64_t) && cache->latest && offset <= PAGE_BYTES - size &&
        !range_size(reader->stack_copy.range)) {
        memcpy(buffer, cache->latest + offset, sizeof(uint64_t));
        return true;
    }
    size_t done = 0;
    if (size > LARGEST_CACHED_READ)
        done = target_read(reader->target, address, buffer, size);
    else
        for (size_t count = 1; count && done < size; done += count)
            count = read_within_page(reader, address + done, (char *)buffer + done, size - done);
    if (done == size)
        return true;
    memset(buffer, 0, size);
    return fault(reader, address + done);
}

uint64_t reader_unsigned(struct reader *reader, address_t address, size_t size)
{
    uint64_t value = 0;
    reader_bytes(reader, address, &value, min_u64(size, sizeof value));
    return value;
}

uint64_t reader_member(struct reader *reader, address_t structure, struct member member)
{
    if (!member.exists)
        return 0;
    uint64_t bytes = reader_unsigned(reader, structure + member.offset, member.size);
    return member_decode(member, &bytes);
}

bool reader_string(struct reader *reader, address_t address, size_t limit, text_buffer *text)
{
    for (size_t length = 0;;) {
        char piece[128];
        size_t count = read_within_page(reader, address + length, piece, sizeof piece);
        if (!count)
            return fault(reader, address + length);
        size_t used = strnlen(piece, count);
        text_append(text, piece, min_u64(used, limit - length));
        if (used > limit - length)
            return false;
        if (used < count)
            return true;
        length += used;
    }
}
