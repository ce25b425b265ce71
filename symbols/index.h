// The file-scope names in DWARF, gathered in one pass on all cores.
#ifndef SYMBOLS_INDEX_H
#define SYMBOLS_INDEX_H

#include "support/map.h"
#include "support/vector.h"

#include <elfutils/libdw.h>

enum name_kind {
    NAME_VARIABLE, // only those with a location
    NAME_TYPEDEF,
    NAME_TAG, // of a structure, union or enumeration; only definitions
    NAME_ENUMERATOR,
};

struct index_entry {
    void *die;        // its bytes; offsets would collide between the main and the dwz file
    uint32_t earlier; // the previous namesake, counted from 1
};

// Of some consecutive units.
struct index_part {
    struct map latest;       // from a hash of kind and name to an entry, counted from 1
    struct map enumerations; // those seen
    VECTOR(struct index_entry) entries;
};

// Zero-initialise.
struct name_index {
    VECTOR(struct index_part) parts; // none is empty
};

// `alt` is the file that dwz made for it, or NULL.
void name_index_add(struct name_index *index, Dwarf *dwarf, Dwarf *alt);
void name_index_free(struct name_index *index);

// The first entry of this name; if `unit` is not NULL, in a unit whose source path ends so.
bool name_index_find(const struct name_index *index, Dwarf *dwarf, enum name_kind kind,
                     const char *name, const char *unit, Dwarf_Die *found);

#endif
