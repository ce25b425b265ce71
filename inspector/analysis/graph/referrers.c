#include "inspector/analysis/graph/referrers.h"

#include "inspector/analysis/graph/survivors.h"
#include "support/parallel.h"

struct tree {
    struct referrer_search search;
    referrer_list referrers;
    VECTOR(node_t) trail; // from the object asked about to the one being followed
    uint64_t repeats;
};

static struct referrer classify(const struct tree *tree, struct incoming incoming, bool is_repeat)
{
    const struct referrer_search *search = &tree->search;
    struct referrer referrer = {incoming.source, incoming.edge,
                                .is_reachable = node_is_among(search->survivors, incoming.source)};
    if (is_repeat) {
        VECTOR_EACH(ancestor, &tree->trail)
            referrer.is_cycle |= *ancestor == incoming.source;
        referrer.is_repeated = !referrer.is_cycle;
    } else if (tree->trail.count == search->most_depth) {
        const edge_t *first = &search->inverse->first[incoming.source];
        referrer.is_cut = first[1] > first[0];
    }
    return referrer;
}

static void add(struct tree *tree, struct referrer referrer)
{
    const struct referrer_search *search = &tree->search;
    const edge_t *first = &search->inverse->first[referrer.node];
    size_t index = tree->referrers.count, shown = 0;
    vector_push(&tree->referrers, referrer);
    vector_push(&tree->trail, referrer.node);
    bool goes_on = referrer_is_followed(&referrer) && !progress_is_cancelled();
    for (edge_t i = first[0]; goes_on && i < first[1]; i++) {
        struct incoming incoming = search->inverse->edges[i];
        if (graph_slot(search->graph, incoming.edge) == SLOT_DANGLING)
            continue;
        bool is_repeat = shortest_paths_edge(search->towards, incoming.source) != incoming.edge;
        if (shown == search->most_of_each ||
            (index && (tree->referrers.count > search->most_in_all ||
                       (is_repeat && tree->repeats >= search->most_repeats)))) {
            referrer.left_out++;
            continue;
        }
        shown++;
        tree->repeats += is_repeat;
        add(tree, classify(tree, incoming, is_repeat));
    }
    tree->trail.count--;
    referrer.end = tree->referrers.count;
    tree->referrers.items[index] = referrer;
}

referrer_list referrers_find(struct referrer_search search)
{
    struct tree tree = {.search = search};
    node_t node = search.towards->order[0];
    progress_begin("listing referrers", 0);
    add(&tree,
        (struct referrer){node, NO_EDGE, .is_reachable = node_is_among(search.survivors, node)});
    progress_end();
    vector_free(&tree.trail);
    return tree.referrers;
}
