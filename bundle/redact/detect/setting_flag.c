#include "redact/detect/setting_flag.h"

#include "base/ascii.h"
#include "redact/detect/keyword_pattern.h"
#include "redact/detect/setting_value.h"

/* Whether this is the password flag of the program on the current command line. */
static bool is_short_flag(const struct secret_scan *scan, const struct scanned_setting *setting, struct bytes rest) {
    const struct short_flag *known = scan->short_flag;
    if (!known || !bytes_starts_with(setting->name, known->flag))
        return false;
    bool has_attached_value =
        setting->name.length > 2 || (!value_is_quote(setting->before) && value_is_quote(ascii_at(rest, 0)));
    return known->attached == has_attached_value;
}

static bool is_whole_argument(const struct scanned_setting *setting, struct bytes rest) {
    if (setting->quote_length)
        return value_is_quote(setting->before);
    return (uint8_t)ascii_at(rest, 0) <= ' ';
}

void setting_flag_start(struct secret_scan *scan, const struct scanned_setting *setting, struct bytes rest) {
    struct name_meaning meaning = scan_name_meaning(scan, setting->name);
    if (is_short_flag(scan, setting, rest)) {
        bool is_attached = scan->short_flag->attached;
        scan->short_flag = NULL;
        meaning = (struct name_meaning){NAME_SECRET, SECRET_PASSWORD};
        if (is_attached) {
            scan_move_to(scan, setting->name.data + strlen("-p"));
            scan->pending_flag = meaning;
            return;
        }
    }
    bool takes_secret = meaning.role == NAME_SECRET || meaning.role == NAME_WEAK || meaning.role == NAME_AMBIGUOUS;
    if (!takes_secret || !is_whole_argument(setting, rest))
        return;
    setting_syntax_skip_quote(scan, setting);
    scan->pending_flag = meaning;
    /* JSON arrays, YAML lists and /proc/PID/cmdline may have each argument on its own line. */
    scan->flag_spans_lines = setting->quote_length || scan->at_first_token || ascii_at(rest, 0) == '\0';
}

bool setting_flag_step(struct secret_scan *scan, struct bytes ahead) {
    bool is_continuation = ahead.data[0] == '\\' && ascii_is_control(ascii_at(ahead, 1));
    if (is_continuation)
        scan->flag_spans_lines = true;
    if (is_continuation || ahead.data[0] == ',') {
        scan->pos++;
        return true;
    }
    struct scanned_setting setting = {
        .name = bytes_of("-"),
        .meaning = scan->pending_flag,
        .before = scan_byte_before(scan, ahead.data),
        .separator = ' ',
        .value = ahead,
    };
    scan->pending_flag.role = NAME_PLAIN;
    if (ahead.data[0] == ']')
        return false;
    return setting_value_mask(scan, &setting);
}
