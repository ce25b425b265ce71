// No switch here has a default, so the compiler finds a kind that lacks its remedy.
#include "inspector/cli/output/remedies.h"

#include "inspector/access/errors.h"
#include "inspector/analysis/errors.h"
#include "inspector/decoder/errors.h"
#include "inspector/model/errors.h"
#include "support/memory.h"
#include "symbols/errors.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

// For running out of memory. It allocates none.
static const char *memory_remedy(void)
{
    static char text[160];
    if (memory_limit() == UINT64_MAX)
        return "raise the memory limit, or save a snapshot and open it elsewhere";
    snprintf(text, sizeof text,
             "`ulimit -v` or `ulimit -d` allows only %" PRIu64
             " KiB; raise that memory limit, or save a snapshot and open it elsewhere",
             memory_limit() / 1024);
    return text;
}

static const char *support_remedy(enum support_error kind)
{
    switch (kind) {
    case ERROR_UNREADABLE:
    case ERROR_USAGE:
    case ERROR_CANCELLED:
        break;
    case ERROR_FILE_SIZE_LIMIT:
        return "raise `ulimit -f`, or use a file system that takes big files";
    case ERROR_DISK_FULL:
        return "make room, or name a file on another disk";
    case ERROR_CANNOT_CREATE_FILE:
        return "name a file in a directory that exists and that you may write to";
    case ERROR_NOT_A_REGULAR_FILE:
        return "name a new file, or one that may be replaced";
    case ERROR_OUT_OF_MEMORY:
        return memory_remedy();
    case ERROR_GROUP_IS_FULL:
        return "run pinspect outside this control group, as from a container's host, or raise the "
               "group's memory limit";
    case ERROR_MACHINE_IS_FULL:
        return "free some memory, or take a core and open it on another machine";
    case ERROR_NO_SCRATCH_ROOM:
        return "set TMPDIR to a writable directory on a disk with room for it";
    case ERROR_FILE_IS_MEMORY:
        return "name a file on a disk, as in /var/tmp";
    }
    return NULL;
}

static const char *symbols_remedy(enum symbols_error kind)
{
    switch (kind) {
    case ERROR_CANNOT_OPEN_DEBUG_FILE:
        return "check the path given to --debug-file";
    case ERROR_WRONG_DEBUG_FILE:
        return "give --debug-file the debug information of that very build";
    case ERROR_NO_DWZ_FILE:
        return "install the whole debug package, or put that file in one of those places";
    case ERROR_DEBUG_COMPRESSION:
        return "expand a copy with `objcopy --decompress-debug-sections` and pass it to "
               "--debug-file";
    case ERROR_DAMAGED_DEBUG_INFORMATION:
        return "reinstall it, or rebuild with -g";
    case ERROR_NO_DEBUG_INFORMATION:
        return "name the debug information with --debug-file";
    }
    return NULL;
}

