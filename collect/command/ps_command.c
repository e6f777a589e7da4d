/* `cprof-debug ps`: what can be profiled here, the busiest first. It reads /proc, and connects to nothing. */
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "command/command.h"
#include "services/catalog.h"
#include "sources/system/process_list.h"
#include "sources/system/system.h"

enum { PROGRAM_WIDTH = 20 };

struct go_listener {
    pid_t pid;
    struct loopback_port port;
};
typedef VEC(struct go_listener) served_list;

static bool is_usual(const struct catalog *catalog, uint16_t port) {
    for (size_t i = 0; i < catalog->count; i++)
        for (size_t j = 0; j < catalog->services[i]->port_count; j++)
            if (catalog->services[i]->ports[j] == port)
                return true;
    return false;
}

static void list_go_services(const struct catalog *catalog, served_list *services) {
    AUTO_FREE loopback_ports ports = {0};
    listener_list_loopback_ports(&ports);
    struct listener_process listener;
    vec_each(port, &ports)
        if (is_usual(catalog, port->port) &&
            listener_find_tcp(*port->host == '[' ? "::1" : port->host, port->port, &listener) && listener.is_go &&
            !listener.is_forwarder)
            vec_push(services, (struct go_listener){listener.pid, *port});
}

/* A Go service tells more through its own port than through the kernel. */
static char *command_for(const struct process_list_row *row, const served_list *services) {
    vec_each(service, services)
        if (service->pid == row->task.id)
            return xasprintf("cprof-debug %s:%u", service->port.host, service->port.port);
    return xasprintf("%scprof-debug --pid %d", row->is_accessible ? "" : "sudo ", row->task.id);
}

static void print_row(const struct process_list_row *row, const served_list *services) {
    AUTO_FREE char *command = command_for(row, services);
    AUTO_BUFFER program = {0};
    text_add_escaped(&program, bytes_of(row->program));
    for (size_t width = text_char_count(buffer_bytes(&program)); width < PROGRAM_WIDTH; width++)
        buffer_add_byte(&program, ' ');
    printf("%7d  %-6s %4.0f%% %9s  %s  %s\n", row->task.id, row->kind, 100 * row->cores,
           units_size(row->task.rss_bytes).text, buffer_text(&program), command);
}

static int ps_main(int argc, char **argv) {
    bool help = argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
    if (help) {
        puts("Lists this machine's processes, each with the command that profiles it.\n\n"
             "  cprof-debug ps\n\n"
             "The busiest is first. CPU is over half a second, and 100% is one core.");
        return EXIT_COMPLETE;
    }
    AUTO(arena) arena = arena_new();
    struct catalog catalog = {0};
    struct error *err = argc > 1 ? error_new("usage: cprof-debug ps") : catalog_load(arena, NULL, &catalog);
    if (err)
        return command_report_error(err);
    AUTO_FREE process_list all = {0};
    process_list_read(arena, &all);
    AUTO_FREE served_list services = {0};
    list_go_services(&catalog, &services);
    printf("%7s  %-6s %5s %9s  %-*s  %s\n", "PID", "KIND", "CPU", "MEMORY", PROGRAM_WIDTH, "PROGRAM", "TO PROFILE IT");
    vec_each(row, &all)
        print_row(row, &services);
    return EXIT_COMPLETE;
}

const struct subcommand ps_command = {"ps", "", "list what can be profiled here", ps_main};
