/* The first contact with each address: whether it can be reached, with TLS or without, and which product it is. */
#pragma once

#include "core/target_list.h"

#define DETECT_TIMEOUT (3 * SECOND)

/* How long its first answer is waited for: that, or longer in a crowd. */
int64_t detect_timeout(const struct target *target);

enum contact {
    CONTACT_FAILED,  /* no connection can be made */
    CONTACT_SILENT,  /* it accepts connections, and then says nothing */
    CONTACT_UNKNOWN, /* it answers, but as no product does */
    CONTACT_KNOWN,
};

struct detection {
    enum contact contact;
    const char *error; /* for CONTACT_FAILED, with the way out; in the run's arena */
    bool is_not_http;  /* it failed as it speaks another protocol */
    bool has_hung_up;  /* it is silent as it closed the connection */
};

/* Tries all of the run's targets at once, and fills one detection for each. Every target with an address gets a
 * service, by a guess if need be, and an access without credentials. One that has a service already keeps it.
 * One whose requests another passes on is left as it is. */
void detect_all(struct target_list *targets, struct detection *detections);
