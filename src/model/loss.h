/* Losses by name, as in "poisson" or "huber=0.5". All is local. */
#pragma once

#include "base/status.h"
#include "base/text.h"
#include "kernels/loss.h"

/* NULL is least squares. */
MUST_CHECK tenfold_status loss_parse(const char *text, loss *result);
/* It reads back the same. */
label loss_text(loss of);

/* Huber's threshold, until a fit has found one. */
static inline bool loss_lacks_parameter(loss of) {
    return loss_kind_of(of)->parameter_name && of.parameter == 0;
}

/* Whether the model's terms add up to something else than the entries' means. */
static inline bool loss_has_link(loss of) {
    return loss_kind_of(of)->link != NULL;
}

/* Whether it depends on x − m alone, so that the data may be centred and scaled, and least squares is near it. */
static inline bool loss_is_of_residuals(loss of) {
    return loss_kind_of(of)->domain == ANY_NUMBER;
}

/* The same loss for entries that are 2^exponent times as large, and what its deviance then becomes. */
loss loss_shifted(loss of, int exponent);
double deviance_shifted(loss of, double deviance, int exponent);
