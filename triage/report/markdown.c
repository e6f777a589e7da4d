#include "report/markdown.h"

#include <ctype.h>

#include "base/text.h"
#include "parse/regex.h"

/* A word, a number with its unit, or one of our own signs; with the brackets and stops of a sentence. Seven hex
 * digits would link to a commit, and "(x)" is an emoticon in Jira. */
static const char ordinary[] = "^(?!.*[0-9a-fA-F]{7})(?!\\([a-zA-Z]\\))\\(?"
                               "(?:[a-zA-Z]+(?:['/-][a-zA-Z]+)*"
                               "|\\d+(?:[.,]\\d+|:\\d\\d|-\\d\\d)*(?:%|µs|(?:[a-z]{1,2}\\d*)+)?(?:/s)?"
                               "|·|→|←|…|(?:▁|▂|▃|▄|▅|▆|▇|█)+)"
                               "\\)?[.,;:]?$";

/* Not every tracker knows the longer fences that could hold a backtick. */
static void add_inert(struct buffer *out, const char *text) {
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(text));
    for (const char *at = buffer_text(&visible); *at; at++) {
        if (*at == '`')
            buffer_add_text(out, "\\x60");
        else
            buffer_add_byte(out, *at);
    }
}

/* At the start of a line, "1." would open a list. */
static bool opens_list(struct bytes word) {
    size_t digits = strspn(word.data, "0123456789");
    return digits + 1 == word.length && digits > 0 && strchr(".)", word.data[digits]);
}

void markdown_put(FILE *out, const char *text) {
    AUTO(regex) pattern = regex_must_compile(ordinary);
    AUTO_BUFFER inert = {0};
    add_inert(&inert, text);
    bool in_code = false;
    bool first = true;
    for (struct bytes rest = buffer_bytes(&inert), word; (word = bytes_word(&rest)).length; first = false) {
        bool code = !regex_matches(pattern, word) || (first && opens_list(word));
        bool ends_clause = code && isalnum((uint8_t)word.data[0]) && strchr(",;:", word.data[word.length - 1]);
        fprintf(out, "%s%s%s%.*s", in_code && !code ? "`" : "", first ? "" : " ", code && !in_code ? "`" : "",
                BYTES_ARG(bytes_prefix(word, word.length - ends_clause)));
        if (ends_clause)
            fprintf(out, "`%c", word.data[word.length - 1]);
        in_code = code && !ends_clause;
    }
    fputs(in_code ? "`" : "", out);
}

void markdown_put_code(FILE *out, const char *text) {
    AUTO_BUFFER inert = {0};
    add_inert(&inert, text);
    if (inert.length)
        fprintf(out, "`%s`", buffer_text(&inert));
}

void markdown_put_block(FILE *out, const char *const *lines, size_t count) {
    fputs("\n```\n", out);
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER inert = {0};
        add_inert(&inert, lines[i]);
        fprintf(out, "%s\n", buffer_text(&inert));
    }
    fputs("```\n", out);
}
