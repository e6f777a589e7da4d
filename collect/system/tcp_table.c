#include "system/tcp_table.h"

#include <stdio.h>

#include "system/procfs.h"

/* An address is written as 32-bit words in hex, each in host byte order. */
static bool parse_address(struct bytes hex, struct in6_addr *address) {
    if (hex.length != 8 && hex.length != 32)
        return false;
    *address = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    for (size_t i = 4 - hex.length / 8; i < 4; i++, hex = bytes_skip(hex, 8)) {
        uint64_t word = 0;
        if (!bytes_to_hex(bytes_prefix(hex, 8), &word))
            return false;
        address->s6_addr32[i] = (uint32_t)word;
    }
    return true;
}

/* "sl local_address rem_address st tx_queue:rx_queue tr:tm->when retrnsmt uid timeout inode" */
static bool parse_socket(struct bytes line, struct tcp_socket *socket) {
    struct bytes words[10];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = bytes_word(&line);
    uint64_t port = 0, state = 0;
    int64_t inode = 0, uid = 0;
    bytes_cut(&words[4], ':');
    bool valid = parse_address(bytes_cut(&words[1], ':'), &socket->address) && bytes_to_hex(words[1], &port) &&
                 bytes_to_hex(words[3], &state) && state < TCP_TABLE_STATES &&
                 bytes_to_hex(words[4], &socket->receive_queue) && bytes_to_int(words[7], &uid) &&
                 bytes_to_int(words[9], &inode);
    socket->uid = (uid_t)uid;
    socket->port = (uint16_t)port;
    socket->state = (unsigned)state;
    socket->inode = (uint64_t)inode;
    return valid;
}

void tcp_table_visit(pid_t pid, tcp_table_visitor *visit, void *context) {
    static const char *const tables[] = {"tcp", "tcp6"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        AUTO_FREE char *path =
            pid ? xasprintf("/proc/%d/net/%s", pid, tables[i]) : xasprintf("/proc/net/%s", tables[i]);
        FILE *table = fopen(path, "re");
        if (!table)
            continue;
        struct tcp_socket socket;
        for (char line[256]; fgets(line, sizeof line, table);) {
            if (parse_socket(bytes_of(line), &socket) && !visit(context, &socket))
                break;
        }
        fclose(table);
    }
}
