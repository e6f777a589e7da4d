#include "commands/core/sandbox_setup.h"

#include "commands/core/command.h"
#include "commands/sandbox_broker/broker_client.h"
#include "sandbox/sandbox.h"

static struct sandbox_state enter(const struct sandbox_setup *setup) {
    const struct string_list lists[] = {setup->inputs, setup->other_paths, setup->settings->binaries};
    AUTO_VEC(const char *) readable = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each(path, &lists[i])
            if (*path && strcmp(*path, "-") != 0)
                vec_push(&readable, *path);
    return sandbox_enter(&(struct sandbox){readable.items, readable.count, setup->forks});
}

static void print_state(struct sandbox_state state) {
    if (state.seccomp)
        command_warn("sandbox: seccomp forbids the network, other programs and changes to files");
    else
        command_warn("sandbox: seccomp is not available");
    if (state.landlock)
        command_warn("sandbox: Landlock %d confines reading to the inputs, binaries and sources", state.landlock);
    else
        command_warn("sandbox: Landlock is not available, so any file of yours could be read");
}

struct error *sandbox_setup_enter(const struct sandbox_setup *setup) {
    enum sandbox_mode mode = setup->settings->sandbox;
    struct error *err = broker_client_start(&setup->policy, setup->parse_line);
    if (err || mode == SANDBOX_OFF)
        return err;
    struct sandbox_state state = enter(setup);
    if (mode == SANDBOX_SHOW)
        print_state(state);
    if (mode == SANDBOX_REQUIRE && !(state.seccomp && state.landlock))
        return error_new("--sandbox require: this system or this build has no %s; without the option, cprof uses what "
                         "there is",
                         state.seccomp ? "Landlock" : "seccomp");
    return NULL;
}

void sandbox_setup_narrow(const struct input_settings *settings, struct string_list paths) {
    if (settings->sandbox != SANDBOX_OFF)
        enter(&(struct sandbox_setup){.settings = settings, .inputs = paths});
}
