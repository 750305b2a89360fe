/* A model beside a tensor, entry by entry, on the very values that reconstructing it gives. */
#pragma once

#include <math.h>

#include "model/expansion.h"
#include "tensor/sparse.h"

/* All zero asks for the sums of a tensor in the user's units, by the slices of mode 0. */
typedef struct assessment_request {
    int mode;       /* of the slices */
    bool is_fitted; /* the entries are centred and scaled, and divided by 2^exponent, as the model's terms are */
    int exponent;   /* the sums are of the centred and scaled tensor divided by 2^exponent */

    /* An entry whose error is above a limit that is not 0 is an *outlier*. With a builder, each gets a correction in
     * such steps, and the sums count what remains. */
    double limit, correction_step;
    coded_builder *corrections;
} assessment_request;

/* Over the observed entries, and the same on every process. */
typedef struct assessment {
    double residual, squares; /* ‖X − model‖² and ‖X‖² */
    int mode;
    int64_t slices;
    double *slice_residuals, *slice_squares, *slice_counts;
    double *slice_deviances; /* under a loss, in the user's units: for the caller to add */
    double largest;          /* absolute error, in the user's units */
    double outliers;
} assessment;

/* One pass. The expansion is on the tensor's layout, and has no mask. Collective. */
MUST_CHECK tenfold_status assess(pool *owner, slabs x, const expansion *e, assessment_request asked,
                                 assessment *result);

/* The same for a sparse tensor, with no limit. Where its unlisted entries are zeros, the expansion has no offset and no
 * corrections, and the largest error is that of the listed entries. */
MUST_CHECK tenfold_status assess_listed(pool *owner, const sparse_tensor *x, const expansion *e,
                                        assessment_request asked, assessment *result);

/* From two sums of squares. An exact fit has no error, even of zeros. */
static inline double relative_error_of(double residual, double squares) {
    return residual > 0 ? sqrt(residual / squares) : 0;
}

/* Relative to the slice's own norm, or 0 for a slice that has none. */
double assessment_slice_error(const assessment *found, int64_t slice);
/* The slice with the largest such error. */
int64_t assessment_worst_slice(const assessment *found);
