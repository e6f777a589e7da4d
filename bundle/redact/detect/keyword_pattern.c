#include "redact/detect/keyword_pattern.h"

#include "base/interner.h"

enum { MAX_MATCH_LENGTH = 512 };

/* The gap between two arguments: in a shell, in /proc/PID/cmdline, in a JSON array, or as Redis's MONITOR quotes them.
 */
#define GAP "(?:\\\\?[\"'],? ?\\\\?[\"']|[\"']?[ \\t\\0]++(?:\\\\?[\"'])?)"
#define ARG "[^\\s\\0\"'\\\\;|]++"
#define ANY_ARGS "(?:" GAP ARG "){0,24}?"
#define FLAGS "(?:" GAP "-" ARG ")*"
/* One argument, quoted or not, that is not a flag, a JSON key or a setting. It is the group that gets masked. */
#define SECRET "(?|(?<=')([^'\\n]++)|(?<=\")([^\"\\\\\\n]++)(?!\" ?:)|(?![-<>]|\\w+=[^=\\s])([^\\s\\0\"'\\\\]++))"
#define QUOTED "\\\\?(?|'((?:[^'\\n]|'')++)'|\"([^\"\\\\\\n]++))"
#define SECRET_WORD "(?:password|secret|token|api_?key)"
#define AFTER_FLAG(flag) ANY_ARGS GAP "(?:" flag ")(?:" GAP "|=)" SECRET

enum value_check {
    ANY,        /* mask anything that is not harmless */
    CREDENTIAL, /* the match could be an ordinary sentence, so the value must look like a password or a token */
};

