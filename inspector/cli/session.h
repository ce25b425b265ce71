// The target that commands are about, opened when the first of them needs it.
#ifndef INSPECTOR_CLI_SESSION_H
#define INSPECTOR_CLI_SESSION_H

#include "inspector/analysis/capture/capture.h"
#include "inspector/cli/output/output.h"

struct session_settings {
    pid_t pid;        // either this
    const char *core; // or this
    struct target_options target;
    struct symbols_options symbols;
    bool never_pauses;
};

// Zero-initialise all but the settings.
struct session {
    struct session_settings settings;
    // Many commands will come: the first takes a whole copy, which all of them then share.
    bool keeps_copy;
    struct shortcuts *shortcuts; // not owned; NULL outside the shell
    FILE *script;                // where the shell reads its commands; NULL outside it
    bool is_finished;            // by `quit`

    struct target *target;
    struct decoder *decoder;
    struct inspection *current;
    struct inspection *previous; // what `current` was before the last refresh
};

struct decoder *session_decoder(struct session *session, struct error *error);
// The inspection belongs to the session.
struct inspection *session_inspect(struct session *session, const struct plan *plan,
                                   struct error *error);
// Takes a new whole copy. On failure the old ones stay.
bool session_refresh(struct session *session, struct error *error);
void session_close(struct session *session);

// A session on a snapshot or a core that is to be compared with `session`.
struct session session_for_baseline(const struct session *session, const char *path);

#endif
