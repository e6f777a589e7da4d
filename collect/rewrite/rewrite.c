#include "rewrite/rewrite.h"

#include <sys/stat.h>

#include "base/buffer.h"
#include "os/fd.h"
#include "pseudonyms/mapping_file.h"
#include "rewrite/manifest_checksums.h"
#include "rewrite/recompress.h"
#include "rewrite/writer_process.h"
#include "sandbox/sandbox.h"

struct rewriter {
    const struct rewrite_options *options;
    struct staging staging;
    char *top_folder; /* the input directory's name; NULL for other inputs */
    bool is_single_file;
    struct error *failure; /* why the walk was stopped */

    /* Only with --pseudonymize. */
    struct pseudonyms *pseudonyms;
    struct staging second_pass;
    int key_fd;
};

static void on_damage(void *context, const char *path, const char *message) {
    const struct rewriter *rewriter = context;
    rewriter->options->warn(rewriter->options->context, path, message);
}

/* Returns the file's name in the output. It has no ".." and no leading slash, so unpacking the copy is safe. */
static char *member_name(const struct rewriter *rewriter, const struct walk_file *file) {
    AUTO_FREE char *path = recompress_name(file);
    AUTO_BUFFER name = {0};
    if (rewriter->top_folder)
        buffer_add_text(&name, rewriter->top_folder);
    struct bytes rest = bytes_of(path);
    while (rest.length) {
        struct bytes component = bytes_cut(&rest, '/');
        if (!component.length || bytes_is(component, ".."))
            continue;
        if (name.length)
            buffer_add_byte(&name, '/');
        buffer_add(&name, component);
    }
    return redact_text(rewriter->options->redactor, name.length ? name.data : "unnamed");
}

static bool add_file(void *context, const struct walk_file *file) {
    struct rewriter *rewriter = context;
    if (!file->content) {
        on_damage(context, file->path, file->skip_reason);
        return true;
    }
    rewriter->is_single_file = file->loose;
    AUTO_FREE char *name = member_name(rewriter, file);
    struct staging_input input = {
        .path = name, .modified = file->modified, .content = file->content, .compress = recompress_is_needed(file)};
    AUTO(error) err = staging_add(&rewriter->staging, rewriter->options->redactor, input);
    if (rewriter->staging.write_failed)
        rewriter->failure = error_wrap(TAKE(err), "%s", file->path);
    else if (err)
        on_damage(context, file->path, error_message(err));
    return !rewriter->failure;
}

static struct error *write_chunk(void *context, struct bytes chunk) {
    const int *fd = context;
    if (fd_write(*fd, chunk) < chunk.length)
        return error_from_errno(errno, "it can't be written");
    return NULL;
}

static struct error *write_output(const struct rewriter *rewriter, int fd) {
    const struct staging *staging = &rewriter->staging;
    if (rewriter->is_single_file)
        return staging_read(staging, &staging->files.items[0], write_chunk, &fd);
    return staging_pack(staging, fd);
}

/* Whether the output is standard output, a pipe or a device. */
static bool is_pipe(const char *output) {
    struct stat status;
    return strcmp(output, "-") == 0 || (stat(output, &status) == 0 && !S_ISREG(status.st_mode));
}

