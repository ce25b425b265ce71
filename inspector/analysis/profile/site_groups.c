#include "inspector/analysis/profile/site_groups.h"

#include "support/group.h"
#include "support/sort.h"

static struct caller_chain chain_of(const struct call_stack *stack)
{
    struct caller_chain chain = {0};
    const char *callee = call_stack_method(stack);
    for (size_t i = stack->method_index + 1; i < stack->frame_count && chain.count < CHAIN_LENGTH;
         i++) {
        // Overloads and recursion would fill the chain with one name.
        if (stack->frames[i].is_the_programs && strcmp(stack->frames[i].name, callee) != 0)
            callee = chain.callers[chain.count++] = stack->frames[i].name;
    }
    return chain;
}

static uint64_t hash_more(uint64_t hash, const char *text)
{
    const uint64_t both[] = {hash, hash_text(text)};
    return hash_bytes(both, sizeof both);
}

COMPARATOR(compare_chains, struct caller_chain, DESCENDING(bytes))

COMPARATOR(compare_groups, struct site_group,
           DESCENDING(bytes) || BY_TEXT(class_name) || BY_TEXT(method))

site_group_list site_groups_of(const struct allocation_profile *profile)
{
    site_group_list groups = {0};
    struct map group_numbers = {0}, chain_numbers = {0};
    VECTOR_EACH(site, &profile->sites) {
        const char *method = call_stack_method(site->stack);
        uint64_t key = hash_more(hash_more(site->stack->while_compiling, site->class_name), method);
        struct source_place source = call_stack_source(site->stack);
        key += source_place_hash(&source);
        struct site_group *group = vector_group(&groups, &group_numbers, key);
        group->class_name = site->class_name;
        group->method = method;
        group->source = source;
        group->while_compiling = site->stack->while_compiling;
        group->objects += site->objects;
        group->bytes += site->bytes;

        struct caller_chain chain = chain_of(site->stack);
        for (size_t i = 0; i < chain.count; i++)
            key = hash_more(key, chain.callers[i]);
        struct caller_chain *sum = vector_group(&group->chains, &chain_numbers, key);
        chain.bytes = sum->bytes + site->bytes;
        *sum = chain;
    }
    map_free(&group_numbers);
    map_free(&chain_numbers);
    VECTOR_EACH(group, &groups)
        vector_sort(&group->chains, compare_chains);
    vector_sort(&groups, compare_groups);
    return groups;
}

void site_groups_free(site_group_list *groups)
{
    VECTOR_EACH(group, groups)
        vector_free(&group->chains);
    vector_free(groups);
}
