// Growth by the assembly that the objects belong to.
#ifndef INSPECTOR_ANALYSIS_LEAKS_ASSEMBLY_GROWTH_H
#define INSPECTOR_ANALYSIS_LEAKS_ASSEMBLY_GROWTH_H

#include "inspector/analysis/leaks/holder_growth.h"

// Fills `assemblies`, and each holder's `assembly`. The holders still go by the numbers of their
// names, and `earlier_holders` is by branch of the first table.
void assembly_growth_find(struct holder_growth *growth, const uint32_t *earlier_holders);

#endif
