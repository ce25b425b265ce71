#include "target-runtime/src/options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "target-runtime/src/control_group.h"

#define MIN_NURSERY_SIZE (64 * KIB)
#define MAX_NURSERY_SIZE (4 * GIB)
#define MAX_NURSERY_ROOM (960 * MIB)
#define MIN_OLD_SIZE (512 * KIB)
#define DEFAULT_HEAP_SIZE (64 * GIB)
#define MAX_COMPRESSED_HEAP_SIZE (31 * GIB)
#define MAX_HEAP_SIZE (4096 * GIB)
#define DEFAULT_PAUSE_GOAL_US 10000
#define MAX_PAUSE_GOAL_US 60000000
#define DEFAULT_TENURING_AGE 2
#define DEFAULT_RECORD_CAPACITY 4096
#define MAX_RECORD_CAPACITY (16 * MIB)
#define KNOWN_FLAGS (2 * TENURE_NO_QUARANTINE - 1)

static const struct flag_option {
    const char *name;
    uint64_t set;
    uint64_t clear;
} flag_options[] = {
    {"concurrent", 0, TENURE_NO_CONCURRENT},
    {"no-concurrent", TENURE_NO_CONCURRENT, 0},
    {"evacuation", 0, TENURE_NO_EVACUATION},
    {"no-evacuation", TENURE_NO_EVACUATION, 0},
    {"no-quarantine", TENURE_NO_QUARANTINE, 0},
    {"no-write-watch", TENURE_NO_WRITE_WATCH, 0},
    {"promotions", TENURE_RECORD_PROMOTIONS, 0},
    {"sites", TENURE_RECORD_SITES, 0},
    {"verify", TENURE_VERIFY, 0},
};

bool tenure_copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    if (!from)
        return true;
    memcpy(to, from, min_size(to_size, from_size));
    for (size_t i = to_size; i < from_size; i++)
        if (((const char *)from)[i])
            return tenure_fail("the program sets a member that needs a newer libtenure");
    return true;
}

/* A positive number, with an optional K, M or G. */
static bool parse_number(const char *text, size_t *number)
{
    static const char suffixes[] = "KMG";
    char *end;
    errno = 0;
    *number = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || errno || !*number)
        return false;
    if (!*end)
        return true;
    const char *suffix = strchr(suffixes, toupper((unsigned char)*end));
    return suffix && !end[1] &&
           !__builtin_mul_overflow(*number, KIB << 10 * (suffix - suffixes), number);
}

static size_t *number_option(struct settings *settings, const char *name)
{
    tenure_options *options = &settings->options;
    if (strcmp(name, "nursery") == 0)
        return &options->nursery_size;
    if (strcmp(name, "max-heap") == 0)
        return &options->max_heap_size;
    if (strcmp(name, "tenuring-age") == 0)
        return &options->tenuring_age;
    if (strcmp(name, "pause-goal-us") == 0)
        return &options->pause_goal_us;
    if (strcmp(name, "pause-threads") == 0)
        return &options->pause_threads;
    if (strcmp(name, "record-capacity") == 0)
        return &options->record_capacity;
    return NULL;
}

static bool apply_word(struct settings *settings, char *value)
{
    const char *name = strsep(&value, "=");
    for (size_t i = 0; i < sizeof flag_options / sizeof *flag_options; i++) {
        const struct flag_option *option = &flag_options[i];
        if (strcmp(name, option->name) == 0) {
            settings->options.flags = (settings->options.flags & ~option->clear) | option->set;
            return !value || tenure_fail("TENURE_OPTIONS: %s takes no value", name);
        }
    }
    size_t *number = number_option(settings, name);
    if (strcmp(name, "trace") == 0) {
        if (settings->traced_count == MAX_TRACE_OPTIONS)
            return tenure_fail("TENURE_OPTIONS: at most %d objects can be traced",
                               MAX_TRACE_OPTIONS);
        settings->options.flags |= TENURE_RECORD_TRACE;
        number = &settings->traced[settings->traced_count++];
    }
    if (!number)
        return tenure_fail("TENURE_OPTIONS: unknown option '%s'; tenure(3) lists them", name);
    return (value && parse_number(value, number)) ||
           tenure_fail("TENURE_OPTIONS: write %s=NUMBER, above 0, with K, M or G if wanted", name);
}

