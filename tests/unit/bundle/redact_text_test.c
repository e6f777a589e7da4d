/* In the tables, what stands between « and » must be masked, and nothing else may change. */
#include <time.h>
#include <uchar.h>

#include "base/interner.h"
#include "support/filter.h"

static const char *const secrets[] = {
    /* JSON */
    "{\"password\":\"«a \\\"b\\\" \\\\»\",\"user\":\"ann\"}",
    "{\"ACLMasterToken\": \"«$»\", \"TokenTTL\": \"30s\", \"SecretID\" : \"«$»\", \"AccessorID\": \"a1\"}",
    "{\n  \"client_secret\":\n    \"«$»\",\n  \"port\": \"http\"\n}",
    "{\"config\":\"{\\\"password\\\":\\\"«$\\\\\\\"x»\\\",\\\"host\\\":\\\"db\\\"}\"}",
    "{\"yaml\":\"basic_auth:\\n  username: ann\\n  password: «$ two»\\nscheme: http\\n\"}",
    "{\"msg\":\"login with password=«$»\",\"next\":\"http://x/?token=\",\"level\":\"info\"}",
    "{\"url\":\"http://x/?a=1\\u0026token=«$»\\u0026b=2\"}",
    "{\"headers\":{\"X-Vault-Token\":[\"«$»\"],\"Accept\":[\"*/*\"]}}",
    "{\"token\":{\"Name\":\"token\",\"Value\":\"«$»\"},\"next\":{\"Name\":\"stale\",\"Value\":\"a\"}}",
    "{\"keys\":[\"«0123456789abcdef0123456789abcdef»\",\"web\"],\"root_token\":\"«$»\"}",
    "{'db_password': '«$»', 'host': 'db'}",
    /* Environments */
    "{\"Environment\":{\"HOME\":\"«/home/x»\",\"DB\":\"«$»\",\"GOMAXPROCS\":\"4\"},\"Disk\":{\"a\":\"b\"}}",
    "{\n \"Env\": [\n  \"A=«$ b»\",\n  \"GOGC=50\"\n ],\n \"Image\": \"redis\"\n}",
    "{\"env\":[{\"name\":\"DB\",\"value\":\"«$»\"}],\"image\":\"redis\"}",
    "env {\n  DB = \"«$»\"\n}\ndriver = \"exec\"",
    "- env:\n  - name: DB\n    value: «$»\n  image: redis",
    "environment:\n  DB: «$ b»\n  C: [«x»]\n  D: «e»\nimage: redis",
    "task started env=map[A:«$» B:«c»] driver=exec",
    "export DATABASE=«$» REGION=«north»; run",
    "DATABASE=«$»\nGOMEMLIMIT=1GiB",
    "cut off: \"Env\": {\"A\": \"«$»\nnext line: stays",
    /* HCL, YAML, INI, XML */
    "encrypt = \"«$==»\"\ndatacenter = \"dc1\"",
    "acl {\n  tokens {\n    master = \"«$»\"\n    agent = \"«$»\"\n  }\n  default_policy = \"deny\"\n}",
    "password = <<EOT\n«$»\n«more»\nEOT\nport = 1",
    "db:\r\n  password: «$ and more» # rotated\r\n  host: db\r",
    "\xef\xbb\xbfpassword: «two words»",
    "private_key: |\n  «$»\n  «a: b»\nnext: stays",
    "a: b\rsecret: |\r  «$»\rnext: stays",
    "password: '«it''s $»'",
    "token:\n  ttl: long\n  secret: «$»",
    "spring.datasource.password=«123456»",
    "Server=db;Password=«$;!»;Database=shop",
    "<password>«$ b»</password><add key=\"ApiKey\" value=\"«$»\"/>",
    "aws_secret_access_key = «/K7MDENGbPxRfiCY/$»",
    /* Command lines */
    "consul agent -retry-join \"provider=os user=ann password=«$» region=north\" -dev",
    "vault login -token=«$» -address x --password «$» --token-file tokens -secret -verbose",
    "{\"cmdline\":[\"app\",\"-token\",\"«$»\",\"--password=«a $»\",\"-port\",\"80\"]}",
    "[\n \"--api-key\",\n \"«$»\",\n \"--token\"\n]",
    "args:\n- --password\n- «$»\n- --verbose",
    "app --token \\\n  «$» --port 80",
    "curl -u ann:«$» http://x; docker run -u 1000:1000 x",
    "mysql -u root -p«$» shop; mkdir -parents x",
    "[\"/usr/bin/sshpass\",\"-p\",\"«$»\",\"ssh\",\"-p\",\"22\"]",
    "redis-cli -h db -a «$» ping",
    /* Logs */
    "[DEBUG] http: Request finished: method=GET url=/v1/kv/a?password=«$»&stale from=127.0.0.1:1",
    "GET /?X-Amz-Signature=«$»&key=«$» /login?next=%2F%3Ftoken%3D«$» 200",
    "[INFO] using token: «$» for the request",
    "[INFO] connecting with password: «swordfish»",
    "config {Token:«$» Datacenter:dc1 Password:«$»}",
    "headers map[Authorization:[«Bearer» «$»] Accept:[json]]",
    "ACL not found for token «5b1c0e2e-3b1a-4c55-9c1e-0a1b2c3d4e5f» from token store",
    "login password=«[a]$» password=«{noop}$» token=[«$» «$»] tls_key=«K7MDENGbPxRfiCY$==» next=1",
    "> Authorization: Bearer «$»",
    "sent Authorization: Basic «dXNlcjpwYXNz» upstream",
    "sent Cookie: «a=$; b=c»",
    "Unseal Key 1: «K7MDENGbPxRfiCY$=»\nSecret ID    = «$»",
    "error=\"login failed: password=\\\"«$ b»\\\"\" attempt=2",
    /* Metric and goroutine labels */
    "up{target=\"postgres://ann:«swordfish»@db:5432/shop\",api_key=\"«K7MDENGbPxRfiCY»\",job=\"db\"} 1",
    "goroutine 7 [select labels:{\"tenant\": \"a\", \"token\": \"«K7MDENGbPxRfiCY»\"}]:",
    /* Colour codes and escapes */
    "\x1b[36mpassword\x1b[0m=«$» \x1b[36muser\x1b[0m=ann",
    "\x1b[1m\"env\"\x1b[0m: {\n  \x1b[1m\"DB\"\x1b[0m: \x1b[32m\"«north»\"\x1b[0m\n\x1b[1m}\x1b[0m",
    "body=%7B%22password%22%3A%22«a%20$»%22%7D next=1",
    /* By their form */
    "GET /probe?target=https%3A%2F%2Fann%3A«$»%40db%2Fx&next=http%3a%2f%2fdb%3a80%2fa%40b",
    "statement: ALTER ROLE ann WITH PASSWORD '«$ b»' LOGIN; CREATE USER bob IDENTIFIED BY '«$»';",
    "dial redis://:«$»@db and amqp://ann:«a/b@$»@mq/ and https://«$»@host/a@b",
    "it starts with \"postgres://ann:«$»…\"",
    "dial ann:«$»@tcp(db:3306)/shop and ann:«$»@db:5432",
    "got «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.$» and «hvs.CAESIJ$» and «s.Qf1s5zigZ4OX6akYjQXJC1jY»",
    "lease auth/token/«hvs.CAESIJ$»/renew by «AKIAIOSFODNN7EXAMPLE»",
    "-----BEGIN RSA PRIVATE KEY-----\n«$$$»\n«$$$»\n«AQ==»\n-----END RSA PRIVATE KEY-----\nafter that",
    "{\"a\":\"-----BEGIN PRIVATE KEY-----\\n«$$$»\\n«AQ==»\\n-----END PRIVATE KEY-----\\n\",\"b\":\"stay\"}",
    "10:00 app: private_key=-----BEGIN PRIVATE KEY-----\n10:00 app: «$$$»\n10:00 app: cut off\n\n\n\nnot base",
};

