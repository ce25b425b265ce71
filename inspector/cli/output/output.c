#include "inspector/cli/output/output.h"

#include "inspector/cli/output/meter.h"
#include "inspector/cli/output/standard_output.h"
#include "support/text.h"

#include <stdarg.h>
#include <unistd.h>

static struct label label_format(const char *format, ...) PRINTF_LIKE(1);
static struct label label_format(const char *format, ...)
{
    struct label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

struct label label_count(uint64_t count)
{
    if (count < 1000)
        return label_format("%" PRIu64, count);
    return label_format("%s,%03u", label_count(count / 1000).text, (unsigned)(count % 1000));
}

struct label label_size(uint64_t bytes)
{
    static const char UNITS[] = "KMGTPE";
    if (bytes < 1024)
        return label_format("%" PRIu64 " B", bytes);
    size_t unit = 0;
    double size = (double)bytes / 1024;
    for (; size >= 1023.95; unit++)
        size /= 1024;
    return label_format("%.1f %ciB", size, UNITS[unit]);
}

static struct label label_change(int64_t change, struct label (*label_of)(uint64_t))
{
    uint64_t magnitude = change < 0 ? -(uint64_t)change : (uint64_t)change;
    return label_format("%s%s", change < 0 ? "-" : change ? "+" : "", label_of(magnitude).text);
}

struct label label_count_change(int64_t change)
{
    return label_change(change, label_count);
}

struct label label_size_change(int64_t change)
{
    return label_change(change, label_size);
}

struct label label_share(uint64_t part, uint64_t whole)
{
    return label_format("%.1f%%", whole ? 100.0 * (double)part / (double)whole : 0.0);
}

struct label label_duration(uint64_t nanoseconds)
{
    double milliseconds = (double)nanoseconds / 1e6;
    return milliseconds < 1000 ? label_format("%.*f ms", milliseconds < 1 ? 3 : 1, milliseconds)
                               : label_format("%.2f s", milliseconds / 1000);
}

struct label label_counted(uint64_t count, const char *singular, const char *plural)
{
    return label_format("%s %s", label_count(count).text, count == 1 ? singular : plural);
}

struct label label_address(const struct output *output, address_t address)
{
    struct label label = label_format("%s" ADDRESS_FORMAT "%s", output_style(output, STYLE_FAINT),
                                      address, output_style(output, STYLE_PLAIN));
    struct shortcuts *shortcuts = output->shortcuts;
    if (!shortcuts || output->is_silent)
        return label;
    uint64_t *number = map_at(&shortcuts->number_by_address, address);
    if (!*number) {
        vector_push(&shortcuts->addresses, address);
        *number = shortcuts->addresses.count;
    }
    return label_format("%s $%" PRIu64, label.text, *number);
}

void shortcuts_free(struct shortcuts *shortcuts)
{
    vector_free(&shortcuts->addresses);
    map_free(&shortcuts->number_by_address);
    *shortcuts = (struct shortcuts){0};
}

const char *output_style(const struct output *output, enum style style)
{
    static const char *const ESCAPES[] = {"\033[0m",    "\033[1m",  "\033[2m",
                                          "\033[1;33m", "\033[32m", "\033[31m"};
    return output->has_colour ? ESCAPES[style] : "";
}

bool stream_wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refusal && *refusal) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

static void write_line(const struct output *output, enum style style, size_t width,
                       const char *format, va_list arguments)
{
    if (output->is_silent)
        return;
    meter_clear();
    fputs(style ? output_style(output, style) : "", output->stream);
    if (width) {
        char *text;
        if (vasprintf(&text, format, arguments) < 0)
            memory_exhausted();
        write_wrapped(output->stream, text, width);
        free(text);
    } else {
        vfprintf(output->stream, format, arguments);
    }
    fputs(style ? output_style(output, STYLE_PLAIN) : "", output->stream);
    fputc('\n', output->stream);
}

void output_line(const struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(output, STYLE_PLAIN, output->width, format, arguments);
    va_end(arguments);
}

void output_styled(const struct output *output, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(output, style, output->width, format, arguments);
    va_end(arguments);
}

void output_row(const struct output *output, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(output, style, 0, format, arguments);
    va_end(arguments);
}

void output_section(const struct output *output, const char *title)
{
    output_line(output, "%s", "");
    if (title)
        output_styled(output, STYLE_HEADING, "%s", title);
}

void output_left_out(const struct output *output, uint64_t total)
{
    if (total > output->row_limit)
        output_styled(output, STYLE_FAINT, "... and %s more (--limit 0 shows all)",
                      label_count(total - output->row_limit).text);
}

struct complaints complaints = {.speaker = "pinspect"};

void complain(const char *format, ...)
{
    char message[4096];
    int lead = snprintf(message, sizeof message, "%.1024s: ", complaints.speaker);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + lead, sizeof message - lead, format, arguments);
    va_end(arguments);
    struct arena arena = {0};
    meter_clear();
    standard_output_flush();
    fprintf(complaints.stream ? complaints.stream : stderr, "%s\n",
            text_name(&arena, message, strlen(message), 1));
    arena_free(&arena);
}

void complain_of(const struct error *error)
{
    complain("%s", error->cause);
    if (*remedy_for(error))
        complain("%s", remedy_for(error));
}
