/*
 * libtenure: a generational garbage collector for C programs and language runtimes.
 * tenure(3) is the reference. The rules in brief:
 *
 * - An object starts with a tenure_object, an array with a tenure_array. Its class tells the
 *   collector where its references are; use tenure_load() and tenure_store() on those.
 * - Objects move. Stacks and registers are scanned conservatively and pin what they point into,
 *   so a local variable holds its object. Any other pointer must be a root or a handle.
 * - Collections happen only while every attached thread is at a safepoint: in an allocation,
 *   tenure_safepoint(), tenure_collect() or tenure_call_blocking(). A thread that waits or
 *   computes for long anywhere else holds up all the others.
 */
#ifndef TENURE_H
#define TENURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * For a[i - k], an optimiser may keep only a - k or a + i, which points at no object and so holds
 * none. Unless the program indexes only through TENURE_AT(), the passes that do so must be off.
 */
#if defined(__OPTIMIZE__) && !defined(TENURE_ACCESSORS_ONLY) && !defined(__clang_analyzer__)
#ifndef __clang__
/* Older releases of gcc would drop the command line's options at this pragma. */
#if __GNUC__ >= 12 && !defined(TENURE_NO_PRAGMA)
#pragma GCC optimize("no-ivopts,no-tree-slsr,no-tree-ter,no-schedule-insns,no-schedule-insns2")
#elif !defined(TENURE_GCC_FLAGS)
#error "optimised like this, gcc can hide a pointer and libtenure would free a live object: \
add the flags from `pkg-config --cflags tenure`, or see TENURE_ACCESSORS_ONLY in tenure(3)"
#endif
#elif defined(TENURE_CLANG16_FLAGS)
/*
 * Under -flto the linker generates the code, and is not given the compiler's flags. These two
 * operands share a register only if it has reduced the loop's strength.
 */
__attribute__((used)) static void tenure_check_link_flags(size_t count)
{
    for (size_t i = 0, triple = 0; i < count; i++, triple += 3)
        __asm__ volatile(
            ".ifc \"%0\",\"%1\"\n.error \"with -flto, libtenure needs the linker flags "
            "from `pkg-config --variable=lto_flags tenure-clang16`\"\n.endif"
            :
            : "r"(i * 3), "r"(triple));
}
#elif defined(TENURE_CLANG_NO_OPTIMIZE)
/* No flag turns off all such passes in every release of clang. */
#pragma clang optimize off
#pragma message("libtenure has turned optimisation off for this file; to keep it, "                \
                "see tenure-clang16 and TENURE_ACCESSORS_ONLY in tenure(3)")
#else
#error "optimised like this, clang can hide a pointer and libtenure would free a live object: \
use the flags from `pkg-config --cflags tenure-clang` (up to clang 16, tenure-clang16 gives faster \
code), or see TENURE_ACCESSORS_ONLY in tenure(3)"
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define TENURE_VERSION "2.0.0"

#define TENURE_API __attribute__((visibility("default")))
#define TENURE_INLINE static inline __attribute__((always_inline, unused))

/* Define as 32 or 64 to fix the width of references at compile time and save a test per access. */
#ifndef TENURE_REFERENCE_BITS
#define TENURE_REFERENCE_BITS 0
#endif

/* Through these tenure_init() learns the width that any file of the program has fixed. */
TENURE_API extern char tenure_fixed_32 __attribute__((weak));
TENURE_API extern char tenure_fixed_64 __attribute__((weak));
#if TENURE_REFERENCE_BITS == 32
char tenure_fixed_32;
#elif TENURE_REFERENCE_BITS == 64
char tenure_fixed_64;
#elif TENURE_REFERENCE_BITS
#error "TENURE_REFERENCE_BITS must be 32 or 64"
#endif

/* ---- Start-up ---- */