static const char *access_remedy(enum access_error kind)
{
    switch (kind) {
    case ERROR_NO_SUCH_PROCESS:
        return "check the ID with `ps`; a process in a container has another ID outside it";
    case ERROR_NO_PROC:
        return "mount it with `mount -t proc proc /proc`";
    case ERROR_NOT_A_PROGRAM:
        return "give the ID of the program to inspect";
    case ERROR_PROCESS_PROCESSOR:
        return "pinspect reads x86-64 and arm64 programs only; run a 64-bit build";
    case ERROR_PROCESS_EXITED:
        return "if it left a core, inspect that with --core";
    case ERROR_PROCESS_REPLACED:
        return "run pinspect again";
    case ERROR_OTHER_USER:
        return "run pinspect as that user, or with sudo; in a container, add the capability "
               "SYS_PTRACE";
    case ERROR_YAMA_FORBIDS:
        return "that setting lasts until reboot; inspect a core with --core";
    case ERROR_YAMA_RESTRICTS:
        return "run pinspect with sudo, or `sysctl kernel.yama.ptrace_scope=0`";
    case ERROR_PTRACE_FORBIDDEN:
        return "run pinspect with sudo; in a container, add the capability SYS_PTRACE or run it "
               "from the host";
    case ERROR_PERF_FORBIDDEN:
        return "run pinspect with sudo, or `sysctl kernel.perf_event_paranoid=2`; in a container, "
               "add the capability PERFMON";
    case ERROR_NOT_DUMPABLE:
        return "run pinspect with sudo";
    case ERROR_ALREADY_TRACED:
        return "detach that tracer, or use --no-pause, which needs no ptrace";
    case ERROR_PAUSED_BY_ANOTHER:
        return "try again once that has ended its pause, or use --no-pause, which needs no ptrace";
    case ERROR_MONITORED:
        return "have that monitor save a snapshot with `kill -USR1`, or end it, or use --no-pause";
    case ERROR_DID_NOT_STOP:
        return "try again, thaw its cgroup if frozen, or use --no-pause";
    case ERROR_CANNOT_START_THREAD:
        return "raise the limit on processes or memory";
    case ERROR_MAPPED_FILE_GONE:
        return "if it was deleted or upgraded since the target started, run pinspect with sudo, "
               "which can still reach the old file";
    case ERROR_NO_BREAKPOINT:
        return "this kernel or virtual machine may have none to offer; `pins --last`, `summary` "
               "and `diff` need none";
    case ERROR_DEBUG_REGISTERS_IN_USE:
        return "end the debugger, profiler or other pinspect that has them; `pins --last` and "
               "`summary` need none";
    case ERROR_LOCKED_MEMORY_LIMIT:
        return "raise `ulimit -l` or kernel.perf_event_mlock_kb, or run pinspect with sudo; in a "
               "container, add the capability IPC_LOCK";
    case ERROR_TOO_MANY_THREADS:
        return "raise the hard limit with `ulimit -Hn`; each thread takes a few files for each "
               "processor";
    case ERROR_NO_BREAKPOINT_SIGNAL:
        return "use `pins --last`, which needs neither";
    case ERROR_NOT_RUNNING:
        return "use --pid, or `pins --last`";
    case ERROR_CORE_IS_STREAM:
        return "save the core to a file first";
    case ERROR_CANNOT_OPEN_CORE:
        return "check the path given to --core, and the file's permissions";
    case ERROR_CANNOT_MAP_CORE:
        return "copy it to a local disk, or raise `ulimit -v`";
    case ERROR_NOT_A_CORE:
        return "give --core a file written by the kernel, `gcore` or `pinspect snapshot`";
    case ERROR_CORE_PROCESSOR:
        return "pinspect reads cores of x86-64 and arm64 programs only";
    case ERROR_CORE_NOTES_LOST:
        return "copy or take it again, with enough disk space and `ulimit -c`";
    case ERROR_TOO_MANY_SEGMENTS:
        return "it is probably damaged; take the core again";
    case ERROR_CORE_HEADERS_DAMAGED:
        return "copy or take the core again";
    case ERROR_BAD_SYSROOT:
        return "give --sysroot a directory that stands for the target's /";
    case ERROR_WRONG_EXECUTABLE:
        return "give --exe the very build of the program that wrote the core";
    case ERROR_COMPRESSION_DAMAGED:
        return "the file is damaged; copy it again";
    case ERROR_NO_ROOM_TO_EXPAND:
        return "set TMPDIR to a writable directory with room for the core";
    case ERROR_EXPANDS_TOO_FAR:
        return "expand it yourself, and give --core the result";
    case ERROR_UNKNOWN_COMPRESSION:
        return "expand it first, for example with `coredumpctl dump -o FILE`";
    case ERROR_CORE_LIBRARY_MISSING:
        return "copy the target's own files under a directory and give it to --sysroot";
    case ERROR_CORE_PROGRAM_MISSING:
        return "copy the target's own files under a directory and give it to --sysroot, or name "
               "the program with --exe";
    }
    return NULL;
}

static const char *model_remedy(enum model_error kind)
{
    switch (kind) {
    case ERROR_HEAP_DAMAGED:
        return "the target is damaged; take another core or snapshot";
    case ERROR_PAST_A_LIMIT:
        return "see LIMITS in pinspect(1)";
    case ERROR_SNAPSHOT_TOO_BIG:
        return "take a core with gcore instead";
    case ERROR_SNAPSHOT_TOO_NEW:
        return "open it with the pinspect that wrote it, or a later one";
    case ERROR_SNAPSHOT_DAMAGED:
        return "copy or take it again";
    }
    return NULL;
}

