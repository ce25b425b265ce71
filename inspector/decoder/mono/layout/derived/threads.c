// The managed threads, and from them the runtime's own records. Two threads that stay serve as
// samples, since the others may end while the process runs.
#include "inspector/decoder/mono/layout/derived/topics.h"

#include "inspector/decoder/mono/layout/stripped/stripped.h"

enum {
    MAX_TABLE_SIZE = 1 << 20,
    THREAD_SPAN = 256,
    PREVIOUS_CHUNK = 8, // in a HandleChunk
    MIN_STACK_SIZE = 16 << 10,
    MAX_SIGNAL_STACK_SIZE = 1 << 20,
    MAX_SMALL_ID = 1 << 16,
};

#define THREAD (evidence->layout->thread)
#define EXECUTION (evidence->layout->execution)
#define FINALIZER (evidence->threads[0])

static const char FINALIZER_NAME[] = "Finalizer";

static address_t class_of(struct evidence *evidence, address_t object)
{
    return PEEK(PEEK_WORD(object), evidence->layout->object.vtable.klass);
}

// A thread's descriptor starts with a pointer to itself.
static bool is_pthread(struct evidence *evidence, address_t pthread)
{
    return evidence_is_pointer(evidence, pthread) && PEEK_WORD(pthread) == pthread;
}

// A table starts with its hash function.
static bool holds_threads(struct evidence *evidence)
{
    const struct container_layout *containers = &evidence->layout->container;
    address_t table = peek_variable(evidence->mono, THREAD.managed);
    address_list values = {0};
    bool is_sound = evidence_is_function(evidence, PEEK_WORD(table)) &&
                    PEEK(table, containers->object_hash.chained.size) < MAX_TABLE_SIZE &&
                    evidence_is_pointer(evidence, PEEK(table, containers->object_hash.values)) &&
                    mono_read_object_hash_values(evidence->mono, table, &values) && values.count;
    for (size_t i = 0; is_sound && i < min_u64(values.count, SAMPLE_SIZE); i++)
        is_sound = evidence_is_pointer(evidence, values.items[i]) &&
                   evidence_is_text(evidence,
                                    PEEK(class_of(evidence, values.items[i]),
                                         evidence->layout->metadata.klass.name),
                                    "InternalThread");
    vector_free(&values);
    return is_sound;
}

static bool is_finalizer(struct evidence *evidence, address_t thread)
{
    if (THREAD.internal.name_utf8.exists)
        return evidence_is_text(evidence, PEEK(thread, THREAD.internal.name_utf8), FINALIZER_NAME);
    uint16_t units[sizeof FINALIZER_NAME - 1];
    bool matches = PEEK(thread, THREAD.internal.name_length) == COUNT_OF(units) &&
                   reader_bytes(evidence->mono->base.reader,
                                PEEK(thread, THREAD.internal.name_utf16), units, sizeof units);
    for (size_t i = 0; matches && i < COUNT_OF(units); i++)
        matches = units[i] == FINALIZER_NAME[i];
    return matches;
}

// The program may name a later thread alike.
static bool names_finalizer(struct evidence *evidence)
{
    VECTOR_EACH(thread, &evidence->thread_objects) {
        if (is_finalizer(evidence, *thread)) {
            FINALIZER.object = *thread;
            return true;
        }
    }
    return false;
}

// Earlier releases keep a name in UTF-16, followed by its length.
static bool derive_names(struct evidence *evidence)
{
    static const char NAME[] = "MonoInternalThread.name";
    if (SEARCH(NAME, THREAD.internal.name_utf8, names_finalizer, .span = THREAD_SPAN / 2))
        return true;
    THREAD.internal.name_utf8.exists = false;
    THREAD.internal.name_utf16 = (struct member){.size = WORD_SIZE};
    THREAD.internal.name_length =
        (struct member){.offset = WORD_SIZE, .size = sizeof(uint32_t), .exists = true};
    return SEARCH(NAME, THREAD.internal.name_utf16, names_finalizer, .span = THREAD_SPAN / 2,
                  .companions = {&THREAD.internal.name_length});
}

// Keeps the oldest few, the oldest first.
static bool sort_by_age(struct evidence *evidence)
{
    address_list *threads = &evidence->thread_objects;
    for (size_t i = 0; i < min_u64(threads->count, SAMPLE_SIZE); i++) {
        for (size_t k = i + 1; k < threads->count; k++) {
            address_t later = threads->items[k];
            if (PEEK(later, THREAD.internal.managed_id) <
                PEEK(threads->items[i], THREAD.internal.managed_id)) {
                threads->items[k] = threads->items[i];
                threads->items[i] = later;
            }
        }
    }
    threads->count = min_u64(threads->count, SAMPLE_SIZE);
    uint64_t first = PEEK(threads->items[0], THREAD.internal.managed_id);
    return threads->count > 1 && first - 1 < MAX_PLAUSIBLE_COUNT &&
           first < PEEK(threads->items[1], THREAD.internal.managed_id);
}