enum tenure_flag {
    TENURE_COMPRESSED = 1 << 0,        /* 32-bit references; the heap is under 32 GiB */
    TENURE_NO_CONCURRENT = 1 << 1,     /* mark the major heap inside the pause */
    TENURE_NO_EVACUATION = 1 << 2,     /* never move an object that has been tenured */
    TENURE_MANUAL_FINALIZERS = 1 << 3, /* no finalizer thread; call tenure_run_finalizers() */
    TENURE_VERIFY = 1 << 4,            /* check the heap at each collection; trap stale pointers */
    TENURE_RECORD_PROMOTIONS = 1 << 5,
    TENURE_RECORD_SITES = 1 << 6,
    TENURE_RECORD_TRACE = 1 << 7,
    TENURE_NO_WRITE_WATCH = 1 << 8, /* scan idle fibers every time, and never call userfaultfd */
    TENURE_NO_QUARANTINE = 1 << 9,  /* reuse memory at once, even under TENURE_VERIFY or ASan */
};

/* Zero means the default in every member, including those that later releases add. */
typedef struct tenure_options {
    uint64_t flags;         /* enum tenure_flag */
    size_t nursery_size;    /* at least 64 KiB */
    size_t max_heap_size;   /* nursery, blocks and large objects together */
    size_t tenuring_age;    /* an object is tenured by its nth collection; 1 to 15, default 2 */
    size_t record_capacity; /* rows in each table of records; default 4096 */
    size_t
        pause_goal_us; /* use less of the nursery to meet it; 10000 if nursery_size is 0, or none */
    size_t pause_threads; /* that share a pause, 1 to 4; default one for each processor */
} tenure_options;

TENURE_API bool tenure_init_sized(const tenure_options *options, size_t size, int reference_bits);

/* Creates the process's heap. `options` may be NULL; $TENURE_OPTIONS overrides it. */
TENURE_INLINE bool tenure_init(const tenure_options *options)
{
    return tenure_init_sized(options, sizeof *options, TENURE_REFERENCE_BITS);
}

/* Frees the heap and every class, method and handle. Every thread must have detached. */
TENURE_API void tenure_shutdown(void);

/* Why the calling thread's last failed call returned false, NULL or 0. */
TENURE_API const char *tenure_error(void);

/* ---- Threads ---- */

/* The members are for the inline functions only. */
typedef struct tenure_thread {
    uintptr_t next;
    uintptr_t limit;
} tenure_thread;

/* A thread attaches before it touches an object. The result is for that thread alone. */
TENURE_API tenure_thread *tenure_attach(const char *name);
TENURE_API void tenure_detach(tenure_thread *thread);

/*
 * Returns function(data), letting collections run meanwhile. Wrap every wait in it: I/O, locks,
 * joins. The function must not allocate or touch references, roots or handles. It may use the
 * other contents of objects that `data` or the caller's frames point into, which stay pinned.
 */
TENURE_API void *tenure_call_blocking(tenure_thread *thread, void *(*function)(void *), void *data);

/* Returns function(thread, data), which may use the heap even if this is inside a blocking call. */
TENURE_API void *tenure_call_back(tenure_thread *thread, void *(*function)(tenure_thread *, void *),
                                  void *data);

/* Call it first wherever a longjmp may land that left a blocking call, a finalizer or a fiber. */
TENURE_API void tenure_recover(tenure_thread *thread);

/* ---- Fibers: the host owns the stacks and switches between them ---- */

typedef struct tenure_fiber tenure_fiber;

/* Until it is freed, the used part of `stack` is scanned like a thread's. The name is copied. */
TENURE_API tenure_fiber *tenure_fiber_new(const char *name, void *stack, size_t size);
TENURE_API void tenure_fiber_free(tenure_fiber *fiber); /* accepts NULL */
/* The fiber that the thread is on. At first it is one that stands for the thread's own stack. */
TENURE_API tenure_fiber *tenure_fiber_current(tenure_thread *thread);
/*
 * Calls transfer(data), which must do nothing but switch to the stack of `to`, as swapcontext does.
 * Returns when a thread switches back, and returns that thread.
 */