static const char *decoder_remedy(enum decoder_error kind)
{
    switch (kind) {
    case ERROR_NO_COLLECTOR:
        return "pinspect reads programs that run on Mono's SGen or on libtenure";
    case ERROR_CORE_INCOMPLETE:
        return "take the core again, with room for all of it";
    case ERROR_UNKNOWN_RELEASE:
        return "use a release that pinspect(1) lists, built with -g";
    case ERROR_MONO_NOT_STARTED:
        return "try again once the program has started the runtime";
    case ERROR_MONO_STATE_UNREADABLE:
        return "use a complete core, or a process that is still running";
    case ERROR_TENURE_NOT_STARTED:
        return "look at it between its tenure_init and its tenure_shutdown";
    case ERROR_TENURE_STRIPPED:
        return "build libtenure with -g and do not strip it, or name the separate debug file with "
               "--debug-file";
    case ERROR_TENURE_TOO_NEW:
        return "use the pinspect that came with that libtenure, or a later one";
    case ERROR_BOEHM_PROGRAM:
        return "run the program with mono-sgen (on Debian, in mono-runtime-sgen), with mono "
               "--gc=sgen, or with the mono-boehm of 6.12";
    case ERROR_BOEHM_LIBRARY:
        return "link the host with libmonosgen-2.0, which uses SGen";
    case ERROR_MONO_PROGRAM_STRIPPED:
        return "install mono-runtime-dbg at exactly the runtime's version, or name its debug file "
               "with --debug-file; the program needs no restart";
    case ERROR_MONO_LIBRARY_STRIPPED:
        return "install libmonosgen-2.0-1-dbg at exactly the runtime's version, or name its debug "
               "file with --debug-file; the program needs no restart";
    case ERROR_PROCESS_UNREADABLE:
        return "check that the process is still running";
    case ERROR_CORE_LACKS_DATA:
        return "take a whole core, with the process's writable memory";
    case ERROR_MONO_LAYOUT_UNKNOWN:
        return "if the program was only starting, try again; otherwise please report this whole "
               "message, with the version of Unity";
    case ERROR_CLASS_LIBRARY_NEEDED:
        return "restore that file, or copy the program's folder and name the copy's root with "
               "--sysroot";
    case ERROR_IL2CPP:
        return "use a build that was made with Unity's Mono scripting backend";
    }
    return NULL;
}

static const char *analysis_remedy(enum analysis_error kind)
{
    switch (kind) {
    case ERROR_GRAPH_TOO_BIG:
        return "histogram, pins and cards need no graph and still work";
    case ERROR_NO_PROBE_POINTS:
        return "use a release of Mono that pinspect(1) lists, or the libtenure that came with this "
               "pinspect; `summary` and `diff` still work";
    case ERROR_NOT_IN_RUNTIME:
        return "`diff` shows what grows, `cpu` who allocates most, and `pauses` what it costs";
    case ERROR_BAD_QUERY:
    case ERROR_QUERY_WRITES:
        return "write one SELECT statement; pinspect(1) lists the tables and functions";
    case ERROR_TOO_BIG_TO_EXPORT:
        return "use `report` or `sql`, which have no such limit";
    case ERROR_CANNOT_WATCH:
        return "use `pins --last`, which reads the last collection's pins";
    }
    return NULL;
}

const char *remedy_for(const struct error *error)
{
    const char *const remedies[] = {
        error->remedy[0] ? error->remedy : NULL,
        support_remedy(error->kind),
        symbols_remedy(error->kind),
        access_remedy(error->kind),
        model_remedy(error->kind),
        decoder_remedy(error->kind),
        analysis_remedy(error->kind),
    };
    for (size_t i = 0; i < sizeof remedies / sizeof *remedies; i++)
        if (remedies[i])
            return remedies[i];
    return "";
}

bool error_is_usage(const struct error *error)
{
    return error->kind == ERROR_USAGE || error->kind == ERROR_NOT_A_REGULAR_FILE ||
           error->kind == ERROR_NOT_RUNNING || error->kind == ERROR_BAD_QUERY ||
           error->kind == ERROR_QUERY_WRITES;
}

void error_record_remedy(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
    va_end(arguments);
}
