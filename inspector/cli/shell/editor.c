#include "inspector/cli/shell/editor.h"

#include "inspector/cli/render/table.h"
#include "inspector/cli/shell/line.h"
#include "inspector/cli/shell/words.h"
#include "support/parallel.h"

#include <histedit.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

enum {
    HISTORY_LINES = 1000,
    CANDIDATES_LISTED = 60
};

struct editor {
    struct session *session;
    FILE *screen;
    EditLine *line;
    History *history;
    char *history_path; // NULL if there is no home for it
};

static char *make_history_path(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *path = state && state[0] == '/' ? memory_format("%s/pinspect/history", state)
                 : home && home[0]        ? memory_format("%s/.local/state/pinspect/history", home)
                                          : NULL;
    for (char *slash = path; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    return path;
}

static void list_candidates(FILE *screen, const string_list *candidates)
{
    size_t shown = min_u64(candidates->count, CANDIDATES_LISTED), widest = 0;
    struct arena arena = {0};
    const char *names[CANDIDATES_LISTED];
    for (size_t i = 0; i < shown; i++) {
        names[i] = text_name(&arena, candidates->items[i], strlen(candidates->items[i]), 1);
        widest = max_u64(widest, text_width(names[i], strlen(names[i])));
    }
    size_t columns = max_u64(1, terminal_size().ws_col / (widest + 2));
    for (size_t i = 0; i < shown; i++) {
        int padding = columns > 1 ? widest + 2 - text_width(names[i], strlen(names[i])) : 0;
        fprintf(screen, "%s%s%*s", i % columns ? "" : "\n", names[i], padding, "");
    }
    if (candidates->count > shown)
        fprintf(screen, "\n... and %s more", label_count(candidates->count - shown).text);
    fputc('\n', screen);
    arena_free(&arena);
}

// They are sorted, so the first and the last decide. Never ends inside a character.
static size_t common_length(const string_list *candidates)
{
    const char *first = candidates->items[0], *last = candidates->items[candidates->count - 1];
    size_t length = 0;
    while (first[length] && first[length] == last[length])
        length++;
    while (length && (first[length] & 0xc0) == 0x80)
        length--;
    return length;
}

// Puts what the candidates share in place of the word before the cursor.
static void replace_word(EditLine *line, const struct words *words,
                         const struct completion *completion)
{
    const string_list *candidates = &completion->candidates;
    const LineInfo *info = el_line(line);
    const char *word = info->buffer + words->open_word, *candidate = candidates->items[0];
    size_t length = common_length(candidates);
    const char quote[] = {words->open_quote, '\0'};
    text_buffer text = {0};
    text_format(&text, "%s", quote);
    words_append_quoted(&text, candidate, length, words->open_quote);
    if (candidates->count == 1 && !completion->are_expressions &&
        !strchr("/()", candidate[length - 1]))
        text_format(&text, "%s ", quote);
    el_deletestr(line, mbsnrtowcs(NULL, &word, info->cursor - word, 0, NULL));
    el_insertstr(line, text.items);
    vector_free(&text);
}

static unsigned char complete(EditLine *line, int key)
{
    (void)key;
    struct editor *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    const LineInfo *info = el_line(line);
    size_t cursor = info->cursor - info->buffer;
    struct words words = words_split(info->buffer, cursor);
    // What follows a '|' is for sh, so only the file after a '>' is completed.
    size_t redirection = words.redirection;
    if (redirection < cursor) {
        string_list_free(&words.list);
        if (info->buffer[redirection] == '|')
            return CC_ERROR;
        words = words_split(info->buffer + redirection + 1, cursor - redirection - 1);
        words.open_word += redirection + 1;
    }
    if (words.open_word == cursor)
        vector_push(&words.list, memory_format("%s", ""));
    const char *last = words.list.items[words.list.count - 1];
    struct completion completion =
        redirection < cursor ? complete_file(last) : complete_word(&words.list, editor->session);
    string_list candidates = completion.candidates;
    size_t typed = strlen(last);
    unsigned char outcome = CC_ERROR;
    if (candidates.count == 1 || (candidates.count && common_length(&candidates) > typed)) {
        replace_word(line, &words, &completion);
        outcome = CC_REFRESH;
    } else if (candidates.count) {
        list_candidates(editor->screen, &candidates);
        outcome = CC_REDISPLAY;
    }
    string_list_free(&candidates);
    string_list_free(&words.list);
    return outcome;
}

static char *prompt(EditLine *line)
{
    (void)line;
    return "(pinspect) ";
}

struct editor *editor_open(struct session *session)
{
    struct editor *editor = memory_new(1, sizeof *editor);
    *editor = (struct editor){.session = session,
                              .screen = isatty(STDOUT_FILENO) ? stdout : stderr,
                              .history = history_init(),
                              .history_path = make_history_path()};
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    if (editor->history_path)
        history(editor->history, &event, H_LOAD, editor->history_path);

    EditLine *line = editor->line = el_init("pinspect", stdin, editor->screen, stderr);
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_PROMPT, prompt);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_SIGNAL, 1);
    el_set(line, EL_HIST, history, editor->history);
    // The narrow form of this call leaks its two strings.
    el_wset(line, EL_ADDFN, L"complete", L"Complete the word", complete);
    el_set(line, EL_BIND, "^I", "complete", NULL);
    el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    el_source(line, NULL);
    return editor;
}

void editor_close(struct editor *editor)
{
    el_end(editor->line);
    history_end(editor->history);
    free(editor->history_path);
    free(editor);
}

// Saved at once, so that a hang-up loses nothing. libedit gives the file mode 0600.
static void remember(struct editor *editor, const char *line)
{
    HistEvent event;
    history(editor->history, &event, H_ENTER, line);
    if (editor->history_path)
        history(editor->history, &event, H_SAVE, editor->history_path);
}

const char *editor_read(struct editor *editor)
{
    int length;
    progress_set_cancelled(false);
    const char *line = el_gets(editor->line, &length);
    if (!line) {
        fputc('\n', editor->screen);
        return progress_is_cancelled() ? "" : NULL;
    }
    if (line[strspn(line, " \t\n")])
        remember(editor, line);
    return line;
}
