#include "target-runtime/src/faults.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * A host's handler may pass a signal on to the one that it replaced, or put that back. So each
 * handler that ours replaces gets an entry point of its own, and the chain cannot become a loop.
 */
enum {
    ENTRIES = 8
};

static struct sigaction replaced[ENTRIES];
static size_t entries_used;
static void (*examiner)(uintptr_t address);

static void handle(const struct sigaction *next, int number, siginfo_t *info, void *context)
{
    bool was_sent = info->si_code <= 0;
    if (!was_sent && examiner)
        examiner((uintptr_t)info->si_addr);
    if (next->sa_handler != SIG_DFL && next->sa_handler != SIG_IGN) {
        if (next->sa_flags & SA_SIGINFO)
            next->sa_sigaction(number, info, context);
        else
            next->sa_handler(number);
    } else if (!was_sent) {
        /* The instruction faults again, so a core shows the real cause. */
        signal(number, SIG_DFL);
    } else if (next->sa_handler == SIG_DFL) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

#define DEFINE_ENTRY(index)                                                                        \
    static void entry_##index(int number, siginfo_t *info, void *context)                          \
    {                                                                                              \
        handle(&replaced[index], number, info, context);                                           \
    }

DEFINE_ENTRY(0)
DEFINE_ENTRY(1)
DEFINE_ENTRY(2)
DEFINE_ENTRY(3)
DEFINE_ENTRY(4)
DEFINE_ENTRY(5)
DEFINE_ENTRY(6)
DEFINE_ENTRY(7)

static void (*const entries[ENTRIES])(int, siginfo_t *, void *) = {
    entry_0, entry_1, entry_2, entry_3, entry_4, entry_5, entry_6, entry_7};

/* What `action` has replaced, if it is one of ours. */
static const struct sigaction *replaced_by(const struct sigaction *action)
{
    for (size_t i = 0; i < entries_used; i++)
        if (action->sa_sigaction == entries[i])
            return &replaced[i];
    return NULL;
}

void tenure_faults_catch(void (*examine)(uintptr_t address))
{
    struct sigaction action;
    if (!examiner)
        examiner = examine;
    if (sigaction(SIGSEGV, NULL, &action) || replaced_by(&action))
        return;
    size_t entry = 0;
    while (entry < entries_used && replaced[entry].sa_handler != action.sa_handler)
        entry++;
    if (entry == ENTRIES)
        return;
    entries_used += entry == entries_used;
    replaced[entry] = action;
    /* The host's mask and flags stay, such as the one for its alternate stack. */
    action.sa_sigaction = entries[entry];
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGSEGV, &action, NULL);
}

void tenure_faults_release(void)
{
    struct sigaction action;
    if (examiner && !sigaction(SIGSEGV, NULL, &action) && replaced_by(&action))
        sigaction(SIGSEGV, replaced_by(&action), NULL);
    examiner = NULL;
}
