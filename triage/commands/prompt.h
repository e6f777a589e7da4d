/* Lines from standard input: with editing, history and completion on a terminal, and plain from anything else. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

typedef VEC(const char *) prompt_offers;

/* Adds what `word` could become, given what stands `before` it on the line. Offers may live in `arena`. */
typedef void prompt_completer(void *context, struct arena *arena, struct bytes before, struct bytes word,
                              prompt_offers *offers);

struct prompt;

struct prompt *prompt_new(prompt_completer *complete, void *context);
void prompt_free(struct prompt *prompt);
DEFINE_AUTO(prompt, prompt_free)

/* Whether standard input and output are a terminal. */
bool prompt_is_for_person(void);

/* The line is borrowed until the next call. Ctrl-C gives an empty one. False at the end. */
bool prompt_read(struct prompt *prompt, struct bytes *line);
