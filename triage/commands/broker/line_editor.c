#include "commands/broker/line_editor.h"

#include <errno.h>
#include <histedit.h>
#include <signal.h>
#include <unistd.h>

#include "base/compare.h"
#include "io/encoding.h"
#include "views/text/terminal.h"

enum { HISTORY_LINES = 1000, OFFERS_LISTED = 30 };

struct line_editor {
    EditLine *editor; /* or else: */
    struct stream *in;
    struct bytes unread; /* of the last line from `in` */
    History *history;
    line_editor_completer *complete;
    void *context;
};

static char *prompt_string(EditLine *editor) {
    (void)editor;
    return "(cprof) ";
}

static void sort_distinct(completion_list *offers) {
    vec_sort(offers, compare_strings);
    size_t kept = 0;
    vec_each(offer, offers)
        if (!kept || strcmp(*offer, offers->items[kept - 1]) != 0)
            offers->items[kept++] = *offer;
    offers->count = kept;
}

/* Of sorted offers, the first and the last have the least in common. */
static struct bytes common_start(const completion_list *offers) {
    const char *first = offers->items[0];
    size_t length = 0;
    while (first[length] && first[length] == (*vec_last(offers))[length])
        length++;
    return (struct bytes){first, length};
}

static void list_offers(const completion_list *offers) {
    struct terminal terminal = terminal_detect(stdout, STDOUT_FILENO);
    fputc('\n', stdout);
    for (size_t i = 0; i < MIN(offers->count, OFFERS_LISTED); i++)
        terminal_line(&terminal, STYLE_PLAIN, "  %s", offers->items[i]);
    if (offers->count > OFFERS_LISTED)
        terminal_line(&terminal, STYLE_DIM, "  and %zu more", offers->count - OFFERS_LISTED);
}

static unsigned char complete_word(EditLine *editor, int key) {
    (void)key;
    struct line_editor *prompt = NULL;
    el_get(editor, EL_CLIENTDATA, &prompt);
    const LineInfo *info = el_line(editor);
    struct bytes typed = {info->buffer, (size_t)(info->cursor - info->buffer)};
    size_t start = (size_t)(MAX(bytes_find_last(typed, ' '), bytes_find_last(typed, '=')) + 1);
    struct bytes word = bytes_skip(typed, start);

    AUTO(arena) arena = arena_new();
    AUTO_FREE completion_list offers = {0};
    prompt->complete(prompt->context, arena, bytes_prefix(typed, start), word, &offers);
    if (offers.count == 0)
        return CC_REFRESH_BEEP;
    sort_distinct(&offers);
    const char *common = arena_copy(arena, common_start(&offers));
    if (offers.count > 1 && (bytes_is(word, common) || !strstr(common, arena_copy(arena, word)))) {
        list_offers(&offers);
        return CC_REDISPLAY;
    }
    el_deletestr(editor, (int)mbstowcs(NULL, arena_copy(arena, word), 0));
    el_insertstr(editor, common);
    if (offers.count == 1 && !bytes_ends_with(bytes_of(common), "="))
        el_insertstr(editor, " ");
    return CC_REFRESH;
}

struct line_editor *line_editor_new(line_editor_completer *complete, void *context) {
    struct line_editor *prompt = xcalloc(1, sizeof *prompt);
    *prompt = (struct line_editor){.complete = complete, .context = context};
    if (!line_editor_is_interactive()) {
        prompt->in = stream_from_fd(STDIN_FILENO);
        return prompt;
    }
    HistEvent event;
    prompt->history = alloc_check(history_init());
    history(prompt->history, &event, H_SETSIZE, HISTORY_LINES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    prompt->editor = alloc_check(el_init("cprof-triage", stdin, stdout, stderr));
    el_set(prompt->editor, EL_CLIENTDATA, prompt);
    el_set(prompt->editor, EL_PROMPT, prompt_string);
    el_set(prompt->editor, EL_EDITOR, "emacs");
    el_set(prompt->editor, EL_SIGNAL, 1);
    el_set(prompt->editor, EL_HIST, history, prompt->history);
    el_wset(prompt->editor, EL_ADDFN, L"complete", L"Complete a word", complete_word); /* el_set would leak */
    el_set(prompt->editor, EL_BIND, "^I", "complete", NULL);
    el_set(prompt->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(prompt->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(prompt->editor, NULL);
    return prompt;
}

void line_editor_free(struct line_editor *prompt) {
    if (prompt->editor) {
        el_end(prompt->editor);
        history_end(prompt->history);
    } else {
        stream_free(prompt->in);
    }
    free(prompt);
}

bool line_editor_is_interactive(void) {
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

/* The filters of io/encoding.h look ahead, which would stall a program that waits for each answer. */
static bool read_plain(struct line_editor *prompt, struct bytes *line) {
    if (!prompt->unread.length && !stream_line(prompt->in, &prompt->unread))
        return false;
    prompt->unread = encoding_skip_bom(prompt->unread);
    *line = bytes_cut(&prompt->unread, '\r');
    return true;
}

static void interrupt_reading(int number) {
    (void)number;
}

bool line_editor_read(struct line_editor *prompt, struct bytes *line) {
    if (!prompt->editor)
        return read_plain(prompt, line);
    struct sigaction before;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_reading}, &before);
    int count = 0;
    errno = 0;
    const char *text = el_gets(prompt->editor, &count);
    bool interrupted = count < 0 && errno == EINTR;
    sigaction(SIGINT, &before, NULL);
    *line = bytes_trim(bytes_of(text ? text : ""));
    if (line->length)
        history(prompt->history, &(HistEvent){0}, H_ENTER, text);
    if (!text)
        puts("");
    return text || interrupted;
}
