// Mono compiles a wrapper for a P/Invoke method when it is first needed, so its table of compiled
// code tells which are in use.
#include "inspector/decoder/mono/stacks/imports.h"

#include "inspector/decoder/mono/metadata/assemblies.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "inspector/decoder/mono/stacks/code.h"

enum {
    MOST_CHUNKS = 1 << 15, // of all tables together
    MOST_IMAGES = 256,
    MOST_IMPORTS = 1 << 12,
};

struct lister {
    struct name_set names;
    struct map image_kinds; // by image: 1 if it is passed over, 2 if it is the program's own
    address_list images;    // the latter
};

static bool is_users(struct mono *mono, struct lister *lister, address_t image)
{
    uint64_t *verdict = map_at(&lister->image_kinds, image);
    if (*verdict)
        return *verdict == 2;
    *verdict = 1 + (!peek(mono, image, mono->layout.metadata.image.dynamic) &&
                    !mono_is_framework_image(mono, image) && mono_image_is_trusted(mono, image));
    if (*verdict == 2 && lister->images.count < MOST_IMAGES)
        vector_push(&lister->images, image);
    return *verdict == 2;
}

static void add_if_import(struct mono *mono, struct heap *heap, address_t info,
                          struct lister *lister)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct code code;
    if (!mono_identify_jit_info(mono, info, &code))
        return;
    address_t method = code.owner;
    address_t image = peek(mono, peek(mono, method, layout->method.klass), layout->klass.image);
    // The first of the wrappers is managed-to-native.
    if (!is_users(mono, lister, image) ||
        (int64_t)peek(mono, method, layout->method.wrapper_type) != layout->method.wrappers[0].type)
        return;
    const char *name = mono_method_name(mono, heap, method), *label_end = strstr(name, ") ");
    name = label_end ? label_end + 2 : name;
    if (name_set_add(&lister->names, name) == heap->native.imports.count)
        vector_push(&heap->native.imports, name);
}

void mono_read_imports(struct mono *mono, struct heap *heap)
{
    const struct code_layout *layout = &mono->layout.code;
    struct code_tables tables = {0};
    struct lister lister = {0};
    size_t chunks_read = 0;
    mono_list_jit_tables(mono, &tables);
    VECTOR_EACH(table, &tables.jit_tables) {
        uint32_t chunks = peek(mono, *table, layout->jit.chunk_count);
        for (uint32_t i = 0; i < chunks && chunks_read++ < MOST_CHUNKS; i++) {
            address_t chunk = peek_word(mono, array_element(*table, layout->jit.chunks, i));
            uint32_t count = min_u64(peek(mono, chunk, layout->jit.element_count),
                                     array_length(layout->jit.elements));
            for (uint32_t k = 0; k < count && lister.names.count < MOST_IMPORTS; k++)
                add_if_import(mono, heap,
                              peek_word(mono, array_element(chunk, layout->jit.elements, k)),
                              &lister);
        }
    }
    VECTOR_EACH(image, &lister.images)
        mono_add_unpaired_calls(mono, heap, *image);
    name_set_free(&lister.names);
    map_free(&lister.image_kinds);
    vector_free(&lister.images);
    mono_code_tables_free(&tables);
}
