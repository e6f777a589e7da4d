/* What a process in the sandbox asks of the helper outside it. There is one helper, and any thread may ask. */
#pragma once

#include "base/buffer.h"
#include "commands/broker/broker.h"
#include "commands/broker/line_editor.h"

/* Forks the helper. From then on, os/file_open.h asks it for what can't be opened here. With `read_line`, standard
 * input becomes the helper's alone. */
struct error *broker_client_start(const struct broker_policy *permits, broker_line_parser *read_line) MUST_USE;

/* Waits for the helper to end, if there is one. */
void broker_client_stop(void);

/* For a forked worker: gives up every request but for reading. */
void broker_client_restrict_to_reads(void);

/* The caller closes the descriptors. `name` is "flame.svg" or the like, and `path` gets the numbered one. */
struct error *broker_client_create(const char *path, int *descriptor) MUST_USE;
struct error *broker_client_create_image(const char *name, struct buffer *path, int *descriptor) MUST_USE;

struct error *broker_client_make_reports_dir(void) MUST_USE;

/* As in external_tools.h. Each takes the graph. */
struct error *broker_client_draw(struct bytes graph, const char *type, struct buffer *picture) MUST_USE;
struct error *broker_client_browse(struct bytes graph, struct buffer *path) MUST_USE;

/* Replaces `line` with the shell's next. False at the end. */
bool broker_client_read_line(line_editor_completer *complete, void *context, struct buffer *line);
