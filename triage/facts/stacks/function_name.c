#include "facts/stacks/function_name.h"

#include <ctype.h>

#include "base/alloc.h"
#include "model/script_function.h"

/* The text up to the first of the bytes in `delimiters`. */
static struct bytes before_any(struct bytes text, const char *delimiters) {
    for (; *delimiters && text.length; delimiters++) {
        const char *found = memchr(text.data, *delimiters, text.length);
        if (found)
            text.length = (size_t)(found - text.data);
    }
    return text;
}

/* The text up to the first `marker`, or all of it. */
static struct bytes before(struct bytes text, const char *marker) {
    ptrdiff_t position = bytes_find(text, marker);
    return position < 0 ? text : bytes_prefix(text, (size_t)position);
}

/* The text after the last `delimiter`, or all of it. */
static struct bytes after_last(struct bytes text, char delimiter) {
    return bytes_skip(text, (size_t)(bytes_find_last(text, delimiter) + 1));
}

static bool contains_any(struct bytes text, const char *delimiters) {
    return before_any(text, delimiters).length < text.length;
}

/* Go names closures "f.func1", "f.func1.2", "f.gowrap1" and "f.deferwrap1". */
static bool is_go_closure_suffix(struct bytes part) {
    if (bytes_starts_with(part, "func"))
        bytes_consume(&part, "func");
    else if (bytes_starts_with(part, "gowrap"))
        bytes_consume(&part, "gowrap");
    else
        bytes_consume(&part, "deferwrap");
    int64_t number = 0;
    return bytes_to_int(before_any(part, "-"), &number);
}

static struct bytes without_go_closure_suffixes(struct bytes name) {
    for (;;) {
        ptrdiff_t dot = bytes_find_last(name, '.');
        if (dot <= 0 || !is_go_closure_suffix(bytes_skip(name, (size_t)dot + 1)))
            return name;
        name.length = (size_t)dot;
    }
}

/* A module path is "name", "host/name" or, on the large code hosts, "host/owner/name". */
static struct bytes go_module_of(struct bytes package) {
    static const char *const code_hosts[] = {"github.com", "gitlab.com", "bitbucket.org", "golang.org"};
    struct bytes rest = package;
    struct bytes module = bytes_cut(&rest, '/');
    size_t more_elements = 0;
    if (bytes_contains(module, "."))
        more_elements = 1;
    for (size_t i = 0; i < COUNT_OF(code_hosts); i++)
        if (bytes_is(module, code_hosts[i]))
            more_elements = 2;
    for (; more_elements > 0 && rest.length; more_elements--)
        module.length += 1 + bytes_cut(&rest, '/').length;
    return module;
}

static struct function_name parse_go(struct bytes name) {
    ptrdiff_t vendor = bytes_find(before_any(name, "(["), "/vendor/");
    if (vendor >= 0)
        name = bytes_skip(name, (size_t)vendor + strlen("/vendor/"));
    bytes_consume(&name, "vendor/");

    struct function_name parts = {.whole = name, .parent = without_go_closure_suffixes(name), .language = LANGUAGE_GO};
    parts.is_closure = parts.parent.length < name.length;
    size_t folder_length = (size_t)(bytes_find_last(before_any(name, "(["), '/') + 1);
    struct bytes rest = bytes_skip(parts.parent, folder_length);
    if (bytes_contains(rest, "."))
        parts.package = bytes_prefix(name, folder_length + bytes_cut(&rest, '.').length);
    parts.module = go_module_of(parts.package);

    /* Type arguments may contain dots, so look for the method after them. */
    struct bytes after_arguments = after_last(rest, ']');
    ptrdiff_t dot = bytes_find(after_arguments, ".");
    if (dot < 0) {
        parts.owner = parts.package;
        parts.method = before_any(rest, "[");
    } else {
        parts.owner = bytes_prefix(name, (size_t)(after_arguments.data + dot - name.data));
        parts.method = after_last(after_arguments, '.');
    }
    return parts;
}

