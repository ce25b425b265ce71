// What a frame works on: its arguments, an async method's locals, and the objects that it holds.
#ifndef INSPECTOR_CLI_THREADS_FRAME_VALUES_H
#define INSPECTOR_CLI_THREADS_FRAME_VALUES_H

#include "inspector/analysis/roots/frame_objects.h"
#include "inspector/cli/call.h"

struct frame_values {
    const struct call *call; // on which call_values has been called
    struct frame_objects objects;
};

// For a dry run: touches all that will be shown.
void frame_values_load(const struct call *call);
// A frame_detailer, whose context is a struct frame_values. In JSON it adds `arguments`, `objects`
// and, for an async method, `locals`.
void show_frame_values(void *context, const struct frame *frame);

#endif
