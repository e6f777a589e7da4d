# Turns the help of `program`'s `command` into rows. Tabs separate the fields, and "-" stands for none.
#
#   command COMMAND NAME      usage   COMMAND TEXT      summary COMMAND TEXT      example COMMAND TEXT
#   heading COMMAND TEXT      option  COMMAND SPELLINGS VALUE HELP                verbs   COMMAND WORDS
BEGIN { OFS = "\t" }

function read_usage(text,    words, count, i) {
    split(text, words, " ")
    if (command == "-" && words[2] ~ /^[a-z]+$/) {
        print "command", "-", words[2]
        print "usage", words[2], text
        return
    }
    print "usage", command, text
    if (words[3] ~ /^[a-z]+(\|[a-z]+)+$/)
        print "verbs", command, words[3]
    gsub(/\[|\]|\.\.\./, "", text)
    count = split(text, words, " ")
    for (i = 1; i <= count; i++)
        if (words[i] ~ /^--?[a-z]/)
            print "option", command, words[i], words[i + 1] ~ /^[A-Z]/ ? words[i + 1] : "-", "-"
}

# As in "  -o, --output FILE   write there; also --out".
function read_option(text,    spellings, value, others, i) {
    match(text, /^  (--?[A-Za-z0-9-]+, )*--?[A-Za-z0-9-]+/)
    spellings = substr(text, 3, RLENGTH - 2)
    text = substr(text, RLENGTH + 1)
    value = "-"
    if (match(text, /^ [^ ]+/)) {
        value = substr(text, 2, RLENGTH - 1)
        text = substr(text, RLENGTH + 1)
    }
    sub(/^ +/, "", text)
    gsub(/,/, "", spellings)
    print "option", command, spellings, value, text
    if (match(text, /also (--[a-z-]+,? ?)+$/))
        for (i = split(substr(text, RSTART + 5), others, /, */); i; i--)
            print "option", command, others[i], value, "-"
}

function read_commands(    i) {
    for (i = 1; i <= NF; i++)
        print "command", "-", $i
}

/^$/ { listing = "" }
sub(/^(usage:|      ) /, "") && $1 == program { read_usage($0); next }
/^  --?[A-Za-z]/ { read_option($0); next }
$1 == program && /^  / { print "example", command, substr($0, 3); next }
/^More commands/ { listing = "names"; next }
/^Commands:/ { listing = "summaries"; next }
listing == "names" { read_commands(); next }
listing == "summaries" { name = $1; sub(/^ *[^ ]+ +/, ""); print "summary", name, $0; next }
/^[A-Z][^.]*:$/ { print "heading", command, substr($0, 1, length - 1); next }
NR == 1 { print "summary", command, $0 }
