#include "inspector/analysis/findings/budget.h"

#include "inspector/analysis/findings/diagnosis.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char SPACES[] = " \t\r\n";

static const struct {
    const char *name;
    enum measure measure;
} MEASURES[] = {
    {"count", MEASURE_COUNT},
    {"bytes", MEASURE_BYTES},
    {"live", MEASURE_LIVE},
    {"held", MEASURE_HELD},
    {"retained", MEASURE_RETAINED},
    {"pinned", MEASURE_PINNED},
    {"cards", MEASURE_CARDS},
    {"dirty_cards", MEASURE_CARDS},
    {"resident", MEASURE_RESIDENT},
    {"managed", MEASURE_MANAGED},
    {"native", MEASURE_NATIVE},
    {"files", MEASURE_FILES},
    {"findings", MEASURE_FINDINGS},
    {"threads", MEASURE_THREADS},
    {"descriptors", MEASURE_DESCRIPTORS},
};

// Longer symbols come before their prefixes.
static const struct {
    const char *symbol;
    unsigned comparison;
} COMPARISONS[] = {
    {"<=", IS_LESS | IS_EQUAL},
    {">=", IS_GREATER | IS_EQUAL},
    {"==", IS_EQUAL},
    {"!=", IS_LESS | IS_GREATER},
    {"<", IS_LESS},
    {">", IS_GREATER},
    {"=", IS_EQUAL},
};

const char *measure_name(size_t index)
{
    return index < COUNT_OF(MEASURES) ? MEASURES[index].name : NULL;
}

bool measure_needs_class(size_t index)
{
    return MEASURES[index].measure < MEASURE_CARDS;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, SPACES);
}

const char *parse_quantity(const char *text, int64_t *quantity)
{
    static const char SUFFIXES[] = "KMG";
    const char *digits = text + (*text == '-' || *text == '+');
    size_t length = strspn(digits, "0123456789.");
    char *end;
    long double value = strtold(text, &end);
    if (!length || end != digits + length)
        return NULL;
    const char *unit = skip_spaces(end);
    const char *suffix = *unit ? strchr(SUFFIXES, toupper((unsigned char)*unit)) : NULL;
    if (suffix) {
        value *= UINT64_C(1) << (10 * (suffix - SUFFIXES + 1));
        unit++;
        unit += strncasecmp(unit, "iB", 2) == 0 ? 2 : toupper((unsigned char)*unit) == 'B';
    }
    // Without a suffix, "1.000" may well mean a thousand.
    if (value >= 0x1p63L || value <= -0x1p63L || (!suffix && memchr(digits, '.', length)))
        return NULL;
    *quantity = (int64_t)value;
    return suffix ? unit : end;
}

static bool is_word(const char *word, const char *text, size_t length)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

// Each of these moves `*at` past what it read, or leaves it at the error.

static bool parse_measure(const char **at, struct budget *budget, struct error *error)
{
    size_t length = strcspn(*at, " \t\r\n(<>=!");
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++) {
        if (is_word(MEASURES[i].name, *at, length)) {
            budget->measure = MEASURES[i].measure;
            *at = skip_spaces(*at + length);
            return true;
        }
    }
    return error_usage(
        error, "expected count, bytes, live, held, retained, pinned, cards, resident, managed, "
               "native, files, findings, threads or descriptors");
}

static kind_set kinds_named(const char *name, size_t length)
{
    kind_set kinds = 0;
    for (enum finding_kind kind = 0; kind < FINDING_BUSY; kind++)
        if (is_word(finding_kind_name(kind), name, length))
            kinds |= (kind_set)1 << kind;
    return kinds;
}

static bool refuse_kind(struct error *error)
{
    text_buffer names = {0};
    for (enum finding_kind kind = 0; kind < FINDING_BUSY; kind++) {
        const char *name = finding_kind_name(kind);
        if (kinds_named(name, strlen(name)) >> kind == 1)
            text_format(&names, "%s%s", names.count ? ", " : "", name);
    }
    error_usage(error, "expected a kind of finding: %s", names.items);
    vector_free(&names);
    return false;
}

