// App domains, and the vtables, statics and pools that they list.
#include "inspector/decoder/mono/layout/derived/topics.h"

#include "inspector/decoder/mono/metadata/statics.h"

enum {
    SAMPLED_VTABLES = 128,
    MIN_VTABLES = 8, // the runtime makes more before it runs anything
    OBJECT_METHODS = 4,
    STATIC_CHUNKS = 8,
    FIRST_CHUNK_SIZE = 1024, // each is four times the one before
    POOL_SIZE = 8,           // where a block of a pool has its size
    POOL_ROOM_END = 24,      // in the first
    MAX_POOL_BLOCK_SIZE = 1 << 26,
    MAX_POOL_BLOCKS = 1 << 16,
    IMAGE_SET_SPAN = 512,
};

#define LAYOUT (evidence->layout->metadata)
#define OBJECTS (evidence->layout->object)
#define FINDS_DOMAIN                                                                               \
    EITHER(EXPORTED("mono_domain_get_by_id"), CALLED(EXPORTED("mono_domain_get_by_id")))

static bool is_first(struct evidence *evidence)
{
    return !PEEK(evidence->domain, LAYOUT.domain.id);
}

static bool is_loaded(struct evidence *evidence)
{
    return (int64_t)PEEK(evidence->domain, LAYOUT.domain.state) == LAYOUT.domain.created_state;
}

static bool has_name(struct evidence *evidence)
{
    return evidence_is_text(evidence, PEEK(evidence->domain, LAYOUT.domain.name), "*");
}

static bool lists_root_first(struct evidence *evidence)
{
    address_t list = peek_variable(evidence->mono, LAYOUT.domain.list);
    return evidence_is_pointer(evidence, list) && PEEK_WORD(list) == evidence->domain;
}

static bool is_size_of_list(struct evidence *evidence)
{
    return is_power(peek_variable(evidence->mono, LAYOUT.domain.count));
}

static bool lists_corlib(struct evidence *evidence)
{
    address_t first = PEEK(evidence->domain, LAYOUT.domain.assemblies);
    address_t corlib = PEEK(evidence->corlib, LAYOUT.image.assembly);
    bool has_corlib = false;
    unsigned count = 0;
    for (address_t node = first; node; node = PEEK(node, LAYOUT.domain.next_assembly)) {
        address_t assembly =
            evidence_is_pointer(evidence, node) ? PEEK(node, LAYOUT.domain.assembly) : 0;
        if (!evidence_is_pointer(evidence, assembly) || ++count > MAX_POOL_BLOCKS ||
            !evidence_is_pointer(evidence, PEEK(assembly, LAYOUT.image.of_assembly)))
            return false;
        has_corlib |= assembly == corlib;
    }
    return has_corlib;
}

static bool lists_vtables(struct evidence *evidence)
{
    const struct container_layout *containers = &evidence->layout->container;
    address_t owner = mono_domain_memory(evidence->mono, evidence->domain);
    address_t array = PEEK(owner, LAYOUT.domain.vtables);
    if (!evidence_is_pointer(evidence, array) ||
        PEEK(array, containers->pointer_array.len) - MIN_VTABLES > MAX_TYPES)
        return false;
    address_t first = PEEK(array, containers->pointer_array.pdata);
    if (!evidence_is_pointer(evidence, first))
        return false;
    for (uint64_t i = 0; i < MIN_VTABLES; i++) {
        address_t vtable = PEEK_WORD(first + i * WORD_SIZE);
        if (!evidence_is_pointer(evidence, vtable) ||
            PEEK(vtable, OBJECTS.vtable.domain) != evidence->domain ||
            PEEK(PEEK(vtable, OBJECTS.vtable.klass), LAYOUT.klass.image) != evidence->corlib)
            return false;
    }
    return true;
}

// A memory manager starts with its domain.
static bool manages_vtables(struct evidence *evidence)
{
    address_t manager = PEEK(evidence->domain, LAYOUT.domain.memory_manager);
    return evidence_is_pointer(evidence, manager) && PEEK_WORD(manager) == evidence->domain &&
           SEARCH("", LAYOUT.domain.vtables, lists_vtables, .span = CLASS_SPAN,
                  .takes_first = true);
}

