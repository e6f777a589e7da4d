/* The built-in rules, as one pass over text. They read the original and mask a copy, so no rule hides what another
 * needs. What outlasts a line or REDACT_LOOKAHEAD is state in here, so the text may arrive in any pieces. */
#pragma once

#include "redact/classify/name.h"
#include "redact/classify/value.h"
#include "redact/detect/table_column.h"

enum secret_block_type {
    BLOCK_NONE,
    BLOCK_ITEMS,   /* a secret's list, or its value on the next line */
    BLOCK_MEMBERS, /* a map or list of secrets */
    BLOCK_TEXT,    /* YAML's | and > */
    BLOCK_HEREDOC,
};

struct secret_block {
    enum secret_block_type type;
    struct name_meaning meaning;
    size_t indent; /* of the line that opened it */
    size_t depth;  /* of brackets */
    size_t lines;
    bool bracketed; /* else its indentation alone ends it */
    bool after_name, keep_value;
    bool is_metadata;     /* the member at hand has a name such as "type" or "region" */
    char heredoc_tag[32]; /* ends a heredoc */
};

struct secret_scan {
    struct redactor *redactor;
    struct bytes in;
    char *out; /* as long as `in` */
    size_t pos;

    size_t indent;
    bool past_indent;
    bool at_first_token; /* the token at hand is the first of its line */
    bool in_quotes;      /* an odd number of them so far on this line */

    bool in_long_value; /* a value was longer than the look-ahead */
    struct value_style long_value_style;

    struct name_meaning pending_flag; /* its value is the next argument */
    bool flag_spans_lines;
    const struct short_flag *short_flag; /* that of the program whose command line this is */
    enum secret_kind pair_kind;          /* {"name": "password", ...} */
    bool variables_follow;               /* after `env` or `export` */
    unsigned pem_lines_left;             /* how many more lines without base64 a PEM block survives */
    bool in_pem_body;
    struct secret_block block;
    struct secret_columns table;

    /* For redact/scan/escapes.c. The scan of decoded text has no `out`, and masks through its `outer`. */
    struct secret_scan *decoded, *outer;
    const struct escape_map *map;
    size_t decoded_until; /* in `in` */
    size_t lines_since_decoding;
    bool ended_line;
};

/* Applies the rules that start before `limit`. `in` must hold the rest of their lines, or REDACT_LOOKAHEAD of it. */
void scan_until(struct secret_scan *scan, size_t limit);

/* For the rules. Each span is part of `in`. */

/* Masks a span, and counts it unless it was masked already or `kind` is SECRET_NONE. */
void scan_mask(struct secret_scan *scan, struct bytes span, enum secret_kind kind);

bool scan_is_masked(const struct secret_scan *scan, const char *place);

/* Masks the `value` that value_extent found in `ahead`, and moves past it and its closing quote. */
void scan_mask_value(struct secret_scan *scan, struct bytes ahead, struct bytes value, struct value_style style,
                     enum secret_kind kind);

static inline void scan_move_to(struct secret_scan *scan, const char *place) {
    scan->pos = (size_t)(place - scan->in.data);
}

static inline char scan_byte_before(const struct secret_scan *scan, const char *place) {
    return (char)(place > scan->in.data ? place[-1] : '\n');
}

/* As much of what lies before `place` as a rule may look at. */
static inline struct bytes scan_lookbehind(const struct secret_scan *scan, const char *place) {
    size_t length = MIN((size_t)(place - scan->in.data), REDACT_LOOKBEHIND);
    return (struct bytes){place - length, length};
}

/* Whether `span` is part of a label's value. */
bool scan_is_in_label(const struct secret_scan *scan, struct bytes span);
