#include "inspector/analysis/dotnet/values/library_text.h"

#include <time.h>
#include <unistr.h>

#define SECONDS_BEFORE_1970 INT64_C(62135596800)
#define LAST_TICK INT64_C(3155378975999999999) // of the year 9999

enum {
    TICK_DIGITS = 7,
    DATE_KIND_SHIFT = 62,
    DATE_KIND_UTC = 1,
    MAX_OFFSET_MINUTES = 14 * 60,
    DECIMAL_SCALE_SHIFT = 16,
    MAX_DECIMAL_SCALE = 28,
};

static bool read_integers(struct values *values, struct value owner, const char *const *names,
                          size_t count, int64_t *numbers)
{
    for (size_t i = 0; i < count; i++)
        if (!value_integer(values, value_field(values, owner, names[i]), &numbers[i]))
            return false;
    return true;
}

// A 96-bit integer, a sign, and how many of its digits follow the point.
static bool spell_decimal(struct values *values, struct value value, text_buffer *text)
{
    static const char *const NAMES[] = {"flags", "hi", "mid", "lo"};
    int64_t parts[COUNT_OF(NAMES)];
    if (!read_integers(values, value, NAMES, COUNT_OF(NAMES), parts))
        return false;
    unsigned scale = ((uint32_t)parts[0] & INT32_MAX) >> DECIMAL_SCALE_SHIFT;
    if (scale > MAX_DECIMAL_SCALE || (uint16_t)parts[0])
        return false;
    __uint128_t number = 0;
    for (size_t i = 1; i < COUNT_OF(parts); i++)
        number = number << 32 | (uint32_t)parts[i];
    if (number && (int32_t)parts[0] < 0)
        text_format(text, "-");
    char digits[40], *first = digits + sizeof digits;
    for (unsigned count = 0; number || count <= scale; count++, number /= 10) {
        if (count && count == scale)
            *--first = '.';
        *--first = (char)('0' + number % 10);
    }
    text_append(text, first, digits + sizeof digits - first);
    return true;
}

static bool append_date(text_buffer *text, int64_t ticks)
{
    struct tm date;
    time_t seconds = ticks / TICKS_PER_SECOND - SECONDS_BEFORE_1970;
    if (ticks < 0 || ticks > LAST_TICK || !gmtime_r(&seconds, &date))
        return false;
    text_format(text, "%04d-%02d-%02dT%02d:%02d:%02d", date.tm_year + 1900, date.tm_mon + 1,
                date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
    int64_t fraction = ticks % TICKS_PER_SECOND;
    int digits = TICK_DIGITS;
    for (; fraction && fraction % 10 == 0; digits--)
        fraction /= 10;
    if (fraction)
        text_format(text, ".%0*" PRId64, digits, fraction);
    return true;
}

static int64_t ticks_of(uint64_t date)
{
    return (int64_t)(date & ((UINT64_C(1) << DATE_KIND_SHIFT) - 1));
}

// A local time has no offset here, since the target's time zone is not in the value.
static bool spell_date_time(uint64_t date, text_buffer *text)
{
    if (!append_date(text, ticks_of(date)))
        return false;
    text_format(text, "%s", date >> DATE_KIND_SHIFT == DATE_KIND_UTC ? "Z" : "");
    return true;
}

static bool spell_date_time_offset(uint64_t utc, int64_t minutes, text_buffer *text)
{
    if (minutes < -MAX_OFFSET_MINUTES || minutes > MAX_OFFSET_MINUTES ||
        !append_date(text, ticks_of(utc) + minutes * 60 * TICKS_PER_SECOND))
        return false;
    int size = abs((int)minutes);
    text_format(text, "%c%02d:%02d", minutes < 0 ? '-' : '+', size / 60, size % 60);
    return true;
}

static void spell_time_span(int64_t ticks, text_buffer *text)
{
    uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks;
    uint64_t seconds = size / TICKS_PER_SECOND, hours = seconds / 3600;
    text_format(text, "%s", ticks < 0 ? "-" : "");
    if (hours >= 24)
        text_format(text, "%" PRIu64 ".", hours / 24);
    text_format(text, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64, hours % 24, seconds / 60 % 60,
                seconds % 60);
    if (size % TICKS_PER_SECOND)
        text_format(text, ".%0*" PRIu64, TICK_DIGITS, size % TICKS_PER_SECOND);
}

static bool spell_guid(struct values *values, struct value value, text_buffer *text)
{
    static const char *const NAMES[] = {"_a", "_b", "_c", "_d", "_e", "_f",
                                        "_g", "_h", "_i", "_j", "_k"};
    int64_t parts[COUNT_OF(NAMES)];
    if (!read_integers(values, value, NAMES, COUNT_OF(NAMES), parts))
        return false;
    text_format(text, "%08x-%04x-%04x-", (uint32_t)parts[0], (uint16_t)parts[1],
                (uint16_t)parts[2]);
    for (size_t i = 3; i < COUNT_OF(parts); i++)
        text_format(text, "%s%02x", i == 5 ? "-" : "", (uint8_t)parts[i]);
    return true;
}

static bool spell_version(struct values *values, struct value value, text_buffer *text)
{
    static const char *const NAMES[] = {"_Major", "_Minor", "_Build", "_Revision"};
    int64_t parts[COUNT_OF(NAMES)];
    if (!read_integers(values, value, NAMES, COUNT_OF(NAMES), parts) || parts[0] < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i] >= 0; i++)
        text_format(text, "%s%" PRId64, i ? "." : "", parts[i]);
    return true;
}