static const char *const evidence[] = {
    "github.com/hashicorp/vault/vault.(*TokenStore).create(0xc000a1, {0x1, 0x2})\n\t/src/token.go:12 +0x1d",
    "\t/go/pkg/mod/github.com/a/secret@v1.2.3/password.go:88 +0x25",
    "auth::Token::parse(Password const&) s.handleIncomingConnection",
    "{\"Name\":\"vault.token.count\",\"Value\":31337,\"Labels\":{\"auth_method\":\"token\"}}",
    "{\"Name\":\"vault.auth.password\",\"Value\":31337,\"vault.token\":1.5e+06}",
    "vault_token_count{auth_method=\"token\",env=\"prod\"} 42\njob:token:rate5m 3",
    "# HELP vault_token Bearer tokens: the number in use",
    "{\"token\":true,\"password\":null,\"secret\":\"\",\"ACLToken\":\"hidden\",\"encrypt\":false,\"Env\":null}",
    "{\"ACLTokens\":{\"ACLAgentToken\":\"hidden\",\"DataDir\":\"/opt/consul\",\"EnablePersistence\":false}}",
    "{\"password_file\":\"a.txt\",\"token\":\"/var/run/secrets/token\",\"token_ttl\":\"1h\",\"bypass\":\"all\"}",
    "{\"password\":\"\\u003csecret\\u003e\"}",
    "[ERROR] failed to renew token: permission denied; reading token: EOF; bad password: too short",
    "[ERROR] getting secret: rpc error: code=Unavailable; creating token: error=\"timeout\"",
    "request_id=8f14e45f-ceea-467f-a0e6-7d1f2c3b4a59 path=auth/token/create key=service/web/leader1 code=403",
    "GET /v1/kv/a?index=1&key=web trace_id=4bf92f3577b34da6a3ce929d0e0e4736 token= next=1",
    "http://127.0.0.1:8500/a@b ssh://git@host/x image:1.2@sha256:0123456789abcdef mailto:ann@example.com",
    "arn:aws:secretsmanager:north:1:secret:database-name Basic authentication failed",
    "could not read secret: kube-system/web-tls not found secret=\"default/web-tls\"",
    "fetching credentials: NoCredentialProviders: none; fetching token: \"context deadline exceeded\"",
    "use the -token flag; --token-auth-file tokens.csv --secret-shares=5 pass=2",
};

