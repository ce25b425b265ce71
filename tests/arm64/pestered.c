// Calls one function as often as each line of input says, while another thread keeps interrupting
// it with a signal that has a handler.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t may_pester;
static atomic_long calls, handled;
static pthread_t caller;

__attribute__((noinline)) static void watched(void)
{
    calls++;
}

static void handle(int number)
{
    (void)number;
    handled++;
}

// SIGUSR1 is delivered before the breakpoint's signal, and SIGPWR after it.
static void *pester(void *unused)
{
    for (unsigned seed = 1;; sem_wait(&may_pester)) {
        usleep(rand_r(&seed) % 500);
        pthread_kill(caller, rand_r(&seed) % 2 ? SIGUSR1 : SIGPWR);
    }
    return unused;
}

int main(void)
{
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGPWR, &action, NULL);
    sem_init(&may_pester, 0, 0);
    caller = pthread_self();
    pthread_t pest;
    pthread_create(&pest, NULL, pester, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%zu\n", (size_t)watched);
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        for (long left = strtol(line, NULL, 10); left > 0; left--) {
            sem_post(&may_pester);
            watched();
        }
        printf("{\"calls\": %ld, \"handled\": %ld}\n", (long)calls, (long)handled);
    }
}