/* The position of the last "::" outside all brackets, or -1. */
static ptrdiff_t last_scope_operator(struct bytes name) {
    ptrdiff_t last = -1;
    size_t depth = 0;
    for (size_t i = 0; i < name.length; i++) {
        struct bytes rest = bytes_skip(name, i);
        if (depth == 0 && bytes_starts_with(rest, "::")) {
            last = (ptrdiff_t)i;
            if (bytes_starts_with(rest, "::operator"))
                break;
        }
        char byte = name.data[i];
        if (byte == '<' || byte == '(' || byte == '{' || byte == '[')
            depth++;
        else if (depth > 0 && (byte == '>' || byte == ')' || byte == '}' || byte == ']'))
            depth--;
    }
    return last;
}

static bool has_numbered_part(struct bytes name) {
    for (bytes_cut(&name, '.'); name.length; bytes_cut(&name, '.'))
        if (isdigit((unsigned char)*name.data))
            return true;
    return false;
}

/* A compiler names the clones and fragments of a function "parse.isra.0" or "parse.cold". */
static struct bytes without_clone_suffixes(struct bytes name) {
    static const char *const suffixes[] = {".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm."};
    name = before(name, " [clone ");
    for (size_t i = 0; i < COUNT_OF(suffixes) && has_numbered_part(name); i++) {
        ptrdiff_t position = bytes_find(name, suffixes[i]);
        if (position < 0)
            continue;
        struct bytes number = bytes_skip(name, (size_t)position + strlen(suffixes[i]));
        if (number.length && isdigit((unsigned char)*number.data))
            name.length = (size_t)position;
    }
    if (bytes_ends_with(name, ".cold"))
        name.length -= strlen(".cold");
    return name;
}

static struct bytes without_lambda(struct bytes name) {
    static const char *const markers[] = {"::{lambda", "::{closure", "::{{closure", "::$_", "::<lambda"};
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        name = before(name, markers[i]);
    return name;
}

/* C, C++ and Rust: "namespace::Type::method(arguments)" or "<crate::Type as Trait>::method". Code outside any namespace
 * is put in the module "main", like Go's. */
static struct function_name parse_native(struct bytes name) {
    struct function_name parts = {.whole = name, .parent = without_lambda(name), .language = LANGUAGE_NATIVE};
    parts.is_closure = parts.parent.length < name.length || bytes_is(name, "operator()");
    ptrdiff_t scope = last_scope_operator(parts.parent);
    parts.owner = parts.parent;
    parts.method = parts.parent;
    if (scope >= 0) {
        parts.owner = bytes_prefix(name, (size_t)scope);
        parts.method = bytes_skip(parts.parent, (size_t)scope + strlen("::"));
    }
    parts.method = before_any(parts.method, "(<[");
    if (bytes_consume(&parts.owner, "<"))
        parts.owner = before_any(parts.owner, " <>");
    parts.package = before_any(parts.owner, ":(<");
    bool has_namespace = scope >= 0 && parts.package.length && islower((unsigned char)*parts.package.data);
    parts.module = has_namespace ? parts.package : bytes_of("main");
    return parts;
}

static bool is_dotnet_lambda(struct bytes part) {
    int64_t number = 0;
    return bytes_consume(&part, "lambda") && bytes_to_int(part, &number);
}

/* .NET, as the nettrace reader writes it: "Namespace.Type+Nested.Method", perhaps followed by ".lambda2". No Go package
 * starts with a capital letter. Returns false for any other name. */
static bool parse_dotnet(struct bytes name, struct function_name *parts) {
    if (!name.length || !isupper((unsigned char)*name.data) || contains_any(name, "/( "))
        return false;
    *parts = (struct function_name){.whole = name, .parent = name, .language = LANGUAGE_DOTNET};
    for (;;) {
        ptrdiff_t dot = bytes_find_last(parts->parent, '.');
        if (dot <= 0)
            break;
        parts->owner = bytes_prefix(name, (size_t)dot);
        parts->method = bytes_skip(parts->parent, (size_t)dot + 1);
        if (!is_dotnet_lambda(parts->method))
            break;
        parts->parent = parts->owner;
    }
    parts->is_closure = parts->parent.length < name.length;
    ptrdiff_t namespace_end = bytes_find_last(parts->owner, '.');
    if (namespace_end < 0) {
        parts->package = parts->owner;
        parts->module = bytes_of("main");
    } else {
        parts->package = bytes_prefix(name, (size_t)namespace_end);
        parts->module = before_any(name, ".");
    }
    return true;
}

