#include "symbols/die.h"

#include <dwarf.h>

enum {
    MAX_CHAIN_LENGTH = 64
};

static bool referent_of(Dwarf_Attribute *reference, Dwarf_Die *result)
{
    // The GNU form that came before it is encoded alike.
    if (reference && reference->form == DW_FORM_ref_sup4)
        reference->form = DW_FORM_GNU_ref_alt;
    return dwarf_formref_die(reference, result);
}

Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *result)
{
    Dwarf_Die declaration;
    for (int length = 0; length < MAX_CHAIN_LENGTH; length++, die = &declaration) {
        if (dwarf_attr(die, name, result))
            return result;
        if ((!dwarf_attr(die, DW_AT_abstract_origin, result) &&
             !dwarf_attr(die, DW_AT_specification, result)) ||
            !referent_of(result, &declaration))
            break;
    }
    return NULL;
}

bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result)
{
    Dwarf_Attribute attribute;
    return referent_of(die_attribute(die, name, &attribute), result);
}

const char *die_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(die_attribute(die, DW_AT_name, &attribute));
}

static bool only_renames(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

bool die_peel(Dwarf_Die *type)
{
    for (int length = 0; only_renames(dwarf_tag(type)); length++)
        if (length == MAX_CHAIN_LENGTH || !die_follow(type, DW_AT_type, type))
            return false;
    return true;
}
