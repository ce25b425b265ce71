// The layout of a Mono that has no debug information: offsets from a built-in table, and addresses
// from rules about its code.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_STRIPPED_H
#define INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_STRIPPED_H

#include "inspector/decoder/mono/runtime.h"

struct clue_search;

// The errors of this file are clauses that say why the runtime cannot be read this way.

// Reads only the file. Also names the functions that it finds, for stacks.
struct stripped_mono *stripped_mono_open(const struct mono *mono, struct error *error);
// For a release that has no table: sets mono->stripped, and a layout that is 6.12's and has only
// the addresses that `rules` find. None of it has been checked.
void stripped_mono_assume(struct mono *mono, const struct clue_search *search,
                          const struct rule *rules);
// NULL if it is not found.
const char *stripped_mono_version(const struct clue_search *search);
void stripped_mono_close(struct stripped_mono *stripped);

// Fails if something essential was not located.
bool stripped_mono_resolve(struct mono *mono, struct error *error);
// What the rule of this name found, or 0.
address_t stripped_mono_address(struct stripped_mono *stripped, const char *name);
// Takes back the address of `name`, as if its rule had found none. False if it had none.
bool stripped_mono_distrust(struct stripped_mono *stripped, const char *name);
// Adds a gap for each thing that the heap's parts need and that was not located.
void stripped_mono_add_gaps(const struct stripped_mono *stripped, struct heap *heap);

#endif
