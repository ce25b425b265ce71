#include "inspector/cli/monitor/evidence.h"

#include "inspector/analysis/export/save.h"
#include "inspector/cli/execute.h"
#include "inspector/cli/live.h"
#include "support/clock.h"
#include "support/scratch_file.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    PRIVATE_MODE = 0700,
    SPARED_DIVISOR = 10, // of a disk's size
    MOST_SPARED = 1 << 30,
    NANOSECONDS_PER_NAME = 1000000,
};

static const char SUFFIX[] = ".zst";

static bool make_directories(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, PRIVATE_MODE);
        *slash = '/';
    }
    struct stat status;
    if ((mkdir(path, PRIVATE_MODE) != 0 && errno != EEXIST) || stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode) && access(path, W_OK | X_OK) == 0;
}

// Also before each save, since a cleaner of old files may have removed it.
static bool prepare_directory(struct evidence *evidence, struct error *error)
{
    if (make_directories(evidence->directory))
        return true;
    error_usage(error, "cannot save into %s: %s", evidence->directory, strerror(errno));
    return error_remedy(error, "give --into a directory that you may make or write to");
}

bool evidence_open(struct evidence *evidence, const char *directory, uint64_t kept,
                   struct error *error)
{
    size_t length = strlen(directory);
    while (length > 1 && directory[length - 1] == '/')
        length--;
    *evidence =
        (struct evidence){.directory = memory_format("%.*s", (int)length, directory), .kept = kept};
    return prepare_directory(evidence, error);
}

static void forget(struct saved *saved)
{
    free(saved->snapshot.path);
    free(saved->diagnosis.path);
}

void evidence_close(struct evidence *evidence)
{
    forget(&evidence->baseline);
    VECTOR_EACH(saved, &evidence->later)
        forget(saved);
    vector_free(&evidence->later);
    free(evidence->directory);
}

static struct own_file own(char *path)
{
    struct own_file file = {.path = path};
    lstat(path, &file.status);
    return file;
}

static bool is_still_ours(const struct own_file *file)
{
    struct stat now;
    const struct stat *then = &file->status;
    return file->path && lstat(file->path, &now) == 0 && now.st_dev == then->st_dev &&
           now.st_ino == then->st_ino && now.st_size == then->st_size &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static void delete_oldest(struct evidence *evidence)
{
    struct saved *oldest = evidence->later.items;
    if (is_still_ours(&oldest->snapshot))
        unlink(oldest->snapshot.path);
    if (is_still_ours(&oldest->diagnosis))
        unlink(oldest->diagnosis.path);
    forget(oldest);
    memmove(oldest, oldest + 1, --evidence->later.count * sizeof *oldest);
}

// The newest stays, since the save that it would make room for may yet fail.
static bool make_room(struct evidence *evidence)
{
    if (evidence->later.count < 2)
        return false;
    delete_oldest(evidence);
    return true;
}

struct room {
    uint64_t spared, usable;
};

static struct room room_in(const char *directory)
{
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0 || !disk.f_blocks)
        return (struct room){0, UINT64_MAX};
    uint64_t spared = min_u64(disk.f_blocks / SPARED_DIVISOR * disk.f_frsize, MOST_SPARED);
    return (struct room){spared, max_u64(disk.f_bavail * disk.f_frsize, spared) - spared};
}

bool evidence_check_room(struct evidence *evidence, struct error *error)
{
    if (!prepare_directory(evidence, error))
        return false;
    while (!room_in(evidence->directory).usable)
        if (!make_room(evidence))
            return error_raise(error, ERROR_DISK_FULL, "the disk of %s has less than %s free",
                               evidence->directory,
                               label_size(room_in(evidence->directory).spared).text);
    return true;
}

static struct atomic_file *create(const struct evidence *evidence, const char *path,
                                  struct error *error)
{
    struct atomic_file *file = atomic_file_create(path, error);
    if (file)
        atomic_file_spare(file, room_in(evidence->directory).spared);
    return file;
}

