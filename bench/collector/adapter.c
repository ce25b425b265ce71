#include "bench/collector/language.h"

#ifdef USE_BOEHM

void collector_start(void)
{
    GC_INIT();
    GC_start_mark_threads();
}

#else

const tenure_class *tree_class, *node_class, *entry_class, *branch_class;
const tenure_class *references_class, *bytes_class;

const tenure_class *define_class(const char *name, size_t size, const tenure_field *fields,
                                 size_t count)
{
    return tenure_define_class(
        &(tenure_class_spec){.name = name, .size = size, .fields = fields, .field_count = count});
}

const tenure_class *define_array(const char *name, tenure_type element_type)
{
    return tenure_define_class(&(tenure_class_spec){.name = name, .element_type = element_type});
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
    tree_class = define_class("Tree", sizeof(struct tree), children, 2);
    node_class = define_class("Node", sizeof(struct node), children, 2);
    entry_class = define_class("Entry", sizeof(struct entry), links, 2);
    branch_class = define_class("Branch", sizeof(struct branch), parts, 3);
    references_class = define_array("Object[]", TENURE_REFERENCE);
    bytes_class = define_array("Byte[]", TENURE_UINT8);
    define_language_classes();
}

#endif
