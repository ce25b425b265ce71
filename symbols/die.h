// Following references between DWARF entries. libdw's own calls for this look for the target of a
// DWARF 5 reference to a supplementary file (`dwz -5`) in the wrong file.
#ifndef SYMBOLS_DIE_H
#define SYMBOLS_DIE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

// The entry's own attribute, or that of the declaration that it completes. NULL if neither has it.
Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *result);
// The entry that such an attribute refers to. `result` may be `die`.
bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result);
// NULL if it has none.
const char *die_name(Dwarf_Die *die);
// Strips typedefs and qualifiers. False for void.
bool die_peel(Dwarf_Die *type);

#endif
