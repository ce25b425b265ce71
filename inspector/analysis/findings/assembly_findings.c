// Assemblies that are loaded again and again. The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/limit_findings.h"

#include "support/group.h"

#include <ctype.h>

enum {
    LEAST_COPIES = 20,
    LEAST_GENERATED = 100,
    RANDOM_NAME_LENGTH = 8, // as Path.GetRandomFileName gives them to a CodeDomProvider
};

static const char DIGITS[] = "0123456789";

// A hash of a name without its serial numbers and its random words, which are those with a digit
// before their end. It is 0 if nothing else is left.
static uint64_t hash_stem(const char *name)
{
    if (strlen(name) == RANDOM_NAME_LENGTH &&
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789") == RANDOM_NAME_LENGTH)
        return 0;
    uint64_t hash = 0;
    for (size_t length; *name; name += length + (name[length] != '\0')) {
        for (length = 0; isalnum((unsigned char)name[length]);)
            length++;
        size_t letters = min_u64(strcspn(name, DIGITS), length);
        bool is_hexadecimal = strspn(name, "0123456789abcdef") >= length && length >= 4;
        if (letters && !is_hexadecimal && strspn(name + letters, DIGITS) == length - letters)
            hash = 31 * hash + hash_bytes(name, letters);
    }
    return hash;
}

// 0 if it is in no group. A program's files have names of their own, but a compiler's are random.
static uint64_t group_key(const struct assembly *assembly, bool is_generated)
{
    // Each culture has a satellite assembly of the same name.
    if (!assembly->name || text_matches("*.resources", assembly->name))
        return 0;
    if (!is_generated)
        return hash_text(assembly->name) + assembly->is_dynamic;
    uint64_t stem = hash_stem(assembly->name);
    return assembly->path && (stem || assembly->is_framework) ? 0 : stem + 1;
}

static uint64_t count_in_group(const struct heap *heap, const struct assembly_group *group)
{
    uint64_t count = 0, key = group_key(group->example, group->is_generated);
    VECTOR_EACH(domain, &heap->domains)
        for (uint32_t i = 0; domain->id == group->domain->id && i < domain->assembly_count; i++)
            count += group_key(&domain->assemblies[i], group->is_generated) == key;
    return count;
}

// A program may need many generated assemblies, and then their number stays the same.
static void add_group(struct diagnosis *diagnosis, struct assembly_group *group)
{
    const struct heap *earlier = diagnosis->earlier.heap;
    bool has_two_looks = earlier && !(earlier->lacks & PART_DOMAINS);
    group->growth = has_two_looks ? (int64_t)(group->count - count_in_group(earlier, group)) : 0;
    (has_two_looks && group->is_generated && group->growth <= 0 ? diagnosis_note : diagnosis_add)(
        diagnosis, FINDING_ASSEMBLIES, group, sizeof *group);
}

static int compare_groups(const void *a, const void *b)
{
    const struct assembly_group *left = a, *right = b;
    int order = compare_u64(right->count, left->count);
    return order ? order : compare_u64((uintptr_t)left->example, (uintptr_t)right->example);
}

// `reported` has the names that are in a finding already.
static void examine_domain(struct diagnosis *diagnosis, const struct app_domain *domain,
                           bool is_generated, struct map *reported)
{
    VECTOR(struct assembly_group) groups = {0};
    struct map numbers = {0};
    for (uint32_t i = 0; i < domain->assembly_count; i++) {
        const struct assembly *assembly = &domain->assemblies[i];
        uint64_t key = group_key(assembly, is_generated);
        if (!key || map_find(reported, group_key(assembly, false)))
            continue;
        struct assembly_group *group = vector_group(&groups, &numbers, key);
        *group = (struct assembly_group){group->count + 1, assembly, domain,
                                         .is_generated = is_generated};
    }
    vector_sort(&groups, compare_groups);
    VECTOR_EACH(group, &groups) {
        if (group->count < (is_generated ? LEAST_GENERATED : LEAST_COPIES))
            break;
        map_add(reported, group_key(group->example, false));
        add_group(diagnosis, group);
    }
    vector_free(&groups);
    map_free(&numbers);
}

bool examine_assemblies(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    VECTOR_EACH(domain, &diagnosis->inspection->heap->domains) {
        struct map reported = {0};
        examine_domain(diagnosis, domain, false, &reported);
        examine_domain(diagnosis, domain, true, &reported);
        map_free(&reported);
    }
    return true;
}
