// Coroutines, each on a fiber that is named after its function.
#include "target-runtime/examples/lisp/lisp.h"

#include <err.h>
#include <stdlib.h>
#include <ucontext.h>

enum {
    STACK_SIZE = 4 << 20, // enough for MAX_DEPTH; the system backs only what is touched
    TYPICAL_STACK_USE = 64 << 10,
};

// In malloc's memory, because a context must not move. A suspended stack keeps alive all that it
// points at, so it points only here, and the collected object is free to die and release it.
struct stack {
    ucontext_t context;
    tenure_fiber *fiber;
    struct stack *resumer; // NULL unless it is running or has resumed another
    bool has_ended;
    char memory[];
};

struct coroutine {
    tenure_object header;
    tenure_ref function;
    struct stack *stack;
};

static const tenure_class *coroutine_class;
static struct stack main_stack, *current = &main_stack;

// On their way across a switch, which is no safepoint, so these need not be roots.
static void *passed_value, *passed_function;

void define_coroutine_class(void)
{
    coroutine_class = define_class((tenure_class_spec){
        "Coroutine",
        LAYOUT(struct coroutine, TENURE_FIELD(struct coroutine, function, TENURE_REFERENCE),
               TENURE_FIELD(struct coroutine, stack, TENURE_POINTER))});
    main_stack.fiber = tenure_fiber_current(thread);
}

static void swap_stacks(void *to)
{
    struct stack *from = current;
    current = to;
    swapcontext(&from->context, &current->context);
}

static void *switch_to(struct stack *to, void *value)
{
    int depth = exchange_depth(0);
    passed_value = value;
    tenure_fiber_switch(to->fiber, swap_stacks, to);
    exchange_depth(depth);
    return passed_value;
}

void *yield(void *value)
{
    struct stack *resumer = current->resumer;
    if (!resumer)
        fail("only a coroutine can yield", NULL);
    current->resumer = NULL;
    return switch_to(resumer, value);
}

static void run_coroutine(void)
{
    void *function = passed_function, *value = passed_value;
    void *arguments = new_array(thread, arguments_class, 1);
    store(tenure_elements(arguments), value);
    void *result = apply(function, arguments);
    current->has_ended = true;
    yield(result);
}

static void free_stack(struct coroutine *coroutine)
{
    if (coroutine->stack)
        tenure_fiber_free(coroutine->stack->fiber);
    free(coroutine->stack);
    coroutine->stack = NULL;
}

static void finalize(tenure_thread *finalizer_thread, void *coroutine, void *unused)
{
    (void)finalizer_thread, (void)unused;
    free_stack(coroutine);
}

static struct stack *new_stack(const char *name)
{
    struct stack *stack = malloc(sizeof *stack + STACK_SIZE);
    if (!stack)
        errx(EXIT_FAILURE, "out of memory");
    *stack = (struct stack){.fiber = tenure_fiber_new(name, stack->memory, STACK_SIZE)};
    require(stack->fiber);
    return stack;
}

static void prepare_context(struct stack *stack)
{
    getcontext(&stack->context);
    stack->context.uc_stack = (stack_t){.ss_sp = stack->memory, .ss_size = STACK_SIZE};
    makecontext(&stack->context, run_coroutine, 0);
}

void *spawn(void *function)
{
    struct symbol *symbol =
        tenure_load(&((struct function *)expect(function, function_class))->name);
    struct coroutine *coroutine = new_object(thread, coroutine_class);
    tenure_store(&coroutine->function, function);
    char *name = c_string(tenure_load(&symbol->name));
    coroutine->stack = new_stack(name);
    free(name);
    prepare_context(coroutine->stack);
    require(tenure_add_finalizer(coroutine, finalize, NULL));
    require(tenure_set_external_size(thread, coroutine, TYPICAL_STACK_USE));
    return coroutine;
}

void *resume(void *object, void *value)
{
    struct coroutine *coroutine = expect(object, coroutine_class);
    struct stack *stack = coroutine->stack;
    if (!stack || stack->resumer)
        fail(stack ? "a coroutine is already running" : "a coroutine has ended", NULL);
    stack->resumer = current;
    passed_function = tenure_load(&coroutine->function);
    void *result = switch_to(stack, value);
    if (stack->has_ended) {
        free_stack(coroutine);
        require(tenure_set_external_size(thread, coroutine, 0));
    }
    return result;
}
