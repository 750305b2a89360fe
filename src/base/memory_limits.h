/* How much memory this process has taken, and how much more it may take. All in bytes. */
#pragma once

#include <stdint.h>

typedef enum limit_kind { LIMIT_NODE, LIMIT_CGROUP, LIMIT_ULIMIT, LIMIT_OPTION } limit_kind;

typedef struct memory_limit {
    limit_kind kind;
    uint64_t holder; /* the processes of a node that have the same kind and holder share the room */
    double room;
} memory_limit;

enum { MOST_LIMITS = 12 };

/* Plain data, which processes can exchange. */
typedef struct memory_limits {
    int count;
    memory_limit each[MOST_LIMITS];
} memory_limits;

/* The limits of a process in which `threads` threads have yet to begin computing. `root` is the folder that holds proc/
 * and sys/: "" for the system's own. What cannot be read limits nothing. */
memory_limits limits_find(const char *root, int threads);

/* Leaves out a limit that is infinite. */
void limits_add(memory_limits *limits, limit_kind kind, uint64_t holder, double room);

double memory_resident(void);
/* The most that has been resident at once. */
double memory_peak(void);
