#include "inspector/cli/destination.h"

#include "inspector/snapshot/note.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
    HEAD_SIZE = 1 << 16 // of a file, which is enough to tell its kind
        ,
    MAX_NOTE_OFFSET = 1 << 30,
};

static const char *const KIND_NAMES[] = {
    [FILE_SNAPSHOT] = "a snapshot",     [FILE_REPORT] = "a report", [FILE_EXPORT] = "an export",
    [FILE_FOLDED] = "a list of stacks", [FILE_TEXT] = "text",       [FILE_CORE] = "a core",
};

typedef bool file_reader(int fd, uint64_t offset, void *bytes, size_t size);

static bool read_plain(int fd, uint64_t offset, void *bytes, size_t size)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_compressed(int fd, uint64_t offset, void *bytes, size_t size)
{
    ZSTD_DStream *zstd = ZSTD_createDStream();
    uint8_t *compressed = memory_new(2, HEAD_SIZE), *passed_over = compressed + HEAD_SIZE;
    ZSTD_inBuffer input = {compressed, 0, 0};
    ZSTD_outBuffer wanted = {bytes, size, 0};
    for (off_t consumed = 0; zstd && wanted.pos < size && offset <= MAX_NOTE_OFFSET;) {
        if (input.pos == input.size) {
            ssize_t count = pread(fd, compressed, HEAD_SIZE, consumed);
            input = (ZSTD_inBuffer){compressed, count > 0 ? count : 0, 0};
            consumed += (off_t)input.size;
        }
        ZSTD_outBuffer before = {passed_over, min_u64(offset, HEAD_SIZE), 0};
        if (ZSTD_isError(ZSTD_decompressStream(zstd, offset ? &before : &wanted, &input)) ||
            (!input.size && !before.pos))
            break;
        offset -= before.pos;
    }
    free(compressed);
    ZSTD_freeDStream(zstd);
    return wanted.pos == size;
}

// A snapshot is a core whose first segment starts with a note of ours.
static enum file_kind kind_of_elf(int fd, file_reader *read_at)
{
    Elf64_Ehdr header;
    Elf64_Phdr first;
    char owner[sizeof SNAPSHOT_NOTE_OWNER];
    if (!read_at(fd, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_type != ET_CORE)
        return FILE_OTHER;
    return read_at(fd, header.e_phoff, &first, sizeof first) && first.p_type == PT_NOTE &&
                   read_at(fd, first.p_offset + sizeof(Elf64_Nhdr), owner, sizeof owner) &&
                   memcmp(owner, SNAPSHOT_NOTE_OWNER, sizeof owner) == 0
               ? FILE_SNAPSHOT
               : FILE_CORE;
}

// Each line is frames joined by semicolons, a space and a number.
static bool is_folded(const char *text)
{
    bool has_stack = false;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *number = end;
        while (number > text && isdigit((unsigned char)number[-1]))
            number--;
        if (number == end || number == text || number[-1] != ' ')
            return false;
        has_stack |= memchr(text, ';', end - text) != NULL;
    }
    return has_stack;
}

static enum file_kind kind_of_text(const char *text)
{
    if (text_matches("<!DOCTYPE html>*<title>Heap report</title>\n<style nonce=*", text))
        return FILE_REPORT;
    if (text_matches("{\"snapshot\":{\"meta\":*", text))
        return FILE_EXPORT;
    return is_folded(text) ? FILE_FOLDED : FILE_TEXT;
}

static enum file_kind kind_of_file(int fd)
{
    char *head = memory_new(HEAD_SIZE + 1, 1);
    ssize_t length = pread(fd, head, HEAD_SIZE, 0);
    enum file_kind kind = memcmp(head, ELFMAG, SELFMAG) == 0 ? kind_of_elf(fd, read_plain)
                          : memcmp(head, &(uint32_t){ZSTD_MAGICNUMBER}, sizeof(uint32_t)) == 0
                              ? kind_of_elf(fd, read_compressed)
                          : (ssize_t)strlen(head) == length ? kind_of_text(head)
                                                            : FILE_OTHER;
    free(head);
    return kind;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *role_as_input(const struct call *call, const struct stat *file)
{
    const struct session *session = call->session;
    const struct {
        const char *path, *role;
    } inputs[] = {
        {session->settings.core, "the core that is being read"},
        {call_text(call, "baseline"), "the baseline"},
    };
    struct stat input;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i].path && stat(inputs[i].path, &input) == 0 && is_same_file(file, &input))
            return inputs[i].role;
    return session->script && fstat(fileno(session->script), &input) == 0 &&
                   is_same_file(file, &input)
               ? "the script that is being run"
               : NULL;
}

static bool check_kind(const char *path, enum file_kind wanted, struct error *error)
{
    // A rename would get past a file's own protection.
    int fd = access(path, W_OK) == 0 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return error_usage(error, "will not replace %s: %s", path, strerror(errno));
    enum file_kind found = kind_of_file(fd);
    close(fd);
    // An answer may happen to look like folded stacks.
    if (found == wanted || (found == FILE_FOLDED && wanted == FILE_TEXT))
        return true;
    if (found == FILE_OTHER || found == FILE_TEXT)
        return error_usage(error, "will not replace %s, which is not %s", path, KIND_NAMES[wanted]);
    return error_usage(error, "will not replace %s, which is %s, with %s", path, KIND_NAMES[found],
                       KIND_NAMES[wanted]);
}

bool destination_check(struct call *call, const char *path, enum file_kind kind)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true; // atomic_file_create judges these, and links too
    const char *role = role_as_input(call, &status);
    if (role) {
        error_usage(call->error, "%s is %s", path, role);
        return error_remedy(call->error, "give the new file another name");
    }
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return true;
    return !status.st_size || check_kind(path, kind, call->error) ||
           error_remedy(call->error, "give the new file another name, or remove the old one first");
}

bool destination_is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static struct atomic_file *take_standard_output(struct call *call, enum file_kind kind)
{
    FILE *stream = call->output->stream;
    // The shell's pager and its files have no descriptor.
    if (fileno(stream) < 0 || isatty(fileno(stream))) {
        error_usage(call->error, "%s goes to standard output only if that is a pipe or a file",
                    KIND_NAMES[kind]);
        error_remedy(call->error, "name a file, or pipe it into another command");
        return NULL;
    }
    if (call->json) {
        error_usage(call->error, "%s and the JSON answer cannot both go to standard output",
                    KIND_NAMES[kind]);
        error_remedy(call->error, "name a file, or leave out --json");
        return NULL;
    }
    call->diverted = *call->output;
    call->diverted.stream = stderr;
    call->output = &call->diverted;
    return atomic_file_for_stream(stream, call->error);
}

struct atomic_file *destination_open(struct call *call, const char *path, enum file_kind kind)
{
    if (destination_is_standard_output(path))
        return take_standard_output(call, kind);
    return destination_check(call, path, kind) ? atomic_file_create(path, call->error) : NULL;
}

const char *destination_name(struct arena *arena, const char *path)
{
    return destination_is_standard_output(path) ? "standard output"
                                                : text_name(arena, path, strlen(path), 1);
}
