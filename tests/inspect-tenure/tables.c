/*
 * An interpreter's heap, whose globals, fields and maps are hash tables. Each line of input makes
 * it grow: "listeners", "sessions", "routes" or "modules". With an argument, values have a tag in
 * their low bits, keys are plain references to symbols, and references are compressed; otherwise
 * values and keys are NaN-boxed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure.h>

#define BOXED UINT64_C(0xfffc000000000000)
#define COUNT(array) (sizeof(array) / sizeof *(array))

struct string {
    tenure_array header;
    uint32_t hash;
    char characters[];
};

struct entry {
    tenure_value key, value;
};

struct entries {
    tenure_array header;
    struct entry items[];
};

/* A symbol, a list, a map or an instance: `other` is a name or an array. */
struct object {
    tenure_object header;
    tenure_ref other, class_name;
    uint64_t count;
};

static tenure_thread *thread;
static bool has_symbols;
static const tenure_class *string_class, *entries_class, *values_class;
static const tenure_class *symbol_class, *list_class, *map_class, *instance_class;
static struct entries *globals;
static struct object *listeners, *sessions, *routes;

static tenure_value box(const void *object)
{
    return (uintptr_t)object | (has_symbols ? 1 : BOXED);
}

static const tenure_class *define_object(const char *name, const char *other, const char *named_by)
{
    const tenure_field fields[] = {{other, TENURE_REFERENCE, offsetof(struct object, other)},
                                   TENURE_FIELD(struct object, class_name, TENURE_REFERENCE)};
    return tenure_define_class(&(tenure_class_spec){.name = name,
                                                    .size = sizeof(struct object),
                                                    .fields = fields,
                                                    .field_count = named_by ? 2 : 1,
                                                    .named_by = named_by});
}

static void define_classes(void)
{
    uint64_t tag = box(NULL);
    const tenure_tag tags[] = {{"object", TENURE_REFERENCE, tag, tag, ~tag, 0},
                               {"number", TENURE_INT64, 0, 0, UINT64_MAX, 0}};
    const tenure_field members[] = {
        TENURE_FIELD(struct entry, key, has_symbols ? TENURE_REFERENCE : TENURE_VALUE),
        TENURE_FIELD(struct entry, value, TENURE_VALUE)};
    if (!tenure_define_tags(tags, COUNT(tags), 0))
        abort();
    string_class =
        tenure_define_class(&(tenure_class_spec){.name = "String",
                                                 .size = offsetof(struct string, characters),
                                                 .element_type = TENURE_UTF8});
    entries_class = tenure_define_class(
        &(tenure_class_spec){.name = "Entries",
                             .element_type = TENURE_STRUCT,
                             .element_size = sizeof(struct entry),
                             .element_fields = members,
                             .element_field_count = COUNT(members),
                             .element_named_by = has_symbols ? "key.name" : "key"});
    values_class =
        tenure_define_class(&(tenure_class_spec){.name = "Values", .element_type = TENURE_VALUE});
    symbol_class = define_object("Symbol", "name", NULL);
    list_class = define_object("List", "items", NULL);
    map_class = define_object("Map", "entries", NULL);
    instance_class = define_object("Instance", "fields", "class_name");
}

/* With a terminator, which the zeroed object already has. */
static struct string *new_string(const char *text)
{
    struct string *string = tenure_alloc_array(thread, string_class, strlen(text) + 1);
    memcpy(string->characters, text, strlen(text));
    return string;
}

static struct object *new_object(const tenure_class *klass, void *other)
{
    struct object *object = tenure_alloc(thread, klass);
    tenure_store(&object->other, other);
    return object;
}

static void set(struct entries *table, size_t index, const char *name, const void *value)
{
    struct entry *entry = &TENURE_AT(table->items, index);
    if (has_symbols)
        tenure_store(&entry->key, new_object(symbol_class, new_string(name)));
    else
        tenure_store_value(&entry->key, box(new_string(name)));
    tenure_store_value(&entry->value, box(value));
}

