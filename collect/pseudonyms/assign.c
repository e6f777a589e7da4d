/* Makes stand-ins. Each is the next serial number that is free, in a form that no real machine has, so it tells nothing
 * of its name but the length. */
#include <stdio.h>

#include "base/ascii.h"
#include "pseudonyms/host_syntax.h"
#include "pseudonyms/host_table.h"

enum { MAX_ADDRESS = 39 };

struct pseudonym_assigner {
    struct pseudonyms *pseudonyms;
    struct interner *taken;  /* stand-ins, and those of labels */
    struct interner *labels; /* in lower case */
    VEC(const char *) label_stand_ins;
    uint64_t address_serials[HOST_MAC + 1][MAX_ADDRESS + 1]; /* the last that was tried, by form and length */
    uint64_t label_serials[2][MAX_HOST_NAME + 1];            /* by whether it has a digit, and length */
};

/* Each writes the stand-in with that serial number over `text`, and returns false if there is none so high. */
typedef bool stand_in_writer(char *text, size_t length, uint64_t serial);

/* In 0.0.0.0/8 if it must be short, else in 240.0.0.0/4. Both are reserved. */
static bool write_ipv4(char *text, size_t length, uint64_t serial) {
    static const unsigned first[] = {0, 0, 10, 100}, count[] = {0, 10, 90, 156};
    bool is_short = length < strlen("240.0.0.10");
    size_t digits = length - strlen(is_short ? "0..." : "240...");
    unsigned octets[3];
    for (size_t left = 3; left; left--) {
        size_t width = (digits + left - 1) / left;
        digits -= width;
        octets[left - 1] = first[width] + (unsigned)(serial % count[width]);
        serial /= count[width];
    }
    if (serial > (is_short ? 0 : 14))
        return false;
    snprintf(text, length + 1, "%u.%u.%u.%u", is_short ? 0 : 240 + (unsigned)serial, octets[0], octets[1], octets[2]);
    return true;
}

static void write_prefix(char *text, const char *prefix) {
    while (*prefix)
        *text++ = *prefix++;
}

/* The colons stay where they are. */
static bool write_hex_groups(char *text, size_t length, uint64_t serial, const char *prefix) {
    write_prefix(text, prefix);
    for (size_t i = length; i-- > strlen(prefix);) {
        if (text[i] != ':') {
            text[i] = "0123456789abcdef"[serial % 16];
            serial /= 16;
        }
    }
    return serial == 0;
}

/* In 100::/8, which is reserved. */
static bool write_ipv6(char *text, size_t length, uint64_t serial) {
    return write_hex_groups(text, length, serial, "01");
}

/* Locally administered. */
static bool write_mac(char *text, size_t length, uint64_t serial) {
    return write_hex_groups(text, length, serial, "02");
}

static bool write_with_prefix(char *text, size_t length, uint64_t serial, const char *prefix, const char *digits) {
    if (length <= strlen(prefix))
        return false;
    write_prefix(text, prefix);
    for (size_t i = length; i-- > strlen(prefix); serial /= strlen(digits))
        text[i] = digits[serial % strlen(digits)];
    return serial == 0;
}

static bool write_label(char *text, size_t length, uint64_t serial, const char *digits) {
    return write_with_prefix(text, length, serial, "host", digits) ||
           write_with_prefix(text, length, serial, "h", digits) ||
           write_with_prefix(text, length, serial, "", "qxzjkvw0123456789");
}

static bool write_numbered_label(char *text, size_t length, uint64_t serial) {
    return write_label(text, length, serial, "0123456789");
}

/* Logs are folded by which words have digits, so a name without any gets none. Without vowels it spells no word. */
static bool write_lettered_label(char *text, size_t length, uint64_t serial) {
    return write_label(text, length, serial, "xbcdfghjklmnpqrstvwz");
}

static const char *next_free_stand_in(struct pseudonym_assigner *assigner, struct bytes name, stand_in_writer *write,
                                      uint64_t *serial) {
    char *text = arena_copy(assigner->pseudonyms->arena, name);
    while (write(text, name.length, ++*serial)) {
        struct bytes candidate = {text, name.length};
        if (!host_table_find(assigner->pseudonyms, candidate) &&
            interner_find(assigner->taken, candidate) == INTERNER_NOT_FOUND) {
            interner_add(assigner->taken, candidate);
            return text;
        }
    }
    return NULL;
}