static bool have_pthreads(struct evidence *evidence)
{
    // The table of thread statics starts with a pointer to itself as well, but does not repeat it.
    for (size_t i = 0; i < COUNT_OF(evidence->threads); i++) {
        address_t pthread = PEEK(evidence->threads[i].object, THREAD.internal.tid);
        if (!is_pthread(evidence, pthread) || PEEK_WORD(pthread + 2 * WORD_SIZE) != pthread)
            return false;
    }
    return true;
}

static bool points_at(struct evidence *evidence, address_t object, address_t target)
{
    for (uint32_t offset = 0; offset < THREAD_SPAN; offset += WORD_SIZE)
        if (PEEK_WORD(object + offset) == target)
            return true;
    return false;
}

// The list is in the order of its keys, which also ends one that is circular.
static bool lists_threads(struct evidence *evidence)
{
    address_t info = PEEK(THREAD.list.address, THREAD.head), pthread = 0;
    unsigned found = 0;
    while (evidence_is_pointer(evidence, info) && PEEK(info, THREAD.key) > pthread) {
        pthread = PEEK(info, THREAD.key);
        for (size_t k = 0; k < COUNT_OF(evidence->threads); k++) {
            struct sampled_thread *thread = &evidence->threads[k];
            if (pthread == thread->pthread && points_at(evidence, thread->object, info)) {
                thread->info = info;
                found |= 1U << k;
            }
        }
        info = PEEK(info, THREAD.next) & ~(address_t)POINTER_TAG_MASK;
    }
    return found == (1U << COUNT_OF(evidence->threads)) - 1;
}

// The C library puts the descriptor of a thread that it starts at the top of its stack.
static bool have_stacks(struct evidence *evidence)
{
    struct range stack = {0};
    for (size_t i = COUNT_OF(evidence->threads); i--;) {
        stack = (struct range){PEEK(evidence->threads[i].info, THREAD.stack_limit),
                               PEEK(evidence->threads[i].info, THREAD.stack_end)};
        if (!stack.start || stack.start + MIN_STACK_SIZE > stack.end)
            return false;
    }
    return stack.end - FINALIZER.pthread < MIN_STACK_SIZE;
}

// Any variable that holds it will do, since that thread never changes.
static bool find_finalizer_variable(struct evidence *evidence)
{
    VECTOR_EACH(variable, evidence_variables(evidence)) {
        THREAD.finalizer = (struct variable){*variable + evidence->search.code.image.bias,
                                             .shape = {.size = WORD_SIZE, .exists = true}};
        if (peek_variable(evidence->mono, THREAD.finalizer) == FINALIZER.object)
            return true;
    }
    return false;
}

static bool have_small_ids(struct evidence *evidence)
{
    uint64_t first = PEEK(evidence->threads[0].info, EXECUTION.thread.small_id);
    uint64_t second = PEEK(evidence->threads[1].info, EXECUTION.thread.small_id);
    return first != second && first < MAX_SMALL_ID && second < MAX_SMALL_ID;
}

static bool derive_managed_threads(struct evidence *evidence)
{
    if (!derive_variable(evidence, "threads", &THREAD.managed, NULL, holds_threads))
        return false;
    address_list *objects = &evidence->thread_objects;
    objects->count = 0;
    mono_read_object_hash_values(evidence->mono, peek_variable(evidence->mono, THREAD.managed),
                                 objects);
    address_t klass = objects->count ? class_of(evidence, objects->items[0]) : 0;
    if (!(derive_field(evidence, "InternalThread.managed_id", &THREAD.internal.managed_id, klass,
                       "managed_id") &&
          CONFIRM("InternalThread.managed_id", sort_by_age) && derive_names(evidence)))
        return false;
    names_finalizer(evidence);
    evidence->threads[1].object = objects->items[objects->items[0] == FINALIZER.object];
    if (!SEARCH("MonoInternalThread.tid", THREAD.internal.tid, have_pthreads,
                .span = THREAD_SPAN / 2))
        return false;
    for (size_t i = 0; i < COUNT_OF(evidence->threads); i++)
        evidence->threads[i].pthread = PEEK(evidence->threads[i].object, THREAD.internal.tid);
    return derive_field(evidence, "InternalThread.state", &EXECUTION.thread.state, klass,
                        "state") &&
           derive_field(evidence, "InternalThread.handle", &EXECUTION.thread.handle, klass,
                        "handle") &&
           derive_field(evidence, "InternalThread.owned_mutex", &EXECUTION.thread.owned_mutexes,
                        klass, "owned_mutex");
}

bool derive_threads(struct evidence *evidence)
{
    THREAD.head.exists = true;
    return derive_managed_threads(evidence) && CONFIRM("gc_thread", find_finalizer_variable) &&
           derive_variable(evidence, "thread_list", &THREAD.list, NULL, lists_threads) &&
           SEARCH("MonoThreadInfo.stack_start_limit", THREAD.stack_limit, have_stacks,
                  .span = SMALL_SPAN, .companions = {&THREAD.stack_end}) &&
           SEARCH("MonoThreadInfo.small_id", EXECUTION.thread.small_id, have_small_ids,
                  .start = THREAD.key.offset + WORD_SIZE, .span = WORD_SIZE);
}

