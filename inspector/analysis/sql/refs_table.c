// refs: a row for each edge of the object graph.
#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/sql/tables.h"

enum {
    SOURCE,
    TARGET,
    FIELD,
    CONSERVATIVE
};

static const struct table_column COLUMNS[] = {
    [SOURCE] = {"source", COLUMN_ADDRESS, 0},
    [TARGET] = {"target", COLUMN_ADDRESS, 0},
    [FIELD] = {"field", COLUMN_TEXT, 0},
    [CONSERVATIVE] = {"conservative", COLUMN_INTEGER, 0},
    {0},
};

struct refs_cursor {
    struct table_cursor base;
    const struct inverse *inverse; // if set, `next` and `end` count in its edges
    edge_t next, end;
    node_t source;
    edge_t edge;
};

static double cost(const struct sql_table *table, int column, int operation)
{
    (void)table;
    if (column < 0)
        return 2e7;
    // Going backwards needs an index, which is made on first use.
    return operation != SQLITE_INDEX_CONSTRAINT_EQ || column >= FIELD ? 0
           : column == SOURCE                                         ? 3
                                                                      : 6;
}

static bool start(struct table_cursor *base)
{
    struct refs_cursor *cursor = (struct refs_cursor *)base;
    struct database *database = base->database;
    const struct graph *graph = database->inspection->graph;
    struct condition *source = cursor_equality(base, SOURCE);
    struct condition *condition = source ? source : cursor_equality(base, TARGET);
    cursor->inverse = NULL;
    cursor->next = cursor->source = 0;
    cursor->end = condition ? 0 : digraph_edge_count(&graph->digraph);
    node_t node = condition ? graph_node(graph, condition->number) : NO_NODE;
    if (node == NO_NODE)
        return true;
    if (!source && !(cursor->inverse = inspection_inverse(database->inspection, database->error)))
        return false;
    condition->is_claimed = true;
    cursor->source = node;
    cursor->next =
        source ? digraph_first_edge(&graph->digraph, node) : cursor->inverse->first[node];
    cursor->end =
        source ? digraph_first_edge(&graph->digraph, node + 1) : cursor->inverse->first[node + 1];
    return true;
}

static bool next(struct table_cursor *base)
{
    struct refs_cursor *cursor = (struct refs_cursor *)base;
    const struct graph *graph = base->database->inspection->graph;
    while (cursor->next < cursor->end) {
        cursor->edge = cursor->next++;
        if (cursor->inverse) {
            cursor->source = cursor->inverse->edges[cursor->edge].source;
            cursor->edge = cursor->inverse->edges[cursor->edge].edge;
        }
        while (digraph_first_edge(&graph->digraph, cursor->source + 1) <= cursor->edge)
            cursor->source++;
        base->row = cursor->edge;
        if (graph_slot(graph, cursor->edge) != SLOT_DANGLING)
            return true;
    }
    return false;
}

static struct table_cell cell(struct table_cursor *base, int column)
{
    const struct refs_cursor *cursor = (struct refs_cursor *)base;
    const struct graph *graph = base->database->inspection->graph;
    if (column == FIELD)
        return (struct table_cell){
            .text = edge_name(graph, cursor->source, cursor->edge, &base->database->scratch),
            .is_fleeting = true};
    if (column == CONSERVATIVE)
        return number_cell(edge_is_conservative(graph, cursor->source, cursor->edge));
    node_t node = column == SOURCE ? cursor->source : graph->digraph.targets[cursor->edge];
    return number_cell(numbering_address(&graph->numbering, node));
}

static const struct table_operations OPERATIONS = {
    sizeof(struct refs_cursor), cost, start, next, cell, NULL, NULL};

const struct sql_table REFS_TABLE = {"refs", COLUMNS, NEED_GRAPH, &OPERATIONS};
