/* The detectors need the context of a value, so the document is walked twice. The first walk prints it as JSON, which
 * is then scanned. The second walk follows the same text and copies the masks back. Both leave out members that contain
 * no text, which saves most of the work. */
#include "redact/json_document.h"

#include "redact/stages/quoted_string.h"
#include "redact/stages/stage.h"

struct json_mask_pass {
    struct buffer text;
    const char *masked; /* NULL in the first walk. In the second, the current position in `text` */
};

static void visit_byte(struct json_mask_pass *pass, char byte) {
    if (pass->masked)
        pass->masked++;
    else
        buffer_add_byte(&pass->text, byte);
}

static void visit_string(struct json_mask_pass *pass, char *string) {
    visit_byte(pass, '"');
    if (pass->masked)
        quoted_string_copy_masks(&pass->masked, string, strlen(string));
    else
        quoted_string_append(&pass->text, bytes_of(string));
    visit_byte(pass, '"');
}

static bool may_hold_text(const cJSON *item) {
    if (cJSON_IsString(item))
        return item->valuestring[0] != '\0';
    return item->child != NULL;
}

/* The parser has limited the depth of this recursion. */
static void visit_item(struct json_mask_pass *pass, cJSON *item) {
    if (cJSON_IsString(item)) {
        visit_string(pass, item->valuestring);
        return;
    }
    bool is_object = cJSON_IsObject(item);
    const char *brackets = is_object ? "{}" : "[]";
    bool is_first = true;
    visit_byte(pass, brackets[0]);
    for (cJSON *child = item->child; child; child = child->next) {
        if (!may_hold_text(child))
            continue;
        if (!is_first)
            visit_byte(pass, ',');
        is_first = false;
        if (is_object) {
            visit_string(pass, child->string);
            visit_byte(pass, ':');
        }
        visit_item(pass, child);
    }
    visit_byte(pass, brackets[1]);
}

void redact_document(struct redactor *redactor, cJSON *document) {
    if (!document || !may_hold_text(document))
        return;
    struct json_mask_pass pass = {0};
    visit_item(&pass, document);
    if (text_stage_mask(redactor, pass.text.data, pass.text.length)) {
        pass.masked = pass.text.data;
        visit_item(&pass, document);
    }
    buffer_free(&pass.text);
}
