#include "model/normal_form.h"

#include <math.h>
#include <stdlib.h>

#include "dist/collectives.h"
#include "linalg/fibre.h"
#include "model/coupled.h"
#include "tensor/product.h"

/* core = core ×ₙ square */
static tenfold_status absorb_in_core(const model *m, int64_t term, int mode, matrix square) {
    SCOPED_POOL(scratch);
    tensor core = model_core(m, term);
    matrix thin;
    tensor product;
    matrix own = matrix_columns(square, core.local.box.start[mode], core.local.box.extent[mode]);
    TRY(matrix_convert(&scratch, own, TRANSPOSED, square.type, &thin));
    TRY(tensor_multiply(&scratch, &core, mode, thin, &core.layout.modes[mode], &product));
    block_copy(&core.local, &product.local);
    return TENFOLD_OK;
}

/* core = core ×ₙ diag(norms) */
static void scale_core(const block *core, int mode, const double *norms) {
    int64_t parts = dtype_parts(core->type);
    fibre_values x;
    for (fibre along = fibre_first(core); along.count > 0; fibre_next(&along)) {
        const double *norm = &norms[along.index[mode]];
        fibre_load(&along, core, x);
        for (int64_t i = 0; i < along.count; i++, norm += along.mode == mode)
            for (int64_t k = 0; k < parts; k++) x[parts * i + k] *= *norm;
        fibre_store(&along, x, core);
    }
}

tenfold_status model_unit_columns(const model *m) {
    SCOPED_POOL(scratch);
    int order = m->layout.order;
    double *norms[MAX_ORDER];
    for (int n = 0; n < order; n++) {
        TRY(POOL_NEW(&scratch, m->factors[n].local.columns, &norms[n]));
        TRY(factor_normalise(&m->factors[n], norms[n]));
    }
    for (int64_t r = 0; m->weights && r < m->size.terms; r++) {
        long double weight = m->weights[r]; /* whose range holds the products on the way */
        for (int n = 0; n < order; n++) weight *= norms[n][r];
        m->weights[r] = (double)weight;
    }
    for (int64_t term = 0; m->cores && term < m->size.terms; term++)
        for (int n = 0; n < order; n++)
            scale_core(&m->cores[term], n, norms[n] + columns_before(&m->size, order, term, n));
    return TENFOLD_OK;
}

static tenfold_status orthonormalise_terms(const model *m, int mode) {
    SCOPED_POOL(scratch);
    const factor *a = &m->factors[mode];
    int64_t *first_column = NULL;
    int64_t widest = 0;
    matrix triangles;
    TRY(POOL_NEW(&scratch, m->size.terms + 1, &first_column));
    for (int64_t term = 0; term < m->size.terms; term++) {
        int64_t rank = term_rank_of(&m->size, m->layout.order, term, mode);
        first_column[term + 1] = first_column[term] + rank;
        widest = max64(widest, rank);
    }
    TRY(matrix_create(&scratch, a->local.type, widest, a->local.columns, &triangles));
    TRY(factor_orthonormalise_terms(a, m->size.terms, first_column, &triangles, NULL));
    for (int64_t term = 0; term < m->size.terms; term++) {
        matrix own = columns_of_term(triangles, first_column, term);
        TRY(absorb_in_core(m, term, mode, matrix_rows(own, 0, own.columns)));
    }
    return TENFOLD_OK;
}

static tenfold_status fix_phases(const model *m, unsigned keep_phases) {
    SCOPED_POOL(scratch);
    int order = m->layout.order;
    int carrier = 0;
    while (carrier < order && (keep_phases & 1U << carrier)) carrier++;
    matrix remainder = m->factors[carrier % order].local;
    matrix phases;
    TRY(matrix_create(&scratch, remainder.type, 1, m->size.terms, &phases));
    for (int64_t r = 0; r < m->size.terms; r++) {
        matrix_set(phases, 0, r, m->weights[r] < 0 ? -1 : 1);
        m->weights[r] = fabs(m->weights[r]);
    }
    matrix_multiply_rows(remainder, phases);
    for (int n = carrier + 1; n < order; n++) {
        if (keep_phases & 1U << n) continue;
        TRY(factor_leading_phases(&m->factors[n], phases));
        matrix_multiply_rows(remainder, phases);
        matrix_conjugate(phases);
        matrix_multiply_rows(m->factors[n].local, phases);
    }
    return TENFOLD_OK;
}

