#include "redact/classify/name_words.h"

/* clang-format off */
#define ENDING(letters, match, role, kind) \
    {letters, sizeof(letters) - 1, NAME_MATCH_##match, {NAME_##role, SECRET_##kind}}
/* clang-format on */

const struct name_ending name_endings[] = {
    /* Exceptions. They come first, because they end in the letters of a later entry. */
    ENDING("publickeytoken", SUFFIX, PLAIN, NONE),
    ENDING("bypass", SUFFIX, PLAIN, NONE),
    ENDING("compass", SUFFIX, PLAIN, NONE),
    ENDING("parameterkey", WHOLE_NAME, OF_PAIR, NONE),
    ENDING("oldpwd", WHOLE_NAME, PLAIN, NONE),
    /* Passwords */
    ENDING("password", SUFFIX, SECRET, PASSWORD),
    ENDING("passwd", SUFFIX, SECRET, PASSWORD),
    ENDING("passphrase", SUFFIX, SECRET, PASSWORD),
    ENDING("passcode", SUFFIX, SECRET, PASSWORD),
    ENDING("passwort", SUFFIX, SECRET, PASSWORD),
    ENDING("kennwort", SUFFIX, SECRET, PASSWORD),
    ENDING("httpauth", SUFFIX, SECRET, PASSWORD),
    ENDING("basicauth", SUFFIX, SECRET, PASSWORD),
    ENDING("masterauth", SUFFIX, SECRET, PASSWORD),
    ENDING("snmpcommunity", SUFFIX, SECRET, PASSWORD),
    ENDING("authcommunity", SUFFIX, SECRET, PASSWORD),
    ENDING("dbpass", SUFFIX, SECRET, PASSWORD),
    ENDING("bindpass", SUFFIX, SECRET, PASSWORD),
    ENDING("userpass", SUFFIX, SECRET, PASSWORD),
    ENDING("rootpass", SUFFIX, SECRET, PASSWORD),
    ENDING("adminpass", SUFFIX, SECRET, PASSWORD),
    ENDING("authpass", SUFFIX, SECRET, PASSWORD),
    ENDING("keypass", SUFFIX, SECRET, PASSWORD),
    ENDING("storepass", SUFFIX, SECRET, PASSWORD),
    ENDING("requirepass", SUFFIX, SECRET, PASSWORD),
    ENDING("sshpass", SUFFIX, SECRET, PASSWORD),
    ENDING("dbpwd", SUFFIX, SECRET, PASSWORD),
    ENDING("userpwd", SUFFIX, SECRET, PASSWORD),
    ENDING("rootpw", SUFFIX, SECRET, PASSWORD),
    ENDING("bindpw", SUFFIX, SECRET, PASSWORD),
    ENDING("adminpw", SUFFIX, SECRET, PASSWORD),
    ENDING("pass", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("pwd", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("pw", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("pswd", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("pin", WHOLE_WORD, SECRET, PASSWORD),
    ENDING("pass", SUFFIX, WEAK, PASSWORD),
    ENDING("pwd", SUFFIX, WEAK, PASSWORD),
    ENDING("passwords", SUFFIX, GROUP, PASSWORD),
    /* Tokens */
    ENDING("token", SUFFIX, SECRET, TOKEN),
    ENDING("secret", SUFFIX, SECRET, TOKEN),
    ENDING("secretid", SUFFIX, SECRET, TOKEN),
    ENDING("roottokenid", SUFFIX, SECRET, TOKEN),
    ENDING("credential", SUFFIX, SECRET, TOKEN),
    ENDING("credentials", SUFFIX, SECRET, TOKEN),
    ENDING("creds", WHOLE_WORD, SECRET, TOKEN),
    ENDING("cred", WHOLE_WORD, SECRET, TOKEN),
    ENDING("bearer", WHOLE_WORD, SECRET, TOKEN),
    ENDING("tokens", SUFFIX, GROUP, TOKEN),
    ENDING("stringdata", WHOLE_NAME, GROUP, TOKEN),
    ENDING("secrets", WHOLE_WORD, GROUP, TOKEN),
    ENDING("jwt", WHOLE_WORD, SECRET, JWT),
    ENDING("authorization", SUFFIX, SECRET, AUTHORIZATION),
    ENDING("cookie", SUFFIX, SECRET, AUTHORIZATION),
    ENDING("cookies", WHOLE_WORD, WEAK, AUTHORIZATION),
    ENDING("auth", WHOLE_WORD, WEAK, TOKEN),
    ENDING("pat", WHOLE_WORD, WEAK, TOKEN),
    ENDING("otp", WHOLE_WORD, WEAK, TOKEN),
    ENDING("totp", WHOLE_WORD, WEAK, TOKEN),
    ENDING("csrf", WHOLE_WORD, WEAK, TOKEN),
    ENDING("xsrf", WHOLE_WORD, WEAK, TOKEN),
    ENDING("sessionid", SUFFIX, AMBIGUOUS, TOKEN),
    ENDING("sessid", SUFFIX, AMBIGUOUS, TOKEN),
    ENDING("access", WHOLE_NAME, AMBIGUOUS, TOKEN),
    ENDING("refresh", WHOLE_NAME, AMBIGUOUS, TOKEN),
    ENDING("login", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("appid", WHOLE_NAME, AMBIGUOUS, TOKEN),
    ENDING("ott", WHOLE_NAME, WEAK, TOKEN),
    ENDING("sid", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("session", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("sig", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("signature", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("hmac", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("assertion", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("verifier", WHOLE_WORD, AMBIGUOUS, TOKEN),
    ENDING("code", WHOLE_NAME, AMBIGUOUS, TOKEN),
    ENDING("authcode", SUFFIX, WEAK, TOKEN),
    ENDING("authorizationcode", SUFFIX, WEAK, TOKEN),
    ENDING("recoverycode", SUFFIX, WEAK, TOKEN),
    /* Keys */
    ENDING("encrypt", WHOLE_NAME, SECRET, KEY),
    ENDING("apikey", SUFFIX, SECRET, KEY),
    ENDING("apikeys", SUFFIX, SECRET, KEY),
    ENDING("accesskey", SUFFIX, SECRET, KEY),
    ENDING("accountkey", SUFFIX, SECRET, KEY),
    ENDING("adminkey", SUFFIX, SECRET, KEY),
    ENDING("appkey", SUFFIX, SECRET, KEY),
    ENDING("applicationkey", SUFFIX, SECRET, KEY),
    ENDING("authkey", SUFFIX, SECRET, KEY),
    ENDING("clientkey", SUFFIX, SECRET, KEY),
    ENDING("consumerkey", SUFFIX, SECRET, KEY),
    ENDING("encryptkey", SUFFIX, SECRET, KEY),
    ENDING("encryptionkey", SUFFIX, SECRET, KEY),
    ENDING("gossipkey", SUFFIX, SECRET, KEY),
    ENDING("hmackey", SUFFIX, SECRET, KEY),
    ENDING("licensekey", SUFFIX, SECRET, KEY),
    ENDING("masterkey", SUFFIX, SECRET, KEY),
    ENDING("privatekey", SUFFIX, SECRET, KEY),
    ENDING("privatekeys", SUFFIX, SECRET, KEY),
    ENDING("privkey", SUFFIX, SECRET, KEY),
    ENDING("recoverykey", SUFFIX, SECRET, KEY),
    ENDING("secretkey", SUFFIX, SECRET, KEY),
    ENDING("secretkeys", SUFFIX, SECRET, KEY),
    ENDING("secretkeybase", SUFFIX, SECRET, KEY),
    ENDING("sessionkey", SUFFIX, SECRET, KEY),
    ENDING("sharedkey", SUFFIX, SECRET, KEY),
    ENDING("signingkey", SUFFIX, SECRET, KEY),
    ENDING("subscriptionkey", SUFFIX, SECRET, KEY),
    ENDING("unsealkey", SUFFIX, SECRET, KEY),
    ENDING("writekey", SUFFIX, SECRET, KEY),
    ENDING("seedphrase", SUFFIX, SECRET, KEY),
    ENDING("psk", WHOLE_WORD, SECRET, KEY),
    ENDING("pepper", WHOLE_WORD, SECRET, KEY),
    ENDING("mnemonic", WHOLE_WORD, SECRET, KEY),
    ENDING("key", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("keys", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("keyring", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("license", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("iv", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("salt", WHOLE_WORD, AMBIGUOUS, KEY),
    ENDING("seed", WHOLE_WORD, AMBIGUOUS, KEY),
    /* Environments, and the members of {"name": ..., "value": ...} pairs */
    ENDING("env", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("envs", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("envvars", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("environ", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("environment", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("environmentvariables", WHOLE_WORD, GROUP, ENVIRONMENT),
    ENDING("name", WHOLE_NAME, OF_PAIR, NONE),
    ENDING("value", WHOLE_NAME, PAIR_VALUE, NONE),
    ENDING("parametername", WHOLE_NAME, OF_PAIR, NONE),
    ENDING("headername", WHOLE_NAME, OF_PAIR, NONE),
    ENDING("parametervalue", WHOLE_NAME, PAIR_VALUE, NONE),
    ENDING("headervalue", WHOLE_NAME, PAIR_VALUE, NONE),
    ENDING("stringvalue", WHOLE_NAME, PAIR_VALUE, NONE),
    {0},
};

const char name_qualifiers[] =
    "admin again b backup base confirm confirmation current data default dev enc encoded encrypted hash hashed hex "
    "input live new old pem plain plaintext previous primary prod production raw repeat secondary staging str "
    "string test text v value ";

const char name_negations[] =
    "cache cancellation continuation continue cpu dedup fencing foreign gpio has idempotence idempotency is lock "
    "max min num page pagination partition pub public shard sort unexpected use uses using ";

const char name_identifiers[] =
    "accessor arn author build buildid cas checksum cid class commit crc csum cursor digest dir directory ed etag "
    "exception file filename fingerprint fn func function guid h hash host hostname id identifier ids image "
    "integrity issuer jti kid md method module name names nistp node nonce package path peer pod pubkey ref reqid "
    "request requestid rev revision rsa serial sha span spanid sum symbol thread thumbprint trace traceid "
    "traceparent txid type uid ulid uuid version ";

const char name_settings[] =
    "addr address age alg algorithm all args at audience backend bucket bytes cluster command count created dc "
    "domain duration email enabled encryption endpoint err error errors expiration expires expiry field flags "
    "format go header home interval java kind label lang len length level lifetime limit locale location manager "
    "message metric mode mount msg namespace options opts period policies policy port prefix profile provider py "
    "rate reason region required result role scheme scope seconds server service size source state status store "
    "suffix threshold time timeout total ttl tz uri url user username zone ";
