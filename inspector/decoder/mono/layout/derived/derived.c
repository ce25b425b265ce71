#include "inspector/decoder/mono/layout/derived/derived.h"

#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/layout/derived/topics.h"
#include "inspector/decoder/mono/layout/stripped/stripped.h"

#include <limits.h>

enum {
    ATTEMPTS = 3,     // a running process may change under a test
    MAX_FAILURES = 3, // in calls; after that, a topic no longer lengthens each pause
    MAX_POINTERS = 1 << 21,
    JIT_DATA_SPAN = 4096,
};

enum topic_id {
    CORLIB,
    CLASSES,
    TABLES,
    DOMAINS,
    FIELDS,
    STATICS,
    GENERICS,
    OVERRIDES,
    GENERIC_METHODS,
    CODE,
    LINES,
    CALLBACKS,
    THREADS,
    JIT_DATA,
    SIGNAL_STACKS,
    TRANSITIONS,
    THREAD_STATICS,
    HANDLE_STACKS,
    LOCKS,
    THREAD_POOL,
    TRACES,
    THROW_COUNTER,
    POOLS,
    TOPIC_COUNT,
};

#define NEEDS(topic) (1U << (topic))

// Each comes after those that it needs.
static const struct topic {
    bool (*derive)(struct evidence *evidence);
    void (*forget)(struct mono_layout *layout); // NULL if nothing can be read without it
    const char *subject;                        // what is missing then
    unsigned parts;                             // of a heap, which are then partial
    unsigned needs;
    unsigned lacks; // parts in which to find nothing would then mean nothing
} TOPICS[TOPIC_COUNT] = {
    [CORLIB] = {.derive = derive_corlib},
    [CLASSES] = {.derive = derive_classes},
    [TABLES] = {.derive = derive_tables},
    [DOMAINS] = {.derive = derive_domains},
    [FIELDS] = {.derive = derive_fields},
    [STATICS] = {.derive = derive_statics},
    [GENERICS] = {.derive = derive_generics},
    [OVERRIDES] = {derive_overrides, forget_overrides, "the overrides that delegates call",
                   .parts = PART_ROOTS},
    [GENERIC_METHODS] = {derive_generic_methods, forget_generic_methods,
                         "the type arguments of methods", PART_THREADS, .needs = NEEDS(OVERRIDES)},
    [CODE] = {derive_code, forget_code, "managed stacks", PART_THREADS, .lacks = PART_WAITS},
    [LINES] = {derive_lines, forget_lines, "source lines", PART_THREADS, .needs = NEEDS(CODE)},
    [CALLBACKS] = {derive_callbacks, forget_callbacks, "callbacks from native code", PART_WAITS,
                   .needs = NEEDS(LINES)},
    [THREADS] = {derive_threads, forget_threads, "managed threads", PART_THREADS | ALL_ROOTS,
                 .lacks = PART_WAITS},
    [JIT_DATA] = {derive_jit_data, forget_jit_data, "where a thread faulted", PART_WAITS,
                  .needs = NEEDS(THREADS)},
    [SIGNAL_STACKS] = {derive_signal_stacks, forget_signal_stacks, "the signal that began a crash",
                       PART_WAITS, .needs = NEEDS(JIT_DATA)},
    [TRANSITIONS] = {derive_transitions, forget_transitions,
                     "the frames behind native code that has no unwind tables", PART_THREADS,
                     .needs = NEEDS(CODE) | NEEDS(JIT_DATA)},
    [THREAD_STATICS] = {derive_thread_statics, forget_thread_statics, "thread statics", PART_ROOTS,
                        .needs = NEEDS(THREADS)},
    [HANDLE_STACKS] = {derive_handle_stacks, forget_handle_stacks,
                       "the roots in the runtime's handle stacks", ALL_ROOTS,
                       .needs = NEEDS(JIT_DATA)},
    [LOCKS] = {derive_locks, forget_locks, "locks", PART_WAITS, NEEDS(THREADS),
               PART_WAITS | PART_MONITORS},
    [THREAD_POOL] = {derive_thread_pool, forget_thread_pool, "the thread pool's counts",
                     .parts = PART_WAITS},
    [TRACES] = {derive_traces, forget_traces, "the stack traces of exceptions",
                .parts = PART_WAITS},
    [THROW_COUNTER] = {derive_throw_counter, forget_throw_counter, "the count of exceptions",
                       .parts = PART_ACTIVITY},
    [POOLS] = {derive_pools, forget_pools, "Mono's share of native memory", .parts = PART_NATIVE},
};

