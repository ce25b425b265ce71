#include "inspector/access/process/fatal_signals.h"

#include "inspector/access/backend.h"
#include "support/text.h"

#include <stdio.h>

enum {
    OVERFLOW_DISTANCE = 64 << 10, // an access this near the stack pointer fails only past its end
    MAX_PLACES = 4096,
};

static bool is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE;
}

static bool dumps_core(int signal)
{
    return is_fault(signal) || signal == SIGILL || signal == SIGABRT || signal == SIGTRAP ||
           signal == SIGSYS || signal == SIGQUIT || signal == SIGXCPU || signal == SIGXFSZ;
}

static bool is_managed_file(const struct crash_signs *signs, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(signs->managed_code_files); i++)
        if (signs->managed_code_files[i] && text_matches(signs->managed_code_files[i], path))
            return true;
    return false;
}

// The target's own list of mappings belongs to another of our threads.
static bool maps_managed_code(const struct signal_judge *judge, pid_t tid, address_t pc)
{
    FILE *maps = fopen(procfs_path(tid, "maps").text, "re");
    if (!maps)
        return true;
    bool is_managed = false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        char *rest;
        struct range range = {.start = strtoull(line, &rest, 16)};
        range.end = strtoull(rest + 1, &rest, 16);
        if (!range_contains(range, pc))
            continue;
        line[strcspn(line, "\n")] = '\0';
        char *path = strchr(rest, '/');
        if (path)
            path[length_without_deleted_mark(path)] = '\0';
        is_managed = rest[strlen(" rw")] == 'x' &&
                     (path ? is_managed_file(&judge->signs, path) : !strstr(rest, "[vdso]"));
        break;
    }
    free(line);
    fclose(maps);
    return is_managed;
}

static bool is_managed_code(struct signal_judge *judge, pid_t tid, address_t pc)
{
    if (map_find(&judge->managed_places, pc))
        return true;
    if (!maps_managed_code(judge, tid, pc))
        return false;
    if (judge->managed_places.count == MAX_PLACES) {
        map_free(&judge->managed_places);
        judge->managed_places = (struct map){0};
    }
    return map_add(&judge->managed_places, pc);
}

bool signal_is_crash(struct signal_judge *judge, const struct tracee *tracee, enum crash_kind *kind,
                     siginfo_t *details)
{
    int signal = tracee->signal;
    struct task_status status;
    if (!dumps_core(signal) || !tracer_signal_details(tracee->tid, details) ||
        !procfs_status(tracee->tid, &status))
        return false;
    *kind = CRASH_SIGNAL;
    uint64_t bit = UINT64_C(1) << (signal - 1);
    if (!(status.caught_signals & bit))
        return !(status.ignored_signals & bit);
    // An unknown handler may put things right. If not, it raises a signal again, or exits.
    if (!judge->signs.reports_native_faults)
        return false;
    if (!is_fault(signal))
        return signal == SIGABRT || signal == SIGILL;
    struct target_thread thread = {.tid = tracee->tid};
    tracer_read_registers(judge->arch, &thread);
    if (!thread.has_registers)
        return false;
    if (!is_managed_code(judge, tracee->tid, thread.registers.pc))
        return true;
    *kind = CRASH_OVERFLOW;
    return signal == SIGSEGV && details->si_code > 0 &&
           (uintptr_t)details->si_addr - (thread.registers.sp - OVERFLOW_DISTANCE) <
               2 * OVERFLOW_DISTANCE;
}
