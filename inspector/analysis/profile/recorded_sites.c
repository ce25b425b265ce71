#include "inspector/analysis/profile/recorded_sites.h"

#include "support/sort.h"

static int compare_sites(const void *a, const void *b)
{
    const struct site *left = a, *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    if (!order)
        order = strcmp(left->class_name, right->class_name);
    if (!order)
        order = strcmp(left->method, right->method);
    return order ? order : left->while_compiling - right->while_compiling;
}

static int compare_methods(const void *a, const void *b)
{
    const struct method_record *left = a, *right = b;
    int order = compare_u64(right->calls, left->calls);
    return order ? order : strcmp(left->name, right->name);
}

void recorded_sites_rank(const struct records *records)
{
    vector_sort(&records->sites, compare_sites);
    vector_sort(&records->methods, compare_methods);
}
