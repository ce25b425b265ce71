#include "inspector/cli/shell/line.h"

#include "inspector/cli/destination.h"
#include "support/memory_watch.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

// What sh exits with when it cannot run a command.
enum {
    COMMAND_NOT_EXECUTABLE = 126,
    COMMAND_NOT_FOUND = 127,
};

struct file_writer {
    struct atomic_file *file;
    uint64_t size;
    bool has_failed;
    struct error error;
};

// A failure is reported once, with the file's name, after the command has ended.
static ssize_t write_to_file(void *cookie, const char *bytes, size_t size)
{
    struct file_writer *writer = cookie;
    writer->has_failed = writer->has_failed || !atomic_file_write(writer->file, writer->size, bytes,
                                                                  size, &writer->error);
    writer->size += size;
    if (!writer->has_failed)
        return (ssize_t)size;
    errno = EPIPE;
    return 0;
}

static enum status execute_to_file(struct session *session, const struct request *request,
                                   const char *path)
{
    struct file_writer writer = {0};
    struct call call = {.session = session, .request = request, .error = &writer.error};
    if (destination_is_standard_output(path))
        return execute(session, request, stdout, false);
    writer.file = destination_open(&call, path, FILE_TEXT);
    if (!writer.file)
        return fail_with(&writer.error);
    FILE *stream = fopencookie(&writer, "w", (cookie_io_functions_t){.write = write_to_file});
    enum status status = STATUS_UNREADABLE;
    if (stream) {
        status = execute(session, request, stream, false);
        fclose(stream);
    }
    bool has_answer =
        status == STATUS_ANSWERED || status == STATUS_VIOLATION || status == STATUS_PARTIAL;
    // The command itself may have written a file of this name.
    if (writer.has_failed || (has_answer && !(destination_check(&call, path, FILE_TEXT) &&
                                              atomic_file_commit(writer.file, &writer.error))))
        status = fail_with(&writer.error);
    atomic_file_destroy(writer.file);
    return status;
}

// Unlike SIG_IGN, a handler is not handed down to the command.
static void survive(int signal_number)
{
    (void)signal_number;
}

static enum status execute_to_command(struct session *session, const struct request *request,
                                      const char *command)
{
    fflush(stdout);
    FILE *pipe = memory_watch_popen(command);
    if (!pipe) {
        complain("cannot start '%s': %s", command, strerror(errno));
        return STATUS_UNREADABLE;
    }
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = survive, .sa_flags = SA_RESTART}, &before);
    enum status status = execute(session, request, pipe, false);
    int ending = pclose(pipe);
    sigaction(SIGPIPE, &before, NULL);
    // Any other status is the command's own business: grep has one for finding nothing.
    if (ending != W_EXITCODE(COMMAND_NOT_FOUND, 0) &&
        ending != W_EXITCODE(COMMAND_NOT_EXECUTABLE, 0))
        return status;
    complain("'%s' did not run", command);
    return STATUS_USAGE;
}

enum status execute_redirected(struct session *session, const struct request *request,
                               const struct redirection *redirection)
{
    return redirection->command ? execute_to_command(session, request, redirection->command)
                                : execute_to_file(session, request, redirection->path);
}
