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
const tenure_class *pair_class, *symbol_class, *function_class;
const tenure_class *port_class, *code_class, *arguments_class, *record_type_class, *record_class;

static void define_tags(void)
{
    static const tenure_tag tags[] = {
        {"integer", TENURE_INT64, .mask = 1, .bits = 1, .payload = ~UINT64_C(1)},
        {"()", TENURE_NONE, .mask = UINT64_MAX, .bits = 0},
        {"tombstone", TENURE_NONE, .mask = UINT64_MAX, .bits = TOMBSTONE},
        {"object", TENURE_REFERENCE, .payload = UINT64_MAX},
    };
    require(tenure_define_tags(tags, COUNT_OF(tags), TOMBSTONE));
}

void define_classes(void)
{
    define_tags();
    pair_class = define_class((tenure_class_spec){
        "Pair", LAYOUT(struct pair, TENURE_FIELD(struct pair, car, TENURE_VALUE),
                       TENURE_FIELD(struct pair, cdr, TENURE_VALUE))});
    symbol_class = define_class((tenure_class_spec){
        "Symbol", LAYOUT(struct symbol, TENURE_FIELD(struct symbol, name, TENURE_REFERENCE),
                         TENURE_FIELD(struct symbol, global, TENURE_POINTER))});
    record_type_class = define_class((tenure_class_spec){
        "RecordType",
        LAYOUT(struct record_type, TENURE_FIELD(struct record_type, name, TENURE_REFERENCE),
               TENURE_FIELD(struct record_type, fields, TENURE_REFERENCE))});
    // pinspect calls each record by the name of its type.
    record_class = define_class((tenure_class_spec){
        "Record", LAYOUT(struct record, TENURE_FIELD(struct record, type, TENURE_REFERENCE)),
        .element_type = TENURE_VALUE, .named_by = "type.name"});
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
                       TENURE_FIELD(struct code, constant, TENURE_VALUE),
                       TENURE_FIELD(struct code, operands, TENURE_REFERENCE),
                       TENURE_FIELD(struct code, next, TENURE_REFERENCE))});
    arguments_class =
        define_class((tenure_class_spec){.name = "Arguments", .element_type = TENURE_VALUE});
}

void *load(const tenure_value *slot)
{
    return (void *)tenure_load_value(slot);
}

void store(tenure_value *slot, void *value)
{
    tenure_store_value(slot, (tenure_value)value);
}

void *new_integer(int64_t number)
{
    int64_t doubled;
    if (__builtin_mul_overflow(number, 2, &doubled))
        fail("an integer does not fit in 63 bits", NULL);
    return (void *)(doubled + 1);
}

bool is_integer(const void *value)
{
    return (uintptr_t)value & 1;
}

struct pair *cons(void *car, void *cdr)
{
    struct pair *pair = new_object(thread, pair_class);
    store(&pair->car, car);
    store(&pair->cdr, cdr);
    return pair;
}

bool is(const void *value, const tenure_class *klass)
{
    return value && !is_integer(value) && tenure_is(value, klass);
}

static _Noreturn void fail_to_be(const char *wanted, void *value)
{
    char message[64];
    snprintf(message, sizeof message, "%s expected, but found%s", wanted, value ? "" : " ()");
    fail(message, value);
}

void *expect(void *value, const tenure_class *klass)
{
    if (!is(value, klass))
        fail_to_be(klass->name, value);
    return value;
}

int64_t integer_of(void *value)
{
    if (!is_integer(value))
        fail_to_be("Integer", value);
    return (intptr_t)value >> 1;
}

void *car(void *pair)
{
    return load(&((struct pair *)expect(pair, pair_class))->car);
}

void *cdr(void *pair)
{
    return load(&((struct pair *)expect(pair, pair_class))->cdr);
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
    else if (is_integer(value))
        fprintf(output, "%" PRId64, integer_of(value));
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
