// The program's text, and errors that point into it.
#include "target-runtime/examples/lisp/lisp.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *program_path;
static char *program;
static const char *next = "";
static size_t line = 1, expression_line = 1;
static int depth;

void fail(const char *message, void *culprit)
{
    fflush(stdout);
    fprintf(stderr, "%s:%zu: %s%s", program_path, expression_line, message, culprit ? " " : "");
    if (culprit)
        print_value(culprit, stderr);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void descend(void)
{
    if (++depth > MAX_DEPTH)
        fail("expressions or calls are nested too deeply", NULL);
}

void ascend(void)
{
    depth--;
}

int exchange_depth(int new_depth)
{
    int before = depth;
    depth = new_depth;
    return before;
}

void open_program(const char *path)
{
    program_path = path;
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    ssize_t length = file ? getdelim(&program, &capacity, '\0', file) : -1;
    if (!file || ferror(file))
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    if (length <= 0)
        return;
    if (!program[length - 1])
        fail("the file has a zero byte; save it as UTF-8 text", NULL);
    next = program + byte_order_mark_length(program, (size_t)length);
}

static void skip_space(void)
{
    while (*next == ';' || isspace((unsigned char)*next)) {
        line += *next == '\n';
        next += *next == ';' ? strcspn(next, "\n") : 1;
    }
}

static void *read_value(void);

static void *read_list(void)
{
    struct pair *first = NULL, *last = NULL;
    for (skip_space(); *next != ')'; skip_space()) {
        struct pair *pair = cons(read_value(), NULL);
        if (last)
            store(&last->cdr, pair);
        else
            first = pair;
        last = pair;
    }
    next++;
    return first;
}

static void *read_text(void)
{
    const char *start = next;
    next += strcspn(next, "\"\n");
    if (*next != '"')
        fail("a text is not closed on its line", NULL);
    return new_text(thread, start, (size_t)(next++ - start));
}

static void *read_word(void)
{
    const char *start = next;
    next += strcspn(next, "()'\"; \t\r\n\f\v");
    char *end;
    errno = 0;
    int64_t value = strtoll(start, &end, 10);
    if (end != next)
        return intern(start, (size_t)(next - start));
    if (errno)
        fail("an integer does not fit in 63 bits", NULL);
    return new_integer(value);
}

static void *read_compound(char opener)
{
    if (opener == '(')
        return read_list();
    if (opener == '"')
        return read_text();
    void *quoted = cons(read_value(), NULL);
    return cons(intern("quote", strlen("quote")), quoted);
}

static void *read_value(void)
{
    skip_space();
    if (!*next)
        fail("the file ends inside an expression", NULL);
    if (*next == ')')
        fail("a ')' closes nothing", NULL);
    if (!strchr("(\"'", *next))
        return read_word();
    descend();
    void *value = read_compound(*next++);
    ascend();
    return value;
}

bool read_expression(void **expression)
{
    skip_space();
    expression_line = line;
    if (!*next)
        return false;
    *expression = read_value();
    return true;
}
