// Stacks for the page: a title, and the lines that `threads` would print.
#include "inspector/cli/threads/stacks.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/report/sections.h"

enum {
    ROW_LIMIT = 12,
    TRACE_LINES = 36,
};

static json_t *stack_data(text_buffer *title, json_t *lines)
{
    json_t *data = json_pack("{so so}", "title", data_text(text_string(title)), "lines", lines);
    vector_free(title);
    return data;
}

json_t *report_thread_stack(const struct heap_thread *thread)
{
    char *text;
    struct output output = {open_memstream(&text, &(size_t){0}), .row_limit = ROW_LIMIT};
    if (!output.stream)
        memory_exhausted();
    print_stack(&output, thread);
    if (fclose(output.stream))
        memory_exhausted();
    json_t *lines = json_array();
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        line += strspn(line, " ");
        // Nobody who reads the page can raise the limit.
        char *advice = text_matches("... *", line) ? strstr(line, " (--limit") : NULL;
        if (advice)
            *advice = '\0';
        json_array_append_new(lines, data_text(line));
    }
    free(text);
    text_buffer title = {0};
    text_format(&title, "Thread %s (tid %d), innermost frame first", thread->name, thread->tid);
    return stack_data(&title, lines);
}

json_t *report_exception_stack(const struct exception_summary *exception)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < min_u64(exception->frame_count, TRACE_LINES); i++) {
        text_buffer line = {0};
        append_method_name(&line, exception->frames[i].name);
        append_source(&line, &exception->frames[i].source);
        json_array_append_new(lines, data_text(text_string(&line)));
        vector_free(&line);
    }
    if (exception->frame_count > TRACE_LINES)
        json_array_append_new(lines,
                              json_sprintf("... %zu more", exception->frame_count - TRACE_LINES));
    text_buffer title = {0};
    text_format(&title, "Where the %s was thrown", exception->class_name);
    return stack_data(&title, lines);
}
