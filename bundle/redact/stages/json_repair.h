/* Keeps JSON valid whatever was masked in it, by a user's pattern too: punctuation is put back, a number becomes
 * nines, and an escape or a character is masked whole or not at all. Lines that are not JSON are left as they are. */
#pragma once

#include "base/bytes.h"

/* Zero it to start. */
struct json_repair {
    enum { JSON_REPAIR_LINE_START, JSON_REPAIR_BETWEEN, JSON_REPAIR_STRING, JSON_REPAIR_NOT_JSON } state;
    bool in_document;     /* an earlier line began JSON, and nothing else has come since */
    bool after_backslash; /* the last byte was a backslash */
    unsigned unit_left;   /* bytes that belong to the escape or character at hand */
    bool unit_masked;
};

/* Mends `masked`, the copy of the next `original` bytes. */
void json_repair_apply(struct json_repair *guard, struct bytes original, char *masked);
