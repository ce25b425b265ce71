// Preloaded into a tracer with FATAL_REQUEST="R N", kills it right after its Nth ptrace request R.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef long ptrace_function(int request, pid_t tid, void *address, void *data);
ptrace_function ptrace;

long ptrace(int request, pid_t tid, void *address, void *data)
{
    static long made;
    long result = ((ptrace_function *)dlsym(RTLD_NEXT, "ptrace"))(request, tid, address, data);
    char *fatal = getenv("FATAL_REQUEST");
    if (fatal && request == strtol(fatal, &fatal, 0) && ++made == strtol(fatal, NULL, 0))
        kill(getpid(), SIGKILL);
    return result;
}
