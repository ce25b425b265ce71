/*
 * layout.h promises a reader an exact heap at every instruction outside a pause. Here a process
 * that shares our memory single-steps us, and counts the objects by those rules after each step.
 */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tenure/support.h"

struct census {
    size_t objects;
    size_t bytes;
};

static volatile struct census before, after; /* the two that may be seen */
static volatile size_t steps, wrong_steps;
static volatile bool stepping, attached;

/* Returns the object's size. */
static size_t count_object(struct census *census, const char *object)
{
    const struct tenure_descriptor *descriptor =
        (void *)(*(const uint64_t *)object & tenure_heap.layout.class_mask);
    const tenure_class *klass = &descriptor->api;
    size_t length = klass->element_size ? tenure_length(object) : 0;
    size_t size = (klass->base_size + length * klass->element_size + 7) / 8 * 8;
    if (descriptor != tenure_heap.nursery.filler) {
        census->objects++;
        census->bytes += size;
    }
    return size;
}

static uintptr_t skip_holes(uintptr_t address)
{
    for (size_t i = 0; i < tenure_heap.nursery.fragments.count; i++) {
        const struct tenure_range *fragment = &tenure_heap.nursery.fragments.items[i];
        if (address >= fragment->start && address < fragment->end)
            return fragment->end;
    }
    const struct tenure_mutator *mutator = tenure_heap.threads;
    return address >= mutator->api.next && address < mutator->tlab_end ? mutator->tlab_end
                                                                       : address;
}

static void count_block(struct census *census, const struct tenure_block *block)
{
    for (size_t i = 0; i < block->slot_count; i++) {
        size_t offset = tenure_heap.layout.first_slot_offset + i * block->slot_size;
        const char *slot = (const char *)block + offset;
        uint64_t word = *(const uint64_t *)slot;
        if (block->state == TENURE_BLOCK_SWEPT
                ? word && word - (uintptr_t)block >= TENURE_BLOCK_SIZE
                : block->marks[offset / 8 / 64] >> offset / 8 % 64 & 1)
            count_object(census, slot);
    }
}

static struct census take_census(void)
{
    struct census census = {0};
    for (uintptr_t at = tenure_heap.nursery.start; at < tenure_heap.nursery.end;) {
        if (skip_holes(at) != at)
            at = skip_holes(at);
        else
            at += *(uint64_t *)at ? count_object(&census, (char *)at) : 8;
    }
    for (size_t i = 0; i < tenure_heap.major.blocks.count; i++)
        count_block(&census, tenure_heap.major.blocks.items[i]);
    for (size_t i = 0; i < tenure_heap.large.objects.count; i++)
        count_object(&census, tenure_heap.large.objects.items[i].object);
    return census;
}

static void check_census(void)
{
    struct census seen = take_census();
    steps++;
    wrong_steps += !(seen.objects == before.objects && seen.bytes == before.bytes) &&
                   !(seen.objects == after.objects && seen.bytes == after.bytes);
}

/* Steps the parent from its next stop until it clears `stepping`. */
static int step_parent(void *unused)
{
    (void)unused;
    pid_t parent = getppid();
    long failed = ptrace(PTRACE_SEIZE, parent, NULL, NULL);
    attached = true;
    while (!failed && waitpid(parent, NULL, 0) == parent && stepping) {
        check_census();
        failed = ptrace(PTRACE_SINGLESTEP, parent, NULL, NULL);
    }
    return failed || ptrace(PTRACE_DETACH, parent, NULL, NULL);
}

static pid_t start_stepping(void)
{
    static _Alignas(16) char stack[64 * KIB];
    stepping = true;
    attached = false;
    pid_t stepper = clone(step_parent, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    assert_true(stepper > 0);
    while (!attached)
        sched_yield();
    raise(SIGURG); /* ignored, but it stops a traced process */
    return stepper;
}

static void stop_stepping(pid_t stepper)
{
    stepping = false;
    int status;
    assert_int_equal(waitpid(stepper, &status, 0), stepper);
    assert_int_equal(status, 0);
}

static void allocate_stepwise(size_t length, bool fixed)
{
    struct census now = take_census();
    before = now;
    after = (struct census){now.objects + 1, now.bytes + sizeof(tenure_array) + length};
    pid_t stepper = start_stepping();
    if (fixed)
        tenure_alloc_fixed(thread, bytes_class, length);
    else
        tenure_alloc_array(thread, bytes_class, length);
    stop_stepping(stepper);
    assert_int_equal(take_census().bytes, after.bytes);
}

static void the_heap_is_exact_at_every_instruction(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 64 * KIB});
    /* Leave stale objects in the fragments, a filler, and a half-dead block that needs sweeping. */
    for (size_t i = 0; i < 20; i++) {
        roots[i / 2] = tenure_alloc_fixed(thread, bytes_class, 600);
        tenure_alloc_array(thread, bytes_class, 200);
        if (i < 2)
            tenure_handle_new(new_cell(0, NULL), TENURE_PINNED);
    }
    collect(TENURE_MAJOR);

    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Yama lets only ancestors trace by default */
    for (size_t i = 0; i < 12; i++)
        allocate_stepwise(400, false);
    allocate_stepwise(600, true);
    allocate_stepwise(3000, true);
    allocate_stepwise(LARGE_LENGTH, false);
    assert_int_equal(stats().blocks_lazily_swept, 1);
    assert_int_equal(tenure_heap.collection, 1);
    assert_true(steps > 1000);
    assert_int_equal(wrong_steps, 0);
}

static void it_is_also_while_a_thread_pretenures(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 256 * KIB});
    /* Leave a block of 3000-byte slots to be swept, and one of 600-byte slots with a free list. */
    for (size_t i = 0; i < 5; i++)
        roots[i] = tenure_alloc_array(thread, bytes_class, 3000);
    tenure_survivors();
    roots[1] = roots[3] = NULL;
    collect(TENURE_MAJOR);
    roots[1] = tenure_alloc_array(thread, bytes_class, 600);
    tenure_survivors();

    tenure_heap.nursery.bytes_to_pretenure = SIZE_MAX;
    while (tenure_space_of(tenure_alloc_array(thread, bytes_class, 5000)) != TENURE_SPACE_MAJOR)
        continue;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    uint64_t blocks = stats().blocks_allocated;
    for (size_t i = 0; i < 5; i++)
        allocate_stepwise(i < 3 ? 3000 : 600, false);
    assert_int_equal(stats().blocks_lazily_swept, 1);
    assert_int_equal(stats().blocks_allocated, blocks + 1);
    assert_int_equal(wrong_steps, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {HEAP_TEST(the_heap_is_exact_at_every_instruction),
                                       HEAP_TEST(it_is_also_while_a_thread_pretenures)};
    return run_heap_tests(tests, COUNT(tests));
}
