#include "target-runtime/src/spaces/marks.h"

#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE_SIZE (2 * MIB)

uintptr_t tenure_biased_marks;
size_t tenure_marks_covered;

static size_t table_size(uintptr_t end)
{
    return (end - tenure_heap.major.extent.start) / BYTES_PER_MARK_WORD * sizeof(uint64_t);
}

bool tenure_marks_init(void)
{
    size_t size = table_size(tenure_heap.large.extent.end);
    tenure_marks_covered = 0;
    tenure_marks_show_to_barrier(false);
    tenure_heap.major.marks = tenure_map(size, PROT_NONE);
    if (!tenure_heap.major.marks)
        return false;
    madvise(tenure_heap.major.marks, size, MADV_DONTDUMP);
    tenure_biased_marks = (uintptr_t)tenure_heap.major.marks -
                          tenure_heap.major.extent.start / BYTES_PER_MARK_WORD * sizeof(uint64_t);
    /* Reading needs no memory. */
    return !mprotect(tenure_heap.major.marks, tenure_page_size(), PROT_READ) ||
           tenure_fail("no memory for the table of marks");
}

void tenure_marks_use_huge_pages(void)
{
    madvise(tenure_heap.major.marks, table_size(tenure_heap.large.extent.end), MADV_HUGEPAGE);
}

bool tenure_marks_extend(void)
{
    if (tenure_heap.major.extent.end - tenure_heap.major.extent.start <= tenure_marks_covered)
        return true;
    size_t wanted = table_size(tenure_heap.major.extent.end);
    /* The system gives a huge page only where all of it is accessible. */
    wanted = min_size(round_up(wanted, HUGE_PAGE_SIZE), table_size(tenure_heap.large.extent.end));
    if (mprotect(tenure_heap.major.marks, wanted, PROT_READ | PROT_WRITE))
        return false;
    PUBLISH(tenure_marks_covered, wanted / sizeof(uint64_t) * BYTES_PER_MARK_WORD);
    return true;
}

void tenure_marks_show_to_barrier(bool shown)
{
    tenure_inline_state.marks = tenure_heap.major.marks;
    tenure_inline_state.marked_size = shown ? tenure_marks_covered : 0;
}

ARCH_COUNTS_BITS size_t tenure_marks_count(const struct tenure_block *block)
{
    const uint64_t *words = block_marks(block);
    size_t count = (size_t)__builtin_popcountl(words[0] & ~(uint64_t)MARKS_FLAGS);
    for (size_t i = 1; i < TENURE_MARK_WORDS; i++)
        count += (size_t)__builtin_popcountl(words[i]);
    return count;
}

void tenure_marks_clear(const struct tenure_block *block)
{
    uint64_t *words = block_marks(block);
    words[0] &= MARKS_FLAGS;
    memset(words + 1, 0, (TENURE_MARK_WORDS - 1) * sizeof *words);
}
