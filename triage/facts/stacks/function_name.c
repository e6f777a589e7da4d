#include "facts/stacks/function_name.h"

#include <ctype.h>

#include "base/alloc.h"
#include "model/script_function.h"

static struct bytes before_any(struct bytes text, const char *stops) {
    size_t length = text.length;
    for (; *stops; stops++) {
        const char *found = length ? memchr(text.data, *stops, length) : NULL;
        length = found ? (size_t)(found - text.data) : length;
    }
    return bytes_prefix(text, length);
}

static bool is_closure_mark(struct bytes part) {
    int64_t number = 0;
    if (!bytes_consume(&part, "func") && !bytes_consume(&part, "gowrap"))
        bytes_consume(&part, "deferwrap");
    return bytes_to_int(before_any(part, "-"), &number);
}

static struct bytes without_closure_marks(struct bytes name) {
    for (ptrdiff_t dot; (dot = bytes_find_last(name, '.')) > 0 && is_closure_mark(bytes_skip(name, (size_t)dot + 1));)
        name.length = (size_t)dot;
    return name;
}

/* A module is one folder, or a host and a folder; on the large forges, a host, an owner and a folder. */
static struct bytes module_of(struct bytes package) {
    static const char *const forges[] = {"github.com", "gitlab.com", "bitbucket.org", "golang.org"};
    struct bytes rest = package;
    struct bytes module = bytes_cut(&rest, '/');
    size_t folders = bytes_contains(module, ".");
    for (size_t i = 0; i < COUNT_OF(forges); i++)
        folders += bytes_is(module, forges[i]);
    for (; folders > 0 && rest.length; folders--)
        module.length += 1 + bytes_cut(&rest, '/').length;
    return module;
}

/* Where the last "::" stands that is outside all brackets and before the arguments; or -1. */
static ptrdiff_t last_scope_mark(struct bytes name) {
    ptrdiff_t last = -1;
    size_t depth = 0;
    for (size_t i = 0; i < name.length; i++) {
        struct bytes rest = bytes_skip(name, i);
        if (depth == 0 && bytes_starts_with(rest, "::")) {
            last = (ptrdiff_t)i;
            if (bytes_starts_with(rest, "::operator"))
                break;
        }
        depth += *rest.data == '<' || *rest.data == '(' || *rest.data == '{' || *rest.data == '[';
        depth -= depth && (*rest.data == '>' || *rest.data == ')' || *rest.data == '}' || *rest.data == ']');
    }
    return last;
}

static bool has_numbered_part(struct bytes name) {
    for (bytes_cut(&name, '.'); name.length; bytes_cut(&name, '.'))
        if (isdigit((unsigned char)*name.data))
            return true;
    return false;
}

/* A compiler names its copies and pieces of a function "parse.isra.0" or "parse.cold". */
static struct bytes without_clone_marks(struct bytes name) {
    static const char *const marks[] = {".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm."};
    if (bytes_contains(name, " [clone "))
        name.length = (size_t)bytes_find(name, " [clone ");
    for (size_t i = 0; i < COUNT_OF(marks) && has_numbered_part(name); i++) {
        ptrdiff_t at = bytes_find(name, marks[i]);
        struct bytes number = bytes_skip(name, (size_t)at + strlen(marks[i]));
        if (at >= 0 && number.length && isdigit((unsigned char)*number.data))
            name.length = (size_t)at;
    }
    return bytes_ends_with(name, ".cold") ? bytes_prefix(name, name.length - strlen(".cold")) : name;
}

