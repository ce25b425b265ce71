#include "inspector/access/errors.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/live.h"
#include "inspector/cli/monitor/looks.h"
#include "support/clock.h"
#include "support/memory_watch.h"

#include <poll.h>
#include <strings.h>

enum {
    DEFAULT_SECONDS = 5,
    DEFAULT_KEPT = 3,
    MAX_KEPT = 100000,
    SHORTEST_INTERVAL_NS = 10 * 1000,
    FIRST_INTERVAL_NS = 250 * 1000 * 1000, // long enough for the first line's rates
    LONGEST_WAIT_NS = 250 * 1000 * 1000,   // another of our threads may take a signal
    // The time for a runtime's own crash report, which may attach a debugger.
    REATTACH_MILLISECONDS = 30000,
};

struct monitoring {
    struct call *call;
    uint64_t interval_ns;
    bool saves, wants_crashes;
    struct monitor_looks looks;
    struct journal journal;
    struct sample_source source;
    struct sample sample;
    struct end_watch end;
    struct crash_trap *trap;
    double reattach_at_ms;
    int exit_status; // as the trap saw it, or -1
};

static volatile sig_atomic_t is_save_requested;

static void request_save(int signal_number)
{
    (void)signal_number;
    is_save_requested = true;
}

static bool parse_interval(struct monitoring *monitor)
{
    const char *text = call_text(monitor->call, "every");
    char *end = "";
    double seconds = text ? strtod(text, &end) : DEFAULT_SECONDS;
    if (!end[strspn(end, " \t\r\n")] && seconds <= MAX_SECONDS &&
        seconds * NANOSECONDS_PER_SECOND >= SHORTEST_INTERVAL_NS) {
        monitor->interval_ns = (uint64_t)(seconds * NANOSECONDS_PER_SECOND);
        return true;
    }
    return error_usage(monitor->call->error,
                       "--every takes a number of seconds, such as 60 or 0.5, not '%s'", text);
}

static bool parse_trigger(struct monitoring *monitor, const char *text)
{
    struct error *error = monitor->call->error;
    const char *word = text + strspn(text, " \t\r\n"), *end = word + strcspn(word, " \t\r\n");
    if (end - word == strlen("crash") && strncasecmp(word, "crash", end - word) == 0 &&
        !end[strspn(end, " \t\r\n")])
        return monitor->wants_crashes = true;
    struct trigger trigger = {.text = text};
    if (budget_parse(text, &trigger.budget, &(size_t){0}, error)) {
        vector_push(&monitor->looks.triggers, trigger);
        return true;
    }
    error_usage(error, "in --when '%.200s': %s", text, error->cause);
    return error_remedy(error, "a trigger is `crash`, or looks like 'resident > 2G'; quote it, "
                               "or the shell takes > for itself");
}

static bool parse_options(struct monitoring *monitor)
{
    struct call *call = monitor->call;
    const struct session_settings *settings = &call->session->settings;
    if (settings->core) {
        error_usage(call->error, "monitor needs a running process");
        return error_remedy(call->error, "`summary` and `diagnose` read a core or a snapshot");
    }
    VECTOR_EACH(given, &call->request->repeated)
        if (strcmp(given->name, "when") == 0 && !parse_trigger(monitor, given->value))
            return false;
    monitor->saves = call_has(call, "into");
    if (!monitor->saves && (call_has(call, "when") || call_has(call, "keep")))
        return error_usage(call->error, "--%s needs --into DIR, the directory to save in",
                           call_has(call, "when") ? "when" : "keep");
    if (monitor->wants_crashes && settings->never_pauses)
        return error_usage(call->error,
                           "--when crash has to stop the target; leave out --no-pause");
    return parse_interval(monitor);
}

static bool set_trap(struct monitoring *monitor, struct error *error)
{
    struct decoder *decoder = monitor->call->session->decoder;
    const struct probe_operations *probes = decoder->operations->probes;
    struct crash_signs signs = {0};
    if (probes->find_crash_signs)
        probes->find_crash_signs(decoder, &signs);
    monitor->trap = crash_trap_set(decoder->target, signs, error);
    return monitor->trap;
}

