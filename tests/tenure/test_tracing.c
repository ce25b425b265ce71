/* The order of copying, pauses that threads share, and tracing without memory for its stacks. */
#include <dirent.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/tenure/support.h"

enum {
    MESH_NODES = 60000
};

static void *new_pair(void *left, void *right)
{
    void *pair = tenure_alloc_array(thread, references_class, 2);
    tenure_store(tenure_slot(pair, 0), left);
    tenure_store(tenure_slot(pair, 1), right);
    return pair;
}

static void *child(const void *pair, size_t side)
{
    return tenure_load(tenure_slot(pair, side));
}

/* The order in which children are made and walked, as in a hash table of an object's fields. */
static const size_t places[] = {2, 4, 0};

static void *make_tree(int depth, bool top_down)
{
    void *node = top_down ? tenure_alloc_array(thread, references_class, 6) : NULL;
    void *children[COUNT(places)];
    for (size_t i = 0; i < COUNT(places); i++)
        children[i] = depth ? make_tree(depth - 1, top_down) : NULL;
    if (!node)
        node = tenure_alloc_array(thread, references_class, 6);
    for (size_t i = 0; i < COUNT(places); i++)
        tenure_store(tenure_slot(node, places[i]), children[i]);
    return node;
}

/* Returns the address after the tree. */
static char *assert_laid_out_in_preorder(char *tree, size_t stride)
{
    char *next = tree + stride;
    for (size_t i = 0; i < COUNT(places) && child(tree, places[i]); i++) {
        assert_ptr_equal(child(tree, places[i]), next);
        next = assert_laid_out_in_preorder(next, stride);
    }
    return next;
}

static void a_tree_is_tenured_in_the_order_of_a_walk(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    for (size_t top_down = 0; top_down < 2; top_down++) {
        roots[top_down] = make_tree(4, top_down);
        tenure_survivors();
        assert_laid_out_in_preorder(roots[top_down], block_containing(roots[0])->slot_size);
    }
}

/* Or the processor's prefetching would start again in every block of a walk. */
static void blocks_of_one_size_are_filled_in_a_row(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 16 * MIB, .tenuring_age = 1, .pause_threads = 1});
    for (size_t i = 0; i < ROOT_COUNT; i++)
        roots[i] = tenure_alloc_array(thread, bytes_class, i % 2 ? 100 : 140);
    collect(TENURE_MINOR);
    size_t steps = 0;
    size_t jumps = 0;
    for (size_t i = 2; i < ROOT_COUNT; i += 2) {
        ptrdiff_t distance =
            (char *)block_containing(roots[i]) - (char *)block_containing(roots[i - 2]);
        steps += distance == TENURE_BLOCK_SIZE;
        jumps += distance && distance != TENURE_BLOCK_SIZE;
    }
    assert_in_range(jumps, 0, steps / 10);
}

static size_t neighbour(size_t node, size_t side)
{
    return (node * (side ? 7919 : 31) + side + 1) % MESH_NODES;
}

/* Every node can be reached in several ways, so threads race to copy it and to mark it. */
static void make_mesh(void)
{
    roots[0] = tenure_alloc_array(thread, references_class, MESH_NODES);
    for (size_t i = 0; i < MESH_NODES; i++)
        tenure_store(tenure_slot(roots[0], i), new_pair(NULL, NULL));
    for (size_t i = 0; i < MESH_NODES; i++)
        for (size_t side = 0; side < 2; side++)
            tenure_store(tenure_slot(child(roots[0], i), side),
                         child(roots[0], neighbour(i, side)));
}

static void assert_mesh_is_whole(void)
{
    for (size_t i = 0; i < MESH_NODES; i++)
        for (size_t side = 0; side < 2; side++)
            if (child(child(roots[0], i), side) != child(roots[0], neighbour(i, side)))
                fail_msg("node %zu has lost an edge", i);
}

static size_t thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void threads_that_share_a_pause_copy_each_object_once(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 4 * MIB, .pause_threads = 4});
    make_mesh();
    tenure_survivors();
    assert_true(thread_count() > 1);
    assert_mesh_is_whole();
    assert_int_equal(stats().bytes_tenured,
                     MESH_NODES * (sizeof(tenure_array) + 2 * tenure_reference_size()));
    collect(TENURE_MAJOR);
    assert_mesh_is_whole();
}

/* Each link leaves a leaf waiting while the next is followed, so the stack gets as deep as this. */
static void make_comb(size_t length)
{
    for (size_t i = 0; i < length; i++)
        roots[0] = new_pair(roots[0], new_cell((int64_t)i, NULL));
}

