#include "layouts/kubernetes.h"

#include "base/timestamp.h"
#include "formats/record/kubernetes.h"
#include "layouts/bundle_dir.h"
#include "layouts/capture_time.h"
#include "layouts/pod_index.h"
#include "layouts/process_dumps.h"

/* Kubernetes backs off up to this long before it tries again, and so repeats a lasting warning. */
#define MAX_EVENT_INTERVAL (5 * MINUTE)

struct listed_object {
    struct kubernetes_object object;
    const struct member *member;
};

/* The pods and events in a folder's files. */
struct object_listing {
    VEC(struct listed_object) objects;
    bool *has_objects; /* by the file's position in the folder */
    struct pod_index *index;
};

struct kubernetes_cluster {
    struct bundle_dir *dir;
    const struct object_listing *listing;
    VEC(struct bundle_target *) pods; /* by their ids in the index */
    struct bundle_target *other;      /* for events about nodes, deleted pods and so on; NULL until there is one */
};

static struct bytes text_at(const cJSON *json, const char *path) {
    const char *text = json_text(json, path);
    return bytes_of(text ? text : "");
}

static void list_member(struct object_listing *listing, const struct member *member) {
    vec_each(record, &member->evidence.records) {
        AUTO_FREE kubernetes_objects found = kubernetes_find_objects(record->document);
        vec_each(object, &found) {
            if (object->kind != KUBERNETES_POD_SUMMARY)
                vec_push(&listing->objects, (struct listed_object){*object, member});
            if (object->kind == KUBERNETES_POD)
                pod_index_add(listing->index, text_at(object->json, "metadata.namespace"),
                              text_at(object->json, "metadata.name"));
        }
    }
}

static struct object_listing *list_objects(const struct bundle_dir *dir) {
    struct object_listing *listing = xmalloc(sizeof *listing);
    *listing =
        (struct object_listing){.has_objects = xcalloc(dir->members.count, sizeof(bool)), .index = pod_index_new()};
    for (size_t i = 0; i < dir->members.count; i++) {
        size_t count_before = listing->objects.count;
        list_member(listing, dir->members.items[i]);
        listing->has_objects[i] = listing->objects.count > count_before;
    }
    return listing;
}

static void free_listing(struct object_listing *listing) {
    vec_free(&listing->objects);
    free(listing->has_objects);
    pod_index_free(listing->index);
    free(listing);
}
DEFINE_AUTO(object_listing, free_listing)

static uint32_t pod_of_file(const struct pod_index *index, const struct bundle_dir *dir, const struct member *member) {
    const struct bundle *bundle = dir->bundle;
    size_t shared_length = member_shared_folder(&bundle->members.items[0], vec_last(&bundle->members)).length;
    return pod_index_match_path(index, bytes_of(member->path), shared_length);
}

static bool has_file_of_a_pod(const struct bundle_dir *dir, const struct object_listing *listing) {
    for (size_t i = 0; i < dir->members.count; i++)
        if (!listing->has_objects[i] && pod_of_file(listing->index, dir, dir->members.items[i]) != POD_INDEX_NONE)
            return true;
    return false;
}

struct bundle_dir layout_kubernetes_take_files(struct bundle_dir *rest) {
    struct bundle_dir dir = {.bundle = rest->bundle, .root = rest->root};
    AUTO(object_listing) listing = list_objects(rest);
    if (!has_file_of_a_pod(rest, listing))
        return dir;
    size_t kept = 0;
    for (size_t i = 0; i < rest->members.count; i++) {
        struct member *member = rest->members.items[i];
        if (listing->has_objects[i] || pod_of_file(listing->index, rest, member) != POD_INDEX_NONE)
            vec_push(&dir.members, member);
        else
            rest->members.items[kept++] = member;
    }
    rest->members.count = kept;
    return dir;
}

