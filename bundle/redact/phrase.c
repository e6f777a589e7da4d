#include "redact/phrase.h"

#include "base/interner.h"

enum { MAX_PHRASE = 512 };

/* Between two arguments: in a shell, in /proc/PID/cmdline, in a JSON array, or as Redis's MONITOR quotes them. */
#define GAP "(?:\\\\?[\"'],? ?\\\\?[\"']|[\"']?[ \\t\\0]++(?:\\\\?[\"'])?)"
#define ARG "[^\\s\\0\"'\\\\;|]++"
#define ANY_ARGS "(?:" GAP ARG "){0,24}?"
#define FLAGS "(?:" GAP "-" ARG ")*"
/* One argument, quoted or not, that is no flag, no JSON key and no setting. */
#define SECRET "(?|(?<=')([^'\\n]++)|(?<=\")([^\"\\\\\\n]++)(?!\" ?:)|(?![-<>]|\\w+=[^=\\s])([^\\s\\0\"'\\\\]++))"
#define QUOTED "\\\\?(?|'((?:[^'\\n]|'')++)'|\"([^\"\\\\\\n]++))"
#define AFTER_FLAG(flag) ANY_ARGS GAP "(?:" flag ")(?:" GAP "|=)" SECRET

enum check {
    ANY,        /* whatever is no placeholder */
    CREDENTIAL, /* the phrase could be a sentence, so the value has to look like a password or a token */
};

