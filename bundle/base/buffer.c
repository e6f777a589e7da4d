#include "base/buffer.h"

#include "base/vec.h"

enum { MIN_CAPACITY = 120 };

char *buffer_reserve(struct buffer *buffer, size_t size) {
    size_t needed = buffer->length + size + 1;
    if (!buffer->data || needed > buffer->capacity)
        buffer->data = vec_grow(buffer->data, &buffer->capacity, MAX(needed, MIN_CAPACITY), 1);
    buffer->data[buffer->length] = '\0';
    return buffer->data + buffer->length;
}

void buffer_set_length(struct buffer *buffer, size_t length) {
    buffer->length = length;
    if (buffer->data)
        buffer->data[length] = '\0';
}

void buffer_add(struct buffer *buffer, struct bytes bytes) {
    if (bytes.length == 0)
        return;
    memcpy(buffer_reserve(buffer, bytes.length), bytes.data, bytes.length);
    buffer_set_length(buffer, buffer->length + bytes.length);
}

void buffer_add_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, bytes_of(text));
}

void buffer_add_byte(struct buffer *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer_set_length(buffer, buffer->length + 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    buffer_add_text(buffer, text);
}

void buffer_add_separator(struct buffer *buffer, const char *separator) {
    if (buffer->length)
        buffer_add_text(buffer, separator);
}

const char *buffer_text(const struct buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

struct bytes buffer_bytes(const struct buffer *buffer) {
    return (struct bytes){buffer_text(buffer), buffer->length};
}

char *buffer_take(struct buffer *buffer) {
    if (!buffer->data)
        return xstrdup("");
    char *data = buffer->data;
    *buffer = (struct buffer){0};
    return data;
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