// Functions that are recognised by name. Releases differ in their messages.
#define ENDS_UNHANDLED EITHER(REPORTS_UNHANDLED, EXPORTED("mono_unhandled_exception"))

static const struct rule RULES[] = {
    {"mono_get_runtime_build_info", EXPORTED("mono_get_runtime_build_info"), WATCHING},
    {"total_domain_code_alloc", COUNTER("Total code space allocated"), WATCHING},
    {"mono_jit_compile_method_inner", COMPILES, WATCHING},
    {"mono_handle_exception_internal", HANDLES_EXCEPTION, PART_WAITS},
    {"mono_handle_native_crash", REPORTS_CRASH, PART_WAITS},
    {"altstack_handle_and_restore", ALL(CALLERS(REPORTS_CRASH), CALLERS(BEGINS_HANDLING)),
     WATCHING},
    {"mono_unhandled_exception_internal", REPORTS_UNHANDLED, WATCHING},
    {"mono_invoke_unhandled_exception_hook", CALLS_UNHANDLED_HOOK, PART_WAITS},
    {"mono_unhandled_exception_checked", ALL(SAYING("UnhandledException"), CALLED(ENDS_UNHANDLED)),
     PART_WAITS},
    {0},
};

struct derivation {
    struct evidence evidence;
    unsigned established, tried; // sets of topics
    const char *failed_facts[TOPIC_COUNT];
    unsigned failures[TOPIC_COUNT];
};

// What no answer needs on Boehm, which scans every thread where it stands.
static void drop_what_is_not_derived(struct mono_layout *layout)
{
    layout->thread.state = layout->thread.flags = layout->thread.saved_states = (struct member){0};
    layout->execution.interpreter.context = (struct member){0};
    layout->execution.thread.info_size = 0;
    // The context of a fault is known by what it holds.
    layout->execution.fault_context =
        (struct member){.size = JIT_DATA_SPAN, .stride = WORD_SIZE, .exists = true};
}

struct derivation *derivation_open(struct mono *mono)
{
    struct derivation *derivation = memory_new(1, sizeof *derivation);
    derivation->evidence = (struct evidence){
        .mono = mono, .layout = &mono->layout, .search = clue_search_begin(mono->module)};
    stripped_mono_assume(mono, &derivation->evidence.search, RULES);
    drop_what_is_not_derived(&mono->layout);
    return derivation;
}

void derivation_close(struct derivation *derivation)
{
    if (derivation)
        evidence_free(&derivation->evidence);
    free(derivation);
}

static void derive_topic(struct derivation *derivation, enum topic_id id)
{
    const struct topic *topic = &TOPICS[id];
    struct evidence *evidence = &derivation->evidence;
    unsigned unmet = topic->needs & ~derivation->established;
    bool holds = false;
    evidence->failed_fact = unmet ? derivation->failed_facts[__builtin_ctz(unmet)] : NULL;
    unsigned attempts = unmet ? 0 : derivation->failures[id] ? 1 : ATTEMPTS;
    for (unsigned attempt = 0; !holds && attempt < attempts; attempt++) {
        if (attempt)
            reader_forget(evidence->mono->base.reader);
        evidence->is_too_early = false;
        evidence->pointers_left = MAX_POINTERS;
        holds = topic->derive(evidence);
    }
    derivation->failed_facts[id] = holds ? NULL : evidence->failed_fact;
    derivation->failures[id] += attempts && !holds;
    if (holds && !evidence->is_too_early)
        derivation->established |= NEEDS(id);
    else if (!holds && topic->forget)
        topic->forget(evidence->layout);
}

