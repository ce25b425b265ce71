// Paths and pins, in words for people and in JSON.
#ifndef INSPECTOR_CLI_RENDER_EXPLAIN_H
#define INSPECTOR_CLI_RENDER_EXPLAIN_H

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/blame/path_groups.h"
#include "inspector/analysis/graph/paths.h"
#include "inspector/analysis/roots/pins.h"
#include "inspector/cli/render/describe.h"

// One line of a path: an object, or a stretch of them that is folded away.
struct path_line {
    const char *via;   // ".next", "[12]"; "" for the first
    const char *what;  // its class; of a stretch, "... 9,998 more: Node"
    address_t address; // 0 for a stretch
    size_t step;       // the first that it stands for
};

typedef VECTOR(struct path_line) path_line_list;

// A few dozen lines at most, however long the path. The strings are in `arena`.
path_line_list path_lines(const struct graph *graph, const struct path *path, struct arena *arena);

// Adds `root` and `steps` to the JSON object that is open, or prints the root and then the lines,
// each after `indent`.
void show_path(const struct call *call, const struct path *path, const char *indent);
// The same, and on a terminal the field to fix stands out.
void show_blamed_path(const struct call *call, const struct blame *blame, const char *indent);

// The groups of `why CLASS`, at most `most` of them. In JSON they are listed under `paths`.
void show_path_groups(const struct call *call, const struct path_groups *path_groups, size_t most,
                      const char *indent);

// Appends who pins: "a pinned handle", "the stack of thread main, in Run".
void append_pin_reason(text_buffer *text, const struct pin_reason *reason);

#endif
