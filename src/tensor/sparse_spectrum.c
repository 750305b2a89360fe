/* The leading singular vectors of a sparse tensor's unfolding S. Its columns are the tensor's fibres, of which only
 * those with entries count. A copy of the entries is dealt out by fibres, which makes each process's part of S a sparse
 * matrix, and S Sᴴ q two of its products. */
#include <math.h>

#include "dist/deliver.h"
#include "dist/eigen.h"
#include "dist/memory.h"
#include "linalg/entry_products.h"
#include "linalg/entry_sort.h"
#include "tensor/krylov.h"
#include "tensor/sparse.h"
#include "tensor/spectrum.h"

enum { FIBRES_AT_A_TIME = 1 << 12 }; /* whose products with a block of vectors stay in the cache */

typedef struct fibres {
    team *team;
    entry_list by_column; /* of order 2: the mode's index, and the fibre's number within its batch */
    int64_t batches;
    int64_t *starts; /* of each batch's entries, and then their count */
    double listed;
    double *diagonal; /* this process's term of that of S Sᴴ, if it is to be left out; or NULL */
} fibres;

static tenfold_status deal_by_fibres(pool *owner, const sparse_tensor *x, int mode, entry_store **result) {
    SCOPED_POOL(scratch);
    team *crew = x->layout.team;
    const entry_list *own = &x->local;
    box whole = box_whole(x->layout.order, x->layout.shape);
    uint32_t *owners = NULL;
    TRY(team_check_memory(crew, (double)(own->count * (listed_bytes(whole.order, own->type) + 8)),
                          "finding a sparse tensor's singular vectors"));
    TRY(entry_store_create(owner, own->type, &whole, own->count, result));
    TRY(POOL_NEW(&scratch, own->count, &owners));
    for (int64_t i = 0; i < own->count; i++) {
        int64_t index[MAX_ORDER];
        entries_index(own, i, index);
        entries_append(&(*result)->list, index, entries_value(own, i));
        index[mode] = 0;
        owners[i] = (uint32_t)((place_digest(whole.order, index) >> 20) % crew->all.size);
    }
    TRY(deliver_entries(crew, *result, owners, &scratch));
    return entries_sort(&(*result)->list, every_mode(whole.order) & ~(1U << mode), crew->cpu.threads);
}

static tenfold_status gather_fibres(pool *owner, const sparse_tensor *x, int mode, fibres *result) {
    entry_store *copy = NULL;
    int32_t *numbers = NULL;
    TRY(deal_by_fibres(owner, x, mode, &copy));
    const entry_list *all = &copy->list;
    unsigned others = every_mode(all->box.order) & ~(1U << mode);
    box sides = {2, .extent = {x->layout.shape[mode], FIBRES_AT_A_TIME}};
    TRY(POOL_NEW(owner, all->count, &numbers));
    *result = (fibres){x->layout.team,
                       {all->type, sides, all->count, {all->index[mode], numbers}, .values = all->values},
                       .listed = x->listed};
    TRY(POOL_NEW(owner, all->count / FIBRES_AT_A_TIME + 2, &result->starts));
    for (int64_t i = 0, count = 0; i < all->count; i++) {
        bool is_new = i == 0 || !entries_agree(all, others, i - 1, i);
        if (is_new && count++ % FIBRES_AT_A_TIME == 0) result->starts[result->batches++] = i;
        numbers[i] = (int32_t)((count - 1) % FIBRES_AT_A_TIME);
    }
    result->starts[result->batches] = all->count;
    return TENFOLD_OK;
}

/* Of entries that are each known with the chance p, a square counts p times and a product of two p² times. So the
 * diagonal would drown the rest (Cai, Li, Poor and Chen, "Nonconvex low-rank tensor completion from noisy data", 2019).
 */
static tenfold_status leave_out_diagonal(pool *owner, fibres *s) {
    const entry_list *all = &s->by_column;
    TRY(POOL_NEW(owner, all->box.extent[0], &s->diagonal));
    for (int64_t i = 0; i < all->count; i++) s->diagonal[all->index[0][i]] += pow(cabs(entries_value(all, i)), 2);
    return TENFOLD_OK;
}

/* Each contraction conjugates its factor, so the first gives conj(Sᴴ q), and the second S Sᴴ q. */
static tenfold_status apply_gram(const void *context, matrix q, matrix result) {
    SCOPED_POOL(scratch);
    const fibres *s = context;
    term_factors with = {{q}, q.columns, NULL};
    TRY(work_announce(s->team, work_of_pass(q.type, 8 * s->listed, (double)q.columns)));
    TRY(matrix_create(&scratch, q.type, FIBRES_AT_A_TIME, q.columns, &with.of_mode[1]));
    matrix_zero(result);
    for (int64_t i = 0; i < s->batches; i++) {
        entry_list batch = entries_part(&s->by_column, s->starts[i], s->starts[i + 1] - s->starts[i]);
        matrix_zero(with.of_mode[1]);
        TRY(entries_contract(&s->team->cpu, &batch, &with, 1, with.of_mode[1]));
        TRY(entries_contract(&s->team->cpu, &batch, &with, 0, result));
    }
    for (int64_t i = 0; s->diagonal && i < q.rows; i++)
        matrix_axpby(-s->diagonal[i], matrix_rows(q, i, 1), 1, matrix_rows(result, i, 1));
    return group_sum_to(&s->team->all, 0, result);
}

static tenfold_status solve_by_gram(pool *owner, const gram_operator *gram, int64_t count, double *values,
                                    matrix *vectors) {
    SCOPED_POOL(scratch);
    matrix identity;
    matrix square;
    TRY(matrix_create(&scratch, dtype_wide(gram->type), gram->side, gram->side, &identity));
    TRY(matrix_clone(&scratch, identity, &square));
    matrix_add_to_diagonal(identity, 1);
    TRY(gram->apply(gram->context, identity, square));
    return team_eigen(owner, gram->team, square, count, values, vectors);
}

/* Vectors that have not converged belong to values that all but tie with the next ones, and serve as well. */
tenfold_status sparse_leading_vectors(const sparse_tensor *x, int mode, const factor *vectors) {
    enum { KRYLOV_BLOCKS = 8 }; /* a shorter side than so many blocks costs less as a square matrix */
    enum { STEPS_FOR_A_GUESS = 15 };
    SCOPED_POOL(scratch);
    int64_t count = vectors->local.columns;
    fibres s;
    gram_operator gram = {x->layout.team,
                          x->local.type,
                          x->layout.shape[mode],
                          apply_gram,
                          &s,
                          x->unlisted_are_missing ? STEPS_FOR_A_GUESS : KRYLOV_MOST_STEPS};
    double *values = NULL;
    matrix whole;
    bool converged = false;
    TRY(gather_fibres(&scratch, x, mode, &s));
    if (x->unlisted_are_missing) TRY(leave_out_diagonal(&scratch, &s));
    TRY(POOL_NEW(&scratch, count, &values));
    TRY(gram.side < KRYLOV_BLOCKS * (count + KRYLOV_SPARE_COLUMNS)
            ? solve_by_gram(&scratch, &gram, count, values, &whole)
            : krylov_leading(&scratch, &gram, count, 0, values, &whole, &converged));
    matrix_copy(vectors->local, matrix_rows(whole, split_start(&vectors->rows), vectors->local.rows));
    return factor_fix_phases(vectors);
}
