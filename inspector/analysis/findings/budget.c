#include "inspector/analysis/findings/budget.h"

#include "support/address.h"
#include "support/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char SPACES[] = " \t\r\n";

static const struct {
    const char *name;
    enum measure measure;
} MEASURES[] = {
    {"count", MEASURE_COUNT},     {"bytes", MEASURE_BYTES},       {"live", MEASURE_LIVE},
    {"held", MEASURE_HELD},       {"retained", MEASURE_RETAINED}, {"pinned", MEASURE_PINNED},
    {"cards", MEASURE_CARDS},     {"dirty_cards", MEASURE_CARDS}, {"resident", MEASURE_RESIDENT},
    {"managed", MEASURE_MANAGED}, {"native", MEASURE_NATIVE},     {"files", MEASURE_FILES},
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

// Each of these moves `*at` past what it read, or leaves it at the error.

static bool parse_measure(const char **at, struct budget *budget, struct error *error)
{
    size_t length = strcspn(*at, " \t\r\n(<>=!");
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++) {
        if (strlen(MEASURES[i].name) == length && strncasecmp(*at, MEASURES[i].name, length) == 0) {
            budget->measure = MEASURES[i].measure;
            *at = skip_spaces(*at + length);
            return true;
        }
    }
    return error_usage(
        error, "expected count, bytes, live, held, retained, pinned, cards, resident, managed, "
               "native or files");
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
        if (end > start && measure_is_of_memory(budget->measure))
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
    budget->pattern =
        end == start ? memory_format("*") : memory_format("%.*s", (int)(end - start), start);
    return true;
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
