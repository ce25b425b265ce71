// The program's own assemblies: which one declares a thing, and which others each refers to.
#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/assemblies.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"

enum {
    ASSEMBLY_REF_NAME = 6, // ECMA-335, II.22.5
    MAX_REFERENCES_OF_ASSEMBLY = 4096,
};

address_list mono_list_images(struct mono *mono)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_list domains = {0}, images = {0};
    struct map seen = {0};
    mono_read_domains(mono, &domains);
    VECTOR_EACH(domain, &domains) {
        address_list nodes = {0};
        if (map_add(&seen, *domain))
            mono_read_chain(mono, peek(mono, *domain, layout->domain.assemblies),
                            layout->domain.next_assembly, &nodes);
        // Mono lists the newest first.
        for (size_t i = nodes.count; i-- > 0;) {
            address_t assembly = peek(mono, nodes.items[i], layout->domain.assembly);
            address_t image = peek(mono, assembly, layout->image.of_assembly);
            if (map_add(&seen, image) && !peek(mono, image, layout->image.dynamic))
                vector_push(&images, image);
        }
        vector_free(&nodes);
    }
    map_free(&seen);
    vector_free(&domains);
    return images;
}

// An assembly's name lies in its file. If that is gone, the file's own name is the next best.
const char *mono_image_name(struct mono *mono, struct heap *heap, address_t image)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t assembly = peek(mono, image, layout->image.assembly);
    const char *name =
        assembly && mono_image_is_trusted(mono, image)
            ? decoder_read_name(&mono->base, heap, peek(mono, assembly, layout->assembly.name))
            : NULL;
    if (name)
        return name;
    const char *path = decoder_read_name(&mono->base, heap, peek(mono, image, layout->image.name));
    const char *file = basename(path ? path : "?"), *dot = strrchr(file, '.');
    return arena_format(&heap->arena, "%.*s", (int)(dot ? (size_t)(dot - file) : strlen(file)),
                        file);
}

const char *mono_program_assembly_of(struct mono *mono, struct heap *heap, address_t klass)
{
    address_t image = peek(mono, klass, mono->layout.metadata.klass.image);
    return mono_is_framework_image(mono, image) ? NULL : mono_image_name(mono, heap, image);
}

static void add_assembly(struct mono *mono, struct heap *heap, address_t image, size_t *rows_read)
{
    struct program_assembly assembly = {.name = mono_image_name(mono, heap, image)};
    struct metadata_table table = mono_table(mono, image, TABLE_ASSEMBLY_REF);
    uint32_t rows = mono_image_is_trusted(mono, image) && *rows_read < MAX_TYPES
                        ? min_u64(table.rows, MAX_REFERENCES_OF_ASSEMBLY)
                        : 0;
    const char **references = arena_new(&heap->arena, rows, sizeof *references);
    for (uint32_t row = 0; row < rows; row++) {
        const char *name = decoder_read_name(
            &mono->base, heap, mono_table_string(mono, image, &table, row, ASSEMBLY_REF_NAME));
        if (name)
            references[assembly.reference_count++] = name;
    }
    *rows_read += rows;
    assembly.references = references;
    vector_push(&heap->program_assemblies, assembly);
}

void mono_read_program_assemblies(struct decoder *decoder, struct heap *heap)
{
    struct mono *mono = mono_of(decoder);
    address_list images = mono_list_images(mono);
    size_t rows_read = 0;
    VECTOR_EACH(image, &images)
        if (!mono_is_framework_image(mono, *image))
            add_assembly(mono, heap, *image, &rows_read);
    vector_free(&images);
}