// Names ascend even if the clock is set back, and are never those of files that exist.
static char *new_name(struct evidence *evidence, pid_t pid, const char *cause)
{
    for (;;) {
        evidence->last_name_ns =
            max_u64(clock_calendar_nanoseconds(), evidence->last_name_ns + NANOSECONDS_PER_NAME);
        struct label time = label_timestamp(evidence->last_name_ns);
        // Colons would trouble scp, tar and Windows.
        for (char *colon; (colon = strchr(time.text, ':'));)
            memmove(colon, colon + 1, strlen(colon));
        char *path =
            memory_format("%s/%s-%d-%s%s", evidence->directory, time.text, pid, cause, SUFFIX);
        if (lstat(path, &(struct stat){0}) != 0)
            return path;
        free(path);
    }
}

struct saved *evidence_save(struct evidence *evidence, struct inspection *inspection,
                            const char *cause, struct error *error)
{
    char *path = new_name(evidence, inspection->heap->provenance.pid, cause ? cause : "baseline");
    struct snapshot_size size;
    bool is_saved;
    do {
        struct atomic_file *file = create(evidence, path, error);
        is_saved = file && snapshot_write(inspection, file, &size, error);
        atomic_file_destroy(file);
    } while (!is_saved && error->kind == ERROR_DISK_FULL && make_room(evidence));
    if (!is_saved) {
        free(path);
        return NULL;
    }
    struct saved saved = {own(path), .plain_bytes = size.plain, .at_ms = clock_milliseconds()};
    if (!cause) {
        evidence->baseline = saved;
        return &evidence->baseline;
    }
    vector_push(&evidence->later, saved);
    while (evidence->later.count > evidence->kept)
        delete_oldest(evidence);
    return &evidence->later.items[evidence->later.count - 1];
}

// The file is diagnosed, and not the process, so that this takes no pause and says just what the
// file will say later. `text` also gets what the command complains of.
static bool run_diagnose(const struct session *session, const char *path, const char *baseline,
                         char **text)
{
    size_t length;
    FILE *stream = or_exhausted(open_memstream(text, &length));
    struct session of_file = session_for_baseline(session, path);
    struct request request = {0};
    vector_push(&request.words, "diagnose");
    if (baseline)
        request_set_option(&request, "baseline", baseline);
    struct complaints usual = complaints;
    complaints.stream = stream;
    enum status status = execute(&of_file, &request, stream, false);
    complaints = usual;
    request_free(&request);
    session_close(&of_file);
    fclose(stream);
    return status == STATUS_ANSWERED || status == STATUS_PARTIAL;
}

static bool write_diagnosis(struct evidence *evidence, struct saved *saved, const char *text,
                            struct error *error)
{
    const char *snapshot = saved->snapshot.path;
    char *path = memory_format("%.*s.txt", (int)(strlen(snapshot) - strlen(SUFFIX)), snapshot);
    struct atomic_file *file = create(evidence, path, error);
    bool is_written = file && atomic_file_write(file, 0, text, strlen(text), error) &&
                      atomic_file_commit(file, error);
    atomic_file_destroy(file);
    if (is_written)
        saved->diagnosis = own(path);
    else
        free(path);
    return is_written;
}

char *evidence_diagnose(struct evidence *evidence, struct saved *saved,
                        const struct session *session, bool uses_baseline, struct error *error)
{
    const char *scratch = scratch_directory(saved->plain_bytes);
    uint64_t room = room_in(scratch).usable;
    if (room < saved->plain_bytes) {
        error_raise(error, ERROR_DISK_FULL, "opening the snapshot takes %s in %s",
                    label_size(saved->plain_bytes).text, scratch);
        error_remedy(error, "set TMPDIR to a directory with more room");
        return NULL;
    }
    const struct saved *baseline = &evidence->baseline;
    uses_baseline &=
        is_still_ours(&baseline->snapshot) && room - saved->plain_bytes >= baseline->plain_bytes;
    char *text = NULL;
    bool is_made = uses_baseline &&
                   run_diagnose(session, saved->snapshot.path, baseline->snapshot.path, &text);
    if (!is_made) {
        free(text);
        is_made = run_diagnose(session, saved->snapshot.path, NULL, &text);
    }
    if (!is_made) {
        const char *cause = strstr(text, ": ") ? strstr(text, ": ") + 2 : text;
        error_set(error, "%.*s", (int)strcspn(cause, "\n"), cause);
    }
    if (is_made && write_diagnosis(evidence, saved, text, error))
        return text;
    free(text);
    return NULL;
}
