#include "inspector/analysis/leaks/interval.h"

#include "support/sort.h"
#include "support/text.h"

static bool is_assembly(const char *word)
{
    return text_matches("*.exe", word) || text_matches("*.dll", word);
}

char *program_name(const char *command_line)
{
    char *words = memory_format("%s", command_line), *rest = words;
    const char *name = basename(strsep(&rest, " "));
    for (const char *word; (word = strsep(&rest, " ")) && !is_assembly(name);)
        if (is_assembly(word))
            name = basename(word);
    char *copy = memory_format("%s", name);
    free(words);
    return copy;
}

static bool are_different_programs(const struct heap *before, const struct heap *after)
{
    const char *first = before->provenance.command_line, *second = after->provenance.command_line;
    if (strcmp(before->runtime_name, after->runtime_name) != 0)
        return true;
    // A core has only the start of the line.
    if (!first || !second || strncmp(first, second, min_u64(strlen(first), strlen(second))) == 0)
        return false;
    char *earlier = program_name(first), *later = program_name(second);
    bool differ = strcmp(earlier, later) != 0;
    free(earlier);
    free(later);
    return differ;
}

// A container gives each run the same process ID, but its nursery is still somewhere else.
static bool are_different_runs(const struct heap *before, const struct heap *after)
{
    const struct provenance *first = &before->provenance, *second = &after->provenance;
    return before->nursery.range.start != after->nursery.range.start ||
           before->landmark != after->landmark ||
           (first->pid && second->pid && first->pid != second->pid);
}

// The time of a core is lost when it is copied, and an older snapshot has whole seconds.
static int compare_collections(const struct heap *before, const struct heap *after)
{
    VECTOR_EACH(earlier, &before->counters)
        VECTOR_EACH(later, &after->counters)
            if (text_matches("*_collections", earlier->name) &&
                strcmp(earlier->name, later->name) == 0 && earlier->value != later->value)
                return compare_u64(earlier->value, later->value);
    return 0;
}

struct interval interval_between(const struct heap *before, const struct heap *after)
{
    const struct provenance *start = &before->provenance, *end = &after->provenance;
    struct interval interval = {.has_time = start->time && end->time};
    if (interval.has_time)
        interval.milliseconds =
            (int64_t)((end->time - start->time) * 1000 + end->milliseconds - start->milliseconds);
    int order = compare_collections(before, after);
    if (are_different_programs(before, after))
        interval.mismatch = MISMATCH_PROGRAM;
    else if (are_different_runs(before, after))
        interval.mismatch = MISMATCH_RUN;
    else if (order ? order > 0 : interval.milliseconds < 0)
        interval.mismatch = MISMATCH_ORDER;
    else if (interval.milliseconds < 0)
        interval.has_time = false;
    return interval;
}

bool interval_require(const struct heap *earlier, const struct heap *later, struct error *error)
{
    enum mismatch mismatch = interval_between(earlier, later).mismatch;
    if (!mismatch)
        return true;
    if (mismatch == MISMATCH_ORDER)
        return error_usage(error, "the baseline is later than the target; swap the two");
    return error_usage(error,
                       "the baseline is of another %s, so a difference would not be growth; take "
                       "a snapshot of this process, and compare with that later",
                       mismatch == MISMATCH_RUN ? "run" : "program");
}