static bool derive_vtable_list(struct evidence *evidence)
{
    static const char NAME[] = "MonoDomain.class_vtable_array";
    LAYOUT.domain.memory_manager = (struct member){.size = WORD_SIZE};
    return SEARCH(NAME, LAYOUT.domain.memory_manager, manages_vtables, .span = DOMAIN_SPAN,
                  .takes_first = true) ||
           (LAYOUT.domain.memory_manager = (struct member){0},
            SEARCH(NAME, LAYOUT.domain.vtables, lists_vtables, .span = DOMAIN_SPAN,
                   .takes_first = true));
}

static void take_samples(struct evidence *evidence)
{
    struct mono *mono = evidence->mono;
    evidence->vtables.count = evidence->classes.count = 0;
    mono_list_vtables(mono, evidence->domain, &evidence->vtables);
    evidence->vtables.count = min_u64(evidence->vtables.count, SAMPLED_VTABLES);
    VECTOR_EACH(vtable, &evidence->vtables) {
        address_t klass = PEEK(*vtable, OBJECTS.vtable.klass);
        if (PEEK(klass, LAYOUT.klass.image) == evidence->corlib &&
            mono_read_type(mono, mono_type_of_class(mono, klass)).data == klass)
            vector_push(&evidence->classes, klass);
    }
}

bool derive_domains(struct evidence *evidence)
{
    LAYOUT.domain.count.shape = (struct member){.size = sizeof(uint16_t), .exists = true};
    if (!(DERIVE("MonoDomain.domain_id", LAYOUT.domain.id, is_first, "mono_domain_get_id") &&
          DERIVE("MonoDomain.state", LAYOUT.domain.state, is_loaded, "mono_domain_is_unloading",
                 .kind = ACCESSOR_TEST) &&
          DERIVE("MonoDomain.friendly_name", LAYOUT.domain.name, has_name,
                 "mono_domain_get_friendly_name") &&
          derive_variable(evidence, "appdomains_list", &LAYOUT.domain.list, LOADED(8, FINDS_DOMAIN),
                          lists_root_first) &&
          derive_variable(evidence, "appdomain_list_size", &LAYOUT.domain.count,
                          LOADED(2, FINDS_DOMAIN), is_size_of_list) &&
          SEARCH("MonoDomain.domain_assemblies", LAYOUT.domain.assemblies, lists_corlib,
                 .span = DOMAIN_SPAN, .takes_first = true) &&
          DERIVE("MonoVTable.klass", OBJECTS.vtable.klass, NULL, "mono_vtable_class") &&
          DERIVE("MonoVTable.domain", OBJECTS.vtable.domain, NULL, "mono_vtable_domain") &&
          derive_vtable_list(evidence)))
        return false;
    take_samples(evidence);
    return true;
}

static bool repeat_ranks(struct evidence *evidence)
{
    bool has_array = false, has_initialized = false;
    VECTOR_EACH(vtable, &evidence->vtables) {
        uint64_t rank = PEEK(PEEK(*vtable, OBJECTS.vtable.klass), LAYOUT.klass.rank);
        if (PEEK(*vtable, OBJECTS.vtable.rank) != rank ||
            PEEK(*vtable, OBJECTS.vtable.initialized) > 1)
            return false;
        has_array |= rank;
        has_initialized |= PEEK(*vtable, OBJECTS.vtable.initialized);
    }
    return has_array && has_initialized;
}

static uint64_t static_size(struct evidence *evidence, address_t vtable)
{
    address_t klass = PEEK(vtable, OBJECTS.vtable.klass);
    return PEEK(klass, LAYOUT.klass.rank) ? 0 : PEEK(klass, LAYOUT.klass.static_size);
}

static bool tell_statics(struct evidence *evidence)
{
    VECTOR_EACH(vtable, &evidence->vtables)
        if (PEEK(*vtable, OBJECTS.vtable.has_static_fields) != !!static_size(evidence, *vtable))
            return false;
    return true;
}

static bool count_slots(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->classes) {
        address_t parent = PEEK(*klass, LAYOUT.klass.parent);
        if (parent &&
            PEEK(*klass, LAYOUT.klass.vtable_size) < PEEK(parent, LAYOUT.klass.vtable_size))
            return false;
    }
    return PEEK(evidence->known[CLASS_OBJECT], LAYOUT.klass.vtable_size) == OBJECT_METHODS &&
           PEEK(evidence->known[CLASS_STRING], LAYOUT.klass.vtable_size) > OBJECT_METHODS;
}

