/* What is known of some values and of their errors. Sums of squares are kept as their roots, which cannot overflow. All
 * is local. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Plain data. All zero is no values. */
typedef struct tally {
    double count, mean, deviation;
    double rms_error, max_error, max_relative_error;
} tally;

/* Of the values that are finite. `decoded` may be NULL. */
tally tally_of(int64_t count, const double *values, const double *decoded);
tally tally_sum(tally a, tally b);

/* A new list of its six numbers, or NULL if memory ran out. */
json_t *json_of_tally(tally t);
tally tally_of_json(const json_t *list);
