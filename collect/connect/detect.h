/* connect/ works out how each target is reached.
 *
 *   detect.h               the first contact: whether an address answers, with or without TLS, and which product it is
 *   credentials.h          the TLS settings, the token and the password, from the options and the environment
 *   credential_policy.h    which targets may be sent a token or a password
 *   connection_share.h     divides an address's connections among the targets behind it
 *   http_result.h          what a failed reply means, and whether to ask again
 *
 * Detection sends every product's probes to a target at once, as one round. A further round follows with TLS if the
 * replies suggest it, with credentials if they were refusals, and once after a transient error. The first round has no
 * credentials, so that none are sent in the clear to a port that turns out to speak TLS. */
#pragma once

#include "core/target_list.h"

#define DETECT_TIMEOUT (3 * SECOND)

/* How long a target's first reply is waited for: DETECT_TIMEOUT, or longer for a pod or in a large fleet. */
int64_t detect_timeout(const struct target *target);

enum contact {
    CONTACT_FAILED,  /* no usable connection can be made */
    CONTACT_SILENT,  /* it accepts connections, and then sends nothing */
    CONTACT_UNKNOWN, /* it answers, but not like any known product */
    CONTACT_KNOWN,
};

struct detection {
    enum contact contact;
    const char *error; /* for CONTACT_FAILED, with advice; in the run's arena */
    bool is_not_http;  /* it failed because it speaks another protocol */
    bool has_hung_up;  /* it is silent because it closed the connection */
};

/* Probes all targets at once, and fills in one detection for each. Every target with an address gets a service, by a
 * guess if need be, and an access without credentials. A target that has a service already keeps it. A relayed target
 * is left as it is. */
void detect_all(struct target_list *targets, struct detection *detections);
