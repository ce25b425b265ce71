#include "inspector/analysis/profile/recorded_sites.h"

#include "support/sort.h"

COMPARATOR(compare_sites, struct site,
           DESCENDING(bytes) || BY_TEXT(class_name) || BY_TEXT(method) ||
               ASCENDING(while_compiling))

COMPARATOR(compare_methods, struct method_record, DESCENDING(calls) || BY_TEXT(name))

void recorded_sites_rank(const struct records *records)
{
    vector_sort(&records->sites, compare_sites);
    vector_sort(&records->methods, compare_methods);
}
