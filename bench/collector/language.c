#include "bench/collector/language.h"

#ifndef USE_BOEHM

const tenure_class *number_class, *pair_class, *closure_class, *container_class;
const tenure_class *syntax_class, *resource_class, *values_class, *bindings_class;
const tenure_class *weak_references_class, *ephemerons_class;

void define_language_classes(void)
{
    static const tenure_tag tags[] = {{"integer", TENURE_INT64, 1, 1, ~UINT64_C(1), 0},
                                      {"object", TENURE_REFERENCE, 1, 0, ~UINT64_C(1), 0}};
    static const tenure_field halves[] = {TENURE_FIELD(struct pair, first, TENURE_VALUE),
                                          TENURE_FIELD(struct pair, rest, TENURE_VALUE)};
    static const tenure_field captured =
        TENURE_FIELD(struct closure, environment, TENURE_REFERENCE);
    static const tenure_field storage = TENURE_FIELD(struct container, storage, TENURE_REFERENCE);
    static const tenure_field parts[] = {TENURE_FIELD(struct syntax, text, TENURE_REFERENCE),
                                         TENURE_FIELD(struct syntax, children, TENURE_REFERENCE)};
    static const tenure_field bound[] = {TENURE_FIELD(struct binding, key, TENURE_VALUE),
                                         TENURE_FIELD(struct binding, value, TENURE_VALUE)};
    tenure_define_tags(tags, 2, 0);
    number_class = define_class("Number", sizeof(struct number), NULL, 0);
    pair_class = define_class("Pair", sizeof(struct pair), halves, 2);
    closure_class = define_class("Closure", sizeof(struct closure), &captured, 1);
    container_class = define_class("Container", sizeof(struct container), &storage, 1);
    syntax_class = define_class("Syntax", sizeof(struct syntax), parts, 2);
    resource_class = define_class("Resource", sizeof(struct resource), NULL, 0);
    values_class = define_array("Value[]", TENURE_VALUE);
    weak_references_class = define_array("Weak[]", TENURE_WEAK_REFERENCE);
    ephemerons_class = define_array("Ephemeron[]", TENURE_EPHEMERON);
    bindings_class =
        tenure_define_class(&(tenure_class_spec){.name = "Binding[]",
                                                 .element_type = TENURE_STRUCT,
                                                 .element_size = sizeof(struct binding),
                                                 .element_fields = bound,
                                                 .element_field_count = 2});
}

#endif
