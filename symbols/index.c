#include "symbols/index.h"

#include "support/parallel.h"
#include "symbols/die.h"

#include <dwarf.h>

enum {
    MAX_SCOPE_DEPTH = 16,
    MOST_PARTS = 8, // each repeats the names of the common headers
    LEAST_UNITS = 32,
};

static uint64_t key_of(enum name_kind kind, const char *name)
{
    return hash_text(name) + kind;
}

// True if the name is new.
static bool add_name(struct index_part *part, enum name_kind kind, Dwarf_Die *die)
{
    const char *name = die_name(die);
    if (!name)
        return false;
    uint64_t *latest = map_at(&part->latest, key_of(kind, name));
    bool is_new = !*latest;
    if (is_new || kind != NAME_ENUMERATOR) {
        vector_push(&part->entries, (struct index_entry){die->addr, (uint32_t)*latest});
        *latest = part->entries.count;
    }
    return is_new;
}

// Every unit repeats its headers' enumerations, which are most of all names. One that begins with
// the same name as another, and takes as many bytes, is the same.
static bool is_new_enumeration(struct index_part *part, Dwarf_Die *die)
{
    Dwarf_Die first, next;
    const char *name = dwarf_child(die, &first) == 0 ? die_name(&first) : NULL;
    if (!name || dwarf_siblingof(die, &next) != 0)
        return true;
    uint64_t length = (uint64_t)((char *)next.addr - (char *)first.addr);
    return map_add(&part->enumerations, hash_text(name) + (length << 32));
}

// Returns whether the entry's children may hold names that are not known yet.
static bool add_entry(struct index_part *part, Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_variable:
        if (dwarf_hasattr(die, DW_AT_location))
            add_name(part, NAME_VARIABLE, die);
        return false;
    case DW_TAG_typedef:
        add_name(part, NAME_TYPEDEF, die);
        return false;
    case DW_TAG_enumerator:
        add_name(part, NAME_ENUMERATOR, die);
        return false;
    case DW_TAG_enumeration_type:
        if (!dwarf_hasattr(die, DW_AT_declaration))
            add_name(part, NAME_TAG, die);
        return is_new_enumeration(part, die);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        // Clang nests the types that a structure declares.
        return !dwarf_hasattr(die, DW_AT_declaration) && add_name(part, NAME_TAG, die);
    case DW_TAG_namespace:
        return true;
    default:
        return false;
    }
}

static void add_children(struct index_part *part, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (add_entry(part, &die))
            add_children(part, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

struct indexing {
    VECTOR(Dwarf_Die) units;
    struct index_part *parts;
    size_t part_count;
};

// libdw lets threads read entries at once, when all the units are known.
static void add_part(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct indexing *indexing = context;
    size_t count = indexing->units.count, end = count * (index + 1) / indexing->part_count;
    struct index_part part = {0};
    for (size_t unit = count * index / indexing->part_count; unit < end; unit++)
        add_children(&part, &indexing->units.items[unit], 0);
    indexing->parts[index] = part;
}

static void list_units(struct indexing *indexing, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    uint8_t type;
    Dwarf_Die die, split;
    dwarf_new_oom_handler(dwarf, memory_exhausted); // libdw's own would exit with status 1
    while (or_exhausted(dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split) == 0)) {
        Dwarf_Die *top = type == DW_UT_skeleton ? &split : &die;
        if (top->addr)
            vector_push(&indexing->units, *top);
    }
}

void name_index_add(struct name_index *index, Dwarf *dwarf, Dwarf *alt)
{
    struct index_part parts[MOST_PARTS];
    struct indexing indexing = {.parts = parts};
    list_units(&indexing, dwarf);
    if (alt)
        list_units(&indexing, alt);
    // More parts than cores, since units differ in size.
    size_t wanted = parallel_workers() > 1 ? min_u64(2 * parallel_workers(), MOST_PARTS) : 1;
    indexing.part_count = min_u64(1 + indexing.units.count / LEAST_UNITS, wanted);
    parallel_finish(indexing.part_count, add_part, &indexing);
    for (size_t i = 0; i < indexing.part_count; i++) {
        map_free(&parts[i].enumerations);
        if (parts[i].entries.count)
            vector_push(&index->parts, parts[i]);
    }
    vector_free(&indexing.units);
}

void name_index_free(struct name_index *index)
{
    VECTOR_EACH(part, &index->parts) {
        map_free(&part->latest);
        vector_free(&part->entries);
    }
    vector_free(&index->parts);
}

static bool is_in_unit(Dwarf_Die die, const char *unit)
{
    // Link-time optimisation defines everything in an artificial unit that refers to the real one.
    if (dwarf_hasattr(&die, DW_AT_abstract_origin) &&
        !die_follow(&die, DW_AT_abstract_origin, &die))
        return false;
    Dwarf_Die top;
    const char *path = dwarf_diecu(&die, &top, NULL, NULL) ? die_name(&top) : NULL;
    if (!path) // dwz moved it to a unit without a name
        path = dwarf_decl_file(&die);
    if (!path || strlen(path) < strlen(unit))
        return false;
    const char *end = path + strlen(path) - strlen(unit);
    return strcmp(end, unit) == 0 && (end == path || end[-1] == '/' || unit[0] == '/');
}

bool name_index_find(const struct name_index *index, Dwarf *dwarf, enum name_kind kind,
                     const char *name, const char *unit, Dwarf_Die *found)
{
    // The chains run backwards, and few look-ups need more than their far end.
    VECTOR(void *) namesakes = {0};
    for (size_t i = index->parts.count; i-- > 0;) {
        const struct index_part *part = &index->parts.items[i];
        const uint64_t *latest = map_find(&part->latest, key_of(kind, name));
        for (uint64_t at = latest ? *latest : 0; at; at = part->entries.items[at - 1].earlier)
            vector_push(&namesakes, part->entries.items[at - 1].die);
    }
    bool exists = false;
    while (namesakes.count && !exists) {
        if (!dwarf_die_addr_die(dwarf, namesakes.items[--namesakes.count], found))
            continue;
        const char *own_name = die_name(found);
        exists = own_name && strcmp(own_name, name) == 0 && (!unit || is_in_unit(*found, unit));
    }
    vector_free(&namesakes);
    return exists;
}