static void assert_comb_is_whole(size_t length)
{
    for (void *link = roots[0]; link; link = child(link, 0))
        assert_int_equal(((struct cell *)child(link, 1))->value, --length);
    assert_int_equal(length, 0);
}

static void tracing_ends_even_if_its_stack_cannot_grow(void **state)
{
    (void)state;
    enum {
        LENGTH = 100000
    };
    start_heap((tenure_options){.nursery_size = 16 * MIB, .pause_threads = 1});
    /* The heap's own tables take their memory now, by shallow work. */
    for (size_t i = 0; i < 4 * LENGTH; i++)
        roots[0] = new_cell(0, roots[0]);
    tenure_survivors();
    roots[0] = NULL;
    collect(TENURE_MAJOR);
    make_comb(LENGTH);

    /* With no free entry in the list of mappings, no table can be replaced by a larger one. */
    static const struct tenure_range taken = {.start = 1, .end = 1};
    for (size_t i = 0; i < TENURE_MAX_MAPPINGS; i++)
        if (!tenure_heap.mappings[i].start)
            tenure_heap.mappings[i] = taken;
    tenure_survivors();
    assert_comb_is_whole(LENGTH);
    collect(TENURE_MAJOR);
    assert_comb_is_whole(LENGTH);
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    collect(TENURE_FINISH_MARKING);
    assert_comb_is_whole(LENGTH);
    for (size_t i = 0; i < TENURE_MAX_MAPPINGS; i++)
        if (tenure_heap.mappings[i].start == taken.start)
            tenure_heap.mappings[i] = (struct tenure_range){0};
}

static bool has_thread_named(const char *line)
{
    glob_t paths;
    assert_int_equal(glob("/proc/self/task/*/comm", 0, NULL, &paths), 0);
    bool found = false;
    for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
        char name[32];
        FILE *file = fopen(paths.gl_pathv[i], "r");
        found = file && fgets(name, sizeof name, file) && strcmp(name, line) == 0;
        if (file)
            fclose(file);
    }
    globfree(&paths);
    return found;
}

static void a_growing_heap_gets_a_thread_for_its_faults_unless_it_may_have_none(void **state)
{
    enum {
        LENGTH = 800000
    };
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    for (size_t pause_threads = 1; pause_threads <= 2; pause_threads++) {
        if (pause_threads > 1)
            end_heap(state);
        start_heap((tenure_options){.pause_goal_us = 10000, .pause_threads = pause_threads});
        for (int64_t i = 0; i < LENGTH; i++)
            roots[0] = new_cell(i, roots[0]);
        int64_t expected = LENGTH;
        for (struct cell *cell = roots[0]; cell; cell = tenure_load(&cell->next))
            assert_int_equal(cell->value, --expected);
        assert_int_equal(expected, 0);
        assert_int_equal(has_thread_named("tenure-pager\n"),
                         pause_threads > 1 && CPU_COUNT(&allowed) > 1);
    }
}

static bool touching;

static void *keep_touching(void *address)
{
    while (__atomic_load_n(&touching, __ATOMIC_RELAXED))
        arch_touch(address);
    return NULL;
}

static void touching_a_page_makes_it_resident_and_loses_no_store(void **state)
{
    enum {
        STORES = 1000000
    };
    (void)state;
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char residency;
    arch_touch(page);
    assert_int_equal(mincore(page, 1, &residency), 0);
    assert_true(residency & 1);

    pthread_t toucher;
    volatile uint32_t *counter = page;
    touching = true;
    assert_int_equal(pthread_create(&toucher, NULL, keep_touching, page), 0);
    for (size_t i = 0; i < STORES; i++)
        ++*counter;
    __atomic_store_n(&touching, false, __ATOMIC_RELAXED);
    assert_int_equal(pthread_join(toucher, NULL), 0);
    assert_int_equal(*counter, STORES);
    munmap(page, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(a_tree_is_tenured_in_the_order_of_a_walk),
        HEAP_TEST(blocks_of_one_size_are_filled_in_a_row),
        HEAP_TEST(threads_that_share_a_pause_copy_each_object_once),
        HEAP_TEST(tracing_ends_even_if_its_stack_cannot_grow),
        HEAP_TEST(a_growing_heap_gets_a_thread_for_its_faults_unless_it_may_have_none),
        cmocka_unit_test(touching_a_page_makes_it_resident_and_loses_no_store),
    };
    return run_heap_tests(tests, COUNT(tests));
}