TENURE_API tenure_thread *tenure_fiber_switch(tenure_fiber *to, void (*transfer)(void *),
                                              void *data);

/* ---- Objects and classes ---- */

typedef struct tenure_object {
    uint64_t header;
} tenure_object;

typedef struct tenure_array {
    uint64_t header;
    uint32_t length; /* read-only */
    uint32_t reserved;
} tenure_array;

/* Room for a reference of either width. A compressed one takes the first four bytes. */
typedef struct tenure_ref {
    uint64_t bits;
} tenure_ref;

/* Room for a compressed reference only. */
typedef struct tenure_ref32 {
    uint32_t bits;
} tenure_ref32;

/* A word that holds an object, a pointer to a static object, or an immediate such as a number. */
typedef uint64_t tenure_value;

/* Holds `value` only while `key` is alive by other means; then both are cleared. */
typedef struct tenure_ephemeron {
    tenure_value key;
    tenure_value value;
} tenure_ephemeron;

typedef enum tenure_type {
    TENURE_NONE,
    TENURE_REFERENCE, /* NULL or the start of an object */
    TENURE_INT8,
    TENURE_INT16,
    TENURE_INT32,
    TENURE_INT64,
    TENURE_UINT8,
    TENURE_UINT16,
    TENURE_UINT32,
    TENURE_UINT64,
    TENURE_FLOAT,
    TENURE_DOUBLE,
    TENURE_BOOL,
    TENURE_POINTER,        /* not followed */
    TENURE_UTF8,           /* elements only: the array is a string, its length in bytes */
    TENURE_STRUCT,         /* elements only: see element_fields */
    TENURE_VALUE,          /* a tenure_value, read by the tags of tenure_define_tags() */
    TENURE_WEAK_REFERENCE, /* cleared when its object is unreachable, before any finalizer runs */
    TENURE_WEAK_VALUE,     /* likewise */
    TENURE_EPHEMERON,      /* a tenure_ephemeron */
} tenure_type;

typedef struct tenure_field {
    const char *name;
    tenure_type type;
    uint32_t offset;
} tenure_field;

/* clang-format off */
#define TENURE_FIELD(owner, member, type) {#member, type, offsetof(owner, member)}
/* clang-format on */

typedef struct tenure_class_spec {
    const char *name;
    size_t size; /* with the header; in an array, where the elements start. 0: the header alone */
    const tenure_field *fields; /* every reference must be listed; the rest is for inspection */
    size_t field_count;
    tenure_type element_type; /* anything but TENURE_NONE makes an array class */
    size_t element_size;      /* this and the next two are for TENURE_STRUCT only */
    const tenure_field *element_fields;
    size_t element_field_count;
    void *data;                      /* the host's own */
    const struct tenure_class *base; /* its fields come first, and need not be listed again */
    const char *named_by; /* for inspection: fields that lead to a string, as in "klass.name" */
    const char *element_named_by; /* likewise from each element of a hash table, as in "key" */
} tenure_class_spec;

/* Read-only. An object takes base_size + element_size * length bytes, rounded up to 8. */
typedef struct tenure_class {
    uint64_t header;
    uint32_t base_size;
    uint32_t element_size;
    const char *name;
    void *data;
    uint64_t bump; /* for tenure_alloc(): base_size rounded up, or more than any thread has left */
} tenure_class;

TENURE_API const tenure_class *tenure_define_class_sized(const tenure_class_spec *spec,
                                                         size_t size);

/* Copies all that `spec` points to. Returns NULL if it makes no sense. */
TENURE_INLINE const tenure_class *tenure_define_class(const tenure_class_spec *spec)
{
    return tenure_define_class_sized(spec, sizeof *spec);
}

TENURE_API const tenure_class *tenure_class_of(const void *object);

/* ---- Tagged values ---- */

#define TENURE_MAX_TAGS 32