// Names with commas between them. None, or a star, stands for all.
static bool parse_kinds(const char **at, const char *end, struct budget *budget,
                        struct error *error)
{
    if (*at == end || is_word("*", *at, end - *at)) {
        budget->kinds = ~(kind_set)0;
        return true;
    }
    for (;; *at = skip_spaces(*at + 1)) {
        size_t length = strcspn(*at, " \t\r\n,)");
        kind_set kinds = kinds_named(*at, length);
        if (!kinds)
            return refuse_kind(error);
        budget->kinds |= kinds;
        *at = skip_spaces(*at + length);
        if (**at != ',')
            return *at >= end || error_usage(error, "expected ',' or ')'");
    }
}

static bool parse_pattern(const char **at, struct budget *budget, struct error *error)
{
    bool is_optional = budget->measure >= MEASURE_CARDS;
    const char *start = *at, *end = *at;
    if (**at == '(') {
        // Class names may hold any character, but what follows them holds no parenthesis.
        start = skip_spaces(*at + 1);
        const char *close = strrchr(start, ')');
        *at = close ? start : start + strlen(start);
        if (!close)
            return error_usage(error, "expected ')'");
        for (end = close; end > start && strchr(SPACES, end[-1]);)
            end--;
        if (end == start && !is_optional)
            return error_usage(error, "expected a class name or a pattern");
        if (end > start && budget->measure > MEASURE_FINDINGS)
            return error_usage(error, "this measure is of the whole process, and takes no class");
        const char *second = strpbrk(start, "&|");
        if (second && memchr(start, ')', second - start)) {
            *at = second;
            return error_usage(error, "give each budget as an argument of its own");
        }
        *at = skip_spaces(close + 1);
    } else if (!is_optional) {
        return error_usage(error, "expected '('");
    }
    bool has_class = end > start && measure_takes_class(budget->measure);
    budget->pattern =
        has_class ? memory_format("%.*s", (int)(end - start), start) : memory_format("*");
    if (budget->measure != MEASURE_FINDINGS || parse_kinds(&start, end, budget, error))
        return true;
    *at = start;
    return false;
}

static bool parse_limit(const char **at, struct budget *budget, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(COMPARISONS) && !budget->comparison; i++) {
        size_t length = strlen(COMPARISONS[i].symbol);
        if (strncmp(*at, COMPARISONS[i].symbol, length) == 0) {
            budget->comparison = COMPARISONS[i].comparison;
            *at = skip_spaces(*at + length);
        }
    }
    if (!budget->comparison)
        return error_usage(error, "expected <, <=, ==, !=, >= or >");
    const char *end = parse_quantity(*at, &budget->limit);
    if (!end)
        return error_usage(error, "expected a number below 2^63, such as 1000, 64K or 1.5G");
    *at = skip_spaces(end);
    return !**at || error_usage(error, "expected K, M, G or the end of the budget");
}

bool budget_parse(const char *expression, struct budget *budget, size_t *column,
                  struct error *error)
{
    *budget = (struct budget){0};
    *column = 0;
    if (strnlen(expression, MAX_EXPRESSION_LENGTH + 1) > MAX_EXPRESSION_LENGTH)
        return error_usage(error, "a budget may be %d bytes long at most", MAX_EXPRESSION_LENGTH);
    const char *at = skip_spaces(expression);
    if (parse_measure(&at, budget, error) && parse_pattern(&at, budget, error) &&
        parse_limit(&at, budget, error))
        return true;
    *column = at - expression;
    free(budget->pattern);
    budget->pattern = NULL;
    return false;
}

bool budget_allows(const struct budget *budget, int64_t value)
{
    return budget->comparison & (value < budget->limit   ? IS_LESS
                                 : value > budget->limit ? IS_GREATER
                                                         : IS_EQUAL);
}

bool budget_is_decided(const struct budget *budget, int64_t least)
{
    bool verdict = budget_allows(budget, least);
    return verdict == budget_allows(budget, INT64_MAX) &&
           (least >= budget->limit || verdict == budget_allows(budget, budget->limit));
}