/* Each $ becomes sixteen random letters and digits. */
static void expand(const char *row, uint64_t *seed, struct buffer *in, struct buffer *expected) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    bool secret = false;
    for (struct bytes rest = bytes_of(row); rest.length;) {
        if (bytes_consume(&rest, secret ? "»" : "«")) {
            secret = !secret;
            continue;
        }
        char c = rest.data[0];
        for (int i = 0; i < (c == '$' ? 16 : 1); i++) {
            buffer_add_byte(in, (char)(c == '$' ? letters[test_random(seed) % (sizeof letters - 1)] : c));
            buffer_add_byte(expected, (char)(secret ? '*' : c));
        }
        rest = bytes_skip(rest, 1);
    }
}

static void assert_filtered(struct redactor *redactor, struct bytes in, struct bytes expected) {
    static const size_t chunk_sizes[] = {1, 7, 5000, 1 << 20};
    for (size_t i = 0; i < COUNT_OF(chunk_sizes); i++) {
        AUTO_BUFFER out = {0};
        assert_ok(filter_run(redactor, in, chunk_sizes[i], &out));
        size_t at = 0;
        while (at < MIN(out.length, expected.length) && out.data[at] == expected.data[at])
            at++;
        if (at < MAX(out.length, expected.length))
            fail_msg("at byte %zu:\n%.300s\nshould be\n%.300s", at, buffer_text(&out) + at - MIN(at, 150),
                     expected.data + at - MIN(at, 150));
    }
}

