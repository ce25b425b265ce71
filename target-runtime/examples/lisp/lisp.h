// A small Lisp that compiles each function on its first call, and reports calls and compilations
// to libtenure. sample.lisp and leak.lisp show the language.
//
// A value is a `void *`: an object, an integer if its lowest bit is set, or NULL, which is both the
// empty list and false.
#ifndef LISP_LISP_H
#define LISP_LISP_H

#include "target-runtime/examples/example.h"

#include <stdio.h>

enum {
    MAX_DEPTH = 10000 // of nested expressions and calls, which use the C stack
};

// What a weak slot holds once its object has died.
#define TOMBSTONE ((tenure_value)2)

struct pair {
    tenure_object header;
    tenure_value car, cdr;
};

struct symbol {
    tenure_object header;
    tenure_ref name;
    tenure_value *global; // a root under the symbol's name; NULL until it is defined
};

struct record_type {
    tenure_object header;
    tenure_ref name;
    tenure_ref fields; // a list of symbols
};

struct record {
    tenure_array header;
    tenure_ref type;
    tenure_value fields[];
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
    OPERATION_WHILE,
    OPERATION_SEQUENCE,
    OPERATION_BUILTIN,
    OPERATION_CALL,
};

// A compiled expression, in which every name has been looked up.
struct code {
    tenure_object header;
    uint32_t operation;
    uint32_t number;       // which argument or builtin; of a call, how many arguments
    tenure_value constant; // or the symbol
    tenure_ref operands;   // the first; the others follow by `next`
    tenure_ref next;
};

// values.c
extern tenure_thread *thread;
extern const tenure_class *pair_class, *symbol_class, *function_class;
extern const tenure_class *port_class, *code_class, *arguments_class, *record_type_class,
    *record_class;

void define_classes(void);
// For fields and elements that are a tenure_value.
void *load(const tenure_value *slot);
void store(tenure_value *slot, void *value);
// Fails if the number needs all 64 bits.
void *new_integer(int64_t number);
bool is_integer(const void *value);
// Fails if the value is not one.
int64_t integer_of(void *value);
struct pair *cons(void *car, void *cdr);
bool is(const void *value, const tenure_class *klass);
// Returns `value`, or fails if it is not of the class.
void *expect(void *value, const tenure_class *klass);
void *car(void *pair);
void *cdr(void *pair);
// A copy of a text, for the C library. The caller frees it.
char *c_string(const void *text);
void print_value(void *value, FILE *output);

// symbols.c
void create_symbol_table(void);
struct symbol *intern(const char *name, size_t length);
size_t count_symbols(void);
void *global_value(struct symbol *symbol);
void define_global(struct symbol *symbol, void *value);
// Once the heap is gone, since they are its roots.
void free_globals(void);

// coroutines.c
void define_coroutine_class(void);
// The coroutine calls `function` with the first value that it is resumed with.
void *spawn(void *function);
// Each returns what the other side passes next. A coroutine passes its function's result last.
void *resume(void *object, void *value);
void *yield(void *value);

// reader.c
void open_program(const char *path);
// False at the end of the program.
bool read_expression(void **expression);
// Ends the program, naming the line of the top-level expression, and `culprit` unless it is NULL.
_Noreturn void fail(const char *message, void *culprit);
// Bracket each step of a recursion.
void descend(void);
void ascend(void);
// For a switch of stacks: sets the depth, and returns what it was.
int exchange_depth(int new_depth);

// compiler.c
uint32_t count_items(void *list);
struct code *compile(void *expression, void *parameters);
struct code *compile_function(struct function *function);

// machine.c
void *run(struct code *code, void *arguments);
void *apply(struct function *function, void *arguments);

// builtins.c
struct builtin {
    const char *name;
    uint32_t arity; // at most 2
    void *(*function)(void *first, void *second);
};

extern const struct builtin builtins[]; // the last has no name

#endif