/* One kind of tenure_value: those for which (value & mask) == bits. */
typedef struct tenure_tag {
    const char *name;
    /* TENURE_REFERENCE, a number's type, TENURE_BOOL, TENURE_POINTER, or TENURE_NONE: a constant */
    tenure_type type;
    uint64_t mask;
    uint64_t bits;
    uint64_t payload; /* the bits of the address, in place, or of the number, to be shifted down */
    uint64_t bias;    /* is subtracted from the value before a number is taken from it */
} tenure_tag;

/*
 * Says what values mean; a value has the first tag that fits it. Call it at most once, before the
 * first allocation. Without it a value is a plain pointer. `cleared` replaces a dead weak value.
 */
TENURE_API bool tenure_define_tags(const tenure_tag *tags, size_t count, tenure_value cleared);

/* ---- What the inline functions need; not for direct use ---- */

#define TENURE_CLASS_MASK UINT64_C(0x0000fffffffffff8)
#define TENURE_MAX_SMALL_SIZE 8000
#define TENURE_CARD_SHIFT 9
#define TENURE_STRIP_SHIFT 7
#define TENURE_REFERENCE_SHIFT 3
#define TENURE_COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

typedef uint64_t __attribute__((may_alias)) tenure_word;
typedef uint32_t __attribute__((may_alias)) tenure_half_word;

/* The linker copies this into programs, so a change to it needs a new soname. */
struct tenure_inline_state {
    /* One cache line has all that a store of a young object reads. */
    uintptr_t old_start;
    uintptr_t old_size;
    uintptr_t remember_up_to; /* storing a higher address needs no card */
    uintptr_t reference_base;
    bool compressed;
    bool stop_requested;

    /* From old_start on, a byte for each card and one for each of its four strips. */
    uint8_t *cards;           /* have a dirty strip of either kind */
    uint8_t *young_strips;    /* were given a young object */
    uint8_t *unmarked_strips; /* were given an unmarked old one */

    /* While marking is open, a bit for each word of the first marked_size bytes from old_start. */
    const uint64_t *marks;
    uintptr_t marked_size;

    uint64_t address_mask; /* of a tenure_value */
    uintptr_t heap_start;
    uintptr_t heap_size;
};

TENURE_API extern struct tenure_inline_state tenure_inline_state;
TENURE_API void *tenure_alloc_slow(tenure_thread *thread, const tenure_class *klass, size_t length);
TENURE_API void tenure_safepoint_slow(tenure_thread *thread);

/* The object is complete before the bump makes it part of the heap, for readers from outside. */
TENURE_INLINE void *tenure_publish(tenure_thread *thread, uintptr_t object, size_t size)
{
    TENURE_COMPILER_BARRIER();
    thread->next = object + size;
    TENURE_COMPILER_BARRIER();
    return (void *)object;
}

TENURE_INLINE bool tenure_is_marked(uintptr_t object)
{
    uintptr_t offset = object - tenure_inline_state.old_start;
    return offset < tenure_inline_state.marked_size &&
           __atomic_load_n(&tenure_inline_state.marks[offset / 512], __ATOMIC_RELAXED) >>
                   offset / 8 % 64 &
               1;
}

TENURE_INLINE void tenure_dirty_strip(uint8_t *strips, uintptr_t offset_from_old_start)
{
    uint8_t *cards = tenure_inline_state.cards;
    uintptr_t strip = offset_from_old_start >> TENURE_STRIP_SHIFT;
    __atomic_store_n(&strips[strip], 1, __ATOMIC_RELAXED);
    __atomic_store_n(&cards[strip >> (TENURE_CARD_SHIFT - TENURE_STRIP_SHIFT)], 1,
                     __ATOMIC_RELEASE);
}

/*
 * Tells the collector that `slot` now refers to `object`, if it needs to know. Where a program
 * waits for memory, each instruction here lets the processor start fewer of its loads early.
 */
