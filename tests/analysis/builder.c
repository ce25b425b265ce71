// Builds whatever graph its input describes, and at "done" prints the nodes' addresses and waits.
//   node CLASS LENGTH   an array of references, numbered from 0
//   link FROM SLOT TO
//   root NAME NODE
//   list COUNT | array COUNT   a long list or a long array, in a root of that name
//   collect             a full collection
#include "tenure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NODES = 1 << 17
};

static tenure_thread *thread;
static void *nodes[MAX_NODES], *roots[MAX_NODES];
static size_t node_count, root_count;

static const char *next_word(void)
{
    const char *word = strtok(NULL, " \n");
    return word ? word : "";
}

static size_t next_number(void)
{
    return strtoul(next_word(), NULL, 10);
}

static const tenure_class *array_class(const char *name)
{
    return tenure_define_class(
        &(tenure_class_spec){.name = name, .element_type = TENURE_REFERENCE});
}

static void **new_root(const char *name)
{
    tenure_add_root(name, &roots[root_count]);
    return &roots[root_count++];
}

static void build_list(size_t count)
{
    tenure_field next = {"next", TENURE_REFERENCE, sizeof(tenure_object)};
    const tenure_class *link_class =
        tenure_define_class(&(tenure_class_spec){.name = "Link",
                                                 .size = next.offset + sizeof(tenure_ref),
                                                 .fields = &next,
                                                 .field_count = 1});
    void **head = new_root("list");
    *head = tenure_alloc_array(thread, array_class("Tail"), 0);
    while (count--) {
        char *link = tenure_alloc(thread, link_class);
        tenure_store(link + next.offset, *head);
        *head = link;
    }
}

static void build_array(size_t count)
{
    const tenure_class *item_class = array_class("Item");
    void **array = new_root("array");
    *array = tenure_alloc_array(thread, array_class("Item[]"), count);
    while (count--) {
        void *item = tenure_alloc_array(thread, item_class, 0);
        tenure_store(tenure_slot(*array, count), item);
    }
}

static void obey(const char *verb)
{
    if (strcmp(verb, "node") == 0) {
        const tenure_class *klass = array_class(next_word());
        nodes[node_count++] = tenure_alloc_array(thread, klass, next_number());
    } else if (strcmp(verb, "link") == 0) {
        void *from = nodes[next_number()];
        void *slot = tenure_slot(from, next_number());
        tenure_store(slot, nodes[next_number()]);
    } else if (strcmp(verb, "root") == 0) {
        void **root = new_root(next_word());
        *root = nodes[next_number()];
    } else if (strcmp(verb, "list") == 0) {
        build_list(next_number());
    } else if (strcmp(verb, "array") == 0) {
        build_array(next_number());
    } else if (strcmp(verb, "collect") == 0) {
        tenure_collect(thread, TENURE_MAJOR);
    }
}

int main(void)
{
    if (!tenure_init(NULL) || !(thread = tenure_attach("main")) ||
        !tenure_add_range("nodes", nodes, sizeof nodes, TENURE_PRECISE))
        return EXIT_FAILURE;
    for (char line[512]; fgets(line, sizeof line, stdin) && strcmp(line, "done\n") != 0;)
        obey(strtok(line, " \n"));
    // With no thread attached no stack holds anything, so the roots are just those asked for.
    tenure_remove_root(nodes);
    tenure_detach(thread);
    for (size_t i = 0; i < node_count; i++)
        printf("%p ", nodes[i]);
    printf("\n");
    fflush(stdout);
    getchar();
    return EXIT_SUCCESS;
}
