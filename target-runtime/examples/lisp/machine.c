// Running compiled code. Values live in C variables, which the collector scans by itself.
#include "target-runtime/examples/lisp/lisp.h"

static struct code *after(struct code *operand)
{
    return tenure_load(&operand->next);
}

static void *assign(struct symbol *symbol, void *value)
{
    define_global(symbol, value);
    return symbol;
}

static void *run_sequence(struct code *step, void *arguments)
{
    void *result = NULL;
    for (; step; step = after(step))
        result = run(step, arguments);
    return result;
}

static void *run_builtin(const struct builtin *builtin, struct code *operand, void *arguments)
{
    void *first = builtin->arity > 0 ? run(operand, arguments) : NULL;
    void *second = builtin->arity > 1 ? run(after(operand), arguments) : NULL;
    return builtin->function(first, second);
}

static void *run_while(struct code *condition, void *arguments)
{
    while (run(condition, arguments))
        run_sequence(after(condition), arguments);
    return NULL;
}

void *apply(struct function *function, void *arguments)
{
    struct code *body = tenure_load(&function->code);
    if (!body)
        body = compile_function(function);
    if (body->number != tenure_length(arguments))
        fail("wrong number of arguments for", tenure_load(&function->name));
    tenure_method_enter(thread, function->method);
    void *result = run(body, arguments);
    tenure_method_exit(thread, function->method);
    return result;
}

static void *new_record(struct record_type *type, void *arguments)
{
    if (count_items(tenure_load(&type->fields)) != tenure_length(arguments))
        fail("wrong number of fields for", tenure_load(&type->name));
    struct record *record = new_array(thread, record_class, tenure_length(arguments));
    tenure_store(&record->type, type);
    tenure_copy_values(record->fields, tenure_elements(arguments), tenure_length(arguments));
    return record;
}

static void *run_call(uint32_t count, struct code *operand, void *arguments)
{
    void *callee = run(operand, arguments);
    void *passed = new_array(thread, arguments_class, count);
    for (uint32_t i = 0; i < count; i++) {
        operand = after(operand);
        store((tenure_value *)tenure_elements(passed) + i, run(operand, arguments));
    }
    return is(callee, record_type_class) ? new_record(callee, passed)
                                         : apply(expect(callee, function_class), passed);
}

static void *run_operation(struct code *code, void *arguments)
{
    struct code *first = tenure_load(&code->operands);
    switch ((enum operation)code->operation) {
    case OPERATION_CONSTANT:
        return load(&code->constant);
    case OPERATION_ARGUMENT:
        return load((tenure_value *)tenure_elements(arguments) + code->number);
    case OPERATION_GLOBAL:
        return global_value(load(&code->constant));
    case OPERATION_ASSIGN:
        return assign(load(&code->constant), run(first, arguments));
    case OPERATION_IF:
        return run(run(first, arguments) ? after(first) : after(after(first)), arguments);
    case OPERATION_WHILE:
        return run_while(first, arguments);
    case OPERATION_SEQUENCE:
        return run_sequence(first, arguments);
    case OPERATION_BUILTIN:
        return run_builtin(&builtins[code->number], first, arguments);
    case OPERATION_CALL:
        return run_call(code->number, first, arguments);
    }
    return NULL;
}

void *run(struct code *code, void *arguments)
{
    descend();
    void *result = run_operation(code, arguments);
    ascend();
    return result;
}