TENURE_INLINE void tenure_remember(void *slot, uintptr_t object)
{
    const struct tenure_inline_state *state = &tenure_inline_state;
    if (object > state->remember_up_to)
        return;
    uintptr_t offset = (uintptr_t)slot - state->old_start;
    if (offset >= state->old_size || !object)
        return;
    if (__builtin_expect(object < state->old_start, 1))
        tenure_dirty_strip(tenure_inline_state.young_strips, offset);
    else if (!tenure_is_marked(object))
        tenure_dirty_strip(tenure_inline_state.unmarked_strips, offset);
}

/* ---- Allocation: objects are zeroed, and NULL means that the heap is full but intact ---- */

TENURE_INLINE void *tenure_alloc(tenure_thread *thread, const tenure_class *klass)
{
    size_t size = klass->bump;
    uintptr_t object = thread->next;
    if (__builtin_expect(object + size > thread->limit, 0))
        return tenure_alloc_slow(thread, klass, 0);
    *(tenure_word *)object = klass->header;
    return tenure_publish(thread, object, size);
}

TENURE_INLINE void *tenure_alloc_array(tenure_thread *thread, const tenure_class *klass,
                                       size_t length)
{
    size_t size = (klass->base_size + klass->element_size * length + 7) & ~(size_t)7;
    uintptr_t object = thread->next;
    if (__builtin_expect((length | size) > TENURE_MAX_SMALL_SIZE || !klass->element_size ||
                             object + size > thread->limit,
                         0))
        return tenure_alloc_slow(thread, klass, length);
    *(tenure_word *)object = klass->header;
    *(tenure_half_word *)(object + offsetof(tenure_array, length)) = (uint32_t)length;
    return tenure_publish(thread, object, size);
}

/* An object that is born old and never moves. `length` is 0 unless the class is an array. */
TENURE_API void *tenure_alloc_fixed(tenure_thread *thread, const tenure_class *klass,
                                    size_t length);

/* ---- Access ---- */

TENURE_INLINE bool tenure_is(const void *object, const tenure_class *klass)
{
    return (__atomic_load_n((const tenure_word *)object, __ATOMIC_RELAXED) & TENURE_CLASS_MASK) ==
           klass->header;
}

TENURE_INLINE size_t tenure_length(const void *array)
{
    return *(const tenure_half_word *)((const char *)array + offsetof(tenure_array, length));
}

/* The elements of an array whose class adds nothing to tenure_array. */
TENURE_INLINE void *tenure_elements(const void *array)
{
    return (char *)array + sizeof(tenure_array);
}

/*
 * The address of element `index` of those of `size` bytes that start at `first`. The optimiser can
 * move no part of the sum out from between the two statements, and so none across a safepoint.
 */
TENURE_INLINE void *tenure_element(const void *first, size_t index, size_t size)
{
    __asm__ volatile("" : "+r"(first));
    char *element = (char *)first + index * size;
    __asm__ volatile("" : "+r"(element));
    return element;
}

/* elements[index], safe however the program is optimised. */
#define TENURE_AT(elements, index)                                                                 \
    (*(__typeof__(&(elements)[0]))tenure_element(elements, index, sizeof((elements)[0])))

/* 4 or 8: the bytes that a reference takes, and the stride of an array of them. */
TENURE_INLINE size_t tenure_reference_size(void)
{
#if TENURE_REFERENCE_BITS
    return TENURE_REFERENCE_BITS / 8;
#else
    return tenure_inline_state.compressed ? 4 : 8;
#endif
}

/* The slot of element `index` in such an array of references. */
TENURE_INLINE void *tenure_slot(const void *array, size_t index)
{
    return tenure_element(tenure_elements(array), index, tenure_reference_size());
}

TENURE_INLINE void *tenure_load(const void *slot)
{
    if (tenure_reference_size() == 8)
        return (void *)__atomic_load_n((const tenure_word *)slot, __ATOMIC_RELAXED);
    uintptr_t bits = __atomic_load_n((const tenure_half_word *)slot, __ATOMIC_RELAXED);
    uintptr_t object =
        bits ? tenure_inline_state.reference_base + (bits << TENURE_REFERENCE_SHIFT) : 0;
    /* Or the compiler might keep only `bits` across a safepoint, which would not pin. */
    __asm__("" : "+r"(object));
    return (void *)object;
}

