#include "model/match.h"

#include <math.h>

#include "dist/collectives.h"
#include "kernels/elements.h"
#include "linalg/assignment.h"
#include "model/coupled.h"
#include "model/normal_form.h"
#include "tensor/product.h"

/* A term's core, scaled to a largest entry near 1 if `unit`, so that no product of cores overflows. */
static tenfold_status term_core(pool *owner, const model *m, int64_t term, bool unit, block *core) {
    box one = {.order = m->layout.order};
    for (int n = 0; n < one.order; n++) one.extent[n] = 1;
    block own = m->cores ? m->cores[term] : block_over(TENFOLD_FLOAT64, C_ORDER, &one, &m->weights[term]);
    TRY(block_convert(owner, &own, dtype_wide(m->type), C_ORDER, core));
    double largest = elements(core->type)->inspect(box_size(&core->box), core->data).largest;
    if (unit && largest > 0) elements(core->type)->shift(box_size(&core->box), core->data, -ilogb(largest));
    return TENFOLD_OK;
}

/* The products of the factors of each mode that is not skipped. */
typedef struct pairing {
    matrix crosses[MAX_ORDER];
    unsigned skipped;
    bool unit;
} pairing;

/* With a row for each index in the skipped modes. */
static tenfold_status unfold_core(pool *owner, const block *core, unsigned skipped, matrix *result) {
    block view = *core;
    int64_t sides[2] = {1, 1};
    int side_of[MAX_ORDER];
    for (int n = 0; n < MAX_ORDER; n++) side_of[n] = (skipped & 1U << n) != 0;
    for (int n = 0; n < core->box.order; n++) sides[side_of[n]] *= core->box.extent[n];
    TRY(matrix_create(owner, core->type, sides[1], sides[0], result));
    int64_t strides[2] = {1, sides[0]};
    for (int n = core->box.order - 1; n >= 0; n--) {
        view.stride[n] = strides[side_of[n]];
        strides[side_of[n]] *= core->box.extent[n];
    }
    view.data = result->data;
    block_copy(&view, core);
    return TENFOLD_OK;
}

/* With skipped modes, it is the norm of the products of the two terms' slices. */
static tenfold_status pair_product(const model *a, int64_t r, const model *b, int64_t s, const pairing *with,
                                   double complex *product) {
    SCOPED_POOL(scratch);
    int order = a->layout.order;
    block mine;
    block theirs;
    TRY(term_core(&scratch, a, r, with->unit, &mine));
    TRY(term_core(&scratch, b, s, with->unit, &theirs));
    for (int n = 0; n < order; n++) {
        if (with->skipped & 1U << n) continue;
        matrix rows = matrix_rows(with->crosses[n], columns_before(&a->size, order, r, n), mine.box.extent[n]);
        matrix cross = matrix_columns(rows, columns_before(&b->size, order, s, n), theirs.box.extent[n]);
        TRY(block_multiply(&scratch, &a->layout.team->cpu, &theirs, n, cross, PLAIN, 0, &theirs));
    }
    matrix slices[3];
    TRY(unfold_core(&scratch, &mine, with->skipped, &slices[0]));
    TRY(unfold_core(&scratch, &theirs, with->skipped, &slices[1]));
    TRY(matrix_product(&scratch, slices[1], PLAIN, slices[0], ADJOINT, &slices[2]));
    *product = with->skipped ? sqrt(matrix_squares(slices[2])) : matrix_get(slices[2], 0, 0);
    return TENFOLD_OK;
}

static void cp_products(const model *a, const model *b, const pairing *with, matrix products) {
    for (int64_t r = 0; r < products.rows; r++)
        for (int64_t s = 0; s < products.columns; s++)
            matrix_set(products, r, s,
                       with->unit ? (a->weights[r] != 0) * (b->weights[s] != 0) : a->weights[r] * b->weights[s]);
    for (int n = 0; n < a->layout.order; n++)
        if (!(with->skipped & 1U << n)) matrix_hadamard(products, with->crosses[n]);
}

