#include "redact/detect/token_prefix.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum { MIN_TOKEN = 20, MIN_BODY = 16, MAX_WHOLE_WORD = 512 };

/* The validators. `token` includes the prefix, and `body` is what follows it. */

static bool has_random_body(struct bytes token, struct bytes body) {
    (void)token;
    if (body.length < MIN_BODY)
        return false;
    for (struct bytes rest = body; rest.length;) {
        struct bytes part = ascii_span(rest, ascii_is_alnum);
        if (part.length >= MIN_BODY && !randomness_is_name(part))
            return true;
        rest = bytes_skip(rest, part.length + 1);
    }
    return randomness_is_mixed_case(body) || randomness_is_uuid(body);
}

static bool is_jwt(struct bytes token, struct bytes body) {
    return memchr(body.data, '.', body.length) || token.length > 200;
}

static bool is_upper_or_digit(char c) {
    return ascii_is_upper(c) || ascii_is_digit(c);
}

static bool is_aws_key(struct bytes token, struct bytes body) {
    (void)body;
    return ascii_span(token, is_upper_or_digit).length == 20;
}

/* Before Vault 1.10, a token was "s." and 24 random bytes. A method on a Go receiver called `s` is made of words. */
static bool is_old_vault_token(struct bytes token, struct bytes body) {
    (void)token;
    body = ascii_span(body, ascii_is_alnum);
    return body.length == 24 && !randomness_is_name(body);
}

static bool has_32_hex_digits(struct bytes token, struct bytes body) {
    (void)token;
    return body.length == 32 && ascii_all(body, ascii_is_hex);
}

static bool is_nats_seed(struct bytes token, struct bytes body) {
    return token.length == 58 && ascii_all(body, is_upper_or_digit);
}

