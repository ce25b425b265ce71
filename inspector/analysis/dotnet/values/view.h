// A value as the program sees it: a Nullable is its contents, a DateTime a date, a List its items.
// Whatever is of an unknown class or layout is seen by its raw fields.
#ifndef INSPECTOR_ANALYSIS_DOTNET_VALUES_VIEW_H
#define INSPECTOR_ANALYSIS_DOTNET_VALUES_VIEW_H

#include "inspector/analysis/dotnet/values/collections.h"
#include "inspector/analysis/values/scalars.h"

enum view_kind {
    VIEW_MISSING, // value.form says why
    VIEW_NULL,
    VIEW_SCALAR, // the text is all of it: a number, an enum, a string, a date
    VIEW_NAMED,  // an object that the text stands for: a StringBuilder, a Uri, a Type
    VIEW_COLLECTION,
    VIEW_DELEGATE,
    VIEW_WEAK_REFERENCE,
    VIEW_FIELDS,
};

struct view {
    enum view_kind kind;
    struct value value;           // followed, unboxed, and out of its Nullable
    enum spelling spelling;       // of the text
    bool is_cut;                  // the text is only the start of a string
    struct collection collection; // of VIEW_COLLECTION
    struct value target;          // of VIEW_WEAK_REFERENCE; null once it has been collected
};

// Replaces `text` with that of a VIEW_SCALAR or VIEW_NAMED: valid UTF-8 with nothing escaped, and
// of a string at most `most_characters`. Weak references need PART_ROOTS.
struct view view_of(struct values *values, struct value value, uint64_t most_characters,
                    text_buffer *text);
// The same, but no class of the library is known.
struct view raw_view_of(struct values *values, struct value value, uint64_t most_characters,
                        text_buffer *text);

// Whether so much can be viewed before the deadline of `values`. If not, reading gives up now
// rather than then, so that no time in a pause is spent in vain.
bool views_fit_deadline(struct values *values, uint64_t items, uint64_t characters);

// Follows a reference, and takes a value out of its box and its Nullable.
struct value value_unwrap(struct values *values, struct value value);

// The few properties that are known to give just what is stored, such as Count; else FORM_ABSENT.
struct value value_property(struct values *values, struct value owner, const char *name);
bool is_declared_as_object(struct value value);

struct delegate_call {
    const char *method;  // NULL if it is unknown
    struct value target; // null for a static method
};

// How many methods a delegate calls; 0 for anything else.
uint64_t delegate_call_count(struct values *values, struct value delegate);
struct delegate_call delegate_call_at(struct values *values, struct value delegate, uint64_t index);
// The call that a delegate holds itself, whatever others it lists.
struct delegate_call delegate_own_call(struct values *values, struct value delegate);

// Reads what is otherwise read when it is asked for: the loaded classes, the types of statics, and
// the name behind every delegate, Type and Assembly. A snapshot, or a copy that is to outlast the
// process, needs them all.
bool values_learn_names(struct heap_bytes *heap_bytes, struct error *error);

#endif