/* Returns the input's own name if it is a directory, or NULL. */
static char *directory_name(const char *input) {
    if (strcmp(input, "-") == 0)
        return NULL;
    AUTO_FREE char *real_path = realpath(input, NULL);
    struct stat status;
    if (!real_path || stat(real_path, &status) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    return bytes_dup(bytes_base_name(bytes_of(real_path)));
}

/* The second pass. It copies each staged file with the names replaced, and then swaps the two stagings. */
static struct error *pseudonymize(struct rewriter *rewriter) {
    struct error *err = mapping_file_append(rewriter->key_fd, rewriter->pseudonyms);
    AUTO(redactor) replacer = redactor_new_for_hook(pseudonyms_replace, rewriter->pseudonyms);
    for (size_t i = 0; i < rewriter->staging.files.count && !err; i++) {
        const struct staged_file *file = &rewriter->staging.files.items[i];
        AUTO_FREE char *path = redact_text(replacer, file->path);
        AUTO(stream) content = staging_stream(&rewriter->staging, file);
        struct staging_input input = {.path = path, .modified = file->modified, .content = content};
        AUTO(error) add_err = staging_add(&rewriter->second_pass, replacer, input);
        /* Damage in the file itself was reported in the first pass, so only our own I/O errors count. */
        if (rewriter->second_pass.write_failed)
            err = TAKE(add_err);
        else
            err = stream_error(content);
    }
    struct staging first_pass = rewriter->staging;
    rewriter->staging = rewriter->second_pass;
    rewriter->second_pass = first_pass;
    return err;
}

static struct error *stage_input(struct rewriter *rewriter) {
    const struct rewrite_options *options = rewriter->options;
    struct walk_options walk = {.visit = add_file, .damage = on_damage, .context = rewriter};
    struct error *err = walk_input(&walk, options->input);
    if (err)
        return err;
    if (rewriter->failure)
        return rewriter->failure;
    if (!rewriter->staging.files.count)
        return error_new("%s: there is no file in it that can be read", walk_input_name(options->input));
    if (rewriter->pseudonyms) {
        err = pseudonymize(rewriter);
        if (err)
            return err;
    }
    AUTO(cJSON) counts = redactor_counts(options->redactor);
    manifest_checksums_update(&rewriter->staging, counts);
    return NULL;
}

static struct error *rewrite_to_fd(struct rewriter *rewriter, int fd, const char *output_name) {
    const struct rewrite_options *options = rewriter->options;
    if (options->sandboxed)
        sandbox_enter(&(struct sandbox){.readable = &options->input, .readable_count = 1});
    struct error *err = stage_input(rewriter);
    if (err)
        return err;
    return error_wrap(write_output(rewriter, fd), "%s", output_name);
}

static struct error *rewrite_to_output(struct rewriter *rewriter) {
    const char *output = rewriter->options->output;
    if (strcmp(output, "-") == 0)
        return rewrite_to_fd(rewriter, STDOUT_FILENO, "standard output");
    struct writer_process writer = {0};
    struct error *err = writer_process_start(&writer, output, is_pipe(output));
    if (err)
        return err;
    err = rewrite_to_fd(rewriter, writer.content_fd, output);
    AUTO(error) writer_err = writer_process_finish(&writer, !err);
    if (err)
        return err;
    return error_wrap(TAKE(writer_err), "%s", output);
}

char *rewrite_key_path(const struct rewrite_options *options) {
    if (options->key_path)
        return xstrdup(options->key_path);
    return mapping_file_default_path(is_pipe(options->output) ? NULL : options->output);
}

static struct error *rewrite_with_pseudonyms(struct rewriter *rewriter, const char *temporary_prefix) {
    AUTO(pseudonyms) pseudonyms = pseudonyms_new();
    AUTO_FREE char *key_path = rewrite_key_path(rewriter->options);
    AUTO_CLOSE int key_fd = -1;
    struct error *err = staging_open(&rewriter->second_pass, temporary_prefix);
    if (!err)
        err = mapping_file_open(key_path, pseudonyms, &key_fd);
    if (!err) {
        rewriter->pseudonyms = pseudonyms;
        rewriter->key_fd = key_fd;
        redactor_set_hook(rewriter->options->redactor, pseudonyms_find, pseudonyms);
        err = rewrite_to_output(rewriter);
        redactor_set_hook(rewriter->options->redactor, NULL, NULL);
    }
    staging_release(&rewriter->second_pass);
    return err;
}

/* Temporary files go next to the output, where there must be room for it anyway. For a pipe they go in $TMPDIR. */
static char *choose_temporary_prefix(const char *output) {
    if (!is_pipe(output))
        return xstrdup(output);
    const char *directory = getenv("TMPDIR");
    if (!directory || !*directory)
        directory = "/tmp";
    return xasprintf("%s/cprof-debug", directory);
}

struct error *rewrite_run(const struct rewrite_options *options) {
    AUTO_FREE char *temporary_prefix = choose_temporary_prefix(options->output);
    AUTO_FREE char *top_folder = directory_name(options->input);
    struct rewriter rewriter = {.options = options, .top_folder = top_folder};
    struct error *err = staging_open(&rewriter.staging, temporary_prefix);
    if (!err && options->pseudonymize)
        err = rewrite_with_pseudonyms(&rewriter, temporary_prefix);
    else if (!err)
        err = rewrite_to_output(&rewriter);
    staging_release(&rewriter.staging);
    return err;
}
