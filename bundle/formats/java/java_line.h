/* Parsers for the single lines of a Java thread dump. Lines must be trimmed. */
#pragma once

#include "model/profile.h"

struct java_header {
    struct bytes name;
    struct bytes state; /* only ThreadMXBean has it on this line; else empty */
    int64_t id;         /* the kernel's id of the thread, or else Java's */
    double cpu_ms;      /* NaN before Java 11 */
};

/* "main" #1 prio=5 os_prio=0 cpu=12.30ms elapsed=3.1s tid=0x7f00 nid=0x2a runnable */
bool java_line_header(struct bytes line, struct java_header *header);

/* Parses "- locked <0x76ab> (a java.lang.Object)" and the like, and sets the address and the use. */
bool java_line_lock(struct bytes line, struct object_ref *ref);

/* The name in "java.base@17/java.util.Arrays.copyOf", without the class loader and the module before it. */
struct bytes java_line_function(struct bytes call);

/* The text between the first and the last double quote; `data` is NULL if there are not two. */
struct bytes java_line_quoted(struct bytes line);
