#include "inspector/cli/shell/line.h"

#include "inspector/cli/output/output.h"
#include "support/memory_watch.h"
#include "support/parallel.h"
#include "support/text.h"

#include <sys/wait.h>
#include <unistd.h>

// With these flags less shows colour and leaves its text, and so the handles, on the screen.
static const char DEFAULT_PAGER[] = "command -v less >/dev/null && exec less -FRX; exec more";
static const char LESS_FLAGS[] = "export LESS=\"${LESS-FRX}\";";

enum {
    COMMAND_NOT_FOUND = 127
};

struct pager {
    const char *command; // empty for no paging
    text_buffer held;    // until it is known where it goes
    FILE *destination;
};

static bool overflows_screen(const char *text)
{
    struct winsize size = terminal_size();
    size_t rows = 0;
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        rows += max_u64(1, (text_width(text, length) + size.ws_col - 1) / size.ws_col);
    }
    return rows >= size.ws_row;
}

static FILE *start_pager(const char *command)
{
    char *script = memory_format("%s %s", LESS_FLAGS, command);
    FILE *pipe = memory_watch_popen(script);
    free(script);
    return pipe ? pipe : stdout;
}

static ssize_t write_output(void *cookie, const char *bytes, size_t size)
{
    struct pager *pager = cookie;
    if (progress_is_cancelled())
        return 0;
    text_append(&pager->held, bytes, size);
    if (!pager->destination && overflows_screen(pager->held.items))
        pager->destination = start_pager(pager->command);
    if (!pager->destination)
        return size;
    fwrite(pager->held.items, 1, pager->held.count, pager->destination);
    pager->held.count = 0;
    return fflush(pager->destination) == 0 && !ferror(pager->destination) ? size : 0;
}

static int close_output(void *cookie)
{
    struct pager *pager = cookie;
    fputs(text_string(&pager->held), stdout);
    fflush(stdout);
    if (pager->destination && pager->destination != stdout &&
        pclose(pager->destination) == W_EXITCODE(COMMAND_NOT_FOUND, 0))
        complain("the pager did not run; set $PAGER to another, or to nothing for none");
    vector_free(&pager->held);
    free(pager);
    return 0;
}

FILE *pager_open(void)
{
    struct pager *pager = memory_new(1, sizeof *pager);
    const char *chosen = getenv("PAGER");
    pager->command = !isatty(STDOUT_FILENO) ? "" : chosen ? chosen : DEFAULT_PAGER;
    pager->destination = *pager->command ? NULL : stdout;
    return fopencookie(pager, "w",
                       (cookie_io_functions_t){.write = write_output, .close = close_output});
}
