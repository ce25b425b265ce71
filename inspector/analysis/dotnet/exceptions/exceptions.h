// The exceptions in the heap, and which of them threads are throwing or handling.
#ifndef INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_EXCEPTIONS_H
#define INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_EXCEPTIONS_H

#include "inspector/analysis/dotnet/exceptions/traces.h"
#include "inspector/analysis/graph/graph.h"

enum {
    MAX_MESSAGE_LENGTH = 4000, // characters
};

// The most pressing first.
enum exception_state {
    EXCEPTION_UNHANDLED, // nothing catches it, so it is ending the process
    EXCEPTION_THROWN,    // the runtime is looking for its handler
    EXCEPTION_CAUGHT,    // only a thread's stack holds it, as in a catch or finally block
    EXCEPTION_KEPT,      // some other object or field holds it
    EXCEPTION_DEAD,      // it has yet to be collected
    EXCEPTION_STATE_COUNT,
};

struct exception {
    struct object object;
    enum exception_state state;
    const struct heap_thread *thread; // NULL from EXCEPTION_KEPT on
    bool is_inner;                    // of the one before it in the list
};

typedef VECTOR(struct exception) exception_list;

// Those that are unhandled or being thrown. This needs no search of the graph.
exception_list exceptions_in_flight(const struct graph *graph, struct values *values);
// All but those that the runtime keeps ready and has never thrown. Each is followed by its inner
// ones.
bool exceptions_find(const struct graph *graph, struct values *values, exception_list *exceptions,
                     struct error *error);

// An exception with its inner ones, standing for `count` with the same classes, messages and
// traces.
struct exception_group {
    const struct exception *first, *end;
    uint64_t count;
};

typedef VECTOR(struct exception_group) exception_group_list;

exception_group_list exceptions_group(struct values *values, const exception_list *exceptions);

struct value exception_inner(struct values *values, struct value exception);
// Replaces `text`. False if it has no message of its own.
bool exception_message(struct values *values, struct value exception, text_buffer *text);
// Whether that gives only the first MAX_MESSAGE_LENGTH characters.
bool exception_message_is_cut(struct values *values, struct value exception);

const char *exception_state_name(unsigned state);

#endif
