#include "inspector/cli/output/standard_output.h"

#include "inspector/cli/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static int first_failure; // an errno

void standard_streams_prepare(void)
{
    // Opened the wrong way round, so that using one still fails.
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    // Room for all of --help, so that it is our flush that meets a failure and learns the cause.
    static char buffer[64 * 1024];
    setvbuf(stdout, buffer, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, sizeof buffer);
}

void standard_output_flush(void)
{
    if (fflush(stdout) != 0 && !first_failure)
        first_failure = errno;
}

static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

bool standard_output_check(void)
{
    standard_output_flush();
    // stdio keeps only the fact of a failure, so one in the middle of the answer may have no cause.
    int cause = first_failure;
    bool is_lost = ferror(stdout) && (cause ? cause != EPIPE : !reader_has_left());
    first_failure = 0;
    clearerr(stdout);
    if (is_lost)
        complain("cannot write the answer: %s", cause ? strerror(cause) : "part of it was lost");
    return !is_lost;
}
