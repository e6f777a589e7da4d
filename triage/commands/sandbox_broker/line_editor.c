#include "commands/sandbox_broker/line_editor.h"

#include <errno.h>
#include <histedit.h>
#include <signal.h>
#include <unistd.h>

#include "base/compare.h"
#include "io/encoding.h"
#include "views/text/terminal.h"

enum { HISTORY_LINES = 1000, MAX_COMPLETIONS_SHOWN = 30 };

struct line_editor {
    EditLine *libedit; /* NULL if the input is not a terminal; `in` is then set */
    struct stream *in;
    struct bytes unread; /* what follows a carriage return in the last line from `in` */
    History *history;
    line_editor_completer *complete;
    void *context;
};

static char *prompt_string(EditLine *libedit) {
    (void)libedit;
    return "(cprof) ";
}

static void sort_distinct(completion_list *completions) {
    vec_sort(completions, compare_strings);
    size_t kept = 0;
    vec_each(completion, completions)
        if (!kept || strcmp(*completion, completions->items[kept - 1]) != 0)
            completions->items[kept++] = *completion;
    completions->count = kept;
}

/* The list is sorted, so the common prefix of its first and last items is that of all. */
static struct bytes common_prefix(const completion_list *completions) {
    const char *first = completions->items[0];
    size_t length = 0;
    while (first[length] && first[length] == (*vec_last(completions))[length])
        length++;
    return (struct bytes){first, length};
}

static void list_completions(const completion_list *completions) {
    struct terminal terminal = terminal_detect(stdout, STDOUT_FILENO);
    fputc('\n', stdout);
    for (size_t i = 0; i < MIN(completions->count, MAX_COMPLETIONS_SHOWN); i++)
        terminal_line(&terminal, STYLE_PLAIN, "  %s", completions->items[i]);
    if (completions->count > MAX_COMPLETIONS_SHOWN)
        terminal_line(&terminal, STYLE_DIM, "  and %zu more", completions->count - MAX_COMPLETIONS_SHOWN);
}

static unsigned char complete_word(EditLine *libedit, int key) {
    (void)key;
    struct line_editor *editor = NULL;
    el_get(libedit, EL_CLIENTDATA, &editor);
    const LineInfo *info = el_line(libedit);
    struct bytes typed = {info->buffer, (size_t)(info->cursor - info->buffer)};
    size_t start = (size_t)(MAX(bytes_find_last(typed, ' '), bytes_find_last(typed, '=')) + 1);
    struct bytes word = bytes_skip(typed, start);

    AUTO(arena) arena = arena_new();
    AUTO_FREE completion_list completions = {0};
    editor->complete(editor->context, arena, bytes_prefix(typed, start), word, &completions);
    if (completions.count == 0)
        return CC_REFRESH_BEEP;
    sort_distinct(&completions);
    const char *common = arena_copy(arena, common_prefix(&completions));
    if (completions.count > 1 && (bytes_is(word, common) || !strstr(common, arena_copy(arena, word)))) {
        list_completions(&completions);
        return CC_REDISPLAY;
    }
    el_deletestr(libedit, (int)mbstowcs(NULL, arena_copy(arena, word), 0));
    el_insertstr(libedit, common);
    if (completions.count == 1 && !bytes_ends_with(bytes_of(common), "="))
        el_insertstr(libedit, " ");
    return CC_REFRESH;
}

struct line_editor *line_editor_new(line_editor_completer *complete, void *context) {
    struct line_editor *editor = xcalloc(1, sizeof *editor);
    *editor = (struct line_editor){.complete = complete, .context = context};
    if (!line_editor_is_interactive()) {
        editor->in = stream_from_fd(STDIN_FILENO);
        return editor;
    }
    HistEvent event;
    editor->history = alloc_check(history_init());
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    editor->libedit = alloc_check(el_init("cprof-triage", stdin, stdout, stderr));
    el_set(editor->libedit, EL_CLIENTDATA, editor);
    el_set(editor->libedit, EL_PROMPT, prompt_string);
    el_set(editor->libedit, EL_EDITOR, "emacs");
    el_set(editor->libedit, EL_SIGNAL, 1);
    el_set(editor->libedit, EL_HIST, history, editor->history);
    el_wset(editor->libedit, EL_ADDFN, L"complete", L"Complete a word", complete_word); /* el_set would leak */
    el_set(editor->libedit, EL_BIND, "^I", "complete", NULL);
    el_set(editor->libedit, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor->libedit, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(editor->libedit, NULL);
    return editor;
}

void line_editor_free(struct line_editor *editor) {
    if (editor->libedit) {
        el_end(editor->libedit);
        history_end(editor->history);
    } else {
        stream_free(editor->in);
    }
    free(editor);
}

bool line_editor_is_interactive(void) {
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

/* The filters of io/encoding.h are not used: they read ahead, which would block a program that waits for each answer.
 */
static bool read_plain(struct line_editor *editor, struct bytes *line) {
    if (!editor->unread.length && !stream_line(editor->in, &editor->unread))
        return false;
    editor->unread = encoding_skip_bom(editor->unread);
    *line = bytes_cut(&editor->unread, '\r');
    return true;
}

static void interrupt_reading(int signal_number) {
    (void)signal_number;
}

bool line_editor_read(struct line_editor *editor, struct bytes *line) {
    if (!editor->libedit)
        return read_plain(editor, line);
    struct sigaction before;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_reading}, &before);
    int count = 0;
    errno = 0;
    const char *text = el_gets(editor->libedit, &count);
    bool interrupted = count < 0 && errno == EINTR;
    sigaction(SIGINT, &before, NULL);
    *line = bytes_trim(bytes_of(text ? text : ""));
    if (line->length)
        history(editor->history, &(HistEvent){0}, H_ENTER, text);
    if (!text)
        putchar('\n');
    return text || interrupted;
}
