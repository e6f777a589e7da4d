#include "connect/credential_policy.h"

#include <math.h>
#include <pwd.h>

#include "paths/safe_open.h"
#include "system/procfs.h"
#include "system/system.h"

static bool has_verified_tls(const struct http_access *access) {
    return access->tls && !access->settings[SETTING_INSECURE];
}

static bool is_trusted_user(const struct service *service, uid_t uid) {
    if (!safe_open_is_untrusted_user(uid))
        return true;
    const struct passwd *account = getpwuid(uid);
    return account && !service->is_fallback && strcmp(account->pw_name, service->name) == 0;
}

bool credential_policy_trusts_socket(const struct target *target) {
    if (has_verified_tls(&target->access))
        return true;
    if (!target->peer || target->access.settings[SETTING_PROXY])
        return false;
    uid_t uid = 0;
    if (!listener_find_tcp_uid(target->peer, target->access.address.port, &uid))
        return false;
    return is_trusted_user(target->service, uid);
}

bool credential_policy_trusts_listener(const struct target *target) {
    if (has_verified_tls(&target->access))
        return true;
    if (!credential_policy_trusts_socket(target))
        return false;
    /* A process can create its socket as root and then change its user. Only root can see that. */
    struct listener_process listener;
    if (!listener_find_tcp(target->peer, target->access.address.port, &listener))
        return true;
    double uid = procfs_uid(listener.pid);
    return !isnan(uid) && is_trusted_user(target->service, (uid_t)uid);
}

/* Members and pods are left out of these decisions. They get their credentials by the rules in docs/fleets.md. */
static bool is_direct(const struct target *target) {
    return target->has_address && !target_is_discovered(target);
}

/* Whether the product's variable holds the same token, or its tokens have this form. */
static bool could_be_issuer(const struct service *service, const char *token) {
    const char *variable = service->variables[VARIABLE_TOKEN];
    const char *value = variable ? getenv(variable) : NULL;
    if (value && strcmp(value, token) == 0)
        return true;
    return service->token_pattern && regex_matches(service->token_pattern, bytes_of(token));
}

/* Returns NULL unless exactly one product could have issued the token. */
static const struct service *find_issuer(const struct catalog *catalog, const char *token) {
    const struct service *issuer = NULL;
    for (size_t i = 0; i < catalog->count; i++) {
        if (!could_be_issuer(catalog->services[i], token))
            continue;
        if (issuer)
            return NULL;
        issuer = catalog->services[i];
    }
    return issuer;
}

enum token_likelihood { NEED_UNKNOWN, NEED_POSSIBLE, NEED_LIKELY };

static enum token_likelihood token_need(const struct target *target) {
    if (target->service->takes_token || target->refused_probe)
        return NEED_LIKELY;
    return target->service->is_fallback ? NEED_UNKNOWN : NEED_POSSIBLE;
}

/* Returns the product that is likeliest to need a token. `*rival` is set to another that is as likely, or NULL. */
static const struct service *find_recipient(const struct target_list *targets, const struct service **rival) {
    const struct service *best = NULL;
    enum token_likelihood best_need = NEED_UNKNOWN;
    vec_each(each, targets) {
        const struct target *target = *each;
        if (!is_direct(target))
            continue;
        enum token_likelihood need = token_need(target);
        if (!best || need > best_need) {
            best = target->service;
            best_need = need;
            *rival = NULL;
        } else if (need == best_need && target->service != best) {
            *rival = target->service;
        }
    }
    return best;
}

const char *credential_policy_token_objection(const struct target_list *targets, const struct target *target) {
    if (targets->catalog->chosen)
        return NULL;
    const struct service *rival = NULL;
    const struct service *recipient = find_issuer(targets->catalog, targets->context->options->settings[SETTING_TOKEN]);
    if (!recipient)
        recipient = find_recipient(targets, &rival);
    if (rival)
        return arena_printf(targets->context->arena, "it could be for %s or for %s", recipient->name, rival->name);
    if (recipient != target->service)
        return arena_printf(targets->context->arena, "it is taken to be for %s", recipient->name);
    return NULL;
}

bool credential_policy_allows_login(const struct target_list *targets, const struct target *target) {
    if (target->refused_probe)
        return true;
    vec_each(other, targets) {
        /* If another product has asked for credentials and this one has not, the password is the other's. */
        if (is_direct(*other) && (*other)->service != target->service && (*other)->refused_probe)
            return false;
    }
    return true;
}

bool credential_policy_allows_probes(const struct target_list *targets, const struct target *target) {
    if (targets->catalog->chosen)
        return true;
    vec_each(other, targets) {
        if (is_direct(*other) && !address_equal(&(*other)->access.address, &target->access.address))
            return false;
    }
    return true;
}
