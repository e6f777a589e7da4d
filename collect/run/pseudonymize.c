#include "run/pseudonymize.h"

#include <limits.h>

#include "core/target.h"
#include "os/fd.h"
#include "pseudonyms/key_file.h"

static struct error *discard(void *context, struct bytes chunk) {
    (void)context, (void)chunk;
    return NULL;
}

static void learn_targets(const struct run *run, struct pseudonyms *pseudonyms) {
    char here[HOST_NAME_MAX + 1] = "";
    gethostname(here, sizeof here - 1);
    pseudonyms_add_host(pseudonyms, bytes_of(here));
    vec_each(each, &run->targets) {
        const struct target *target = *each;
        pseudonyms_add_host(pseudonyms, bytes_of(target->node));
        if (target->origin.name)
            pseudonyms_add_host(pseudonyms, bytes_of(target->origin.name));
        if (target->has_address && !target->access.address.socket_path)
            pseudonyms_add_host(pseudonyms, bytes_of(target->access.address.host));
    }
}

static void learn(const struct run *run, struct pseudonyms *pseudonyms) {
    learn_targets(run, pseudonyms);
    AUTO(redactor) finder = redactor_new_for_hook(pseudonyms_find, pseudonyms);
    const cJSON *manifest = manifest_document(run->reporter.manifest);
    AUTO_FREE char *text = alloc_check(cJSON_PrintUnformatted(manifest));
    free(redact_text(finder, text));
    for (const cJSON *entry = json_at(manifest, "files")->child; entry; entry = entry->next) {
        AUTO(stream) in = NULL;
        /* What can't be read now fails in the second pass too, and is reported there. */
        AUTO(error) err = spool_read(run->reporter.spool, json_text(entry, "path"), &in);
        if (!err)
            err = redact_stream(finder, in, discard, NULL);
    }
}

struct error *pseudonymize_files(struct run *run, struct pseudonyms *pseudonyms) {
    const struct bundle_output *output = &run->output;
    AUTO_FREE char *key_path = output->key_path ? xstrdup(output->key_path)
                                                : key_file_default_path(output_is_stream(output) ? NULL : output->path);
    AUTO_CLOSE int key = -1;
    struct error *err = key_file_open(key_path, pseudonyms, &key);
    if (err)
        return err;
    learn(run, pseudonyms);
    AUTO(redactor) replacer = redactor_new_for_hook(pseudonyms_replace, pseudonyms);
    if ((err = key_file_append(key, pseudonyms)) || (err = spool_rewrite(run->reporter.spool, replacer)))
        return err;
    reporter_say(&run->reporter, MESSAGE_INFO, KEY_FILE_ADVICE, key_path);
    return NULL;
}

cJSON *pseudonymize_manifest(const struct run *run, struct pseudonyms *pseudonyms) {
    AUTO(redactor) replacer = redactor_new_for_hook(pseudonyms_replace, pseudonyms);
    AUTO_FREE char *text = alloc_check(cJSON_PrintUnformatted(manifest_document(run->reporter.manifest)));
    AUTO_FREE char *replaced = redact_text(replacer, text);
    cJSON *manifest = alloc_check(cJSON_Parse(replaced));
    cJSON_AddTrueToObject(manifest, "pseudonymized");
    return manifest;
}
