// Mono keeps, for its own stack traces, the native offset of each IL offset at which the
// evaluation stack is empty.
#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/lines/locate.h"
#include "inspector/decoder/mono/lines/scanner.h"
#include "inspector/decoder/mono/stacks/signatures.h"

enum {
    MAX_POINTS_SIZE = 1 << 22,
    MAX_POINTS_HEADER = 16,
    MAX_BUCKET_LENGTH = 1024,
    POINTS_ARE_LONG = 1,
    POINTS_FOLLOW = 2,
    POINT_IS_EXIT = 2,
    EXIT_IL_OFFSET = 0xffffff, // and -1 is the entry
};

static const uint32_t HASH_MULTIPLIER = 2654435761;

struct points {
    struct range data;
    bool is_long; // each also has flags and a list of successors
};

// The table may grow under us, so no page of it is taken from the cache.
static address_t look_up_method(struct mono *mono, address_t table, address_t method, uint32_t hash)
{
    const struct hash_layout *layout = &mono->layout.container.glib_hash;
    uint64_t size, buckets, entry = 0, key, value;
    if (!peek_uncached(mono, table, layout->size, &size) || !size ||
        !peek_uncached(mono, table, layout->table, &buckets))
        return 0;
    target_read(mono->base.target, buckets + hash % size * WORD_SIZE, &entry, sizeof entry);
    for (size_t i = 0; entry && i < MAX_BUCKET_LENGTH; i++) {
        if (peek_uncached(mono, entry, layout->key, &key) && key == method)
            return peek_uncached(mono, entry, layout->value, &value) ? value : 0;
        peek_uncached(mono, entry, layout->next, &entry);
    }
    return 0;
}

static struct points jit_points(struct mono *mono, const struct code *code)
{
    const struct code_layout *layout = &mono->layout.code;
    address_t table =
        peek(mono, peek(mono, code->domain, layout->jit.domain_info), layout->jit.sequence_points);
    // Later releases scramble the address, and earlier ones do not.
    uint32_t hash = (uint32_t)code->owner >> 3;
    address_t info = look_up_method(mono, table, code->owner, hash * HASH_MULTIPLIER);
    info = info ? info : look_up_method(mono, table, code->owner, hash);
    uint8_t header[MAX_POINTS_HEADER];
    size_t size = info ? target_read(mono->base.target, info, header, sizeof header) : 0;
    struct scanner scanner = {{header, size}, false};
    uint32_t word = scan_leb128(&scanner);
    address_t data =
        word & POINTS_FOLLOW ? info + size - scanner.rest.size : scan_fixed(&scanner, WORD_SIZE);
    return (struct points){{data, data + (word >> 2)}, word & POINTS_ARE_LONG};
}

static struct points aot_points(struct mono *mono, const struct code *code)
{
    address_t info = mono_find_aot_points(mono, code->record);
    uint8_t header[MAX_POINTS_HEADER];
    size_t size = info ? target_read(mono->base.target, info, header, sizeof header) : 0;
    struct scanner scanner = {{header, size}, false};
    bool is_long = scan_leb128(&scanner);
    uint32_t length = scan_leb128(&scanner);
    address_t data = info + size - scanner.rest.size;
    return (struct points){{data, data + length}, is_long};
}

static uint32_t scan_zigzag(struct scanner *scanner)
{
    uint32_t number = scan_leb128(scanner);
    return number >> 1 ^ -(number & 1);
}

// The prolog comes before the first point, and counts as the method's start.
static bool find_il_offset(struct mono *mono, struct points points, uint64_t native_offset,
                           uint32_t *found)
{
    uint64_t size = range_size(points.data);
    if (!size || size > MAX_POINTS_SIZE)
        return false;
    uint8_t *bytes = memory_new(size, 1);
    struct scanner scanner = {
        {bytes, size}, target_read(mono->base.target, points.data.start, bytes, size) < size};
    *found = 0;
    for (uint32_t il = 0, native = 0; scanner_has_more(&scanner);) {
        il += scan_zigzag(&scanner);
        native += scan_zigzag(&scanner);
        uint32_t flags = points.is_long ? scan_leb128(&scanner) : 0;
        for (uint32_t left = points.is_long ? scan_leb128(&scanner) : 0;
             left && !scanner.has_failed; left--)
            scan_leb128(&scanner);
        il = flags & POINT_IS_EXIT ? EXIT_IL_OFFSET : il;
        if (native > native_offset)
            break;
        if (il < EXIT_IL_OFFSET)
            *found = il;
    }
    free(bytes);
    return !scanner.has_failed;
}

struct source_place mono_locate_code(struct mono *mono, struct heap *heap, const struct code *code,
                                     address_t ip)
{
    if (code->kind == CODE_NATIVE)
        return decoder_locate_native(&mono->base, heap, ip);
    struct method_row method = mono_method_row_of(mono, code);
    if (!method.image || (code->kind == CODE_METHOD &&
                          peek(mono, code->owner, mono->layout.metadata.method.wrapper_type)))
        return (struct source_place){0};
    struct points points = code->domain ? jit_points(mono, code) : aot_points(mono, code);
    uint32_t il_offset;
    return find_il_offset(mono, points, ip - code->start, &il_offset)
               ? mono_locate_il(mono, heap, method.image, method.row, il_offset)
               : (struct source_place){0};
}
