#include "run/pseudonymize.h"

#include <limits.h>

#include "os/fd.h"
#include "pseudonyms/mapping_file.h"
#include "store/manifest_json.h"

static char *print_manifest(const struct manifest *manifest) {
    AUTO(cJSON) json = manifest_json_all(manifest);
    return alloc_check(cJSON_PrintUnformatted(json));
}

static void add_known_hosts(const struct run *run, struct pseudonyms *pseudonyms) {
    char hostname[HOST_NAME_MAX + 1] = "";
    gethostname(hostname, sizeof hostname - 1);
    pseudonyms_add_host(pseudonyms, bytes_of(hostname));
    vec_each(item, &run->targets) {
        const struct target *target = *item;
        pseudonyms_add_host(pseudonyms, bytes_of(target->node));
        if (target->origin.name)
            pseudonyms_add_host(pseudonyms, bytes_of(target->origin.name));
        if (target->has_address && !target->access.address.socket_path)
            pseudonyms_add_host(pseudonyms, bytes_of(target->access.address.host));
    }
}

static struct error *discard_output(void *context, struct bytes chunk) {
    (void)context;
    (void)chunk;
    return NULL;
}

/* The first pass: finds the names and addresses in the manifest and in every file. */
static void find_names(const struct run *run, struct pseudonyms *pseudonyms) {
    AUTO(redactor) finder = redactor_new_for_hook(pseudonyms_find, pseudonyms);
    AUTO_FREE char *manifest_text = print_manifest(run->reporter.manifest);
    free(redact_text(finder, manifest_text));
    vec_each(file, &run->reporter.manifest->files) {
        AUTO(stream) in = NULL;
        /* A file that can't be read fails in the second pass too, and is reported there. */
        AUTO(error) err = spool_read(run->reporter.spool, file->path, &in);
        if (!err)
            err = redact_stream(finder, in, discard_output, NULL);
    }
}

static char *choose_key_path(const struct bundle_output *output) {
    if (output->key_path)
        return xstrdup(output->key_path);
    return mapping_file_default_path(output_is_stream(output) ? NULL : output->path);
}

struct error *pseudonymize_files(struct run *run, struct pseudonyms *pseudonyms) {
    AUTO_FREE char *key_path = choose_key_path(&run->output);
    AUTO_CLOSE int key_fd = -1;
    struct error *err = mapping_file_open(key_path, pseudonyms, &key_fd);
    if (err)
        return err;
    add_known_hosts(run, pseudonyms);
    find_names(run, pseudonyms);
    err = mapping_file_append(key_fd, pseudonyms);
    if (err)
        return err;
    AUTO(redactor) replacer = redactor_new_for_hook(pseudonyms_replace, pseudonyms);
    err = spool_rewrite(run->reporter.spool, replacer);
    if (err)
        return err;
    reporter_say(&run->reporter, MESSAGE_INFO, MAPPING_FILE_ADVICE, key_path);
    return NULL;
}

cJSON *pseudonymize_manifest(const struct manifest *manifest, struct pseudonyms *pseudonyms) {
    AUTO(redactor) replacer = redactor_new_for_hook(pseudonyms_replace, pseudonyms);
    AUTO_FREE char *text = print_manifest(manifest);
    AUTO_FREE char *replaced = redact_text(replacer, text);
    cJSON *json = alloc_check(cJSON_Parse(replaced));
    cJSON_AddTrueToObject(json, "pseudonymized");
    return json;
}
