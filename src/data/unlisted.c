#include "data/unlisted.h"

#include <math.h>

#include "dist/memory.h"
#include "linalg/entry_sort.h"
#include "model/listed.h"
#include "model/observed/grams.h"

static tenfold_status sum_rows(pool *owner, factor *a) {
    matrix all = a->local;
    TRY(matrix_create(owner, all.type, 1, all.columns, &a->local));
    double *sums = a->local.data;
    for (int64_t i = 0; i < all.rows; i++) {
        const double *row = matrix_at(all, i, 0);
#pragma omp simd
        for (int64_t r = 0; r < all.columns; r++) sums[r] += row[r];
    }
    return TENFOLD_OK;
}

/* The squares are not linear, and come from the factors' Gram matrices. */
static tenfold_status add_linear_fits(const row_request *asked, const row_sums *linear, const row_sums *sums) {
    SCOPED_POOL(scratch);
    matrix fits = linear->fits.local;
    double *squares = NULL;
    TRY(POOL_NEW(&scratch, fits.rows, &squares));
    TRY(model_add_inner(asked->model, asked->model, asked->mode, squares, &(double){0}));
    matrix_copy(matrix_columns(fits, FIT_SQUARES, 1), matrix_over(fits.type, fits.rows, 1, squares));
    matrix_axpby(1, fits, 1, sums->fits.local);
    return TENFOLD_OK;
}

/* Under plain least squares, a CP model's zeros have the Gram matrix V of the other factors as their curvature. */
static tenfold_status add_squares(const row_request *asked, const row_sums *sums) {
    SCOPED_POOL(scratch);
    const model *m = asked->model;
    matrix a = m->factors[asked->mode].local;
    matrix weights = matrix_over(a.type, 1, a.columns, m->weights);
    matrix gram;
    matrix other;
    matrix slopes;
    TRY(matrix_product(&scratch, weights, TRANSPOSED, weights, PLAIN, &gram));
    for (int n = 0; n < m->layout.order; n++) {
        if (n == asked->mode) continue;
        TRY(matrix_product(&scratch, m->factors[n].local, TRANSPOSED, m->factors[n].local, PLAIN, &other));
        matrix_hadamard(gram, other);
    }
    TRY(matrix_product(&scratch, a, PLAIN, gram, PLAIN, &slopes));
    if (asked->derives) matrix_axpby(1, slopes, 1, sums->slopes.local);
    for (int64_t i = 0; i < a.rows; i++) {
        double squares = creal(matrix_inner(matrix_rows(a, i, 1), matrix_rows(slopes, i, 1)));
        double *pairs = matrix_at(sums->curvatures.local, i, 0);
        for (int k = 0; asked->measures && k < FIT_COLUMNS; k++)
            *(double *)matrix_at(sums->fits.local, i, k) += squares;
        for (int64_t s = 0; asked->form == CURVATURE_PAIRS && s < a.columns; s++)
            for (int64_t r = 0; r <= s; r++) pairs[pair_index(r, s)] += creal(matrix_get(gram, r, s));
    }
    return TENFOLD_OK;
}

tenfold_status zeros_add_all(const row_request *asked, const weighting *weights, const row_sums *sums) {
    SCOPED_POOL(scratch);
    bool is_linear = loss_kind_of(asked->loss)->is_linear_at_zero;
    unsigned summed = is_linear ? (weights ? weights->repeated_modes : ~0U) & ~(1U << asked->mode) : 0;
    model collapsed = *asked->model;
    row_request request = *asked;
    row_sums own = *sums;
    block zeros = {TENFOLD_FLOAT64, C_ORDER, .box = layout_box(&collapsed.layout)};
    block their_weights;
    if (box_size(&zeros.box) == 0) return TENFOLD_OK;
    if (asked->loss.id == LOSS_SQUARES && !weights && collapsed.weights) return add_squares(asked, sums);
    for (int n = 0; n < zeros.box.order; n++) {
        if (!(summed & 1U << n)) continue;
        TRY(sum_rows(&scratch, &collapsed.factors[n]));
        zeros.box.extent[n] = 1;
    }
    request.model = &collapsed;
    if (is_linear) request.form = NO_CURVATURE;
    if (is_linear) TRY(factor_create(&scratch, &sums->fits.rows, zeros.type, sums->fits.local.columns, &own.fits));
    if (weights) TRY(weights_over(&scratch, weights, &zeros, &their_weights));
    TRY(row_sums_add_block(&request, &zeros, NULL, weights ? &their_weights : NULL, &own));
    return is_linear && asked->measures ? add_linear_fits(asked, &own, sums) : TENFOLD_OK;
}

/* A place's chance is the product of one for each index. Each slice of the longest mode gets its due number of draws.
 */
typedef struct proposal {
    const layout *whole;
    int stratified;
    double *cumulative[MAX_ORDER]; /* the chances of the indices before each, and then 1 */
    double count;
} proposal;

