#include "inspector/analysis/leaks/holders.h"

#include "support/group.h"

#include <math.h>

enum {
    // What was decided for a field can change the groups of the fields behind it.
    MAX_ROUNDS = 4,
    // A few owners explain a change only if it is one part in this many of the largest of them.
    LARGEST_SHARE = 4,
};

// Both members are by inspection: the first and the last.
struct spread {
    double owners[2], bytes[2];
};

// A field, in the objects that one holder has.
struct group {
    uint32_t field;
    struct spread spread;
};

struct evidence {
    struct spread all;
    double largest[2];            // behind the field of one object, if there are few
    double of_number, of_average; // how much change is due to each
};

struct survey {
    const struct holder_names *names;
    struct evidence *by_field;
    VECTOR(struct group) groups;
    struct map numbers;
};

uint32_t *holders_of_branches(const struct holder_table *table, const bool *is_passed_up)
{
    uint32_t *holders = memory_new(table->branches.count, sizeof *holders);
    for (size_t i = 1; i < table->branches.count; i++) {
        const struct branch *branch = &table->branches.items[i];
        holders[i] = branch->parent && is_passed_up[branch->holder] ? holders[branch->parent]
                                                                    : branch->holder;
    }
    return holders;
}

// An object that went from a timer to a stack has neither come nor gone.
static void count_in(struct survey *survey, uint32_t field, uint32_t holder, int side,
                     uint64_t owners, uint64_t bytes)
{
    holder = survey->names->list.items[holder].is_passing ? 0 : holder;
    struct group *group =
        vector_group(&survey->groups, &survey->numbers, (uint64_t)field << 32 | holder);
    group->field = field;
    group->spread.owners[side] += (double)owners;
    group->spread.bytes[side] += (double)bytes;
    survey->by_field[field].all.owners[side] += (double)owners;
    survey->by_field[field].all.bytes[side] += (double)bytes;
}

static void survey_table(struct survey *survey, const struct holder_table *table, int side,
                         const bool *is_passed_up)
{
    uint32_t *holders = holders_of_branches(table, is_passed_up);
    VECTOR_EACH(leaf, &table->leaves)
        VECTOR_EACH(field, &survey->names->list.items[leaf->class_name].fields)
            count_in(survey, *field, holders[leaf->branch], side, leaf->tally.count, 0);
    VECTOR_EACH(branch, &table->branches) {
        if (!branch->parent)
            continue;
        count_in(survey, branch->holder, holders[branch->parent], side, 0, branch->bytes_below);
        double *largest = &survey->by_field[branch->holder].largest[side];
        *largest = fmax(*largest, (double)branch->bytes_below);
    }
    free(holders);
}

static void split_change(const struct spread *spread, struct evidence *evidence)
{
    const double *owners = spread->owners;
    double average[2];
    for (int side = 0; side < 2; side++)
        average[side] = spread->bytes[side] / fmax(owners[side], 1);
    evidence->of_number += fabs(owners[1] - owners[0]) * average[owners[1] > owners[0]];
    evidence->of_average += fabs(average[1] - average[0]) * fmin(owners[0], owners[1]);
}

static bool follows_its_owners(const struct evidence *evidence)
{
    const double *owners = evidence->all.owners, *largest = evidence->largest;
    if (fmax(owners[0], owners[1]) > FEW_OWNERS)
        return evidence->of_number > evidence->of_average;
    // An average says little about a few objects, since one of them may have it all.
    double direction = (owners[1] > owners[0]) - (owners[1] < owners[0]);
    double change = direction * (evidence->all.bytes[1] - evidence->all.bytes[0]);
    return change > 0 && change >= 2 * direction * (largest[1] - largest[0]) &&
           LARGEST_SHARE * change >= fmax(largest[0], largest[1]);
}

bool *holders_choose(const struct holder_names *names, const struct holder_table *first,
                     const struct holder_table *last)
{
    size_t count = names->list.count;
    bool *is_passed_up = memory_new(count, sizeof *is_passed_up), has_changed = true;
    for (int round = 0; has_changed && round < MAX_ROUNDS; round++) {
        struct survey survey = {names, .by_field = memory_new(count, sizeof *survey.by_field)};
        survey_table(&survey, first, 0, is_passed_up);
        survey_table(&survey, last, 1, is_passed_up);
        VECTOR_EACH(group, &survey.groups)
            split_change(&group->spread, &survey.by_field[group->field]);
        has_changed = false;
        for (size_t field = 0; field < count; field++) {
            // A key that came or went is an item of its table.
            const double *bytes = survey.by_field[field].all.bytes;
            bool follows =
                follows_its_owners(&survey.by_field[field]) ||
                (names->list.items[field].is_element && (bytes[0] == 0 || bytes[1] == 0));
            has_changed |= follows != is_passed_up[field];
            is_passed_up[field] = follows;
        }
        free(survey.by_field);
        vector_free(&survey.groups);
        map_free(&survey.numbers);
    }
    return is_passed_up;
}
