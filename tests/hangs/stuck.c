// A libtenure host that hangs or crashes in the way that its argument names.
#include <tenure.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_barrier_t attached;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void *spin(void *unused)
{
    tenure_attach("spinner");
    pthread_barrier_wait(&attached);
    for (volatile int forever = 1; forever;)
        continue;
    return unused;
}

static void *lock_both(void *first)
{
    pthread_mutex_t *mine = first;
    tenure_attach(mine == locks ? "left" : "right");
    pthread_mutex_lock(mine);
    pthread_barrier_wait(&attached);
    pthread_mutex_lock(&locks[mine == locks]);
    return NULL;
}

static void *wait_for_ever(void *unused)
{
    pthread_barrier_wait(&attached);
    pause();
    return unused;
}

static void finalize_slowly(tenure_thread *thread, void *object, void *data)
{
    (void)object, (void)data;
    tenure_call_blocking(thread, wait_for_ever, NULL);
}

__attribute__((noinline)) static void litter(tenure_thread *thread)
{
    const tenure_class *class =
        tenure_define_class(&(tenure_class_spec){.name = "File", .size = 64});
    for (int i = 0; i < 100; i++)
        tenure_add_finalizer(tenure_alloc(thread, class), finalize_slowly, NULL);
}

static void give_up(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
    abort();
}

__attribute__((noinline)) static void scribble(void)
{
    volatile int *volatile nowhere = (int *)0x40;
    *nowhere = 1;
}

int main(int argc, char **argv)
{
    if (argc != 2 || !tenure_init(NULL))
        return 1;
    tenure_thread *thread = tenure_attach("main");
    pthread_t other;
    pthread_barrier_init(&attached, NULL, 2);
    if (strcmp(argv[1], "spin") == 0) {
        pthread_create(&other, NULL, spin, NULL);
        pthread_barrier_wait(&attached);
    } else if (strcmp(argv[1], "deadlock") == 0) {
        pthread_create(&other, NULL, lock_both, &locks[0]);
        pthread_create(&other, NULL, lock_both, &locks[1]);
    } else if (strcmp(argv[1], "finalizer") == 0) {
        litter(thread);
        tenure_collect(thread, TENURE_MAJOR);
        pthread_barrier_wait(&attached);
    } else if (strcmp(argv[1], "handled") == 0) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = give_up, .sa_flags = SA_SIGINFO},
                  NULL);
    }
    puts("ready");
    fflush(stdout);
    getchar();
    if (strcmp(argv[1], "spin") == 0)
        tenure_collect(thread, TENURE_MINOR);
    else
        scribble();
    return 0;
}
