// Reading JSON files through a collected buffer that is pinned, since the kernel writes into it.
#ifndef DOCSTORE_INPUT_H
#define DOCSTORE_INPUT_H

#include "target-runtime/examples/example.h"

#include <jansson.h>

void input_define_classes(void);
// Returns the handle that pins the new buffer.
tenure_handle input_new_buffer(tenure_thread *thread);
// Returns NULL, having said why on standard error, if the file is unreadable or not JSON.
json_t *input_parse(tenure_thread *thread, tenure_handle buffer, const char *path);

#endif
