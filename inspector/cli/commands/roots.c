#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

// Roots of one kind and name.
struct root_group {
    const struct resolved_root *largest;
    struct tally tally;
};

static void emit_roots(const struct call *call, const resolved_root_list *roots)
{
    emit_array(call->json, "roots");
    for (size_t i = 0; i < call_rows(call, roots->count); i++) {
        emit_object(call->json, NULL);
        emit_root_members(call->json, &roots->items[i]);
        emit_boolean(call->json, "pins", roots->items[i].pins);
        emit_object_members(call->json, &roots->items[i].object);
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}

static int compare_groups(const void *a, const void *b)
{
    const struct root_group *left = a, *right = b;
    int order = compare_u64(right->tally.bytes, left->tally.bytes);
    return order ? order : (left->largest > right->largest) - (left->largest < right->largest);
}

static void print_kind(const struct call *call, const resolved_root_list *roots,
                       enum root_kind kind)
{
    VECTOR(struct root_group) groups = {0};
    struct name_set names = {0};
    uint64_t count = 0;
    VECTOR_EACH(root, roots) {
        if (root->kind != kind)
            continue;
        count++;
        size_t index = name_set_add(&names, root->name);
        if (index >= groups.count)
            vector_push(&groups, (struct root_group){.largest = root});
        struct root_group *group = &groups.items[index];
        tally_add(&group->tally, (struct tally){1, root->object.size});
        if (root->object.size > group->largest->object.size)
            group->largest = root;
    }
    name_set_free(&names);
    if (!count)
        return;
    vector_sort(&groups, compare_groups);
    output_section(call->output, NULL);
    output_styled(call->output, STYLE_HEADING, "%s: %s", root_kind_name(kind),
                  label_counted(count, "root", "roots").text);
    struct table table = table_begin(call->output, ">Slots\tLargest object\tName");
    for (size_t i = 0; i < call_rows(call, groups.count); i++) {
        const struct resolved_root *largest = groups.items[i].largest;
        table_row(
            &table, "%s\t%s\t%s %s", largest->name, label_count(groups.items[i].tally.count).text,
            label_address(call->output, largest->object.address).text, largest->object.type->name);
    }
    table_end(&table, groups.count);
    vector_free(&groups);
}

static bool run_roots(struct call *call)
{
    if (!call_inspect_roots(call, PARTS_FOR_GRAPH))
        return false;
    resolved_root_list roots = roots_resolve(call->inspection->heap_bytes);
    if (call->json) {
        emit_roots(call, &roots);
    } else {
        output_line(call->output, "%s; `retained` says which keep the most alive.",
                    label_counted(roots.count, "root", "roots").text);
        for (int kind = 0; kind < ROOT_KIND_COUNT; kind++)
            print_kind(call, &roots, kind);
    }
    vector_free(&roots);
    return true;
}

const struct command ROOTS_COMMAND = {
    .name = "roots",
    .summary = "what holds objects from outside the heap",
    .example = "roots --limit 0",
    .run = run_roots,
};
