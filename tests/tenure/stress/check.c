/* Compares the whole heap with the model, between rounds. */
#include "tests/tenure/stress/stress.h"

static void reach(void *object, void **stack, size_t *depth)
{
    if (object && !models[id_of(object)].reachable) {
        models[id_of(object)].reachable = true;
        models[id_of(object)].address = object;
        stack[(*depth)++] = object;
    }
}

/* Reaches the values of reachable keys in reachable tables. */
static void reach_through_tables(void **stack, size_t *depth)
{
    for (uint32_t id = 1; id < model_count; id++) {
        const struct model *table = &models[id];
        for (uint32_t i = 0; table->reachable && table->shape == TABLE && i < table->length; i++) {
            if (!models[table->edges[2 * i]].reachable)
                continue;
            check_object(load_edge(table->address, 2 * i), table->edges[2 * i]);
            void *value = load_edge(table->address, 2 * i + 1);
            check_object(value, table->edges[2 * i + 1]);
            reach(value, stack, depth);
        }
    }
}

/* Compares every reachable edge with the model's. */
static size_t check_graph(void)
{
    void **stack = calloc(model_count, sizeof *stack);
    size_t depth = 0;
    size_t count = 0;
    CHECK(stack);
    for (uint32_t id = 1; id < model_count; id++)
        models[id].reachable = false;
    for (uint32_t i = 0; i < root_count; i++)
        reach(read_root(i), stack, &depth);
    for (uint32_t i = 0; i < HANDLES; i++)
        reach(read_handle(i), stack, &depth);
    reach(shared_table(), stack, &depth);
    check_object(unbox(anchor.value), anchor_id);
    reach(unbox(anchor.value), stack, &depth);
    for (; depth; count++) {
        void *object = stack[--depth];
        struct model *model = &models[id_of(object)];
        CHECK(!model->weak || tenure_handle_get(model->weak) == object);
        if (model->hash)
            check_hash(object);
        for (uint32_t i = 0; model->shape != WEAK && i < edge_count(model); i++)
            reach(read_edge(object, i), stack, &depth);
        if (!depth)
            reach_through_tables(stack, &depth);
    }
    free(stack);
    return count;
}

/* After a major collection, exactly the slots with unreachable targets or keys are cleared. */
static void check_weak_slots(const struct model *holder)
{
    for (uint32_t i = 0; i < 2 * holder->length; i++) {
        uint32_t id = holder->edges[holder->shape == TABLE ? i & ~1U : i];
        if (models[id].reachable)
            CHECK(id_of(load_edge(holder->address, i)) == holder->edges[i]);
        else if (id && edge_is_value(holder->address, i))
            CHECK(tenure_load_value(edge_slot(holder->address, i)) == CLEARED);
        else
            CHECK(!load_edge(holder->address, i));
    }
}

static void *check_unreachable_are_dead(void *unused)
{
    tenure_stats stats;
    tenure_get_stats(&stats);
    for (uint32_t id = 1; id < model_count; id++) {
        struct model *model = &models[id];
        stats.external_bytes -= model->reachable ? model->external_size : 0;
        if (model->reachable && (model->shape == WEAK || model->shape == TABLE))
            check_weak_slots(model);
        if (model->reachable)
            continue;
        CHECK(model->finalized == model->has_finalizer);
        CHECK(!model->weak || !tenure_handle_get(model->weak));
        tenure_handle_free(model->weak);
        model->weak = 0;
    }
    CHECK(!stats.external_bytes);
    return unused;
}

static void *run_checker(void *reachable)
{
    tenure_thread *thread = tenure_attach("checker");
    *(size_t *)reachable = check_graph();
    tenure_detach(thread);
    return NULL;
}

static void *run_finalizers(void *count)
{
    tenure_thread *thread = tenure_attach("finalizers");
    *(size_t *)count = tenure_run_finalizers(thread);
    tenure_detach(thread);
    return NULL;
}

size_t on_another_thread(void *(*function)(void *))
{
    pthread_t thread;
    size_t result = 0;
    CHECK(!pthread_create(&thread, NULL, function, &result) && !pthread_join(thread, NULL));
    return result;
}

/* The main thread touches no object, so its stack keeps none alive. */
size_t check_round(void)
{
    on_another_thread(run_checker);
    on_another_thread(run_finalizers);
    do {
        tenure_thread *thread = tenure_attach("main");
        tenure_collect(thread, TENURE_MAJOR);
        tenure_detach(thread);
    } while (on_another_thread(run_finalizers));
    size_t reachable = on_another_thread(run_checker);
    on_another_thread(check_unreachable_are_dead);
    return reachable;
}