/* The write barrier. `slot` is a reference field or element of an object. */
TENURE_INLINE void tenure_store(void *slot, const void *value)
{
    const struct tenure_inline_state *state = &tenure_inline_state;
    uintptr_t object = (uintptr_t)value;
    if (tenure_reference_size() == 8) {
        __atomic_store_n((tenure_word *)slot, object, __ATOMIC_RELEASE);
    } else {
        uintptr_t bits = object ? (object - state->reference_base) >> TENURE_REFERENCE_SHIFT : 0;
        __atomic_store_n((tenure_half_word *)slot, (uint32_t)bits, __ATOMIC_RELEASE);
    }
    if ((uintptr_t)slot >= state->old_start)
        tenure_remember(slot, object);
}

/* memmove for `count` adjacent reference slots, with the barrier. */
TENURE_API void tenure_copy_references(void *to, const void *from, size_t count);

TENURE_INLINE tenure_value tenure_load_value(const tenure_value *slot)
{
    return __atomic_load_n(slot, __ATOMIC_RELAXED);
}

/* The write barrier for a value, a weak value, or either half of an ephemeron. */
TENURE_INLINE void tenure_store_value(tenure_value *slot, tenure_value value)
{
    __atomic_store_n((tenure_word *)slot, value, __ATOMIC_RELEASE);
    if ((uintptr_t)slot < tenure_inline_state.old_start)
        return;
    uintptr_t address = value & tenure_inline_state.address_mask;
    if (address - tenure_inline_state.heap_start < tenure_inline_state.heap_size)
        tenure_remember(slot, address);
}

TENURE_API void tenure_copy_values(tenure_value *to, const tenure_value *from, size_t count);

/* A number that stays the same wherever the object moves. 0 if there is no memory to keep it. */
TENURE_API uint32_t tenure_hash(const void *object);

/* Keeps `object` alive and in place up to this point, whatever the optimiser does. */
TENURE_INLINE void tenure_keep_alive(const void *object)
{
    __asm__ volatile("" : : "r"(object) : "memory");
}

/* ---- Roots and handles: these hold ordinary pointers and need no barrier ---- */

typedef enum tenure_range_kind {
    TENURE_PRECISE,      /* each word is NULL or an object, and is updated when that moves */
    TENURE_CONSERVATIVE, /* each word may be anything, and pins the object it points into */
    TENURE_VALUES,       /* each word is a tenure_value, and is updated when its object moves */
} tenure_range_kind;

/* `variable` is the address of a pointer variable. Names are copied. */
TENURE_API bool tenure_add_root(const char *name, void *variable);
TENURE_API bool tenure_add_range(const char *name, void *start, size_t size,
                                 tenure_range_kind kind);
/* A range whose bounds move: from the pointer in the variable `low` up to the one in `high`. */
TENURE_API bool tenure_add_stack(const char *name, void *low, void *high, tenure_range_kind kind);
/* Makes memory outside the heap an object, which never dies and whose fields are roots. */
TENURE_API bool tenure_add_static(const char *name, void *object, const tenure_class *klass,
                                  size_t length);
/* Takes the address that followed the name when the root was added. */
TENURE_API bool tenure_remove_root(void *start);

typedef enum tenure_handle_kind {
    TENURE_STRONG,
    TENURE_WEAK, /* becomes NULL when the object is unreachable, before any finalizer runs */
    TENURE_PINNED,
} tenure_handle_kind;

/* (index in its table << 2) | (kind + 1); never 0. */
typedef uint64_t tenure_handle;

TENURE_API tenure_handle tenure_handle_new(void *object, tenure_handle_kind kind);
TENURE_API void *tenure_handle_get(tenure_handle handle);
TENURE_API void tenure_handle_set(tenure_handle handle, void *object);
TENURE_API void tenure_handle_free(tenure_handle handle); /* accepts 0 */

/* ---- Finalizers ---- */

