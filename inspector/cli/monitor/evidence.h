// The directory that `monitor` saves into.
#ifndef INSPECTOR_CLI_MONITOR_EVIDENCE_H
#define INSPECTOR_CLI_MONITOR_EVIDENCE_H

#include "inspector/cli/call.h"

#include <sys/stat.h>

struct own_file {
    char *path;         // NULL if there is none
    struct stat status; // as we left it; a file that has changed since is no longer ours
};

struct saved {
    struct own_file snapshot, diagnosis;
    uint64_t plain_bytes; // that opening it takes under $TMPDIR
    double at_ms;
};

struct evidence {
    char *directory;
    uint64_t kept;
    struct saved baseline;
    VECTOR(struct saved) later; // oldest first
    uint64_t last_name_ns;
};

// Makes the directory if need be.
bool evidence_open(struct evidence *evidence, const char *directory, uint64_t kept,
                   struct error *error);
void evidence_close(struct evidence *evidence);

// So that a full disk costs the target no pause.
bool evidence_check_room(struct evidence *evidence, struct error *error);
// `cause` ends the file's name, and is NULL for the baseline. The result lasts until the next save.
struct saved *evidence_save(struct evidence *evidence, struct inspection *inspection,
                            const char *cause, struct error *error);
// Writes what `diagnose` says of the file beside it. The caller frees that text.
char *evidence_diagnose(struct evidence *evidence, struct saved *saved,
                        const struct session *session, bool uses_baseline, struct error *error);

#endif
