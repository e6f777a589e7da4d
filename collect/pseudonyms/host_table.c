#include "pseudonyms/host_table.h"

#include <ctype.h>

#include "base/ascii.h"
#include "pseudonyms/host_syntax.h"

struct pseudonyms *pseudonyms_new(void) {
    struct pseudonyms *pseudonyms = xcalloc(1, sizeof *pseudonyms);
    pseudonyms->arena = arena_new();
    pseudonyms->keys = interner_new();
    pseudonyms->first_runs = interner_new();
    pseudonyms->stand_ins = interner_new();
    return pseudonyms;
}

void pseudonyms_free(struct pseudonyms *pseudonyms) {
    interner_free(pseudonyms->keys);
    interner_free(pseudonyms->first_runs);
    interner_free(pseudonyms->stand_ins);
    vec_free(&pseudonyms->all);
    arena_free(pseudonyms->arena);
    free(pseudonyms);
}

static struct bytes make_key(struct bytes name, char buffer[MAX_HOST_NAME]) {
    name = bytes_prefix(name, MAX_HOST_NAME);
    for (size_t i = 0; i < name.length; i++) {
        char c = name.data[i];
        if (c == '-' || c == '_')
            buffer[i] = '.';
        else
            buffer[i] = (char)tolower((unsigned char)c);
    }
    return (struct bytes){buffer, name.length};
}

static enum host_form form_of(struct bytes name) {
    if (bytes_contains(name, ":"))
        return host_syntax_is_mac(name) ? HOST_MAC : HOST_IPV6;
    if (host_syntax_ipv4(name, '.').length == name.length)
        return HOST_IPV4;
    if (bytes_contains(name, "."))
        return HOST_DOTTED;
    return ascii_all(name, ascii_is_letter) ? HOST_WORD : HOST_SHORT;
}

struct pseudonym *host_table_add(struct pseudonyms *pseudonyms, struct bytes name) {
    char buffer[MAX_HOST_NAME];
    struct bytes key = make_key(name, buffer);
    if (pseudonyms->all.count == MAX_PSEUDONYMS && interner_find(pseudonyms->keys, key) == INTERNER_NOT_FOUND) {
        pseudonyms->is_full = true;
        return NULL;
    }
    struct pseudonym *entry = vec_at(&pseudonyms->all, interner_add(pseudonyms->keys, key));
    if (!entry->name) {
        *entry = (struct pseudonym){.name = arena_copy(pseudonyms->arena, name), .form = form_of(name)};
        interner_add(pseudonyms->first_runs, ascii_span(key, ascii_is_alnum));
    }
    return entry;
}

const struct pseudonym *host_table_find(const struct pseudonyms *pseudonyms, struct bytes name) {
    if (name.length > MAX_HOST_NAME)
        return NULL;
    char buffer[MAX_HOST_NAME];
    uint32_t id = interner_find(pseudonyms->keys, make_key(name, buffer));
    if (id == INTERNER_NOT_FOUND)
        return NULL;
    return &pseudonyms->all.items[id];
}

bool host_table_has_first_run(const struct pseudonyms *pseudonyms, struct bytes run) {
    char buffer[MAX_HOST_NAME];
    return interner_find(pseudonyms->first_runs, make_key(run, buffer)) != INTERNER_NOT_FOUND;
}
