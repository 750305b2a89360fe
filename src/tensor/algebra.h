/* Entrywise operations on dense tensors, and outer products. Collective unless called local. */
#pragma once

#include "tensor/tensor.h"

/* The entrywise p-norm, for p ≥ 1 or infinity, safe from overflow. */
MUST_CHECK tenfold_status tensor_p_norm(const tensor *x, double p, double *norm);

/* The two tensors have the same shape and type, on any layouts. */
MUST_CHECK tenfold_status tensor_inner(const tensor *a, const tensor *b, double complex *product);
MUST_CHECK tenfold_status tensor_hadamard(pool *owner, const tensor *a, const tensor *b, tensor *result);

/* The squared norm of each slice of a mode, the same on every process. */
MUST_CHECK tenfold_status tensor_slice_squares(const tensor *x, int mode, double *squares);
/* Makes the slices from `first` on zero. Local. */
void tensor_clear_slices(const tensor *x, int mode, int64_t first);

/* x = vectors[0] ∘ … ∘ vectors[order − 1], which are whole and of the tensor's type. Local. */
MUST_CHECK tenfold_status tensor_set_outer(const tensor *x, const void *const *vectors);
