#include "inspector/cli/output/skipped_symbols.h"

#include "inspector/cli/output/output.h"

static const struct {
    const char *name, *words;
} PROBLEMS[] = {
    [SYMBOLS_OF_OTHER_BUILD] =
        {"other-build",
         "it is from another build of the assembly; restore the one that was built with it"},
    [SYMBOLS_FOR_WINDOWS] =
        {"windows", "it is a Windows PDB; convert it with pdb2mdb, or build with -debug:portable"},
    [SYMBOLS_DAMAGED] = {"damaged", "its symbols are damaged or cut short; copy it again"},
    [SYMBOLS_UNREADABLE] = {"unreadable",
                            "it cannot be opened; check that it is a file that you may read"},
    [SYMBOLS_TOO_LARGE] = {"too-large", "its symbols are larger than 256 MiB"},
};

void emit_skipped_symbols(struct emitter *json, const struct heap *heap)
{
    if (!heap->lines.skipped.count)
        return;
    emit_array(json, "skipped_symbols");
    VECTOR_EACH(skipped, &heap->lines.skipped) {
        emit_object(json, NULL);
        emit_string(json, "path", skipped->path);
        emit_string(json, "reason", PROBLEMS[skipped->problem].name);
        emit_object_end(json);
    }
    emit_array_end(json);
}

void complain_of_skipped_symbols(const struct heap *heap)
{
    VECTOR_EACH(skipped, &heap->lines.skipped)
        complain("no line numbers were taken from %s: %s", skipped->path,
                 PROBLEMS[skipped->problem].words);
}
