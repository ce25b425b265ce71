/* A functional language: every call makes an environment, and numbers are boxed. */
#include "bench/collector/language.h"

enum {
    HANDLERS = 50000,
    EVENTS = 500000,
    EVENTS_PER_HANDLER = 8, /* on average, before it is replaced */
    LONGEST_LIST = 32,
};

/* The slots of an environment. */
enum {
    ENCLOSING,
    VARIABLE,
    SLOTS
};

static void *enter(struct worker *worker, void *enclosing, value variable)
{
    void *environment = NEW_VALUES(worker->thread, SLOTS);
    value *slots = ELEMENTS(environment);
    STORE_VALUE(slots[ENCLOSING], enclosing);
    STORE_VALUE(slots[VARIABLE], variable);
    return environment;
}

static value *variable_at(void *environment, int depth)
{
    value *slots = ELEMENTS(environment);
    for (; depth; depth--)
        slots = ELEMENTS((void *)slots[ENCLOSING]);
    return &slots[VARIABLE];
}

static struct closure *close_over(struct worker *worker, void *environment,
                                  value (*code)(struct worker *, struct closure *, value))
{
    struct closure *closure = NEW(worker->thread, closure);
    closure->code = code;
    STORE(closure->environment, environment);
    return closure;
}

static value cons(struct worker *worker, value first, value rest)
{
    struct pair *pair = NEW(worker->thread, pair);
    STORE_VALUE(pair->first, first);
    STORE_VALUE(pair->rest, rest);
    return (value)pair;
}

static value map(struct worker *worker, struct closure *function, value list)
{
    if (!list)
        return 0;
    const struct pair *pair = (const struct pair *)list;
    value first = function->code(worker, function, pair->first);
    return cons(worker, first, map(worker, function, pair->rest));
}

/* (lambda (x) (/ x length)) */
static value scale(struct worker *worker, struct closure *self, value argument)
{
    void *environment = enter(worker, LOAD(self->environment), argument);
    return new_number(worker, (double)to_integer(*variable_at(environment, 0)) /
                                  (double)to_integer(*variable_at(environment, 1)));
}

/* (lambda (x) (set! total (+ total x)) total) */
static value accumulate(struct worker *worker, struct closure *self, value argument)
{
    void *environment = enter(worker, LOAD(self->environment), argument);
    value total = new_number(worker, real_of(*variable_at(environment, 2)) +
                                         real_of(*variable_at(environment, 0)));
    STORE_VALUE(*variable_at(environment, 2), total);
    return total;
}

/* (lambda (length) (map accumulate (map scale (iota length))) total) */
static value handle(struct worker *worker, struct closure *self, value argument)
{
    void *environment = enter(worker, LOAD(self->environment), argument);
    value list = 0;
    for (int64_t i = to_integer(argument); i; i--)
        list = cons(worker, from_integer(i), list);
    list = map(worker, close_over(worker, environment, scale), list);
    map(worker, close_over(worker, environment, accumulate), list);
    return *variable_at(environment, 1);
}

/* Sends events to long-lived handlers, each of which keeps a total in a captured variable. */
int64_t closures(struct worker *worker)
{
    reference *handlers = ELEMENTS(NEW_REFERENCES(worker->thread, HANDLERS));
    double sum = 0;
    for (int i = 0; i < EVENTS; i++) {
        reference *slot = &handlers[random_below(worker, HANDLERS)];
        struct closure *handler = LOAD(*slot);
        if (!handler || i % EVENTS_PER_HANDLER == 0) {
            handler = close_over(worker, enter(worker, NULL, new_number(worker, 0)), handle);
            STORE(*slot, handler);
        }
        value length = from_integer(1 + random_below(worker, LONGEST_LIST));
        sum += real_of(handler->code(worker, handler, length));
        if (i % 8 == 0)
            tick(worker);
    }
    return (int64_t)sum;
}