typedef void tenure_finalizer(tenure_thread *thread, void *object, void *data);

/* Runs once, in no set order, after `object` becomes unreachable. It may allocate or resurrect. */
TENURE_API bool tenure_add_finalizer(void *object, tenure_finalizer *function, void *data);
/* Runs those that are ready on this thread, and returns how many. */
TENURE_API size_t tenure_run_finalizers(tenure_thread *thread);

/* Says how much memory elsewhere is freed when `object` dies, so that it hastens collections. */
TENURE_API bool tenure_set_external_size(tenure_thread *thread, const void *object, size_t size);

/* ---- Collection ---- */

typedef enum tenure_collection {
    TENURE_MINOR, /* the nursery only; leaves concurrent marking open */
    TENURE_MAJOR, /* everything, in one pause; exactly the reachable objects survive */
    /* These two are TENURE_MAJOR under TENURE_NO_CONCURRENT. */
    TENURE_START_MARKING,  /* a minor collection that starts concurrent marking */
    TENURE_FINISH_MARKING, /* the pause that ends it; TENURE_MAJOR if none is open */
} tenure_collection;

TENURE_API void tenure_collect(tenure_thread *thread, tenure_collection kind);

/* Waits until the concurrent marker has run out of work. */
TENURE_API void tenure_await_marker(tenure_thread *thread);

/* Call it in long loops that do not allocate. */
TENURE_INLINE void tenure_safepoint(tenure_thread *thread)
{
    if (__builtin_expect(__atomic_load_n(&tenure_inline_state.stop_requested, __ATOMIC_RELAXED), 0))
        tenure_safepoint_slow(thread);
}

typedef enum tenure_space {
    TENURE_SPACE_NONE,
    TENURE_SPACE_NURSERY,
    TENURE_SPACE_MAJOR,
    TENURE_SPACE_LARGE,
} tenure_space;

TENURE_API tenure_space tenure_space_of(const void *object);

typedef struct tenure_stats {
    uint64_t minor_collections;
    uint64_t major_collections;
    uint64_t concurrent_collections; /* the major ones that were marked concurrently */
    uint64_t total_pause_ns;
    uint64_t longest_pause_ns;
    uint64_t last_pause_ns;
    uint64_t blocks_allocated;
    uint64_t blocks_freed;
    uint64_t blocks_lazily_swept;
    uint64_t objects_evacuated;
    uint64_t objects_pinned;
    uint64_t bytes_tenured;
    uint64_t bytes_degraded; /* allocated in the major heap because the nursery had no room */
    uint64_t finalizers_run;
    uint64_t committed_bytes;  /* of the three spaces, now */
    uint64_t external_bytes;   /* of the objects that are not yet known to be dead */
    uint64_t bytes_pretenured; /* allocated in the major heap because most objects survived */
} tenure_stats;

TENURE_API void tenure_get_stats_sized(tenure_stats *stats, size_t size);

TENURE_INLINE void tenure_get_stats(tenure_stats *stats)
{
    tenure_get_stats_sized(stats, sizeof *stats);
}

/* ---- Records: these do nothing unless their TENURE_RECORD_ flag is set ---- */

typedef struct tenure_method tenure_method;

TENURE_API tenure_method *tenure_define_method(const char *name);

/* An exit or an end pops every frame down to its match, so an exception needs only one. */
TENURE_API void tenure_method_enter(tenure_thread *thread, tenure_method *method);
TENURE_API void tenure_method_exit(tenure_thread *thread, tenure_method *method);
TENURE_API void tenure_compile_begin(tenure_thread *thread, tenure_method *method);
TENURE_API void tenure_compile_end(tenure_thread *thread, tenure_method *method);

/* Allocations are numbered from 1 across all threads. This is the latest number given out. */
TENURE_API uint64_t tenure_allocation_count(void);
/* Follows the object that will get `number`. */
TENURE_API bool tenure_trace(uint64_t number);

#ifdef __cplusplus
}
#endif

#endif
