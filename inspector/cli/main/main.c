#include "inspector/cli/aliases.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/output/meter.h"
#include "inspector/cli/output/remedies.h"
#include "inspector/cli/output/standard_output.h"
#include "inspector/cli/shell/shell.h"
#include "inspector/decoder/detect/candidates.h"
#include "support/allowance.h"
#include "support/linkage.h"
#include "support/memory_watch.h"
#include "support/pages.h"
#include "support/text.h"

#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

const char *argp_program_version = PACKAGE_STRING;

enum {
    KEY_PID = 'p',
    KEY_CORE = 'c',
    KEY_EXE = 1,
    KEY_SYSROOT,
    KEY_DEBUG_FILE,
    KEY_DEBUGINFOD,
    KEY_SCRIPT,
    KEY_NO_PAUSE,
    KEY_THREADS,
    KEY_MEMORY,
};

static const struct argp_option OPTIONS[] = {
    {NULL, 0, NULL, 0, "The target:", 1},
    {"pid", KEY_PID, "PID", 0, "Inspect a running process", 0},
    {"core", KEY_CORE, "FILE", 0, "Inspect a core or a snapshot", 0},
    {"exe", KEY_EXE, "FILE", 0, "The core's executable, if it has moved", 0},
    {"sysroot", KEY_SYSROOT, "DIR", 0, "Where the files of a core from elsewhere are", 0},
    {"debug-file", KEY_DEBUG_FILE, "FILE", 0, "The runtime's debug information", 0},
    {"debuginfod", KEY_DEBUGINFOD, NULL, 0, "Fetch debug information from $DEBUGINFOD_URLS", 0},
    {NULL, 0, NULL, 0, "How to read it:", 2},
    {"no-pause", KEY_NO_PAUSE, NULL, 0, "Never stop the target; the answer is approximate", 0},
    {"threads", KEY_THREADS, "N", 0, "Work on N threads (default: one for each core)", 0},
    {"memory", KEY_MEMORY, "SIZE", 0, "Work in temporary files beyond this much memory", 0},
    {"script", KEY_SCRIPT, "FILE", 0, "Read commands from FILE", 0},
    {0},
};

struct invocation {
    struct session_settings settings;
    struct request request;
    const char *script;
};

// It is only suggested, since a pause is not to be made on a guess.
static void suggest_target(void)
{
    struct candidates candidates = candidates_find();
    const struct candidate *only = candidates.list.items;
    if (candidates.list.count == 1)
        complain("did you mean --pid %d (%s)?", only->process.pid, only->process.command);
    else if (candidates.list.count)
        complain("`pinspect ps` lists the %zu processes that it can read", candidates.list.count);
    candidates_free(&candidates);
}

static bool needs_no_target(const char *command)
{
    return is_spelling_of(command, "help") || is_spelling_of(command, "ps");
}

static error_t check_combination(const struct invocation *invocation)
{
    const struct session_settings *settings = &invocation->settings;
    const char *problem = NULL;
    const struct request *request = &invocation->request;
    if (request->words.count && needs_no_target(request->words.items[0]))
        return 0;
    if (!settings->pid == !settings->core)
        problem = "name one target, with --pid PID or --core FILE";
    else if (invocation->script && request->words.count)
        problem = "give a command or --script, not both";
    if (problem)
        complain("%s; see `pinspect --help`", problem);
    if (!settings->pid && !settings->core)
        suggest_target();
    return problem ? EINVAL : 0;
}

