#include "rewrite/rewrite.h"

#include <sys/stat.h>

#include "base/buffer.h"
#include "os/fd.h"
#include "pseudonyms/key_file.h"
#include "rewrite/manifest_checksums.h"
#include "rewrite/recompress.h"
#include "rewrite/writer_process.h"
#include "sandbox/sandbox.h"

struct rewriter {
    const struct rewrite_options *options;
    struct staging staging;
    char *top_folder; /* for the files of a folder; else NULL */
    bool is_single;
    struct error *failure;

    struct pseudonyms *pseudonyms; /* NULL without --pseudonymize, and then the next two are not open */
    struct staging spare;
    int key_fd;
};

static void on_damage(void *context, const char *path, const char *message) {
    const struct rewrite_options *rewrite = ((struct rewriter *)context)->options;
    rewrite->warn(rewrite->context, path, message);
}

/* Whoever unpacks the copy must not be led out of their folder. */
static char *member_name(const struct rewriter *rewriter, const struct walk_file *file) {
    AUTO_FREE char *stored = recompress_name(file);
    AUTO_BUFFER name = {0};
    buffer_add_text(&name, rewriter->top_folder ? rewriter->top_folder : "");
    for (struct bytes rest = bytes_of(stored); rest.length;) {
        struct bytes step = bytes_cut(&rest, '/');
        if (step.length && !bytes_is(step, ".."))
            buffer_printf(&name, "%s%.*s", name.length ? "/" : "", BYTES_ARG(step));
    }
    return redact_text(rewriter->options->redactor, name.length ? name.data : "unnamed");
}

static bool add_file(void *context, const struct walk_file *file) {
    struct rewriter *rewriter = context;
    if (!file->content) {
        on_damage(context, file->path, file->skip_reason);
        return true;
    }
    rewriter->is_single = file->loose;
    AUTO_FREE char *name = member_name(rewriter, file);
    AUTO(stream) packed = recompress_stream(file);
    AUTO(error) err = staging_add(&rewriter->staging, rewriter->options->redactor, name, file->modified,
                                  packed ? packed : file->content);
    if (rewriter->staging.write_failed)
        rewriter->failure = error_wrap(TAKE(err), "%s", file->path);
    else if (err)
        on_damage(context, file->path, error_message(err));
    return !rewriter->failure;
}

static struct error *write_chunk(void *descriptor, struct bytes chunk) {
    bool written = fd_write(*(int *)descriptor, chunk) == chunk.length;
    return written ? NULL : error_from_errno(errno, "it can't be written");
}

static struct error *write_to(const struct rewriter *rewriter, int descriptor) {
    const struct staging *staging = &rewriter->staging;
    return rewriter->is_single ? staging_read(staging, &staging->files.items[0], write_chunk, &descriptor)
                               : staging_pack(staging, descriptor);
}

static bool is_stream(const char *output) {
    struct stat status;
    return strcmp(output, "-") == 0 || (stat(output, &status) == 0 && !S_ISREG(status.st_mode));
}

static char *folder_name(const char *input) {
    struct stat status;
    AUTO_FREE char *real = strcmp(input, "-") == 0 ? NULL : realpath(input, NULL);
    return real && stat(real, &status) == 0 && S_ISDIR(status.st_mode) ? bytes_dup(bytes_base_name(bytes_of(real)))
                                                                       : NULL;
}

/* The first pass has learnt the names. This one copies each file to the spare staging, and then swaps the two. */
static struct error *pseudonymize(struct rewriter *rewriter) {
    struct error *err = key_file_append(rewriter->key_fd, rewriter->pseudonyms);
    AUTO(redactor) replacer = redactor_new_for_hook(pseudonyms_replace, rewriter->pseudonyms);
    for (size_t i = 0; i < rewriter->staging.files.count && !err; i++) {
        const struct staged_file *file = &rewriter->staging.files.items[i];
        AUTO_FREE char *path = redact_text(replacer, file->path);
        AUTO(stream) content = staging_stream(&rewriter->staging, file);
        /* Damage in the file itself was told of in the first pass. */
        AUTO(error) damage = staging_add(&rewriter->spare, replacer, path, file->modified, content);
        err = rewriter->spare.write_failed ? TAKE(damage) : stream_error(content);
    }
    struct staging first = rewriter->staging;
    rewriter->staging = rewriter->spare;
    rewriter->spare = first;
    return err;
}

static struct error *gather(struct rewriter *rewriter) {
    const struct rewrite_options *rewrite = rewriter->options;
    struct error *err =
        walk_input(&(struct walk_options){.visit = add_file, .damage = on_damage, .context = rewriter}, rewrite->input);
    if (err || rewriter->failure)
        return err ? err : rewriter->failure;
    if (!rewriter->staging.files.count)
        return error_new("%s: there is no file in it that can be read", walk_input_name(rewrite->input));
    if (rewriter->pseudonyms && (err = pseudonymize(rewriter)))
        return err;
    AUTO(cJSON) counts = redactor_counts(rewrite->redactor);
    manifest_checksums_update(&rewriter->staging, counts);
    return NULL;
}

static struct error *read_and_write(struct rewriter *rewriter) {
    const struct rewrite_options *rewrite = rewriter->options;
    bool standard = strcmp(rewrite->output, "-") == 0;
    struct writer_process courier = {0};
    struct error *err = standard ? NULL : writer_process_start(&courier, rewrite->output, is_stream(rewrite->output));
    if (err)
        return err;
    if (rewrite->sandboxed)
        sandbox_enter(&(struct sandbox){.readable = &rewrite->input, .readable_count = 1});
    if (!(err = gather(rewriter)))
        err = error_wrap(write_to(rewriter, standard ? STDOUT_FILENO : courier.content_fd), "%s",
                         standard ? "standard output" : rewrite->output);
    AUTO(error) undelivered = standard ? NULL : writer_process_finish(&courier, !err);
    return err ? err : error_wrap(TAKE(undelivered), "%s", rewrite->output);
}

char *rewrite_key_path(const struct rewrite_options *rewrite) {
    if (rewrite->key_path)
        return xstrdup(rewrite->key_path);
    return key_file_default_path(is_stream(rewrite->output) ? NULL : rewrite->output);
}

static struct error *run_with_pseudonyms(struct rewriter *rewriter, const char *near) {
    AUTO(pseudonyms) pseudonyms = rewriter->pseudonyms = pseudonyms_new();
    AUTO_FREE char *key_path = rewrite_key_path(rewriter->options);
    AUTO_CLOSE int key_fd = -1;
    struct error *err = staging_open(&rewriter->spare, near);
    if (!err && !(err = key_file_open(key_path, pseudonyms, &key_fd))) {
        rewriter->key_fd = key_fd;
        redactor_set_hook(rewriter->options->redactor, pseudonyms_find, pseudonyms);
        err = read_and_write(rewriter);
        redactor_set_hook(rewriter->options->redactor, NULL, NULL);
    }
    staging_release(&rewriter->spare);
    return err;
}

struct error *rewrite_run(const struct rewrite_options *rewrite) {
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *near = is_stream(rewrite->output)
                               ? xasprintf("%s/cprof-debug", temporary && *temporary ? temporary : "/tmp")
                               : xstrdup(rewrite->output);
    AUTO_FREE char *top_folder = folder_name(rewrite->input);
    struct rewriter rewriter = {.options = rewrite, .top_folder = top_folder};
    struct error *err = staging_open(&rewriter.staging, near);
    if (!err)
        err = rewrite->pseudonymize ? run_with_pseudonyms(&rewriter, near) : read_and_write(&rewriter);
    staging_release(&rewriter.staging);
    return err;
}
