// Looks a decoder's layout up in DWARF, once, and remembers the first thing that was missing.
// A name may list alternatives, "new_name|old_name"; one that starts with '?' may be missing.
#ifndef INSPECTOR_DECODER_RESOLVER_H
#define INSPECTOR_DECODER_RESOLVER_H

#include "symbols/symbols.h"

// Answers in place of DWARF. Each is as the module_ function for the same question, except that a
// variable may exist and yet have no known address.
struct layout_source {
    bool (*variable)(struct layout_source *source, const char *name, const char *unit,
                     struct variable *variable);
    address_t (*function)(struct layout_source *source, const char *name);
    struct member (*member)(struct layout_source *source, const char *type, const char *path);
    uint32_t (*type_size)(struct layout_source *source, const char *type);
    bool (*enumerator)(struct layout_source *source, const char *name, int64_t *value);
};

struct resolver {
    struct module *module;
    struct layout_source *source; // NULL for the module's DWARF
    char missing[256];            // empty while all is well
};

// An alternative may be "name@unit.c".
struct variable resolve_variable(struct resolver *resolver, const char *names);
// 0 if it is missing, which any function may be.
address_t resolve_function(struct resolver *resolver, const char *name);
struct member resolve_member(struct resolver *resolver, const char *types, const char *paths);
uint32_t resolve_size(struct resolver *resolver, const char *types);
// -1 if it is missing.
int64_t resolve_enumerator(struct resolver *resolver, const char *names);

// Fails, naming what was missing, if anything required was.
bool resolver_finish(const struct resolver *resolver, struct error *error);

#endif
