/* Within the spans of two factors A and B, any mixture of the slices is A D Bᵀ with a diagonal D. The generalised
 * eigenvectors of two mixtures are therefore the dual bases of A and B, and contracting X with a dual vector leaves a
 * single component. */
#include "solve/cp/algebraic.h"

#include <math.h>

#include "linalg/pencil.h"
#include "solve/cp/als.h"
#include "solve/cp/start.h"
#include "tensor/spectrum.h"

typedef struct slicing {
    run *run;
    int rows, columns, mixed; /* the two modes of a slice, and the third */
    factor thin[3];           /* a basis of R columns in the first two, and a vector of weights in the third */
    int64_t ranks[3];         /* their widths */
} slicing;

enum { GROUPS = 3, MIXTURE_PAIRS = 6 };

/* Neighbouring modes, so that the tensor of the groups is the same memory. */
typedef struct grouping {
    int first_mode[GROUPS + 1];
    int64_t shape[GROUPS];
} grouping;

static int long_groups(const grouping *groups, int64_t rank) {
    return (groups->shape[0] >= rank) + (groups->shape[1] >= rank) + (groups->shape[2] >= rank);
}

static int64_t shortest_group(const grouping *groups) {
    return min64(groups->shape[0], min64(groups->shape[1], groups->shape[2]));
}

/* The most even one of those with two long groups, if there are any. A matrix has a group of no modes. */
static grouping group_modes(int order, const int64_t *shape, int64_t rank) {
    grouping best = {0};
    for (int a = 1; a < order; a++)
        for (int b = a + 1; b <= order; b++) {
            grouping next = {
                {0, a, b, order},
                {size_product(a, shape), size_product(b - a, shape + a), size_product(order - b, shape + b)}};
            if (long_groups(&next, rank) >= 2 && shortest_group(&next) > shortest_group(&best)) best = next;
        }
    return best;
}

/* Only a matrix may have a single slice. */
bool cp_algebraic_applies(int order, const int64_t *shape, int64_t rank) {
    grouping groups = group_modes(order, shape, rank);
    int modes = 0;
    for (int n = 0; n < order; n++) modes += shape[n] > 1;
    return shortest_group(&groups) > (modes > 2);
}

static tenfold_status create_slicing(pool *owner, run *r, int64_t rank, int mixed, slicing *result) {
    slabs x = data_slabs(r->problem.data);
    *result = (slicing){r, (mixed + 1) % 3, (mixed + 2) % 3, .mixed = mixed};
    for (int n = 0; n < 3; n++) {
        result->ranks[n] = n == mixed ? 1 : rank;
        TRY(factor_create(owner, &x.layout->modes[n], x.type, result->ranks[n], &result->thin[n]));
        if (n != mixed) TRY(tensor_leading_vectors(x, n, &result->thin[n], NULL));
    }
    return TENFOLD_OK;
}

/* A random mixture of the slices, in the two bases. */
static tenfold_status mix(pool *owner, const slicing *slices, random_key key, matrix *mixture) {
    const factor *basis = &slices->thin[slices->rows];
    factor half;
    factor_randomise(&slices->thin[slices->mixed], key);
    TRY(factor_clone(owner, basis, &half));
    data_use_factors(slices->run->problem.data, slices->thin, 1, slices->ranks);
    TRY(data_contract(slices->run->problem.data, slices->rows, &half));
    return matrix_product(owner, basis->local, ADJOINT, half.local, PLAIN, mixture);
}

/* Puts the dual bases in the place of the two factors. */
static tenfold_status find_duals(const slicing *slices, random_key key, const model *m) {
    const double qz_work = 100; /* for each cube of the pencil's side */
    SCOPED_POOL(scratch);
    matrix first;
    matrix second;
    pencil_spectrum found;
    TRY(mix(&scratch, slices, random_branch(key, 0), &first));
    TRY(mix(&scratch, slices, random_branch(key, 1), &second));
    TRY(work_announce(m->layout.team,
                      work_of_pass(m->type, (double)(first.rows * first.rows), qz_work * (double)first.rows)));
    TRY(pencil_eigen(&scratch, first, second, &found));
    matrix_conjugate(found.right); /* as the contractions will conjugate it again */
    matrix_multiply(1, slices->thin[slices->rows].local, PLAIN, found.left, PLAIN, 0, m->factors[slices->rows].local);
    matrix_multiply(1, slices->thin[slices->columns].local, PLAIN, found.right, PLAIN, 0,
                    m->factors[slices->columns].local);
    return TENFOLD_OK;
}

/* A step of the power method for each column, which is all that a tensor of rank one needs. */
static tenfold_status read_off(cp_system *s, int mode) {
    const factor *a = &s->model->factors[mode];
    TRY(data_contract(s->data, mode, &s->mttkrp[mode]));
    matrix_copy(a->local, s->mttkrp[mode].local);
    TRY(factor_normalise(a, s->model->weights));
    return cp_system_refresh(s, mode);
}

