#include "inspector/cli/classes.h"

#include "inspector/cli/suggest.h"
#include "support/sort.h"

enum {
    CANDIDATES_SHOWN = 8
};

static bool refuse_ambiguous(struct call *call, struct class_lookup *lookup)
{
    text_buffer names = {0};
    size_t count = lookup->candidates.count, shown = min_u64(count, CANDIDATES_SHOWN);
    vector_sort(&lookup->candidates, compare_strings);
    for (size_t i = 0; i < shown; i++)
        text_format(&names, "%s%s", i ? ", " : "", lookup->candidates.items[i]);
    if (count > shown)
        text_format(&names, " and %zu more", count - shown);
    error_usage(call->error, "'%s' fits %zu classes: %s", lookup->culprit, count,
                text_string(&names));
    vector_free(&names);
    return error_remedy(call->error, "give more of the name, or a pattern with a * for several");
}

// The caller frees it.
static char *advise(const struct class_lookup *lookup)
{
    const char *start = lookup->culprit + strspn(lookup->culprit, "*");
    char *stem = memory_format("%.*s", (int)(*start ? 1 + strcspn(start + 1, "*<") : 0), start);
    char *nearest = suggest(stem, lookup->candidates.items, lookup->candidates.count);
    char *advice =
        nearest
            ? memory_format("did you mean %s?", nearest)
            : memory_format("`histogram` lists the classes%s",
                            strchr(stem, '.') ? ", and `statics CLASS` their static fields" : "");
    free(nearest);
    free(stem);
    return advice;
}

static const char *reason_for_doubt(const struct heap *heap)
{
    return heap->lacks_some_definitions ? "an assembly that cannot be read may define it"
           : heap->loaded_classes.count
               ? "an older snapshot does not list the framework's unused classes"
               : "only the classes that have objects are known here";
}

static bool judge_missing(struct call *call, const struct class_lookup *lookup, bool is_budget)
{
    bool is_pattern = strchr(lookup->pattern.text, '*');
    char *advice = advise(lookup);
    bool may_go_on = true;
    if (is_pattern && !is_budget) {
        if (!call->is_dry_run)
            complain("no class matches '%s'; %s", lookup->culprit, advice);
    } else if (call_is_partial(call)) {
        values_add_gap(call_values(call), "no class that could be read matches '%s'; %s",
                       lookup->culprit, advice);
    } else if (lookup->outcome == CLASS_UNSURE && !call_has(call, "strict")) {
        values_add_gap(call_values(call), "no class matches '%s', but %s; %s", lookup->culprit,
                       reason_for_doubt(call->inspection->heap), advice);
    } else {
        error_usage(call->error, "no class matches '%s'", lookup->culprit);
        may_go_on = error_remedy(call->error, "%s", advice);
    }
    free(advice);
    return may_go_on;
}

static bool judge_unloaded(struct call *call, const struct class_lookup *lookup, const char *typed)
{
    // In a partial answer, the class may be among what could not be read.
    if (call_has(call, "strict") && !call_is_partial(call)) {
        error_usage(call->error, "%s is defined, but is no loaded class", lookup->pattern.text);
        return error_remedy(call->error, "leave out --strict if the class need not be loaded");
    }
    // An empty answer would not show which class it is about.
    if (lookup->was_short && !call->is_dry_run)
        complain("'%s' is taken to be %s", typed, lookup->pattern.text);
    return true;
}

static bool find(struct call *call, const char *typed, bool is_budget,
                 struct class_pattern *pattern, bool *is_loaded)
{
    struct class_lookup lookup =
        class_look_up(typed, call->inspection->heap, call->compared ? call->compared->heap : NULL);
    class_lookup_ask_guests(&lookup, call->inspection->heap_bytes);
    if (call->compared)
        class_lookup_ask_guests(&lookup, call->compared->heap_bytes);
    *pattern = lookup.pattern;
    pattern->includes_derived = call_has(call, "derived");
    *is_loaded = lookup.outcome == CLASS_LOADED;
    bool succeeded = lookup.outcome == CLASS_AMBIGUOUS ? refuse_ambiguous(call, &lookup)
                     : lookup.outcome == CLASS_DEFINED
                         ? judge_unloaded(call, &lookup, typed)
                         : *is_loaded || judge_missing(call, &lookup, is_budget);
    class_lookup_free(&lookup);
    return succeeded;
}

bool call_find_classes(struct call *call, const char *typed, struct class_pattern *pattern)
{
    return find(call, typed, false, pattern, &(bool){false});
}

bool call_find_budget_classes(struct call *call, const char *typed, struct class_pattern *pattern,
                              bool *is_loaded)
{
    return find(call, typed, true, pattern, is_loaded);
}

bool call_find_running_classes(struct call *call, const char *typed, struct arena *arena,
                               struct class_pattern *pattern)
{
    struct inspection *running =
        inspection_take(call->session->decoder, &(struct plan){.never_pauses = true}, call->error);
    if (!running)
        return false;
    struct class_lookup lookup = class_look_up(typed, running->heap, NULL);
    bool is_known = lookup.outcome <= CLASS_DEFINED;
    *pattern = (struct class_pattern){text_typed_name(arena, typed), .loosest = FIT_BARE};
    if (is_known)
        *pattern = (struct class_pattern){arena_format(arena, "%s", lookup.pattern.text),
                                          .loosest = lookup.pattern.loosest};
    bool succeeded =
        lookup.outcome == CLASS_AMBIGUOUS
            ? refuse_ambiguous(call, &lookup)
            : is_known || lookup.outcome == CLASS_UNSURE || judge_missing(call, &lookup, false);
    class_lookup_free(&lookup);
    inspection_destroy(running);
    return succeeded;
}

void call_doubt_class(struct call *call, const char *name)
{
    struct class_lookup lookup = class_look_up(name, call->inspection->heap, NULL);
    if (lookup.outcome > CLASS_DEFINED) {
        char *advice = advise(&lookup);
        complain("no class is called '%s'; %s", name, advice);
        free(advice);
    } else if (lookup.pattern.loosest != FIT_LITERAL) {
        complain("= compares whole names; for '%s', use is_a(address, CLASS)", name);
    } else if (strcmp(lookup.pattern.text, name) != 0) {
        complain("= compares whole names; did you mean %s?", lookup.pattern.text);
    }
    class_lookup_free(&lookup);
}

struct class_pattern call_prefetch_classes(struct call *call, const char *typed,
                                           struct arena *arena)
{
    struct class_pattern pattern = {text_typed_name(arena, typed), call_has(call, "derived"),
                                    FIT_BARE};
    struct session *session = call->session;
    // Only a second pause would be worth avoiding. What fails here is reported by the first.
    if (session->keeps_copy || session->settings.core || strcmp(typed, "*") == 0 ||
        !session_decoder(session, call->error))
        return pattern;
    struct inspection *running =
        inspection_take(session->decoder, &(struct plan){.never_pauses = true}, call->error);
    if (!running)
        return pattern;
    struct class_lookup lookup = class_look_up(typed, running->heap, NULL);
    if (lookup.outcome <= CLASS_DEFINED) {
        pattern.text = arena_format(arena, "%s", lookup.pattern.text);
        pattern.loosest = lookup.pattern.loosest;
    }
    class_lookup_free(&lookup);
    inspection_destroy(running);
    return pattern;
}