static void remove_trap(struct monitoring *monitor)
{
    if (!monitor->trap)
        return;
    monitor->exit_status = crash_trap_exit_status(monitor->trap);
    crash_trap_remove(monitor->trap);
    monitor->trap = NULL;
    monitor->reattach_at_ms = clock_milliseconds() + REATTACH_MILLISECONDS;
}

static void write_entry(struct monitoring *monitor, struct entry *entry)
{
    journal_write(&monitor->journal, &monitor->sample, entry);
    arena_free(&entry->arena);
}

static void save_held_crash(struct monitoring *monitor)
{
    struct held_crash crash;
    if (!monitor->trap || !crash_trap_claim(monitor->trap, &crash))
        return;
    struct entry entry = {0};
    samples_take(&monitor->source, &monitor->sample, &(struct error){0});
    monitor_save_crash(&monitor->looks, monitor->trap, &crash, &entry);
    if (entry.trigger)
        write_entry(monitor, &entry);
}

static void tend_trap(struct monitoring *monitor)
{
    struct error error;
    save_held_crash(monitor);
    if (monitor->trap && crash_trap_has_let_go(monitor->trap))
        remove_trap(monitor);
    if (!monitor->wants_crashes || monitor->trap || clock_milliseconds() < monitor->reattach_at_ms)
        return;
    monitor->reattach_at_ms = clock_milliseconds() + REATTACH_MILLISECONDS;
    if (!set_trap(monitor, &error) && error.kind != ERROR_PROCESS_EXITED)
        complain("crashes are not being caught for now: %s", error.cause);
}

// Until `due_ns`, or until there is something to do before then.
static void wait_until(struct monitoring *monitor, uint64_t due_ns)
{
    for (uint64_t now; tend_trap(monitor), (now = clock_nanoseconds()) < due_ns &&
                                               !progress_is_cancelled() && !is_save_requested;) {
        struct pollfd events[] = {
            {monitor->end.fd, POLLIN, 0},
            {monitor->trap ? crash_trap_descriptor(monitor->trap) : -1, POLLIN, 0},
        };
        struct timespec limit = {.tv_nsec = (long)min_u64(due_ns - now, LONGEST_WAIT_NS)};
        ppoll(events, COUNT_OF(events), &limit, NULL);
        if (events[0].revents)
            return;
        end_watch_refresh(&monitor->end);
    }
}

static void report_end(struct monitoring *monitor, const struct error *departure)
{
    // The parent learns of the exit only once we have let go.
    remove_trap(monitor);
    if (departure->kind == ERROR_PROCESS_REPLACED) {
        journal_write_end(&monitor->journal, &monitor->sample, NULL);
        return;
    }
    struct process_end end = end_watch_conclude(&monitor->end, monitor->exit_status);
    journal_write_end(&monitor->journal, &monitor->sample, &end);
}

static void act_on_sample(struct monitoring *monitor)
{
    struct entry entry = {0};
    triggers_see_sample(&monitor->looks.triggers, &monitor->source, &monitor->sample);
    if (is_save_requested) {
        is_save_requested = false;
        monitor_save_on_request(&monitor->looks, &entry);
    } else if (monitor->saves) {
        monitor_follow_triggers(&monitor->looks, &entry);
    }
    write_entry(monitor, &entry);
}

static void announce(const struct monitoring *monitor)
{
    if (monitor->journal.is_terminal)
        complain("monitoring process %d%s", monitor->end.pid,
                 call_has(monitor->call, "seconds") ? "" : "; Ctrl-C ends it");
    if (monitor->trap && crash_trap_weakness(monitor->trap))
        complain("an unhandled exception will be caught only as the process exits, which is too "
                 "late if its handler calls Environment.Exit: %s",
                 crash_trap_weakness(monitor->trap));
}

