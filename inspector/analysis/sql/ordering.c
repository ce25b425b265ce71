#include "inspector/analysis/sql/ordering.h"

#include "inspector/analysis/dotnet/values/library_text.h"

#include <ctype.h>

enum {
    MAX_DIGITS = 20,
    DAYS_BEFORE_1970 = 719468, // from 1 March of the year 0
};

static bool take(struct text_span *text, const char *any_of)
{
    bool is_there = text->at < text->end && *text->at && strchr(any_of, *text->at);
    text->at += is_there;
    return is_there;
}

// Negative if there are no digits.
static __int128_t take_number(struct text_span *text, int most_digits)
{
    __int128_t number = -1;
    for (; most_digits && text->at < text->end && isdigit((unsigned char)*text->at); most_digits--)
        number = (number < 0 ? 0 : number * 10) + (*text->at++ - '0');
    return number;
}

// "13", "13:05", "13:05:00" or "13:05:00.25". Negative if it is none of them.
static int64_t take_time(struct text_span *text)
{
    int64_t hours = (int64_t)take_number(text, 6);
    int64_t minutes = take(text, ":") ? (int64_t)take_number(text, 2) : 0;
    int64_t seconds = take(text, ":") ? (int64_t)take_number(text, 2) : 0;
    if (hours < 0 || minutes < 0 || seconds < 0)
        return -1;
    int64_t ticks = ((hours * 60 + minutes) * 60 + seconds) * TICKS_PER_SECOND, digit;
    if (take(text, "."))
        for (int64_t unit = TICKS_PER_SECOND / 10; (digit = (int64_t)take_number(text, 1)) >= 0;
             unit /= 10)
            ticks += digit * unit;
    return ticks;
}

static bool take_date(struct text_span *text, __int128_t *ticks)
{
    int64_t year = (int64_t)take_number(text, 4);
    int64_t month = take(text, "-") ? (int64_t)take_number(text, 2) : 1;
    int64_t day = take(text, "-") ? (int64_t)take_number(text, 2) : 1;
    int64_t time = take(text, "T ") ? take_time(text) : 0, offset = 0;
    bool is_west = take(text, "-");
    if (is_west || take(text, "+"))
        offset = take_time(text);
    else
        take(text, "Z");
    if (year < 1 || month < 1 || month > 12 || day < 1 || day > 31 || time < 0 || offset < 0)
        return false;
    // With years that start in March, a leap day is the last.
    year -= month <= 2;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 +
                   (153 * ((month + 9) % 12) + 2) / 5 + day - 1 - DAYS_BEFORE_1970;
    *ticks = days * 86400 * TICKS_PER_SECOND + time + (is_west ? offset : -offset);
    return true;
}

// As TimeSpan.Parse: a number alone counts days.
static bool take_span(struct text_span *text, __int128_t *ticks)
{
    bool is_negative = take(text, "-");
    struct text_span start = *text;
    __int128_t days = take_number(text, MAX_DIGITS);
    bool has_time = text->at < text->end;
    if (has_time && !take(text, ".")) {
        *text = start;
        days = 0;
    }
    if (has_time && !memchr(text->at, ':', text->end - text->at))
        return false;
    int64_t time = has_time ? take_time(text) : 0;
    *ticks = (days * 86400 * TICKS_PER_SECOND + time) * (is_negative ? -1 : 1);
    return days >= 0 && time >= 0;
}

static bool take_enumerator(const struct value_type *type, struct text_span *text, uint64_t *bits)
{
    const char *name = text->at;
    while (text->at < text->end && !strchr(" |,", *text->at))
        text->at++;
    size_t length = text->at - name;
    for (uint32_t i = 0; length && i < type->enumerator_count; i++) {
        if (strncmp(type->enumerators[i].name, name, length) == 0 &&
            !type->enumerators[i].name[length]) {
            *bits |= type->enumerators[i].value;
            return true;
        }
    }
    return false;
}

// A number, a name, or names joined as `print` or as C# does.
static bool take_enum(const struct value_type *type, struct text_span *text, __int128_t *number)
{
    bool is_negative = take(text, "-");
    *number = take_number(text, MAX_DIGITS);
    if (*number >= 0) {
        *number *= is_negative ? -1 : 1;
        return true;
    }
    uint64_t bits = 0;
    do {
        if (is_negative || !take_enumerator(type, text, &bits))
            return false;
        while (take(text, " |,"))
            continue;
    } while (text->at < text->end && type->enum_style != ENUM_PLAIN);
    *number = type->kind == VALUE_SIGNED ? (__int128_t)sign_extend(bits, 8 * type->size) : bits;
    return true;
}

bool ordering_number(struct ordering ordering, struct text_span text, __int128_t *number)
{
    return (ordering.kind == ORDER_DATE ? take_date(&text, number)
            : ordering.kind == ORDER_SPAN
                ? take_span(&text, number)
                : ordering.kind == ORDER_ENUM && take_enum(ordering.enum_type, &text, number)) &&
           text.at == text.end;
}

static size_t count_digits(struct text_span text)
{
    const char *at = text.at;
    while (at < text.end && isdigit((unsigned char)*at))
        at++;
    return at - text.at;
}

// Character by character, but a run of digits is larger than any shorter one.
static int compare_numbered(struct text_span left, struct text_span right)
{
    while (left.at < left.end && right.at < right.end) {
        size_t digits = count_digits(left), others = count_digits(right);
        size_t length = max_u64(min_u64(digits, others), 1);
        int order = digits && others && digits != others ? compare_u64(digits, others)
                                                         : memcmp(left.at, right.at, length);
        if (order)
            return order;
        left.at += length;
        right.at += length;
    }
    return compare_u64(left.end - left.at, right.end - right.at);
}

int ordering_compare(struct ordering ordering, struct text_span left, struct text_span right)
{
    if (ordering.kind == ORDER_VERSION || ordering.kind == ORDER_DIGITS)
        return compare_numbered(left, right);
    size_t left_length = left.end - left.at, right_length = right.end - right.at;
    size_t shared = min_u64(left_length, right_length);
    int order = !shared                       ? 0
                : ordering.kind == ORDER_GUID ? strncasecmp(left.at, right.at, shared)
                                              : memcmp(left.at, right.at, shared);
    order = order ? order : compare_u64(left_length, right_length);
    if (!order || ordering.kind <= ORDER_TEXT)
        return order;
    __int128_t first, second;
    bool is_first_read = ordering_number(ordering, left, &first);
    bool is_second_read = ordering_number(ordering, right, &second);
    if (is_first_read && is_second_read)
        return (first > second) - (first < second);
    return is_first_read == is_second_read ? order : is_second_read - is_first_read;
}
