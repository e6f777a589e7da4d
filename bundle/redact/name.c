#include "redact/name.h"

#include "base/ascii.h"

enum { LONGEST = 64 };

/* A name's last letters, in lower case, and where its words start. */
struct words {
    char letters[LONGEST];
    bool starts[LONGEST];
    size_t length;
};

enum fit { ANY_END, WHOLE_WORD, WHOLE_NAME };

struct ending {
    const char *letters;
    size_t length;
    enum fit fit;
    struct name_meaning meaning;
};

#define ENDING(letters, fit, role, kind) \
    { \
        letters, sizeof(letters) - 1, fit, { \
            NAME_##role, SECRET_##kind \
        } \
    }

/* The first that fits counts. */
static const struct ending endings[] = {
    ENDING("password", ANY_END, SECRET, PASSWORD),
    ENDING("passwd", ANY_END, SECRET, PASSWORD),
    ENDING("passphrase", ANY_END, SECRET, PASSWORD),
    ENDING("passcode", ANY_END, SECRET, PASSWORD),
    ENDING("pass", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("pwd", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("pin", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("passwords", ANY_END, GROUP, PASSWORD),
    ENDING("publickeytoken", WHOLE_NAME, PLAIN, NONE), /* part of every .NET assembly's name */
    ENDING("token", ANY_END, SECRET, TOKEN),
    ENDING("tokens", ANY_END, GROUP, TOKEN),
    ENDING("secret", ANY_END, SECRET, TOKEN),
    ENDING("secretid", ANY_END, SECRET, TOKEN),
    ENDING("credential", ANY_END, SECRET, TOKEN),
    ENDING("credentials", ANY_END, SECRET, TOKEN),
    ENDING("jwt", WHOLE_WORD, SECRET, JWT),
    ENDING("authorization", ANY_END, SECRET, AUTHORIZATION),
    ENDING("cookie", ANY_END, SECRET, AUTHORIZATION),
    ENDING("httpauth", ANY_END, SECRET, PASSWORD),
    ENDING("basicauth", ANY_END, SECRET, PASSWORD),
    ENDING("encrypt", WHOLE_NAME, SECRET, KEY),
    ENDING("apikey", ANY_END, SECRET, KEY),
    ENDING("accesskey", ANY_END, SECRET, KEY),
    ENDING("accountkey", ANY_END, SECRET, KEY),
    ENDING("clientkey", ANY_END, SECRET, KEY),
    ENDING("encryptkey", ANY_END, SECRET, KEY),
    ENDING("encryptionkey", ANY_END, SECRET, KEY),
    ENDING("hmackey", ANY_END, SECRET, KEY),
    ENDING("licensekey", ANY_END, SECRET, KEY),
    ENDING("masterkey", ANY_END, SECRET, KEY),
    ENDING("privatekey", ANY_END, SECRET, KEY),
    ENDING("recoverykey", ANY_END, SECRET, KEY),
    ENDING("secretkey", ANY_END, SECRET, KEY),
    ENDING("secretkeybase", ANY_END, SECRET, KEY),
    ENDING("sessionkey", ANY_END, SECRET, KEY),
    ENDING("sharedkey", ANY_END, SECRET, KEY),
    ENDING("signingkey", ANY_END, SECRET, KEY),
    ENDING("unsealkey", ANY_END, SECRET, KEY),
    ENDING("key", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("keys", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("license", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("auth", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("code", WHOLE_NAME, AMBIGUOUS, TOKEN),
    ENDING("sig", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("signature", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("env", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("envs", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("envvars", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("environ", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("environment", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("environmentvariables", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("name", WHOLE_NAME, OF_PAIR, NONE),
    ENDING("value", WHOLE_NAME, PAIR_VALUE, NONE),
};

/* Last words that say how a value is written or which one it is, and not what it is. */
static const char forms[] = "value data string str b base hex pem hash raw plain old new prod production confirmation ";

static void split(struct bytes name, struct words *words) {
    name = bytes_skip(name, name.length - MIN(name.length, LONGEST));
    words->length = 0;
    for (size_t i = 0; i < name.length; i++) {
        char c = name.data[i], before = ascii_at(name, i - 1);
        if (!ascii_is_letter(c))
            continue;
        bool hump = ascii_is_upper(c) && (ascii_is_lower(before) || ascii_is_lower(ascii_at(name, i + 1)));
        words->starts[words->length] = words->length == 0 || hump || !ascii_is_letter(before);
        words->letters[words->length++] = (char)(c | 0x20);
    }
}

static const struct ending *find_ending(const struct words *words) {
    char last = words->letters[words->length - 1];
    for (const struct ending *ending = endings; ending < endings + COUNT_OF(endings); ending++) {
        if (ending->letters[ending->length - 1] != last || ending->length > words->length)
            continue;
        size_t start = words->length - ending->length;
        bool fits = ending->fit == ANY_END || (ending->fit == WHOLE_WORD ? words->starts[start] : start == 0);
        if (fits && memcmp(words->letters + start, ending->letters, ending->length) == 0)
            return ending;
    }
    return NULL;
}

static bool drop_form(struct words *words) {
    size_t start = words->length - 1;
    while (!words->starts[start])
        start--;
    if (start == 0 || !ascii_is_among((struct bytes){words->letters + start, words->length - start}, forms))
        return false;
    words->length = start;
    return true;
}

struct name_meaning name_meaning(struct bytes name) {
    struct words words;
    split(name, &words);
    const struct ending *ending = words.length ? find_ending(&words) : NULL;
    if (!ending && words.length && drop_form(&words)) {
        ending = find_ending(&words);
        if (ending && ending->meaning.kind == SECRET_NONE)
            ending = NULL;
    }
    return ending ? ending->meaning : (struct name_meaning){NAME_PLAIN, SECRET_NONE};
}

static bool is_variable_byte(char c) {
    return ascii_is_upper(c) || ascii_is_digit(c) || c == '_';
}

bool name_is_variable(struct bytes name) {
    return name.length >= 2 && ascii_is_upper(name.data[0]) && ascii_all(name, is_variable_byte);
}

bool name_tunes_runtime(struct bytes name) {
    return ascii_is_among(name, "gogc gomaxprocs gomemlimit godebug gotraceback malloc_arena_max ");
}
