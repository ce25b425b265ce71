#include "inspector/analysis/dotnet/tasks/state_machines.h"

// Task.m_stateFlags
enum {
    TASK_STARTED = 0x10000,
    TASK_DELEGATE_INVOKED = 0x20000,
    TASK_FAULTED = 0x200000,
    TASK_CANCELED = 0x400000,
    TASK_RAN_TO_COMPLETION = 0x1000000,
    TASK_WAITING_FOR_ACTIVATION = 0x2000000,
};

enum {
    MAX_UNUSED_STATES = 8,
    STATE_RUNNING = -1, // in mcs's machines also once the method has returned
};

// Asked of every link between tasks, so it looks only at the class just below System.Object.
bool type_is_task(struct heap *heap, struct heap_type *type)
{
    if (!type->has_ancestry)
        heap_describe_ancestry(heap, type);
    return strcmp(type->base_count > 1 ? type->bases[type->base_count - 2] : type->name,
                  "System.Threading.Tasks.Task") == 0;
}

static int64_t task_flags(struct values *values, struct value task)
{
    return value_field_integer(values, task, "m_stateFlags", TASK_CANCELED);
}

bool task_is_pending(struct values *values, struct value task)
{
    return task.form == FORM_OBJECT && type_is_task(values->heap, task.object.type) &&
           !(task_flags(values, task) & (TASK_FAULTED | TASK_CANCELED | TASK_RAN_TO_COMPLETION));
}

enum await_state task_state(struct values *values, struct value task)
{
    const char *name = task.object.type->name;
    int64_t flags = task_flags(values, task);
    if (text_matches("*.DelayPromise", name))
        return AWAIT_DELAY;
    if (text_matches("System.Threading.SemaphoreSlim.*", name))
        return AWAIT_SEMAPHORE;
    if (text_matches("*.WhenAllPromise*", name) ||
        text_matches("*.CompleteOnInvokePromise*", name) ||
        text_matches("*.CompleteOnCountdownPromise*", name))
        return AWAIT_TASKS;
    if (flags & TASK_DELEGATE_INVOKED)
        return AWAIT_WORK;
    // A continuation keeps the first flag once it is started.
    return flags & TASK_WAITING_FOR_ACTIVATION && !(flags & TASK_STARTED) ? AWAIT_COMPLETION
                                                                          : AWAIT_QUEUED;
}

bool type_is_state_machine(struct heap *heap, struct heap_type *type)
{
    if (type->layout.shape != SHAPE_PLAIN || !strpbrk(type->name, "<$"))
        return false;
    heap_describe_type(heap, type);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (strcasecmp(type->fields[i].name, "$builder") == 0 ||
            strcmp(type->fields[i].name, "<>t__builder") == 0)
            return true;
    return false;
}

static bool is_awaiter(const struct field *field)
{
    return text_matches("$awaiter*", field->name) || text_matches("<>u__*", field->name) ||
           text_matches("$A*", field->name);
}

struct value state_machine_promise(struct values *values, struct value object)
{
    return value_field(values, object, "<>v__promiseOfValueOrEnd");
}

static bool resumes_on_context(struct values *values, struct value awaiter)
{
    struct value flag = value_field(values, awaiter, "m_continueOnCapturedContext");
    if (flag.form == FORM_ABSENT)
        flag = value_field(values, awaiter, "_value._continueOnCapturedContext");
    return value_integer_or(values, flag, 1);
}

// True if this is certainly the one awaited. Roslyn clears an awaiter that it has used, but mcs
// does not, so there only a pending task is certain.
static bool read_awaiter(struct values *values, struct value awaiter, bool is_cleared_after_use,
                         struct async_state_machine *machine)
{
    struct value task = value_field(values, awaiter, "m_task|_task");
    if (task.form == FORM_ABSENT)
        task = value_field(values, awaiter, "_value._obj"); // of a ValueTask
    if (task.form == FORM_NULL || awaiter.form == FORM_NULL)
        return false;
    bool is_pending = task_is_pending(values, task);
    struct value has_item = value_field(values, state_machine_promise(values, task), "_completed");
    bool is_done = !is_pending && (value_is_a(values, task, "System.Threading.Tasks.Task") ||
                                   value_integer_or(values, has_item, false));
    bool is_certain = is_pending || (is_cleared_after_use && task.form == FORM_OBJECT);
    if (is_pending) {
        machine->state = task_state(values, task);
        machine->awaited = task.object.address;
    } else if (is_certain) {
        machine->state = is_done ? AWAIT_READY : AWAIT_OTHER;
        machine->needs_context = is_done && resumes_on_context(values, awaiter);
    } else if (machine->state == AWAIT_OTHER) {
        return false;
    } else if (!is_done && !value_is_a(values, awaiter, "*.YieldAwaitable.YieldAwaiter")) {
        machine->state = AWAIT_OTHER;
    } else {
        machine->needs_context |= resumes_on_context(values, awaiter);
    }
    machine->awaited_class = value_class_name(task.form == FORM_OBJECT ? task : awaiter);
    return is_certain;
}

// The builders of Task and of ValueTask each wrap another.
static struct value own_task(struct values *values, struct value object)
{
    struct value builder = value_field(values, object, "$builder|<>t__builder|$Builder");
    for (struct value inner;
         (inner = value_field(values, builder, "m_builder|_methodBuilder")).form == FORM_INLINE;)
        builder = inner;
    return value_field(values, builder, "m_task");
}

bool state_machine_read(struct values *values, struct value object,
                        struct async_state_machine *machine)
{
    struct value task = own_task(values, object), counter = value_field(values, object, "$PC");
    bool has_task = task_is_pending(values, task);
    *machine = (struct async_state_machine){.task = has_task ? task.object.address : 0,
                                            .state = AWAIT_READY};
    int64_t state = value_integer_or(
        values,
        counter.form == FORM_INLINE ? counter : value_field(values, object, "<>1__state|$State"),
        STATE_RUNNING - 1);
    if (state == STATE_RUNNING) {
        machine->state = AWAIT_RUNNING;
        return has_task;
    }
    // mcs counts its awaits from 1, and the others from 0.
    if (state < (counter.form == FORM_INLINE))
        return false;
    machine->source = heap_source_of_await(values->heap, object.object.type->key, state);
    uint32_t count;
    const struct field *fields = value_fields(object, &count);
    for (uint32_t i = 0; i < count; i++)
        if (is_awaiter(&fields[i]) &&
            read_awaiter(values, value_follow(values, value_field_slot(values, object, &fields[i])),
                         counter.form != FORM_INLINE, machine))
            break;
    // With a timeout or a token, WaitAsync awaits either of two tasks.
    if (machine->state == AWAIT_TASKS &&
        text_matches("System.Threading.SemaphoreSlim.*", object.object.type->name))
        machine->state = AWAIT_SEMAPHORE;
    return true;
}

// An await that cannot be reached has a number, but no code.
void state_machines_learn_lines(struct heap *heap)
{
    for (size_t i = 0; i < heap->types.count; i++) {
        struct heap_type *type = heap->types.items[i];
        if (!type_is_state_machine(heap, type))
            continue;
        for (uint32_t state = 0, last = 0; state - last < MAX_UNUSED_STATES; state++)
            if (heap_source_of_await(heap, type->key, state).has_il_offset)
                last = state;
    }
}

// The length of "<...>" at the start of `text`, or of all of it if the brackets do not close.
const char *await_state_name(unsigned state)
{
    static const char *const NAMES[AWAIT_STATE_COUNT] = {
        "running", "ready", "delay", "semaphore", "queued", "work", "tasks", "completion", "other"};
    return NAMES[state];
}
