// Where a program has lately been throwing, going by the exceptions that are not yet collected.
#ifndef INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_THROW_SITES_H
#define INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_THROW_SITES_H

#include "inspector/analysis/dotnet/exceptions/exceptions.h"
#include "inspector/analysis/graph/shortest_paths.h"

struct throw_site {
    struct object example;
    const char *method; // the program's own that is nearest to the throw, or else the thrower
    struct source_place source; // in that
    const char *callee;  // the library's method that it had called; NULL if it threw by itself
    const char *catcher; // NULL if that is `method`
    uint64_t count;      // estimated, if there are many
    bool is_young;       // they were thrown since the last collection
};

typedef VECTOR(struct throw_site) throw_site_list;

// The commonest first. Those that are young and dead are the latest, so others count only where
// there are few of them.
throw_site_list throw_sites_find(const struct graph *graph, const struct shortest_paths *paths,
                                 struct values *values);

#endif
