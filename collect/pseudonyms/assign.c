/* Assigns stand-ins. Each is the next free serial number, written in a form that no real machine has. It reveals
 * nothing about the name except its length. */
#include <stdio.h>

#include "base/ascii.h"
#include "pseudonyms/host_syntax.h"
#include "pseudonyms/host_table.h"

enum { MAX_ADDRESS = 39 };

struct pseudonym_assigner {
    struct pseudonyms *pseudonyms;
    struct interner *taken;            /* the stand-ins in use, for whole names and for labels */
    struct interner *labels;           /* the real labels, in lower case */
    VEC(const char *) label_stand_ins; /* by the label's id */
    /* The last serial number tried. */
    uint64_t address_serials[HOST_MAC + 1][MAX_ADDRESS + 1]; /* by form and length */
    uint64_t numbered_label_serials[MAX_HOST_NAME + 1];      /* by length */
    uint64_t lettered_label_serials[MAX_HOST_NAME + 1];
};

/* Overwrites the name in `text` with the stand-in for `serial`. Returns false if that number does not fit. */
typedef bool stand_in_writer(char *text, size_t length, uint64_t serial);

/* Uses 240.0.0.0/4, or 0.0.0.0/8 if the address must be short. Both are reserved. The available digits are spread over
 * the last three octets, and `serial` is written in them as a mixed-radix number. */
static bool write_ipv4(char *text, size_t length, uint64_t serial) {
    static const struct {
        unsigned first, count;
    } ranges[] = {{0, 10}, {10, 90}, {100, 156}}; /* of the octets with one, two and three digits */
    bool is_short = length < strlen("240.0.0.10");
    unsigned first_octet = 240;
    unsigned first_octet_count = 15;
    size_t digits = length - strlen("240...");
    if (is_short) {
        first_octet = 0;
        first_octet_count = 1;
        digits = length - strlen("0...");
    }
    unsigned octets[3];
    for (size_t left = 3; left > 0; left--) {
        size_t width = (digits + left - 1) / left;
        digits -= width;
        octets[left - 1] = ranges[width - 1].first + (unsigned)(serial % ranges[width - 1].count);
        serial /= ranges[width - 1].count;
    }
    if (serial >= first_octet_count)
        return false;
    snprintf(text, length + 1, "%u.%u.%u.%u", first_octet + (unsigned)serial, octets[0], octets[1], octets[2]);
    return true;
}

static void write_prefix(char *text, const char *prefix) {
    while (*prefix)
        *text++ = *prefix++;
}

/* Keeps the colons where they are. */
static bool write_hex_groups(char *text, size_t length, uint64_t serial, const char *prefix) {
    write_prefix(text, prefix);
    for (size_t end = length; end > strlen(prefix); end--) {
        if (text[end - 1] != ':') {
            text[end - 1] = "0123456789abcdef"[serial % 16];
            serial /= 16;
        }
    }
    return serial == 0;
}

/* Uses 100::/8, which is reserved. */
static bool write_ipv6(char *text, size_t length, uint64_t serial) {
    return write_hex_groups(text, length, serial, "01");
}

/* Uses a locally administered address. */
static bool write_mac(char *text, size_t length, uint64_t serial) {
    return write_hex_groups(text, length, serial, "02");
}

/* Writes `prefix`, and then `serial` with the given alphabet of digits. */
static bool write_with_prefix(char *text, size_t length, uint64_t serial, const char *prefix, const char *digits) {
    if (length <= strlen(prefix))
        return false;
    write_prefix(text, prefix);
    size_t base = strlen(digits);
    for (size_t end = length; end > strlen(prefix); end--) {
        text[end - 1] = digits[serial % base];
        serial /= base;
    }
    return serial == 0;
}

/* Uses the longest prefix that leaves room for the number. */
static bool write_label(char *text, size_t length, uint64_t serial, const char *digits) {
    if (write_with_prefix(text, length, serial, "host", digits))
        return true;
    if (write_with_prefix(text, length, serial, "h", digits))
        return true;
    return write_with_prefix(text, length, serial, "", "qxzjkvw0123456789");
}

static bool write_numbered_label(char *text, size_t length, uint64_t serial) {
    return write_label(text, length, serial, "0123456789");
}