static struct object *new_instance(const char *class_name, const char *field, const void *value)
{
    static struct string *names[128];
    struct string **name = &names[(int)*class_name];
    if (!*name && tenure_add_root("class name", name))
        *name = new_string(class_name);
    struct entries *fields = tenure_alloc_array(thread, entries_class, 8);
    set(fields, 6, field, value);
    struct object *instance = new_object(instance_class, fields);
    tenure_store(&instance->class_name, *name);
    return instance;
}

static struct object *new_list(size_t capacity)
{
    return new_object(list_class, tenure_alloc_array(thread, values_class, capacity));
}

static void append(struct object *list, const void *item)
{
    tenure_value *items = tenure_elements(tenure_load(&list->other));
    tenure_store_value(&TENURE_AT(items, list->count++), box(item));
}

static void *payload(void)
{
    return tenure_alloc_array(thread, string_class, 400);
}

/* Many tables, each under a root of its own. */
static void load_modules(void)
{
    static struct entries *modules[40];
    for (size_t i = 0; i < COUNT(modules); i++) {
        char name[32];
        snprintf(name, sizeof name, "vm.module%zu", i);
        tenure_add_root(name, &modules[i]);
        modules[i] = tenure_alloc_array(thread, entries_class, 8);
        set(modules[i], 6, "source", tenure_alloc_array(thread, values_class, 100000));
    }
}

static void grow(const char *what)
{
    if (strstr(what, "modules"))
        load_modules();
    for (int i = 0; i < 20000; i++) {
        char token[32];
        snprintf(token, sizeof token, "secret-%lu", sessions->count);
        if (strstr(what, "listeners"))
            append(listeners, new_instance("Listener", "state", payload()));
        if (strstr(what, "sessions"))
            set(tenure_load(&sessions->other), sessions->count++, token,
                new_instance("Session", "cart", payload()));
        if (strstr(what, "routes"))
            append(routes, new_instance("Route", "stops", payload()));
    }
}

/* Weak handles let the program reach what only the guest's variables hold. */
static tenure_handle handles[3];

__attribute__((noinline)) static void create_globals(void)
{
    globals = tenure_alloc_array(thread, entries_class, 16);
    struct object *parts[] = {
        new_list(60000), new_object(map_class, tenure_alloc_array(thread, entries_class, 60000)),
        new_list(60000)};
    for (size_t i = 0; i < COUNT(parts); i++)
        handles[i] = tenure_handle_new(parts[i], TENURE_WEAK);
    struct object *bus = new_instance("Bus", "listeners", parts[0]);
    struct object *spare = new_list(100);
    set(tenure_load(&bus->other), 1, "fields",
        new_instance("Clash", "a \"b\"\n", new_string("odd")));
    set(tenure_load(&bus->other), 2, "spare", spare);
    append(spare, new_instance("Listener", "state", payload()));
    set(globals, 3, "bus", bus);
    set(globals, 9, "sessions", parts[1]);
    set(globals, 11, "routes", parts[2]);
}

__attribute__((noinline)) static void obey(const char *line)
{
    listeners = tenure_handle_get(handles[0]);
    sessions = tenure_handle_get(handles[1]);
    routes = tenure_handle_get(handles[2]);
    struct object *const held[] = {listeners, sessions, routes};
    grow(line);
    tenure_keep_alive(held);
}

int main(int argc, char **argv)
{
    (void)argv;
    has_symbols = argc > 1;
    if (!tenure_init(&(tenure_options){.flags = has_symbols ? TENURE_COMPRESSED : 0}))
        abort();
    thread = tenure_attach("main");
    define_classes();
    tenure_add_root("vm.globals", &globals);
    create_globals();
    char line[64] = "";
    do {
        obey(line);
        tenure_detach(thread);
        puts("ready");
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin) && (thread = tenure_attach("main")));
    return 0;
}
