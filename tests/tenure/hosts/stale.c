/*
 * Makes one mistake with a pointer that the collector does not know of, and prints "unreported" if
 * it gets away with it.
 *
 * usage: stale WORD..., each of which main() and its steps ask about
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "tests/tenure/hosts/host.h"

struct holder {
    tenure_object header;
    struct cell *unlisted;
};

static char **words;
static struct holder *holder;
static struct cell *volatile global;
static struct cell *volatile *place;
static void *root;
static const tenure_class *bytes_class;
static sigjmp_buf landing;
static struct sigaction replaced;
static char *own_page;

static bool has(const char *word)
{
    char **each = words;
    while (*each && strcmp(*each, word) != 0)
        each++;
    return *each;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    if (info->si_addr == own_page)
        siglongjmp(landing, 1);
    if (replaced.sa_flags & SA_SIGINFO)
        replaced.sa_sigaction(number, info, context);
    else
        signal(number, SIG_DFL);
}

static void install_handler(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    CHECK(!sigaction(SIGSEGV, &action, &replaced));
}

static void fault_on_purpose(void)
{
    own_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!sigsetjmp(landing, 1))
        *(volatile char *)own_page = 1;
    puts("handled");
    fflush(stdout);
}

/* On a thread of its own, so that no stack keeps what it touches. */
static void *run(void *step)
{
    thread = tenure_attach("step");
    ((void (*)(void))step)();
    tenure_detach(thread);
    return NULL;
}

static void on_clean_stack(void (*step)(void))
{
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, run, (void *)step) && !pthread_join(other, NULL));
}

static void *create(void)
{
    if (has("large"))
        return tenure_alloc_array(thread, bytes_class, 100000);
    return has("fixed") ? tenure_alloc_fixed(thread, cell_class, 0) : new_cell(1, NULL);
}

static void create_between_neighbours(void)
{
    tenure_handle_kind kind = has("beside-a-pin") ? TENURE_PINNED : TENURE_STRONG;
    for (int i = 0; has("crowded") && i < 5000; i++)
        new_cell(-1, NULL);
    tenure_handle_new(create(), kind);
    root = create();
    tenure_handle_new(create(), kind);
}

static void age(void)
{
    tenure_collect(thread, TENURE_MINOR);
    tenure_collect(thread, TENURE_MINOR);
}

static void hide_pointer(void)
{
    *place = root;
    if (!has("moved"))
        root = NULL;
}

/* What is allocated afterwards would be the first to take the object's place. */
static void collect_and_refill(void)
{
    tenure_collect(thread,
                   has("old") || has("large") || has("fixed") ? TENURE_MAJOR : TENURE_MINOR);
    for (int i = 0; i < (has("large") ? 20 : 3000) && !has("crowded"); i++)
        tenure_handle_new(create(), TENURE_STRONG);
}

int main(int argc, char **argv)
{
    (void)argc;
    words = argv;
    if (has("handler-before"))
        install_handler();
    start_heap(0, has("crowded") ? 0 : 64 << 10);
    bytes_class =
        tenure_define_class(&(tenure_class_spec){.name = "Bytes", .element_type = TENURE_UINT8});
    holder = tenure_alloc_fixed(
        thread, tenure_define_class(&(tenure_class_spec){.name = "Holder", .size = sizeof *holder}),
        0);
    CHECK(tenure_add_root("holder", &holder) && tenure_add_root("root", &root));
    place = has("global") ? &global : has("field") ? &holder->unlisted : malloc(sizeof(void *));
    tenure_collect(thread, TENURE_MINOR);
    tenure_detach(thread);
    if (has("handler-after"))
        install_handler();

    on_clean_stack(create_between_neighbours);
    if (has("old"))
        on_clean_stack(age);
    on_clean_stack(hide_pointer);
    on_clean_stack(collect_and_refill);
    if (has("handler-before") || has("handler-after"))
        fault_on_purpose();
    if (has("crash"))
        *(volatile char *)words[argc] = 1;

    if (has("write"))
        (*place)->value = 2;
    else
        tenure_keep_alive((void *)(*place)->value);
    if (has("crowded"))
        on_clean_stack(age);
    puts("unreported");
    return 0;
}