/* A JVM's perf map has "int shop.Cart.add(java.lang.String)". Drops the return type and the arguments. */
static struct bytes without_java_signature(struct bytes name) {
    struct bytes before_arguments = before_any(name, "(");
    if (!bytes_ends_with(name, ")") || !bytes_contains(before_arguments, " "))
        return name;
    return after_last(before_arguments, ' ');
}

/* Java, Kotlin and Scala: "com.example.shop.Cart$Line.add", or with slashes as async-profiler writes it. Returns false
 * for any other name, and for one that could be Go's, such as "shop.Cart.add": parse_go gives the same parts for it. */
static bool parse_java(struct bytes full_name, struct function_name *parts) {
    struct bytes name = without_java_signature(full_name);
    ptrdiff_t last_dot = bytes_find_last(name, '.');
    if (last_dot <= 0 || contains_any(name, "( -") || without_go_closure_suffixes(name).length < name.length)
        return false;
    struct bytes class = bytes_prefix(name, (size_t)last_dot);
    struct bytes outer_class = before_any(class, "$");
    char separator = bytes_contains(outer_class, ".") ? '.' : '/';
    size_t class_start = (size_t)(bytes_find_last(outer_class, separator) + 1);
    struct bytes package = bytes_prefix(name, class_start ? class_start - 1 : 0);

    bool is_nested_package =
        bytes_find_last(package, separator) > 0 && (separator == '/' || !bytes_contains(package, "/"));
    bool has_java_package =
        is_nested_package && islower((unsigned char)*name.data) && isupper((unsigned char)name.data[class_start]);
    bool has_signature = name.length < full_name.length;
    if (!has_java_package && !has_signature && !bytes_contains(name, "$"))
        return false;

    *parts = (struct function_name){.whole = name, .package = package, .parent = name, .language = LANGUAGE_JAVA};
    parts->method = bytes_skip(name, (size_t)last_dot + 1);
    parts->is_closure = bytes_starts_with(parts->method, "lambda$") || bytes_contains(name, "$anonfun$");
    parts->owner = parts->is_closure ? outer_class : class;
    if (package.length == 0) {
        parts->package = bytes_of("main");
        parts->module = parts->package;
        return true;
    }
    /* The module is the package's first two elements. */
    struct bytes rest = package;
    size_t first_length = bytes_cut(&rest, separator).length;
    size_t second_length = bytes_cut(&rest, separator).length;
    parts->module = bytes_prefix(package, first_length + 1 + second_length);
    return true;
}

/* Python and JavaScript: "Cart.total (/srv/cart.py)". The file counts as the package. */
static struct function_name parse_script(struct bytes name, struct script_function script) {
    return (struct function_name){
        .whole = name,
        .module = bytes_of("main"),
        .package = script.file,
        .owner = script.file,
        .parent = name,
        .method = after_last(script.function, '.'),
        .is_closure = bytes_is(script.function, "(anonymous)") || bytes_ends_with(script.function, ">"),
        .language = script.language == SCRIPT_PYTHON ? LANGUAGE_PYTHON : LANGUAGE_NODE,
    };
}

struct function_name function_name_parse(struct bytes name) {
    struct script_function script = script_function_parse(name);
    if (script.language != SCRIPT_NONE)
        return parse_script(name, script);
    struct bytes plain = without_clone_suffixes(name);
    if (bytes_contains(plain, "::") || (plain.length && !bytes_contains(plain, ".")))
        return parse_native(plain);
    struct function_name parts = {0};
    if (parse_java(name, &parts))
        return parts;
    if (parse_dotnet(name, &parts))
        return parts;
    return parse_go(name);
}

/* Arguments up to this length, as in "<int>", are shown and not elided. */
enum { KEPT_ARGUMENT_BYTES = 4 };

