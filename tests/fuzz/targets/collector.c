/* What the collector reads from services and from files: replies, secrets, logs, bundles and product files. */
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "base/fixed_limits.h"
#include "connect/http_result.h"
#include "fuzz.h"
#include "io/gzip.h"
#include "os/fd.h"
#include "pseudonyms/mapping_file.h"
#include "rewrite/rewrite.h"
#include "services/catalog.h"
#include "sources/disk/log_history.h"
#include "sources/dotnet/ipc_protocol.h"
#include "sources/http/body.h"
#include "sources/http/go_stats.h"
#include "sources/jvm/jvm_counters.h"
#include "sources/jvm/jvm_histogram.h"

static void read_service(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct service *service = NULL;
    if (!fuzz_accepted(service_parse(arena, "service.yaml", input, &service)))
        return;
    fuzz_require(service->name && service->probe_count);
    if (service->log.path)
        free(service_fill_path(service->log.path, "{level}", "debug"));
}

const struct catalog *fuzz_catalog(void) {
    static struct arena *arena;
    static struct catalog catalog;
    if (!arena)
        fuzz_require(fuzz_accepted(catalog_load(arena = arena_new(), NULL, &catalog)));
    return &catalog;
}

static void judge_reply(const struct http_reply *reply) {
    const struct catalog *catalog = fuzz_catalog();
    for (size_t i = 0; i < catalog->count; i++) {
        const struct service *service = catalog->services[i];
        for (const struct probe *probe = service->probes; probe < service->probes + service->probe_count; probe++)
            if (probe->match)
                regex_matches(probe->match, reply->head);
        http_result_classify(reply, &service->profiles);
    }
    AUTO(redactor) redactor = redactor_new();
    free(http_result_explain(reply, redactor));
}

/* "KIND STATUS RESULT LOCATION\nBODY": libcurl has parsed the rest. */
static void read_reply(struct bytes input) {
    struct bytes line = bytes_cut(&input, '\n');
    int64_t kind = 0, status = 0, result = 0;
    bytes_to_int(bytes_word(&line), &kind);
    bytes_to_int(bytes_word(&line), &status);
    bytes_to_int(bytes_word(&line), &result);
    AUTO_FREE char *location = bytes_dup(bytes_trim(line));
    judge_reply(&(struct http_reply){.result = (CURLcode)((uint64_t)result % CURL_LAST),
                                     .detail = "",
                                     .connected = kind >= 0,
                                     .status = (long)((uint64_t)status % 1000),
                                     .head = bytes_prefix(input, HTTP_CLIENT_HEAD_BYTES),
                                     .sent = loop_now(),
                                     .location = location});
    AUTO(stream) content = stream_from_bytes(input);
    fuzz_accepted(
        body_check((enum body_type)((uint64_t)kind % (BODY_TEXT + 1)), content, &(struct profile_summary){0}));
    AUTO(stream) again = stream_from_bytes(input);
    body_is_truncated((enum body_type)((uint64_t)kind % (BODY_TEXT + 1)), again);
    AUTO(stream) metrics = stream_from_bytes(input);
    go_stats_read(metrics);
    go_stats_index_goroutines(input);
    struct gc_times times = go_stats_gc_times(input, INT64_MAX);
    fuzz_require(times.previous <= times.last && times.first <= times.last);
}

static struct error *keep(void *buffer, struct bytes chunk) {
    buffer_add(buffer, chunk);
    return NULL;
}

static bool redact_in_chunks(struct redactor *redactor, struct bytes input, size_t size, struct buffer *out) {
    AUTO(redact_filter) filter = redact_filter_new(redactor, keep, out);
    for (; input.length; input = bytes_skip(input, size))
        if (!fuzz_accepted(redact_filter_write(filter, bytes_prefix(input, size))))
            return false;
    return fuzz_accepted(redact_filter_finish(filter));
}

static void redact(struct bytes input) {
    static struct redactor *redactor;
    if (!redactor) {
        redactor = redactor_new();
        redactor_add_secret(redactor, "our-own-token");
        fuzz_require(fuzz_accepted(redactor_add_pattern(redactor, "cust-([0-9]+)")));
    }
    AUTO_BUFFER whole = {0}, chunked = {0};
    bool accepted = redact_in_chunks(redactor, input, SIZE_MAX, &whole);
    fuzz_require(redact_in_chunks(redactor, input, 1 + input.length % 23, &chunked) == accepted);
    if (!accepted || gzip_has_magic(input))
        return;
    fuzz_require(whole.length == input.length);
    fuzz_require(bytes_equal(buffer_bytes(&whole), buffer_bytes(&chunked)));
}

static void hear_trouble(void *context, const char *path, const char *message) {
    (void)context;
    fuzz_require(path && *message);
}

