// A process to be inspected. It prints where its things are, then obeys a command a line.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define VISIBLE __attribute__((noinline, used))
#define PAGE ((size_t)getpagesize())

enum {
    LARGEST_PAGE = 1 << 16,
    SPARSE_SIZE = 256 << 20,
};

static const char constant[2 * LARGEST_PAGE] = {[LARGEST_PAGE] = 'r', 'o', 'd', 'a', 't', 'a'};
static char variable[] = "initial";
static sem_t ready, acknowledged;
static atomic_long progress, sent, received, urgent;
static atomic_bool should_rest;
static pthread_t receiver, sender;

VISIBLE static void watched(void)
{
    __asm__ volatile("" ::: "memory");
}

VISIBLE static void park(void)
{
    sem_post(&ready);
    // Known values in the first callee-saved register and in vector register 7.
    for (;;) {
#ifdef __aarch64__
        __asm__ volatile("mov x19, 0x1234; fmov d7, x19; mov x0, 0; mov x1, 0; mov x2, 0;"
                         "mov x3, 0; mov x8, %0; svc 0"
                         :
                         : "i"(SYS_ppoll)
                         : "x0", "x1", "x2", "x3", "x8", "x19", "v7", "memory");
#else
        __asm__ volatile("mov $0x1234, %%ebx; movq %%rbx, %%xmm7; mov %0, %%eax; syscall"
                         :
                         : "i"(SYS_pause)
                         : "rax", "rbx", "rcx", "r11", "xmm7", "memory");
#endif
    }
}

VISIBLE static void parking_handler(int number)
{
    (void)number;
    park();
}

VISIBLE static void *in_handler(void *name)
{
    prctl(PR_SET_NAME, name);
    signal(SIGUSR2, parking_handler);
    raise(SIGUSR2);
    return name;
}

VISIBLE static void *idle(void *name)
{
    prctl(PR_SET_NAME, name);
    park();
    return name;
}

VISIBLE static void *read_clock(void *name)
{
    prctl(PR_SET_NAME, name);
    sem_post(&ready);
    for (struct timespec now;;)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return name;
}

static void *step(void *unused)
{
    watched();
    progress++;
    return unused;
}

static void *crash(void *unused)
{
    *(volatile char *)constant = 0;
    return unused;
}

static void run_thread(void *(*body)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, NULL) == 0)
        pthread_join(thread, NULL);
}

static void *churn(void *name)
{
    sem_post(&ready);
    for (;;)
        run_thread(step);
    return name;
}

static void acknowledge(int number)
{
    if (number == SIGURG) {
        urgent++;
        return;
    }
    received++;
    sem_post(&acknowledged);
}

static void *receive(void *name)
{
    sem_post(&ready);
    for (;;)
        pause();
    return name;
}

// As Mono does to suspend a thread: one lost signal hangs it.
static void *send_signals(void *name)
{
    sem_post(&ready);
    while (!should_rest) {
        pthread_kill(receiver, ++sent % 2 ? SIGRTMIN + 1 : SIGPWR);
        while (sem_wait(&acknowledged) != 0)
            continue;
        watched();
    }
    return name;
}

static int wait_for_a_byte(void *unused)
{
    (void)unused;
    char byte;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return write(STDOUT_FILENO, "stuck\n", 6) < 0 || read(STDIN_FILENO, &byte, 1) < 0;
}

// The parent of a vfork waits in state D.
static void get_stuck(void)
{
    static char stack[1 << 16];
    clone(wait_for_a_byte, stack + sizeof stack, CLONE_VFORK | SIGCHLD, NULL);
}

static pthread_t start(void *(*body)(void *), const char *name)
{
    pthread_t thread;
    pthread_create(&thread, NULL, body, (void *)name);
    sem_wait(&ready);
    return thread;
}

static void handle(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = acknowledge, .sa_flags = SA_RESTART}, NULL);
}

static void *serve(void *unused);

static void obey(const char *command)
{
    if (strcmp(command, "idle") == 0) {
        start(idle, "idler");
    } else if (strcmp(command, "handler") == 0) {
        start(in_handler, "handler");
    } else if (strcmp(command, "clock") == 0) {
        start(read_clock, "clock");
    } else if (strcmp(command, "churn") == 0) {
        start(churn, "churn");
    } else if (strcmp(command, "signals") == 0) {
        handle(SIGPWR);
        handle(SIGRTMIN + 1);
        receiver = start(receive, "receiver");
        sender = start(send_signals, "sender");
    } else if (strcmp(command, "rest") == 0) {
        should_rest = true;
        pthread_join(sender, NULL);
    } else if (strcmp(command, "call") == 0) {
        step(NULL);
        run_thread(step);
    } else if (strcmp(command, "catch") == 0) {
        handle(SIGURG);
        handle(SIGWINCH);
    } else if (strcmp(command, "urgent") == 0) {
        raise(SIGURG);
    } else if (strcmp(command, "block") == 0 || strcmp(command, "unblock") == 0) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(command[0] == 'b' ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
    } else if (strcmp(command, "stick") == 0) {
        get_stuck();
    } else if (strcmp(command, "behead") == 0) {
        pthread_t heir;
        pthread_create(&heir, NULL, serve, NULL);
        pthread_exit(NULL);
    } else if (strcmp(command, "undumpable") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
    } else if (strcmp(command, "exec") == 0) {
        execl("/proc/self/exe", "subject", NULL);
    } else if (strcmp(command, "crash") == 0) {
        run_thread(crash);
    }
}

static void *serve(void *unused)
{
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        obey(line);
        printf("{\"progress\": %ld, \"sent\": %ld, \"received\": %ld, \"urgent\": %ld}\n",
               (long)progress, (long)sent, (long)received, (long)urgent);
    }
    exit(0);
    return unused;
}

// Memory with a hole on either side.
static char *isolated(size_t size)
{
    char *bytes =
        mmap(NULL, size + 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(bytes, PAGE, PROT_NONE);
    munmap(bytes + PAGE + size, PAGE);
    madvise(bytes + PAGE, size, MADV_NOHUGEPAGE);
    return bytes + PAGE;
}

int main(int count, char **arguments)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&ready, 0, 0);
    sem_init(&acknowledged, 0, 0);
    memcpy(variable, "changed", sizeof variable);
    void *file = count > 1
                     ? mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE, open(arguments[1], O_RDONLY), 0)
                     : NULL;
    size_t sparse_size = getenv("LARGE") ? SPARSE_SIZE : SPARSE_SIZE / 32;
    char *sparse = isolated(sparse_size), *untouched = isolated(4 * PAGE);
    memcpy(sparse + 5 * PAGE - 3, "across", sizeof "across");
    memset(sparse + sparse_size - 4, 'z', 4);
    printf("{\"constant\": %zu, \"variable\": %zu, \"sparse\": %zu, \"sparse_size\": %zu, "
           "\"untouched\": %zu, \"file\": %zu, \"watched\": %zu, \"self\": %zu, \"pid\": %d}\n",
           (size_t)(constant + LARGEST_PAGE), (size_t)variable, (size_t)sparse, sparse_size,
           (size_t)untouched, (size_t)file, (size_t)watched, (size_t)pthread_self(), getpid());
    serve(NULL);
}
