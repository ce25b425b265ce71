#include "inspector/cli/live.h"

#include "inspector/cli/output/standard_output.h"
#include "support/parallel.h"

#include <time.h>

static void cancel(int signal_number)
{
    (void)signal_number;
    progress_set_cancelled(true);
}

struct interrupt_handlers live_catch_interrupts(void)
{
    struct interrupt_handlers handlers;
    struct sigaction cancelling = {.sa_handler = cancel, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &cancelling, &handlers.before[0]);
    sigaction(SIGTERM, &cancelling, &handlers.before[1]);
    return handlers;
}

void live_release_interrupts(const struct interrupt_handlers *handlers)
{
    sigaction(SIGINT, &handlers->before[0], NULL);
    sigaction(SIGTERM, &handlers->before[1], NULL);
    progress_set_cancelled(false);
}

void live_begin_event(struct call *call)
{
    if (call->json)
        *call->json = (struct emitter){.stream = call->output->stream, .is_one_line = true};
}

void live_end_event(struct call *call)
{
    emit_finish(call->json);
    standard_output_flush();
    if (fflush(call->output->stream) != 0 || ferror(call->output->stream))
        progress_set_cancelled(true);
}

static struct label label_time(uint64_t nanoseconds, const struct tm *parts, const char *format,
                               const char *zone)
{
    struct label label;
    size_t length = strftime(label.text, sizeof label.text, format, parts);
    snprintf(label.text + length, sizeof label.text - length, ".%03u%s",
             (unsigned)(nanoseconds % NANOSECONDS_PER_SECOND / 1000000), zone);
    return label;
}

struct label label_timestamp(uint64_t nanoseconds)
{
    time_t seconds = (time_t)(nanoseconds / NANOSECONDS_PER_SECOND);
    return label_time(nanoseconds, gmtime(&seconds), "%FT%T", "Z");
}

struct label label_time_of_day(uint64_t nanoseconds)
{
    time_t seconds = (time_t)(nanoseconds / NANOSECONDS_PER_SECOND);
    return label_time(nanoseconds, localtime(&seconds), "%T", "");
}
