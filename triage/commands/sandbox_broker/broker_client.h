/* The requests that a sandboxed process makes of the broker. There is one broker, and any thread may call these. */
#pragma once

#include "base/buffer.h"
#include "commands/sandbox_broker/broker.h"
#include "commands/sandbox_broker/line_editor.h"

/* Forks the broker. From then on, os/file_open.h asks it for any file that the sandbox refuses. If `parse_line` is set,
 * only the broker keeps standard input. */
struct error *broker_client_start(const struct broker_policy *policy, broker_line_parser *parse_line) MUST_USE;

/* Waits for the broker to exit, if one was started. */
void broker_client_stop(void);

/* For a forked worker: gives up every request except opening a file to read. */
void broker_client_restrict_to_reads(void);

/* The caller closes `fd`. For an image, `name` is like "flame.svg", and the numbered name is appended to `path`. */
struct error *broker_client_create(const char *path, int *fd) MUST_USE;
struct error *broker_client_create_image(const char *name, struct buffer *path, int *fd) MUST_USE;

struct error *broker_client_make_reports_dir(void) MUST_USE;

/* These take a graph in DOT. See external_tools.h. */
struct error *broker_client_draw(struct bytes graph, const char *type, struct buffer *image) MUST_USE;
struct error *broker_client_browse(struct bytes graph, struct buffer *path) MUST_USE;

/* Replaces `line` with the shell's next line. Returns false at the end of the input. */
bool broker_client_read_line(line_editor_completer *complete, void *context, struct buffer *line);
