// A core's note has only the start of the command line. The rest is on the main thread's stack,
// which begins with the number of arguments, their addresses and a null.
#include "inspector/access/core/core.h"

#include <limits.h>

enum {
    WORD = sizeof(uint64_t),
    MOST_SEARCHED = 8 << 20, // the kernel allows less for the arguments and environment together
};

// Joins `count` strings with spaces.
static void join_arguments(struct bytes strings, uint64_t count, char line[PATH_MAX])
{
    size_t length = 0;
    for (; length < min_u64(strings.size, PATH_MAX - 1); length++) {
        if (!strings.data[length] && !--count)
            break;
        line[length] = strings.data[length] ? (char)strings.data[length] : ' ';
    }
    line[length] = '\0';
}

const char *core_complete_command_line(struct core *core, const char *start)
{
    address_t top = align_down(core->layout.program_name, WORD);
    const struct core_segment *segment = core_segment_at(core, top);
    size_t known = strlen(start);
    while (known && start[known - 1] == ' ')
        known--;
    if (!segment || !known)
        return start;
    address_t bottom = top - align_down(min_u64(top - segment->range.start, MOST_SEARCHED), WORD);
    struct bytes stack = bytes_slice(core_bytes_at(core, bottom), 0, top - bottom);
    for (size_t words = stack.size / WORD, i = excess(words, 2); i-- > 0;) {
        const uint8_t *at = stack.data + i * WORD;
        uint64_t count = load_u64(at), first = load_u64(at + WORD) - bottom;
        if (!count || count >= words - i - 1 || load_u64(at + (count + 1) * WORD) ||
            first <= i * WORD || first >= stack.size)
            continue;
        char line[PATH_MAX];
        join_arguments(core_bytes_at(core, bottom + first), count, line);
        if (strncmp(line, start, known) == 0)
            return arena_format(&core->target.arena, "%s", line);
    }
    return start;
}