/* Multiplies each of a dense block's slices along a mode by its own phase. */
static tenfold_status turn_slices(const block *core, int mode, matrix phases) {
    SCOPED_POOL(scratch);
    sandwich sides = block_around(core, mode);
    matrix rows = matrix_over(core->type, sides.left, sides.depth * sides.right, core->data);
    int64_t at_once = sides.right == 1 ? sides.depth : 1; /* so that no row is a single entry */
    matrix repeated;
    TRY(matrix_create(&scratch, core->type, sides.right, at_once, &repeated));
    for (int64_t j = 0; j < sides.depth; j += at_once) {
        int64_t count = sides.right * at_once;
        matrix_copy(repeated, (matrix){phases.type, sides.right, at_once, 0, matrix_at(phases, 0, j)});
        matrix_multiply_rows(matrix_columns(rows, j * sides.right, count),
                             matrix_over(core->type, 1, count, repeated.data));
    }
    return TENFOLD_OK;
}

/* The core takes what the columns give up. */
static tenfold_status fix_tucker_phases(const model *m, int mode) {
    SCOPED_POOL(scratch);
    const box *own = &m->cores->box;
    matrix phases;
    TRY(matrix_create(&scratch, m->factors[mode].local.type, 1, m->size.ranks[mode], &phases));
    TRY(factor_leading_phases(&m->factors[mode], phases));
    TRY(turn_slices(m->cores, mode, matrix_columns(phases, own->start[mode], own->extent[mode])));
    matrix_conjugate(phases);
    matrix_multiply_rows(m->factors[mode].local, phases);
    return TENFOLD_OK;
}

/* A column of zeros cannot have unit norm, so it becomes a constant one. Its weight is 0 already. */
static tenfold_status replace_zero_columns(const factor *a) {
    SCOPED_POOL(scratch);
    double *norms = NULL;
    TRY(POOL_NEW(&scratch, a->local.columns, &norms));
    TRY(factor_column_norms(a, norms));
    for (int64_t r = 0; r < a->local.columns; r++)
        if (norms[r] == 0) matrix_fill(matrix_columns(a->local, r, 1), 1 / sqrt((double)a->rows.length));
    return TENFOLD_OK;
}

static int heavier_first(const void *a, const void *b, void *weights) {
    int64_t i = *(const int64_t *)a;
    int64_t j = *(const int64_t *)b;
    const double *weight = weights;
    if (weight[i] != weight[j]) return weight[i] > weight[j] ? -1 : 1;
    return (i > j) - (i < j);
}

static tenfold_status sort_components(const model *m) {
    SCOPED_POOL(scratch);
    int64_t *order = NULL;
    model unsorted;
    TRY(POOL_NEW(&scratch, m->size.terms, &order));
    TRY(team_share(m->layout.team, m->size.terms * (int64_t)sizeof *m->weights, m->weights));
    TRY(model_clone(&scratch, m, &unsorted));
    for (int64_t r = 0; r < m->size.terms; r++) order[r] = r;
    qsort_r(order, (size_t)m->size.terms, sizeof *order, heavier_first, unsorted.weights);
    for (int64_t r = 0; r < m->size.terms; r++) m->weights[r] = unsorted.weights[order[r]];
    for (int n = 0; n < m->layout.order; n++)
        matrix_select_columns(m->factors[n].local, unsorted.factors[n].local, order);
    return TENFOLD_OK;
}

tenfold_status model_normalise(const model *m, form_limits limits) {
    if (kind_of(&m->size)->stacks_modes) {
        TRY(coupled_normalise(m, limits.keep_phases));
        return limits.keep_order ? TENFOLD_OK : sort_components(m);
    }
    TRY(model_unit_columns(m));
    if (m->cores) {
        for (int n = 0; !limits.keep_bases && n < m->layout.order; n++) TRY(orthonormalise_terms(m, n));
        for (int n = 0; limits.fixes_tucker_phases && n < m->layout.order; n++) TRY(fix_tucker_phases(m, n));
        return TENFOLD_OK;
    }
    for (int n = 0; n < m->layout.order; n++) TRY(replace_zero_columns(&m->factors[n]));
    TRY(fix_phases(m, limits.keep_phases));
    return limits.keep_order ? TENFOLD_OK : sort_components(m);
}