/* Completes a model from its duals, ending with a sweep of ALS. `misfit` is ‖X − model‖² − ‖X‖². */
static tenfold_status complete(const slicing *slices, const model *m, double *misfit) {
    SCOPED_POOL(scratch);
    cp_system *s = NULL;
    TRY(cp_system_create(&scratch, slices->run->problem.data, m, &s));
    TRY(read_off(s, slices->mixed));
    TRY(read_off(s, slices->columns));
    for (int k = 0; k <= 3; k++) TRY(cp_als_update(s, (slices->rows + k) % 3));
    overlap sums = cp_system_overlap(s, slices->rows);
    *misfit = sums.squares - 2 * sums.inner;
    return TENFOLD_OK;
}

/* Any two of the long modes may have dependent columns, so the pairs of mixtures take turns among them. */
static tenfold_status start_at_order_three(run *r, int64_t start, const model *m) {
    const double rounding = 1e-12;
    SCOPED_POOL(scratch);
    int64_t rank = m->size.terms;
    int count = 0;
    slicing slicings[3];
    model trial;
    double least = INFINITY;
    TRY(cp_start_random(r, start, m));
    TRY(model_clone(&scratch, m, &trial));
    for (int mixed = 2; mixed >= 0; mixed--)
        if (m->layout.shape[(mixed + 1) % 3] >= rank && m->layout.shape[(mixed + 2) % 3] >= rank)
            TRY(create_slicing(&scratch, r, rank, mixed, &slicings[count++]));
    for (int pair = 0; count > 0 && pair < MIXTURE_PAIRS; pair++) {
        double misfit = 0;
        TRY(find_duals(&slicings[pair % count], random_branch(run_key(r, "mixtures", start), pair), &trial));
        TRY(complete(&slicings[pair % count], &trial, &misfit));
        /* Exact fits tie but for rounding, which must not make the choice depend on the grid. */
        if (!(misfit < least - rounding * r->problem.data->norm * r->problem.data->norm)) continue;
        least = misfit;
        model_copy(m, &trial);
    }
    return TENFOLD_OK;
}

static tensor reshaped(team *solo, int order, const int64_t *shape, tenfold_dtype type, const void *data) {
    box whole = box_whole(order, shape);
    return (tensor){layout_solo(solo, order, shape), block_over(type, C_ORDER, &whole, data)};
}

/* A group's column is a tensor of rank one, whose singular vectors are its modes' columns. */
static tenfold_status split_group(const model *grouped, const grouping *groups, int g, const model *m) {
    SCOPED_POOL(scratch);
    int first = groups->first_mode[g];
    int order = groups->first_mode[g + 1] - first;
    matrix columns;
    if (order == 1) matrix_copy(m->factors[first].local, grouped->factors[g].local);
    TRY(matrix_convert(&scratch, grouped->factors[g].local, TRANSPOSED, m->type, &columns));
    for (int64_t r = 0; order > 1 && r < columns.rows; r++) {
        tensor column = reshaped(m->layout.team, order, m->layout.shape + first, m->type, matrix_at(columns, r, 0));
        for (int n = 0; n < order; n++) {
            factor vector;
            TRY(factor_create(&scratch, &column.layout.modes[n], m->type, 1, &vector));
            TRY(tensor_leading_vectors(tensor_slabs(&column), n, &vector, NULL));
            matrix_copy(matrix_columns(m->factors[first + n].local, r, 1), vector.local);
        }
    }
    return TENFOLD_OK;
}

/* A matrix has one slice, and its singular vectors are its best model. */
tenfold_status cp_start_algebraic(run *small, int64_t start, const model *m) {
    SCOPED_POOL(scratch);
    grouping groups = group_modes(m->layout.order, m->layout.shape, m->size.terms);
    tensor core;
    dataset *data = NULL;
    run *inner = NULL;
    model grouped;
    cp_system *s = NULL;
    if (shortest_group(&groups) <= 1) return cp_start_svd(small, start, m);
    TRY(data_hold(&scratch, small->problem.data, &core));
    core = reshaped(small->team, 3, groups.shape, m->type, core.local.data);
    TRY(dataset_of_tensor(&scratch, &core, &data));
    TRY(run_create(&scratch, least_squares(data), small->plan, small->rules, &inner));
    TRY(model_create(&scratch, &m->size, m->type, &data->layout, &grouped));
    TRY(start_at_order_three(inner, start, &grouped));
    for (int g = 0; g < 3; g++) TRY(split_group(&grouped, &groups, g, m));
    TRY(cp_system_create(&scratch, small->problem.data, m, &s));
    return cp_als_update(s, 0);
}
