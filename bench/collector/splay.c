/*
 * A splay tree of constant size whose nodes carry large payloads, with the parameters of the
 * Octane benchmark. Nearly all that is allocated survives the nursery and dies later.
 */
#include "bench/collector/workloads.h"

enum {
    SPLAY_NODES = 8000,
    SPLAY_CHANGES = 200000,
    PAYLOAD_DEPTH = 5,
    PAYLOAD_NUMBERS_SIZE = 40,
    PAYLOAD_TEXT_SIZE = 44,
    KEYS = 1 << 30,
};

static struct tree *make_payload(struct worker *worker, int depth, int64_t key)
{
    void *left;
    void *right;
    if (depth) {
        left = make_payload(worker, depth - 1, key);
        right = make_payload(worker, depth - 1, key);
    } else {
        left = NEW_BYTES(worker->thread, PAYLOAD_NUMBERS_SIZE);
        memset(ELEMENTS(left), 1, PAYLOAD_NUMBERS_SIZE);
        right = NEW_BYTES(worker->thread, PAYLOAD_TEXT_SIZE);
        memset(ELEMENTS(right), (uint8_t)key, PAYLOAD_TEXT_SIZE);
    }
    struct tree *tree = NEW(worker->thread, tree);
    STORE(tree->left, left);
    STORE(tree->right, right);
    return tree;
}

static int64_t read_payload(const struct tree *tree)
{
    for (int depth = PAYLOAD_DEPTH; depth; depth--)
        tree = LOAD(tree->left);
    return *(uint8_t *)ELEMENTS(LOAD(tree->right));
}

/* Brings `key`, or else a neighbour of it, to the root. Returns the new root. */
static struct branch *splay_at(struct branch *root, int64_t key)
{
    if (key == root->key)
        return root;
    int side = key > root->key;
    struct branch *child = LOAD(root->children[side]);
    if (!child)
        return root;
    int next_side = key > child->key;
    struct branch *grandchild = key == child->key ? NULL : LOAD(child->children[next_side]);
    if (grandchild) {
        grandchild = splay_at(grandchild, key);
        if (next_side == side) {
            STORE(root->children[side], LOAD(child->children[!side]));
            STORE(child->children[!side], root);
            root = child;
        } else {
            STORE(child->children[next_side], LOAD(grandchild->children[side]));
            STORE(grandchild->children[side], child);
        }
        child = grandchild;
    }
    STORE(root->children[side], LOAD(child->children[!side]));
    STORE(child->children[!side], root);
    return child;
}

static struct branch *insert_random(struct worker *worker, struct branch *root)
{
    int64_t key;
    do {
        key = random_below(worker, KEYS);
        root = root ? splay_at(root, key) : NULL;
    } while (root && root->key == key);
    struct tree *payload = make_payload(worker, PAYLOAD_DEPTH, key);
    struct branch *branch = NEW(worker->thread, branch);
    branch->key = key;
    STORE(branch->payload, payload);
    if (root) {
        int side = key > root->key;
        STORE(branch->children[!side], root);
        STORE(branch->children[side], LOAD(root->children[side]));
        STORE(root->children[side], NULL);
    }
    return branch;
}

/* Removes the greatest key below the root's, or else the root. Returns the new root. */
static struct branch *remove_neighbour(struct branch *root, int64_t *sum)
{
    struct branch *lesser = LOAD(root->children[0]);
    struct branch *removed = lesser ? splay_at(lesser, root->key) : root;
    *sum += read_payload(LOAD(removed->payload));
    if (!lesser)
        return LOAD(root->children[1]);
    STORE(root->children[0], LOAD(removed->children[0]));
    return root;
}

int64_t splay(struct worker *worker)
{
    struct branch *root = NULL;
    int64_t sum = 0;
    for (int i = 0; i < SPLAY_NODES + SPLAY_CHANGES; i++) {
        root = insert_random(worker, root);
        if (i >= SPLAY_NODES)
            root = remove_neighbour(root, &sum);
        if (i % 4 == 0)
            tick(worker);
    }
    return sum;
}
