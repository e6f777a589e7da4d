/* V8's .cpuprofile, from `node --cpu-prof` and Chrome's DevTools: a call tree, the node of each sample, and the
 * microseconds between samples. */
#include <math.h>

#include "base/interner.h"
#include "formats/common/json_stream.h"
#include "formats/common/profile_text.h"
#include "formats/json_profile/json_profile.h"
#include "model/script_function.h"

enum { NS_PER_US = 1000 };

struct cpuprofile_node {
    frame_id frame;  /* 0 for the root */
    uint32_t parent; /* an index, or INTERNER_NOT_FOUND */
    bool is_idle;
    double samples, microseconds;
};

struct cpuprofile_tree {
    struct interner *ids; /* from the file's ids to indexes */
    VEC(struct cpuprofile_node) nodes;
};

static int cpuprofile_bid(struct bytes head) {
    bool is_object = bytes_starts_with(bytes_trim(head), "{");
    bool has_tree = bytes_contains(head, "\"nodes\"") && bytes_contains(head, "\"callFrame\"");
    struct bytes key = json_stream_first_key(head);
    bool has_known_key = bytes_is(key, "nodes") || bytes_is(key, "startTime") || bytes_is(key, "endTime");
    return is_object && has_tree && has_known_key ? BID_CERTAIN : BID_NO;
}

static uint32_t node_index(const struct cpuprofile_tree *tree, double id) {
    return isnan(id) ? INTERNER_NOT_FOUND : interner_find(tree->ids, KEY_OF(id));
}

static struct cpuprofile_node decode_node(struct pool *pool, const cJSON *json) {
    struct bytes function = json_profile_text(json, "callFrame.functionName");
    struct bytes url = json_profile_text(json, "callFrame.url");
    bytes_consume(&url, "file://");
    struct cpuprofile_node node = {.parent = INTERNER_NOT_FOUND, .is_idle = bytes_is(function, "(idle)")};
    if (bytes_is(function, "(root)"))
        return node;
    uint32_t line =
        (uint32_t)profile_text_to_int64(json_number(json, "callFrame.lineNumber") + 1); /* V8 counts from 0 */
    AUTO_BUFFER name = {0};
    script_function_format(&name, function, url, line);
    node.frame = pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, buffer_bytes(&name)),
                                                     .file = pool_add_string(pool, url),
                                                     .start_line = line});
    return node;
}

static struct error *decode_tree(struct pool *pool, const cJSON *document, struct cpuprofile_tree *tree) {
    const cJSON *first = json_profile_items(document, "nodes");
    for (const cJSON *json = first; json; json = json->next) {
        double id = json_number(json, "id");
        if (isnan(id) || interner_add(tree->ids, KEY_OF(id)) != tree->nodes.count)
            return error_new("a node of its call tree has no id of its own");
        vec_push(&tree->nodes, decode_node(pool, json));
    }
    uint32_t index = 0;
    for (const cJSON *json = first; json; json = json->next, index++) {
        if (json_at(json, "parent"))
            tree->nodes.items[index].parent = node_index(tree, json_number(json, "parent"));
        for (const cJSON *child = json_profile_items(json, "children"); child; child = child->next) {
            uint32_t child_index = node_index(tree, cJSON_GetNumberValue(child));
            if (child_index < tree->nodes.count)
                tree->nodes.items[child_index].parent = index;
        }
    }
    return NULL;
}

/* A sample lasts until the next one, and the last until the end. */
static struct error *count_samples(const cJSON *document, double duration_us, struct cpuprofile_tree *tree) {
    const cJSON *delta = json_profile_items(document, "timeDeltas");
    double elapsed_us = 0;
    for (const cJSON *sample = json_profile_items(document, "samples"); sample; sample = sample->next) {
        uint32_t index = node_index(tree, cJSON_GetNumberValue(sample));
        if (index >= tree->nodes.count || !delta)
            return error_new("its samples don't match its call tree and its timeDeltas");
        elapsed_us += cJSON_GetNumberValue(delta);
        delta = delta->next;
        tree->nodes.items[index].samples++;
        double length_us = delta ? cJSON_GetNumberValue(delta) : duration_us - elapsed_us;
        tree->nodes.items[index].microseconds += fmax(0, length_us);
    }
    return NULL;
}

/* The list of samples is optional. Without it, each node has a count. */
static void count_hits(const cJSON *document, double duration_us, struct cpuprofile_tree *tree) {
    double total = 0;
    const cJSON *json = json_profile_items(document, "nodes");
    vec_each(node, &tree->nodes) {
        node->samples = fmax(0, json_number(json, "hitCount"));
        total += node->samples;
        json = json->next;
    }
    vec_each(node, &tree->nodes)
        node->microseconds = total > 0 ? duration_us * node->samples / total : 0;
}

static struct error *add_stacks(const struct cpuprofile_tree *tree, struct json_profile *out) {
    AUTO_FREE frame_list frames = {0};
    for (uint32_t leaf = 0; leaf < tree->nodes.count; leaf++) {
        const struct cpuprofile_node *node = &tree->nodes.items[leaf];
        if (node->samples == 0 || node->is_idle)
            continue;
        frames.count = 0;
        for (uint32_t index = leaf; index != INTERNER_NOT_FOUND && tree->nodes.items[index].frame;) {
            if (frames.count == tree->nodes.count)
                return error_new("its call tree has a cycle");
            vec_push(&frames, tree->nodes.items[index].frame);
            index = tree->nodes.items[index].parent;
        }
        int64_t values[] = {profile_text_to_int64(node->samples),
                            profile_text_to_int64(node->microseconds * NS_PER_US)};
        if (!json_profile_add_sample(out, &frames, 0, values))
            break;
    }
    return NULL;
}

static struct error *decode(const cJSON *document, struct json_profile *out) {
    profile_add_type(out->profile, "samples", "count");
    profile_add_type(out->profile, "cpu", "nanoseconds");
    /* The times come from a monotonic clock, so they give no date. */
    double duration_us = fmax(0, json_number(document, "endTime") - json_number(document, "startTime"));
    out->profile->duration = profile_text_to_int64(duration_us * NS_PER_US);

    AUTO(interner) ids = interner_new();
    struct cpuprofile_tree tree = {.ids = ids};
    struct error *err = decode_tree(out->profile->pool, document, &tree);
    if (!err && json_profile_items(document, "samples"))
        err = count_samples(document, duration_us, &tree);
    else if (!err)
        count_hits(document, duration_us, &tree);
    if (!err)
        err = add_stacks(&tree, out);
    vec_free(&tree.nodes);
    return err;
}

static struct error *cpuprofile_read(struct stream *in, struct sink *sink) {
    return json_profile_read(in, sink, decode);
}

const struct format cpuprofile_format = {.name = "cpuprofile", .bid = cpuprofile_bid, .read = cpuprofile_read};
