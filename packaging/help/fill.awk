# Reads the rows of read.awk, and then prints a template with its @NAMES@ filled in.

# For scdoc.
function escaped(text) {
    gsub(/[\\*_]/, "\\\\&", text)
    return text ~ /^[-.#|;`]/ ? "\\" text : text
}

function add_option(command, spellings, value, help,    entry) {
    table = table command "\t" spellings "\t" value "\t" help "\n"
    gsub(/ /, "*, *", spellings)
    entry = "*" spellings "*" (value == "-" ? "" : " _" escaped(value) "_") "\n\t" escaped(help) "\n\n"
    if (heading[command] != "")
        entry = "## " heading[command] "\n\n" entry
    heading[command] = ""
    options[command] = options[command] entry
}

function examples_of(command) {
    return examples[command] == "" ? "" : "```\n" examples[command] "```\n\n"
}

function print_commands(    i, name) {
    for (i = 1; i <= count; i++) {
        name = commands[i]
        printf "## %s\n\n%s\n\n%s\n\n%s%s", name, escaped(usage[name]), escaped(summary[name]), examples_of(name), options[name]
        if (aliases[name] != "")
            printf "pprof's spellings:%s\n\n", escaped(aliases[name])
    }
}

NR == FNR {
    if ($1 == "command" && !known[$3]++) {
        commands[++count] = $3
        names = names (count > 1 ? " " : "") $3
    }
    if ($1 == "usage") usage[$2] = $3
    if ($1 == "summary") summary[$2] = $3
    if ($1 == "example") examples[$2] = examples[$2] $3 "\n"
    if ($1 == "heading") heading[$2] = $3
    if ($1 == "option") add_option($2, $3, $4, $5)
    if ($1 == "aliases") aliases[$2] = aliases[$2] " " $3
    if ($1 == "verbs") table = table $2 "\tverb\t" $3 "\t-\n"
    next
}

$0 == "@SYNOPSIS@" { print escaped(usage["-"]); next }
$0 == "@EXAMPLES@" { printf "%s", examples_of("-"); next }
$0 == "@OPTIONS@" { printf "%s", options["-"]; next }
$0 == "@COMMANDS@" { print_commands(); next }
$0 == "@TABLE@" { printf "%s", table; next }
{
    gsub(/@PROGRAM@/, program)
    gsub(/@VERSION@/, version)
    gsub(/@NAMES@/, names)
    print
}
