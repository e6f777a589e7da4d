/* Java thread dumps, as jstack, `jcmd Thread.print`, `kill -3` and ThreadMXBean write them, alone or inside a log:
 *
 *     "worker-1" #14 prio=5 os_prio=0 cpu=12.30ms tid=0x7f00 nid=0x2a waiting for monitor entry
 *        java.lang.Thread.State: BLOCKED (on object monitor)
 *             at shop.Cart.add(Cart.java:12)
 *             - waiting to lock <0x76ab> (a java.lang.Object)
 *
 * Each dump becomes a thread snapshot, with the locks that each thread holds and waits for. java_line.h parses single
 * lines, and java_dump.c is the state machine that joins them. A repeated thread id starts a new dump. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser java_dump_parser;
