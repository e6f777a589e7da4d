/* Reads lines from standard input. On a terminal, libedit adds editing, history and completion. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

typedef VEC(const char *) completion_list;

/* Adds the completions of `word`, given the text `before` it on the line. They may be allocated in `arena`. */
typedef void line_editor_completer(void *context, struct arena *arena, struct bytes before, struct bytes word,
                                   completion_list *completions);

struct line_editor;

struct line_editor *line_editor_new(line_editor_completer *complete, void *context);
void line_editor_free(struct line_editor *editor);
DEFINE_AUTO(line_editor, line_editor_free)

/* Whether both standard input and standard output are terminals. */
bool line_editor_is_interactive(void);

/* The line is borrowed until the next call. Ctrl-C gives an empty line. Returns false at the end of the input. */
bool line_editor_read(struct line_editor *editor, struct bytes *line);
