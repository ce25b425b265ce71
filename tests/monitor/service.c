// Grows or dies as each line of its input says, as Service.cs does.
#include <tenure.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

struct order {
    tenure_object header;
    tenure_ref next;
    char lines[1000];
};

enum {
    LINE_SIZE = 64,
    GUARDED_SIZE = 1 << 16,
    MOST_OPEN = 64,
};

static tenure_thread *thread;
static const tenure_class *order_class;
static struct order *orders;
static char *guarded;
static void *volatile kept;
static int opened[MOST_OPEN], open_count;

static __attribute__((noinline)) void scribble(char *volatile place)
{
    *place = 1;
}

static void report(int number)
{
    signal(number, SIG_DFL);
}

static void leave(int number)
{
    _exit(number);
}

static void mend(int number)
{
    (void)number;
    mprotect(guarded, GUARDED_SIZE, PROT_READ | PROT_WRITE);
}

static void fault(void (*handler)(int), char *place)
{
    // With SA_SIGINFO the kernel leaves the signal's details on the stack.
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_SIGINFO}, NULL);
    scribble(place);
}

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void repeat(const char *verb)
{
    if (strcmp(verb, "orders") == 0) {
        struct order *order = tenure_alloc(thread, order_class);
        if (getrandom(order->lines, sizeof order->lines, 0) < 0)
            abort();
        tenure_store(&order->next, orders);
        orders = order;
    } else if (strcmp(verb, "collect") == 0) {
        tenure_collect(thread, TENURE_MINOR);
    } else if (strcmp(verb, "open") == 0) {
        opened[open_count++] = open("/dev/null", O_RDONLY);
    } else if (strcmp(verb, "threads") == 0) {
        pthread_create(&(pthread_t){0}, NULL, rest, NULL);
    }
}

static void obey(const char *verb, int count)
{
    if (strcmp(verb, "malloc") == 0) {
        kept = memset(malloc(count), 1, count);
    } else if (strcmp(verb, "close") == 0) {
        while (open_count)
            close(opened[--open_count]);
    } else if (strcmp(verb, "exit") == 0) {
        exit(count);
    } else if (strcmp(verb, "fault") == 0) {
        fault(SIG_DFL, (char *)0x40);
    } else if (strcmp(verb, "reported") == 0) {
        fault(report, (char *)0x40);
    } else if (strcmp(verb, "exiting") == 0) {
        fault(leave, (char *)0x40);
    } else if (strcmp(verb, "mended") == 0) {
        guarded = mmap(NULL, GUARDED_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fault(mend, guarded);
    } else {
        while (count--)
            repeat(verb);
    }
}

static void *answer_and_read(void *line)
{
    puts("ok");
    fflush(stdout);
    return fgets(line, LINE_SIZE, stdin);
}

int main(void)
{
    static const tenure_field fields[] = {TENURE_FIELD(struct order, next, TENURE_REFERENCE)};
    if (!tenure_init(&(tenure_options){.nursery_size = 1 << 20}))
        return 1;
    thread = tenure_attach("clerk");
    order_class = tenure_define_class(&(tenure_class_spec){
        .name = "Service.Order", .size = sizeof(struct order), .fields = fields, .field_count = 1});
    tenure_add_root("Service.Program.orders", &orders);
    char line[LINE_SIZE];
    while (tenure_call_blocking(thread, answer_and_read, line)) {
        char *words = line;
        const char *verb = strsep(&words, " \n");
        obey(verb, (int)strtol(words, NULL, 10));
    }
    return 0;
}