/* Each regular expression is matched directly after one of its keywords, and its first group is masked. */
static const struct keyword_pattern {
    const char *keywords; /* each followed by a space; case-sensitive */
    const char *regex;
    enum secret_kind kind;
    enum value_check check;
} keyword_patterns[] = {
    /* HashiCorp */
    {"unseal ", FLAGS GAP SECRET, SECRET_KEY, CREDENTIAL},
    {"vault bao ", GAP "login(?:" GAP "-[\\w-]+=" ARG ")*" GAP SECRET, SECRET_TOKEN, ANY},
    {"vault bao ", GAP "(?:token" GAP "(?:lookup|renew|revoke)|unwrap)" FLAGS GAP SECRET, SECRET_TOKEN, CREDENTIAL},
    {"vault bao ", GAP "kv" GAP "(?:put|patch)" FLAGS GAP ARG GAP "[\\w.-]+=([^\\n\"]++)", SECRET_TOKEN, ANY},
    {"kv ", GAP "put" FLAGS GAP "(?i:[\\w./-]*" SECRET_WORD ")" GAP SECRET, SECRET_PASSWORD, ANY},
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
    {"5432 6432 ", ":[\\w*-]+:[a-zA-Z_*][\\w*.-]*:(\\S++)\\s*$", SECRET_PASSWORD, ANY},        /* .pgpass */
    {"addauth ", " digest [^\\s:]+:(\\S++)", SECRET_PASSWORD, ANY},                            /* ZooKeeper */
    {"connect CONNECT ", "(?i) to \\S+ user \\S+ using (\\S++)", SECRET_PASSWORD, CREDENTIAL}, /* Db2 */
    {"mysqladmin ", ANY_ARGS GAP "password" GAP SECRET, SECRET_PASSWORD, ANY},

    /* Other programs' arguments */
    {"htpasswd ", GAP "-\\w*b\\w*" FLAGS "(?:" GAP ARG "){1,2}" GAP SECRET, SECRET_PASSWORD, ANY},
    {"add_user change_password authenticate_user ", GAP ARG GAP SECRET, SECRET_PASSWORD, ANY},
    {"smbclient rpcclient ", ANY_ARGS GAP "(?:-U|--user)(?:=|" GAP ")?[^\\s%]+%([^\\s\"']++)", SECRET_PASSWORD, ANY},
    {"-u -su -ku -sku -sSu -Lu -vu -iu --user -U --proxy-user ETCDCTL_USER ",
     "(?:=|" GAP ")[^\\s:\"']*+:(?!\\d+\\b|//)([^\\s\\0\"'\\\\]++)", SECRET_PASSWORD, ANY},
    {"etcdctl ", ANY_ARGS GAP "user" GAP "add" GAP "[^\\s:]+:([^\\s\"']++)", SECRET_PASSWORD, ANY},
    {"mc ", GAP "(?:alias" GAP "set|config" GAP "host" GAP "add)(?:" GAP ARG "){3}" GAP SECRET, SECRET_KEY, ANY},
    {"--from-literal ", "(?:=|" GAP ")[\"']?[\\w.-]+=[\"']?" SECRET, SECRET_TOKEN, ANY},
    {"echo printf ", FLAGS GAP SECRET "[\"']? ?\\|[^|\\n]*(?:password-stdin|passwd|sudo -S)", SECRET_PASSWORD, ANY},
    {"curl ", AFTER_FLAG("--oauth2-bearer"), SECRET_AUTHORIZATION, ANY},
    {"curl ", ANY_ARGS GAP "-b" GAP "\\w+=([^\\s\"']++)", SECRET_AUTHORIZATION, ANY},
    {"curl ", ANY_ARGS GAP "-u[^\\s:]+:([^\\s\"']++)", SECRET_PASSWORD, ANY},
    {"ConvertTo-SecureString ", "(?: -String)? " QUOTED, SECRET_PASSWORD, ANY},
    {"net ", " use .*?/(?i:user):\\S+ ([^\\s/]\\S*+)", SECRET_PASSWORD, ANY},
    {"openssl ", GAP "enc" AFTER_FLAG("-k|-K"), SECRET_PASSWORD, ANY},
    {"sshpass ", GAP "-p([^\\s\\0\"']++)", SECRET_PASSWORD, ANY},
    {"zip unzip ", AFTER_FLAG("-P"), SECRET_PASSWORD, ANY},
    {"-u -U ", GAP ARG GAP "-[pP]" GAP SECRET, SECRET_PASSWORD, CREDENTIAL},
    {"lftp ", ANY_ARGS GAP "-u" GAP "[^\\s,]+,([^\\s\"']++)", SECRET_PASSWORD, ANY},
    {"cargo ", GAP "login" GAP SECRET, SECRET_TOKEN, CREDENTIAL},
    {"passwd chpasswd --password-stdin ", ANY_ARGS GAP "<<< ?[\"']?" SECRET, SECRET_PASSWORD, ANY},
    {"add-mask ", "::(\\S++)", SECRET_TOKEN, ANY}, /* GitHub Actions */

    /* Calls that take a user and then a password, as stack traces show them */
    {"__construct DriverManager.getConnection mysqli_connect mysql_connect ",
     "\\((?:'[^']*', ?|\"[^\"]*\", ?|\\w+, ?){2}" QUOTED, SECRET_PASSWORD, CREDENTIAL},
    {"NetworkCredential auth basic_auth ", "=?\\([^,()]+, ?" QUOTED, SECRET_PASSWORD, CREDENTIAL},

    /* Configuration files */
    {"login ", " \\S+ password (\\S++)", SECRET_PASSWORD, ANY}, /* .netrc */
    {"stats ", " auth [^\\s:]+:(\\S++)", SECRET_PASSWORD, ANY}, /* HAProxy */
    {"insecure-password ", " (\\S++)", SECRET_PASSWORD, ANY},
    {"secret password key-string ", " [05789] ([^\\s\"]{6,}+)\\s*$", SECRET_PASSWORD, CREDENTIAL}, /* Cisco IOS */
    {"userPassword olcRootPW ", ":: (\\S++)", SECRET_PASSWORD, ANY},                               /* LDIF */
    {"PSK ", " " QUOTED, SECRET_KEY, ANY},                                                         /* ipsec.secrets */
    {"snmp-server ", " community (\\S++)", SECRET_PASSWORD, ANY},
    {"rocommunity rwcommunity ", " +(\\S++)", SECRET_PASSWORD, ANY},
    {"Password password ", "(?: [\\w:]+=\"[^\"]*\")+>([^<]++)</", SECRET_PASSWORD, ANY},
    {"key name ", "(?i)=\"[\\w.-]*" SECRET_WORD "\">([^<]++)</", SECRET_PASSWORD, ANY},       /* XML properties */
    {"key ", "(?i)>[\\w.-]*" SECRET_WORD "</key> *<string>([^<]++)", SECRET_PASSWORD, ANY},   /* a property list */
    {"createUser ", " \\S+ (?:MD5|SHA[\\d-]*) \"?([^\\n]++)", SECRET_PASSWORD, ANY},          /* snmpd */
    {"password passwd secret token api_key ", "\";s:\\d+:\"([^\"]++)", SECRET_PASSWORD, ANY}, /* PHP's serialize */
    {"password secret ", ", ?\"([^\"]++)\"\\}", SECRET_PASSWORD, ANY},                        /* Erlang */
    {"default_pass password ", ", ?<<\"([^\"]++)", SECRET_PASSWORD, ANY},                     /* Erlang */

    /* Protocols, and what programs print */
    {"PASS ", " ([^\\s\"\\\\]++)", SECRET_PASSWORD, CREDENTIAL},
    {"LOGIN ", " \\S+ \"?([^\\s\"\\\\]++)", SECRET_PASSWORD, CREDENTIAL},
    {"Password password ", " (?:is generated |for |\\()[^\\n]{1,120}(?::| is) +(\\S++)\\s*$", SECRET_PASSWORD,
     CREDENTIAL},
    {"Token token Key key ", " \\([\\w ]+\\): +(\\S++)", SECRET_TOKEN, CREDENTIAL},
    {"events.pagerduty.com hc-ping.com ", "/(?:integration/)?([\\w-]{32,}+)", SECRET_URL, ANY},
    {"hooks.slack.com ", "/(?:services|workflows|triggers)/([\\w/]{20,}+)", SECRET_URL, ANY},
    {"webhooks ", "/\\d{15,}/([\\w-]{30,}+)", SECRET_URL, ANY}, /* Discord */
    {"IncomingWebhook ", "/([\\w/-]{30,}+)", SECRET_URL, ANY},  /* Teams */
    {"api.telegram.org ", "/(?:file/)?bot(\\d+(?::|%3A)[\\w-]{30,}+)", SECRET_URL, ANY},
    {"reset-password reset_password password-reset password_reset ", "/([\\w-]{20,}+)", SECRET_URL, CREDENTIAL},
    {"access_token Bearer bearer ", ", ([\\w.-]{20,}+)", SECRET_TOKEN, CREDENTIAL}, /* Sec-WebSocket-Protocol */
    {"sha256 ", "~([\\w-]{40,}+)", SECRET_TOKEN, ANY},                              /* OpenShift */
    {":: ", "(?:server|node):([\\w-]{16,}+)", SECRET_TOKEN, CREDENTIAL},            /* k3s */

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
    {"useradd usermod ", "-p", false},
    {"doctl codecov codecov.io ", "-t", false},
    {"nuget ", "-k", false},
    {"ssh-keygen ", "-N", false},
    {"redis-cli valkey-cli redis-benchmark ", "-a", false},
    {"ldapsearch ldapmodify ldapadd ldapdelete ldapwhoami ldappasswd ", "-w", false},
    {"snmpwalk snmpget snmpbulkwalk snmpset ", "-c", false},
};

