/* The CDF 9/7 wavelet transform (Cohen, Daubechies and Feauveau, 1992), scaled to be nearly orthonormal. */
#pragma once

#include "linalg/block.h"

/* Transforms each fibre of a dense float64 block along a mode, in place. The coarsest terms come first. Local. */
MUST_CHECK tenfold_status wavelet_transform(const block *x, int mode, bool inverts);
