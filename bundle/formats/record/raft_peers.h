/* The table of `consul operator raft list-peers`, which `consul debug` saves as listpeers.json.
 *
 * It becomes the record "raft", in the form of /v1/operator/raft/configuration. Each server also gets `TrailsBy`: the
 * number of commits that it is behind the leader, or 0 where that is unknown. */
#pragma once

#include "formats/common/format.h"

extern const struct format raft_peers_format;
