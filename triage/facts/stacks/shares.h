/* Words for the shape of a call tree. Whether what has that shape is a fault is for the rules to say. */
#pragma once

/* Each is a share of a branch's weight. */
#define WHOLE 0.95
#define NEARLY_ALL 0.7
#define MOST 0.5
#define MUCH 0.4
#define SOME 0.15
#define A_PART 0.05

/* A function with that many callers is a helper of them all. */
enum { SHARED_CALLERS = 3 };
