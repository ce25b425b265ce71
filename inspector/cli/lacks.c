#include "inspector/cli/lacks.h"

static const struct {
    enum heap_part part;
    const char *words;
} LACKS[] = {
    {PART_CARDS, "has no card table"},
    {PART_LAST_PINS, "never moves an object, so it pins none"},
    {PART_STATICS, "keeps only the statics that refer to an object"},
    {PART_DOMAINS, "keeps no assemblies"},
    {PART_WAITS, "does not show hangs or crashes"},
    {PART_ANCESTRY, "has no base classes, so subclasses are left out"},
    {PART_ACTIVITY, "does not show who uses the processor, or how often exceptions are thrown"},
    {PART_NURSERY, "has no nursery"},
    {PART_DESCRIPTORS, "has no table of descriptors, and no limits"},
    {PART_NATIVE, "does not show what native memory is used for"},
};

const char *lack_source(const struct heap *heap, enum heap_part part)
{
    static const char *const SOURCES[] = {
        [LACK_IN_RUNTIME] = "this runtime",
        [LACK_IN_CORE] = "a core",
        [LACK_IN_OLDER_SNAPSHOT] = "a snapshot from an older pinspect",
        [LACK_IN_FORMAT_1] = "a snapshot of format 1",
        [LACK_IN_BUILD] = "what could be worked out of this runtime",
    };
    return SOURCES[heap_lack_of(heap, part)];
}

const char *lack_in_words(struct heap *heap, enum heap_part part)
{
    const char *words = "lacks something that this command needs";
    for (size_t i = 0; i < COUNT_OF(LACKS); i++)
        if (LACKS[i].part == part)
            words = LACKS[i].words;
    return arena_format(&heap->arena, "%s %s", lack_source(heap, part), words);
}

void call_note_lacks(struct call *call, unsigned parts)
{
    struct heap *heap = call->inspection->heap;
    for (unsigned part = 1; part <= PART_ALL; part <<= 1)
        if ((parts & heap->lacks & part) && heap_lack_of(heap, part) != LACK_IN_RUNTIME)
            values_add_gap(call_values(call), "%s", lack_in_words(heap, part));
}

bool call_answer_if_lacking(struct call *call, enum heap_part part)
{
    struct heap *heap = call->inspection->heap;
    if (!(heap->lacks & part))
        return false;
    const char *words = lack_in_words(heap, part);
    emit_string(call->json, "unavailable", words);
    output_line(call->output, "Nothing to show: %s.", words);
    call_note_lacks(call, part);
    return true;
}
