#include "inspector/cli/monitor/looks.h"

#include "inspector/cli/classes.h"
#include "inspector/decoder/detect/detect.h"
#include "support/clock.h"
#include "support/memory_watch.h"

#include <ctype.h>
#include <malloc.h>

enum {
    RETRY_MILLISECONDS = 30000,
    // Against a younger baseline, a leak would pass for something that does not grow.
    USEFUL_BASELINE_MILLISECONDS = 60000,
    REST_PER_EVALUATION = 10,
};

static const struct plan WHOLE = {.parts = PART_ALL, .extent = EXTENT_WHOLE};

struct look {
    struct decoder *own_decoder;
    struct inspection *inspection; // NULL if it failed
};

static const char *shown(struct entry *entry, const char *text)
{
    return text_name(&entry->arena, text, strlen(text), 1);
}

static void report_failure(struct monitor_looks *looks, struct entry *entry, const char *what,
                           struct error *error)
{
    if (error->kind == ERROR_CANCELLED)
        return;
    error_record(error, error->kind, "%s: %s", what, error->cause);
    complain_of(error);
    entry->failure = shown(entry, error->cause);
    looks->retry_at_ms = clock_milliseconds() + RETRY_MILLISECONDS;
}

// Stacks need a new decoder, which knows the libraries that were loaded since we began. The first
// still serves if the runtime's debug file has been upgraded away.
static struct look take_look(struct monitor_looks *looks, struct plan plan, struct entry *entry,
                             struct error *error)
{
    struct session *session = looks->call->session;
    struct look look = {0};
    memory_set_yielding(true);
    if (!target_list_running_threads(session->target, error))
        return look;
    if (plan.parts & PART_WAITS)
        look.own_decoder = decoder_open(session->target, &session->settings.symbols, error);
    plan.never_pauses = session->settings.never_pauses;
    *error = (struct error){0};
    look.inspection =
        inspection_take(look.own_decoder ? look.own_decoder : session->decoder, &plan, error);
    if (look.inspection) {
        entry->pause_ms += look.inspection->pause_ms;
        pause_ration_spend(&looks->ration, look.inspection->pause_ms);
    }
    return look;
}

// Killing a monitor that waits would free next to nothing, and lose the record of the end.
static void rest(void)
{
    malloc_trim(0);
    memory_set_yielding(false);
}

static void end_look(struct look *look)
{
    inspection_destroy(look->inspection);
    decoder_close(look->own_decoder);
    rest();
}

static bool evaluate(struct monitor_looks *looks, struct inspection *inspection,
                     struct error *error)
{
    struct call call = *looks->call;
    call.inspection = inspection;
    call.error = error;
    bool succeeded = true;
    VECTOR_EACH(trigger, &looks->triggers) {
        struct class_pattern classes;
        if (succeeded && trigger_needs_pause(trigger))
            succeeded = call_find_budget_classes(&call, trigger->budget.pattern, &classes,
                                                 &(bool){false}) &&
                        trigger_see_heap(trigger, classes, inspection, error);
    }
    values_destroy(call.values);
    return succeeded;
}

static void note_saved(struct entry *entry, const struct saved *saved)
{
    entry->saved = shown(entry, saved->snapshot.path);
    entry->saved_bytes = saved->snapshot.status.st_size;
}

bool monitor_save_baseline(struct monitor_looks *looks, struct entry *entry)
{
    struct error error = {0};
    entry->trigger = "baseline";
    struct look look = take_look(looks, WHOLE, entry, &error);
    if (look.inspection && !evaluate(looks, look.inspection, &error) && error_is_usage(&error)) {
        *looks->call->error = error;
        end_look(&look);
        return false;
    }
    const struct saved *saved =
        look.inspection ? evidence_save(&looks->evidence, look.inspection, NULL, &error) : NULL;
    end_look(&look);
    if (saved)
        note_saved(entry, saved);
    else
        report_failure(looks, entry, "the baseline was not saved", &error);
    looks->retry_at_ms = 0;
    return true;
}

static struct saved *save(struct monitor_looks *looks, const char *cause, struct entry *entry,
                          struct error *error)
{
    if (!evidence_check_room(&looks->evidence, error))
        return NULL;
    struct look look = take_look(looks, WHOLE, entry, error);
    struct saved *saved =
        look.inspection ? evidence_save(&looks->evidence, look.inspection, cause, error) : NULL;
    end_look(&look);
    return saved;
}

// The first finding, or else the line that says that there is none.
static const char *headline_of(const char *diagnosis, struct arena *arena)
{
    const char *first = strstr(diagnosis, "\n1. ");
    const char *line = first ? first + strlen("\n1. ") : diagnosis;
    return arena_format(arena, "%.*s", (int)strcspn(line, "\n"), line);
}