/* A node in the list of table rows that one keyword has. Exactly one of the first two fields is set. */
struct keyword_entry {
    const struct keyword_pattern *pattern;
    const struct short_flag *short_flag;
    const struct keyword_entry *next;
};

struct keyword_index {
    struct interner *keywords;
    VEC(const struct keyword_entry *) entries;          /* by the keyword's id */
    struct regex *compiled[COUNT_OF(keyword_patterns)]; /* compiled on first use, since most are never needed */
};

static void free_index(void *context) {
    struct keyword_index *index = context;
    interner_free(index->keywords);
    vec_free(&index->entries);
    for (size_t row = 0; row < COUNT_OF(keyword_patterns); row++)
        regex_free(index->compiled[row]);
}

static void add_keywords(struct redactor *redactor, const char *keywords, struct keyword_entry row) {
    struct keyword_index *index = redactor->keywords;
    struct bytes rest = bytes_of(keywords);
    while (rest.length) {
        struct bytes keyword = bytes_cut(&rest, ' ');
        prefilter_add(&redactor->keyword_filter, keyword_pattern_filter_key(keyword));
        const struct keyword_entry **head = vec_at(&index->entries, interner_add(index->keywords, keyword));
        struct keyword_entry *entry = arena_one(redactor->arena, struct keyword_entry);
        *entry = row;
        entry->next = *head;
        *head = entry;
    }
}

void keyword_pattern_build_index(struct redactor *redactor) {
    redactor->keywords = arena_one(redactor->arena, struct keyword_index);
    redactor->keywords->keywords = interner_new();
    arena_defer(redactor->arena, free_index, redactor->keywords);
    for (size_t row = 0; row < COUNT_OF(keyword_patterns); row++)
        add_keywords(redactor, keyword_patterns[row].keywords,
                     (struct keyword_entry){.pattern = &keyword_patterns[row]});
    for (size_t row = 0; row < COUNT_OF(short_flags); row++)
        add_keywords(redactor, short_flags[row].programs, (struct keyword_entry){.short_flag = &short_flags[row]});
}

static void match_pattern(struct secret_scan *scan, const struct keyword_pattern *pattern, struct bytes rest) {
    struct regex **regex = &scan->redactor->keywords->compiled[pattern - keyword_patterns];
    if (!*regex) {
        AUTO_FREE char *anchored = xasprintf("^(?:%s)", pattern->regex);
        *regex = regex_must_compile(anchored);
    }
    if (!regex_matches(*regex, rest))
        return;
    struct bytes value = regex_group(*regex, 1);
    bool is_secret;
    if (pattern->check == CREDENTIAL)
        is_secret = value_is_credential(value, pattern->kind);
    else
        is_secret = !value_is_harmless(value, pattern->kind);
    if (is_secret)
        scan_mask(scan, value, pattern->kind);
}

void keyword_pattern_match(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    const struct keyword_index *index = scan->redactor->keywords;
    uint32_t id = interner_find(index->keywords, word);
    if (id == INTERNER_NOT_FOUND)
        return;
    for (const struct keyword_entry *entry = index->entries.items[id]; entry; entry = entry->next) {
        if (entry->pattern)
            match_pattern(scan, entry->pattern, bytes_prefix(rest, MAX_MATCH_LENGTH));
        else
            scan->short_flag = entry->short_flag;
    }
}
