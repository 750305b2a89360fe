#include "solve/btd/resize.h"

#include <math.h>

#include "linalg/assignment.h"
#include "solve/btd/start.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

tenfold_status widened_size(pool *owner, const model_size *size, const layout *on, int64_t extra, model_size *result) {
    int order = on->order;
    int64_t *ranks = NULL;
    TRY(POOL_NEW(owner, size->terms * order, &ranks));
    for (int n = 0; n < order; n++) {
        int64_t widest = 0;
        for (int64_t r = 0; r < size->terms; r++) widest = max64(widest, term_rank_of(size, order, r, n));
        for (int64_t r = 0; r < size->terms; r++) ranks[r * order + n] = min64(widest + extra, on->shape[n]);
    }
    for (int64_t r = 0; kind_of(size)->has_vector_mode && r < size->terms; r++) {
        ranks[3 * r] = ranks[3 * r + 1] = min64(ranks[3 * r], ranks[3 * r + 1]);
        ranks[3 * r + 2] = 1;
    }
    *result = (model_size){size->kind, size->terms, .ranks = ranks};
    return TENFOLD_OK;
}

/* Turns a term's columns in one mode into its singular vectors, and adds to gains[s] the squares that term s of `to`
 * would keep. */
static tenfold_status rank_columns(const model *from, int64_t term, int mode, const model *to, double *gains) {
    SCOPED_POOL(scratch);
    tensor core = model_core(from, term);
    matrix columns = model_term_factor(from, term, mode).local;
    factor turn;
    matrix turned;
    block product;
    double *values = NULL;
    TRY(factor_create(&scratch, &core.layout.modes[mode], from->type, columns.columns, &turn));
    TRY(POOL_NEW(&scratch, columns.columns, &values));
    TRY(tensor_leading_vectors(tensor_slabs(&core), mode, &turn, values));
    TRY(matrix_product(&scratch, columns, PLAIN, turn.local, PLAIN, &turned));
    matrix_copy(columns, turned);
    TRY(block_multiply(&scratch, &from->layout.team->cpu, &core.local, mode, turn.local, ADJOINT, 0, &product));
    block_copy(&core.local, &product);
    for (int64_t s = 0; s < to->size.terms; s++)
        for (int64_t l = 0; l < min64(columns.columns, to->cores[s].box.extent[mode]); l++)
            gains[s] += values[l] * values[l];
    return TENFOLD_OK;
}

tenfold_status resize_terms(const model *from, random_key key, const model *to) {
    const double faint = 0.01;
    SCOPED_POOL(scratch);
    int64_t terms = from->size.terms;
    int64_t *heirs = NULL;
    double squares = 0;
    matrix gains;
    TRY(POOL_NEW(&scratch, terms, &heirs));
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, terms, terms, &gains));
    TRY(model_normalise(from, (form_limits){0}));
    for (int64_t r = 0; r < terms; r++) {
        squares += matrix_squares(block_as_row(&from->cores[r]));
        for (int n = 0; n < from->layout.order; n++) TRY(rank_columns(from, r, n, to, matrix_at(gains, r, 0)));
    }
    TRY(best_assignment(gains, heirs));
    TRY(btd_start_random(to, key, faint * sqrt(squares)));
    for (int64_t r = 0; r < terms; r++) {
        block_copy(&to->cores[heirs[r]], &from->cores[r]);
        for (int n = 0; n < from->layout.order; n++) {
            matrix old = model_term_factor(from, r, n).local;
            matrix new = model_term_factor(to, heirs[r], n).local;
            int64_t kept = min64(old.columns, new.columns);
            matrix_copy(matrix_columns(new, 0, kept), matrix_columns(old, 0, kept));
        }
    }
    return model_normalise(to, (form_limits){0});
}
