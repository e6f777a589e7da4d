/* What a process in the sandbox asks of the helper outside it. There is one helper, and any thread may ask. */
#pragma once

#include "base/buffer.h"
#include "commands/helper.h"
#include "commands/prompt.h"

/* Forks the helper. From then on, base/readable.h asks it for what can't be opened here. With `read_line`, standard
 * input becomes the helper's alone. */
struct error *outside_start(const struct permits *permits, helper_line_reader *read_line) MUST_USE;

/* Waits for the helper to end, if there is one. */
void outside_stop(void);

/* For a forked worker: gives up every request but for reading. */
void outside_narrow(void);

/* The caller closes the descriptors. `name` is "flame.svg" or the like, and `path` gets the numbered one. */
struct error *outside_create(const char *path, int *descriptor) MUST_USE;
struct error *outside_create_picture(const char *name, struct buffer *path, int *descriptor) MUST_USE;

struct error *outside_make_reports_folder(void) MUST_USE;

/* As in programs.h. Each takes the graph. */
struct error *outside_draw(struct bytes graph, const char *type, struct buffer *picture) MUST_USE;
struct error *outside_browse(struct bytes graph, struct buffer *path) MUST_USE;

/* Replaces `line` with the shell's next. False at the end. */
bool outside_read_line(prompt_completer *complete, void *context, struct buffer *line);
