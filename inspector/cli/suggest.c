#include "inspector/cli/suggest.h"

#include "support/sort.h"
#include "support/text.h"

#include <ctype.h>

enum {
    MAX_SUGGESTIONS = 3,
    MAX_COMPARED = 128,
    FAR = 1000
};

struct candidate {
    size_t distance;
    const char *name;
};

// Edits needed, case aside, where swapping two neighbours is one.
static size_t edit_distance(const char *a, const char *b, size_t most)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows >= MAX_COMPARED || columns >= MAX_COMPARED || rows > columns + most ||
        columns > rows + most)
        return FAR;
    uint8_t costs[MAX_COMPARED][MAX_COMPARED];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t cost = i + j;
            if (i && j) {
                bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                cost = min_u64(costs[i - 1][j - 1] + differs,
                               1 + min_u64(costs[i - 1][j], costs[i][j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost = min_u64(cost, costs[i - 2][j - 2] + 1);
            costs[i][j] = cost;
        }
    }
    return costs[rows][columns] <= most ? costs[rows][columns] : FAR;
}

// People leave out the namespace, and stop typing early.
static size_t distance_to(const char *typed, const char *name)
{
    size_t most = min_u64(1 + strlen(typed) / 5, 3);
    const char *dot = memrchr(name, '.', strcspn(name, "<"));
    size_t distance = edit_distance(typed, name, most);
    if (dot)
        distance = min_u64(distance, edit_distance(typed, dot + 1, most));
    return distance == FAR && strlen(typed) > 1 && strcasestr(name, typed) ? most + 1 : distance;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    int order = compare_u64(left->distance, right->distance);
    if (!order)
        order = compare_u64(strlen(left->name), strlen(right->name));
    return order ? order : strcmp(left->name, right->name);
}

char *suggest(const char *typed, const char *const *names, size_t count)
{
    VECTOR(struct candidate) candidates = {0};
    for (size_t i = 0; i < count; i++) {
        size_t distance = distance_to(typed, names[i]);
        if (distance < FAR)
            vector_push(&candidates, (struct candidate){distance, names[i]});
    }
    vector_sort(&candidates, compare_candidates);
    text_buffer text = {0};
    size_t shown = min_u64(candidates.count, MAX_SUGGESTIONS);
    for (size_t i = 0; i < shown; i++)
        text_format(&text, "%s%s",
                    !i              ? ""
                    : i + 1 < shown ? ", "
                                    : " or ",
                    candidates.items[i].name);
    vector_free(&candidates);
    return text.items;
}
