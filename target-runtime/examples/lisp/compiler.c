// From expressions to trees of code.
#include "target-runtime/examples/lisp/lisp.h"

#include <stdlib.h>
#include <string.h>

static struct code *new_code(enum operation operation, uint32_t number, void *constant)
{
    struct code *code = new_object(thread, code_class);
    code->operation = operation;
    code->number = number;
    store(&code->constant, constant);
    return code;
}

static bool is_named(struct symbol *symbol, const char *name)
{
    return text_equals(tenure_load(&symbol->name), name, strlen(name));
}

uint32_t count_items(void *list)
{
    uint32_t count = 0;
    for (; list; list = cdr(list))
        count++;
    return count;
}

// Returns the operands of `form`.
static void *expect_operands(void *form, uint32_t count)
{
    if (count_items(cdr(form)) != count)
        fail("wrong number of operands in", form);
    return cdr(form);
}

static struct code *with_operands(struct code *code, void *expressions, void *parameters)
{
    for (tenure_ref *slot = &code->operands; expressions; expressions = cdr(expressions)) {
        struct code *operand = compile(car(expressions), parameters);
        tenure_store(slot, operand);
        slot = &operand->next;
    }
    return code;
}

static struct code *compile_variable(struct symbol *symbol, void *parameters)
{
    for (uint32_t number = 0; parameters; parameters = cdr(parameters), number++)
        if (car(parameters) == symbol)
            return new_code(OPERATION_ARGUMENT, number, NULL);
    return new_code(OPERATION_GLOBAL, 0, symbol);
}

static struct function *new_function(void *signature, void *body)
{
    struct symbol *symbol = expect(car(signature), symbol_class);
    struct function *function = new_object(thread, function_class);
    tenure_store(&function->name, symbol);
    tenure_store(&function->parameters, cdr(signature));
    tenure_store(&function->body, body);
    char *name = c_string(tenure_load(&symbol->name));
    function->method = tenure_define_method(name);
    require(function->method);
    free(name);
    return function;
}

static struct code *assign_constant(void *symbol, void *constant)
{
    struct code *value = new_code(OPERATION_CONSTANT, 0, constant);
    struct code *code = new_code(OPERATION_ASSIGN, 0, symbol);
    tenure_store(&code->operands, value);
    return code;
}

// (define NAME VALUE) or (define (NAME PARAMETER...) BODY...). Both set a global.
static struct code *compile_definition(void *form, void *parameters)
{
    void *target = car(cdr(form));
    if (!is(target, pair_class))
        return with_operands(new_code(OPERATION_ASSIGN, 0, expect(target, symbol_class)),
                             cdr(expect_operands(form, 2)), parameters);
    return assign_constant(car(target), new_function(target, cdr(cdr(form))));
}

// (define-record NAME FIELD...) makes NAME a type, which is called like a function to make a
// record.
static struct code *compile_record_type(void *form)
{
    struct symbol *symbol = expect(car(cdr(form)), symbol_class);
    struct record_type *type = new_object(thread, record_type_class);
    tenure_store(&type->name, tenure_load(&symbol->name));
    tenure_store(&type->fields, cdr(cdr(form)));
    return assign_constant(symbol, type);
}

static struct code *compile_form(void *form, void *parameters)
{
    struct symbol *head = expect(car(form), symbol_class);
    if (is_named(head, "define"))
        return compile_definition(form, parameters);
    if (is_named(head, "define-record"))
        return compile_record_type(form);
    if (is_named(head, "quote"))
        return new_code(OPERATION_CONSTANT, 0, car(expect_operands(form, 1)));
    if (is_named(head, "constant")) // evaluated once, by the compiler
        return new_code(OPERATION_CONSTANT, 0,
                        run(compile(car(expect_operands(form, 1)), NULL), NULL));
    if (is_named(head, "if"))
        return with_operands(new_code(OPERATION_IF, 0, NULL), expect_operands(form, 3), parameters);
    if (is_named(head, "while"))
        return with_operands(new_code(OPERATION_WHILE, 0, NULL), expect(cdr(form), pair_class),
                             parameters);
    if (is_named(head, "begin"))
        return with_operands(new_code(OPERATION_SEQUENCE, 0, NULL), cdr(form), parameters);
    for (uint32_t i = 0; builtins[i].name; i++)
        if (is_named(head, builtins[i].name))
            return with_operands(new_code(OPERATION_BUILTIN, i, NULL),
                                 expect_operands(form, builtins[i].arity), parameters);
    return with_operands(new_code(OPERATION_CALL, count_items(cdr(form)), NULL), form, parameters);
}

struct code *compile(void *expression, void *parameters)
{
    if (is(expression, symbol_class))
        return compile_variable(expression, parameters);
    if (!is(expression, pair_class))
        return new_code(OPERATION_CONSTANT, 0, expression);
    descend();
    struct code *code = compile_form(expression, parameters);
    ascend();
    return code;
}

// The result is a sequence whose number is the function's arity.
struct code *compile_function(struct function *function)
{
    void *parameters = tenure_load(&function->parameters);
    tenure_compile_begin(thread, function->method);
    struct code *code = with_operands(new_code(OPERATION_SEQUENCE, count_items(parameters), NULL),
                                      tenure_load(&function->body), parameters);
    tenure_compile_end(thread, function->method);
    tenure_store(&function->code, code);
    return code;
}
