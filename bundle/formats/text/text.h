/* Reads any text: logs, stack dumps and crash reports, in any mixture. It bids for all text that no other format wants,
 * because a stack may appear anywhere, and decides only after reading whether the file was a log or a dump.
 *
 * text_read.c reads the file once, and passes each entry through these stages:
 *
 *     entry_splitter.h    splits the file into entries. csv_export.h, json_export.h and yaml_export.h turn the
 *                         exports of log stores into one line of JSON for each entry
 *     log/log_parser.h    removes known envelopes, and finds the time, level and message
 *     entry_window.h      buffers entries, to learn unknown prefixes (line_prefixes.h) and to undo a newest-first order
 *                         (entry_order.h)
 *     stack_unescape.h    splits a stack that was logged on one line
 *     line_dispatch.h     passes each line to the parsers of stacks and crashes, separately for each process.
 *                         keyword_filter.h skips the parsers that cannot want it
 *     log/log_batcher.h   adds the lines that no parser took to the log */
#pragma once

#include "formats/common/format.h"

extern const struct format text_format;
