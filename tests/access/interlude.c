// Preloaded into pinspect, this lets the target do one thing at an exact moment after the pause.
// $INTERLUDE is "READS INPUT OUTPUT LINE": after that many reads of the resumed target, the line is
// written to descriptor INPUT, and nothing more is read until OUTPUT has a line or is closed.
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool has_resumed;
static long reads;

long ptrace(enum __ptrace_request request, ...)
{
    va_list list;
    va_start(list, request);
    pid_t tid = va_arg(list, pid_t);
    void *address = va_arg(list, void *), *data = va_arg(list, void *);
    va_end(list);
    has_resumed = request == PTRACE_DETACH;
    return syscall(SYS_ptrace, request, tid, address, data);
}

static void count_read(void)
{
    char *rest = getenv("INTERLUDE"), byte;
    if (!rest || reads++ != strtol(rest, &rest, 10))
        return;
    int input = (int)strtol(rest, &rest, 10), output = (int)strtol(rest, &rest, 10);
    dprintf(input, "%s\n", rest + 1);
    while (read(output, &byte, 1) == 1 && byte != '\n')
        continue;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
ssize_t process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count,
                         const struct iovec *remote, unsigned long remote_count,
                         unsigned long flags)
{
    pthread_mutex_lock(&lock);
    if (has_resumed)
        count_read();
    pthread_mutex_unlock(&lock);
    return syscall(SYS_process_vm_readv, pid, local, local_count, remote, remote_count, flags);
}
