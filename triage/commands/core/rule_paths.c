#include "commands/core/rule_paths.h"

#include "engine/rulebook.h"

/* Returns NULL if there is no home folder. As the XDG specification requires, a relative path is ignored. */
static const char *user_folder(struct arena *arena) {
    const char *config = getenv("XDG_CONFIG_HOME");
    if (config && config[0] == '/')
        return arena_printf(arena, "%s/cprof/rules", config);
    const char *home = getenv("HOME");
    if (home && *home)
        return arena_printf(arena, "%s/.config/cprof/rules", home);
    return NULL;
}

struct string_list rule_paths_list(struct arena *arena, struct string_list given) {
    struct string_list paths = {0};
    const char *variable = getenv("CPROF_RULES");
    if (variable) {
        for (struct bytes rest = bytes_of(variable); rest.length;) {
            struct bytes path = bytes_cut(&rest, ':');
            if (path.length)
                string_list_add(arena, &paths, arena_copy(arena, path));
        }
    } else {
        const char *folders[] = {"/etc/cprof/rules", user_folder(arena)};
        for (size_t i = 0; i < COUNT_OF(folders); i++)
            if (folders[i] && rulebook_folder_has_rules(folders[i]))
                string_list_add(arena, &paths, folders[i]);
    }
    vec_each(path, &given)
        string_list_add(arena, &paths, *path);
    return paths;
}
