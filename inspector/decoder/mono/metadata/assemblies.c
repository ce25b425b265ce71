#include "inspector/decoder/mono/metadata/assemblies.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "support/sort.h"

enum {
    KEY_TOKEN_LENGTH = 16,
    // ECMA-335, II.22 and II.23.1.15.
    TYPE_DEF_FLAGS = 0,
    GENERIC_PARAM_OWNER = 2,
    VISIBILITY_MASK = 7,
    PUBLIC = 1,
    NESTED_PUBLIC = 2,
};

// The class library is told by who signed it, because a bundled program keeps it in one folder
// with its own assemblies.
static bool is_signed_as_framework(struct mono *mono, address_t assembly)
{
    static const char *const TOKENS[] = {
        "b77a5c561934e089", "b03f5f7f11d50a3a", "31bf3856ad364e35", // ECMA and Microsoft
        "7cec85d7bea7798e", "cc7b13ffcd2ddd51",                     // portable and .NET Standard
        "0738eb9f132ed756", "84e04ff9cfb79065",                     // Mono and Xamarin
    };
    char token[KEY_TOKEN_LENGTH];
    reader_bytes(mono->base.reader, assembly + mono->layout.metadata.assembly.key_token.offset,
                 token, sizeof token);
    for (size_t i = 0; i < COUNT_OF(TOKENS); i++)
        if (memcmp(token, TOKENS[i], sizeof token) == 0)
            return true;
    return false;
}

// Unity signs none of its own, so they are told by their names.
static bool is_unitys(struct mono *mono, address_t image, address_t assembly)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    text_buffer text = {0};
    reader_string(mono->base.reader,
                  mono_image_is_trusted(mono, image) ? peek(mono, assembly, layout->assembly.name)
                                                     : peek(mono, image, layout->image.name),
                  MAX_NAME_LENGTH, &text);
    const char *name = basename(text_string(&text));
    bool is_engines = strcmp(name, "UnityEngine") == 0 || text_matches("UnityEngine.*", name) ||
                      text_matches("Unity.*", name);
    vector_free(&text);
    return is_engines;
}

bool mono_is_framework_image(struct mono *mono, address_t image)
{
    address_t assembly = peek(mono, image, mono->layout.metadata.image.assembly);
    return assembly && (is_signed_as_framework(mono, assembly) || is_unitys(mono, image, assembly));
}

static struct assembly describe_image(struct mono *mono, struct heap *heap, address_t image)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    const char *path = decoder_read_name(&mono->base, heap, peek(mono, image, layout->image.name));
    bool is_dynamic = peek(mono, image, layout->image.dynamic);
    return (struct assembly){
        .name = mono_image_name(mono, heap, image),
        // One that was loaded from bytes is called "data-0x...".
        .path = !is_dynamic && path && path[0] == '/' ? path : NULL,
        .is_dynamic = is_dynamic,
        .is_framework = mono_is_framework_image(mono, image),
    };
}

static bool list_assembly_nodes(struct mono *mono, address_t domain, address_list *nodes)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    return mono_read_chain(mono, peek(mono, domain, layout->domain.assemblies),
                           layout->domain.next_assembly, nodes);
}

static bool read_assemblies(struct mono *mono, struct heap *heap, address_t address,
                            struct app_domain *domain)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_list nodes = {0};
    bool is_whole = list_assembly_nodes(mono, address, &nodes) && nodes.count <= MAX_TYPES;
    domain->assembly_count = min_u64(nodes.count, MAX_TYPES);
    struct assembly *assemblies =
        arena_new(&heap->arena, domain->assembly_count, sizeof *assemblies);
    // Mono lists the newest first.
    for (uint32_t i = 0; i < domain->assembly_count; i++) {
        address_t assembly = peek(mono, nodes.items[nodes.count - 1 - i], layout->domain.assembly);
        assemblies[i] = describe_image(mono, heap, peek(mono, assembly, layout->image.of_assembly));
    }
    domain->assemblies = assemblies;
    vector_free(&nodes);
    return is_whole;
}

