/* Each left eigenvector of a mixture of slices is orthogonal to all terms but one. So multiplying the tensor by the
 * vectors of one term leaves that term alone, and its singular vectors are its other factors. */
#include "solve/btd/algebraic.h"

#include "linalg/assignment.h"
#include "linalg/factorise.h"
#include "linalg/pencil.h"
#include "model/normal_form.h"
#include "solve/btd/commutant.h"
#include "solve/btd/grouping.h"
#include "tensor/product.h"
#include "tensor/spectrum.h"

static const double faintest = 1e-7; /* the singular values that a Gram matrix still shows */

/* Whitening both sides in turn leads towards bases in which the terms are orthogonal and equally strong. */
static tenfold_status balance(pool *owner, splitter *s, bool gently) {
    enum { ROUNDS = 3 };
    const engine *cpu = &s->x->layout.team->cpu;
    double floor = gently ? 0.5 : faintest;
    for (int round = 0; round < (gently ? 1 : ROUNDS); round++) {
        matrix whitener;
        TRY(slices_whiten(owner, cpu, &s->balanced, ROW_AXIS, floor, &whitener));
        TRY(slices_whiten(owner, cpu, &s->balanced, COLUMN_AXIS, floor, NULL));
        if (round > 0) TRY(matrix_product(owner, whitener, PLAIN, s->balancing, PLAIN, &whitener));
        s->balancing = whitener;
    }
    return TENFOLD_OK;
}

tenfold_status splitter_create(pool *owner, const tensor *x, const model_size *size, mode_pair modes, bool gently,
                               random_key key, splitter *result) {
    enum { SPARE_MEMBERS = 24 };
    const double faintest_slice = 1e-2;
    SCOPED_POOL(scratch);
    const engine *cpu = &x->layout.team->cpu;
    splitter *s = result;
    slices by_rows;
    slices by_columns;
    *s = (splitter){.x = x, .modes = modes};
    TRY(slices_of(owner, x, modes.rows, modes.columns, random_branch(key, 0), &s->balanced));
    TRY(balance(owner, s, gently));
    if (modes.is_pencil)
        return slices_whiten(owner, cpu, &s->balanced, SLICE_AXIS, gently ? 0.5 : faintest_slice, NULL);
    TRY(block_convert(&scratch, &s->balanced, s->balanced.type, C_ORDER, &by_rows));
    TRY(slices_whiten(owner, cpu, &by_rows, ROW_AXIS, faintest, &s->whitener));
    TRY(block_convert(&scratch, &s->balanced, s->balanced.type, C_ORDER, &by_columns));
    TRY(slices_whiten(owner, cpu, &by_columns, COLUMN_AXIS, faintest, NULL));
    /* A generic member of a part of a large space serves as well as one of the whole. */
    int64_t count = min64(min64(modes.freedom, 2 * size->terms + SPARE_MEMBERS), s->whitener.rows * s->whitener.rows);
    return find_commutant(owner, x->layout.team, &by_rows, &by_columns, count, random_branch(key, 1), &s->commutant);
}

/* Two mixtures of the slices, or one of the commutant beside the identity. */
static tenfold_status draw_pencil(pool *owner, const splitter *s, random_key key, matrix *a, matrix *b) {
    int64_t side = s->balancing.rows;
    slices two;
    matrix weights;
    matrix mixture;
    if (s->modes.is_pencil) {
        TRY(slices_mix(owner, &s->x->layout.team->cpu, &s->balanced, 2, key, &two));
        *a = matrix_columns(slices_wide(&two), 0, side);
        *b = matrix_columns(slices_wide(&two), side, side);
        return TENFOLD_OK;
    }
    TRY(matrix_create(owner, s->commutant.type, 1, s->commutant.rows, &weights));
    matrix_randomise(weights, key, 0);
    TRY(matrix_product(owner, weights, PLAIN, s->commutant, PLAIN, &mixture));
    TRY(matrix_product(owner, matrix_over(mixture.type, side, side, mixture.data), PLAIN, s->whitener, PLAIN, a));
    TRY(matrix_create(owner, mixture.type, side, side, b));
    matrix_add_to_diagonal(*b, 1);
    return TENFOLD_OK;
}

