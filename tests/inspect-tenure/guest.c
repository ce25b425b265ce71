/*
 * The heap of a NaN-boxing interpreter, in a known state. It prints the addresses of its objects as
 * JSON, and waits on a fiber. With an argument, references are compressed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>
#include <ucontext.h>
#include <unistd.h>

#define QUIET_NAN UINT64_C(0x7ffc000000000000)
#define OBJECT (QUIET_NAN | UINT64_C(1) << 63)
#define INTEGER (QUIET_NAN | UINT64_C(1) << 48)
#define NIL (QUIET_NAN | 1)
#define BOOLEAN (QUIET_NAN | 2)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NOINLINE __attribute__((noinline))

struct guest_class {
    tenure_object header;
    tenure_value name;
};

struct instance {
    tenure_object header;
    tenure_ref klass;
    tenure_value first, second;
};

struct cache {
    struct instance instance;
    tenure_ref recent;
    tenure_value last;
    tenure_ephemeron entry;
};

static tenure_thread *thread;
static const tenure_class *text_class, *class_class, *instance_class, *cache_class;
static const tenure_class *values_class, *table_class;

static struct instance world; /* a static object */
static void *classes[5], *values, *table, *cache;
static tenure_value stack[4], *stack_bottom = stack, *stack_top = stack;

enum {
    POINT,
    LINE,
    SECRET,
    GHOST,
    POINT_AGAIN
};

static tenure_value box(const void *object)
{
    return (uintptr_t)object | OBJECT;
}

static tenure_value box_double(double number)
{
    tenure_value value;
    memcpy(&value, &number, sizeof value);
    return value;
}

static void define_classes(void)
{
    static const tenure_tag tags[] = {
        {"object", TENURE_REFERENCE, OBJECT, OBJECT, ~OBJECT, 0},
        // NOLINTNEXTLINE(misc-redundant-expression): the two tags share the bits of a NaN
        {"int", TENURE_INT64, OBJECT | INTEGER, INTEGER, UINT32_MAX, 0},
        {"nil", TENURE_NONE, UINT64_MAX, NIL, 0, 0},
        {"bool", TENURE_BOOL, ~UINT64_C(1), BOOLEAN, 1, 0},
        {"number", TENURE_DOUBLE, 0, 0, UINT64_MAX, 0},
    };
    static const tenure_field name[] = {TENURE_FIELD(struct guest_class, name, TENURE_VALUE)};
    static const tenure_field fields[] = {TENURE_FIELD(struct instance, klass, TENURE_REFERENCE),
                                          TENURE_FIELD(struct instance, first, TENURE_VALUE),
                                          TENURE_FIELD(struct instance, second, TENURE_VALUE)};
    static const tenure_field weak[] = {TENURE_FIELD(struct cache, recent, TENURE_WEAK_REFERENCE),
                                        TENURE_FIELD(struct cache, last, TENURE_WEAK_VALUE),
                                        TENURE_FIELD(struct cache, entry, TENURE_EPHEMERON)};
    if (!tenure_define_tags(tags, COUNT(tags), NIL))
        abort();
    text_class =
        tenure_define_class(&(tenure_class_spec){.name = "Text", .element_type = TENURE_UTF8});
    class_class = tenure_define_class(&(tenure_class_spec){
        .name = "Class", .size = sizeof(struct guest_class), .fields = name, .field_count = 1});
    instance_class = tenure_define_class(&(tenure_class_spec){.name = "Instance",
                                                              .size = sizeof(struct instance),
                                                              .fields = fields,
                                                              .field_count = COUNT(fields),
                                                              .named_by = "klass.name"});
    cache_class = tenure_define_class(&(tenure_class_spec){.name = "Cache",
                                                           .size = sizeof(struct cache),
                                                           .fields = weak,
                                                           .field_count = COUNT(weak),
                                                           .base = instance_class});
    values_class =
        tenure_define_class(&(tenure_class_spec){.name = "Values", .element_type = TENURE_VALUE});
    table_class = tenure_define_class(
        &(tenure_class_spec){.name = "Table", .element_type = TENURE_EPHEMERON});
    tenure_define_class(&(tenure_class_spec){.name = "Unused"});
}

static void *new_class(const char *name)
{
    void *text = tenure_alloc_array(thread, text_class, strlen(name));
    memcpy(tenure_elements(text), name, tenure_length(text));
    struct guest_class *klass = tenure_alloc(thread, class_class);
    tenure_store_value(&klass->name, box(text));
    return klass;
}

/* With a label, its address is printed. */
static struct instance *new_instance(int klass, const char *label)
{
    struct instance *instance = tenure_alloc(thread, instance_class);
    tenure_store(&instance->klass, classes[klass]);
    if (label)
        printf("\"%s\": %lu, ", label, (uintptr_t)instance);
    return instance;
}

static void set_entry(tenure_ephemeron *entry, tenure_value key, void *value)
{
    tenure_store_value(&entry->key, key);
    tenure_store_value(&entry->value, box(value));
}