static bool is_word_byte(char byte) {
    return isalnum((uint8_t)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

/* In "chi/v5.Route" the last element is only a major version, and the package is the element before it. */
static bool is_major_version(const char *element) {
    if (element[0] != 'v')
        return false;
    size_t digits = strspn(element + 1, "0123456789");
    return digits > 0 && element[digits + 1] == '.';
}

static const char *after_import_path(const char *name) {
    const char *last = name;
    const char *before_last = name;
    const char *cursor = name;
    for (; is_word_byte(*cursor) || (*cursor && strchr("./-~%", *cursor)); cursor++) {
        if (*cursor == '/') {
            before_last = last;
            last = cursor + 1;
        }
    }
    if (!is_word_byte(name[0]) || !memchr(last, '.', (size_t)(cursor - last)))
        return name;
    return is_major_version(last) ? before_last : last;
}

/* Returns the bracket that closes the one at `open`, or the end of the text. */
static const char *closing_bracket(const char *open) {
    char close = ')';
    if (*open == '<')
        close = '>';
    else if (*open == '[')
        close = ']';
    size_t depth = 1;
    const char *cursor = open + 1;
    for (; *cursor; cursor++) {
        bool is_arrow = *cursor == '>' && cursor[-1] == '-';
        if (*cursor == *open)
            depth++;
        else if (*cursor == close && !is_arrow)
            depth--;
        if (depth == 0)
            break;
    }
    return cursor;
}

/* Whether `byte` opens a list of arguments. Those follow a name directly, unlike a Go receiver, Rust's "<T as Trait>"
 * or "operator<". */
static bool opens_arguments(struct bytes preceding, char byte) {
    if (byte == '<' && bytes_ends_with(preceding, "< "))
        return true;
    if (!strchr("<[(", byte) || preceding.length == 0 || bytes_ends_with(preceding, "operator"))
        return false;
    char last = preceding.data[preceding.length - 1];
    return is_word_byte(last) || strchr(">])", last) || (byte == '(' && strchr("<=!+", last));
}

const char *function_name_shorten(struct arena *arena, const char *name) {
    AUTO_BUFFER shortened = {0};
    for (const char *cursor = after_import_path(name); *cursor;) {
        if (!opens_arguments(buffer_bytes(&shortened), *cursor)) {
            size_t plain = 1 + strcspn(cursor + 1, "<[(");
            buffer_add(&shortened, (struct bytes){cursor, plain});
            cursor += plain;
            continue;
        }
        const char *end = closing_bracket(cursor);
        if (*end && end - cursor - 1 > KEPT_ARGUMENT_BYTES)
            buffer_printf(&shortened, "%c…", *cursor);
        else
            buffer_add(&shortened, (struct bytes){cursor, (size_t)(end - cursor)});
        cursor = end;
    }
    return arena_copy(arena, buffer_bytes(&shortened));
}

static const char unstable_pattern[] =
    /* Go: vendor folders, module versions, type arguments, closures, method values. */
    "^[^(\\[]*\\bvendor/|/v\\d+(?=[/.])|(?:%2e|\\.)v\\d+(?=[/.])|@v[\\w.+-]+(?=/)"
    "|(?<=\\w)(\\[(?:[^][]++|(?1))*+\\])|(?:\\.(?:func|gowrap|deferwrap)|-range)\\d+(?:\\.\\d+)*\\b|-fm$"
    /* C, C++ and Rust: clone suffixes, lambda numbers, hashes, library versions. */
    "|\\.(?:constprop|isra|part|cold|llvm|lto_priv)(?:\\.\\d+)?\\b| \\[clone [^]]*\\]|#\\d+(?=\\})|::h[0-9a-f]{16}$"
    "|(?<=\\$_)\\d+|(?<=\\.so)(?:\\.\\d+)+"
    /* .NET: the numbers of closures and state machines. */
    "|(?<=DisplayClass|\\.lambda|lambda_method|>[bd]__|\\|)\\d+(?:_\\d+)?";

static void free_pattern(void *pattern) {
    regex_free(pattern);
}

struct regex *function_name_unstable_parts(struct arena *arena) {
    struct regex *pattern = regex_must_compile(unstable_pattern);
    arena_defer(arena, free_pattern, pattern);
    return pattern;
}

void function_name_add_stable(struct buffer *out, struct regex *unstable_parts, const char *function) {
    struct bytes name = bytes_of(function);
    size_t copied = 0;
    while (regex_search(unstable_parts, name, copied)) {
        struct bytes match = regex_group(unstable_parts, 0);
        size_t start = (size_t)(match.data - name.data);
        buffer_add(out, (struct bytes){name.data + copied, start - copied});
        copied = start + match.length;
    }
    buffer_add(out, bytes_skip(name, copied));
}