static void rewrite_bundle(struct bytes input) {
    AUTO_BUFFER tar = {0};
    fuzz_add_tar(&tar, input);
    AUTO(fuzz_file) file = fuzz_file_new(buffer_bytes(&tar));
    AUTO(redactor) redactor = redactor_new();
    struct rewrite_options rewrite = {.input = file->path,
                                      .output = "redacted.tar.gz",
                                      .redactor = redactor,
                                      .warn = hear_trouble,
                                      .pseudonymize = input.length % 2,
                                      .key_path = "pseudonyms.tsv"};
    if (fuzz_accepted(rewrite_run(&rewrite)))
        fuzz_require(unlink("redacted.tar.gz") == 0);
    unlink("pseudonyms.tsv");
}

static void read_pseudonym_key(struct bytes input) {
    AUTO(fuzz_file) file = fuzz_file_new(input);
    AUTO(pseudonyms) pseudonyms = pseudonyms_new();
    if (!fuzz_accepted(mapping_file_read_reversed(file->path, pseudonyms)))
        return;
    AUTO_FREE char *text = bytes_dup(input);
    pseudonyms_replace(pseudonyms, text, input.length, 0, input.length);
    pseudonyms_find(pseudonyms, text, input.length, 0, input.length);
    fuzz_accepted(pseudonyms_assign(pseudonyms));
}

#define LOG_WRITTEN (INT64_C(1772359200) + 60)

/* A part whose name starts with "*" is repeated, until it is long enough to be searched by halves. */
static int write_log(const char *path, struct fuzz_part part) {
    enum { LONG_LOG = 150 << 10, SHORTEST_REPEATED = 200 };
    AUTO_BUFFER text = {0};
    do
        buffer_add(&text, part.content);
    while (bytes_starts_with(part.name, "*") && part.content.length >= SHORTEST_REPEATED && text.length < LONG_LOG);
    int descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    fuzz_require(descriptor >= 0 && fd_write(descriptor, buffer_bytes(&text)) == text.length);
    futimens(descriptor, (struct timespec[]){{LOG_WRITTEN, 0}, {LOG_WRITTEN, 0}});
    return descriptor;
}

static void read_log_tail(struct bytes input) {
    setenv("TZ", input.length % 2 ? "UTC0" : "EAST-2", 1);
    tzset();
    int64_t since = (LOG_WRITTEN - 55) * SECOND;
    struct fuzz_part live = {0}, rotated = {0};
    fuzz_next_part(&input, &live);
    fuzz_next_part(&input, &rotated);
    int descriptor = write_log("app.log", live);
    close(write_log("app.log.1", rotated));
    off_t start = log_history_find(descriptor, since);
    fuzz_require(start >= 0 && start <= lseek(descriptor, 0, SEEK_END));
    struct log_history *past = log_history_open("app.log", descriptor, since, rotated.name.length % 2 ? 100 : 1 << 20);
    for (struct bytes lines; log_history_next(past, &lines);)
        fuzz_require(!lines.length || bytes_ends_with(lines, "\n"));
    log_history_gap(past);
    log_history_free(past);
    close(descriptor);
    unlink("app.log");
    unlink("app.log.1");
}

static void read_dotnet_reply(struct bytes input) {
    size_t size = ipc_reply_size(input);
    fuzz_require(size >= IPC_HEADER_SIZE && size <= UINT16_MAX);
    struct bytes payload;
    if (fuzz_accepted(ipc_parse_reply(input, &payload)))
        fuzz_require(IPC_HEADER_SIZE + payload.length == size);
    struct ipc_process process = ipc_parse_process(payload);
    fuzz_require(strlen(process.version) < sizeof process.version);
}

static void read_jvm_output(struct bytes input) {
    struct jvm_counters counters;
    jvm_counters_parse(input, &counters);
    fuzz_require(strlen(counters.version) < sizeof counters.version);
    AUTO(cJSON) histogram = jvm_histogram_parse(input);
    fuzz_require(cJSON_GetArraySize(json_at(histogram, "classes")) <= MAX_JVM_CLASSES);
}

const struct fuzz_target collector_targets[] = {
    {"service", "collect/services/{service,yaml_reader}.c", read_service},
    {"reply", "collect/sources/http/{body,go_stats}.c collect/connect/http_result.c collect/net/address.c", read_reply},
    {"dotnet-reply", "collect/sources/dotnet/ipc_protocol.c", read_dotnet_reply},
    {"jvm", "collect/sources/jvm/jvm_{counters,histogram}.c", read_jvm_output},
    {"redact", "bundle/redact/*.c bundle/redact/*/*.c", redact},
    {"rewrite", "collect/rewrite/*.c", rewrite_bundle},
    {"pseudonyms", "collect/pseudonyms/*.c", read_pseudonym_key},
    {"log-tail", "collect/sources/disk/log_history.c", read_log_tail},
    {0},
};
