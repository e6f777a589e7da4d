/* The status line that a watch shows while it waits. */
#pragma once

#include "watch/watcher.h"

/* Appends a line such as "cpu = 62.0% | when cpu > 80% for 1m | rss 104 MiB | 4m30s kept". The most important part
 * comes first, since the terminal may truncate the line. */
void watch_status_format(struct buffer *out, const struct watcher *watcher);
