/* A growable string or byte array. A zeroed buffer is empty. Once `data` is set, it is always NUL-terminated. */
#pragma once

#include "base/alloc.h"
#include "base/bytes.h"

struct buffer {
    char *data;
    size_t length, capacity;
};

/* `AUTO_BUFFER text = {0};` is freed when it goes out of scope. */
#define AUTO_BUFFER AUTO_FREE struct buffer

void buffer_add(struct buffer *buffer, struct bytes bytes);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, char byte);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends `separator` unless the buffer is empty. Call it before each item of a list. */
void buffer_add_separator(struct buffer *buffer, const char *separator);

/* Returns space for `size` more bytes at the end. After writing there, call buffer_set_length with the new total. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_set_length(struct buffer *buffer, size_t length);

/* The content, which is valid until the buffer changes. It is never NULL. */
const char *buffer_text(const struct buffer *buffer);
struct bytes buffer_bytes(const struct buffer *buffer);

/* Returns the content, which the caller frees, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
