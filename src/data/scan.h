/* One look at each of a real tensor's entries, which may find fault with one. */
#pragma once

#include "data/weights.h"

typedef struct scanned {
    slabs dense;
    const sparse_tensor *sparse; /* if set, its listed entries are looked at instead */
    const weighting *weights;    /* may be NULL */
} scanned;

/* Takes some entries, which are NaN where missing, and their weights or NULL. Returns the place of the first that is at
 * fault, or else the count. */
typedef int64_t entry_check(void *state, int64_t count, const double *x, const double *weights);

/* The same on every process. */
typedef struct scan_fault {
    bool is_found;
    int64_t index[MAX_ORDER];
    double value;
} scan_fault;

/* Collective. */
MUST_CHECK tenfold_status scan_entries(scanned x, entry_check *check, void *state, scan_fault *result);
