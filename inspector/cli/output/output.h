// Where an answer goes, and the small pieces that text for people is made of.
#ifndef INSPECTOR_CLI_OUTPUT_OUTPUT_H
#define INSPECTOR_CLI_OUTPUT_OUTPUT_H

#include "inspector/cli/output/remedies.h"
#include "inspector/cli/output/wrap.h"
#include "support/map.h"
#include "support/vector.h"

#include <stdio.h>

// The shell's short names for the addresses that it has printed: $1 is addresses[0].
struct shortcuts {
    address_list addresses;
    struct map number_by_address;
};

void shortcuts_free(struct shortcuts *shortcuts);

struct output {
    FILE *stream;
    bool has_colour;
    bool is_silent;              // the answer is JSON, so text is dropped
    uint64_t row_limit;          // of each table or list
    struct shortcuts *shortcuts; // NULL outside the shell
    size_t width;                // at which prose is wrapped; 0 unless it goes to a terminal
    bool shows_all_frames;       // those of the runtime too
};

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_CULPRIT,
    STYLE_GOOD,
    STYLE_BAD
};

// Returned by value, so that `.text` can be passed straight to printf.
struct label {
    char text[80];
};

struct label label_count(uint64_t count);                // "1,234,567"
struct label label_size(uint64_t bytes);                 // "1.2 MiB"
struct label label_count_change(int64_t change);         // "+1,234"
struct label label_size_change(int64_t change);          // "-1.2 MiB"
struct label label_share(uint64_t part, uint64_t whole); // "12.5%"
struct label label_duration(uint64_t nanoseconds);       // "12.5 ms"
// "1 object", "2 objects".
struct label label_counted(uint64_t count, const char *singular, const char *plural);
// In the shell, this gives the address a shortcut and shows it.
struct label label_address(const struct output *output, address_t address);

// The escape that switches to a style, or "" without colour.
const char *output_style(const struct output *output, enum style style);
// Whether `stream` is a terminal whose user has not asked for no colour.
bool stream_wants_colour(FILE *stream);

// A line of prose.
void output_line(const struct output *output, const char *format, ...) PRINTF_LIKE(2);
void output_styled(const struct output *output, enum style style, const char *format, ...)
    PRINTF_LIKE(3);
// A line that is never wrapped, since it is part of a table or may be pasted.
void output_row(const struct output *output, enum style style, const char *format, ...)
    PRINTF_LIKE(3);
// A blank line, and the title unless it is NULL.
void output_section(const struct output *output, const char *title);
// Says how many of `total` were left out after the first row_limit, if any were.
void output_left_out(const struct output *output, uint64_t total);

// The shell changes these while a line runs.
extern struct complaints {
    const char *speaker; // "pinspect"
    FILE *stream;        // NULL for stderr
} complaints;

// Writes "pinspect: ..." to stderr, with whatever could steer a terminal spelled out.
void complain(const char *format, ...) PRINTF_LIKE(1);
void complain_of(const struct error *error);

#endif
