#include "target-runtime/src/targets.h"

struct listing {
    char *object;
    target_visitor *visit;
};

static void report(const struct listing *listing, void *slot, tenure_type type, char *target)
{
    if (target)
        listing->visit(listing->object, slot, type, target);
}

static void visit_slot(void *listing, void *slot, tenure_type type)
{
    report(listing, slot, type, slot_object(slot, type));
    if (type == TENURE_EPHEMERON) {
        tenure_ephemeron *ephemeron = slot;
        report(listing, &ephemeron->value, type, value_object(ephemeron->value));
    }
}

void tenure_each_target(char *object, target_visitor *visit)
{
    struct listing listing = {object, visit};
    each_slot(object, visit_slot, &listing);
}