void mono_read_app_domains(struct mono *mono, struct heap *heap)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_list domains = {0};
    bool is_whole = mono_read_domains(mono, &domains);
    for (size_t i = 0; is_whole && i < domains.count; i++) {
        address_t address = domains.items[i];
        const char *name =
            decoder_read_name(&mono->base, heap, peek(mono, address, layout->domain.name));
        struct app_domain domain = {.id = peek(mono, address, layout->domain.id),
                                    .name = name ? name : ""};
        is_whole = read_assemblies(mono, heap, address, &domain);
        vector_push(&heap->domains, domain);
    }
    require_whole(heap, is_whole, "lists of assemblies");
    vector_free(&domains);
}

static const char *const *name_bases(struct mono *mono, struct heap *heap, address_t klass,
                                     uint32_t *count)
{
    address_list lineage = {0};
    mono_list_lineage(mono, klass, &lineage);
    require_whole(heap, lineage.count < MAX_CLASS_DEPTH, "list of a class's bases");
    *count = lineage.count ? lineage.count - 1 : 0;
    const char **bases = arena_new(&heap->arena, *count, sizeof *bases);
    for (uint32_t i = 0; i < *count; i++)
        bases[i] = mono_class_name(mono, heap, lineage.items[i + 1]);
    vector_free(&lineage);
    return bases;
}

void mono_read_ancestry(struct decoder *decoder, struct heap *heap, struct heap_type *type)
{
    struct mono *mono = mono_of(decoder);
    const struct mono_layout *layout = &mono->layout;
    address_t klass = peek(mono, type->key, layout->object.vtable.klass);
    type->assembly = describe_image(mono, heap, peek(mono, klass, layout->metadata.klass.image));
    type->domain =
        peek(mono, peek(mono, type->key, layout->object.vtable.domain), layout->metadata.domain.id);
    type->bases = name_bases(mono, heap, klass, &type->base_count);
}

struct class_lister {
    struct mono *mono;
    struct heap *heap;
    struct map seen; // classes
    struct name_set names;
    size_t rows_read;
};

static void add_class(struct class_lister *lister, const char *name, address_t klass)
{
    size_t known = lister->names.count;
    if (name_set_add(&lister->names, name) < known)
        return;
    struct loaded_class loaded = {.name = name};
    loaded.bases = name_bases(lister->mono, lister->heap, klass, &loaded.base_count);
    vector_push(&lister->heap->loaded_classes, loaded);
}

// The process may be running, so whatever is not plainly a class is passed over.
static void add_classes_in_use(struct class_lister *lister, address_t domain)
{
    struct mono *mono = lister->mono;
    const struct mono_layout *layout = &mono->layout;
    address_list vtables = {0};
    mono_list_vtables(mono, domain, &vtables);
    for (size_t i = 0; i < vtables.count && lister->seen.count < MAX_TYPES; i++) {
        address_t klass = peek(mono, vtables.items[i], layout->object.vtable.klass);
        if (map_add(&lister->seen, klass) && mono_is_class(mono, klass) &&
            mono_image_is_trusted(mono, peek(mono, klass, layout->metadata.klass.image)))
            add_class(lister, mono_class_name(mono, lister->heap, klass), klass);
    }
    vector_free(&vtables);
}

static void add_declared_classes(struct class_lister *lister)
{
    struct mono *mono = lister->mono;
    address_list images = mono_list_images(mono);
    VECTOR_EACH(image, &images) {
        if (mono_is_framework_image(mono, *image) || !mono_image_is_trusted(mono, *image))
            continue;
        // The first row stands for the module itself.
        uint32_t rows = mono_table(mono, *image, TABLE_TYPE_DEF).rows;
        for (uint32_t row = 1; row < rows && lister->rows_read++ < MAX_TYPES; row++)
            add_class(lister, mono_type_row_name(mono, lister->heap, *image, row), 0);
    }
    vector_free(&images);
}

