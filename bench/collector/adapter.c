#include "bench/collector/adapter.h"

#ifdef USE_BOEHM

void collector_start(void)
{
    GC_INIT();
    GC_start_mark_threads();
}

#else

const tenure_class *tree_class, *node_class, *entry_class, *branch_class;
const tenure_class *references_class, *bytes_class;

static const tenure_class *define(const char *name, size_t size, const tenure_field *fields,
                                  size_t count)
{
    return tenure_define_class(
        &(tenure_class_spec){.name = name, .size = size, .fields = fields, .field_count = count});
}

void collector_start(void)
{
    static const tenure_field children[] = {TENURE_FIELD(struct tree, left, TENURE_REFERENCE),
                                            TENURE_FIELD(struct tree, right, TENURE_REFERENCE)};
    static const tenure_field links[] = {TENURE_FIELD(struct entry, next, TENURE_REFERENCE),
                                         TENURE_FIELD(struct entry, value, TENURE_REFERENCE)};
    static const tenure_field parts[] = {TENURE_FIELD(struct branch, children[0], TENURE_REFERENCE),
                                         TENURE_FIELD(struct branch, children[1], TENURE_REFERENCE),
                                         TENURE_FIELD(struct branch, payload, TENURE_REFERENCE)};
    if (!tenure_init(NULL)) {
        fprintf(stderr, "%s\n", tenure_error());
        exit(1);
    }
    tree_class = define("Tree", sizeof(struct tree), children, 2);
    node_class = define("Node", sizeof(struct node), children, 2);
    entry_class = define("Entry", sizeof(struct entry), links, 2);
    branch_class = define("Branch", sizeof(struct branch), parts, 3);
    references_class = tenure_define_class(
        &(tenure_class_spec){.name = "Object[]", .element_type = TENURE_REFERENCE});
    bytes_class =
        tenure_define_class(&(tenure_class_spec){.name = "Byte[]", .element_type = TENURE_UINT8});
}

#endif