static const struct token_prefix {
    const char *text;
    enum secret_kind kind;
    bool (*is_valid)(struct bytes token, struct bytes body); /* NULL means has_random_body */
} prefixes[] = {
    {"eyJ", SECRET_JWT, is_jwt},
    {"LS0tLS1CRUdJTi", SECRET_PEM, NULL}, /* "-----BEGIN" in base64, as in a kubeconfig */
    {"s.", SECRET_TOKEN, is_old_vault_token},
    {"r.", SECRET_TOKEN, is_old_vault_token},
    {"AKIA", SECRET_KEY, is_aws_key},
    {"ASIA", SECRET_KEY, is_aws_key},
    {"ABIA", SECRET_KEY, is_aws_key},
    {"ACCA", SECRET_KEY, is_aws_key},
    {"SK", SECRET_KEY, has_32_hex_digits},   /* Twilio */
    {"key-", SECRET_KEY, has_32_hex_digits}, /* Mailgun */
    {"SU", SECRET_KEY, is_nats_seed},
    {"SA", SECRET_KEY, is_nats_seed},
    {"SO", SECRET_KEY, is_nats_seed},
    /* HashiCorp */
    {"hvs.", SECRET_TOKEN, NULL},
    {"hvb.", SECRET_TOKEN, NULL},
    {"hvr.", SECRET_TOKEN, NULL},
    {"hvp.", SECRET_TOKEN, NULL},
    {"b.AAAA", SECRET_TOKEN, NULL},
    {"atlasv1.", SECRET_TOKEN, NULL},
    /* GitHub and GitLab */
    {"ghp_", SECRET_TOKEN, NULL},
    {"gho_", SECRET_TOKEN, NULL},
    {"ghs_", SECRET_TOKEN, NULL},
    {"ghu_", SECRET_TOKEN, NULL},
    {"ghr_", SECRET_TOKEN, NULL},
    {"github_pat_", SECRET_TOKEN, NULL},
    {"glpat-", SECRET_TOKEN, NULL},
    {"glrt-", SECRET_TOKEN, NULL},
    {"gldt-", SECRET_TOKEN, NULL},
    {"glptt-", SECRET_TOKEN, NULL},
    {"glcbt-", SECRET_TOKEN, NULL},
    {"glft-", SECRET_TOKEN, NULL},
    {"glimt-", SECRET_TOKEN, NULL},
    {"gloas-", SECRET_TOKEN, NULL},
    {"glsoat-", SECRET_TOKEN, NULL},
    {"glagent-", SECRET_TOKEN, NULL},
    {"GR1348941", SECRET_TOKEN, NULL},
    /* Package registries and CI */
    {"npm_", SECRET_TOKEN, NULL},
    {"oy2", SECRET_TOKEN, NULL},
    {"pypi-", SECRET_TOKEN, NULL},
    {"rubygems_", SECRET_TOKEN, NULL},
    {"dckr_pat_", SECRET_TOKEN, NULL},
    {"dckr_oat_", SECRET_TOKEN, NULL},
    {"AKCp", SECRET_TOKEN, NULL},
    {"cmVmdGtu", SECRET_TOKEN, NULL},
    {"CLOJARS_", SECRET_TOKEN, NULL},
    {"bkua_", SECRET_TOKEN, NULL},
    {"bkaa_", SECRET_TOKEN, NULL},
    {"CCIPAT_", SECRET_TOKEN, NULL},
    {"CCIPRJ_", SECRET_TOKEN, NULL},
    {"sqp_", SECRET_TOKEN, NULL},
    {"squ_", SECRET_TOKEN, NULL},
    {"sqa_", SECRET_TOKEN, NULL},
    {"sgp_", SECRET_TOKEN, NULL},
    {"pul-", SECRET_TOKEN, NULL},
    {"ATATT", SECRET_TOKEN, NULL},
    {"ATCTT", SECRET_TOKEN, NULL},
    {"ATBB", SECRET_TOKEN, NULL},
    {"nfp_", SECRET_TOKEN, NULL},
    /* Clouds */
    {"ya29.", SECRET_TOKEN, NULL},
    {"GOCSPX-", SECRET_TOKEN, NULL},
    {"dop_v1_", SECRET_TOKEN, NULL},
    {"doo_v1_", SECRET_TOKEN, NULL},
    {"dor_v1_", SECRET_TOKEN, NULL},
    {"dapi", SECRET_TOKEN, NULL},
    {"fo1_", SECRET_TOKEN, NULL},
    {"fm2_", SECRET_TOKEN, NULL},
    {"HRKU-", SECRET_TOKEN, NULL},
    {"sbp_", SECRET_TOKEN, NULL},
    {"sb_secret_", SECRET_TOKEN, NULL},
    {"pscale_", SECRET_TOKEN, NULL},
    {"AVNS_", SECRET_TOKEN, NULL},
    {"tskey-", SECRET_TOKEN, NULL},
    {"SWMTKN-", SECRET_TOKEN, NULL},
    {"SWMKEY-", SECRET_TOKEN, NULL},
    {"FwoGZXIvYXdz", SECRET_TOKEN, NULL},
    {"IQoJb3JpZ2lu", SECRET_TOKEN, NULL},
    /* Monitoring */
    {"glsa_", SECRET_TOKEN, NULL},
    {"glc_", SECRET_TOKEN, NULL},
    {"NRAK-", SECRET_TOKEN, NULL},
    {"NRII-", SECRET_TOKEN, NULL},
    {"NRIQ-", SECRET_TOKEN, NULL},
    {"NRAA-", SECRET_TOKEN, NULL},
    {"dt0c01.", SECRET_TOKEN, NULL},
    {"dt0s16.", SECRET_TOKEN, NULL},
    {"sntrys_", SECRET_TOKEN, NULL},
    {"sntryu_", SECRET_TOKEN, NULL},
    {"hcaik_", SECRET_TOKEN, NULL},
    {"hcxik_", SECRET_TOKEN, NULL},
    {"xaat-", SECRET_TOKEN, NULL},
    {"phx_", SECRET_TOKEN, NULL},
    /* Chat, mail and other services */
    {"xoxa-", SECRET_TOKEN, NULL},
    {"xoxb-", SECRET_TOKEN, NULL},
    {"xoxc-", SECRET_TOKEN, NULL},
    {"xoxd-", SECRET_TOKEN, NULL},
    {"xoxe-", SECRET_TOKEN, NULL},
    {"xoxe.", SECRET_TOKEN, NULL},
    {"xoxp-", SECRET_TOKEN, NULL},
    {"xoxr-", SECRET_TOKEN, NULL},
    {"xoxs-", SECRET_TOKEN, NULL},
    {"xapp-", SECRET_TOKEN, NULL},
    {"SG.", SECRET_TOKEN, NULL},
    {"xkeysib-", SECRET_TOKEN, NULL},
    {"xsmtpsib-", SECRET_TOKEN, NULL},
    {"pat-na1-", SECRET_TOKEN, NULL},
    {"pat-eu1-", SECRET_TOKEN, NULL},
    {"lin_api_", SECRET_TOKEN, NULL},
    {"ntn_", SECRET_TOKEN, NULL},
    {"figd_", SECRET_TOKEN, NULL},
    {"PMAK-", SECRET_TOKEN, NULL},
    {"dp.st.", SECRET_TOKEN, NULL},
    {"dp.pt.", SECRET_TOKEN, NULL},
    {"dp.sa.", SECRET_TOKEN, NULL},
    {"dp.ct.", SECRET_TOKEN, NULL},
    {"EAAC", SECRET_TOKEN, NULL},
    {"EAAG", SECRET_TOKEN, NULL},
    /* Payments and shops */
    {"sk_live_", SECRET_KEY, NULL},
    {"sk_test_", SECRET_KEY, NULL},
    {"rk_live_", SECRET_KEY, NULL},
    {"rk_test_", SECRET_KEY, NULL},
    {"whsec_", SECRET_KEY, NULL},
    {"sq0atp-", SECRET_KEY, NULL},
    {"sq0csp-", SECRET_KEY, NULL},
    {"shpat_", SECRET_KEY, NULL},
    {"shpca_", SECRET_KEY, NULL},
    {"shppa_", SECRET_KEY, NULL},
    {"shpss_", SECRET_KEY, NULL},
    {"shippo_", SECRET_KEY, NULL},
    {"FLWSECK", SECRET_KEY, NULL},
    /* Machine learning services */
    {"sk-", SECRET_KEY, NULL},
    {"hf_", SECRET_KEY, NULL},
    {"gsk_", SECRET_KEY, NULL},
    {"r8_", SECRET_KEY, NULL},
    {"pplx-", SECRET_KEY, NULL},
    {"xai-", SECRET_KEY, NULL},
    {"nvapi-", SECRET_KEY, NULL},
    /* Others */
    {"md5", SECRET_PASSWORD, has_32_hex_digits}, /* a PostgreSQL password hash */
    {"AIza", SECRET_KEY, NULL},
    {"LTAI", SECRET_KEY, NULL},
    {"AGE-SECRET-KEY-", SECRET_KEY, NULL},
    {"AGE-PLUGIN-", SECRET_KEY, NULL},
};

