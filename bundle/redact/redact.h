/* Masks secrets before they reach the disk or a report. docs/secrets.md says what counts as a secret.
 *
 * A mask is as long as the secret, so binary formats stay valid, and content without secrets is not changed. A redactor
 * and its filters are for one thread at a time.
 *
 * Each layer of this folder includes only those below it:
 *
 *     redact.h     this interface; loaded_bundle.h is the one for cprof-triage
 *     stages/      one stage for each file format, which finds the text in it
 *     detect/      the detectors, and the pass over text that runs them
 *     scan/        the state of that pass, and the writing of masks
 *     classify/    pure functions: does this name, or this value, look like a secret?
 *
 * To cover a new secret, add a row to classify/name_words.c (by its name), detect/token_prefix.c (by its prefix) or
 * detect/keyword_pattern.c (by a product's syntax), and a line to tests/cli/fixtures/secrets/planted.txt. */
#pragma once

#include "io/stream.h"
#include "parse/json.h"
#include "redact/scan/callbacks.h"

/* Holds what to look for, and counts what was found. One serves a whole run, and must outlive its filters. */
struct redactor;

struct redactor *redactor_new(void);
void redactor_free(struct redactor *redactor);
DEFINE_AUTO(redactor, redactor_free)

/* `hook` may be NULL. */
void redactor_set_hook(struct redactor *redactor, redact_hook *hook, void *context);

/* Returns a redactor that masks nothing, and only calls the hook on the text in every format. */
struct redactor *redactor_new_for_hook(redact_hook *hook, void *context);

/* Adds a regular expression, which is matched within each line. Its first group is masked, or else the whole match. */
struct error *redactor_add_pattern(struct redactor *redactor, const char *pattern) MUST_USE;

/* Adds a known secret, such as our own token, which is masked wherever it occurs. It is copied. NULL is ignored, and so
 * is a secret of under six bytes, which would match in every file. */
void redactor_add_secret(struct redactor *redactor, const char *secret);

/* Returns the counts so far, such as {"password": 2, "token": 1}. The caller owns the result. */
cJSON *redactor_counts(const struct redactor *redactor);

void redactor_reset_counts(struct redactor *redactor);

/* Returns "3 secrets (2 password, 1 token)", or NULL if there were none. The caller frees it. */
char *redactor_summary(const struct redactor *redactor);

/* Returns a masked copy of a message, an address or a command line. The caller frees it. The counts don't change. */
char *redact_text(struct redactor *redactor, const char *text);

/* Masks a label's value in place, and returns whether it has changed. Different values get different masks. */
bool redact_label(struct redactor *redactor, struct bytes key, char *value, size_t length);

/* Redacts one file as it streams. The format (text, UTF-16, gzip, pprof or a trace) is detected from the first bytes.
 * The output does not depend on how the input is split into chunks. Text reaches the sink as each line ends. */
struct redact_filter;

struct redact_filter *redact_filter_new(struct redactor *redactor, redact_sink *sink, void *context);

/* The same for input that is known to be text. */
struct redact_filter *redact_text_filter_new(struct redactor *redactor, redact_sink *sink, void *context);

/* Fails with the sink's error, on damaged gzip, and on archives, whose content can't be checked. After an error the
 * filter may only be freed. */
struct error *redact_filter_write(struct redact_filter *filter, struct bytes chunk) MUST_USE;

/* Flushes the buffered bytes. Call it once, even if the file was truncated. */
struct error *redact_filter_finish(struct redact_filter *filter) MUST_USE;

void redact_filter_free(struct redact_filter *filter);
DEFINE_AUTO(redact_filter, redact_filter_free)

/* Runs all of `in` through a filter. Whatever came before an error has reached the sink. */
struct error *redact_stream(struct redactor *redactor, struct stream *in, redact_sink *sink, void *context) MUST_USE;

/* The same, but the sink gets gzip. If `in` fails, the gzip is left truncated, and the error says so. */
struct error *redact_stream_to_gzip(struct redactor *redactor, struct stream *in, redact_sink *sink, void *context)
    MUST_USE;

/* Whether a filter would treat a file that starts with `head` as an uncompressed pprof profile. */
bool redact_is_profile(struct bytes head);
