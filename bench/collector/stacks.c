/* Programs with many stacks: fibers that sleep or take turns, and threads that are mostly idle. */
#include <time.h>
#include <ucontext.h>

#include "bench/collector/workloads.h"

enum {
    STACK_SIZE = 32 * 1024
};

struct fiber {
    void *landing[5];
    bool has_started;
    char *stack_pointer; /* while it is suspended */
    char *stack_end;
    void *handle; /* libtenure's */
};

static struct worker *scheduler;
static struct fiber *fibers; /* the first is the thread's own stack */
static size_t fiber_count;
static struct fiber *current;
static ucontext_t first_context;
static int64_t total;

__attribute__((noinline)) static void jump_to(struct fiber *fiber)
{
    if (fiber->has_started)
        __builtin_longjmp(fiber->landing, 1);
    fiber->has_started = true;
    setcontext(&first_context);
}

__attribute__((noinline)) static char *below_caller(void)
{
    return __builtin_frame_address(0);
}

/* Unlike swapcontext, this makes no system call. It saves the registers on the stack. */
__attribute__((noinline)) static void transfer(void *to)
{
    struct fiber *from = current;
    current = to;
    from->stack_pointer = below_caller();
    if (!__builtin_setjmp(from->landing))
        jump_to(to);
}

#ifdef USE_BOEHM

#include <gc/gc_mark.h>

static GC_push_other_roots_proc push_threads;

/* Only the used part of each stack, as libtenure scans. */
static void push_stacks(void)
{
    push_threads();
    for (struct fiber *fiber = fibers; fiber < fibers + fiber_count; fiber++)
        if (fiber != current && fiber->has_started)
            GC_push_all_eager(fiber->stack_pointer, fiber->stack_end);
}

static void adopt_own_stack(void)
{
    struct GC_stack_base base;
    GC_get_my_stackbottom(&base);
    fibers->stack_end = base.mem_base;
    push_threads = GC_get_push_other_roots();
    GC_set_push_other_roots(push_stacks);
    /* Boehm cannot know what these roots cost. libtenure goes as far between collections. */
    GC_set_min_bytes_allocd(32 << 20);
}

static void switch_to(struct fiber *fiber)
{
    GC_set_stackbottom(NULL, &(struct GC_stack_base){.mem_base = fiber->stack_end});
    transfer(fiber);
}

#define register_stack(stack) NULL
#define call_blocking(thread, function) GC_do_blocking(function, NULL)

#else

static void adopt_own_stack(void)
{
    fibers->handle = tenure_fiber_current(scheduler->thread);
}

static void switch_to(struct fiber *fiber)
{
    tenure_fiber_switch(fiber->handle, transfer, fiber);
}

#define register_stack(stack) tenure_fiber_new("bench", stack, STACK_SIZE)
#define call_blocking(thread, function) tenure_call_blocking(thread, function, NULL)

#endif

static void start_fibers(struct worker *worker, size_t count, void (*body)(void))
{
    scheduler = worker;
    current = fibers = calloc(count + 1, sizeof *fibers);
    fibers->has_started = true;
    adopt_own_stack();
    for (fiber_count = 1; fiber_count <= count;) {
        char *stack = malloc(STACK_SIZE);
        struct fiber *fiber = &fibers[fiber_count++];
        *fiber = (struct fiber){.stack_end = stack + STACK_SIZE, .handle = register_stack(stack)};
        getcontext(&first_context);
        first_context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
        makecontext(&first_context, body, 0);
        switch_to(fiber);
        tick(worker);
    }
}

static struct entry *new_list(mutator *thread, int length)
{
    struct entry *list = NULL;
    for (int i = 0; i < length; i++) {
        struct entry *entry = NEW(thread, entry);
        entry->key = i;
        STORE(entry->next, list);
        list = entry;
    }
    return list;
}

static int64_t sum(struct entry *list)
{
    int64_t keys = 0;
    for (; list; list = LOAD(list->next))
        keys += list->key;
    return keys;
}

/* Calls `wait` from under `depth` frames, each of which holds an object that refers to the last. */
__attribute__((noinline)) static int64_t descend(mutator *thread, int depth, struct entry *outer,
                                                 void (*wait)(mutator *thread, struct entry *own))
{
    struct entry *own = NEW(thread, entry);
    own->key = depth;
    STORE(own->next, outer);
    if (depth == 1) {
        wait(thread, own);
        return own->key;
    }
    int64_t below = descend(thread, depth - 1, own, wait);
    return below + *(volatile int64_t *)&own->key;
}

static int64_t make_garbage(struct worker *worker, int lists)
{
    int64_t checksum = 0;
    for (int i = 0; i < lists; i++) {
        checksum += sum(new_list(worker->thread, 100));
        tick(worker);
    }
    return checksum;
}

static void sleep_once(mutator *thread, struct entry *own)
{
    (void)thread;
    (void)own;
    switch_to(fibers);
}

static void run_sleeper(void)
{
    int64_t held = descend(scheduler->thread, 10, NULL, sleep_once);
    total += held;
    switch_to(fibers);
}

int64_t sleeping_fibers(struct worker *worker)
{
    start_fibers(worker, 40000, run_sleeper);
    int64_t checksum = make_garbage(worker, 250000);
    for (size_t i = 1; i < fiber_count; i++) {
        switch_to(&fibers[i]);
        tick(worker);
    }
    return checksum + total;
}

/* Each turn makes a reply that lives until the next, and some garbage. */
static void serve(mutator *thread, struct entry *own)
{
    for (uint32_t turns = 1 + random_below(scheduler, 40); turns--;) {
        total += sum(LOAD(own->value)) + sum(new_list(thread, 60));
        STORE(own->value, new_list(thread, 4));
        switch_to(fibers);
    }
}

static void run_server(void)
{
    for (;;) {
        int64_t held =
            descend(scheduler->thread, 1 + (int)random_below(scheduler, 16), NULL, serve);
        total += held;
    }
}

int64_t fiber_turns(struct worker *worker)
{
    start_fibers(worker, 10000, run_server);
    for (int round = 0; round < 24; round++) {
        for (size_t i = 1; i < fiber_count; i++) {
            switch_to(&fibers[i]);
            tick(worker);
        }
    }
    return total;
}

static _Atomic bool is_over;

static void *nap(void *unused)
{
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    return unused;
}

static void poll_until_over(mutator *thread, struct entry *own)
{
    while (!is_over) {
        call_blocking(thread, nap);
        STORE(own->value, new_list(thread, 2));
    }
}

static void *run_idler(void *unused)
{
    (void)unused;
    mutator *thread = collector_attach();
    int64_t held = descend(thread, 200, NULL, poll_until_over);
    collector_detach(thread);
    return (void *)(intptr_t)held;
}

static pthread_t idlers[64];

static void *join_idlers(void *unused)
{
    for (size_t i = 0; i < sizeof idlers / sizeof *idlers; i++) {
        void *held;
        pthread_join(idlers[i], &held);
        total += (intptr_t)held;
    }
    return unused;
}

/* compare.py limits the heap. */
int64_t idle_threads(struct worker *worker)
{
    for (size_t i = 0; i < sizeof idlers / sizeof *idlers; i++) {
        if (pthread_create(&idlers[i], NULL, run_idler, NULL))
            abort();
        tick(worker);
    }
    int64_t checksum = make_garbage(worker, 200000);
    is_over = true;
    call_blocking(worker->thread, join_idlers);
    return checksum + total;
}