// The runtime itself stores it, as it starts.
static bool reach_empty_string(struct evidence *evidence)
{
    address_t string = evidence->known[CLASS_STRING];
    address_t field = evidence_field_named(evidence, string, "Empty");
    VECTOR_EACH(vtable, &evidence->vtables) {
        if (!field || PEEK(*vtable, OBJECTS.vtable.klass) != string)
            continue;
        address_t block = mono_static_block(evidence->mono, *vtable);
        address_t empty = evidence_is_pointer(evidence, block)
                              ? PEEK_WORD(block + PEEK(field, LAYOUT.field.offset))
                              : 0;
        return evidence_is_pointer(evidence, empty) && PEEK_WORD(empty) == *vtable &&
               !PEEK(empty, OBJECTS.string_length);
    }
    return false;
}

static bool has_bounds_before_length(struct evidence *evidence)
{
    return OBJECTS.array_bounds.offset == OBJECTS.header_size &&
           OBJECTS.array_length.offset == OBJECTS.header_size + WORD_SIZE;
}

bool derive_statics(struct evidence *evidence)
{
    OBJECTS.vtable.initialized.offset = OBJECTS.vtable.rank.offset + 1;
    return DERIVE("MonoString.length", OBJECTS.string_length, NULL, "mono_string_length") &&
           DERIVE("MonoString.chars", OBJECTS.string_chars, NULL, "mono_string_chars",
                  .kind = ACCESSOR_ADDRESS) &&
           DERIVE("MonoArray.max_length", OBJECTS.array_length, has_bounds_before_length,
                  "mono_array_length") &&
           DERIVE("MonoArray.vector", OBJECTS.array_data, NULL, "mono_array_addr_with_size",
                  .kind = ACCESSOR_ADDRESS) &&
           SEARCH("MonoVTable.rank", OBJECTS.vtable.rank, repeat_ranks, .span = SMALL_SPAN / 2,
                  .companions = {&OBJECTS.vtable.initialized}) &&
           DERIVE("MonoClass.class_size", LAYOUT.klass.static_size, NULL, "mono_class_data_size") &&
           SEARCH("MonoVTable.has_static_fields", OBJECTS.vtable.has_static_fields, tell_statics,
                  .span = SMALL_SPAN / 2) &&
           SEARCH("MonoClass.vtable_size", LAYOUT.klass.vtable_size, count_slots,
                  .span = LAYOUT.klass.first_field.offset) &&
           SEARCH("MonoVTable.vtable", OBJECTS.vtable.slots, reach_empty_string,
                  .span = SMALL_SPAN);
}

// Thread and context statics have the offset -1.
static bool is_special(struct evidence *evidence, address_t field)
{
    return (int64_t)PEEK(field, LAYOUT.field.offset) == -1;
}

static bool places_special_fields(struct evidence *evidence)
{
    const struct hash_layout *hash = &evidence->layout->container.glib_hash;
    address_list entries = evidence_hash_entries(
        evidence, PEEK(evidence->domain, LAYOUT.domain.special_static_fields));
    bool is_sound = entries.count;
    for (size_t i = 0; is_sound && i < entries.count; i++) {
        address_t field = PEEK(entries.items[i], hash->key);
        uint64_t packed = PEEK(entries.items[i], hash->value), chunk = packed & PACKED_CHUNK_MASK;
        is_sound = evidence_is_pointer(evidence, field) && is_special(evidence, field) &&
                   mono_is_class(evidence->mono, PEEK(field, LAYOUT.field.parent)) &&
                   chunk < STATIC_CHUNKS &&
                   (packed >> PACKED_OFFSET_SHIFT & PACKED_OFFSET_MASK) < (uint64_t)FIRST_CHUNK_SIZE
                                                                              << 2 * chunk;
    }
    vector_free(&entries);
    return is_sound;
}

// The first chunk starts with the table of chunks.
static bool have_chunks(struct evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(evidence->threads); i++) {
        address_t chunks =
            PEEK(evidence->threads[i].object, evidence->layout->thread.internal.static_data);
        if (chunks && (chunks == evidence->threads[i].pthread || PEEK_WORD(chunks) != chunks))
            return false;
    }
    return true;
}

static bool has_special_fields(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->classes) {
        address_t field = PEEK(*klass, LAYOUT.klass.fields);
        for (uint64_t left = min_u64(PEEK(*klass, LAYOUT.klass.field_count), MAX_FIELDS);
             field && left; left--, field += LAYOUT.field.size)
            if (is_special(evidence, field))
                return true;
    }
    return false;
}

