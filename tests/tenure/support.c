#include "tests/tenure/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

tenure_thread *thread;
const tenure_class *cell_class, *bytes_class, *references_class;
void *roots[ROOT_COUNT];

static uint64_t width_flag;

void start_heap(tenure_options options)
{
    static const tenure_field fields[] = {TENURE_FIELD(struct cell, next, TENURE_REFERENCE),
                                          TENURE_FIELD(struct cell, value, TENURE_INT64)};
    options.flags |= width_flag | TENURE_VERIFY | TENURE_NO_QUARANTINE;
    if (!options.nursery_size && !options.pause_goal_us)
        options.nursery_size = MIB;
    assert_true(tenure_init(&options));
    cell_class = tenure_define_class(&(tenure_class_spec){
        .name = "Cell", .size = sizeof(struct cell), .fields = fields, .field_count = 2});
    bytes_class =
        tenure_define_class(&(tenure_class_spec){.name = "Byte[]", .element_type = TENURE_UINT8});
    references_class = tenure_define_class(
        &(tenure_class_spec){.name = "Object[]", .element_type = TENURE_REFERENCE});
    memset(roots, 0, sizeof roots);
    assert_true(tenure_add_range("roots", roots, sizeof roots, TENURE_PRECISE));
    thread = tenure_attach("test");
    assert_non_null(thread);
}

int end_heap(void **state)
{
    (void)state;
    tenure_detach(thread);
    thread = NULL;
    tenure_shutdown();
    return unsetenv("TENURE_OPTIONS");
}

int run_heap_tests(const struct CMUnitTest *tests, size_t count)
{
    unsetenv("TENURE_OPTIONS");
    int failed = _cmocka_run_group_tests("64-bit references", tests, count, NULL, NULL);
    width_flag = TENURE_COMPRESSED;
    return failed + _cmocka_run_group_tests("32-bit references", tests, count, NULL, NULL);
}

static void *run_collector(void *kind)
{
    tenure_thread *collector = tenure_attach("collector");
    tenure_collect(collector, *(tenure_collection *)kind);
    tenure_detach(collector);
    return NULL;
}

void collect(tenure_collection kind)
{
    pthread_t collector;
    tenure_detach(thread);
    assert_int_equal(pthread_create(&collector, NULL, run_collector, &kind), 0);
    pthread_join(collector, NULL);
    thread = tenure_attach("test");
}

void tenure_survivors(void)
{
    for (size_t i = 0; i < tenure_heap.nursery.tenuring_age; i++)
        collect(TENURE_MINOR);
}

struct cell *new_cell(int64_t value, void *next)
{
    struct cell *cell = tenure_alloc(thread, cell_class);
    if (cell) {
        cell->value = value;
        tenure_store(&cell->next, next);
    }
    return cell;
}

void fill_roots(size_t count)
{
    for (size_t i = 0; i < count; i++)
        roots[i] = new_cell((int64_t)i, NULL);
}

void assert_roots_hold_their_index(size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (roots[i])
            assert_int_equal(((struct cell *)roots[i])->value, i);
}

void make_sparse_blocks(size_t stride)
{
    fill_roots(ROOT_COUNT);
    tenure_survivors();
    for (size_t i = 0; i < ROOT_COUNT; i++)
        if (i % stride)
            roots[i] = NULL;
    collect(TENURE_MAJOR);
}

struct tenure_block *block_containing(const void *object)
{
    assert_int_equal(tenure_space_of(object), TENURE_SPACE_MAJOR);
    return (struct tenure_block *)((uintptr_t)object / TENURE_BLOCK_SIZE * TENURE_BLOCK_SIZE);
}

bool card_is_dirty(const void *slot)
{
    const struct tenure_cards *cards = &tenure_heap.cards;
    size_t index = ((uintptr_t)slot - cards->origin) / TENURE_CARD_SIZE & cards->mask;
    return cards->bytes[index];
}

bool in_pin_queue(const void *object)
{
    for (size_t i = 0; i < tenure_heap.pin_queue.count; i++)
        if (tenure_heap.pin_queue.items[i] == object)
            return true;
    return false;
}

tenure_stats stats(void)
{
    tenure_stats now;
    tenure_get_stats(&now);
    return now;
}

void assert_aborts(void (*misuse)(void), const char *message)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(ends[1], STDERR_FILENO);
        misuse();
        _exit(0);
    }
    close(ends[1]);
    int status;
    char output[1024] = "";
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(read(ends[0], output, sizeof output - 1) > 0);
    close(ends[0]);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    if (!strstr(output, message))
        fail_msg("expected '%s' in '%s'", message, output);
}
