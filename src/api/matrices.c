/* The algebra of matrices that one process holds whole. */
#include <math.h>

#include "api/handles.h"
#include "kernels/elements.h"
#include "linalg/factorise.h"

static tenfold_status view(tenfold_dtype dtype, int64_t rows, int64_t columns, const void *values, matrix *result) {
    REQUIRE(values);
    TRY(check_dtype(dtype));
    TRY(shape_check(2, (int64_t[]){rows, columns}));
    *result = matrix_over(dtype, rows, columns, values);
    return TENFOLD_OK;
}

tenfold_status tenfold_kronecker(tenfold_dtype dtype, int64_t a_rows, int64_t a_columns, const void *a, int64_t b_rows,
                                 int64_t b_columns, const void *b, void *product) {
    IN_DEFAULT_ENVIRONMENT;
    matrix parts[2];
    REQUIRE(product);
    TRY(view(dtype, a_rows, a_columns, a, &parts[0]));
    TRY(view(dtype, b_rows, b_columns, b, &parts[1]));
    matrix_kronecker(parts[0], parts[1], matrix_over(dtype, a_rows * b_rows, a_columns * b_columns, product));
    return TENFOLD_OK;
}

tenfold_status tenfold_khatri_rao(tenfold_dtype dtype, int64_t columns, int64_t a_rows, const void *a, int64_t b_rows,
                                  const void *b, void *product) {
    IN_DEFAULT_ENVIRONMENT;
    matrix parts[2];
    REQUIRE(product);
    TRY(view(dtype, a_rows, columns, a, &parts[0]));
    TRY(view(dtype, b_rows, columns, b, &parts[1]));
    matrix_khatri_rao(2, parts, matrix_over(dtype, a_rows * b_rows, columns, product));
    return TENFOLD_OK;
}

tenfold_status tenfold_pseudo_inverse(tenfold_dtype dtype, int64_t rows, int64_t columns, const void *values,
                                      void *inverse) {
    IN_DEFAULT_ENVIRONMENT;
    SCOPED_POOL(scratch);
    matrix a;
    matrix wide_inverse;
    REQUIRE(inverse);
    TRY(view(dtype, rows, columns, values, &a));
    magnitudes found = elements(dtype)->inspect(rows * columns, values);
    if (found.missing || isinf(found.largest)) return INVALID("the matrix holds a NaN or an infinity");
    TRY(matrix_pseudo_inverse(&scratch, a, &wide_inverse));
    matrix_copy(matrix_over(dtype, columns, rows, inverse), wide_inverse);
    return TENFOLD_OK;
}
