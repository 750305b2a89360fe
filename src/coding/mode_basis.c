#include "coding/mode_basis.h"

#include "coding/basis.h"
#include "coding/wavelet.h"
#include "linalg/factorise.h"
#include "tensor/product.h"

tenfold_status basis_of_cosines(pool *owner, int64_t length, mode_basis *result) {
    SCOPED_POOL(scratch);
    matrix identity;
    *result = (mode_basis){BASIS_COSINES, .length = length};
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, length, length, &identity));
    matrix_add_to_diagonal(identity, 1);
    return cosine_transform(owner, identity, false, &result->columns);
}

/* Its upper triangle. */
static tenfold_status gram_of_mode(pool *owner, const block *x, int mode, matrix *gram) {
    sandwich sides = block_around(x, mode);
    TRY(matrix_create(owner, x->type, sides.depth, sides.depth, gram));
    if (sides.right == 1) matrix_gram(matrix_over(x->type, sides.left, sides.depth, x->data), ADJOINT, *gram);
    for (int64_t i = 0; sides.right > 1 && i < sides.left; i++)
        blas_herk(x->type, PLAIN, sides.depth, sides.right, (double *)x->data + i * sides.depth * sides.right,
                  sides.right, 1, gram->data, gram->stride);
    return TENFOLD_OK;
}

/* `squares` receives those of the core's slices, which the Gram matrix gives to only half the digits. The rank ends
 * with the last slice that has a level. */
static tenfold_status measure_slices(const engine *cpu, const block *x, int mode, matrix vectors, double step,
                                     double *squares, int64_t *rank) {
    SCOPED_POOL(scratch);
    block core;
    TRY(block_multiply(&scratch, cpu, x, mode, vectors, TRANSPOSED, 0, &core));
    sandwich sides = block_around(&core, mode);
    const double *c = core.data;
    *rank = 1;
    for (int64_t left = 0; left < sides.left; left++)
        for (int64_t j = 0; j < sides.depth; j++) {
            double sum = 0;
            bool has_level = false;
            for (int64_t i = 0; i < sides.right; i++, c++) {
                sum += *c * *c;
                has_level |= fabs(*c) > CORE_THRESHOLD * step;
            }
            squares[j] += sum;
            *rank = has_level && j >= *rank ? j + 1 : *rank;
        }
    return TENFOLD_OK;
}

tenfold_status basis_learn(pool *owner, const engine *cpu, const block *x, int mode, double step, mode_basis *result) {
    SCOPED_POOL(scratch);
    int64_t length = x->box.extent[mode];
    int64_t rank = 0;
    double *values = NULL;
    double *squares = NULL;
    matrix gram;
    matrix vectors;
    *result = (mode_basis){BASIS_LEARNT, .length = length};
    TRY(POOL_NEW(&scratch, length, &values));
    TRY(POOL_NEW(owner, length, &squares));
    TRY(gram_of_mode(&scratch, x, mode, &gram));
    TRY(matrix_eigen(&scratch, gram, length, values, &vectors));
    TRY(measure_slices(cpu, x, mode, vectors, step, squares, &rank));
    TRY(factor_code_create(owner, matrix_columns(vectors, 0, rank), squares, step, &result->code));
    return factor_code_quantise(owner, &result->code, step, (double)box_size(&x->box) / (double)length,
                                &result->columns);
}

tenfold_status basis_apply(pool *memory, const engine *cpu, const mode_basis *basis, int mode, bool inverts, block *x) {
    SCOPED_POOL(next);
    if (basis->kind == BASIS_WAVELETS) return wavelet_transform(x, mode, inverts);
    TRY(block_multiply(&next, cpu, x, mode, basis->columns, inverts ? PLAIN : TRANSPOSED, 0, x));
    pool_release(memory);
    pool_adopt(memory, &next);
    return TENFOLD_OK;
}

tenfold_status put_basis(byte_writer *to, const mode_basis *basis) {
    TRY(put_count(to, basis->kind));
    if (basis->kind != BASIS_LEARNT) return TENFOLD_OK;
    block levels = block_of_matrix(basis->code.levels, 0);
    TRY(put_count(to, basis->code.flags));
    TRY(put_count(to, basis_rank(basis) - 1));
    return put_levels(to, &levels, NULL);
}

tenfold_status get_basis(pool *owner, byte_reader *from, int64_t length, mode_basis *result) {
    SCOPED_POOL(scratch);
    int64_t kind = 0;
    int64_t flags = 0;
    int64_t last = 0;
    matrix levels;
    TRY(get_count(from, length > MOST_BASIS_LENGTH ? BASIS_WAVELETS : BASIS_LEARNT, &kind));
    *result = (mode_basis){(basis_kind)kind, .length = length};
    if (kind != BASIS_LEARNT) return kind == BASIS_COSINES ? basis_of_cosines(owner, length, result) : TENFOLD_OK;
    TRY(get_count(from, PACKED_COSINES, &flags));
    TRY(get_count(from, length - 1, &last));
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, last + 1, length, &levels));
    block all = block_of_matrix(levels, 0);
    TRY(get_levels(from, &all, NULL));
    return factor_of_levels(owner, levels, (uint32_t)flags, &result->columns);
}
