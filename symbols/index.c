#include "symbols/index.h"

#include "symbols/die.h"

#include <dwarf.h>

enum {
    MAX_SCOPE_DEPTH = 16
};

static uint64_t key_of(enum name_kind kind, const char *name)
{
    return hash_text(name) + kind;
}

// True if the name is new.
static bool add_name(struct name_index *index, enum name_kind kind, Dwarf_Die *die)
{
    const char *name = die_name(die);
    if (!name)
        return false;
    uint64_t *latest = map_at(&index->latest, key_of(kind, name));
    bool is_new = !*latest;
    if (is_new || kind != NAME_ENUMERATOR) {
        vector_push(&index->entries, (struct index_entry){die->addr, (uint32_t)*latest});
        *latest = index->entries.count;
    }
    return is_new;
}

// Every unit repeats its headers' enumerations, which are most of all names. One that begins with
// the same name as another, and takes as many bytes, is the same.
static bool is_new_enumeration(struct name_index *index, Dwarf_Die *die)
{
    Dwarf_Die first, next;
    const char *name = dwarf_child(die, &first) == 0 ? die_name(&first) : NULL;
    if (!name || dwarf_siblingof(die, &next) != 0)
        return true;
    uint64_t length = (uint64_t)((char *)next.addr - (char *)first.addr);
    return map_add(&index->enumerations, hash_text(name) + (length << 32));
}

// Returns whether the entry's children may hold names that are not known yet.
static bool add_entry(struct name_index *index, Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_variable:
        if (dwarf_hasattr(die, DW_AT_location))
            add_name(index, NAME_VARIABLE, die);
        return false;
    case DW_TAG_typedef:
        add_name(index, NAME_TYPEDEF, die);
        return false;
    case DW_TAG_enumerator:
        add_name(index, NAME_ENUMERATOR, die);
        return false;
    case DW_TAG_enumeration_type:
        if (!dwarf_hasattr(die, DW_AT_declaration))
            add_name(index, NAME_TAG, die);
        return is_new_enumeration(index, die);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        // Clang nests the types that a structure declares.
        return !dwarf_hasattr(die, DW_AT_declaration) && add_name(index, NAME_TAG, die);
    case DW_TAG_namespace:
        return true;
    default:
        return false;
    }
}

static void add_children(struct name_index *index, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (add_entry(index, &die))
            add_children(index, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

void name_index_add(struct name_index *index, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    uint8_t type;
    Dwarf_Die die, split;
    dwarf_new_oom_handler(dwarf, memory_exhausted); // libdw's own would exit with status 1
    while (or_exhausted(dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split) == 0)) {
        Dwarf_Die *top = type == DW_UT_skeleton ? &split : &die;
        if (top->addr)
            add_children(index, top, 0);
    }
}

void name_index_free(struct name_index *index)
{
    map_free(&index->latest);
    map_free(&index->enumerations);
    vector_free(&index->entries);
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
    const uint64_t *latest = map_find(&index->latest, key_of(kind, name));
    // The chain runs backwards, and few look-ups need more than its far end.
    VECTOR(void *) namesakes = {0};
    for (uint64_t at = latest ? *latest : 0; at; at = index->entries.items[at - 1].earlier)
        vector_push(&namesakes, index->entries.items[at - 1].die);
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