/* Log lines are grouped by which of their words have digits, so a name without digits gets a stand-in without. The
 * alphabet has no vowels, so it can't spell a word. */
static bool write_lettered_label(char *text, size_t length, uint64_t serial) {
    return write_label(text, length, serial, "xbcdfghjklmnpqrstvwz");
}

/* Returns the first stand-in after `*serial` that is neither in use nor a real name, or NULL if none is left. */
static const char *next_free_stand_in(struct pseudonym_assigner *assigner, struct bytes name, stand_in_writer *write,
                                      uint64_t *serial) {
    char *text = arena_copy(assigner->pseudonyms->arena, name);
    struct bytes candidate = {text, name.length};
    for (;;) {
        (*serial)++;
        if (!write(text, name.length, *serial))
            return NULL;
        if (!host_table_find(assigner->pseudonyms, candidate) &&
            interner_find(assigner->taken, candidate) == INTERNER_NOT_FOUND) {
            interner_add(assigner->taken, candidate);
            return text;
        }
    }
}

static const char **label_slot(struct pseudonym_assigner *assigner, struct bytes label) {
    AUTO_FREE char *lower = bytes_dup(label);
    for (char *c = lower; *c; c++) {
        if (ascii_is_upper(*c))
            *c |= 0x20;
    }
    return vec_at(&assigner->label_stand_ins, interner_add(assigner->labels, bytes_of(lower)));
}

static const char *make_label(struct pseudonym_assigner *assigner, struct bytes label) {
    if (ascii_count(label, ascii_is_digit))
        return next_free_stand_in(assigner, label, write_numbered_label,
                                  &assigner->numbered_label_serials[label.length]);
    return next_free_stand_in(assigner, label, write_lettered_label, &assigner->lettered_label_serials[label.length]);
}

/* Replaces each label separately, so that web-1 and web-1.example.com are still recognizable as one machine. */
static const char *make_host_name(struct pseudonym_assigner *assigner, struct bytes name) {
    char *text = arena_copy(assigner->pseudonyms->arena, name);
    struct bytes rest = name;
    while (rest.length) {
        struct bytes label = bytes_cut(&rest, '.');
        if (host_syntax_is_generic_label(label))
            continue;
        const char **stand_in = label_slot(assigner, label);
        if (!*stand_in)
            *stand_in = make_label(assigner, label);
        if (!*stand_in)
            return NULL;
        memcpy(text + (label.data - name.data), *stand_in, label.length);
    }
    return text;
}

static bool is_address(const struct pseudonym *entry) {
    return entry->form == HOST_IPV4 || entry->form == HOST_IPV6 || entry->form == HOST_MAC;
}

/* Marks a stand-in from the key file, and those of its labels, as in use. */
static void reserve_existing(struct pseudonym_assigner *assigner, const struct pseudonym *entry) {
    interner_add(assigner->taken, bytes_of(entry->stand_in));
    if (is_address(entry))
        return;
    struct bytes rest = bytes_of(entry->name);
    while (rest.length) {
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
    if (!is_address(entry))
        return make_host_name(assigner, name);
    uint64_t *serial = &assigner->address_serials[entry->form][name.length];
    const char *stand_in = next_free_stand_in(assigner, name, writers[entry->form], serial);
    if (stand_in)
        return stand_in;
    /* IPv6 addresses of one length differ in how many digits they have, so a lower number may still be free. */
    uint64_t restart = 0;
    return next_free_stand_in(assigner, name, writers[entry->form], &restart);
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
    AUTO_VEC(struct pseudonym *) unassigned = {0};
    vec_each(entry, &pseudonyms->all) {
        if (entry->stand_in)
            reserve_existing(&assigner, entry);
        else
            vec_push(&unassigned, entry);
    }
    /* Sorted, so that the result does not depend on the order of the files, and node-1 still sorts before node-2. */
    vec_sort(&unassigned, compare_names);
    struct error *err = NULL;
    for (size_t i = 0; i < unassigned.count && !err; i++) {
        struct pseudonym *entry = unassigned.items[i];
        entry->stand_in = make_stand_in(&assigner, entry);
        if (!entry->stand_in)
            err = error_new("no stand-in as short as %s is left; start a new key", entry->name);
    }
    vec_free(&assigner.label_stand_ins);
    return err;
}