static void assert_row(struct redactor *redactor, const char *row) {
    AUTO_BUFFER in = {0}, expected = {0};
    expand(row, &(uint64_t){1}, &in, &expected);
    assert_filtered(redactor, buffer_bytes(&in), buffer_bytes(&expected));
}

static void secrets_are_masked_and_what_stands_around_them_stays(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        assert_row(redactor, secrets[i]);
}

static void evidence_comes_out_as_it_went_in(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (size_t i = 0; i < COUNT_OF(evidence); i++)
        assert_row(redactor, evidence[i]);
    assert_row(redactor, "");
    assert_row(redactor, "CRLF\r\n\r\nand no final newline");
    assert_null(redactor_summary(redactor));
}

static void no_planted_secret_survives_any_order_or_chunking(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (uint64_t round = 1, seed = 7; round <= 10; round++) {
        AUTO_BUFFER in = {0}, expected = {0};
        for (int i = 0; i < 400; i++) {
            uint64_t pick = test_random(&seed);
            const char *row =
                pick % 3 ? secrets[pick / 3 % COUNT_OF(secrets)] : evidence[pick / 3 % COUNT_OF(evidence)];
            expand(row, &seed, &in, &expected);
            expand("\n", &seed, &in, &expected);
        }
        assert_filtered(redactor, buffer_bytes(&in), buffer_bytes(&expected));
    }
}

static void no_secret_survives_a_break_at_any_byte(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (uint64_t i = 0, seed = 3; i < COUNT_OF(secrets); i++) {
        AUTO_BUFFER in = {0}, expected = {0};
        expand(secrets[i], &seed, &in, &expected);
        for (size_t at = 1; at < in.length; at++) {
            AUTO_BUFFER out = {0};
            AUTO(redact_filter) filter = redact_filter_new(redactor, filter_collect, &out);
            assert_ok(redact_filter_write(filter, bytes_prefix(buffer_bytes(&in), at)));
            assert_ok(redact_filter_write(filter, bytes_skip(buffer_bytes(&in), at)));
            assert_ok(redact_filter_finish(filter));
            assert_string_equal(buffer_text(&out), expected.data);
        }
    }
}

static void a_line_or_a_value_may_be_longer_than_the_window(void **state) {
    AUTO(redactor) redactor = redactor_new();
    redactor_add_secret(redactor, "our-own-word");
    assert_ok(redactor_add_pattern(redactor, "card (\\d+)"));
    AUTO_BUFFER row = {0};
    buffer_add_text(&row, "[");
    for (int i = 0; i < 1500; i++)
        buffer_printf(&row, "{\"a\":\"«our-own-word»\",\"token\":\"«$»\",\"b\":\"card «%d»\"},", i);
    buffer_add_text(&row, "{\"password\":\"«");
    for (int i = 0; i < 3000; i++)
        buffer_add_text(&row, "$\\\" ");
    buffer_add_text(&row, "»\",\"next\":\"stays\"}]");
    assert_row(redactor, row.data);
}

static void arguments_may_be_separated_by_nul(void **state) {
    static const char in[] = "app\0-token\0abc def\0-join\0user=a password=xy z=1\0--secret=p q\0-dev",
                      expected[] = "app\0-token\0*******\0-join\0user=a password=** z=1\0--secret=***\0-dev";
    AUTO(redactor) redactor = redactor_new();
    assert_filtered(redactor, (struct bytes){in, sizeof in}, (struct bytes){expected, sizeof expected});
}

