/* The binary CPU profile of gperftools and of Go before 1.8: words of the machine that wrote it, then a memory map.
 * Java agents write the same, with a list of names for the map. */
#include "base/cursor.h"
#include "base/limit.h"
#include "formats/legacy/legacy.h"

struct legacy_word_reader {
    struct cursor in;
    size_t word_size;
    bool big_endian, is_java;
};

static uint64_t next_word(struct legacy_word_reader *words) {
    return words->big_endian ? cursor_big_endian(&words->in, words->word_size)
                             : cursor_little_endian(&words->in, words->word_size);
}

/* The header is 0, 3, 0 (1 for Java), the period in microseconds, 0. Returns that period, or 0. */
static uint64_t read_header(struct bytes content, struct legacy_word_reader *words) {
    for (unsigned form = 0; form < 4; form++) {
        *words = (struct legacy_word_reader){cursor_over(content), form & 1 ? 8 : 4, form & 2, false};
        uint64_t header[5];
        for (size_t i = 0; i < COUNT_OF(header); i++)
            header[i] = next_word(words);
        words->is_java = header[2] == 1;
        if (!words->in.overrun && !header[0] && header[1] == 3 && header[2] <= 1 && header[3] && !header[4])
            return header[3];
    }
    return 0;
}

/* False if the content ends before the record that closes the list. Old Go wrote none, and no map either. */
static bool read_records(struct legacy_word_reader *words, struct legacy_profile *legacy) {
    while (cursor_remaining(&words->in)) {
        uint64_t count = next_word(words);
        uint64_t depth = next_word(words);
        if (words->in.overrun || depth > cursor_remaining(&words->in) / words->word_size)
            return false;
        for (uint64_t i = 0; i < depth; i++) /* from the return address back into the call */
            vec_push(&legacy->addresses, next_word(words) - (i > 0 || words->is_java));
        if (count == 0 && depth == 1 && *vec_last(&legacy->addresses) + words->is_java == 0) {
            legacy->addresses.count--;
            break;
        }
        legacy_add_sample(legacy, 0, (int64_t[]){(int64_t)count, (int64_t)(count * (uint64_t)legacy->profile->period)});
    }
    return true;
}

/* A sample's addresses, or NULL where it has fewer than two. */
static const uint64_t *stack_with_caller(const struct legacy_profile *legacy, size_t sample) {
    size_t start = sample ? legacy->sample_ends.items[sample - 1] : 0;
    return legacy->sample_ends.items[sample] - start > 1 ? &legacy->addresses.items[start] : NULL;
}

/* Removes each second frame that is at `*address`; or, with NULL, that repeats its leaf. */
static void drop_second_frames(struct legacy_profile *legacy, const uint64_t *address) {
    uint64_t *all = legacy->addresses.items;
    size_t kept = 0;
    size_t start = 0;
    vec_each(end, &legacy->sample_ends) {
        bool drop = *end - start > 1 && all[start + 1] == (address ? *address : all[start] - 1);
        for (size_t at = start; at < *end; at++)
            if (!drop || at != start + 1)
                all[kept++] = all[at];
        start = *end;
        *end = kept;
    }
    legacy->addresses.count = kept;
}

/* A second frame that nearly all records share is the signal handler's. A majority vote finds the candidate. */
static void drop_signal_handler(struct legacy_profile *legacy) {
    uint64_t candidate = 0;
    size_t lead = 0;
    for (size_t i = 0; i < legacy->sample_ends.count; i++) {
        const uint64_t *stack = stack_with_caller(legacy, i);
        if (stack && !lead)
            candidate = stack[1];
        if (stack)
            lead = stack[1] == candidate ? lead + 1 : lead - 1;
    }
    size_t sharing = 0;
    for (size_t i = 0; i < legacy->sample_ends.count; i++)
        sharing += stack_with_caller(legacy, i) && stack_with_caller(legacy, i)[1] == candidate;
    if (sharing >= legacy->sample_ends.count - legacy->sample_ends.count / 32)
        drop_second_frames(legacy, &candidate);
}

static int legacy_cpu_bid(struct bytes head) {
    struct legacy_word_reader words;
    return read_header(head, &words) ? BID_CERTAIN : BID_NO;
}

static struct error *legacy_cpu_read(struct stream *in, struct sink *sink) {
    struct bytes content;
    struct error *err = stream_read_all_within(LIMIT_PROFILE_SIZE, in, &content);
    struct legacy_word_reader words;
    uint64_t microseconds = read_header(content, &words);
    if (!microseconds)
        return err;
    struct legacy_profile legacy = {.profile = profile_new(sink->pool)};
    profile_add_type(legacy.profile, "samples", "count");
    profile_add_type(legacy.profile, "cpu", "nanoseconds");
    legacy.profile->period_type = legacy.profile->types.items[1];
    legacy.profile->period = (int64_t)(microseconds * 1000);

    bool whole = read_records(&words, &legacy);
    if (!words.is_java) {
        drop_signal_handler(&legacy);
        drop_signal_handler(&legacy);
        drop_second_frames(&legacy, NULL);
    }
    for (struct bytes map = cursor_bytes(&words.in, cursor_remaining(&words.in)); whole && map.length;) {
        struct bytes line = bytes_cut(&map, '\n');
        if (!words.is_java || !legacy_add_name(&legacy, line))
            legacy_add_mapping(&legacy, line);
    }
    legacy_finish(&legacy, sink);
    return err || whole ? err : error_new("it ends inside a record; the records before that were used");
}

const struct format legacy_cpu_format = {.name = "legacy CPU profile", .bid = legacy_cpu_bid, .read = legacy_cpu_read};