/* A pattern is matched right after one of the words, and its first group is masked. */
static const struct phrase {
    const char *words; /* each followed by a space; case counts */
    const char *pattern;
    enum secret_kind kind;
    enum check check;
} phrases[] = {
    /* HashiCorp */
    {"unseal ", FLAGS GAP SECRET, SECRET_KEY, CREDENTIAL},
    {"vault bao ", GAP "login(?:" GAP "-[\\w-]+=" ARG ")*" GAP SECRET, SECRET_TOKEN, ANY},
    {"vault bao ", GAP "(?:token" GAP "(?:lookup|renew|revoke)|unwrap)" FLAGS GAP SECRET, SECRET_TOKEN, CREDENTIAL},
    {"vault bao ", GAP "kv" GAP "(?:put|patch)" FLAGS GAP ARG GAP "[\\w.-]+=([^\\n\"]++)", SECRET_TOKEN, ANY},
    {"set-agent-token ", FLAGS GAP "[a-z_]+" GAP SECRET, SECRET_TOKEN, ANY},
    {"keyring ", GAP "(?:-?install|-?use|-?remove)(?:=|" GAP ")" SECRET, SECRET_KEY, CREDENTIAL},
    {"acl ", "/(?:info|destroy|clone)/([\\w-]{36})", SECRET_TOKEN, ANY},

    /* Redis */
    {"AUTH auth ", "\\\\?\" \\\\?\"(?:[^\"\\\\]*+\\\\?\" \\\\?\")?([^\"\\\\]++)", SECRET_PASSWORD, ANY},
    {"AUTH ", "(?:\\\\r\\\\n\\$\\d+\\\\r\\\\n([^\\\\]++)){1,2}", SECRET_PASSWORD, ANY},
    {"AUTH ", " (?:[a-z][\\w-]* )?([^\\s\"\\\\]++)\\s*$", SECRET_PASSWORD, CREDENTIAL},
    {"AUTH ", " (?:PLAIN |LOGIN |XOAUTH2 )?([^\\s\"\\\\]++)", SECRET_PASSWORD, CREDENTIAL},
    {"requirepass masterauth --requirepass --masterauth ", GAP SECRET, SECRET_PASSWORD, ANY},
    {"user ", " \\S+ (?:on|off)" ANY_ARGS " [>#](\\S++)", SECRET_PASSWORD, ANY},
    {"SETUSER setuser ", GAP ARG ANY_ARGS GAP "[>#]([^\\s\"\\\\]{4,}+)", SECRET_PASSWORD, ANY},
    {"auth-pass ", GAP ARG GAP SECRET, SECRET_PASSWORD, ANY},

    /* Databases */
    {"PASSWORD password ", "(?: | ?\\( ?)E?'((?:[^'\\n]|'')++)'", SECRET_PASSWORD, ANY},
    {"PASSWORD password ", " (?i:for) \\S+ ?= ?(?i:password\\()?" QUOTED, SECRET_PASSWORD, ANY},
    {"IDENTIFIED identified ", "(?i) (?:with \\S+ )?(?:by|as) (?:password |values )?" QUOTED, SECRET_PASSWORD, ANY},
    {"IDENTIFIED ", " BY (?!PASSWORD|VALUES|RANDOM)([\\w#$!@]++)", SECRET_PASSWORD, ANY},
    {"identified ", " by ([\\w#$!@]++)", SECRET_PASSWORD, CREDENTIAL},
    {"db.auth db.changeUserPassword ", "\\([^,()]+, ?" QUOTED, SECRET_PASSWORD, ANY},
    {"sqlplus rman expdp impdp sqlldr ", ANY_ARGS GAP "(?:\\w+=)?\\w+/([^\\s@\"']++)", SECRET_PASSWORD, ANY},
    {"thin oci ", ":\\w+/([^\\s@]++)@", SECRET_PASSWORD, ANY},
    {"5432 6432 ", ":[\\w*-]+:[a-zA-Z_*][\\w*.-]*:(\\S++)\\s*$", SECRET_PASSWORD, ANY}, /* .pgpass */
    {"mysqladmin ", ANY_ARGS GAP "password" GAP SECRET, SECRET_PASSWORD, ANY},

    /* Other programs' arguments */
    {"htpasswd ", GAP "-\\w*b\\w*" FLAGS "(?:" GAP ARG "){1,2}" GAP SECRET, SECRET_PASSWORD, ANY},
    {"add_user change_password authenticate_user ", GAP ARG GAP SECRET, SECRET_PASSWORD, ANY},
    {"smbclient rpcclient ", ANY_ARGS GAP "(?:-U|--user)(?:=|" GAP ")?[^\\s%]+%([^\\s\"']++)", SECRET_PASSWORD, ANY},
    {"-u --user -U --proxy-user ", "(?:=|" GAP ")[^\\s:\"']*+:(?!\\d+\\b|//)([^\\s\\0\"'\\\\]++)", SECRET_PASSWORD,
     ANY},
    {"mc ", GAP "(?:alias" GAP "set|config" GAP "host" GAP "add)(?:" GAP ARG "){3}" GAP SECRET, SECRET_KEY, ANY},
    {"--from-literal ", "(?:=|" GAP ")[\"']?[\\w.-]+=[\"']?" SECRET, SECRET_TOKEN, ANY},
    {"echo printf ", FLAGS GAP SECRET "[\"']? ?\\|[^|\\n]*(?:password-stdin|passwd|sudo -S)", SECRET_PASSWORD, ANY},
    {"curl ", AFTER_FLAG("--oauth2-bearer"), SECRET_AUTHORIZATION, ANY},
    {"curl ", ANY_ARGS GAP "-b" GAP "\\w+=([^\\s\"']++)", SECRET_AUTHORIZATION, ANY},
    {"openssl ", GAP "enc" AFTER_FLAG("-k|-K"), SECRET_PASSWORD, ANY},
    {"zip unzip ", AFTER_FLAG("-P"), SECRET_PASSWORD, ANY},

    /* Configuration files */
    {"login ", " \\S+ password (\\S++)", SECRET_PASSWORD, ANY}, /* .netrc */
    {"stats ", " auth [^\\s:]+:(\\S++)", SECRET_PASSWORD, ANY}, /* HAProxy */
    {"insecure-password ", " (\\S++)", SECRET_PASSWORD, ANY},
    {"secret password key-string ", " [05789] ([^\\s\"]{6,}+)\\s*$", SECRET_PASSWORD, CREDENTIAL}, /* Cisco IOS */
    {"snmp-server ", " community (\\S++)", SECRET_PASSWORD, ANY},
    {"rocommunity rwcommunity ", " +(\\S++)", SECRET_PASSWORD, ANY},
    {"Password password ", "(?: [\\w:]+=\"[^\"]*\")+>([^<]++)</", SECRET_PASSWORD, ANY},

    /* Protocols, and what programs print */
    {"PASS ", " ([^\\s\"\\\\]++)", SECRET_PASSWORD, CREDENTIAL},
    {"LOGIN ", " \\S+ \"?([^\\s\"\\\\]++)", SECRET_PASSWORD, CREDENTIAL},
    {"Password password ", " (?:is generated |for |\\()[^\\n]{1,120}: +(\\S++)\\s*$", SECRET_PASSWORD, CREDENTIAL},
    {"hooks.slack.com ", "/(?:services|workflows|triggers)/([\\w/]{20,}+)", SECRET_URL, ANY},
    {"webhooks ", "/\\d{15,}/([\\w-]{30,}+)", SECRET_URL, ANY}, /* Discord */
    {"IncomingWebhook ", "/([\\w/-]{30,}+)", SECRET_URL, ANY},  /* Teams */
    {"api.telegram.org ", "/(?:file/)?bot(\\d+(?::|%3A)[\\w-]{30,}+)", SECRET_URL, ANY},
    {"sha256 ", "~([\\w-]{40,}+)", SECRET_TOKEN, ANY},                   /* OpenShift */
    {":: ", "(?:server|node):([\\w-]{16,}+)", SECRET_TOKEN, CREDENTIAL}, /* k3s */

    /* Hashed passwords, as crypt(3), Django, PostgreSQL and LDAP store them */
    {"$ ", "(?:[1567y]|2[abxy]|apr1|argon2(?:id?|d)|scrypt|pbkdf2[\\w-]*)\\$(?!\\$)([\\w./+=,$]{22,}+)",
     SECRET_PASSWORD, ANY},
    {"pbkdf2_sha256 SCRAM-SHA-256 ", "\\$(\\d+[$:][\\w./+=:$]{22,}+)", SECRET_PASSWORD, ANY},
    {"SSHA SSHA256 SSHA512 SHA CRYPT ", "\\}([\\w./+=$]{13,}+)", SECRET_PASSWORD, ANY},
};