/* The sieve, with its rows in groups of the sizes of the model's terms. */
static tenfold_status find_sieve(pool *owner, const splitter *s, random_key key, const model *m, matrix *sieve) {
    SCOPED_POOL(scratch);
    const engine *cpu = &s->x->layout.team->cpu;
    int64_t side = s->balancing.rows;
    int64_t *sizes = NULL;
    int64_t *group_of_row = NULL;
    matrix a;
    matrix b;
    pencil_spectrum eigen;
    slices sifted;
    TRY(draw_pencil(&scratch, s, key, &a, &b));
    TRY(pencil_eigen(&scratch, a, b, &eigen));
    TRY(block_multiply(&scratch, cpu, &s->balanced, ROW_AXIS, eigen.left, ADJOINT, 0, &sifted));
    TRY(POOL_NEW(&scratch, m->size.terms, &sizes));
    TRY(POOL_NEW(&scratch, side, &group_of_row));
    for (int64_t r = 0; r < m->size.terms; r++) sizes[r] = m->cores[r].box.extent[s->modes.rows];
    unsigned shared = SHARED_COLUMNS | (s->modes.freedom > m->size.terms ? SHARED_SLICES : 0);
    TRY(group_rows(cpu, &sifted, s->modes.is_pencil ? SHARED_SLICES : shared, m->size.terms, sizes,
                   random_branch(key, 0), group_of_row));

    TRY(matrix_create(owner, a.type, side, side, sieve));
    for (int64_t r = 0, first = 0; r < m->size.terms; first += sizes[r++]) {
        matrix members;
        matrix triangle;
        TRY(matrix_create(&scratch, a.type, side, sizes[r], &members));
        for (int64_t i = 0, taken = 0; i < side; i++)
            if (group_of_row[i] == r)
                matrix_copy(matrix_columns(members, taken++, 1), matrix_columns(eigen.left, i, 1));
        TRY(matrix_qr(&scratch, members, &members, &triangle));
        matrix_multiply(1, members, ADJOINT, s->balancing, PLAIN, 0, matrix_rows(*sieve, first, sizes[r]));
    }
    return TENFOLD_OK;
}

/* What a group of the sieve's rows leaves of the tensor. */
typedef struct piece {
    tensor values;
    factor vectors[MAX_ORDER]; /* in the sieve's mode, the columns that undo it */
    double *strengths[MAX_ORDER];
} piece;

static tenfold_status find_piece(pool *owner, const splitter *s, const model *m, matrix rows, matrix columns,
                                 piece *result) {
    const tensor *x = s->x;
    int mode = s->modes.rows;
    result->values.layout = layout_with_length(&x->layout, mode, rows.rows);
    TRY(block_multiply(owner, &x->layout.team->cpu, &x->local, mode, rows, PLAIN, 0, &result->values.local));
    result->vectors[mode].local = columns;
    for (int n = 0; n < x->layout.order; n++) {
        int64_t widest = 0;
        if (n == mode) continue;
        for (int64_t r = 0; r < m->size.terms; r++) widest = max64(widest, m->cores[r].box.extent[n]);
        TRY(factor_create(owner, &x->layout.modes[n], m->type, widest, &result->vectors[n]));
        TRY(POOL_NEW(owner, widest, &result->strengths[n]));
        TRY(tensor_leading_vectors(tensor_slabs(&result->values), n, &result->vectors[n], result->strengths[n]));
    }
    return TENFOLD_OK;
}

/* The shares of the piece that a core of this shape holds, summed over the other modes; far less if it does not fit the
 * sieve's mode. */
static double aptness(const piece *p, int mode, const box *core) {
    const double unfit = -1e9;
    double squares = matrix_squares(block_as_row(&p->values.local));
    double held = 0;
    if (core->extent[mode] != p->values.layout.shape[mode]) return unfit;
    for (int n = 0; n < core->order; n++)
        for (int64_t l = 0; n != mode && l < core->extent[n]; l++) held += p->strengths[n][l] * p->strengths[n][l];
    return squares > 0 ? held / squares : 0;
}

static tenfold_status become_term(const piece *p, int mode, const model *m, int64_t term) {
    SCOPED_POOL(scratch);
    block core = p->values.local;
    for (int n = 0; n < m->layout.order; n++) {
        matrix columns = model_term_factor(m, term, n).local;
        matrix_copy(columns, matrix_columns(p->vectors[n].local, 0, columns.columns));
        if (n != mode) TRY(block_multiply(&scratch, &m->layout.team->cpu, &core, n, columns, ADJOINT, 0, &core));
    }
    block_copy(&m->cores[term], &core);
    return TENFOLD_OK;
}

tenfold_status splitter_try(const splitter *s, random_key key, const model *m) {
    SCOPED_POOL(scratch);
    int mode = s->modes.rows;
    int64_t terms = m->size.terms;
    int64_t *term_of_piece = NULL;
    piece *pieces = NULL;
    matrix sieve;
    matrix inverse;
    matrix gains;
    TRY(find_sieve(&scratch, s, key, m, &sieve));
    TRY(matrix_pseudo_inverse(&scratch, sieve, &inverse));
    TRY(POOL_NEW(&scratch, terms, &pieces));
    TRY(POOL_NEW(&scratch, terms, &term_of_piece));
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, terms, terms, &gains));
    for (int64_t g = 0, first = 0; g < terms; g++) {
        int64_t count = m->cores[g].box.extent[mode];
        TRY(find_piece(&scratch, s, m, matrix_rows(sieve, first, count), matrix_columns(inverse, first, count),
                       &pieces[g]));
        for (int64_t r = 0; r < terms; r++) matrix_set(gains, g, r, aptness(&pieces[g], mode, &m->cores[r].box));
        first += count;
    }
    TRY(best_assignment(gains, term_of_piece));
    for (int64_t g = 0; g < terms; g++) TRY(become_term(&pieces[g], mode, m, term_of_piece[g]));
    return model_normalise(m, (form_limits){0});
}
