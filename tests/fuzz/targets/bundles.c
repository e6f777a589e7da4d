/* Whole inputs: containers, layouts with their manifests, and all that triage makes of a bundle. */
#include "archive/bundle.h"
#include "fuzz.h"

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
    bundle_stands_alone(file->path);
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
    if (bundle)
        fuzz_triage(bundle, baseline, NULL);
}

const struct fuzz_target bundle_targets[] = {
    {"archive",
     "bundle/archive/{walk,unpack,member,bundle_load,bundle_lines}.c bundle/base/{gzip,encoding,stream}.c "
     "bundle/formats/{format,foreign}.c",
     read_archive},
    {"layout", "bundle/archive/{layout*,site,target,timing}.c", read_layout},
    {"triage", "triage/facts/{*,*/*}.c triage/report/{report,*_report,html_*}.c", triage},
    {0},
};
