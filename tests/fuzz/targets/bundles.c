/* Whole inputs: containers, layouts with their manifests, and all that triage makes of a bundle. */
#include "commands/shell/shell_line.h"
#include "commands/view/view_table.h"
#include "fuzz.h"
#include "loader/bundle_load.h"
#include "loader/plausibility.h"

static struct bundle *load(const struct fuzz_file *file) {
    struct bundle *bundle = NULL;
    bool loaded = fuzz_accepted(bundle_load((const char *[]){file->path}, 1, &bundle));
    fuzz_require(!loaded || bundle->targets.count);
    return bundle;
}

static bool check_line(void *context, const struct member *member, const struct log_line *line) {
    (void)context;
    fuzz_require(member->target && line->level < LOG_LEVEL_COUNT);
    return true;
}

static void read_archive(struct bytes input) {
    AUTO(fuzz_file) file = fuzz_file_new(input);
    AUTO(bundle) bundle = load(file);
    bundle_is_standalone(file->path);
    if (bundle)
        bundle_each_log_line(bundle, check_line, NULL);
}

static struct bundle *load_parts(struct bytes parts) {
    AUTO_BUFFER tar = {0};
    fuzz_add_tar(&tar, parts);
    AUTO(fuzz_file) file = fuzz_file_new(buffer_bytes(&tar));
    return load(file);
}

static void read_layout(struct bytes input) {
    AUTO(bundle) bundle = load_parts(input);
    for (size_t i = 0; bundle && i < bundle->targets.count; i++)
        fuzz_require(bundle->targets.items[i]->name && bundle->targets.items[i]->service);
}

static void triage(struct bytes input) {
    AUTO(bundle) bundle = load_parts(input);
    AUTO(bundle) baseline = bundle && input.length % 4 == 0 ? load_parts(bytes_prefix(input, input.length / 2)) : NULL;
    if (bundle && input.length % 2 == 0)
        plausibility_check(bundle);
    if (bundle)
        fuzz_triage(bundle, baseline, NULL);
}

/* No file can be opened meanwhile, whatever the line names. */
static void show(const struct command *command, const struct view_settings *settings, struct view_session *session) {
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    struct terminal terminal = {.out = open_memstream(&text, &length), .width = settings->cum ? 0 : 60};
    fuzz_replace_files(bytes_of(""));
    fuzz_accepted(view_show(command->view, settings, session, &terminal));
    fuzz_restore_files();
    fclose(terminal.out);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    fuzz_require(command == &export_command || fuzz_is_plain(text));
}

/* A line of the shell, then a bundle's parts. --max would hold for later inputs too. */
static void view(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct bytes line = bytes_cut(&input, '\n');
    struct string_list words = {0};
    if (bytes_contains(line, "max") || !fuzz_accepted(shell_line_split(arena, line, &words)) || !words.count)
        return;
    const struct command *command = shell_line_command(words.items[0]);
    struct view_settings settings = {.input.quiet = true};
    if (!command || command->view->draws || !fuzz_accepted(shell_line_apply(arena, command, words, &settings)))
        return;
    struct view_session session = {.bundle = load_parts(input)};
    if (session.bundle)
        show(command, &settings, &session);
    view_close(&session);
}

const struct fuzz_target bundle_targets[] = {
    {"archive",
     "bundle/archive/{walk,unpack}.c bundle/loader/{member,bundle_load,log_lines}.c bundle/io/{gzip,encoding,stream}.c "
     "bundle/formats/{format_table,common/unknown_format}.c",
     read_archive},
    {"layout", "bundle/layouts/*.c bundle/archive/cluster_dump.c bundle/loader/merge_members.c", read_layout},
    {"triage", "triage/facts/{*,*/*,*/*/*}.c triage/report/{*,html/*}.c", triage},
    {"events",
     "bundle/layouts/{failed_requests,run_events}.c bundle/loader/plausibility.c bundle/formats/record/kubernetes.c "
     "triage/facts/tables/events/*events.c",
     triage},
    {"views", "triage/views/{*,*/*}.c triage/commands/{shell/shell_line,view/view_profile}.c bundle/cli/*.c", view},
    {0},
};
