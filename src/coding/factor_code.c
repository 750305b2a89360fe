#include "coding/factor_code.h"

#include "coding/basis.h"

/* In nats, as for Gaussian numbers of those sizes. */
static double estimated_cost(matrix vectors, const double *squares, double step) {
    int64_t count = vectors.columns * dtype_parts(vectors.type);
    double cost = 0;
    for (int64_t j = 0; j < vectors.rows; j++) {
        const double *x = matrix_at(vectors, j, 0);
        for (int64_t i = 0; i < count; i++) cost += log1p(squares[j] * x[i] * x[i] / (step * step));
    }
    return cost / 2;
}

tenfold_status factor_code_create(pool *owner, matrix columns, const double *squares, double step,
                                  factor_code *result) {
    SCOPED_POOL(scratch);
    matrix waves;
    *result = (factor_code){.squares = squares};
    TRY(matrix_convert(owner, columns, TRANSPOSED, columns.type, &result->vectors));
    TRY(matrix_create(owner, columns.type, columns.columns, columns.rows, &result->levels));
    if (columns.rows > MOST_COSINE_LENGTH) return TENFOLD_OK;
    TRY(cosine_transform(&scratch, result->vectors, false, &waves));
    if (estimated_cost(waves, squares, step) >= estimated_cost(result->vectors, squares, step)) return TENFOLD_OK;
    result->flags = PACKED_COSINES;
    matrix_copy(result->vectors, waves);
    return TENFOLD_OK;
}

/* What it costs to turn vector j by an angle θ, over θ², on average over the directions that are left to it. Out of the
 * factor's span it loses σⱼ². Toward a later vector k the core makes up for it, and only the two slices mix. That costs
 * bits, as far as their norms differ and slice k stands above its own quantising noise. */
static double turning_cost(const double *squares, int64_t rank, int64_t length, int64_t j, double noise) {
    double cost = (double)(length - rank) * squares[j];
    for (int64_t k = j + 1; k < rank; k++)
        if (squares[j] > 0) cost += pow(squares[j] - squares[k], 2) / squares[j] * noise / (noise + squares[k]);
    return cost / (double)max64(1, length - j - 1);
}

tenfold_status factor_code_quantise(pool *owner, const factor_code *code, double step, double slice_entries,
                                    matrix *columns) {
    SCOPED_POOL(scratch);
    double noise = slice_entries * rounding_squares(step);
    matrix vectors;
    double *steps = NULL;
    TRY(matrix_clone(&scratch, code->vectors, &vectors));
    TRY(POOL_NEW(&scratch, vectors.rows, &steps));
    for (int64_t j = 0; j < vectors.rows; j++)
        steps[j] = step / sqrt(turning_cost(code->squares, vectors.rows, vectors.columns, j, noise));
    TRY(basis_quantise(vectors, steps, code->levels));
    return factor_of_levels(owner, code->levels, code->flags, columns);
}

tenfold_status factor_of_levels(pool *owner, matrix levels, uint32_t flags, matrix *columns) {
    SCOPED_POOL(scratch);
    matrix vectors;
    TRY(matrix_create(&scratch, levels.type, levels.rows, levels.columns, &vectors));
    TRY(basis_from_levels(levels, vectors));
    if (flags & PACKED_COSINES) TRY(cosine_transform(&scratch, vectors, true, &vectors));
    return matrix_convert(owner, vectors, TRANSPOSED, vectors.type, columns);
}
