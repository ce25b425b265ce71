// The input is a count, that many changes to the collections in the snapshot $FUZZ_CORE, and an
// expression. Every collection is then read, and the expression evaluated.
#include "inspector/access/core/core.h"
#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/expressions/expression.h"
#include "inspector/analysis/expressions/preview.h"
#include "inspector/decoder/detect/detect.h"
#include "support/parallel.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    MAX_CHANGES = 32,
    HEADER_SIZE = 16,
    // Damage may lead a collection through another's nodes, but through none of them twice.
    STEPS_PER_OBJECT = 20,
};

struct change {
    uint16_t object, word, kind, operand;
};

static struct heap_bytes *heap_bytes;
static uint8_t *file;
static object_list parts, owners;
static uint64_t most_steps;

static void note_object(void *context, struct walk *walk)
{
    for (struct object object; walk_next(walk, &object);) {
        const struct known_class *known =
            known_class_of(context, value_of_object(context, &object));
        most_steps += STEPS_PER_OBJECT * (1 + object_length(&object));
        if (known && known->kind != KNOWN_ENTRY && known->kind != KNOWN_TYPE)
            vector_push(&owners, object);
        if (object.size > HEADER_SIZE &&
            (known || text_matches("System.Collections.*", object.type->name)))
            vector_push(&parts, object);
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    const char *path = getenv("FUZZ_CORE");
    REQUIRE(path);
    int original = open(path, O_RDONLY), copy = memfd_create("snapshot", 0);
    while (sendfile(copy, original, NULL, 1 << 30) > 0)
        continue;
    file =
        mmap(NULL, (size_t)lseek(copy, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
    struct error error;
    struct target *target = open_core_descriptor(copy, &(struct target_options){0}, &error);
    REQUIRE(target && file != MAP_FAILED);
    parallel_set_workers(1);
    static struct inspection *inspection;
    struct decoder *decoder = decoder_open(target, &(struct symbols_options){0}, &error);
    REQUIRE(decoder);
    inspection =
        inspection_take(decoder, &(struct plan){.parts = PART_ALL, .extent = EXTENT_WHOLE}, &error);
    REQUIRE(inspection);
    heap_bytes = inspection->heap_bytes;
    struct values *values = values_create(heap_bytes);
    REQUIRE(walk_heap(heap_bytes, note_object, values, &error) && owners.count > 40);
    values_destroy(values);
    return 0;
}

// The same bytes that the reader sees, through a mapping that may be written to.
static uint8_t *word_at(uint16_t index, uint16_t word)
{
    const struct object *object = &parts.items[index % parts.count];
    uint64_t offset = HEADER_SIZE + word * sizeof(uint64_t) % (object->size - HEADER_SIZE);
    const uint8_t *bytes = target_view(heap_bytes->target, object->address + offset, 1);
    return file + (bytes - core_of(heap_bytes->target)->file.data);
}

static uint64_t changed(uint64_t word, struct change change)
{
    unsigned half = change.kind / 8 % 2 * 32;
    switch (change.kind % 8) {
    case 0:
        return word ^ UINT64_C(1) << change.operand % 64;
    case 1:
        return word + ((uint64_t)(int8_t)change.operand << half);
    case 2:
        return 0;
    case 3:
        return word | (uint64_t)INT32_MAX << half;
    case 4:
        return parts.items[change.operand % parts.count].address;
    case 5:
        return load_u64(word_at(change.object, change.operand));
    default: // a neighbour is often a node of the same collection, and makes a cycle
        return parts.items[(uint16_t)(change.object + (int8_t)change.operand % 8) % parts.count]
            .address;
    }
}

static bool preview_item(void *values, const struct item *item)
{
    text_buffer text = {0};
    if (item->index < 3) {
        preview_append_key(values, item->key, &text);
        preview_append(values, item->value, &text);
    }
    vector_free(&text);
    return true;
}

static void read_value(struct values *values, struct value value)
{
    text_buffer text = {0};
    struct view view = view_of(values, value, UINT64_MAX, &text);
    struct item item;
    if (view.kind == VIEW_COLLECTION) {
        collection_each(values, &view.collection, preview_item, values);
        collection_item(values, &view.collection, view.collection.count / 2, &item);
    }
    preview_append(values, value, &text);
    vector_free(&text);
}

static void read_expression(struct values *values, const char *source)
{
    struct expression expression = {0};
    struct evaluation result;
    struct error error = {0};
    if (!expression_parse(source, &expression, &error))
        REQUIRE(error.kind == ERROR_USAGE && error.cause[0]);
    else if (expression_evaluate(values, &expression, &result, &error))
        read_value(values, result.value);
    else
        REQUIRE(result.fault != FAULT_NONE && error.cause[0]);
    expression_free(&expression);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *places[MAX_CHANGES];
    uint64_t originals[MAX_CHANGES];
    if (!size--)
        return 0;
    size_t count = min_u64(size / sizeof(struct change), *data++ % MAX_CHANGES);
    for (size_t i = 0; i < count;
         i++, data += sizeof(struct change), size -= sizeof(struct change)) {
        struct change change;
        memcpy(&change, data, sizeof change);
        places[i] = word_at(change.object, change.word);
        originals[i] = load_u64(places[i]);
        uint64_t word = changed(originals[i], change);
        memcpy(places[i], &word, sizeof word);
    }
    struct values *values = values_create(heap_bytes);
    for (size_t i = 0; count && i < owners.count; i++) {
        values->steps = 0;
        read_value(values, value_at(values, owners.items[i].address));
        REQUIRE(values->steps < most_steps);
    }
    char *source = strndup((const char *)data, size);
    read_expression(values, source);
    free(source);
    values_destroy(values);
    while (count--)
        memcpy(places[count], &originals[count], sizeof originals[count]);
    return 0;
}
