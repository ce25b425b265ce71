// Static fields, by the name of their class.
#ifndef INSPECTOR_ANALYSIS_VALUES_STATICS_H
#define INSPECTOR_ANALYSIS_VALUES_STATICS_H

#include "inspector/analysis/values/value.h"

struct static_field {
    const char *class_name;           // "" for a global of no class
    const char *name;                 // as in the program's source
    const struct app_domain *domain;  // NULL if it is unknown
    const struct heap_thread *thread; // of a thread static
    // Each app domain, and for a thread static each thread, has a copy. They count from 1; this is
    // 0 if there is only one.
    uint32_t copy;
    bool is_constant;
    enum statics_state state; // of its class; a constant is always set
    struct value value;       // a reference may not be followed yet
};

// Zero-initialise.
struct static_fields {
    VECTOR(struct static_field) list;
    struct arena arena;
};

typedef bool class_filter(const void *context, const char *class_name);

// Both add to `fields`. The first needs PART_STATICS, and PART_DOMAINS for `domain`.
void statics_add_declared(struct values *values, class_filter *wants, const void *context,
                          struct static_fields *fields);
// Those that are known only as named roots, and so only while they refer to an object: thread
// statics, and all statics of a heap that lists none. Needs PART_ROOTS.
void statics_add_rooted(struct values *values, class_filter *wants, const void *context,
                        struct static_fields *fields);

// Sorts by class, keeping the order within each, and fills in `copy`.
void statics_arrange(struct static_fields *fields);
void statics_free(struct static_fields *fields);

#endif
