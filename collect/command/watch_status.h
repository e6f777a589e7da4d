/* The line that a watch shows while it waits. */
#pragma once

#include "watch/watcher.h"

/* As in "cpu = 62.0% | cpu > 80% for 1m | rss 104 MiB | 4m30s kept": what matters most comes first. */
void watch_status_format(struct buffer *out, const struct watcher *watcher);
