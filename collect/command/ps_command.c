/* `cprof-debug ps`: what can be profiled here, the busiest first. It reads /proc, and connects to nothing. */
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "command/command.h"
#include "services/catalog.h"
#include "system/process_list.h"
#include "system/system.h"

enum { PROGRAM_WIDTH = 20 };

struct go_listener {
    pid_t pid;
    struct loopback_port port;
};
typedef VEC(struct go_listener) go_listeners;

/* Finds the Go programs that listen on a product's default port. */
static void list_go_services(const struct catalog *catalog, go_listeners *services) {
    AUTO_FREE loopback_ports ports = {0};
    listener_list_loopback_ports(&ports);
    vec_each(port, &ports) {
        if (!catalog_find_by_port(catalog, port->port))
            continue;
        const char *host = port->host[0] == '[' ? "::1" : port->host;
        struct listener_process listener;
        if (listener_find_tcp(host, port->port, &listener) && listener.is_go && !listener.is_forwarder)
            vec_push(services, (struct go_listener){listener.pid, *port});
    }
}

/* A Go service gives more evidence through its own port than through the kernel. */
static char *command_for(const struct process_list_row *row, const go_listeners *services) {
    vec_each(service, services)
        if (service->pid == row->task.id)
            return xasprintf("cprof-debug %s:%u", service->port.host, service->port.port);
    return xasprintf("%scprof-debug --pid %d", row->is_accessible ? "" : "sudo ", row->task.id);
}

static void print_row(const struct process_list_row *row, const go_listeners *services) {
    AUTO_FREE char *command = command_for(row, services);
    AUTO_BUFFER program = {0};
    text_add_escaped(&program, bytes_of(row->program));
    for (size_t width = text_char_count(buffer_bytes(&program)); width < PROGRAM_WIDTH; width++)
        buffer_add_byte(&program, ' ');
    printf("%7d  %-6s %4.0f%% %9s  %s  %s\n", row->task.id, row->kind, 100 * row->cores,
           units_size(row->task.rss_bytes).text, buffer_text(&program), command);
}

static int ps_main(int argc, char **argv) {
    if (command_wants_help(argc, argv)) {
        puts("Lists this machine's processes, each with the command that profiles it.\n\n"
             "  cprof-debug ps\n\n"
             "The busiest is first. CPU is over half a second, and 100% is one core.");
        return EXIT_COMPLETE;
    }
    if (argc > 1)
        return command_report_error(error_new("usage: cprof-debug ps"));
    AUTO(arena) arena = arena_new();
    struct catalog catalog;
    struct error *err = catalog_load(arena, NULL, &catalog);
    if (err)
        return command_report_error(err);
    AUTO_FREE process_list all = {0};
    process_list_read(arena, &all);
    AUTO_FREE go_listeners services = {0};
    list_go_services(&catalog, &services);
    printf("%7s  %-6s %5s %9s  %-*s  %s\n", "PID", "KIND", "CPU", "MEMORY", PROGRAM_WIDTH, "PROGRAM", "TO PROFILE IT");
    vec_each(row, &all)
        print_row(row, &services);
    return EXIT_COMPLETE;
}

const struct subcommand ps_command = {
    .name = "ps",
    .arguments = "",
    .summary = "list what can be profiled here",
    .main = ps_main,
};
