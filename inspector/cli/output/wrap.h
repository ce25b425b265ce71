// Text on a terminal: how wide it is, and where its lines break.
#ifndef INSPECTOR_CLI_OUTPUT_WRAP_H
#define INSPECTOR_CLI_OUTPUT_WRAP_H

#include <stdio.h>
#include <sys/ioctl.h>

// The size of stdout's terminal, or a usual one.
struct winsize terminal_size(void);

// How many columns of a terminal the text takes, colour aside.
size_t text_width(const char *text, size_t length);

// Breaks lines between words, so that they fit in `width` columns unless one word is longer. What
// is carried over lines up with the text after a line's indentation and its number or dash.
void write_wrapped(FILE *stream, const char *text, size_t width);

#endif
