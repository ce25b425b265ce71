// What a command has at hand while it runs.
#ifndef INSPECTOR_CLI_CALL_H
#define INSPECTOR_CLI_CALL_H

#include "inspector/analysis/values/value.h"
#include "inspector/cli/output/emit.h"
#include "inspector/cli/request.h"
#include "inspector/cli/session.h"
#include "support/text.h"

struct call {
    struct session *session;
    const struct request *request;
    char **arguments;
    size_t argument_count;

    // One of these two is silent, so a command may write to both.
    const struct output *output;
    struct emitter *json;
    struct error *error;
    struct output diverted; // what `output` points to while a file goes to standard output

    struct inspection *inspection; // set by call_inspect
    struct session baseline;       // opened by call_baseline
    struct inspection *compared;   // an earlier heap that the answer also rests on
    struct values *values;         // made by call_values

    bool withholds_strings; // the command offers --strings, and it was not given
    bool is_dry_run;        // see call_answer_from_values
    bool counts_garbage;    // its answer goes through every object, whether reachable or not
    bool found_violation;
    bool reports_damage;  // so damaged objects are its findings, not gaps in its answer
    bool is_partial;      // for a reason that the command has given itself
    bool writes_own_json; // so no document is finished for it
};

// A command works out its whole answer before it writes any of it, and returns false, with
// `error` set, only before it has written.
typedef bool command_function(struct call *call);

// The command's options, by name. A number has been checked against its range.
static inline const char *call_text(const struct call *call, const char *option)
{
    return request_option(call->request, option);
}

static inline bool call_has(const struct call *call, const char *option)
{
    return call_text(call, option) != NULL;
}

uint64_t call_number(const struct call *call, const char *option, uint64_t if_absent);

bool call_inspect(struct call *call, struct plan plan);
// The same with all that the object graph needs, and then the graph.
const struct graph *call_graph(struct call *call, unsigned more_parts);
// Opens a snapshot or a core as `call->compared`.
bool call_baseline(struct call *call, const char *path, struct plan plan);

// The reader of values for `inspection`. Its gaps are the answer's.
struct values *call_values(struct call *call);
// Frees what the call has made for itself.
void call_release(struct call *call);

// Whether the answer so far has a gap.
bool call_is_partial(const struct call *call);
// What is missing from it, in words.
string_list call_gaps(const struct call *call);

// How many of `count` rows to write: none once the reader has gone.
static inline size_t call_rows(const struct call *call, size_t count)
{
    return ferror_unlocked(call->output->stream) ? 0 : min_u64(count, call->output->row_limit);
}

// Whether an argument is meant as an address: hexadecimal, or a shortcut such as $3.
bool looks_like_address(const char *text);
// The object that `address` lies in; it is an error if there is none.
bool call_find_object(struct call *call, address_t address, struct object *object);
// The shortest paths to a node of the graph. The caller destroys them.
struct shortest_paths *call_trace_back(struct call *call, node_t node);

#endif
