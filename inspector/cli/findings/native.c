#include "inspector/cli/render/native.h"
#include "inspector/cli/findings/wording.h"

void write_native_cause(struct worded_finding *words, const struct inspection *inspection,
                        const void *subject)
{
    const struct native_cause *cause = subject;
    append_native_cause(&words->headline, cause);
    add_native_evidence(&words->details, inspection->heap, cause, !words->is_note);
    text_format(&words->next, "%s",
                cause->kind == CAUSE_RUNTIME            ? "assemblies"
                : inspection->heap->lacks & PART_NATIVE ? "summary"
                                                        : "native");
}
