// Looks a decoder's layout up in DWARF, once, and remembers the first thing that was missing.
// A name may list alternatives, "new_name|old_name"; one that starts with '?' may be missing.
#ifndef INSPECTOR_DECODER_RESOLVER_H
#define INSPECTOR_DECODER_RESOLVER_H

#include "symbols/symbols.h"

struct resolver {
    struct module *module;
    char missing[256]; // empty while all is well
};

// An alternative may be "name@unit.c".
struct variable resolve_variable(struct resolver *resolver, const char *names);
struct member resolve_member(struct resolver *resolver, const char *types, const char *paths);
uint32_t resolve_size(struct resolver *resolver, const char *types);
// -1 if it is missing.
int64_t resolve_enumerator(struct resolver *resolver, const char *names);

// Fails, naming what was missing, if anything required was.
bool resolver_finish(const struct resolver *resolver, struct error *error);

#endif
