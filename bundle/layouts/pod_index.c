#include "layouts/pod_index.h"

#include <ctype.h>

#include "base/interner.h"
#include "base/vec.h"

enum { MAX_POD_NAME_BYTES = 253, MAX_FILE_NAME_BYTES = 255 };

struct pod_index {
    struct interner *namespaces, *names;
    struct interner *pods;     /* a key is the ids of a namespace and a name */
    VEC(uint32_t) pod_by_name; /* POD_INDEX_NONE where several namespaces have that name */
    bool has_name_of_length[MAX_POD_NAME_BYTES + 1];
};

struct pod_index *pod_index_new(void) {
    struct pod_index *index = xcalloc(1, sizeof *index);
    index->namespaces = interner_new();
    index->names = interner_new();
    index->pods = interner_new();
    return index;
}

void pod_index_free(struct pod_index *index) {
    interner_free(index->namespaces);
    interner_free(index->names);
    interner_free(index->pods);
    vec_free(&index->pod_by_name);
    free(index);
}

uint32_t pod_index_add(struct pod_index *index, struct bytes namespace, struct bytes name) {
    uint32_t name_id = interner_add(index->names, name);
    uint32_t key[] = {interner_add(index->namespaces, namespace), name_id};
    uint32_t pod = interner_add(index->pods, KEY_OF(key));
    if (name_id == index->pod_by_name.count)
        vec_push(&index->pod_by_name, pod);
    else if (index->pod_by_name.items[name_id] != pod)
        index->pod_by_name.items[name_id] = POD_INDEX_NONE;
    if (name.length <= MAX_POD_NAME_BYTES)
        index->has_name_of_length[name.length] = true;
    return pod;
}

uint32_t pod_index_find(const struct pod_index *index, struct bytes namespace, struct bytes name) {
    uint32_t key[] = {interner_find(index->namespaces, namespace), interner_find(index->names, name)};
    uint32_t pod = interner_find(index->pods, KEY_OF(key));
    return pod == INTERNER_NOT_FOUND ? POD_INDEX_NONE : pod;
}

static uint32_t find_by_name(const struct pod_index *index, struct bytes name) {
    uint32_t name_id = interner_find(index->names, name);
    return name_id == INTERNER_NOT_FOUND ? POD_INDEX_NONE : index->pod_by_name.items[name_id];
}

/* "shop/web-1/logs.txt", "namespaces/shop/pods/web-1/app/app/logs/current.log". */
static uint32_t match_namespace_and_folder(const struct pod_index *index, struct bytes path) {
    while (path.length) {
        struct bytes namespace = bytes_cut(&path, '/');
        if (interner_find(index->namespaces, namespace) == INTERNER_NOT_FOUND)
            continue;
        for (struct bytes rest = path; rest.length;) {
            uint32_t pod = pod_index_find(index, namespace, bytes_cut(&rest, '/'));
            if (pod != POD_INDEX_NONE)
                return pod;
        }
    }
    return POD_INDEX_NONE;
}

static bool is_word_boundary(struct bytes text, size_t at) {
    if (at == 0 || at == text.length)
        return true;
    return !isalnum((unsigned char)text.data[at - 1]) || !isalnum((unsigned char)text.data[at]);
}

/* "logs-cilium-x7k2p-cilium-agent-20260301-100000.log". The longest name wins, so "web-1-canary" is not "web-1". */
static uint32_t match_inside_name(const struct pod_index *index, struct bytes file_name) {
    file_name = bytes_prefix(file_name, MAX_FILE_NAME_BYTES);
    for (size_t length = MIN(file_name.length, MAX_POD_NAME_BYTES); length > 0; length--) {
        if (!index->has_name_of_length[length])
            continue;
        for (size_t start = 0; start + length <= file_name.length; start++) {
            if (!is_word_boundary(file_name, start) || !is_word_boundary(file_name, start + length))
                continue;
            struct bytes name = {file_name.data + start, length};
            if (interner_find(index->names, name) != INTERNER_NOT_FOUND)
                return find_by_name(index, name);
        }
    }
    return POD_INDEX_NONE;
}

uint32_t pod_index_match_path(const struct pod_index *index, struct bytes path, size_t shared_length) {
    uint32_t pod = match_namespace_and_folder(index, path);
    struct bytes rest = bytes_skip(path, shared_length);
    bool is_in_namespace = false;
    while (pod == POD_INDEX_NONE && rest.length) {
        struct bytes name = bytes_cut(&rest, '/');
        bool is_folder = rest.length > 0;
        if (is_folder && is_in_namespace)
            break; /* a pod that is not listed, such as "shop/web-1-canary" beside "shop/web-1" */
        is_in_namespace = interner_find(index->namespaces, name) != INTERNER_NOT_FOUND;
        if (!is_folder || !is_in_namespace)
            pod = match_inside_name(index, name);
    }
    return pod;
}
