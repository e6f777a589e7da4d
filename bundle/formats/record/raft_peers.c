#include "formats/record/raft_peers.h"

/* A cluster has a handful of servers, so a longer table is something else. */
enum { MAX_SERVERS = 1000 };

static int raft_peers_bid(struct bytes head) {
    static const char *const columns[] = {"Node", "ID", "Address", "State", "Voter", "RaftProtocol"};
    struct bytes header = bytes_cut(&head, '\n');
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!bytes_is(bytes_word(&header), columns[i]))
            return BID_NO;
    }
    return BID_CERTAIN;
}

/* Returns NULL if `line` is not a row. A node that has left the catalog has the name "(unknown)". */
static cJSON *parse_server(struct bytes line) {
    struct bytes node = bytes_word(&line);
    struct bytes id = bytes_word(&line);
    struct bytes address = bytes_word(&line);
    struct bytes state = bytes_word(&line);
    struct bytes voter = bytes_word(&line);
    bytes_word(&line); /* the protocol's version */
    if (!bytes_is(voter, "true") && !bytes_is(voter, "false"))
        return NULL;

    cJSON *server = alloc_check(cJSON_CreateObject());
    cJSON_AddItemToObject(server, "Node", json_new_text(node));
    cJSON_AddItemToObject(server, "ID", json_new_text(id));
    cJSON_AddItemToObject(server, "Address", json_new_text(address));
    cJSON_AddBoolToObject(server, "Leader", bytes_is(state, "leader"));
    cJSON_AddBoolToObject(server, "Voter", bytes_is(voter, "true"));
    int64_t last_index = 0;
    if (bytes_to_int(bytes_word(&line), &last_index))
        cJSON_AddNumberToObject(server, "LastIndex", (double)last_index);
    return server;
}

/* Returns 0 if it is unknown, as Consul does. */
static double last_index_of(const cJSON *server) {
    const cJSON *index = cJSON_GetObjectItem(server, "LastIndex");
    return index ? index->valuedouble : 0;
}

/* The table has this figure too, but it wraps around when a follower was read after the leader and is ahead of it. */
static void add_lag(cJSON *servers) {
    double leader_index = 0;
    for (const cJSON *server = servers->child; server; server = server->next) {
        if (cJSON_IsTrue(cJSON_GetObjectItem(server, "Leader")))
            leader_index = last_index_of(server);
    }
    for (cJSON *server = servers->child; server; server = server->next) {
        double index = last_index_of(server);
        bool is_behind = index > 0 && index < leader_index;
        cJSON_AddNumberToObject(server, "TrailsBy", is_behind ? leader_index - index : 0);
    }
}

static struct error *raft_peers_read(struct stream *in, struct sink *sink) {
    AUTO(cJSON) document = alloc_check(cJSON_CreateObject());
    cJSON *servers = alloc_check(cJSON_AddArrayToObject(document, "Servers"));
    size_t count = 0;
    for (struct bytes line; stream_line(in, &line);) {
        cJSON *server = parse_server(line);
        if (!server)
            continue;
        cJSON_AddItemToArray(servers, server);
        if (++count > MAX_SERVERS)
            return error_new("it lists more than %d Raft peers", MAX_SERVERS);
    }
    add_lag(servers);
    vec_push(&sink->evidence->records, (struct record){"raft", sink->file, 0, TAKE(document)});
    return stream_error(in);
}

const struct format raft_peers_format = {
    .name = "Raft peers",
    .bid = raft_peers_bid,
    .read = raft_peers_read,
    .shapes = SHAPE_RECORDS,
};