static size_t filter_key(const char *text) {
    return (size_t)(uint8_t)text[0] * 67 + (uint8_t)text[1];
}

void token_prefix_fill_filter(struct prefilter *filter) {
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        prefilter_add(filter, filter_key(prefixes[i].text));
}

/* Returns the row that accepts `token`, or NULL. */
static const struct token_prefix *find_prefix(struct bytes token) {
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const struct token_prefix *prefix = &prefixes[i];
        struct bytes body = token;
        if (prefix->text[0] != token.data[0] || !bytes_consume(&body, prefix->text))
            continue;
        bool (*is_valid)(struct bytes, struct bytes) = prefix->is_valid ? prefix->is_valid : has_random_body;
        if (is_valid(token, body))
            return prefix;
    }
    return NULL;
}

/* Looks for a token that continues past the end of `word`, because it has base64 punctuation or is very long. */
static const struct token_prefix *find_extended_token(struct bytes text, struct bytes word, struct bytes *token) {
    char next = ascii_at(text, word.length);
    bool is_long = word.length > MAX_WHOLE_WORD;
    if (next != '+' && next != '/' && next != '=' && !is_long)
        return NULL;
    *token = value_extent(text, (struct value_style){.end = VALUE_TOKEN});
    /* A token can also be a step of a path, or be followed by "=value". So the extension must not be made of words. */
    struct bytes extension = bytes_skip(*token, word.length);
    if (!is_long && extension.length >= 4 && randomness_is_name(extension))
        return NULL;
    return find_prefix(*token);
}

bool token_prefix_mask(struct secret_scan *scan, struct bytes ahead, struct bytes word) {
    for (size_t i = 0; i == 0 || i + MIN_TOKEN <= word.length; i++) {
        if (i > 0 && ascii_is_alnum(word.data[i - 1]))
            continue;
        struct bytes text = bytes_skip(ahead, i);
        if (text.length < MIN_TOKEN || !prefilter_has(&scan->redactor->prefix_filter, filter_key(text.data)))
            continue;
        struct bytes rest_of_word = bytes_skip(word, i);
        struct bytes token = {0};
        const struct token_prefix *prefix = find_extended_token(text, rest_of_word, &token);
        if (!prefix && rest_of_word.length >= MIN_TOKEN) {
            token = rest_of_word;
            prefix = find_prefix(token);
        }
        if (prefix) {
            scan_mask_value(scan, text, token, (struct value_style){.end = VALUE_TOKEN}, prefix->kind);
            return true;
        }
    }
    return false;
}