static error_t parse_number(int key, const char *argument, struct session_settings *settings)
{
    uint64_t number;
    const char *name = key == KEY_PID ? "pid" : key == KEY_THREADS ? "threads" : "memory";
    uint64_t most = key == KEY_PID ? INT_MAX : key == KEY_THREADS ? MAX_WORKERS : INT64_MAX;
    struct error error;
    if (!option_number(&(struct command_option){name, .least = 1, .most = most}, argument, &number,
                       &error)) {
        complain_of(&error);
        return EINVAL;
    }
    if (key == KEY_PID)
        settings->pid = number;
    else if (key == KEY_THREADS)
        parallel_set_workers(number);
    else
        memory_set_allowance(number);
    return 0;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct invocation *invocation = state->input;
    struct session_settings *settings = &invocation->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &invocation->request;
        return 0;
    case KEY_PID:
    case KEY_THREADS:
    case KEY_MEMORY:
        return parse_number(key, argument, settings);
    case KEY_CORE:
        settings->core = argument;
        return 0;
    case KEY_EXE:
        settings->target.executable = argument;
        return 0;
    case KEY_SYSROOT:
        settings->target.sysroot = argument;
        return 0;
    case KEY_DEBUG_FILE:
        settings->symbols.debug_file = argument;
        return 0;
    case KEY_DEBUGINFOD:
        if (linkage_is_static()) {
            complain("--debuginfod needs libdebuginfod, which a static pinspect cannot load");
            complain("fetch the file with debuginfod-find, and give it to --debug-file");
            return EINVAL;
        }
        settings->symbols.use_debuginfod = true;
        return 0;
    case KEY_NO_PAUSE:
        settings->never_pauses = true;
        return 0;
    case KEY_SCRIPT:
        invocation->script = argument;
        return 0;
    case ARGP_KEY_END:
        return check_combination(invocation);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *add_commands_to_help(int key, const char *text, void *input)
{
    (void)input;
    if (key != ARGP_KEY_HELP_POST_DOC)
        return (char *)text;
    text_buffer help = {0};
    commands_list(&help);
    text_format(&help, "\n%s", text);
    return help.items;
}

static const struct argp PARSER = {
    .options = OPTIONS,
    .parser = parse,
    .args_doc = "--pid PID [COMMAND [ARG...]]\n--core FILE [COMMAND [ARG...]]\nps",
    .doc = "Inspect the heap of a Mono or libtenure program without changing it. With no command, "
           "read commands from the terminal or a pipe."
           "\v`pinspect COMMAND --help` gives a command's options and an example.\n\n"
           "Exit status: 0 answered, 1 check or verify found a violation, 2 wrong usage,\n"
           "3 the target cannot be read, 4 answered in part.",
    .help_filter = add_commands_to_help,
};

// Exiting also releases a target that is being held.
static void exit_for_lack_of_memory(const struct error *error)
{
    fprintf(stderr, "pinspect: %s\npinspect: %s\n", error->cause, remedy_for(error));
    _exit(STATUS_UNREADABLE);
}

// libdw asserts that some of its allocations succeed.
static void explain_abort(int signal_number)
{
    if (errno == ENOMEM)
        memory_exhausted();
    raise(signal_number);
}

// A file system that copies on write may run out of room even for what it has allocated.
static void explain_bus_error(int signal_number, siginfo_t *signal, void *context)
{
    (void)context;
    if (signal->si_code > 0 && pages_are_in_file(signal->si_addr))
        memory_give_up(&(struct error){
            ERROR_NO_SCRATCH_ROOM, .cause = "the disk of the temporary files is full, or failed"});
    raise(signal_number);
}

// This runs at exit because argp exits by itself after --help.
static void check_last_output(void)
{
    if (!standard_output_check())
        _exit(STATUS_UNREADABLE);
}

int main(int argc, char **argv)
{
    standard_streams_prepare();
    atexit(check_last_output);
    setlocale(LC_CTYPE, "");
    // A file over `ulimit -f` is then an error like any other, with a message.
    signal(SIGXFSZ, SIG_IGN);
    memory_on_exhaustion(exit_for_lack_of_memory);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = explain_abort, .sa_flags = SA_RESETHAND},
              NULL);
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = explain_bus_error,
                                  .sa_flags = SA_SIGINFO | SA_RESETHAND},
              NULL);
    argp_err_exit_status = STATUS_USAGE;
    struct invocation invocation = {0};
    enum status status = STATUS_USAGE;
    struct argp parser = PARSER;
    parser.children = (struct argp_child[]){{request_parser(), 0, "For commands:", 3}, {0}};
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &invocation) == 0) {
        memory_watch_start();
        meter_start();
        struct session session = {.settings = invocation.settings};
        status = invocation.request.words.count
                     ? execute(&session, &invocation.request, stdout, true)
                     : shell_run(&session, &invocation.request, invocation.script);
        session_close(&session);
    }
    request_free(&invocation.request);
    return status;
}
