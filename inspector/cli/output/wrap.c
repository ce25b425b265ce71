#include "inspector/cli/output/wrap.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

struct winsize terminal_size(void)
{
    struct winsize size;
    bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col;
    return is_known ? size : (struct winsize){.ws_row = 24, .ws_col = 80};
}

size_t text_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t at = 0, step; at < length; at += step) {
        wchar_t character = (unsigned char)text[at];
        step = character < 0x80 ? 1 : mbrtowc(&character, text + at, length - at, &(mbstate_t){0});
        if (step > length - at) {
            step = 1;
            width += (text[at] & 0xc0) != 0x80;
        } else if (character == '\033') {
            step = strcspn(text + at, "m") + 1;
        } else {
            width += wcwidth(character) < 0 ? 1 : wcwidth(character);
        }
    }
    return width;
}

static size_t margin_of(const char *line)
{
    size_t indent = strspn(line, " "), digits = strspn(line + indent, "0123456789");
    size_t mark = digits && line[indent + digits] == '.' ? digits + 1 : line[indent] == '-';
    size_t gap = mark ? strspn(line + indent + mark, " ") : 0;
    return gap ? indent + mark + gap : indent;
}

void write_wrapped(FILE *stream, const char *text, size_t width)
{
    size_t margin = margin_of(text), column = 0;
    while (*text) {
        size_t gap = strspn(text, " "), length = strcspn(text + gap, " \n");
        size_t word = text_width(text + gap, length);
        if (length && column > margin && column + gap + word > width) {
            fprintf(stream, "\n%*s", (int)margin, "");
            column = margin;
            text += gap;
            gap = 0;
        }
        column += gap + word;
        bool ends_line = text[gap + length] == '\n';
        text += fwrite(text, 1, gap + length + ends_line, stream);
        if (ferror(stream))
            return;
        if (ends_line) {
            margin = margin_of(text);
            column = 0;
        }
    }
}
