/* The C interfaces of BLAS and LAPACK, whoever made them. */
#pragma once

#include <complex.h>

#if __has_include(<mkl_cblas.h>)
#define MKL_Complex8 float complex
#define MKL_Complex16 double complex
#include <mkl_cblas.h>
#include <mkl_lapacke.h>
#else
#include <cblas.h>
#include <lapacke.h>
#endif

_Static_assert(sizeof(lapack_int) == sizeof(int), "BLAS and LAPACK must have 32-bit integers (LP64, not ILP64)");
