// Monitors, the thread pool and exceptions. What an idle process cannot show is read from the
// constants in the code that uses it.
#include "inspector/decoder/mono/layout/derived/topics.h"

enum {
    MIN_MONITORS = 16,
    MONITOR_DATA = 24, // the weak handle of its object, or the next free monitor
    MONITOR_WITH_SEMAPHORE = 40,
    SEMAPHORE_SIZE = 32,
    CONDITION_SIZE = 48,
    MAX_PLAUSIBLE_DEPTH = 4096,
    POOL_SPAN = 640,
    TRACE_ENTRY_WORDS = 3,
};

#define LAYOUT (evidence->layout->execution)
#define AND_CALLED(functions) EITHER(functions, CALLED(functions))

static bool have_immediate(struct evidence *evidence, const struct clue *functions, uint32_t number)
{
    address_list found = clue_follow(&evidence->search, functions);
    bool has = false;
    VECTOR_EACH(function, &found)
        has = has || function_has_immediate(&evidence->search.code, *function, number);
    vector_free(&found);
    return has;
}

// The depth lies between the status and the owner, so its mask places all three.
static bool masks_depth(struct evidence *evidence)
{
    return have_immediate(evidence, AND_CALLED(AND_CALLED(EXPORTED("mono_monitor_exit"))),
                          LAYOUT.lock.nest_mask);
}

static address_t newest_monitors(struct evidence *evidence)
{
    return peek_variable(evidence->mono, LAYOUT.monitor.arrays);
}

// The function that has this variable also has the list of free monitors, whose count is no power.
static bool is_monitor_array(struct evidence *evidence)
{
    address_t array = newest_monitors(evidence);
    uint64_t count = PEEK(array, LAYOUT.monitor.count);
    return evidence_is_pointer(evidence, array) && count >= MIN_MONITORS && is_power(count);
}

static bool are_monitors(struct evidence *evidence)
{
    address_t array = newest_monitors(evidence), first = array + LAYOUT.monitor.monitors.offset;
    uint64_t count = PEEK(array, LAYOUT.monitor.count), size = LAYOUT.monitor.size;
    unsigned ends = 0;
    for (uint64_t i = 0; i < MIN_MONITORS; i++) {
        address_t monitor = first + i * size, data = PEEK_WORD(monitor + MONITOR_DATA);
        bool is_link = data - first < count * size && (data - first) % size == 0;
        bool is_in_use = data && PEEK(monitor, LAYOUT.monitor.nest) - 1 < MAX_PLAUSIBLE_DEPTH;
        // The list of free ones may end here, or go on in another array.
        if (!is_link && !is_in_use && ++ends > 1)
            return false;
    }
    return size >= MONITOR_WITH_SEMAPHORE;
}

static bool has_no_monitors(struct evidence *evidence, const struct clue *variables)
{
    address_list found = clue_follow(&evidence->search, variables);
    bool has_none = found.count;
    VECTOR_EACH(variable, &found) {
        LAYOUT.monitor.arrays = (struct variable){*variable + evidence->search.code.image.bias,
                                                  .shape = {.size = WORD_SIZE, .exists = true}};
        has_none = has_none && !newest_monitors(evidence);
    }
    vector_free(&found);
    return has_none;
}

// What contenders sleep on comes last: a semaphore, or in later releases a mutex and a condition.
bool derive_locks(struct evidence *evidence)
{
    const struct clue *variables = LOADED(8, EXPORTED("mono_locks_dump"));
    LAYOUT.lock.word.exists = true;
    if (!CONFIRM("LockWord", masks_depth))
        return false;
    if (has_no_monitors(evidence, variables))
        return evidence_too_early(evidence);
    if (!derive_variable(evidence, "monitor_allocated", &LAYOUT.monitor.arrays, variables,
                         is_monitor_array) ||
        !derive_size(evidence, "MonoThreadsSync", &LAYOUT.monitor.size, SMALL_SPAN, are_monitors))
        return false;
    LAYOUT.monitor.monitors.stride = LAYOUT.monitor.size;
    LAYOUT.monitor.gate.offset = LAYOUT.monitor.size - WORD_SIZE;
    LAYOUT.monitor.gate_size =
        LAYOUT.monitor.size == MONITOR_WITH_SEMAPHORE ? SEMAPHORE_SIZE : CONDITION_SIZE;
    return true;
}

void forget_locks(struct mono_layout *layout)
{
    layout->execution.lock.word.exists = false;
    layout->execution.monitor.arrays = (struct variable){0};
}

// The least number of workers comes just before the most, and a pointer just after.
static bool bounds_workers(struct evidence *evidence)
{
    address_t pool = LAYOUT.pool.worker.address, limit = pool + LAYOUT.pool.limit.offset;
    uint64_t least = reader_unsigned(evidence->mono->base.reader, limit - 4, 4);
    uint64_t most = PEEK(pool, LAYOUT.pool.limit);
    return least && least <= most && most <= MAX_PLAUSIBLE_COUNT &&
           PEEK(pool, LAYOUT.pool.max_working) <= MAX_PLAUSIBLE_COUNT &&
           evidence_is_pointer(evidence, PEEK_WORD(limit + 4));
}

// The variable is taken to start at its counters, which are swapped as one word.
bool derive_thread_pool(struct evidence *evidence)
{
    LAYOUT.pool.working.offset -= LAYOUT.pool.max_working.offset;
    LAYOUT.pool.max_working.offset = 0;
    if (!derive_variable(evidence, "ThreadPoolWorker.counters", &LAYOUT.pool.worker,
                         SWAPPED(8, SAYING("[%p] worker starting")), NULL))
        return false;
    if (!PEEK_WORD(LAYOUT.pool.worker.address)) {
        LAYOUT.pool.limit.offset = 0;
        return evidence_too_early(evidence);
    }
    return SEARCH("ThreadPoolWorker.limit_worker_max", LAYOUT.pool.limit, bounds_workers,
                  .start = 2 * WORD_SIZE, .span = POOL_SPAN, .takes_first = true);
}

void forget_thread_pool(struct mono_layout *layout)
{
    layout->execution.pool.worker.address = 0;
}

// The function divides the length of a trace by 3, or multiplies it by the inverse.
bool derive_traces(struct evidence *evidence)
{
    const struct clue *walks = EXPORTED("mono_exception_walk_trace");
    LAYOUT.trace_entry_size = TRACE_ENTRY_WORDS * WORD_SIZE;
    return confirm_fact(evidence, "ExceptionTraceIp",
                        have_immediate(evidence, AND_CALLED(walks), 0xaaaaaaab) ||
                            have_immediate(evidence, walks, TRACE_ENTRY_WORDS));
}

void forget_traces(struct mono_layout *layout)
{
    layout->execution.has_unknown_traces = true;
}

bool derive_throw_counter(struct evidence *evidence)
{
    address_list functions = clue_follow(&evidence->search, BEGINS_HANDLING);
    struct accessor counter =
        functions.count == 1 ? accessor_read_counter(&evidence->search.code, functions.items[0])
                             : (struct accessor){0};
    vector_free(&functions);
    LAYOUT.counters.throws.offset = counter.place;
    return confirm_fact(evidence, "MonoPerfCounters.exceptions_thrown",
                        counter.bit_size == 8 * LAYOUT.counters.throws.size) &&
           derive_variable(evidence, "mono_perfcounters", &LAYOUT.counters.pointer,
                           LOADED(8, BEGINS_HANDLING), NULL);
}

void forget_throw_counter(struct mono_layout *layout)
{
    layout->execution.counters.pointer.address = 0;
}
