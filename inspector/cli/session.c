#include "inspector/cli/session.h"

#include "inspector/analysis/dotnet/exceptions/traces.h"
#include "inspector/analysis/dotnet/values/view.h"
#include "inspector/decoder/detect/detect.h"

#include <stdio.h>

struct decoder *session_decoder(struct session *session, struct error *error)
{
    const struct session_settings *settings = &session->settings;
    if (!session->target)
        session->target = settings->core
                              ? target_open_core(settings->core, &settings->target, error)
                              : target_open_process(settings->pid, error);
    if (session->target && !session->decoder)
        session->decoder = decoder_open(session->target, &settings->symbols, error);
    return session->decoder;
}

// A decoder knows only that a read failed. The likely reason is the core's.
static bool blame_damage(const struct target *target, struct error *error)
{
    const char *damage = target ? target_damage(target) : NULL;
    if (!damage || !error_is_about_target(error))
        return false;
    size_t length = strlen(error->cause);
    snprintf(error->cause + length, sizeof error->cause - length, "; %s", damage);
    return false;
}

static bool take(struct session *session, struct plan plan, struct error *error)
{
    plan.never_pauses = session->settings.never_pauses;
    struct decoder *decoder = session_decoder(session, error);
    struct inspection *inspection = decoder ? inspection_take(decoder, &plan, error) : NULL;
    if (!inspection)
        return blame_damage(session->target, error);
    inspection_destroy(session->previous);
    session->previous = session->current;
    session->current = inspection;
    return true;
}

bool session_refresh(struct session *session, struct error *error)
{
    if (!take(session, (struct plan){.parts = PART_ALL, .extent = EXTENT_WHOLE}, error))
        return false;
    // If this is cancelled, the names are read when they are needed.
    if (session->current->is_live && values_learn_names(session->current->heap_bytes, NULL))
        traces_learn_names(session->current->heap_bytes, NULL);
    return true;
}

struct inspection *session_inspect(struct session *session, const struct plan *plan,
                                   struct error *error)
{
    if (!session->keeps_copy)
        return take(session, *plan, error) ? session->current : NULL;
    if (!session->current && !session_refresh(session, error))
        return NULL;
    if (plan->prepare && !plan->prepare(session->current->heap_bytes, plan->context, error))
        return NULL;
    return session->current;
}

void session_close(struct session *session)
{
    inspection_destroy(session->current);
    inspection_destroy(session->previous);
    decoder_close(session->decoder);
    target_close(session->target);
    *session = (struct session){0};
}

struct session session_for_baseline(const struct session *session, const char *path)
{
    struct session baseline = {.settings = session->settings};
    baseline.settings.core = path;
    return baseline;
}
