/* A ceiling on the process's memory, which the pools heed. It turns running out of memory, where the system would kill
 * the process, into a failure with a message, and it lets a cache give way to the work. All is local, and in bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

typedef struct ceiling {
    double preferred; /* above this, the cache gives way */
    double most;      /* above this, an allocation fails */
    char advice[120];
    struct ceiling *outer;      /* that it stands in for */
    bool (*evict)(void *cache); /* frees something, or returns false; may be NULL */
    void *cache;
    double outside_pools; /* the program, its libraries and their buffers */
} ceiling;

/* Puts a ceiling over the calling thread, in place of any other, and takes it away. It begins with the room that is
 * given here, above what the process has now. */
void ceiling_raise(ceiling *limit, double preferred_room, double most_room);
void ceiling_remove(void *limit);

/* What to do about a lack of memory; NULL with no ceiling. */
const char *ceiling_advice(void);
/* What can be allocated before the cache must give way; infinite with no ceiling. */
double ceiling_room(void);
/* Has the cache give way to so many bytes, as far as it can. */
void ceiling_make_room(double bytes);

/* For the pools: asks for an allocation, and enters one or, if negative, its release. */
MUST_CHECK tenfold_status ceiling_admit(int64_t bytes);
void ceiling_count(int64_t bytes);