static tenfold_status create_proposal(pool *owner, const sparse_tensor *x, proposal *p) {
    for (int n = 0; n < p->whole->order; n++) {
        int64_t length = p->whole->shape[n];
        double *counts = NULL;
        TRY(sparse_count_by_slice(owner, x, n, &counts));
        TRY(POOL_NEW(owner, length + 1, &p->cumulative[n]));
        for (int64_t i = 0; i < length; i++)
            p->cumulative[n][i + 1] = p->cumulative[n][i] + (counts[i] / x->listed + 1 / (double)length) / 2;
        if (length > p->whole->shape[p->stratified]) p->stratified = n;
    }
    return TENFOLD_OK;
}

static double chance_of(const proposal *p, int mode, int64_t index) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it supposes a tensor with no modes
    return p->cumulative[mode][index + 1] - p->cumulative[mode][index];
}

static int64_t draws_in(const proposal *p, int64_t slice) {
    return (int64_t)ceil(p->count * chance_of(p, p->stratified, slice));
}

/* Gives the other modes their indices, and returns the chance of those. */
static double draw_place(const proposal *p, random_key key, int64_t draw, int64_t *index) {
    double chance = 1;
    for (int n = 0; n < p->whole->order; n++) {
        if (n == p->stratified) continue;
        index[n] = random_choice(key, draw * MAX_ORDER + n, p->whole->shape[n], p->cumulative[n]);
        chance *= chance_of(p, n, index[n]);
    }
    return chance;
}

/* An open table of the listed places' digests, each plus 1. */
typedef struct place_set {
    int64_t *slots, size;
} place_set;

static int64_t *slot_of(place_set set, int order, const int64_t *index, int64_t *mark) {
    *mark = place_digest(order, index) + 1;
    int64_t slot = (int64_t)(scramble_bits((uint64_t)*mark) % (uint64_t)set.size);
    while (set.slots[slot] != 0 && set.slots[slot] != *mark) slot = (slot + 1) % set.size;
    return &set.slots[slot];
}

static tenfold_status create_set(pool *owner, const entry_list *own, place_set *result) {
    result->size = 2 * own->count + 1;
    TRY(POOL_NEW(owner, result->size, &result->slots));
    for (int64_t i = 0; i < own->count; i++) {
        int64_t index[MAX_ORDER];
        int64_t mark = 0;
        entries_index(own, i, index);
        int64_t *slot = slot_of(*result, own->box.order, index, &mark);
        *slot = mark;
    }
    return TENFOLD_OK;
}

/* Appends this process's draws, with the number of places that each stands for. With no list it only counts. */
static int64_t draw_own(const proposal *p, const box *own, place_set listed, random_key key, entry_list *list) {
    int64_t count = 0;
    int64_t index[MAX_ORDER] = {0};
    for (int64_t i = own->start[p->stratified]; i < own->start[p->stratified] + own->extent[p->stratified]; i++) {
        random_key of_slice = random_branch(key, i);
        index[p->stratified] = i;
        for (int64_t draw = 0, draws = draws_in(p, i); draw < draws; draw++) {
            double chance = draw_place(p, of_slice, draw, index);
            if (!box_has(own, index) || *slot_of(listed, own->order, index, &(int64_t){0})) continue;
            if (list) entries_append(list, index, 1 / (chance * (double)draws));
            count++;
        }
    }
    return count;
}

tenfold_status zeros_draw(pool *owner, const sparse_tensor *x, const weighting *weights, double count, random_key key,
                          zero_sample *result) {
    enum { BYTES_BESIDE = 16 }; /* for the weight, and for sorting */
    SCOPED_POOL(scratch);
    const box *own = &x->local.box;
    proposal p = {&x->layout, .count = count};
    place_set listed;
    entry_store *drawn = NULL;
    double *given = NULL;
    TRY(create_proposal(&scratch, x, &p));
    TRY(create_set(&scratch, &x->local, &listed));
    int64_t room = draw_own(&p, own, listed, key, NULL);
    TRY(team_check_memory(x->layout.team, (double)(room * (listed_bytes(own->order, TENFOLD_FLOAT64) + BYTES_BESIDE)),
                          "a sample of the zeros that are not listed"));
    TRY(entry_store_create(owner, TENFOLD_FLOAT64, own, room, &drawn));
    draw_own(&p, own, listed, key, &drawn->list);
    TRY(entries_sort(&drawn->list, every_mode(own->order), x->layout.team->cpu.threads));
    TRY(entries_find_reach(owner, &drawn->list));
    result->weights = drawn->list.values;
    if (weights) TRY(weights_of_list(&scratch, weights, &drawn->list, &given));
    for (int64_t i = 0; given && i < room; i++) result->weights[i] *= given[i];
    return entries_with_zeros(owner, &drawn->list, &result->places);
}