static struct bundle_target *target_of_pod(struct kubernetes_cluster *cluster, const cJSON *pod) {
    struct bytes namespace = text_at(pod, "metadata.namespace");
    struct bytes name = text_at(pod, "metadata.name");
    struct bundle_target **target = vec_at(&cluster->pods, pod_index_find(cluster->listing->index, namespace, name));
    if (*target)
        return *target;
    struct arena *arena = pool_arena(cluster->dir->bundle->pool);
    const char *prefix = namespace.length ? arena_printf(arena, "%.*s/", BYTES_ARG(namespace)) : "";
    *target = bundle_dir_add_target(cluster->dir, arena_printf(arena, "%s%.*s", prefix, BYTES_ARG(name)), NULL, NULL);
    (*target)->is_from_cluster_dump = true;
    /* Only the replicas of one workload are compared with each other. */
    const char *owner = json_text(pod, "metadata.ownerReferences.0.name");
    bool is_static_pod = bytes_is(text_at(pod, "metadata.ownerReferences.0.kind"), "Node");
    if (owner && !is_static_pod)
        (*target)->group = arena_printf(arena, "%s%s", prefix, owner);
    return *target;
}

static struct bundle_target *target_of_event(struct kubernetes_cluster *cluster, const cJSON *event) {
    const cJSON *subject = kubernetes_event_subject(event);
    uint32_t pod = pod_index_find(cluster->listing->index, text_at(subject, "namespace"), text_at(subject, "name"));
    if (pod != POD_INDEX_NONE && bytes_is(text_at(subject, "kind"), "Pod"))
        return *vec_at(&cluster->pods, pod);
    if (!cluster->other) {
        cluster->other = bundle_dir_add_target(cluster->dir, "cluster", NULL, NULL);
        cluster->other->is_from_cluster_dump = true;
    }
    return cluster->other;
}

/* Gives each object of that kind to its target, as a record of its own. */
static void distribute(struct kubernetes_cluster *cluster, enum kubernetes_kind kind) {
    vec_each(listed, &cluster->listing->objects) {
        if (listed->object.kind != kind)
            continue;
        const cJSON *json = listed->object.json;
        struct record record = {.file = listed->member->path, .document = alloc_check(cJSON_Duplicate(json, true))};
        struct bundle_target *target = NULL;
        if (kind == KUBERNETES_POD) {
            record.name = "pod";
            target = target_of_pod(cluster, json);
        } else {
            record.name = "event";
            target = target_of_event(cluster, json);
        }
        vec_push(&target->evidence.records, record);
    }
}

static int64_t latest_timestamp(const cJSON *json) {
    static const char *const keys[] = {"lastTimestamp", "lastObservedTime",   "eventTime",        "startedAt",
                                       "finishedAt",    "lastTransitionTime", "lastHeartbeatTime"};
    int64_t latest = 0;
    for (const cJSON *child = json->child; child; child = child->next) {
        int64_t time = latest_timestamp(child);
        for (size_t i = 0; i < COUNT_OF(keys) && child->string; i++)
            if (strcmp(child->string, keys[i]) == 0)
                time = json_time(child, "");
        latest = MAX(latest, time);
    }
    return latest;
}

/* These bundles don't record when they were made. The best estimate is the latest timestamp in the API objects, which
 * include the nodes' heartbeats. Log timestamps are not used, because many lack the year or the zone. */
static void set_capture_time(struct bundle_dir *dir) {
    if (capture_time_of_first_profile(dir))
        return;
    int64_t latest = 0;
    vec_each(member, &dir->bundle->members) {
        vec_each(record, &member->evidence.records) {
            int64_t time = latest_timestamp(record->document);
            latest = MAX(latest, time);
        }
    }
    if (latest > MAX_EVENT_INTERVAL) {
        dir->start = latest - MAX_EVENT_INTERVAL;
        dir->duration = MAX_EVENT_INTERVAL;
    }
}

static void kubernetes_arrange(struct bundle_dir *dir) {
    AUTO(object_listing) listing = list_objects(dir);
    struct kubernetes_cluster cluster = {.dir = dir, .listing = listing};
    distribute(&cluster, KUBERNETES_POD);
    distribute(&cluster, KUBERNETES_EVENT);
    for (size_t i = 0; i < dir->members.count; i++) {
        struct member *member = dir->members.items[i];
        if (!listing->has_objects[i])
            member->target = *vec_at(&cluster.pods, pod_of_file(listing->index, dir, member));
        else if (!member->note)
            member->note = "each pod in it, and each event, went to its own target";
    }
    vec_free(&cluster.pods);
    set_capture_time(dir);
    process_dumps_split(dir);
}

const struct layout layout_kubernetes = {.name = "kubernetes", .arrange = kubernetes_arrange};
