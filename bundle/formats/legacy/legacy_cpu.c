/* The binary CPU profile of gperftools, and of Go before 1.8. It is a sequence of machine words: a header, then records
 * of COUNT, DEPTH and DEPTH addresses. A memory map follows as text. Java agents write a list of names in its place. */
#include "base/cursor.h"
#include "base/limit.h"
#include "formats/legacy/legacy.h"

struct legacy_word_reader {
    struct cursor in;
    size_t word_size;
    bool big_endian, is_java;
};

static uint64_t next_word(struct legacy_word_reader *words) {
    if (words->big_endian)
        return cursor_big_endian(&words->in, words->word_size);
    return cursor_little_endian(&words->in, words->word_size);
}

/* The header is five words: 0, 3, 0 (1 for Java), the period in microseconds, 0. Tries each word size and byte order,
 * and returns the period, or 0 if none fits. */
static uint64_t read_header(struct bytes content, struct legacy_word_reader *words) {
    static const struct {
        size_t word_size;
        bool big_endian;
    } machines[] = {{4, false}, {8, false}, {4, true}, {8, true}};
    for (size_t machine = 0; machine < COUNT_OF(machines); machine++) {
        *words = (struct legacy_word_reader){.in = cursor_over(content),
                                             .word_size = machines[machine].word_size,
                                             .big_endian = machines[machine].big_endian};
        uint64_t header[5];
        for (size_t i = 0; i < COUNT_OF(header); i++)
            header[i] = next_word(words);
        words->is_java = header[2] == 1;
        if (!words->in.overrun && !header[0] && header[1] == 3 && header[2] <= 1 && header[3] && !header[4])
            return header[3];
    }
    return 0;
}

/* Returns false if the content ends inside a record. The list ends with the record 0, 1, 0, except that old versions
 * of Go wrote neither that nor a memory map. */
static bool read_records(struct legacy_word_reader *words, struct legacy_profile *legacy) {
    while (cursor_remaining(&words->in)) {
        uint64_t count = next_word(words);
        uint64_t depth = next_word(words);
        if (words->in.overrun || depth > cursor_remaining(&words->in) / words->word_size)
            return false;
        for (uint64_t i = 0; i < depth; i++) {
            uint64_t address = next_word(words);
            if (count == 0 && depth == 1 && address == 0)
                return true;
            if (i > 0 || words->is_java)
                address--; /* from the return address back into the call */
            vec_push(&legacy->addresses, address);
        }
        legacy_add_sample(legacy, 0, (int64_t[]){(int64_t)count, (int64_t)(count * (uint64_t)legacy->profile->period)});
    }
    return true;
}

/* A sample's addresses, or NULL where it has fewer than two. */
static const uint64_t *stack_with_caller(const struct legacy_profile *legacy, size_t sample) {
    size_t start = legacy_stack_start(legacy, sample);
    if (legacy->sample_ends.items[sample] - start < 2)
        return NULL;
    return &legacy->addresses.items[start];
}

/* Removes the second frame of each stack in which it is `*address`. If `address` is NULL, removes each second frame
 * that repeats the leaf. */
static void drop_second_frames(struct legacy_profile *legacy, const uint64_t *address) {
    uint64_t *all = legacy->addresses.items;
    size_t kept = 0;
    size_t start = 0;
    vec_each(end, &legacy->sample_ends) {
        bool drop = false;
        if (*end - start > 1) {
            uint64_t unwanted = address ? *address : all[start] - 1;
            drop = all[start + 1] == unwanted;
        }
        for (size_t i = start; i < *end; i++)
            if (!drop || i != start + 1)
                all[kept++] = all[i];
        start = *end;
        *end = kept;
    }
    legacy->addresses.count = kept;
}

/* A second frame that nearly all records share is the signal handler. The Boyer–Moore majority vote finds the only
 * possible candidate, and a second pass counts it. */
static void drop_signal_handler(struct legacy_profile *legacy) {
    size_t samples = legacy->sample_ends.count;
    uint64_t candidate = 0;
    size_t lead = 0;
    for (size_t i = 0; i < samples; i++) {
        const uint64_t *stack = stack_with_caller(legacy, i);
        if (!stack)
            continue;
        if (lead == 0)
            candidate = stack[1];
        if (stack[1] == candidate)
            lead++;
        else
            lead--;
    }
    size_t matches = 0;
    for (size_t i = 0; i < samples; i++) {
        const uint64_t *stack = stack_with_caller(legacy, i);
        if (stack && stack[1] == candidate)
            matches++;
    }
    if (matches >= samples - samples / 32)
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

    bool is_complete = read_records(&words, &legacy);
    if (!words.is_java) {
        drop_signal_handler(&legacy);
        drop_signal_handler(&legacy); /* some systems add two such frames */
        drop_second_frames(&legacy, NULL);
    }
    for (struct bytes map = cursor_bytes(&words.in, cursor_remaining(&words.in)); is_complete && map.length;) {
        struct bytes line = bytes_cut(&map, '\n');
        if (!words.is_java || !legacy_add_name(&legacy, line))
            legacy_add_mapping(&legacy, line);
    }
    legacy_finish(&legacy, sink);
    if (!err && !is_complete)
        return error_new("it ends inside a record; the records before that were used");
    return err;
}

const struct format legacy_cpu_format = {.name = "legacy CPU profile", .bid = legacy_cpu_bid, .read = legacy_cpu_read};