bool derive_thread_statics(struct evidence *evidence)
{
    static const char NAME[] = "InternalThread.static_data";
    address_t thread = PEEK(PEEK_WORD(evidence->threads[0].object), OBJECTS.vtable.klass);
    if (!derive_field(evidence, NAME, &evidence->layout->thread.internal.static_data, thread,
                      "static_data") ||
        !CONFIRM(NAME, have_chunks))
        return false;
    if (SEARCH("MonoDomain.special_static_fields", LAYOUT.domain.special_static_fields,
               places_special_fields, .span = DOMAIN_SPAN, .takes_first = true))
        return true;
    LAYOUT.domain.special_static_fields.exists = false;
    return !has_special_fields(evidence) && evidence_too_early(evidence);
}

void forget_thread_statics(struct mono_layout *layout)
{
    layout->metadata.domain.special_static_fields.exists = false;
    layout->thread.internal.static_data.exists = false;
}

// A pool's free room ends where one of its blocks does.
static bool pool_holds(struct evidence *evidence, address_t block, address_t wanted)
{
    address_t room_end =
        evidence_is_pointer(evidence, block) ? PEEK_WORD(block + POOL_ROOM_END) : 0;
    bool has_wanted = false, has_room = false;
    for (unsigned i = 0; i < MAX_POOL_BLOCKS && evidence_is_pointer(evidence, block); i++) {
        uint32_t size = PEEK_WORD(block + POOL_SIZE);
        has_wanted |= wanted - block < size;
        has_room |= block + size == room_end;
        if (!size || size > MAX_POOL_BLOCK_SIZE || (has_wanted && has_room))
            break;
        block = PEEK(block, LAYOUT.pool.next);
    }
    return has_wanted && has_room;
}

static bool holds_vtables(struct evidence *evidence)
{
    address_t owner = mono_domain_memory(evidence->mono, evidence->domain);
    return pool_holds(evidence, PEEK(owner, LAYOUT.pool.of_domain), evidence->vtables.items[0]);
}

static bool holds_classes(struct evidence *evidence)
{
    return pool_holds(evidence, PEEK(evidence->corlib, LAYOUT.pool.of_image),
                      evidence->known[CLASS_OBJECT]);
}

// The oldest generic instance is made of the class library alone, whose set is listed there.
static bool holds_generics(struct evidence *evidence)
{
    address_t node = PEEK(evidence->corlib, LAYOUT.pool.image_sets);
    for (unsigned i = 0; i < MAX_POOL_BLOCKS && evidence_is_pointer(evidence, node); i++) {
        address_t set = PEEK(node, LAYOUT.domain.assembly);
        if (!evidence_is_pointer(evidence, set))
            return false;
        if (pool_holds(evidence, PEEK(set, LAYOUT.pool.of_image_set), evidence->generics.items[0]))
            return true;
        node = PEEK(node, LAYOUT.domain.next_assembly);
    }
    return false;
}

// A set starts with the number of its images, and then their list.
static bool lists_image_sets(struct evidence *evidence)
{
    address_t node = PEEK(evidence->corlib, LAYOUT.pool.image_sets);
    address_t set = evidence_is_pointer(evidence, node) ? PEEK(node, LAYOUT.domain.assembly) : 0;
    return evidence_is_pointer(evidence, set) && PEEK_WORD(set) - 1 < SAMPLE_SIZE &&
           SEARCH("", LAYOUT.pool.of_image_set, holds_generics, .span = IMAGE_SET_SPAN,
                  .takes_first = true);
}

bool derive_pools(struct evidence *evidence)
{
    if (!SEARCH("MonoDomain.mp", LAYOUT.pool.of_domain, holds_vtables, .span = SMALL_SPAN,
                .takes_first = true) ||
        !SEARCH("MonoImage.mempool", LAYOUT.pool.of_image, holds_classes,
                .span = LAYOUT.image.tables.offset))
        return false;
    LAYOUT.pool.image_sets.exists = false;
    return evidence->generics.count
               ? SEARCH("MonoImage.image_sets", LAYOUT.pool.image_sets, lists_image_sets,
                        .span = LARGE_SPAN, .takes_first = true)
               : evidence_too_early(evidence);
}

void forget_pools(struct mono_layout *layout)
{
    layout->metadata.pool.of_domain.exists = layout->metadata.pool.of_image.exists = false;
    layout->metadata.pool.image_sets.exists = false;
}
