/* A factor: a wide matrix whose rows are dealt out like one mode of a tensor. A process holds the rows that its block
 * touches, so the processes of `rows.across` hold copies of the same ones. Functions that involve other processes, or
 * that sum over rows, are collective. */
#pragma once

#include "dist/collectives.h"
#include "dist/layout.h"
#include "linalg/entry_products.h"
#include "linalg/selection.h"

typedef struct factor {
    split rows;
    matrix local;
} factor;

/* Of zeros, in the wide type of `type`. */
MUST_CHECK tenfold_status factor_create(pool *owner, const split *rows, tenfold_dtype type, int64_t columns,
                                        factor *result);
MUST_CHECK tenfold_status factor_clone(pool *owner, const factor *a, factor *result);
factor factor_columns(const factor *a, int64_t first, int64_t count);
void factor_randomise(const factor *a, random_key key);

/* This process's rows of a factor for each mode. */
term_factors term_factors_of(const factor *factors, int order, int64_t terms, const int64_t *ranks);

/* The rows of a whole matrix, which every process holds, converted. */
MUST_CHECK tenfold_status factor_of_matrix(pool *owner, const split *rows, matrix whole, factor *result);
/* The whole matrix, on every process. */
MUST_CHECK tenfold_status factor_gather(pool *owner, const factor *a, matrix *whole);
/* Fills `to` with some rows of `from`, or with all for NULL. The two may be split differently. */
MUST_CHECK tenfold_status factor_select(const factor *to, const factor *from, const pick *rows);
/* Adds up the copies of each row of a dense factor. */
MUST_CHECK tenfold_status factor_sum_copies(const factor *a);
/* The same for factor_portion alone, with half the traffic. The other rows keep some finite values. */
MUST_CHECK tenfold_status factor_sum_portion(const factor *a);
/* Makes the copies of each row equal to the last bit. */
MUST_CHECK tenfold_status factor_synchronise(const factor *a);
/* The same for copies that were computed from equal numbers: see dist/alike.h. */
MUST_CHECK tenfold_status factor_unify(const factor *a);

/* product = aᴴ b, the same on every process. */
MUST_CHECK tenfold_status factor_cross(const factor *a, const factor *b, matrix product);
/* This process's term of that, for a team_sum with others. Local. */
summand factor_cross_part(const factor *a, const factor *b, matrix product);
/* Safe from overflow, and the same on every process. */
MUST_CHECK tenfold_status factor_column_norms(const factor *a, double *norms);
/* Scales the columns to unit norm, but for those of zeros. */
MUST_CHECK tenfold_status factor_normalise(const factor *a, double *norms);
/* The phase of each column's first entry of largest magnitude, as one row; 1 for a column of zeros. */
MUST_CHECK tenfold_status factor_leading_phases(const factor *a, matrix phases);

static inline matrix columns_of_term(matrix a, const int64_t *first_column, int64_t term) {
    return matrix_columns(a, first_column[term], first_column[term + 1] - first_column[term]);
}

/* Overwrites `a` with Q, where a = Q R, and `triangle`, unless NULL, with R. Q is orthonormal whatever the rank of
 * `a`, which must have no more columns than rows. */
MUST_CHECK tenfold_status factor_orthonormalise(const factor *a, const matrix *triangle);
/* The same for each term's columns, from first_column[term] to the next, in the collectives of one. Their triangles lie
 * side by side in the first rows of `triangles`. `gram`, unless NULL, receives the new aᴴ a. */
MUST_CHECK tenfold_status factor_orthonormalise_terms(const factor *a, int64_t terms, const int64_t *first_column,
                                                      const matrix *triangles, const matrix *gram);
/* The squared norm of each column's second differences, the same on every process. */
MUST_CHECK tenfold_status factor_roughness(const factor *a, double *roughness);
/* Overwrites `a`, which has no more columns than rows, with the nearest matrix of orthonormal columns. */
MUST_CHECK tenfold_status factor_make_polar(const factor *a);

/* These three are local. The first gives the threads that a pass over the local rows repays. */
int factor_threads(const factor *a);
void factor_assign(const factor *to, const factor *from); /* NULL gives zeros */
void factor_scale_columns(const factor *a, const double *by);

/* a = right V†, for a small positive semidefinite V that every process holds. `right` may be `a`. See
 * matrix_inverse_root for `precision`. */
MUST_CHECK tenfold_status factor_solve(const factor *a, const factor *right, matrix semidefinite, double precision);

/* a = right root rootᴴ. Local. */
MUST_CHECK tenfold_status factor_solve_by_root(const factor *a, const factor *right, matrix root);

/* This process's share of a sum over all rows: the local rows if it is their primary holder, and otherwise none. */
matrix factor_share(const factor *a);
/* An even share instead, for sums that take time. */
matrix factor_portion(const factor *a);
/* Where that begins among the local rows. */
int64_t factor_portion_start(const factor *a);