static const char **label_slot(struct pseudonym_assigner *assigner, struct bytes label) {
    AUTO_FREE char *lower = bytes_dup(label);
    for (char *c = lower; *c; c++)
        *c = (char)(ascii_is_upper(*c) ? *c | 0x20 : *c);
    return vec_at(&assigner->label_stand_ins, interner_add(assigner->labels, bytes_of(lower)));
}

/* Label by label, so that web-1 and web-1.example.com are still seen to be one machine. */
static const char *make_host_name(struct pseudonym_assigner *assigner, struct bytes name) {
    char *text = arena_copy(assigner->pseudonyms->arena, name);
    for (struct bytes rest = name; rest.length;) {
        struct bytes label = bytes_cut(&rest, '.');
        if (host_syntax_is_generic_label(label))
            continue;
        const char **stand_in = label_slot(assigner, label);
        bool has_digit = ascii_count(label, ascii_is_digit) > 0;
        if (!*stand_in)
            *stand_in = next_free_stand_in(assigner, label, has_digit ? write_numbered_label : write_lettered_label,
                                           &assigner->label_serials[has_digit][label.length]);
        if (!*stand_in)
            return NULL;
        memcpy(text + (label.data - name.data), *stand_in, label.length);
    }
    return text;
}

static void reserve_existing(struct pseudonym_assigner *assigner, const struct pseudonym *entry) {
    interner_add(assigner->taken, bytes_of(entry->stand_in));
    if (entry->form <= HOST_MAC)
        return;
    for (struct bytes rest = bytes_of(entry->name); rest.length;) {
        struct bytes label = bytes_cut(&rest, '.');
        struct bytes stand_in = {entry->stand_in + (label.data - entry->name), label.length};
        *label_slot(assigner, label) = stand_in.data;
        interner_add(assigner->taken, stand_in);
    }
}

static const char *make_stand_in(struct pseudonym_assigner *assigner, const struct pseudonym *entry) {
    static stand_in_writer *const writers[] = {
        [HOST_IPV4] = write_ipv4, [HOST_IPV6] = write_ipv6, [HOST_MAC] = write_mac};
    struct bytes name = bytes_of(entry->name);
    if (entry->form > HOST_MAC)
        return make_host_name(assigner, name);
    /* IPv6 addresses of one length can have room for different numbers of digits. */
    uint64_t *serial = &assigner->address_serials[entry->form][name.length];
    const char *stand_in = next_free_stand_in(assigner, name, writers[entry->form], serial);
    return stand_in ? stand_in : next_free_stand_in(assigner, name, writers[entry->form], &(uint64_t){0});
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(struct pseudonym *const *)left)->name, (*(struct pseudonym *const *)right)->name);
}

struct error *pseudonyms_assign(struct pseudonyms *pseudonyms) {
    if (pseudonyms->is_full)
        return error_new("there are more than %d addresses and host names; leave some logs out", MAX_PSEUDONYMS);
    AUTO(interner) taken = interner_new();
    AUTO(interner) labels = interner_new();
    struct pseudonym_assigner assigner = {.pseudonyms = pseudonyms, .taken = taken, .labels = labels};
    AUTO_VEC(struct pseudonym *) fresh = {0};
    vec_each(entry, &pseudonyms->all) {
        if (entry->stand_in)
            reserve_existing(&assigner, entry);
        else
            vec_push(&fresh, entry);
    }
    /* In order, so that the result does not depend on that of the files, and node-1 still sorts before node-2. */
    vec_sort(&fresh, compare_names);
    struct error *err = NULL;
    for (size_t i = 0; i < fresh.count && !err; i++) {
        fresh.items[i]->stand_in = make_stand_in(&assigner, fresh.items[i]);
        if (!fresh.items[i]->stand_in)
            err = error_new("no stand-in as short as %s is left; start a new key", fresh.items[i]->name);
    }
    vec_free(&assigner.label_stand_ins);
    return err;
}
