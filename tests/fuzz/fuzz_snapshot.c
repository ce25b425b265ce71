// The input stands for the note of the real snapshot $FUZZ_CORE, which is then analysed.
#include "inspector/access/backend.h"
#include "inspector/decoder/detect/detect.h"
#include "inspector/snapshot/note.h"
#include "support/parallel.h"
#include "tests/fuzz/analyse.h"
#include "tests/fuzz/fuzz.h"

static struct target *snapshot;
static struct bytes input;

// It stands for the note of checksums too, which is then taken on trust.
static const uint8_t *input_as_note(const struct target *target, const char *owner, uint32_t type,
                                    size_t *size)
{
    (void)target, (void)owner, (void)type;
    *size = input.size;
    return input.data;
}

static bool trust_checksums(struct target *target, struct bytes note)
{
    (void)target, (void)note;
    return true;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    const char *path = getenv("FUZZ_CORE");
    REQUIRE(path);
    snapshot = target_open_core(path, NULL, NULL);
    REQUIRE(snapshot);
    static struct target_operations operations;
    operations = *snapshot->operations;
    operations.note = input_as_note;
    operations.use_checksums = trust_checksums;
    snapshot->operations = &operations;
    parallel_set_workers(1);
    return 0;
}

// Whatever is accepted can be saved again, and is then accepted too.
static void save_again(struct decoder *decoder)
{
    struct error error;
    struct inspection *inspection =
        inspection_take(decoder, &(struct plan){.parts = PART_ALL, .extent = EXTENT_WHOLE}, &error);
    REQUIRE(inspection);
    struct heap *heap = inspection->heap, *copy = heap_create(NULL);
    VECTOR_EACH(type, &heap->types)
        heap_describe_type(heap, *type);
    text_buffer note = {0};
    note_encode(heap, inspection->quality, &note);
    struct saved_heap saved;
    REQUIRE(note_decode((struct bytes){(uint8_t *)note.items, note.count}, &saved, &error));
    REQUIRE(note_decode_heap(&saved, copy, &error));
    REQUIRE(saved.types.count == heap->types.count && copy->roots.count == heap->roots.count &&
            copy->gaps.count == heap->gaps.count);
    heap_destroy(copy);
    saved_heap_free(&saved);
    vector_free(&note);
    inspection_destroy(inspection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = (struct bytes){data, size};
    struct error error;
    struct decoder *decoder = decoder_open(snapshot, &(struct symbols_options){0}, &error);
    REQUIRE(decoder || (error.cause[0] && error.kind != ERROR_UNREADABLE));
    if (decoder && analyse(decoder))
        save_again(decoder);
    decoder_close(decoder);
    return 0;
}