static bool apply_environment(struct settings *settings)
{
    static const char separators[] = ", \t\r\n";
    const char *text = secure_getenv("TENURE_OPTIONS");
    if (!text)
        return true;
    char *copy = strdup(text);
    if (!copy)
        return tenure_fail("no memory to read TENURE_OPTIONS");
    bool applied = true;
    char *rest;
    for (char *word = strtok_r(copy, separators, &rest); word && applied;
         word = strtok_r(NULL, separators, &rest))
        applied = apply_word(settings, word);
    free(copy);
    return applied;
}

static bool settle(const char *name, size_t *value, size_t fallback, size_t least, size_t most)
{
    if (!*value)
        *value = fallback;
    return (*value >= least && *value <= most) ||
           tenure_fail("the %s is %zu, but must be from %zu to %zu", name, *value, least, most);
}

/* Knowing the system's limit lets the collector pace itself; the rest is the host's and ours. */
static void lower_limit(struct settings *settings, size_t system_limit, const char *source)
{
    tenure_options *options = &settings->options;
    size_t least = max_size(options->nursery_size, MIN_NURSERY_SIZE) + MIN_OLD_SIZE;
    size_t size = max_size(system_limit / 3 * 2, least);
    if (size < options->max_heap_size) {
        options->max_heap_size = size;
        settings->limit_source = source;
    }
}

static void choose_heap_size(struct settings *settings, size_t most)
{
    struct rlimit limit;
    settings->options.max_heap_size = min_size(DEFAULT_HEAP_SIZE, most);
    settings->limit_source = "the default";
    if (!getrlimit(RLIMIT_DATA, &limit))
        lower_limit(settings, limit.rlim_cur, "two thirds of RLIMIT_DATA (ulimit -d)");
    lower_limit(settings, tenure_control_group.memory, "two thirds of the control group's limit");
}

static bool settle_sizes(struct settings *settings)
{
    tenure_options *options = &settings->options;
    size_t most = options->flags & TENURE_COMPRESSED ? MAX_COMPRESSED_HEAP_SIZE : MAX_HEAP_SIZE;
    settings->limit_source = "max_heap_size or max-heap";
    if (!options->max_heap_size)
        choose_heap_size(settings, most);
    if (!options->nursery_size)
        settings->nursery_room = min_size(MAX_NURSERY_ROOM, options->max_heap_size / 8 * 5);
    if (!settle("heap's limit", &options->max_heap_size, 0, MIN_NURSERY_SIZE + MIN_OLD_SIZE,
                most) ||
        !settle("nursery's size", &options->nursery_size,
                min_size(DEFAULT_NURSERY_SIZE, min_size(options->max_heap_size / 8,
                                                        options->max_heap_size - MIN_OLD_SIZE)),
                MIN_NURSERY_SIZE,
                min_size(MAX_NURSERY_SIZE, options->max_heap_size - MIN_OLD_SIZE)))
        return false;
    options->nursery_size = round_up(options->nursery_size, MIN_PAGE_SIZE);
    return true;
}

bool tenure_resolve_settings(struct settings *settings, int reference_bits)
{
    tenure_options *options = &settings->options;
    if (options->flags & ~(uint64_t)KNOWN_FLAGS)
        return tenure_fail("the program sets a flag that needs a newer libtenure");
    bool needs_32 = reference_bits == 32 || &tenure_fixed_32;
    bool needs_64 = reference_bits == 64 || &tenure_fixed_64;
    if (needs_32 && needs_64)
        return tenure_fail("some files of the program define TENURE_REFERENCE_BITS as 32, and "
                           "others as 64");
    if (needs_64 && options->flags & TENURE_COMPRESSED)
        return tenure_fail("TENURE_COMPRESSED conflicts with TENURE_REFERENCE_BITS=64");
    if (needs_32)
        options->flags |= TENURE_COMPRESSED;
    tenure_read_control_group();
    return apply_environment(settings) &&
           settle("pause goal", &options->pause_goal_us,
                  options->nursery_size ? 0 : DEFAULT_PAUSE_GOAL_US, 0, MAX_PAUSE_GOAL_US) &&
           settle_sizes(settings) &&
           settle("tenuring age", &options->tenuring_age, DEFAULT_TENURING_AGE, 1,
                  TENURE_MAX_AGE) &&
           settle("number of pause threads", &options->pause_threads, 0, 0, MAX_WORKERS) &&
           settle("record capacity", &options->record_capacity, DEFAULT_RECORD_CAPACITY, 1,
                  MAX_RECORD_CAPACITY);
}