static void add_defined_classes(struct mono *mono, struct heap *heap, address_t image)
{
    struct metadata_table types = mono_table(mono, image, TABLE_TYPE_DEF);
    struct metadata_table parameters = mono_table(mono, image, TABLE_GENERIC_PARAM);
    bool is_of_framework = mono_is_framework_image(mono, image);
    for (uint32_t row = 1; row < types.rows && heap->defined_classes.count < MAX_TYPES; row++) {
        // The lowest bit of an owner tells a method from a class.
        uint32_t owner = (row + 1) << 1;
        uint32_t arity = mono_table_count_up_to(mono, &parameters, GENERIC_PARAM_OWNER, owner) -
                         mono_table_count_up_to(mono, &parameters, GENERIC_PARAM_OWNER, owner - 1);
        uint32_t visibility = mono_table_cell(mono, &types, row, TYPE_DEF_FLAGS) & VISIBILITY_MASK;
        vector_push(&heap->defined_classes,
                    (struct defined_class){mono_type_row_name(mono, heap, image, row), arity,
                                           is_of_framework,
                                           visibility == PUBLIC || visibility == NESTED_PUBLIC});
    }
}

void mono_read_defined_classes(struct decoder *decoder, struct heap *heap)
{
    struct mono *mono = mono_of(decoder);
    address_list images = mono_list_images(mono);
    VECTOR_EACH(image, &images) {
        if (mono_image_is_trusted(mono, *image))
            add_defined_classes(mono, heap, *image);
        else
            heap->lacks_some_definitions = true;
    }
    vector_free(&images);
}

void mono_read_sync_calls(struct decoder *decoder, struct heap *heap)
{
    struct mono *mono = mono_of(decoder);
    address_list images = mono_list_images(mono);
    VECTOR_EACH(image, &images)
        if (!mono_is_framework_image(mono, *image) && mono_image_is_trusted(mono, *image))
            mono_add_sync_calls(mono, heap, *image);
    vector_free(&images);
}

void mono_read_loaded_classes(struct decoder *decoder, struct heap *heap)
{
    struct mono *mono = mono_of(decoder);
    struct class_lister lister = {.mono = mono, .heap = heap};
    address_list domains = {0};
    mono_read_domains(mono, &domains);
    addresses_sort_unique(&domains);
    VECTOR_EACH(domain, &domains)
        add_classes_in_use(&lister, *domain);
    add_declared_classes(&lister);
    require_whole(heap, lister.seen.count < MAX_TYPES && lister.rows_read <= MAX_TYPES,
                  "list of classes");
    vector_free(&domains);
    name_set_free(&lister.names);
    map_free(&lister.seen);
}

// A dead object may point at a structure that was freed with its app domain.
static bool is_type(struct mono *mono, address_t address)
{
    struct mono_type type = mono_read_type(mono, address);
    if (type.element == ELEMENT_CLASS || type.element == ELEMENT_STRUCT ||
        type.element == ELEMENT_VECTOR)
        return mono_is_class(mono, type.data);
    if (type.element == ELEMENT_GENERIC_INSTANCE)
        return mono_is_class(mono,
                             peek(mono, type.data, mono->layout.metadata.generic.container_class));
    return mono_builtin_type(type.element) || type.element == ELEMENT_POINTER ||
           type.element == ELEMENT_ARRAY || type.element == ELEMENT_CLASS_PARAMETER ||
           type.element == ELEMENT_METHOD_PARAMETER;
}

const char *mono_read_native_name(struct mono *mono, struct heap *heap, enum native_kind kind,
                                  address_t address)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (kind == NATIVE_METHOD)
        return mono_is_class(mono, peek(mono, address, layout->method.klass))
                   ? mono_method_name(mono, heap, address)
                   : NULL;
    if (kind == NATIVE_TYPE)
        return is_type(mono, address) ? mono_reflected_type_name(mono, heap, address) : NULL;
    address_t image = peek(mono, address, layout->image.of_assembly);
    if (image && peek(mono, image, layout->image.assembly) == address)
        return mono_image_name(mono, heap, image);
    address_t klass = peek(mono, address, layout->method.klass);
    return mono_is_class(mono, klass)
               ? mono_image_name(mono, heap, peek(mono, klass, layout->klass.image))
               : NULL;
}
