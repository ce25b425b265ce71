#include "inspector/analysis/graph/shared_nodes.h"

#include "inspector/analysis/graph/numbering.h"
#include "support/parallel.h"

enum {
    MAX_SLICES = 4 // of the edges; each takes two bits for every node
};

_Static_assert(PACKED_GROUP == 64, "a word of bits is for one group of nodes");

struct counting {
    const struct digraph *graph;
    struct shared_nodes *shared;
    size_t slice_count, word_count;
    uint64_t *once, *twice; // the targets that were seen so often: by slice, then by word
    _Atomic size_t lone_leaves, targets;
};

static inline void count_target(uint64_t *once, uint64_t *twice, size_t target)
{
    uint64_t bit = UINT64_C(1) << (target % 64), seen = once[target / 64];
    once[target / 64] = seen | bit;
    twice[target / 64] |= seen & bit;
}

static void count_slice(void *context, unsigned worker, size_t slice)
{
    (void)worker;
    const struct counting *counting = context;
    const node_t *targets = counting->graph->targets;
    uint64_t *once = counting->once + slice * counting->word_count;
    uint64_t *twice = counting->twice + slice * counting->word_count;
    size_t edges = digraph_edge_count(counting->graph), pieces = piece_count(edges);
    size_t end = pieces * (slice + 1) / counting->slice_count;
    for (size_t piece = pieces * slice / counting->slice_count;
         piece < end && !progress_is_cancelled(); piece++) {
        struct range range = piece_range(piece, edges);
        size_t apart = range_size(range) / STRANDS;
        for (size_t edge = range.start; edge < range.start + apart; edge++)
#pragma GCC unroll 4
            for (size_t strand = 0; strand < STRANDS; strand++)
                count_target(once, twice, targets[edge + strand * apart]);
        for (size_t edge = range.start + STRANDS * apart; edge < range.end; edge++)
            count_target(once, twice, targets[edge]);
    }
}

static uint64_t nodes_with_edges(const struct digraph *graph, size_t word)
{
    struct packed_group group = graph->first_edge.groups[word];
    size_t count = min_u64(graph->node_count - 64 * word, 64);
    edge_t end = digraph_first_edge(graph, 64 * word + count);
    uint64_t bits = 0;
    if (packed_in_group(group, 0) == end)
        return 0;
    uint64_t firsts[PACKED_GROUP + 1];
    packed_unpack(group, firsts);
    firsts[count] = end;
#pragma GCC unroll 8
    for (size_t place = count; place-- > 0;)
        bits = 2 * bits + (firsts[place] < firsts[place + 1]);
    return bits;
}

static void join_piece(void *context, unsigned worker, size_t piece)
{
    (void)worker;
    struct counting *counting = context;
    struct range nodes = piece_range(piece, counting->graph->node_count);
    size_t lone_leaves = 0, targets = 0;
    for (size_t word = nodes.start / 64; 64 * word < nodes.end; word++) {
        uint64_t once = 0, twice = 0;
        for (size_t i = word; i < counting->slice_count * counting->word_count;
             i += counting->word_count) {
            twice |= counting->twice[i] | (counting->once[i] & once);
            once |= counting->once[i];
        }
        uint64_t lone = once & ~twice & ~nodes_with_edges(counting->graph, word);
        counting->shared->words[word] = (struct shared_word){twice, .lone_leaves = lone};
        lone_leaves += count_bits(lone);
        targets += count_bits(once);
    }
    counting->lone_leaves += lone_leaves;
    counting->targets += targets;
}

bool shared_nodes_find(struct shared_nodes *shared, const struct digraph *graph,
                       struct error *error)
{
    size_t words = align_up(graph->node_count, 64) / 64,
           slices = min_u64(parallel_workers(), MAX_SLICES);
    *shared = (struct shared_nodes){.words = pages_new(words, sizeof *shared->words, error)};
    uint64_t *seen =
        shared->words ? pages_new_touched(2 * slices * words, sizeof *seen, error) : NULL;
    if (!seen)
        return false;
    struct counting counting = {graph, shared, slices, words, seen, .twice = seen + slices * words};
    VECTOR_EACH(root, &graph->roots)
        counting.twice[*root / 64] |= UINT64_C(1) << (*root % 64);
    bool succeeded = parallel_for(slices, count_slice, &counting, error) &&
                     parallel_for(piece_count(graph->node_count), join_piece, &counting, error);
    free(seen);
    shared->lone_leaf_count = counting.lone_leaves;
    shared->target_count = counting.targets;
    for (size_t word = 0; word < words; word++) {
        shared->words[word].first_number = shared->numbers;
        shared->numbers += shared->words[word].shared ? 64 : 0;
    }
    return succeeded;
}

void shared_nodes_free(struct shared_nodes *shared)
{
    free(shared->words);
}