bool spell_library_value(struct values *values, struct value value, const struct known_class *known,
                         text_buffer *text)
{
    int64_t number;
    if (!value_integer(values, value_field(values, value, known->main), &number))
        return false;
    switch (known->kind) {
    case KNOWN_DECIMAL:
        return spell_decimal(values, value, text);
    case KNOWN_DATE_TIME:
        return spell_date_time(number, text);
    case KNOWN_DATE_TIME_OFFSET:
        return spell_date_time_offset(
            number, value_field_integer(values, value, known->value, INT64_MAX), text);
    case KNOWN_TIME_SPAN:
        spell_time_span(number, text);
        return true;
    case KNOWN_GUID:
        return spell_guid(values, value, text);
    case KNOWN_VERSION:
        return spell_version(values, value, text);
    default:
        return false;
    }
}

static uint32_t rotate_left(uint32_t bits, unsigned count)
{
    return bits << count | bits >> (32 - count);
}

// The Marvin hash, with the seed that Mono 6 always uses.
static uint32_t marvin_hash(const uint16_t *units, size_t count)
{
    uint32_t low = 12874512, high = 0;
    // The text is followed by 0x80, and by one round that adds nothing.
    for (size_t at = 0; at <= count + 2; at += 2) {
        for (size_t i = at; i < at + 2 && i <= count; i++)
            low += (uint32_t)(i < count ? units[i] : 0x80) << 16 * (i - at);
        high ^= low;
        low = rotate_left(low, 20) + high;
        high = rotate_left(high, 9) ^ low;
        low = rotate_left(low, 27) + high;
        high = rotate_left(high, 19);
    }
    return low ^ high;
}

static void guess_for_string(const char *text, size_t length, address_list *hashes)
{
    size_t count = 0;
    uint16_t *units = u8_to_u16((const uint8_t *)text, length, NULL, &count);
    vector_push(hashes, marvin_hash(units, count));
    // As older releases have it.
    uint32_t halves[2] = {5381, 5381};
    for (size_t i = 0; i < count && units[i]; i++)
        halves[i % 2] = halves[i % 2] * 33 ^ units[i];
    vector_push(hashes, halves[0] + halves[1] * UINT32_C(1566083941));
    free(units);
}

static void guess_for_guid(const char *text, address_list *hashes)
{
    char *end;
    uint64_t parts[5];
    for (size_t i = 0; i < COUNT_OF(parts); i++, text = end + 1) {
        parts[i] = strtoull(text, &end, 16);
        if (*end != (i + 1 < COUNT_OF(parts) ? '-' : '\0'))
            return;
    }
    uint64_t bytes = __builtin_bswap64(parts[3] << 48 | parts[4]);
    vector_push(hashes, parts[0] ^ (parts[2] << 16 | parts[1]) ^ bytes ^ bytes >> 32);
    // As older releases have it.
    vector_push(hashes, parts[0] ^ (parts[1] << 16 | parts[2]) ^
                            (parts[4] >> 40 << 24 | (parts[4] & 0xff)));
}

void guess_hash_codes(const char *text, size_t length, address_list *hashes)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end > text && !*end) {
        vector_push(hashes, number);
        vector_push(hashes, number ^ number >> 32);
    }
    guess_for_string(text, length, hashes);
    guess_for_guid(text, hashes);
}

struct chunk {
    struct value characters;
    uint64_t count;
};

typedef VECTOR(struct chunk) chunk_list;

// The builder is the last chunk, and each must end where the one after it starts. Those that start
// within the first `most` characters are listed, the last first.
static bool list_chunks(struct values *values, struct value chunk, const struct known_class *known,
                        uint64_t most, chunk_list *chunks, int64_t *length)
{
    struct map seen = {0};
    int64_t end = -1;
    while (end != 0 && chunk.form == FORM_OBJECT && map_add(&seen, chunk.object.address)) {
        int64_t start = value_field_integer(values, chunk, known->head, -1);
        int64_t count = value_field_integer(values, chunk, known->count, -1);
        if ((uint64_t)start > INT32_MAX || (uint64_t)count > INT32_MAX ||
            (end >= 0 && start + count != end))
            break;
        if (end < 0)
            *length = start + count;
        if ((uint64_t)start < most && count)
            vector_push(chunks, (struct chunk){value_field(values, chunk, known->main),
                                               min_u64(count, most - start)});
        end = start;
        chunk = value_field(values, chunk, known->next);
    }
    map_free(&seen);
    return end == 0;
}

bool spell_string_builder(struct values *values, struct value builder,
                          const struct known_class *known, uint64_t most, text_buffer *text,
                          bool *is_cut)
{
    chunk_list chunks = {0};
    int64_t length = 0;
    bool is_sound = list_chunks(values, builder, known, most, &chunks, &length);
    // Joined first, because a pair of surrogates may lie in two chunks.
    text_buffer units = {0};
    struct map seen = {0};
    for (size_t i = chunks.count; is_sound && i-- > 0;) {
        const struct chunk *chunk = &chunks.items[i];
        const uint8_t *bytes = value_element_bytes(values, chunk->characters, 0, chunk->count);
        is_sound = bytes && chunk->characters.object.type->layout.element_size == 2 &&
                   map_add(&seen, chunk->characters.object.address);
        if (is_sound)
            text_append(&units, (const char *)bytes, 2 * chunk->count);
    }
    if (is_sound)
        text_append_units(text, text_string(&units), units.count / 2, 2);
    *is_cut = (uint64_t)length > most;
    map_free(&seen);
    vector_free(&units);
    vector_free(&chunks);
    return is_sound;
}
