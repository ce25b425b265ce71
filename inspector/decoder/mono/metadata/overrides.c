
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/names.h"

// ECMA-335, II.22.26 and II.23.1.10.
enum {
    METHOD_DEF_FLAGS = 2,
    METHOD_DEF_SIGNATURE = 4,
    METHOD_VIRTUAL = 0x40,
    METHOD_NEW_SLOT = 0x100,
};

struct search {
    struct mono *mono;
    struct heap *heap;
    address_t method, declarer;
    bool is_of_interface; // the declarer is no base class of the receiver
};

// Negative if Mono has given it none. An instance of a generic method may not have copied it yet.
static int16_t slot_of(struct mono *mono, address_t method)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    if ((int16_t)peek(mono, method, layout->method.slot) < 0 &&
        peek(mono, method, layout->method.is_inflated))
        method = peek(mono, method, layout->method.declaring);
    return (int16_t)peek(mono, method, layout->method.slot);
}

// Where the slots of an interface start among those of `klass`; negative if they are not there.
static int64_t first_slot_of(struct mono *mono, address_t klass, address_t declarer)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t interfaces = peek(mono, klass, layout->klass.interfaces);
    address_t offsets = peek(mono, klass, layout->klass.interface_offsets);
    int64_t variant_offset = -1;
    unsigned variants = 0;
    for (uint64_t i = 0, count = peek(mono, klass, layout->klass.interface_count); i < count; i++) {
        address_t each = peek_word(mono, interfaces + i * WORD_SIZE);
        int64_t offset = (int64_t)reader_unsigned(mono->base.reader, offsets + i * 2, 2);
        if (each == declarer)
            return offset;
        // An IHandler<object> also serves as an IHandler<string>.
        if (mono_class_definition(mono, each) == mono_class_definition(mono, declarer)) {
            variant_offset = offset;
            variants++;
        }
    }
    return variants == 1 ? variant_offset : -1;
}

static const char *name_in_slot(const struct search *search, address_t klass, address_t methods)
{
    struct mono *mono = search->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    int64_t first = search->is_of_interface ? first_slot_of(mono, klass, search->declarer) : 0;
    int64_t slot = slot_of(mono, search->method);
    if (first < 0 || slot < 0 ||
        first + slot >= (int64_t)peek(mono, klass, layout->klass.vtable_size))
        return NULL;
    address_t override = peek_word(mono, methods + (first + slot) * WORD_SIZE);
    address_t owner = peek(mono, override, layout->method.klass);
    if (!mono_is_class(mono, owner))
        return NULL;
    if (!mono_image_is_trusted(mono, peek(mono, owner, layout->klass.image)))
        return mono_method_name(mono, search->heap, override);
    return mono_method_name_in(mono, search->heap, owner, peek(mono, override, layout->method.name),
                               search->method);
}

// The calling convention and the number of parameters. The rest differs between assemblies.
static uint64_t signature_start(struct mono *mono, address_t image, uint32_t row)
{
    struct metadata_table methods = mono_table(mono, image, TABLE_METHOD_DEF);
    return reader_unsigned(mono->base.reader,
                           mono_table_blob(mono, image, &methods, row, METHOD_DEF_SIGNATURE).start,
                           2);
}

// What `klass` itself declares under the method's name, or as "Namespace.IFace.name"; or NULL.
static const char *name_in_assembly(const struct search *search, address_t klass)
{
    struct mono *mono = search->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t image = peek(mono, klass, layout->klass.image), found = 0;
    if (peek(mono, image, layout->image.dynamic) || !mono_trust_image(mono, search->heap, image))
        return NULL;
    struct metadata_table types = mono_table(mono, image, TABLE_TYPE_DEF);
    struct metadata_table methods = mono_table(mono, image, TABLE_METHOD_DEF);
    uint32_t type = (peek(mono, klass, layout->klass.type_token) & TOKEN_ROW_MASK) - 1;
    uint32_t row = mono_table_cell(mono, &types, type, TYPE_DEF_FIRST_METHOD) - 1;
    uint32_t next = mono_table_cell(mono, &types, type + 1, TYPE_DEF_FIRST_METHOD) - 1;
    uint64_t end = min_u64(min_u64(next, methods.rows), (uint64_t)row + MAX_FIELDS);
    uint64_t signature =
        signature_start(mono, peek(mono, search->declarer, layout->klass.image),
                        (peek(mono, search->method, layout->method.token) & TOKEN_ROW_MASK) - 1);
    text_buffer wanted = {0}, name = {0};
    reader_string(mono->base.reader, peek(mono, search->method, layout->method.name),
                  MAX_NAME_LENGTH, &wanted);
    for (; row < end; row++) {
        uint32_t flags = mono_table_cell(mono, &methods, row, METHOD_DEF_FLAGS);
        if (!(flags & METHOD_VIRTUAL) || (flags & METHOD_NEW_SLOT && !search->is_of_interface) ||
            signature_start(mono, image, row) != signature)
            continue;
        address_t address = mono_table_string(mono, image, &methods, row, METHOD_DEF_NAME);
        name.count = 0;
        reader_string(mono->base.reader, address, MAX_NAME_LENGTH, &name);
        const char *dot = strrchr(text_string(&name), '.');
        if (strcmp(dot ? dot + 1 : text_string(&name), text_string(&wanted)) == 0 &&
            (dot || !found))
            found = address;
    }
    vector_free(&wanted);
    vector_free(&name);
    return found ? mono_method_name_in(mono, search->heap, klass, found, search->method) : NULL;
}

// Mono fills in a class's methods by slot only when it needs them, which for a generic or
// precompiled class may be never.
const char *mono_override_name(struct decoder *decoder, struct heap *heap, address_t method,
                               address_t vtable)
{
    struct mono *mono = mono_of(decoder);
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct search search = {mono, heap, method, peek(mono, method, layout->method.klass), true};
    if (!mono_is_class(mono, search.declarer) ||
        !(peek(mono, method, layout->method.flags) & METHOD_VIRTUAL))
        return NULL;
    address_list lineage = {0};
    mono_list_lineage(mono, peek(mono, vtable, mono->layout.object.vtable.klass), &lineage);
    VECTOR_EACH(level, &lineage)
        search.is_of_interface &= *level != search.declarer;
    const char *name = NULL;
    for (size_t i = 0; !name && i < lineage.count && lineage.items[i] != search.declarer; i++) {
        address_t methods = peek(mono, lineage.items[i], layout->klass.methods_by_slot);
        name = methods ? name_in_slot(&search, lineage.items[i], methods) : NULL;
        if (!name)
            name = name_in_assembly(&search, lineage.items[i]);
    }
    vector_free(&lineage);
    return name;
}
