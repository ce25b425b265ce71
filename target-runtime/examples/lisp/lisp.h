// A small Lisp that compiles each function on its first call, and reports calls and compilations
// to libtenure. NULL is both the empty list and false. sample.lisp shows the language.
#ifndef LISP_LISP_H
#define LISP_LISP_H

#include "target-runtime/examples/example.h"

#include <stdio.h>

enum {
    MAX_DEPTH = 10000 // of nested expressions and calls, which use the C stack
};

struct integer {
    tenure_object header;
    int64_t value;
};

struct pair {
    tenure_object header;
    tenure_ref car, cdr;
};

struct symbol {
    tenure_object header;
    tenure_ref name, value, next;
    bool is_defined;
};

struct function {
    tenure_object header;
    tenure_ref name, parameters, body;
    tenure_ref code; // NULL until the first call
    tenure_method *method;
};

struct port {
    tenure_object header;
    FILE *file;
};

enum operation {
    OPERATION_CONSTANT,
    OPERATION_ARGUMENT,
    OPERATION_GLOBAL,
    OPERATION_ASSIGN,
    OPERATION_IF,
    OPERATION_SEQUENCE,
    OPERATION_BUILTIN,
    OPERATION_CALL,
};

// A compiled expression, in which every name has been looked up.
struct code {
    tenure_object header;
    uint32_t operation;
    uint32_t number;     // which argument or builtin; of a call, how many arguments
    tenure_ref constant; // or the symbol
    tenure_ref operands; // the first; the others follow by `next`
    tenure_ref next;
};

// values.c
extern tenure_thread *thread;
extern const tenure_class *integer_class, *pair_class, *symbol_class, *function_class;
extern const tenure_class *port_class, *code_class, *arguments_class;

void define_classes(void);
struct integer *new_integer(int64_t value);
struct pair *cons(void *car, void *cdr);
struct symbol *intern(const char *name, size_t length);
bool is(const void *value, const tenure_class *klass);
// Returns `value`, or fails if it is not of the class.
void *expect(void *value, const tenure_class *klass);
void *car(void *pair);
void *cdr(void *pair);
// A copy of a text, for the C library. The caller frees it.
char *c_string(const void *text);
void print_value(void *value, FILE *output);

// reader.c
void open_program(const char *path);
// False at the end of the program.
bool read_expression(void **expression);
// Ends the program, naming the line of the top-level expression, and `culprit` unless it is NULL.
_Noreturn void fail(const char *message, void *culprit);
// Bracket each step of a recursion.
void descend(void);
void ascend(void);

// compiler.c
struct code *compile(void *expression, void *parameters);
struct code *compile_function(struct function *function);

// machine.c
void *run(struct code *code, void *arguments);

// builtins.c
struct builtin {
    const char *name;
    uint32_t arity; // at most 2
    void *(*function)(void *first, void *second);
};

extern const struct builtin builtins[]; // the last has no name

#endif
