// Preloaded into a tracer, kills it right after its single step number $FATAL_STEP.
#include <dlfcn.h>
#include <linux/ptrace.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef long ptrace_function(int request, pid_t tid, void *address, void *data);
ptrace_function ptrace;

long ptrace(int request, pid_t tid, void *address, void *data)
{
    static long steps;
    long result = ((ptrace_function *)dlsym(RTLD_NEXT, "ptrace"))(request, tid, address, data);
    const char *fatal = getenv("FATAL_STEP");
    if (request == PTRACE_SINGLESTEP && fatal && ++steps == strtol(fatal, NULL, 10))
        kill(getpid(), SIGKILL);
    return result;
}
