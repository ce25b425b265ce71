#include "inspector/analysis/findings/memory_findings.h"
#include "inspector/analysis/findings/waste_finding.h"
#include "inspector/cli/findings/wording.h"

static void add_keeper(struct worded_finding *words, const struct graph *graph,
                       const struct pin_pressure *pressure)
{
    const struct handle_keeper *keeper = &pressure->keeper;
    if (!keeper->count) {
        add_sentence(&words->details, "No live object has those GCHandles: they were dropped "
                                      "without Free, or are kept as an IntPtr or on a stack.");
        return;
    }
    text_buffer *text = add_sentence(
        &words->details, "%s in ",
        label_counted(keeper->count, "of the GCHandles is", "of the GCHandles are").text);
    if (keeper->field) {
        const char *name;
        int length = (int)field_source_name(keeper->field, &name);
        text_format(text, "the field %s.%.*s, of objects held by ",
                    graph_type(graph, keeper->example)->name, length, name);
    }
    append_holder(text, graph, &pressure->blame);
    text_format(text, ".");
    words->blame = &pressure->blame;
}

void write_pin_pressure(struct worded_finding *words, const struct inspection *inspection,
                        const void *subject)
{
    const struct pin_pressure *pressure = subject;
    const struct nursery *nursery = &inspection->heap->nursery;
    uint64_t lost = pressure->fragmentation.pinned.bytes + pressure->fragmentation.unusable.bytes;
    text_format(
        &words->headline, "%s take %s of the nursery out of use.",
        label_counted(pressure->fragmentation.pinned.count, "pinned object", "pinned objects").text,
        label_share(lost, range_size(nursery->range)).text);
    text_buffer *text = add_sentence(&words->details, "%s of them, such as %s, are pinned by ",
                                     label_count(pressure->cause->young).text,
                                     pressure->cause->example->root.object.type->name);
    append_pin_reason(text, pressure->cause->example);
    text_format(text, ".");
    if (pressure->cause->example->kind == PIN_HANDLE &&
        inspection->heap->execution.has_class_library)
        add_keeper(words, inspection->graph, pressure);
    add_sentence(&words->details, "%s.",
                 nursery->is_degraded
                     ? "New objects now go straight to the major heap, which is slow"
                     : "Collections come more often for it");
    add_sentence(&words->details, "Pin for less time, or pin a few large buffers and share them.");
    text_format(&words->next, "pins");
}

void write_waste(struct worded_finding *words, const struct inspection *inspection,
                 const void *subject)
{
    const struct waste_culprit *culprit = subject;
    if (culprit->collection) {
        text_format(&words->headline, "Empty slots of the collections in %s take", culprit->holder);
        add_sentence(&words->details, "%s of %s %s room for %s items and %s %s.",
                     label_counted(culprit->count, "object", "objects").text, culprit->collection,
                     culprit->count == 1 ? "has" : "have", label_count(culprit->capacity).text,
                     culprit->count == 1 ? "holds" : "hold", label_count(culprit->items).text);
        add_sentence(&words->details,
                     "Create them smaller, or only when there is something to put in.");
    } else {
        text_format(&words->headline, "Copies of equal strings in %s take", culprit->holder);
        add_sentence(&words->details, "%s of them repeat another.",
                     label_count(culprit->count).text);
        add_sentence(&words->details, "Keep one of each, in a set or with String.Intern.");
    }
    text_format(&words->headline, " %s, %s of the live heap.", label_size(culprit->wasted).text,
                label_share(culprit->wasted, retained_bytes(inspection->retention, 0)).text);
    text_format(&words->next, "waste");
}