static void utf16_is_masked_in_either_order_with_or_without_a_mark(void **state) {
    static const char16_t in[] = u"\ufeffcafé 😀 password: \"pä😀€\"\r\nand geheim😀wort stays",
                          expected[] = u"\ufeffcafé 😀 password: \"*****\"\r\nand ************ stays";
    AUTO(redactor) redactor = redactor_new();
    redactor_add_secret(redactor, "geheim😀wort");
    for (size_t variant = 0; variant < 4; variant++) {
        AUTO_BUFFER wide = {0}, masked = {0};
        for (size_t i = variant / 2 * 2; i < sizeof in - 2; i++) {
            buffer_add_byte(&wide, ((const char *)in)[i ^ variant % 2]);
            buffer_add_byte(&masked, ((const char *)expected)[i ^ variant % 2]);
        }
        assert_filtered(redactor, buffer_bytes(&wide), buffer_bytes(&masked));
    }
}

static void json_stays_valid_whatever_a_pattern_matches(void **state) {
    static const char *const patterns[] = {".+", "\\d+", "\\w+", "\\\\", "\"", "(.)..", "\\xc3", "\\xa9", "u00"};
    const char *json =
        "{\"a\": [0, -1.5e3, true, null],\n \"b\": \"caf\xc3\xa9 \\\"x\\\" \\u00e9\\\\\", \"pin\": 4711}";
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        AUTO(redactor) redactor = redactor_new();
        assert_ok(redactor_add_pattern(redactor, patterns[i]));
        AUTO_BUFFER out = {0};
        assert_ok(filter_run(redactor, bytes_of(json), 3, &out));
        AUTO(cJSON) parsed = cJSON_Parse(out.data);
        assert_non_null(parsed);
        assert_false(filter_holds(&out, "4711"));
        assert_int_equal(filter_holds(&out, "\xc3"), filter_holds(&out, "\xa9"));
    }
}

static void each_secret_is_counted_once_and_a_message_not_at_all(void **state) {
    AUTO(redactor) redactor = redactor_new();
    redactor_add_secret(redactor, "our-own-word");
    redactor_add_secret(redactor, "a");
    assert_fails_with(redactor_add_pattern(redactor, "("), "not a regular expression");
    AUTO_FREE char *message = redact_text(redactor, "http://a:b@c/: our-own-word was refused");
    assert_string_equal(message, "http://a:*@c/: ************ was refused");
    AUTO_BUFFER out = {0}, again = {0};
    assert_ok(filter_run(redactor, bytes_of("a password=x token=our-own-word our-own-word passwd=y\n"), 9, &out));
    assert_ok(filter_run(redactor, buffer_bytes(&out), 9, &again));
    AUTO_FREE char *summary = redactor_summary(redactor);
    assert_string_equal(summary, "4 secrets (2 password, 1 token, 1 literal)");
    AUTO(cJSON) counts = redactor_counts(redactor);
    assert_true(json_number(counts, "password") == 2);
}

static void labels_that_differ_still_differ_when_masked(void **state) {
    static const char in[] = "a{token=\"first-one\"} 1\na{token=\"other-one\"} 2\nb{x=\"y\",token=\"first-one\"} 3\n"
                             "a{user=\"cust-17\"} 4\na{user=\"cust-18\"} 5\na{pin=\"x\"} 6\na{pin=\"y\"} 7\n"
                             "{\"Name\":\"a\",\"Labels\":{\"token\":\"third-one\"}}\n{\"cust-17\":1,\"cust-19\":2}\n"
                             "in a log, token=\"other-one\"\n";
    static const char out[] = "a{token=\"*********\"} 1\na{token=\"********1\"} 2\nb{x=\"y\",token=\"*********\"} 3\n"
                              "a{user=\"*******\"} 4\na{user=\"******1\"} 5\na{pin=\"1\"} 6\na{pin=\"2\"} 7\n"
                              "{\"Name\":\"a\",\"Labels\":{\"token\":\"********2\"}}\n{\"*******\":1,\"******2\":2}\n"
                              "in a log, token=\"*********\"\n";
    AUTO(redactor) redactor = redactor_new();
    assert_ok(redactor_add_pattern(redactor, "cust-\\d+"));
    assert_filtered(redactor, bytes_of(in), bytes_of(out));
    AUTO(redactor) second = redactor_new();
    assert_filtered(second, bytes_of(out), bytes_of(out));
}