static const struct short_flag short_flags[] = {
    {"mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump 7z 7za unrar ", "-p", true},
    {"sshpass mongo mongosh mongodump mongorestore mongoexport cqlsh cypher-shell beeline rabbitmqadmin login ", "-p",
     false},
    {"sqlcmd bcp osql isql ipmitool mosquitto_pub mosquitto_sub ", "-P", false},
    {"redis-cli valkey-cli redis-benchmark ", "-a", false},
    {"ldapsearch ldapmodify ldapadd ldapdelete ldapwhoami ldappasswd ", "-w", false},
    {"snmpwalk snmpget snmpbulkwalk snmpset ", "-c", false},
};

struct word_uses {
    uint64_t phrases; /* a bit for each row */
    const struct short_flag *short_flag;
};
_Static_assert(COUNT_OF(phrases) <= 64, "word_uses has a bit for each phrase");

enum { MAX_WORDS = 256 };

struct phrase_index {
    struct interner *words;
    struct word_uses uses[MAX_WORDS];          /* by the word's id */
    struct regex *compiled[COUNT_OF(phrases)]; /* each when it is first needed, since most never are */
};

static void free_index(void *context) {
    struct phrase_index *index = context;
    interner_free(index->words);
    for (size_t row = 0; row < COUNT_OF(phrases); row++)
        regex_free(index->compiled[row]);
}

static struct word_uses *add_word(struct phrase_index *index, struct prefilter *filter, struct bytes word) {
    prefilter_add(filter, phrase_filter_key(word));
    uint32_t id = interner_add(index->words, word);
    if (id >= MAX_WORDS)
        abort();
    return &index->uses[id];
}

struct phrase_index *phrase_index_new(struct arena *arena, struct prefilter *filter) {
    struct phrase_index *index = arena_one(arena, struct phrase_index);
    index->words = interner_new();
    arena_defer(arena, free_index, index);
    for (size_t row = 0; row < COUNT_OF(phrases); row++) {
        for (struct bytes rest = bytes_of(phrases[row].words); rest.length;)
            add_word(index, filter, bytes_cut(&rest, ' '))->phrases |= UINT64_C(1) << row;
    }
    for (size_t row = 0; row < COUNT_OF(short_flags); row++) {
        for (struct bytes rest = bytes_of(short_flags[row].programs); rest.length;)
            add_word(index, filter, bytes_cut(&rest, ' '))->short_flag = &short_flags[row];
    }
    return index;
}

static void match_row(struct scan *scan, size_t row, struct bytes rest) {
    const struct phrase *phrase = &phrases[row];
    struct regex **regex = &scan->redactor->phrases->compiled[row];
    if (!*regex) {
        AUTO_FREE char *anchored = xasprintf("^(?:%s)", phrase->pattern);
        *regex = regex_of(anchored);
    }
    if (!regex_matches(*regex, rest))
        return;
    struct bytes value = regex_group(*regex, 1);
    if (phrase->check == CREDENTIAL ? value_is_credential(value, phrase->kind)
                                    : !value_is_harmless(value, phrase->kind))
        scan_mask(scan, value, phrase->kind);
}

void phrase_match(struct scan *scan, struct bytes word, struct bytes rest) {
    const struct phrase_index *index = scan->redactor->phrases;
    uint32_t id = interner_find(index->words, word);
    if (id == INTERNER_ABSENT)
        return;
    if (index->uses[id].short_flag)
        scan->short_flag = index->uses[id].short_flag;
    for (uint64_t rows = index->uses[id].phrases; rows; rows &= rows - 1)
        match_row(scan, (size_t)__builtin_ctzll(rows), bytes_prefix(rest, MAX_PHRASE));
}