// The caller frees it.
static char *describe_build(const struct derivation *derivation)
{
    const struct clue_search *search = &derivation->evidence.search;
    const char *version = stripped_mono_version(search);
    char *identity = file_image_identity(&search->code.image);
    char *text = memory_format("%s (Mono %.40s; %s)", module_path(search->code.image.module),
                               version ? version : "of an unknown version", identity);
    free(identity);
    return text;
}

static bool refuse(const struct derivation *derivation, const char *fact, struct error *error)
{
    char *build = describe_build(derivation);
    error_record(error, ERROR_MONO_LAYOUT_UNKNOWN,
                 "%s has no debug information, and its %s could not be worked out", build, fact);
    free(build);
    return false;
}

// Names and metadata lie in the class library's file, which a core leaves out.
static bool has_class_library(struct evidence *evidence, struct error *error)
{
    struct mono *mono = evidence->mono;
    map_free(&mono->image_states);
    mono->image_states = (struct map){0};
    if (mono_image_is_trusted(mono, evidence->corlib))
        return true;
    text_buffer path = {0};
    reader_string(mono->base.reader, PEEK(evidence->corlib, mono->layout.metadata.image.name),
                  PATH_MAX, &path);
    error_record(
        error, ERROR_CLASS_LIBRARY_NEEDED,
        "%s is missing or is not the one that the program loaded, and a Mono without debug "
        "information cannot be read without it",
        text_string(&path));
    vector_free(&path);
    return false;
}

static bool find_root_domain(struct derivation *derivation, struct error *error)
{
    struct evidence *evidence = &derivation->evidence;
    uint64_t faults = fault_count(evidence->mono);
    evidence->failed_fact = NULL;
    evidence->domain = evidence_returned_by(evidence, "mono_get_root_domain");
    if (evidence->failed_fact)
        return refuse(derivation, evidence->failed_fact, error);
    if (fault_count(evidence->mono) != faults)
        return error_raise(error, ERROR_MONO_STATE_UNREADABLE,
                           "the state of Mono at " ADDRESS_FORMAT " cannot be read",
                           evidence->mono->base.reader->last_fault);
    return evidence->domain || error_raise(error, ERROR_MONO_NOT_STARTED,
                                           "Mono is loaded, but has not set up its heap yet");
}

static bool advance(struct derivation *derivation, unsigned parts, struct error *error)
{
    if (!derivation->evidence.domain && !find_root_domain(derivation, error))
        return false;
    for (enum topic_id id = 0; id < TOPIC_COUNT; id++) {
        const struct topic *topic = &TOPICS[id];
        bool is_worth_trying = !topic->forget || !(derivation->tried & NEEDS(id)) ||
                               (topic->parts & parts && derivation->failures[id] < MAX_FAILURES);
        if (derivation->established & NEEDS(id) || !is_worth_trying)
            continue;
        if (id == CLASSES && !has_class_library(&derivation->evidence, error))
            return false;
        derivation->tried |= NEEDS(id);
        derive_topic(derivation, id);
        if (derivation->failed_facts[id] && !topic->forget)
            return refuse(derivation, derivation->failed_facts[id], error);
    }
    return true;
}

bool derivation_advance(struct derivation *derivation, unsigned parts, struct error *error)
{
    // Wrong candidates lead nowhere, which is no damage.
    struct reader *reader = derivation->evidence.mono->base.reader;
    uint64_t faults = reader->faults;
    bool can_read = advance(derivation, parts, error);
    reader->faults = faults;
    return can_read;
}

void derivation_report(const struct derivation *derivation, unsigned parts, struct heap *heap)
{
    bool has_gap = false;
    for (enum topic_id id = 0; id < TOPIC_COUNT; id++) {
        const char *fact = derivation->failed_facts[id];
        if (!fact || !(TOPICS[id].parts & parts))
            continue;
        heap_add_gap(heap, "%s cannot be read, since Mono's %s could not be worked out",
                     TOPICS[id].subject, fact);
        has_gap = true;
        heap_set_lack(heap, TOPICS[id].lacks, LACK_IN_BUILD);
    }
    if (has_gap) {
        char *build = describe_build(derivation);
        heap_add_gap(heap, "please report that, naming %s", build);
        free(build);
    }
}
