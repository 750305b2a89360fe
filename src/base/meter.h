/* The clock, and what one process has spent. */
#pragma once

#include <time.h>

typedef struct meter {
    double contract_seconds;
    double communicate_seconds; /* waiting for other processes included */
    double flops;               /* of the contractions */
    double bytes_sent;
    double longest_pass; /* in seconds, over a streamed tensor */
} meter;

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
