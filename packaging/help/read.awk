# Turns the help of `program`'s `command` into rows. Tabs separate the fields, and "-" stands for none.
#
#   command COMMAND NAME      usage   COMMAND TEXT      summary COMMAND TEXT      example COMMAND TEXT
#   heading COMMAND TEXT      option  COMMAND SPELLINGS VALUE HELP                verbs   COMMAND WORDS
#   aliases COMMAND SPELLINGS
BEGIN { OFS = "\t" }

function read_usage(text,    words) {
    split(text, words, " ")
    if (command == "-" && words[2] ~ /^[a-z]+$/) {
        print "command", "-", words[2]
        print "usage", words[2], text
        return
    }
    print "usage", command, text
    if (words[3] ~ /^[a-z]+(\|[a-z]+)+$/)
        print "verbs", command, words[3]
}

# As in "  -o, --output FILE   write there".
function read_option(text,    spellings, value) {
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
}

function read_commands(    i) {
    for (i = 1; i <= NF; i++)
        print "command", "-", $i
}

/^$/ { listing = "" }
sub(/^(usage:|      ) /, "") && $1 == program { read_usage($0); next }
/^    -[a-z]/ { print "aliases", command, substr($0, 5); next }
/^  --?[A-Za-z]/ { read_option($0); next }
$1 == program && /^  / { print "example", command, substr($0, 3); next }
/^More commands/ { listing = "names"; next }
/^Commands:/ { listing = "summaries"; next }
listing == "names" { read_commands(); next }
listing == "summaries" { name = $1; sub(/^ *[^ ]+ +/, ""); print "summary", name, $0; next }
/^[A-Z][^.]*:$/ { print "heading", command, substr($0, 1, length - 1); next }
NR == 1 { print "summary", command, $0 }