static void conclude_save(struct monitor_looks *looks, struct saved *saved, bool has_changed,
                          struct entry *entry, struct error *error)
{
    if (!saved) {
        char *what = memory_format("nothing was saved for %s", entry->trigger);
        report_failure(looks, entry, what, error);
        free(what);
        return;
    }
    note_saved(entry, saved);
    bool uses_baseline = has_changed || saved->at_ms - looks->evidence.baseline.at_ms >=
                                            USEFUL_BASELINE_MILLISECONDS;
    memory_set_yielding(true);
    char *text =
        evidence_diagnose(&looks->evidence, saved, looks->call->session, uses_baseline, error);
    if (text) {
        entry->diagnosis = shown(entry, saved->diagnosis.path);
        entry->headline = headline_of(text, &entry->arena);
    } else {
        report_failure(looks, entry, "the snapshot was saved without its diagnosis", error);
        looks->retry_at_ms = 0;
    }
    free(text);
    rest();
}

static void evaluate_if_due(struct monitor_looks *looks, struct entry *entry)
{
    struct plan plan = {0};
    double began = clock_milliseconds();
    if (!triggers_plan(&looks->triggers, &plan) || !pause_ration_allows(&looks->ration) ||
        began < looks->evaluate_at_ms || began < looks->retry_at_ms)
        return;
    struct error error = {0};
    struct look look = take_look(looks, plan, entry, &error);
    if (!look.inspection || !evaluate(looks, look.inspection, &error))
        report_failure(looks, entry, "the triggers were not evaluated", &error);
    end_look(&look);
    looks->evaluate_at_ms = began + (clock_milliseconds() - began) * REST_PER_EVALUATION;
}

// The first time is urgent, since the process may be about to die. One that comes and goes waits.
static const struct trigger *trigger_to_save(const struct monitor_looks *looks)
{
    bool is_due = pause_ration_allows(&looks->ration) && clock_milliseconds() >= looks->retry_at_ms;
    VECTOR_EACH(trigger, &looks->triggers)
        if (trigger->is_pending && (is_due || !trigger->was_tried))
            return trigger;
    return NULL;
}

bool monitor_has_save_due(const struct monitor_looks *looks)
{
    return trigger_to_save(looks);
}

void monitor_follow_triggers(struct monitor_looks *looks, struct entry *entry)
{
    if (!trigger_to_save(looks))
        evaluate_if_due(looks, entry);
    const struct trigger *first = trigger_to_save(looks);
    if (!first)
        return;
    const char *start = first->text + strspn(first->text, " \t\r\n");
    char measure[16] = "";
    for (size_t i = 0; i + 1 < sizeof measure && isalpha((unsigned char)start[i]); i++)
        measure[i] = (char)tolower((unsigned char)start[i]);
    struct error error = {0};
    struct saved *saved = save(looks, measure, entry, &error);
    VECTOR_EACH(trigger, &looks->triggers) {
        if (!trigger->is_pending)
            continue;
        const char *text = shown(entry, trigger->text);
        if (!trigger->was_ever_false && !trigger->was_tried)
            complain("%s is true from the start; a trigger says when to save, as in "
                     "'resident > 2G'",
                     text);
        entry->trigger =
            entry->trigger ? arena_format(&entry->arena, "%s; %s", entry->trigger, text) : text;
        trigger->was_tried = true;
        trigger->is_pending = !saved;
    }
    conclude_save(looks, saved, first->was_ever_false, entry, &error);
}

void monitor_save_on_request(struct monitor_looks *looks, struct entry *entry)
{
    struct error error = {0};
    entry->trigger = "SIGUSR1";
    conclude_save(looks, save(looks, "request", entry, &error), false, entry, &error);
}

static bool exit_is_crash(struct monitor_looks *looks, struct entry *entry)
{
    struct error unused;
    struct look look =
        take_look(looks, (struct plan){.parts = PART_THREADS | PART_WAITS}, entry, &unused);
    bool is_crash = look.inspection && is_exit_a_crash(look.inspection->heap);
    end_look(&look);
    return is_crash;
}

// Nothing is printed before the release, since our output may block.
void monitor_save_crash(struct monitor_looks *looks, struct crash_trap *trap,
                        const struct held_crash *crash, struct entry *entry)
{
    struct error error = {0};
    struct pause_ration ration = looks->ration;
    bool is_crash = crash->kind != CRASH_EXIT || exit_is_crash(looks, entry);
    struct saved *saved = is_crash ? save(looks, "crash", entry, &error) : NULL;
    crash_trap_release(trap);
    looks->ration = ration;
    if (!is_crash)
        return;
    entry->trigger = "crash";
    conclude_save(looks, saved, false, entry, &error);
}
