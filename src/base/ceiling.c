#include "base/ceiling.h"

#include <malloc.h>
#include <math.h>
#include <stdatomic.h>

#include "base/memory_limits.h"
#include "base/text.h"

static _Thread_local ceiling *present;
static atomic_int_least64_t held;     /* by the pools of all threads */
static atomic_int_least64_t released; /* by them, and perhaps not yet by malloc */

static double in_use(const ceiling *limit) {
    return limit->outside_pools + (double)held;
}

void ceiling_raise(ceiling *limit, double preferred_room, double most_room) {
    limit->outside_pools = memory_resident() - (double)held;
    limit->preferred = in_use(limit) + preferred_room;
    limit->most = in_use(limit) + most_room;
    released = 0;
    limit->outer = present;
    present = limit;
}

void ceiling_remove(void *limit) {
    for (ceiling **link = &present; *link; link = &(*link)->outer)
        if (*link == limit) {
            *link = (*link)->outer;
            return;
        }
}

const char *ceiling_advice(void) {
    return present ? present->advice : NULL;
}

double ceiling_room(void) {
    return present ? present->preferred - in_use(present) : INFINITY;
}

void ceiling_make_room(double bytes) {
    while (bytes > ceiling_room() && present->evict && present->evict(present->cache)) continue;
    if (bytes + (double)released <= ceiling_room()) return;
    /* malloc keeps what is freed for later, and the system still counts it. */
    double kept_by_malloc = fmax(0, memory_resident() - in_use(present));
    bool trims = bytes + kept_by_malloc > ceiling_room();
    if (trims) malloc_trim(0);
    released = trims ? 0 : (int64_t)kept_by_malloc;
}

tenfold_status ceiling_admit(int64_t bytes) {
    if (!present) return TENFOLD_OK;
    ceiling_make_room((double)bytes);
    double excess = 0;
    /* The work's other threads may have taken the room that was just made. */
    while ((excess = in_use(present) + (double)bytes - present->most) > 0)
        if (!present->evict || !present->evict(present->cache))
            return OUT_OF_MEMORY(": the next step needs %s more than this process may use; %s", bytes_text(excess).text,
                                 present->advice);
    return TENFOLD_OK;
}

void ceiling_count(int64_t bytes) {
    held += bytes;
    if (bytes < 0) released -= bytes;
}
