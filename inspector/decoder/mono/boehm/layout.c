#include "inspector/decoder/mono/boehm/layout.h"

#include "inspector/decoder/mono/boehm/internal.h"
#include "symbols/code/image.h"
#include "symbols/code/instruction.h"

enum {
    MOST_INSTRUCTIONS = 48, // of those that are looked at in one function
    OPCODE_LOAD = 0x8b,
    OPCODE_LEA = 0x8d,
    OPCODE_RETURN = 0xc3,
    OPCODE_LOAD_UNSIGNED_BYTE = TWO_BYTE_OPCODE + 0xb6,
    OPCODE_LOAD_SIGNED_BYTE = TWO_BYTE_OPCODE + 0xbe,
};

// An instruction that has a memory operand.
struct access {
    uint16_t opcode;
    int32_t displacement;
    address_t target; // in the file, if the operand is relative to the instruction; otherwise 0
};

struct accesses {
    struct access items[MOST_INSTRUCTIONS];
    size_t count;
};

// Up to the function's first return. `at` is the file's own address.
static struct accesses list_accesses(const struct file_image *image, address_t at)
{
    struct accesses accesses = {0};
    struct instruction instruction = {0};
    for (unsigned i = 0; i < MOST_INSTRUCTIONS && instruction.opcode != OPCODE_RETURN; i++) {
        const uint8_t *code = section_bytes(&image->text, at, 1);
        if (!code || !instruction_decode(code, image->text.range.end - at, &instruction))
            break;
        at += instruction.length;
        if (instruction.base != BASE_NONE && instruction.base != BASE_ZERO)
            accesses.items[accesses.count++] = (struct access){
                instruction.opcode, instruction.displacement,
                instruction.base == BASE_NEXT_INSTRUCTION ? at + instruction.displacement : 0};
    }
    return accesses;
}

static struct accesses accesses_of(const struct file_image *image, const char *function)
{
    return list_accesses(image, module_exported(image->module, function) - image->bias);
}

static address_t first_target(struct accesses accesses, uint16_t opcode, struct range region)
{
    VECTOR_EACH(access, &accesses)
        if (access->opcode == opcode && access->target && range_contains(region, access->target))
            return access->target;
    return 0;
}

// The opcode by which GC_is_marked reads a header's marks, or 0 if they are not where 7.7 has them.
static uint16_t find_mark_load(const struct file_image *image)
{
    struct accesses accesses = accesses_of(image, "GC_is_marked");
    VECTOR_EACH(access, &accesses)
        if (!access->target && access->displacement == HEADER_MARKS &&
            (access->opcode == OPCODE_LOAD || access->opcode == OPCODE_LOAD_UNSIGNED_BYTE ||
             access->opcode == OPCODE_LOAD_SIGNED_BYTE))
            return access->opcode;
    return 0;
}

// GC_get_heap_size subtracts one member of GC_arrays from another.
static void find_heap_size(const struct file_image *image, struct boehm_layout *layout)
{
    address_t arrays = module_exported(image->module, "GC_arrays"), members[2] = {0};
    struct accesses accesses = accesses_of(image, "GC_get_heap_size");
    size_t count = 0;
    VECTOR_EACH(access, &accesses)
        if (!access->target && count < COUNT_OF(members))
            members[count++] = arrays + access->displacement;
    layout->heap_size = members[0];
    layout->unmapped_size = members[1];
}

// Roots are registered by a callback that runs under the lock, and that loads the table first.
static address_t find_root_table(const struct file_image *image)
{
    address_t callback =
        first_target(accesses_of(image, "mono_gc_register_root"), OPCODE_LEA, image->text.range);
    address_t table = first_target(list_accesses(image, callback), OPCODE_LOAD, image->variables);
    return table ? table + image->bias : 0;
}

// In the file, the four tables are all zeros but for their types.
static address_t find_handle_tables(const struct file_image *image)
{
    uint8_t pattern[HANDLE_KIND_COUNT * HANDLE_TABLE_SIZE] = {0};
    for (unsigned type = 0; type < HANDLE_KIND_COUNT; type++)
        pattern[type * HANDLE_TABLE_SIZE + HANDLE_TABLE_TYPE] = type;
    address_t found = 0;
    const uint8_t *bytes;
    for (address_t at = align_up(image->data.range.start, WORD_SIZE);
         (bytes = section_bytes(&image->data, at, sizeof pattern)); at += WORD_SIZE) {
        if (memcmp(bytes, pattern, sizeof pattern) != 0)
            continue;
        if (found)
            return 0;
        found = at + image->bias;
    }
    return found;
}

// Release 6 has another header, and exports few of these.
bool boehm_is_in(struct module *module)
{
    static const char *const NEEDED[] = {
        "GC_all_bottom_indices", "GC_arrays",   "GC_gc_no",   "GC_mark_state",
        "GC_is_initialized",     "GC_gcj_kind", "GC_threads", "GC_fnlz_roots",
    };
    for (size_t i = 0; i < COUNT_OF(NEEDED); i++)
        if (!module_exported(module, NEEDED[i]))
            return false;
    struct file_image image = file_image_of(module);
    return find_mark_load(&image) && (module_exported(module, "GC_allocate_ml") ||
                                      module_exported(module, "GC_allocate_lock"));
}

void boehm_resolve_layout(struct resolver *resolver, struct boehm_layout *layout)
{
#define EXPORT(name) module_exported(resolver->module, name)
    struct file_image image = file_image_of(resolver->module);
    *layout = (struct boehm_layout){
        .index = EXPORT("GC_all_bottom_indices"),
        .has_mark_bytes = find_mark_load(&image) != OPCODE_LOAD,
        .mutex = EXPORT("GC_allocate_ml"),
        .spin_lock = EXPORT("GC_allocate_lock"),
        .list_builders = EXPORT("GC_fl_builder_count"),
        .is_initialized = EXPORT("GC_is_initialized"),
        .is_incremental = EXPORT("GC_incremental"),
        .marker_threads = EXPORT("GC_parallel"),
        .collections = EXPORT("GC_gc_no"),
        .mark_state = EXPORT("GC_mark_state"),
        .is_world_stopped = EXPORT("GC_world_is_stopped"),
        .stop_count = EXPORT("GC_stop_count"),
        .heap_limit = EXPORT("GC_max_heapsize"),
        .typed_kind = EXPORT("GC_gcj_kind"),
        .has_struct_arrays = EXPORT("GC_gcj_vector_initialized"),
        .event_handler = EXPORT("GC_on_collection_event"),
        .threads = EXPORT("GC_threads"),
        .main_stack_end = EXPORT("GC_stackbottom"),
        .finalizers = EXPORT("GC_fnlz_roots"),
        .finalizer_count = EXPORT("GC_fo_entries"),
        .weak_links = EXPORT("GC_dl_hashtbl"),
        .long_weak_links = EXPORT("GC_ll_hashtbl"),
        .toggles = EXPORT("GC_toggleref_arr"),
        .toggle_count = EXPORT("GC_toggleref_array_size"),
        .root_table = find_root_table(&image),
        .handle_tables = find_handle_tables(&image),
    };
#undef EXPORT
    find_heap_size(&image, layout);
    // Only Mono times collections, and nothing leads to its figure without debug information.
    if (!resolver->source) {
        layout->statistics = resolve_variable(resolver, "?mono_gc_stats");
        layout->collection_time = resolve_member(resolver, "?GCStats", "major_gc_time");
    }
}
