/* A persistent hash trie, as in Clojure: each change copies the path from the root. */
#include "bench/collector/language.h"

enum {
    TRIE_KEYS = 200000,
    TRIE_CHANGES = 1000000,
    TRIE_VERSIONS = 16, /* old roots that are kept */
    CHANGES_PER_VERSION = 1000,
    LEVEL_BITS = 5,
};

/*
 * A node is an array of values: a bitmap of the branches that it has, a bitmap of those that are
 * leaves, and then the branches. A leaf is a pair of a key and its value.
 */
enum {
    PRESENT,
    LEAVES,
    BRANCHES
};

/* No two keys have the same hash. */
static uint32_t branch_bit(int64_t key, int shift)
{
    uint32_t hash = (uint32_t)key * 0x9e3779b1;
    return UINT32_C(1) << ((hash ^ hash >> 15) >> shift) % (1 << LEVEL_BITS);
}

static size_t count_bits(uint32_t bits)
{
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static int64_t key_of(value leaf)
{
    return to_integer(((const struct pair *)leaf)->first);
}

static value with_branch(struct worker *worker, value node, uint32_t bit, value branch, bool leaf)
{
    static const value empty[] = {1, 1};
    const value *from = node ? ELEMENTS((void *)node) : empty;
    uint32_t present = (uint32_t)to_integer(from[PRESENT]);
    uint32_t leaves = (uint32_t)to_integer(from[LEAVES]);
    size_t before = count_bits(present & (bit - 1));
    size_t count = count_bits(present | bit);
    void *copy = NEW_VALUES(worker->thread, BRANCHES + count);
    value *to = ELEMENTS(copy);
    to[PRESENT] = from_integer(present | bit);
    to[LEAVES] = from_integer(leaf ? leaves | bit : leaves & ~bit);
    COPY_VALUES(to + BRANCHES, from + BRANCHES, before);
    STORE_VALUE(to[BRANCHES + before], branch);
    COPY_VALUES(to + BRANCHES + before + 1, from + BRANCHES + before + !!(present & bit),
                count - before - 1);
    return (value)copy;
}

/* 0 if the node has no such branch. */
static value branch_at(value node, uint32_t bit, bool *is_leaf)
{
    const value *slots = ELEMENTS((void *)node);
    uint32_t present = (uint32_t)to_integer(slots[PRESENT]);
    *is_leaf = to_integer(slots[LEAVES]) & bit;
    return present & bit ? slots[BRANCHES + count_bits(present & (bit - 1))] : 0;
}

static value with_leaf(struct worker *worker, value node, value leaf, int shift)
{
    uint32_t bit = branch_bit(key_of(leaf), shift);
    bool is_leaf = false;
    value branch = node ? branch_at(node, bit, &is_leaf) : 0;
    if (!branch || (is_leaf && key_of(branch) == key_of(leaf)))
        return with_branch(worker, node, bit, leaf, true);
    if (is_leaf)
        branch = with_leaf(worker, 0, branch, shift + LEVEL_BITS);
    branch = with_leaf(worker, branch, leaf, shift + LEVEL_BITS);
    return with_branch(worker, node, bit, branch, false);
}

static int64_t look_up(value node, int64_t key)
{
    bool is_leaf = false;
    for (int shift = 0; node && !is_leaf; shift += LEVEL_BITS)
        node = branch_at(node, branch_bit(key, shift), &is_leaf);
    return node && key_of(node) == key ? to_integer(((const struct pair *)node)->rest) : 0;
}

int64_t hash_trie(struct worker *worker)
{
    value *versions = ELEMENTS(NEW_VALUES(worker->thread, TRIE_VERSIONS));
    value root = 0;
    int64_t sum = 0;
    for (int i = 0; i < TRIE_CHANGES; i++) {
        struct pair *leaf = NEW(worker->thread, pair);
        leaf->first = from_integer(random_below(worker, TRIE_KEYS));
        leaf->rest = from_integer(i);
        root = with_leaf(worker, root, (value)leaf, 0);
        if (i % CHANGES_PER_VERSION == 0) {
            value *oldest = &versions[i / CHANGES_PER_VERSION % TRIE_VERSIONS];
            sum += look_up(*oldest, random_below(worker, TRIE_KEYS));
            STORE_VALUE(*oldest, root);
        }
        sum += look_up(root, random_below(worker, TRIE_KEYS));
        if (i % 16 == 0)
            tick(worker);
    }
    return sum;
}
