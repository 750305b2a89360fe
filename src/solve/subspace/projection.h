/* What a HOOI update works on: Y, a mode's unfolding of the tensor projected on all the other factors.
 *
 * The tree gives each process a *term* of its rows of Y. Those that share the rows never all need their sum: each gets
 * the sum of its own columns, which deals Y out in blocks over the whole team. Whatever returns a status is collective.
 */
#pragma once

#include "tensor/factor.h"

typedef struct projection {
    split rows, columns; /* the columns end in zeros, so that each process has as many */
    matrix own;
} projection;

/* The result may refer to `term`. */
MUST_CHECK tenfold_status projection_of_terms(pool *owner, const factor *term, projection *result);

/* to = Y from, or Yᴴ from, as `to` is split like the rows or the columns. Some `others` are summed over the parts of
 * `from` in the same message. Their last bits may differ between the parts of `to`. */
enum { MOST_OTHER_SUMMANDS = 2 };
MUST_CHECK tenfold_status projection_multiply(const projection *y, transpose op, const factor *from, const factor *to,
                                              int count, const summand *others);
/* uᴴ Y, dense and the same on every process. */
MUST_CHECK tenfold_status projection_reduce(pool *owner, const factor *term, const factor *u, matrix *result);

/* Singular vectors get the phases that make their products with a fixed random vector positive. Unlike their largest
 * entries, those can be found before the vectors are. This writes the process's term of them, as one row. Local. */
MUST_CHECK tenfold_status probe_columns(pool *owner, const factor *u, matrix *products);
/* The same for any rows, from `first` on. */
MUST_CHECK tenfold_status probe_rows(pool *owner, matrix rows, int64_t first, matrix *products);
/* Turns columns by the phases that such products ask for. */
void turn_by_probe(matrix columns, matrix products);
