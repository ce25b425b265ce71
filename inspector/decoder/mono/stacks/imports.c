// Mono compiles a wrapper for a P/Invoke method when it is first needed, so its table of compiled
// code tells which are in use.
#include "inspector/decoder/mono/stacks/imports.h"

#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/assemblies.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "inspector/decoder/mono/stacks/code.h"

enum {
    MOST_CHUNKS = 1 << 15, // of all tables together
    MOST_IMPORTS = 1 << 12,
};

static void add_if_import(struct mono *mono, struct heap *heap, address_t info,
                          struct name_set *names)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t method = peek(mono, info, mono->layout.code.jit.method);
    struct code code;
    // The first of the wrappers is managed-to-native.
    if ((int64_t)peek(mono, method, layout->method.wrapper_type) !=
            layout->method.wrappers[0].type ||
        !mono_identify_jit_info(mono, info, &code))
        return;
    address_t image = peek(mono, peek(mono, method, layout->method.klass), layout->klass.image);
    if (mono_is_framework_image(mono, image) || !mono_image_is_trusted(mono, image))
        return;
    const char *name = mono_method_name(mono, heap, method), *label_end = strstr(name, ") ");
    name = label_end ? label_end + 2 : name;
    if (name_set_add(names, name) == heap->native.imports.count)
        vector_push(&heap->native.imports, name);
}

void mono_read_imports(struct mono *mono, struct heap *heap)
{
    const struct code_layout *layout = &mono->layout.code;
    struct code_tables tables = {0};
    struct name_set names = {0};
    size_t chunks_read = 0;
    mono_list_jit_tables(mono, &tables);
    VECTOR_EACH(table, &tables.jit_tables) {
        uint32_t chunks = peek(mono, *table, layout->jit.chunk_count);
        for (uint32_t i = 0; i < chunks && chunks_read++ < MOST_CHUNKS; i++) {
            address_t chunk = peek_word(mono, array_element(*table, layout->jit.chunks, i));
            uint32_t count = min_u64(peek(mono, chunk, layout->jit.element_count),
                                     array_length(layout->jit.elements));
            for (uint32_t k = 0; k < count && names.count < MOST_IMPORTS; k++)
                add_if_import(mono, heap,
                              peek_word(mono, array_element(chunk, layout->jit.elements, k)),
                              &names);
        }
    }
    name_set_free(&names);
    mono_code_tables_free(&tables);
}