static bool follow(struct monitoring *monitor)
{
    uint64_t began = clock_nanoseconds(), seconds = call_number(monitor->call, "seconds", 0);
    uint64_t deadline = seconds ? began + seconds * NANOSECONDS_PER_SECOND : UINT64_MAX;
    struct error departure;
    struct entry first = {0};
    announce(monitor);
    memory_set_yielding(false);
    if (!monitor->saves)
        wait_until(monitor, began + min_u64(monitor->interval_ns, FIRST_INTERVAL_NS));
    else if (!monitor_save_baseline(&monitor->looks, &first))
        return false;
    bool is_present = samples_take(&monitor->source, &monitor->sample, &departure);
    if (is_present)
        triggers_see_sample(&monitor->looks.triggers, &monitor->source, &monitor->sample);
    if (is_present || first.saved)
        write_entry(monitor, &first);
    if (is_present && monitor_has_save_due(&monitor->looks) &&
        (is_present = samples_take(&monitor->source, &monitor->sample, &departure)))
        act_on_sample(monitor);
    for (uint64_t now; is_present && (now = clock_nanoseconds()) < deadline;) {
        // Intervals that have passed during a save are left out.
        uint64_t due = now + monitor->interval_ns - (now - began) % monitor->interval_ns;
        wait_until(monitor, min_u64(due, deadline));
        if (progress_is_cancelled())
            break;
        is_present = samples_take(&monitor->source, &monitor->sample, &departure);
        if (is_present)
            act_on_sample(monitor);
    }
    if (!is_present)
        report_end(monitor, &departure);
    journal_summarise(&monitor->journal);
    return true;
}

static bool start(struct monitoring *monitor)
{
    struct call *call = monitor->call;
    struct decoder *decoder = session_decoder(call->session, call->error);
    if (!decoder)
        return false;
    end_watch_open(&monitor->end, target_pid(decoder->target));
    monitor->journal = journal_begin(call);
    // The first sample is what the last line shows, should the process end at once.
    return samples_begin(&monitor->source, decoder, call->error) &&
           samples_take(&monitor->source, &monitor->sample, call->error) &&
           (!monitor->saves ||
            evidence_open(&monitor->looks.evidence, call_text(call, "into"),
                          call_number(call, "keep", DEFAULT_KEPT), call->error)) &&
           (!monitor->wants_crashes || set_trap(monitor, call->error));
}

static bool run_monitor(struct call *call)
{
    struct monitoring monitor = {call, .looks = {.call = call}, .end = {.fd = -1},
                                 .exit_status = -1};
    struct interrupt_handlers handlers = live_catch_interrupts();
    struct sigaction before,
        requesting = {.sa_handler = call_has(call, "into") ? request_save : SIG_IGN,
                      .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &requesting, &before);
    bool succeeded = parse_options(&monitor) && start(&monitor) && follow(&monitor);
    remove_trap(&monitor);
    memory_set_yielding(true);
    sigaction(SIGUSR1, &before, NULL);
    live_release_interrupts(&handlers);
    end_watch_close(&monitor.end);
    evidence_close(&monitor.looks.evidence);
    VECTOR_EACH(trigger, &monitor.looks.triggers)
        free(trigger->budget.pattern);
    vector_free(&monitor.looks.triggers);
    call->writes_own_json = true;
    return succeeded;
}

const struct command MONITOR_COMMAND = {
    .name = "monitor",
    .options = {{"every", "N", .help = "Seconds between lines (default: 5)"},
                {"seconds", "N", "Stop after N seconds", .least = 1, .most = MAX_SECONDS},
                {"when", "TRIGGER", "Save at a `crash`, or when a budget becomes true; repeatable",
                 .is_repeatable = true},
                {"into", "DIR", .help = "Where to save a baseline, snapshots and diagnoses"},
                {"keep", "N", "Snapshots to keep besides the baseline (default: 3)", .least = 1,
                 .most = MAX_KEPT}},
    .summary = "follow a process, and save it when it goes wrong",
    .example = "monitor --when 'resident > 2G' --when crash --into evidence",
    .run = run_monitor,
};
