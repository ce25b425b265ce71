#include "inspector/decoder/tenure/language_layout.h"

static void resolve_values(struct resolver *resolver, struct language_layout *layout)
{
    static const char *const special_names[TENURE_SPECIAL_KINDS] = {
        [SPECIAL_TAGGED] = "TENURE_VALUE",
        [SPECIAL_WEAK_REFERENCE] = "TENURE_WEAK_REFERENCE",
        [SPECIAL_WEAK_TAGGED] = "TENURE_WEAK_VALUE",
        [SPECIAL_EPHEMERON] = "TENURE_EPHEMERON"};
    for (size_t i = 0; i < TENURE_SPECIAL_KINDS; i++)
        layout->special_codes[i] = resolve_enumerator(resolver, special_names[i]);
    layout->constant_code = resolve_enumerator(resolver, "TENURE_NONE");
    layout->address_mask = resolve_member(resolver, "tenure_heap", "values.address_mask");
    layout->tags = tenure_heap_table(resolver, "values.tags", "tenure_tag_info", "tags");
    layout->tag.name = resolve_member(resolver, "tenure_tag_info", "name");
    layout->tag.type = resolve_member(resolver, "tenure_tag_info", "type");
    layout->tag.mask = resolve_member(resolver, "tenure_tag_info", "mask");
    layout->tag.bits = resolve_member(resolver, "tenure_tag_info", "bits");
    layout->tag.payload = resolve_member(resolver, "tenure_tag_info", "payload");
    layout->tag.bias = resolve_member(resolver, "tenure_tag_info", "bias");
}

static void resolve_classes(struct resolver *resolver, struct language_layout *layout)
{
    layout->descriptor.specials =
        tenure_descriptor_list(resolver, "special_slots", "special_count");
    layout->descriptor.element_specials =
        tenure_descriptor_list(resolver, "element_special_slots", "element_special_count");
    layout->descriptor.base = resolve_member(resolver, "tenure_descriptor", "base");
    layout->descriptor.named_by = resolve_member(resolver, "tenure_descriptor", "named_by");
    layout->special.type = resolve_member(resolver, "tenure_special_slot", "type");
    layout->special.offset = resolve_member(resolver, "tenure_special_slot", "offset");
    layout->special.size = resolve_size(resolver, "tenure_special_slot");
}

static void resolve_roots(struct resolver *resolver, struct language_layout *layout)
{
    layout->root.end_variable = resolve_member(resolver, "tenure_root", "end_variable");
    layout->root.values = resolve_enumerator(resolver, "TENURE_ROOT_VALUES");
    layout->root.static_object = resolve_enumerator(resolver, "TENURE_ROOT_STATIC");
    layout->fibers = tenure_heap_table(resolver, "fibers", NULL, "fibers");
    layout->mutator.fiber = resolve_member(resolver, "tenure_mutator", "fiber");
    layout->mutator.own_stack = resolve_member(resolver, "tenure_mutator", "own_stack");
    layout->mutator.fake_stack = resolve_member(resolver, "tenure_mutator", "fake_stack");
    layout->mutator.unsafe_stack = resolve_member(resolver, "tenure_mutator", "unsafe_stack");
    layout->fiber.name = resolve_member(resolver, "tenure_fiber", "name");
    layout->fiber.stack_start = resolve_member(resolver, "tenure_fiber", "stack_start");
    layout->fiber.stack_end = resolve_member(resolver, "tenure_fiber", "stack_end");
    layout->fiber.stack_pointer = resolve_member(resolver, "tenure_fiber", "stack_pointer");
    layout->fiber.resume_address = resolve_member(resolver, "tenure_fiber", "resume_address");
    layout->fiber.saved_registers = resolve_member(resolver, "tenure_fiber", "saved_registers");
}

bool tenure_language_layout_resolve(struct language_layout *layout, struct module *module,
                                    uint64_t version, struct error *error)
{
    struct resolver resolver = {.module = module};
    layout->exists = true;
    layout->external_bytes = resolve_member(&resolver, "tenure_heap", "stats.external_bytes");
    resolve_values(&resolver, layout);
    resolve_classes(&resolver, layout);
    resolve_roots(&resolver, layout);
    if (version >= 5) {
        layout->nursery_committed =
            resolve_member(&resolver, "tenure_heap", "nursery.committed_bytes");
        layout->descriptor.element_named_by =
            resolve_member(&resolver, "tenure_descriptor", "element_named_by");
    }
    return resolver_finish(&resolver, error);
}
