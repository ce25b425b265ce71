// How much of the heap belongs to each app domain, and to the classes of each assembly.
#ifndef INSPECTOR_ANALYSIS_LEAKS_DOMAINS_H
#define INSPECTOR_ANALYSIS_LEAKS_DOMAINS_H

#include "inspector/analysis/inspection/inspection.h"

struct assembly_size {
    struct assembly assembly;
    struct tally live; // of its classes; a generic class belongs to its definition's assembly
};

struct domain_size {
    const struct app_domain *domain;
    struct tally live;
    VECTOR(struct assembly_size) assemblies; // the user's own first, then by bytes
};

typedef VECTOR(struct domain_size) domain_size_list;

// Needs the object graph, and PART_DOMAINS.
bool domains_measure(struct inspection *inspection, domain_size_list *domains, struct error *error);
void domain_sizes_free(domain_size_list *domains);

// A class whose name another assembly has too.
struct same_name_class {
    uint32_t class_index;
    struct assembly assembly;
    struct tally tally;
};

typedef VECTOR(struct same_name_class) same_name_class_list;

// Those that have objects in `by_type`, by class and then most bytes first.
same_name_class_list same_name_classes_find(struct heap *heap, const tally_list *by_type);

#endif
