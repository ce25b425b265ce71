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
    append_line(text, frame_source(frame));
}
