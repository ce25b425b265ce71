// Establishing one fact about the layout, and what the facts share.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_DERIVED_FACTS_H
#define INSPECTOR_DECODER_MONO_LAYOUT_DERIVED_FACTS_H

#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/layout/stripped/checks.h"
#include "inspector/decoder/mono/layout/stripped/rules.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "symbols/code/accessors.h"

// How far a structure is searched, in bytes.
enum {
    SMALL_SPAN = 128,
    CLASS_SPAN = 320,
    DOMAIN_SPAN = 768,
    LARGE_SPAN = 2048,
};

enum known_class {
    CLASS_OBJECT,
    CLASS_STRING,
    CLASS_INT32,
    CLASS_EXCEPTION,
    CLASS_THREAD,
    KNOWN_CLASS_COUNT,
};

struct sampled_thread {
    address_t object, pthread, info;
};

// What the tests look at. Each topic fills in what the later ones need.
struct evidence {
    struct mono *mono;
    struct mono_layout *layout;
    struct clue_search search;
    address_list variables; // all that the code refers to; listed on first use

    address_t corlib, domain, known[KNOWN_CLASS_COUNT];
    address_list vtables;  // the root domain's first
    address_list classes;  // of those: the class library's, but for arrays and generic instances
    address_list generics; // some generic instances
    address_list code;     // some MonoJitInfo
    address_list thread_objects;
    struct sampled_thread threads[2]; // the finalizer's, and the oldest other one
    uint64_t *expected;               // for a test of bits: a value for each of `classes`

    uint32_t pointers_left; // that a topic may follow, so that damaged lists cannot hold it up
    const char *failed_fact;
    bool is_too_early; // the process has nothing of the kind yet, so nothing needs the facts
};

typedef bool fact_test(struct evidence *evidence);

struct way {
    const char *accessor;
    int64_t argument;        // its second
    enum accessor_kind kind; // ACCESSOR_MEMBER unless given
    // Without an accessor that is understood, exactly one place in this span must pass the test.
    uint32_t start, span;
    bool takes_first;             // for a span that may reach into a neighbour of the same kind
    struct member *companions[2]; // keep their distance from the member
};

// Each of these is false, and notes the name, if the fact cannot be established. `test` reads by
// evidence->layout, and may be NULL for an accessor's member that a later test depends on.
bool derive_member(struct evidence *evidence, const char *name, struct member *member,
                   fact_test *test, struct way way);
// A size: the first multiple of a word, up to `span`, that passes.
bool derive_size(struct evidence *evidence, const char *name, uint32_t *size, uint32_t span,
                 fact_test *test);
// The one variable that passes, among those of the clue, or with no clue among all that are not 0.
bool derive_variable(struct evidence *evidence, const char *name, struct variable *variable,
                     const struct clue *clue, fact_test *test);
// A member of an object, by the name of the managed field that mirrors it.
bool derive_field(struct evidence *evidence, const char *name, struct member *member,
                  address_t klass, const char *field);
bool confirm_fact(struct evidence *evidence, const char *name, bool holds);

// The first goes on with the name of an accessor.
#define DERIVE(name, member, test, ...)                                                            \
    derive_member(evidence, name, &(member), test, (struct way){.accessor = __VA_ARGS__})
#define SEARCH(name, member, test, ...)                                                            \
    derive_member(evidence, name, &(member), test, (struct way){__VA_ARGS__})
#define CONFIRM(name, test) confirm_fact(evidence, name, test(evidence))
#define PEEK(structure, member) peek(evidence->mono, structure, member)
#define PEEK_WORD(address) peek_word(evidence->mono, address)

// True, for a topic to return when it finds nothing to look at.
bool evidence_too_early(struct evidence *evidence);
// The value of the variable that an exported function returns; 0 if that is not understood.
address_t evidence_returned_by(struct evidence *evidence, const char *function);
const address_list *evidence_variables(struct evidence *evidence);
bool evidence_is_text(struct evidence *evidence, address_t address, const char *pattern);
bool evidence_is_pointer(struct evidence *evidence, address_t address);
bool evidence_is_function(const struct evidence *evidence, address_t address);
bool evidence_is_method(struct evidence *evidence, address_t method);
// The first entries of what may be a GHashTable; none if it is not.
address_list evidence_hash_entries(struct evidence *evidence, address_t table);
// A class's own MonoClassField of this name, or 0.
address_t evidence_field_named(struct evidence *evidence, address_t klass, const char *name);
void evidence_free(struct evidence *evidence);

#endif
