/* A compiler: parses files into trees, rewrites each twice, and keeps the latest results. */
#include "bench/collector/language.h"

enum {
    PARSED_NODES = 5000000,
    FEWEST_NODES = 256,
    FILE_DOUBLINGS = 8,
    FILES_KEPT = 64,
    MOST_CHILDREN = 4,
    KINDS = 16,
    LONGEST_TOKEN = 12,
    PASSES = 2,
    NODES_PER_TICK = 256,
};

static struct syntax *new_syntax(struct worker *worker, int32_t kind, void *text,
                                 struct syntax *const *children, int32_t count)
{
    void *array = count > 0 ? NEW_REFERENCES(worker->thread, (size_t)count) : NULL;
    for (int32_t i = 0; i < count; i++)
        STORE(((reference *)ELEMENTS(array))[i], children[i]);
    struct syntax *node = NEW(worker->thread, syntax);
    node->kind = kind;
    node->child_count = count;
    STORE(node->text, text);
    STORE(node->children, array);
    return node;
}

static struct syntax *child_of(const struct syntax *node, int32_t index)
{
    return LOAD(((reference *)ELEMENTS(LOAD(node->children)))[index]);
}

/* Children first, as recursive descent returns them. Every node has a token's text. */
static struct syntax *parse(struct worker *worker, uint32_t nodes)
{
    uint32_t length = 1 + random_below(worker, LONGEST_TOKEN);
    void *text = NEW_BYTES(worker->thread, length);
    *(uint8_t *)ELEMENTS(text) = (uint8_t)length;
    if (nodes / NODES_PER_TICK == 1)
        tick(worker);
    struct syntax *children[MOST_CHILDREN];
    int32_t count = 0;
    for (uint32_t left = nodes - 1, share; left; left -= share) {
        share = count == MOST_CHILDREN - 1 ? left : 1 + random_below(worker, left);
        children[count++] = parse(worker, share);
    }
    return new_syntax(worker, (int32_t)random_below(worker, KINDS), text, children, count);
}

/* Changes the nodes of one kind, and shares each subtree that has none. */
static struct syntax *rewrite(struct worker *worker, struct syntax *node, int32_t kind,
                              int64_t *sum)
{
    if (++sum[1] % NODES_PER_TICK == 0)
        tick(worker);
    sum[0] += node->kind + *(uint8_t *)ELEMENTS(LOAD(node->text));
    struct syntax *children[MOST_CHILDREN];
    bool changed = node->kind == kind;
    int32_t count = node->child_count;
    for (int32_t i = 0; i < count; i++) {
        children[i] = rewrite(worker, child_of(node, i), kind, sum);
        changed |= children[i] != child_of(node, i);
    }
    if (!changed)
        return node;
    return new_syntax(worker, node->kind + (node->kind == kind), LOAD(node->text), children, count);
}

int64_t compiler(struct worker *worker)
{
    reference *files = ELEMENTS(NEW_REFERENCES(worker->thread, FILES_KEPT));
    int64_t sum[2] = {0}; /* a checksum, and the nodes visited */
    for (uint32_t done = 0, nodes, i = 0; done < PARSED_NODES; done += nodes, i++) {
        nodes = (uint32_t)FEWEST_NODES << random_below(worker, FILE_DOUBLINGS);
        nodes += random_below(worker, nodes);
        struct syntax *tree = parse(worker, nodes);
        for (int32_t pass = 0; pass < PASSES; pass++)
            tree = rewrite(worker, tree, pass, sum);
        STORE(files[i % FILES_KEPT], tree);
    }
    return sum[0];
}
