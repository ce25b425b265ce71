// Groups of descriptors, for `descriptors`, `diagnose` and `check`.
#ifndef INSPECTOR_CLI_RENDER_DESCRIPTORS_H
#define INSPECTOR_CLI_RENDER_DESCRIPTORS_H

#include "inspector/analysis/leaks/descriptors.h"
#include "inspector/cli/render/columns.h"

// Of a struct descriptor_group, without paths or addresses.
extern const struct column DESCRIPTOR_GROUP_COLUMNS[];

// "500 TCP sockets in CLOSE_WAIT, held by Shop.Server.peers"
void append_descriptor_group(text_buffer *text, const struct descriptor_group *group);
// What goes before the group's `common`: "to", "in".
const char *likeness_in_words(enum likeness likeness);
// A holder, or why there is none.
const char *keeper_in_words(const struct keeper *keeper);

#endif