static struct bytes without_lambda(struct bytes name) {
    static const char *const marks[] = {"::{lambda", "::{closure", "::{{closure", "::$_", "::<lambda"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (bytes_contains(name, marks[i]))
            name.length = (size_t)bytes_find(name, marks[i]);
    return name;
}

/* C, C++ and Rust: namespace::Type::method(arguments), or <crate::Type as Trait>::method. What is in no namespace is
 * the program's own, as Go's package main is. */
static struct function_name split_native(struct bytes name) {
    struct function_name parts = {.whole = name, .parent = without_lambda(name), .language = LANGUAGE_NATIVE};
    parts.is_closure = parts.parent.length < name.length || bytes_is(name, "operator()");
    ptrdiff_t mark = last_scope_mark(parts.parent);
    parts.method = before_any(bytes_skip(parts.parent, mark < 0 ? 0 : (size_t)mark + 2), "(<[");
    parts.owner = mark < 0 ? parts.parent : bytes_prefix(name, (size_t)mark);
    if (bytes_consume(&parts.owner, "<"))
        parts.owner = before_any(parts.owner, " <>");
    parts.package = before_any(parts.owner, ":(<");
    bool namespaced = mark >= 0 && parts.package.length && islower((unsigned char)*parts.package.data);
    parts.module = namespaced ? parts.package : bytes_of("main");
    return parts;
}

/* .NET, as formats/nettrace.h spells it: Namespace.Type+Nested.Method, and then perhaps ".lambda2". No Go package
 * starts with a capital. A type in no namespace is the program's own. */
static bool split_dotnet(struct bytes name, struct function_name *parts) {
    if (!name.length || !isupper((unsigned char)*name.data) || before_any(name, "/( ").length < name.length)
        return false;
    *parts = (struct function_name){.whole = name, .parent = name, .language = LANGUAGE_DOTNET};
    int64_t number = 0;
    for (ptrdiff_t dot; (dot = bytes_find_last(parts->parent, '.')) > 0; parts->parent.length = (size_t)dot) {
        parts->owner = bytes_prefix(name, (size_t)dot);
        parts->method = bytes_skip(parts->parent, (size_t)dot + 1);
        struct bytes mark = parts->method;
        if (!bytes_consume(&mark, "lambda") || !bytes_to_int(mark, &number))
            break;
    }
    parts->is_closure = parts->parent.length < name.length;
    ptrdiff_t dot = bytes_find_last(parts->owner, '.');
    parts->package = dot < 0 ? parts->owner : bytes_prefix(name, (size_t)dot);
    parts->module = dot < 0 ? bytes_of("main") : before_any(name, ".");
    return true;
}

/* A JVM's perf map writes "int shop.Cart.add(java.lang.String)". Returns the part between the type and the "(". */
static struct bytes without_java_signature(struct bytes name) {
    struct bytes before_arguments = before_any(name, "(");
    if (!bytes_ends_with(name, ")") || !bytes_contains(before_arguments, " "))
        return name;
    return bytes_skip(before_arguments, (size_t)bytes_find_last(before_arguments, ' ') + 1);
}

/* Java, Kotlin and Scala: com.example.shop.Cart$Line.add, or with slashes as async-profiler writes it. Where the name
 * could be Go's too, as "shop.Cart.add", both splits give the same parts. */
static bool split_java(struct bytes spelt, struct function_name *parts) {
    struct bytes name = without_java_signature(spelt);
    ptrdiff_t last_dot = bytes_find_last(name, '.');
    if (last_dot <= 0 || before_any(name, "( -").length < name.length ||
        without_closure_marks(name).length < name.length)
        return false;
    struct bytes class = bytes_prefix(name, (size_t)last_dot);
    struct bytes outer_class = before_any(class, "$");
    char separator = bytes_contains(outer_class, ".") ? '.' : '/';
    size_t class_start = (size_t)(bytes_find_last(outer_class, separator) + 1);
    struct bytes package = bytes_prefix(name, class_start ? class_start - 1 : 0);
    bool nested_package =
        bytes_find_last(package, separator) > 0 && (separator == '/' || !bytes_contains(package, "/"));
    bool java_package =
        nested_package && islower((unsigned char)*name.data) && isupper((unsigned char)name.data[class_start]);
    if (!java_package && name.length == spelt.length && !bytes_contains(name, "$"))
        return false;

    *parts = (struct function_name){.whole = name, .package = package, .owner = outer_class, .parent = name};
    parts->language = LANGUAGE_JAVA;
    parts->method = bytes_skip(name, (size_t)last_dot + 1);
    parts->is_closure = bytes_starts_with(parts->method, "lambda$") || bytes_contains(name, "$anonfun$");
    if (!parts->is_closure)
        parts->owner = class;
    struct bytes rest = package;
    size_t first_part = bytes_cut(&rest, separator).length;
    parts->module = bytes_prefix(package, first_part + 1 + bytes_cut(&rest, separator).length);
    if (!package.length)
        parts->module = parts->package = bytes_of("main");
    return true;
}

/* Python and JavaScript: "Cart.total (/srv/cart.py)". A file is a package. Roles tell libraries from the program. */
static struct function_name split_script(struct bytes name, struct script_function script) {
    return (struct function_name){
        .whole = name,
        .module = bytes_of("main"),
        .package = script.file,
        .owner = script.file,
        .parent = name,
        .method = bytes_skip(script.function, (size_t)(bytes_find_last(script.function, '.') + 1)),
        .is_closure = bytes_is(script.function, "(anonymous)") || bytes_ends_with(script.function, ">"),
        .language = script.language == SCRIPT_PYTHON ? LANGUAGE_PYTHON : LANGUAGE_NODE,
    };
}

struct function_name function_name_parse(struct bytes name) {
    struct script_function script = script_function_parse(name);
    if (script.language != SCRIPT_NONE)
        return split_script(name, script);
    struct bytes plain = without_clone_marks(name);
    if (bytes_contains(plain, "::") || (plain.length && !bytes_contains(plain, ".")))
        return split_native(plain);
    struct function_name parts = {0};
    if (split_java(name, &parts) || split_dotnet(name, &parts))
        return parts;
    ptrdiff_t vendor = bytes_find(before_any(name, "(["), "/vendor/");
    if (vendor >= 0)
        name = bytes_skip(name, (size_t)vendor + strlen("/vendor/"));
    bytes_consume(&name, "vendor/");

    parts = (struct function_name){.whole = name, .parent = without_closure_marks(name)};
    parts.is_closure = parts.parent.length < name.length;
    size_t folder = (size_t)(bytes_find_last(before_any(name, "(["), '/') + 1);
    struct bytes rest = bytes_skip(parts.parent, folder);
    if (bytes_contains(rest, "."))
        parts.package = bytes_prefix(name, folder + bytes_cut(&rest, '.').length);
    parts.module = module_of(parts.package);

    /* Type arguments may have dots of their own. */
    size_t arguments_end = (size_t)(bytes_find_last(rest, ']') + 1);
    struct bytes after = bytes_skip(rest, arguments_end);
    ptrdiff_t first_dot = bytes_find(after, ".");
    parts.owner = first_dot < 0 ? parts.package : bytes_prefix(name, (size_t)(after.data + first_dot - name.data));
    parts.method = first_dot < 0 ? before_any(rest, "[") : bytes_skip(after, (size_t)bytes_find_last(after, '.') + 1);
    return parts;
}
