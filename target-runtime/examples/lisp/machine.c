// Running compiled code. Values live in C variables, which the collector scans by itself.
#include "target-runtime/examples/lisp/lisp.h"

static struct code *after(struct code *operand)
{
    return tenure_load(&operand->next);
}

static void *global_value(struct symbol *symbol)
{
    if (!symbol->is_defined)
        fail("nothing is defined as", symbol);
    return tenure_load(&symbol->value);
}

static void *assign(struct symbol *symbol, void *value)
{
    tenure_store(&symbol->value, value);
    symbol->is_defined = true;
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

static void *run_call(uint32_t count, struct code *operand, void *arguments)
{
    struct function *function = expect(run(operand, arguments), function_class);
    void *passed = new_array(thread, arguments_class, count);
    for (uint32_t i = 0; i < count; i++) {
        operand = after(operand);
        void *value = run(operand, arguments);
        tenure_store(tenure_slot(passed, i), value);
    }
    struct code *body = tenure_load(&function->code);
    if (!body)
        body = compile_function(function);
    if (body->number != count)
        fail("wrong number of arguments for", tenure_load(&function->name));
    tenure_method_enter(thread, function->method);
    void *result = run(body, passed);
    tenure_method_exit(thread, function->method);
    return result;
}

static void *run_operation(struct code *code, void *arguments)
{
    struct code *first = tenure_load(&code->operands);
    switch ((enum operation)code->operation) {
    case OPERATION_CONSTANT:
        return tenure_load(&code->constant);
    case OPERATION_ARGUMENT:
        return tenure_load(tenure_slot(arguments, code->number));
    case OPERATION_GLOBAL:
        return global_value(tenure_load(&code->constant));
    case OPERATION_ASSIGN:
        return assign(tenure_load(&code->constant), run(first, arguments));
    case OPERATION_IF:
        return run(run(first, arguments) ? after(first) : after(after(first)), arguments);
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
