#include "inspector/cli/render/source.h"

#include "inspector/analysis/dotnet/names/method_name.h"

void emit_source(struct emitter *json, const struct source_place *place)
{
    emit_string(json, "file", place ? place->file : NULL);
    if (place && place->file)
        emit_unsigned(json, "line", place->line);
    else
        emit_string(json, "line", NULL);
    if (place && place->has_il_offset)
        emit_unsigned(json, "il_offset", place->il_offset);
    else
        emit_string(json, "il_offset", NULL);
}

// The assembly may have been built on Windows.
static const char *without_directory(const char *path)
{
    const char *name = basename(path), *backslash = strrchr(name, '\\');
    return backslash && !strchr(path, '/') ? backslash + 1 : name;
}

void append_place(text_buffer *text, const char *lead, const struct source_place *place)
{
    if (place->file)
        text_format(text, "%s%s:%" PRIu32, lead, without_directory(place->file), place->line);
    else if (place->has_il_offset)
        text_format(text, "%sIL_%04" PRIx32, lead, place->il_offset);
}

void append_source(text_buffer *text, const struct source_place *place)
{
    append_place(text, " at ", place);
}

void append_line(text_buffer *text, const struct source_place *place)
{
    if (place->file)
        append_source(text, place);
}

void append_method_name(text_buffer *text, const char *name)
{
    struct arena arena = {0};
    text_format(text, "%s", method_name_in_source(&arena, name));
    arena_free(&arena);
}

void append_frame(text_buffer *text, const struct frame *frame)
{
    append_method_name(text, frame->name);
    append_line(text, &frame->source);
}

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
