/* The state of one pass over text, and the masking operations that the detectors share.
 *
 * Detectors read the original text (`in`) and write masks to a copy (`out`), so one detector's mask never hides the
 * context that another needs. Everything that outlives a line or the look-ahead is state in this struct, so the text
 * can arrive in chunks of any size. */
#pragma once

#include "redact/classify/value.h"
#include "redact/scan/escapes.h"
#include "redact/scan/redactor_state.h"

enum secret_block_type {
    BLOCK_NONE,
    BLOCK_ITEMS,   /* a secret's value is a list, or is on the next line */
    BLOCK_MEMBERS, /* a map or list in which every value is a secret */
    BLOCK_TEXT,    /* a YAML block scalar: | or > */
    BLOCK_HEREDOC,
};

/* The state of detect/config_block.c. */
struct secret_block {
    enum secret_block_type type;
    struct name_meaning meaning; /* of the name that opened it */
    size_t indent;               /* of the line that opened it */
    size_t depth;                /* open brackets */
    size_t lines;                /* of a heredoc, so far */
    bool bracketed;              /* a bracket opened it; otherwise only indentation ends it */
    bool after_name;             /* a member's name has been read, and its value comes next */
    bool keep_value;             /* that value is harmless. In text: the block has already been counted */
    bool is_metadata;            /* the member has a name such as "type" or "region" */
    char heredoc_tag[32];
};

enum { MAX_SECRET_COLUMNS = 64 };

/* The state of detect/table_column.c: the header of the current table. */
struct secret_columns {
    size_t count;                      /* 0 outside a table */
    char delimiter;                    /* ' ' means two or more spaces */
    bool is_certain;                   /* the header can't be a sentence, or a row of names and values */
    uint8_t kinds[MAX_SECRET_COLUMNS]; /* each column's enum secret_kind */
};

struct secret_scan {
    struct redactor *redactor;
    struct bytes in;
    char *out; /* as long as `in` */
    size_t pos;

    /* The position in the current line. */
    size_t indent;
    bool past_indent;
    bool at_first_token;
    bool in_quotes; /* the line has had an odd number of double quotes */

    /* A value was longer than the look-ahead, and its rest is still to be masked. */
    bool in_long_value;
    struct value_style long_value_style;

    /* What earlier tokens have said about the next ones. */
    struct name_meaning pending_flag;    /* a flag whose value is the next argument */
    bool flag_spans_lines;               /* that argument may be on the next line */
    const struct short_flag *short_flag; /* the password flag of the program on this command line */
    enum secret_kind pair_kind;          /* after {"name": "password", the kind of the "value" */
    bool variables_follow;               /* after `env` or `export` */
    unsigned pem_lines_left;             /* a PEM block ends after this many more lines without base64 */
    bool in_pem_body;
    struct secret_block block;
    struct secret_columns table;

    /* A line with escapes is decoded and scanned again by a second scan. These fields are the outer scan's. */
    struct secret_scan *decoded;
    size_t decoded_until; /* the text before this position has been decoded */
    size_t lines_since_decoding;

    /* These are the second scan's. It has no `out`, and masks through `outer`. */
    struct secret_scan *outer;
    const struct decoded_line *line;
    bool ended_line; /* its last text reached the end of a line */
};

/* Every span and pointer below points into `in`. */

/* Masks a span. It is counted unless it was already masked or `kind` is SECRET_NONE. */
void scan_mask(struct secret_scan *scan, struct bytes span, enum secret_kind kind);

/* Masks `value`, which value_extent found at the start of `ahead`, and moves past it and its closing quote. */
void scan_mask_value(struct secret_scan *scan, struct bytes ahead, struct bytes value, struct value_style style,
                     enum secret_kind kind);

bool scan_is_masked(const struct secret_scan *scan, const char *place);

/* Whether `span` is part of a label's value. */
bool scan_is_in_label(const struct secret_scan *scan, struct bytes span);

static inline void scan_move_to(struct secret_scan *scan, const char *place) {
    scan->pos = (size_t)(place - scan->in.data);
}

/* The start of the text counts as following a newline. */
static inline char scan_byte_before(const struct secret_scan *scan, const char *place) {
    if (place > scan->in.data)
        return place[-1];
    return '\n';
}

/* Returns the text before `place`, up to REDACT_LOOKBEHIND bytes. */
static inline struct bytes scan_lookbehind(const struct secret_scan *scan, const char *place) {
    size_t length = MIN((size_t)(place - scan->in.data), REDACT_LOOKBEHIND);
    return (struct bytes){place - length, length};
}

static inline struct name_meaning scan_name_meaning(const struct secret_scan *scan, struct bytes name) {
    return name_meaning_cached(&scan->redactor->names, name);
}
