#include "system/proc_cmdline.h"

#include <ctype.h>

#include "system/procfs.h"

static const struct interpreter {
    const char *name;         /* without a version, as "python" for "python3.11" */
    const char *code_options; /* short options that take the program's text, so that there is no script */
    const char *extensions;
} interpreters[] = {
    {"sh", "cs", ".sh"},
    {"bash", "cs", ".sh .bash"},
    {"dash", "cs", ".sh"},
    {"ksh", "cs", ".sh .ksh"},
    {"zsh", "cs", ".sh .zsh"},
    {"python", "c", ".py .pyz"},
    {"pypy", "c", ".py"},
    {"perl", "eE", ".pl"},
    {"ruby", "e", ".rb"},
    {"php", "r", ".php"},
    {"lua", "e", ".lua"},
    {"luajit", "e", ".lua"},
    {"node", "ep", ".js .mjs .cjs .ts"},
    {"nodejs", "ep", ".js .mjs .cjs .ts"},
    {"bun", "e", ".js .mjs .ts"},
    {"deno", "", ".js .mjs .ts"},
    {"java", "", ".jar .war .java"},
    {"dotnet", "", ".dll"},
    {"mono", "", ".exe"},
};

static cJSON *split_command(struct bytes command) {
    /* Half a secret is no longer recognised as one, so a long command is truncated between words. */
    if (command.length == BLOCKING_CALL_RESULT_BYTES)
        command.length = (size_t)MAX(0, MAX(bytes_find_last(command, '\0'), bytes_find_last(command, ' ')));
    while (command.length && command.data[command.length - 1] == '\0')
        command.length--;
    cJSON *words = cJSON_CreateArray();
    while (command.length)
        cJSON_AddItemToArray(words, json_new_text(bytes_cut(&command, '\0')));
    return words;
}

void proc_cmdline_add(struct blocking_call_runner *runner, cJSON *const *rows, size_t count) {
    AUTO(arena) arena = arena_new();
    struct blocking_call *calls = arena_array(arena, struct blocking_call, count);
    for (size_t i = 0; i < count; i++)
        calls[i].path = arena_printf(arena, "/proc/%.0f/cmdline", json_number(rows[i], "pid"));
    blocking_call_run_all(runner, blocking_call_read_file, calls, count);
    for (size_t i = 0; i < count; i++) {
        if (calls[i].outcome == BLOCKING_CALL_STUCK)
            cJSON_AddTrueToObject(rows[i], "unresponsive");
        procfs_add_nonempty(rows[i], "command", split_command((struct bytes){calls[i].result, calls[i].length}));
    }
}

/* Rules out an option with its value, a URL, program text, and a title that the process wrote over its arguments. */
static bool is_plain_path(const char *word) {
    if (!*word || *word == '-')
        return false;
    for (; *word; word++)
        if (!isalnum((unsigned char)*word) && !strchr("/._+-", *word))
            return false;
    return true;
}

static const struct interpreter *find_interpreter(struct bytes program) {
    while (program.length && strchr("0123456789.", program.data[program.length - 1]))
        program.length--;
    for (size_t i = 0; i < COUNT_OF(interpreters); i++)
        if (bytes_is(program, interpreters[i].name))
            return &interpreters[i];
    return NULL;
}

static bool has_extension(const char *word, const char *extensions) {
    const char *dot = strrchr(word, '.');
    for (struct bytes rest = bytes_of(extensions); dot && rest.length;)
        if (bytes_is(bytes_word(&rest), dot))
            return true;
    return false;
}

static bool takes_code(const struct interpreter *interpreter, const char *option) {
    if (option[1] == '-')
        return strcmp(option, "--eval") == 0 || strcmp(option, "--print") == 0;
    return strpbrk(option, interpreter->code_options) != NULL;
}

/* Only the first word that is not an option can be the script. After an option it might be that option's value, so
 * there it also needs the language's extension. */
static const char *find_script(const struct interpreter *interpreter, const cJSON *argument) {
    const char *last_option = NULL;
    for (; argument && argument->valuestring[0] == '-'; argument = argument->next) {
        last_option = argument->valuestring;
        if (takes_code(interpreter, last_option))
            return NULL;
    }
    if (!argument || !is_plain_path(argument->valuestring))
        return NULL;
    bool is_python_module =
        last_option && strcmp(last_option, "-m") == 0 && has_extension(".py", interpreter->extensions);
    if (!last_option || is_python_module || has_extension(argument->valuestring, interpreter->extensions))
        return argument->valuestring;
    return NULL;
}

void proc_cmdline_drop_arguments(cJSON *row) {
    AUTO(cJSON) command = cJSON_DetachItemFromObjectCaseSensitive(row, "command");
    if (!command || !command->child)
        return;
    /* The kernel truncates the name to 15 bytes, and sets it to the script's for one that starts with "#!". */
    const char *name = json_text(row, "name"), *argv0 = command->child->valuestring;
    struct bytes program = bytes_of("");
    if (is_plain_path(argv0))
        program = bytes_base_name(bytes_of(argv0));
    const struct interpreter *interpreter = find_interpreter(program);
    if (!interpreter && !bytes_starts_with(program, name))
        program = bytes_of(name);

    cJSON *names = cJSON_AddArrayToObject(row, "command");
    cJSON_AddItemToArray(names, json_new_text(program));
    if (!interpreter)
        return;
    const char *script = find_script(interpreter, command->child->next);
    if (script)
        cJSON_AddItemToArray(names, json_new_text(bytes_base_name(bytes_of(script))));
}