static void more_labels_than_serial_numbers_stay_apart_too(void **state) {
    enum { COUNT = 40000 };
    AUTO(redactor) redactor = redactor_new();
    AUTO(interner) masks = interner_new();
    for (int i = 0; i < COUNT; i++) {
        AUTO_FREE char *value = xasprintf("made-up-%08d", i);
        assert_true(redact_label(redactor, bytes_of("token"), value, strlen(value)));
        interner_add(masks, bytes_of(value));
    }
    assert_int_equal(interner_count(masks), COUNT);
}

static void a_line_is_passed_on_as_soon_as_it_ends(void **state) {
    AUTO(redactor) redactor = redactor_new();
    AUTO_BUFFER out = {0};
    AUTO(redact_filter) filter = redact_filter_new(redactor, filter_collect, &out);
    assert_ok(redact_filter_write(filter, bytes_of("first line\npassword=half")));
    assert_string_equal(buffer_text(&out), "first line\n");
}

static void any_jumble_keeps_its_length_and_its_result_under_any_chunking(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (uint64_t round = 0, seed = 3; round < 300; round++) {
        AUTO_BUFFER in = {0}, whole = {0};
        for (int i = 0; i < (round % 50 ? 40 : 4000); i++) {
            struct bytes row = bytes_of(secrets[test_random(&seed) % COUNT_OF(secrets)]);
            struct bytes piece = bytes_prefix(bytes_skip(row, test_random(&seed) % row.length), 20);
            buffer_add(&in, round % 50 ? piece : bytes_cut(&piece, '\n'));
        }
        assert_ok(filter_run(redactor, buffer_bytes(&in), 1 << 20, &whole));
        assert_int_equal(whole.length, in.length);
        assert_filtered(redactor, buffer_bytes(&in), buffer_bytes(&whole));
    }
}

/* Each would take minutes if every repeat were read to the end of the look-ahead. */
static void repeats_are_not_quadratic(void **state) {
    static const char *const units[] = {
        "key=",  "aaaaaaaaaaaaaaaa/key=", "://a:", "token=", "env={", "name=", "\\", "auth=", "%20", "Ab+", "curl ",
        "token "};
    AUTO(redactor) redactor = redactor_new();
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        AUTO_BUFFER in = {0}, out = {0};
        while (in.length < 1 << 19)
            buffer_add_text(&in, units[i]);
        clock_t start = clock();
        assert_ok(filter_run(redactor, buffer_bytes(&in), 1 << 16, &out));
        assert_true(clock() - start < 20 * CLOCKS_PER_SEC);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked_and_what_stands_around_them_stays),
        cmocka_unit_test(evidence_comes_out_as_it_went_in),
        cmocka_unit_test(no_planted_secret_survives_any_order_or_chunking),
        cmocka_unit_test(no_secret_survives_a_break_at_any_byte),
        cmocka_unit_test(a_line_or_a_value_may_be_longer_than_the_window),
        cmocka_unit_test(arguments_may_be_separated_by_nul),
        cmocka_unit_test(utf16_is_masked_in_either_order_with_or_without_a_mark),
        cmocka_unit_test(json_stays_valid_whatever_a_pattern_matches),
        cmocka_unit_test(each_secret_is_counted_once_and_a_message_not_at_all),
        cmocka_unit_test(labels_that_differ_still_differ_when_masked),
        cmocka_unit_test(more_labels_than_serial_numbers_stay_apart_too),
        cmocka_unit_test(a_line_is_passed_on_as_soon_as_it_ends),
        cmocka_unit_test(any_jumble_keeps_its_length_and_its_result_under_any_chunking),
        cmocka_unit_test(repeats_are_not_quadratic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
