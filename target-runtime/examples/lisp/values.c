#include "target-runtime/examples/lisp/lisp.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PRINTED_DEPTH = 100,
    MAX_PRINTED_PAIRS = 10000, // lists may be circular
};

tenure_thread *thread;
const tenure_class *integer_class, *pair_class, *symbol_class, *function_class;
const tenure_class *port_class, *code_class, *arguments_class;

static void *symbol_table[1024];

void define_classes(void)
{
    integer_class = define_class((tenure_class_spec){
        "Integer", LAYOUT(struct integer, TENURE_FIELD(struct integer, value, TENURE_INT64))});
    pair_class = define_class((tenure_class_spec){
        "Pair", LAYOUT(struct pair, TENURE_FIELD(struct pair, car, TENURE_REFERENCE),
                       TENURE_FIELD(struct pair, cdr, TENURE_REFERENCE))});
    symbol_class = define_class((tenure_class_spec){
        "Symbol", LAYOUT(struct symbol, TENURE_FIELD(struct symbol, name, TENURE_REFERENCE),
                         TENURE_FIELD(struct symbol, value, TENURE_REFERENCE),
                         TENURE_FIELD(struct symbol, next, TENURE_REFERENCE),
                         TENURE_FIELD(struct symbol, is_defined, TENURE_BOOL))});
    function_class = define_class((tenure_class_spec){
        "Function", LAYOUT(struct function, TENURE_FIELD(struct function, name, TENURE_REFERENCE),
                           TENURE_FIELD(struct function, parameters, TENURE_REFERENCE),
                           TENURE_FIELD(struct function, body, TENURE_REFERENCE),
                           TENURE_FIELD(struct function, code, TENURE_REFERENCE),
                           TENURE_FIELD(struct function, method, TENURE_POINTER))});
    port_class = define_class((tenure_class_spec){
        "Port", LAYOUT(struct port, TENURE_FIELD(struct port, file, TENURE_POINTER))});
    code_class = define_class((tenure_class_spec){
        "Code", LAYOUT(struct code, TENURE_FIELD(struct code, operation, TENURE_UINT32),
                       TENURE_FIELD(struct code, number, TENURE_UINT32),
                       TENURE_FIELD(struct code, constant, TENURE_REFERENCE),
                       TENURE_FIELD(struct code, operands, TENURE_REFERENCE),
                       TENURE_FIELD(struct code, next, TENURE_REFERENCE))});
    arguments_class =
        define_class((tenure_class_spec){.name = "Arguments", .element_type = TENURE_REFERENCE});
    require(tenure_add_range("symbol table", symbol_table, sizeof symbol_table, TENURE_PRECISE));
}

struct integer *new_integer(int64_t value)
{
    struct integer *integer = new_object(thread, integer_class);
    integer->value = value;
    return integer;
}

struct pair *cons(void *car, void *cdr)
{
    struct pair *pair = new_object(thread, pair_class);
    tenure_store(&pair->car, car);
    tenure_store(&pair->cdr, cdr);
    return pair;
}

struct symbol *intern(const char *name, size_t length)
{
    void **bucket = &symbol_table[hash_bytes(name, length) % COUNT_OF(symbol_table)];
    for (struct symbol *symbol = *bucket; symbol; symbol = tenure_load(&symbol->next))
        if (text_equals(tenure_load(&symbol->name), name, length))
            return symbol;
    struct symbol *symbol = new_object(thread, symbol_class);
    tenure_store(&symbol->name, new_text(thread, name, length));
    tenure_store(&symbol->next, *bucket);
    *bucket = symbol;
    return symbol;
}

bool is(const void *value, const tenure_class *klass)
{
    return value && tenure_is(value, klass);
}

void *expect(void *value, const tenure_class *klass)
{
    if (is(value, klass))
        return value;
    char message[64];
    snprintf(message, sizeof message, "%s expected, but found%s", klass->name, value ? "" : " ()");
    fail(message, value);
}

void *car(void *pair)
{
    return tenure_load(&((struct pair *)expect(pair, pair_class))->car);
}

void *cdr(void *pair)
{
    return tenure_load(&((struct pair *)expect(pair, pair_class))->cdr);
}

char *c_string(const void *text)
{
    char *copy = strndup(tenure_elements(text), tenure_length(text));
    if (!copy)
        errx(EXIT_FAILURE, "out of memory");
    return copy;
}

static void print_atom(void *value, FILE *output)
{
    if (is(value, symbol_class))
        value = tenure_load(&((struct symbol *)value)->name);
    if (!value)
        fputs("()", output);
    else if (is(value, integer_class))
        fprintf(output, "%" PRId64, ((struct integer *)value)->value);
    else if (is(value, text_class))
        fwrite(tenure_elements(value), 1, tenure_length(value), output);
    else
        fprintf(output, "<%s>", tenure_class_of(value)->name);
}

static void print_within(void *value, FILE *output, int depth, int *pairs_left)
{
    if (!is(value, pair_class)) {
        print_atom(value, output);
        return;
    }
    for (char separator = '('; is(value, pair_class); value = cdr(value), separator = ' ') {
        fputc(separator, output);
        if (depth == MAX_PRINTED_DEPTH || --*pairs_left < 0) {
            fputs("...)", output);
            return;
        }
        print_within(car(value), output, depth + 1, pairs_left);
    }
    if (value) {
        fputs(" . ", output);
        print_atom(value, output);
    }
    fputc(')', output);
}

void print_value(void *value, FILE *output)
{
    int pairs_left = MAX_PRINTED_PAIRS;
    print_within(value, output, 0, &pairs_left);
}