/* Points and lines alternate, so that neighbours in a block differ only by a field. */
NOINLINE static void make_old_objects(void)
{
    static const char *const names[] = {"Point", "Line", "Secret", "Ghost", "Point"};
    for (size_t i = 0; i < COUNT(classes); i++)
        classes[i] = new_class(names[i]);
    values = tenure_alloc_array(thread, values_class, 1200);
    for (int i = 10; i < 1010; i++)
        tenure_store_value((tenure_value *)tenure_elements(values) + i,
                           box(new_instance(i % 2   ? LINE
                                            : i % 4 ? POINT
                                                    : POINT_AGAIN,
                                            NULL)));
    table = tenure_alloc_array(thread, table_class, 600);
}

/* No collection follows, so the dead are still there. */
NOINLINE static void make_young_objects(void)
{
    tenure_value *slots = tenure_elements(values);
    struct instance *key = new_instance(POINT, "key");
    const tenure_value first[] = {box_double(1.5),
                                  INTEGER | (uint32_t)-7,
                                  NIL,
                                  BOOLEAN | 1,
                                  box(&world),
                                  box(key),
                                  (uintptr_t)new_instance(GHOST, "looks_like_an_address")};
    tenure_copy_values(slots, first, COUNT(first));

    tenure_ephemeron *entries = tenure_elements(table);
    set_entry(&entries[0], box(key), new_instance(SECRET, "of_live_key"));
    set_entry(&entries[1], box(new_instance(GHOST, NULL)), new_instance(GHOST, "of_dead_key"));
    set_entry(&entries[2], INTEGER | 1, new_instance(SECRET, "of_immediate_key"));

    struct cache *weak = cache = tenure_alloc(thread, cache_class);
    tenure_store(&weak->recent, new_instance(GHOST, "weakly_held"));
    tenure_store_value(&weak->last, box(new_instance(GHOST, NULL)));
    set_entry(&weak->entry, box(key), new_instance(SECRET, NULL));

    tenure_store_value(&world.first, box(new_instance(SECRET, "of_static")));
    *stack_top++ = box(new_instance(SECRET, "below_top"));
    *stack_top = box(new_instance(GHOST, "above_top"));
}

NOINLINE static void scrub_stack(void)
{
    volatile char bytes[16384];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

static struct side {
    ucontext_t context;
    tenure_fiber *fiber;
    char stack[65536];
} sleeper, runner, home, *current = &home;

static void swap(void *to)
{
    struct side *from = current;
    current = to;
    swapcontext(&from->context, &current->context);
}

static void start_fiber(struct side *side, const char *name, void (*body)(void))
{
    getcontext(&side->context);
    side->context.uc_stack = (stack_t){.ss_sp = side->stack, .ss_size = sizeof side->stack};
    makecontext(&side->context, body, 0);
    side->fiber = tenure_fiber_new(name, side->stack, sizeof side->stack);
    tenure_fiber_switch(side->fiber, swap, side);
}

NOINLINE static tenure_value boxed_secret(const char *label)
{
    return box(new_instance(SECRET, label));
}

static void sleep_holding(void)
{
    volatile tenure_value local = boxed_secret("on_suspended_fiber");
    tenure_fiber_switch(home.fiber, swap, &home);
    (void)local;
}

static void *report_and_wait(void *unused)
{
    printf("\"values\": %lu, \"cache\": %lu}\n", (uintptr_t)values, (uintptr_t)cache);
    fflush(stdout);
    getchar();
    _exit(0);
    return unused;
}

static void wait_holding(void)
{
    volatile tenure_value local = boxed_secret("on_running_fiber");
    tenure_call_blocking(thread, report_and_wait, NULL);
    (void)local;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (!tenure_init(
            &(tenure_options){.flags = TENURE_NO_CONCURRENT | (argc > 1 ? TENURE_COMPRESSED : 0),
                              .nursery_size = 262144,
                              .max_heap_size = 8 << 20,
                              .tenuring_age = 1}))
        abort();
    thread = tenure_attach("main");
    define_classes();
    tenure_add_range("classes", classes, sizeof classes, TENURE_PRECISE);
    tenure_add_root("values", &values);
    tenure_add_root("table", &table);
    tenure_add_root("cache", &cache);
    tenure_add_static("world", &world, instance_class, 0);
    tenure_add_stack("operands", &stack_bottom, &stack_top, TENURE_VALUES);
    make_old_objects();
    scrub_stack();
    tenure_collect(thread, TENURE_MAJOR);
    printf("{");
    make_young_objects();
    scrub_stack();
    volatile tenure_value local = boxed_secret("on_own_stack");
    home.fiber = tenure_fiber_current(thread);
    start_fiber(&sleeper, "sleeper", sleep_holding);
    start_fiber(&runner, "runner", wait_holding);
    (void)local;
    return 1;
}