void forget_threads(struct mono_layout *layout)
{
    struct thread_layout *thread = &layout->thread;
    thread->list = thread->managed = thread->finalizer = (struct variable){0};
    thread->head.exists = layout->execution.thread.state.exists = false;
}

// A thread's record also points at the head of its chain of last managed frames.
static bool points_at_head(struct evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(evidence->threads); i++) {
        address_t info = evidence->threads[i].info, data = PEEK(info, THREAD.jit_data);
        if (!data || PEEK_WORD(info + THREAD.tls.offset) != data + THREAD.lmf.head.offset)
            return false;
    }
    return true;
}

// The record has this pointer twice, and either will do.
static bool has_jit_data(struct evidence *evidence)
{
    return evidence_is_pointer(evidence, PEEK(evidence->threads[0].info, THREAD.jit_data)) &&
           SEARCH("", THREAD.tls, points_at_head, .span = LARGE_SPAN, .takes_first = true);
}

bool derive_jit_data(struct evidence *evidence)
{
    THREAD.lmf_key = 0;
    return SEARCH("MonoThreadInfo.jit_data", THREAD.jit_data, has_jit_data, .span = LARGE_SPAN,
                  .takes_first = true);
}

void forget_jit_data(struct mono_layout *layout)
{
    layout->thread.jit_data.exists = false;
}

// The stack for signals is mapped apart, unlike the guard whose place and size come before it.
static bool have_signal_stacks(struct evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(evidence->threads); i++) {
        address_t info = evidence->threads[i].info, data = PEEK(info, THREAD.jit_data);
        struct range stack = {PEEK(info, THREAD.stack_limit), PEEK(info, THREAD.stack_end)};
        address_t start = PEEK(data, EXECUTION.signal_stack);
        uint64_t size = PEEK(data, EXECUTION.signal_stack_size);
        if (start < MAX_SIGNAL_STACK_SIZE || start % PAGE_BYTES || range_contains(stack, start) ||
            size < PAGE_BYTES || size > MAX_SIGNAL_STACK_SIZE)
            return false;
    }
    return true;
}

// Where it has a function to go on from a fault's handler, Mono handles faults on such a stack.
bool derive_signal_stacks(struct evidence *evidence)
{
    if (SEARCH("MonoJitTlsData.signal_stack", EXECUTION.signal_stack, have_signal_stacks,
               .span = SMALL_SPAN, .companions = {&EXECUTION.signal_stack_size}))
        return true;
    forget_signal_stacks(evidence->layout);
    return !stripped_mono_address(evidence->mono->stripped, "altstack_handle_and_restore");
}

void forget_signal_stacks(struct mono_layout *layout)
{
    layout->execution.signal_stack.exists = false;
}

static bool is_first_chunk(struct evidence *evidence, address_t chunk)
{
    return evidence_is_pointer(evidence, chunk) && !PEEK_WORD(chunk + PREVIOUS_CHUNK) &&
           PEEK(chunk, THREAD.handles.size) <= array_length(THREAD.handles.elements);
}

// A thread that is at rest uses only its first chunk. Its chain of last managed frames looks alike.
static bool have_handle_stacks(struct evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(evidence->threads); i++) {
        address_t stack = PEEK(evidence->threads[i].info, THREAD.handle_stack);
        if (!evidence_is_pointer(evidence, stack) ||
            THREAD.handle_stack.offset == THREAD.tls.offset)
            return false;
        address_t bottom = PEEK(stack, THREAD.handles.bottom),
                  top = PEEK(stack, THREAD.handles.top);
        if (bottom == stack || !is_first_chunk(evidence, bottom) ||
            (top != bottom && (!i || !evidence_is_pointer(evidence, top))))
            return false;
    }
    return true;
}

static bool have_interior_chunks(struct evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(evidence->threads); i++) {
        address_t stack = PEEK(evidence->threads[i].info, THREAD.handle_stack);
        address_t chunk = PEEK(stack, THREAD.handles.interior);
        if (!is_first_chunk(evidence, chunk) || PEEK(chunk, THREAD.handles.next) ||
            chunk == PEEK(stack, THREAD.handles.bottom))
            return false;
    }
    return true;
}

// Earlier releases have a third pointer, to a chunk for pointers into objects.
bool derive_handle_stacks(struct evidence *evidence)
{
    if (!SEARCH("MonoThreadInfo.handle_stack", THREAD.handle_stack, have_handle_stacks,
                .span = THREAD.tls.offset + SMALL_SPAN))
        return false;
    THREAD.handles.interior =
        (struct member){.offset = 2 * WORD_SIZE, .size = WORD_SIZE, .exists = true};
    if (!have_interior_chunks(evidence))
        THREAD.handles.interior = (struct member){0};
    return true;
}

void forget_handle_stacks(struct mono_layout *layout)
{
    layout->thread.handle_stack.exists = false;
}
