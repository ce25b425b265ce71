/* One thread neither polls nor blocks until standard input ends, while another collects. */
#include <pthread.h>
#include <semaphore.h>

#include "tests/tenure/hosts/host.h"

static sem_t attached;

static void *read_input(void *unused)
{
    tenure_attach("reader");
    sem_post(&attached);
    getchar();
    return unused;
}

int main(void)
{
    pthread_t reader;
    start_heap(0, 0);
    CHECK(!sem_init(&attached, 0, 0) && !pthread_create(&reader, NULL, read_input, NULL));
    sem_wait(&attached);
    tenure_collect(thread, TENURE_MINOR);
    return 0;
}
