#include "target-runtime/examples/lisp/lisp.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every builtin has the same two parameters, whatever its arity.
#define BUILTIN(name)                                                                              \
    static void *name(void *first __attribute__((unused)), void *second __attribute__((unused)))

static void *truth(bool condition)
{
    return condition ? intern("true", strlen("true")) : NULL;
}

BUILTIN(add)
{
    return new_integer(integer_of(first) + integer_of(second));
}

BUILTIN(subtract)
{
    return new_integer(integer_of(first) - integer_of(second));
}

BUILTIN(multiply)
{
    int64_t result;
    bool overflowed = __builtin_mul_overflow(integer_of(first), integer_of(second), &result);
    return new_integer(overflowed ? INT64_MAX : result);
}

BUILTIN(less)
{
    return truth(integer_of(first) < integer_of(second));
}

BUILTIN(equal)
{
    return truth(first == second);
}

// (get RECORD 'FIELD)
BUILTIN(get_field)
{
    struct record *record = expect(first, record_class);
    struct record_type *type = tenure_load(&record->type);
    tenure_value *slot = record->fields;
    for (void *names = tenure_load(&type->fields); names; names = cdr(names), slot++)
        if (car(names) == second)
            return load(slot);
    fail("the record has no field", second);
}

BUILTIN(numbered_symbol)
{
    char name[32];
    return intern(name, (size_t)snprintf(name, sizeof name, "#%" PRId64, integer_of(first)));
}

BUILTIN(symbol_count)
{
    return new_integer((int64_t)count_symbols());
}

BUILTIN(spawn_coroutine)
{
    return spawn(first);
}

BUILTIN(yield_value)
{
    return yield(first);
}

BUILTIN(make_pair)
{
    return cons(first, second);
}

BUILTIN(make_traced_pair)
{
    uint64_t allocation = tenure_allocation_count() + 1;
    require(tenure_trace(allocation));
    printf("tracing allocation %" PRIu64 "\n", allocation);
    return cons(first, second);
}

BUILTIN(take_car)
{
    return car(first);
}

BUILTIN(take_cdr)
{
    return cdr(first);
}

BUILTIN(print)
{
    print_value(first, stdout);
    putchar('\n');
    return first;
}

static void close_port(tenure_thread *finalizer_thread, void *port, void *unused)
{
    (void)finalizer_thread, (void)unused;
    fclose(((struct port *)port)->file);
}

// The language has no `close`: a file stays open for as long as its port is reachable.
BUILTIN(open_port)
{
    struct port *port = new_object(thread, port_class);
    char *path = c_string(expect(first, text_class));
    port->file = fopen(path, "re");
    if (!port->file) {
        char message[128];
        snprintf(message, sizeof message, "%s:", strerror(errno));
        fail(message, first);
    }
    free(path);
    require(tenure_add_finalizer(port, close_port, NULL));
    return port;
}

BUILTIN(read_line)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&line, &capacity, ((struct port *)expect(first, port_class))->file);
    tenure_keep_alive(first);
    void *text = length < 0 ? NULL : new_text(thread, line, strcspn(line, "\r\n"));
    free(line);
    return text;
}

BUILTIN(collect)
{
    tenure_collect(thread, TENURE_MAJOR);
    return NULL;
}

BUILTIN(await_enter)
{
    printf("process %d is waiting for Enter\n", getpid());
    await_line(thread);
    return NULL;
}

const struct builtin builtins[] = {
    {"+", 2, add},
    {"-", 2, subtract},
    {"*", 2, multiply},
    {"<", 2, less},
    {"=", 2, equal},
    {"cons", 2, make_pair},
    {"traced-cons", 2, make_traced_pair},
    {"car", 1, take_car},
    {"cdr", 1, take_cdr},
    {"get", 2, get_field},
    {"symbol", 1, numbered_symbol},
    {"symbol-count", 0, symbol_count},
    {"spawn", 1, spawn_coroutine},
    {"resume", 2, resume},
    {"yield", 1, yield_value},
    {"print", 1, print},
    {"open", 1, open_port},
    {"read-line", 1, read_line},
    {"collect", 0, collect},
    {"wait", 0, await_enter},
    {0},
};
