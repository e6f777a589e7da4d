/* Lines from standard input: with editing, history and completion on a terminal, and plain from anything else. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

typedef VEC(const char *) completion_list;

/* Adds what `word` could become, given what stands `before` it on the line. Offers may live in `arena`. */
typedef void line_editor_completer(void *context, struct arena *arena, struct bytes before, struct bytes word,
                                   completion_list *offers);

struct line_editor;

struct line_editor *line_editor_new(line_editor_completer *complete, void *context);
void line_editor_free(struct line_editor *prompt);
DEFINE_AUTO(line_editor, line_editor_free)

/* Whether standard input and output are a terminal. */
bool line_editor_is_interactive(void);

/* The line is borrowed until the next call. Ctrl-C gives an empty one. False at the end. */
bool line_editor_read(struct line_editor *prompt, struct bytes *line);
