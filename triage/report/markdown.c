#include "report/markdown.h"

#include <ctype.h>

#include "base/text.h"
#include "parse/regex.h"

/* Matches a word, a number with its unit, or one of the report's own symbols, with any punctuation around it. Seven hex
 * digits would link to a commit, and "(x)" is an emoticon in Jira, so those are excluded. */
static const char ordinary_word[] = "^(?!.*[0-9a-fA-F]{7})(?!\\([a-zA-Z]\\))\\(?"
                                    "(?:[a-zA-Z]+(?:['/-][a-zA-Z]+)*"
                                    "|\\d+(?:[.,]\\d+|:\\d\\d|-\\d\\d)*(?:%|µs|(?:[a-z]{1,2}\\d*)+)?(?:/s)?"
                                    "|·|→|←|…|(?:▁|▂|▃|▄|▅|▆|▇|█)+)"
                                    "\\)?[.,;:]?$";

/* Backticks are escaped too, because not every tracker supports the longer fences that could contain one. */
static void add_escaped(struct buffer *out, const char *text) {
    AUTO_BUFFER printable = {0};
    text_add_escaped(&printable, bytes_of(text));
    for (const char *at = buffer_text(&printable); *at; at++) {
        if (*at == '`')
            buffer_add_text(out, "\\x60");
        else
            buffer_add_byte(out, *at);
    }
}

/* At the start of a line, "1." would start a list. */
static bool opens_list(struct bytes word) {
    size_t digits = strspn(word.data, "0123456789");
    return digits + 1 == word.length && digits > 0 && strchr(".)", word.data[digits]);
}

void markdown_put(FILE *out, const char *text) {
    AUTO(regex) ordinary = regex_must_compile(ordinary_word);
    AUTO_BUFFER escaped = {0};
    add_escaped(&escaped, text);
    struct bytes rest = buffer_bytes(&escaped);
    bool in_span = false;
    bool is_first = true;
    for (struct bytes word = bytes_word(&rest); word.length; word = bytes_word(&rest)) {
        bool is_code = !regex_matches(ordinary, word) || (is_first && opens_list(word));
        if (in_span && !is_code)
            fputc('`', out);
        if (!is_first)
            fputc(' ', out);
        if (is_code && !in_span)
            fputc('`', out);
        in_span = is_code;
        is_first = false;

        /* Punctuation that ends a clause goes outside the span. */
        char last = word.data[word.length - 1];
        if (is_code && isalnum((uint8_t)word.data[0]) && strchr(",;:", last)) {
            fprintf(out, "%.*s`%c", BYTES_ARG(bytes_prefix(word, word.length - 1)), last);
            in_span = false;
        } else {
            fwrite(word.data, 1, word.length, out);
        }
    }
    if (in_span)
        fputc('`', out);
}

void markdown_put_code(FILE *out, const char *text) {
    AUTO_BUFFER escaped = {0};
    add_escaped(&escaped, text);
    if (escaped.length)
        fprintf(out, "`%s`", buffer_text(&escaped));
}

void markdown_put_block(FILE *out, const char *const *lines, size_t count) {
    fputs("\n```\n", out);
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER escaped = {0};
        add_escaped(&escaped, lines[i]);
        fprintf(out, "%s\n", buffer_text(&escaped));
    }
    fputs("```\n", out);
}
