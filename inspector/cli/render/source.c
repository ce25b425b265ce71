#include "inspector/cli/render/source.h"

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

void append_line(text_buffer *text, const struct source_place *place)
{
    if (place->file)
        text_format(text, " at %s:%" PRIu32, without_directory(place->file), place->line);
}

void append_source(text_buffer *text, const struct source_place *place)
{
    append_line(text, place);
    if (!place->file && place->has_il_offset)
        text_format(text, " at IL_%04" PRIx32, place->il_offset);
}

void append_frame(text_buffer *text, const struct frame *frame)
{
    text_format(text, "%s", frame->name);
    append_line(text, &frame->source);
}

void show_skipped_symbols(struct emitter *json, const struct heap *heap)
{
    static const struct {
        const char *name, *words;
    } PROBLEMS[] = {
        [SYMBOLS_OF_OTHER_BUILD] = {"other-build", "it is from another build of the assembly; "
                                                   "restore the one that was built with it"},
        [SYMBOLS_FOR_WINDOWS] = {"windows", "it is a Windows PDB; convert it with pdb2mdb, or "
                                            "build with -debug:portable"},
        [SYMBOLS_DAMAGED] = {"damaged", "its symbols are damaged or cut short; copy it again"},
        [SYMBOLS_UNREADABLE] = {"unreadable", "it cannot be opened; check its permissions"},
        [SYMBOLS_TOO_LARGE] = {"too-large", "its symbols are larger than 256 MiB"},
    };
    if (!heap->lines.skipped.count)
        return;
    emit_array(json, "skipped_symbols");
    VECTOR_EACH(skipped, &heap->lines.skipped) {
        emit_object(json, NULL);
        emit_string(json, "path", skipped->path);
        emit_string(json, "reason", PROBLEMS[skipped->problem].name);
        emit_object_end(json);
        complain("no line numbers were taken from %s: %s", skipped->path,
                 PROBLEMS[skipped->problem].words);
    }
    emit_array_end(json);
}