static tenfold_status term_products(pool *owner, const model *a, const model *b, pairing with, matrix *products) {
    SCOPED_POOL(scratch);
    tenfold_dtype wide = dtype_wide(a->type);
    matrix *crosses = with.crosses;
    summand parts[MAX_ORDER];
    int count = 0;
    if (kind_of(&a->size)->stacks_modes) return coupled_term_products(owner, a, b, products);
    for (int n = 0; n < a->layout.order; n++) {
        if (with.skipped & 1U << n) continue;
        TRY(matrix_create(&scratch, wide, a->factors[n].local.columns, b->factors[n].local.columns, &crosses[n]));
        parts[count++] = factor_cross_part(&a->factors[n], &b->factors[n], crosses[n]);
    }
    TRY(team_sum(a->layout.team, count, parts));
    TRY(matrix_create(owner, wide, a->size.terms, b->size.terms, products));
    if (a->weights && b->weights) cp_products(a, b, &with, *products);
    for (int64_t r = 0; (a->cores || b->cores) && r < a->size.terms; r++)
        for (int64_t s = 0; s < b->size.terms; s++) {
            double complex product = 0;
            TRY(pair_product(a, r, b, s, &with, &product));
            matrix_set(*products, r, s, product);
        }
    return team_share_matrix(a->layout.team, *products);
}

tenfold_status model_term_products(pool *owner, const model *a, const model *b, matrix *products) {
    return term_products(owner, a, b, (pairing){0}, products);
}

static tenfold_status term_cosines(pool *owner, const model *a, const model *b, unsigned skipped, matrix *cosines) {
    pairing with = {.skipped = skipped, .unit = true};
    SCOPED_POOL(scratch);
    matrix aa;
    matrix ab;
    matrix bb;
    TRY(term_products(&scratch, a, a, with, &aa));
    TRY(term_products(&scratch, a, b, with, &ab));
    TRY(term_products(&scratch, b, b, with, &bb));
    TRY(matrix_create(owner, TENFOLD_FLOAT64, ab.rows, ab.columns, cosines));
    for (int64_t r = 0; r < ab.rows; r++)
        for (int64_t s = 0; s < ab.columns; s++) {
            double norms = sqrt(cabs(matrix_get(aa, r, r))) * sqrt(cabs(matrix_get(bb, s, s)));
            matrix_set(*cosines, r, s, norms > 0 ? fmin(1, cabs(matrix_get(ab, r, s)) / norms) : 0);
        }
    return TENFOLD_OK;
}

static tenfold_status match(const model *a, const model *b, unsigned skipped, double *score, int64_t *permutation) {
    SCOPED_POOL(scratch);
    matrix cosines;
    if (!permutation) TRY(POOL_NEW(&scratch, a->size.terms, &permutation));
    TRY(term_cosines(&scratch, a, b, skipped, &cosines));
    TRY(best_assignment(cosines, permutation));
    *score = 0;
    for (int64_t r = 0; r < cosines.rows; r++)
        if (permutation[r] >= 0) *score += creal(matrix_get(cosines, r, permutation[r]));
    *score /= (double)min64(cosines.rows, cosines.columns);
    TRY(team_share(a->layout.team, cosines.rows * (int64_t)sizeof *permutation, permutation));
    return team_share(a->layout.team, sizeof *score, score);
}

tenfold_status model_match(const model *a, const model *b, double *score, int64_t *permutation) {
    return match(a, b, 0, score, permutation);
}

/* The cores take over all that a skipped mode's factor does to the terms, by making its columns orthonormal. */
tenfold_status model_match_apart(const model *a, const model *b, const selection *of_b, unsigned skipped, double *score,
                                 int64_t *permutation) {
    SCOPED_POOL(scratch);
    tenfold_dtype type = dtype_of(dtype_is_complex(a->type) || dtype_is_complex(b->type), false);
    model alike[2];
    if (kind_of(&a->size)->stacks_modes) return match(a, b, 0, score, permutation);
    for (int i = 0; i < 2; i++) {
        model own;
        TRY(model_clone(&scratch, i == 0 ? a : b, &own));
        if (skipped && own.cores) TRY(model_size_check(&own.size, own.layout.order, own.layout.shape));
        TRY(skipped && own.cores ? model_normalise(&own, (form_limits){0}) : model_unit_columns(&own));
        TRY(model_move(&scratch, &own, i == 0 ? NULL : of_b, type, &a->layout, &alike[i]));
    }
    return match(&alike[0], &alike[1], skipped, score, permutation);
}
