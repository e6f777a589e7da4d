/* The scanner needs a value's surroundings, so the document is written out as JSON again, scanned, and walked a second
 * time to carry the masks back. Members that hold no text are left out, which spares most of the work. */
#include "redact/json_document.h"

#include "redact/quoted_string.h"
#include "redact/stages/stage.h"

struct json_mask_pass {
    struct buffer text;
    const char *masked; /* NULL while writing; else the place in `text` that has been reached */
};

static void pass_byte(struct json_mask_pass *pass, char byte) {
    if (pass->masked)
        pass->masked++;
    else
        buffer_add_byte(&pass->text, byte);
}

static void pass_string(struct json_mask_pass *pass, char *string) {
    pass_byte(pass, '"');
    if (pass->masked)
        quoted_string_copy_masks(&pass->masked, string, strlen(string));
    else
        quoted_string_append(&pass->text, bytes_of(string));
    pass_byte(pass, '"');
}

static bool may_hold_text(const cJSON *item) {
    return cJSON_IsString(item) ? *item->valuestring != '\0' : item->child != NULL;
}

/* The parser has bounded the depth. */
static void pass_item(struct json_mask_pass *pass, cJSON *item) {
    if (cJSON_IsString(item)) {
        pass_string(pass, item->valuestring);
        return;
    }
    bool is_object = cJSON_IsObject(item), is_first = true;
    pass_byte(pass, is_object ? '{' : '[');
    for (cJSON *child = item->child; child; child = child->next) {
        if (!may_hold_text(child))
            continue;
        if (!is_first)
            pass_byte(pass, ',');
        is_first = false;
        if (is_object) {
            pass_string(pass, child->string);
            pass_byte(pass, ':');
        }
        pass_item(pass, child);
    }
    pass_byte(pass, is_object ? '}' : ']');
}

void redact_document(struct redactor *redactor, cJSON *document) {
    if (!document || !may_hold_text(document))
        return;
    struct json_mask_pass pass = {0};
    pass_item(&pass, document);
    if (text_stage_mask(redactor, pass.text.data, pass.text.length)) {
        pass.masked = pass.text.data;
        pass_item(&pass, document);
    }
    buffer_free(&pass.text);
}
