#include "model/listed.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "linalg/twofold.h"
#include "tensor/sparse.h"

enum { MOST_FOR_ONE_THREAD = 1024 }; /* rows or entries, in the sums with twice the digits */

model model_over_box(const model *m, const box *place) {
    model view = *m;
    for (int n = 0; n < place->order; n++) {
        const factor *a = &m->factors[n];
        view.factors[n].local = matrix_rows(a->local, place->start[n] - split_start(&a->rows), place->extent[n]);
    }
    return view;
}

static term_factors own_factors(const model *m) {
    return term_factors_of(m->factors, m->layout.order, m->size.terms, m->size.ranks);
}

static const engine *engine_of(const model *m) {
    return &m->layout.team->cpu;
}

/* The weights or cores as the entries of one core for all the factors' columns. */
static tenfold_status model_core_entries(pool *owner, const model *m, entry_list *result) {
    int order = m->layout.order;
    box columns = {.order = order};
    int64_t count = m->weights ? m->size.terms : 0;
    int64_t first[MAX_ORDER] = {0};
    entry_store *store = NULL;
    for (int n = 0; n < order; n++) columns.extent[n] = m->factors[n].local.columns;
    for (int64_t term = 0; m->cores && term < m->size.terms; term++) count += box_size(&m->cores[term].box);
    TRY(entry_store_create(owner, dtype_wide(m->type), &columns, count, &store));
    for (int64_t term = 0; term < m->size.terms; term++) {
        block core = m->cores ? m->cores[term] : (block){0};
        if (m->weights) entries_append(&store->list, first, m->weights[term]);
        for (int n = 0; n < order; first[n] += term_rank_of(&m->size, order, term, n), n++)
            core.box.start[n] = first[n];
        if (m->cores) entries_append_block(&store->list, &core, false);
    }
    *result = store->list;
    return TENFOLD_OK;
}

/* The block's contraction is Aₙ times that of the core with the small matrices `crossed`. */
static tenfold_status contract_core(const model *m, double scale, const term_factors *crossed, int mode,
                                    matrix result) {
    SCOPED_POOL(scratch);
    matrix a = m->factors[mode].local;
    entry_list core;
    matrix small;
    TRY(model_core_entries(&scratch, m, &core));
    TRY(matrix_create(&scratch, a.type, a.columns, result.columns, &small));
    TRY(entries_contract(engine_of(m), &core, crossed, mode, small));
    matrix_multiply(scale, a, PLAIN, small, PLAIN, 1, result);
    return TENFOLD_OK;
}

tenfold_status model_contract(const model *m, double scale, const term_factors *with, int mode, matrix result) {
    SCOPED_POOL(scratch);
    term_factors crossed = *with;
    for (int n = 0; n < m->layout.order; n++)
        if (n != mode)
            TRY(matrix_product(&scratch, m->factors[n].local, ADJOINT, with->of_mode[n], PLAIN, &crossed.of_mode[n]));
    return contract_core(m, scale, &crossed, mode, result);
}

/* The model with only one mode expanded, unfolded in that mode. */
static tenfold_status expand_mode(pool *owner, const model *m, double scale, int mode, matrix *result) {
    SCOPED_POOL(scratch);
    term_factors identities = own_factors(m);
    matrix a = m->factors[mode].local;
    for (int n = 0; n < m->layout.order; n++) {
        int64_t columns = m->factors[n].local.columns;
        TRY(matrix_create(&scratch, a.type, columns, columns, &identities.of_mode[n]));
        matrix_add_to_diagonal(identities.of_mode[n], 1);
    }
    TRY(matrix_create(owner, a.type, a.rows, contracted_columns(&identities, m->layout.order, mode), result));
    return contract_core(m, scale, &identities, mode, *result);
}

/* The mode in which that is smallest. */
static int cheapest_mode(const model *m) {
    term_factors own = own_factors(m);
    int cheapest = 0;
    int64_t least = INT64_MAX;
    for (int n = 0; n < m->layout.order; n++) {
        int64_t numbers = size_times(own.of_mode[n].rows, contracted_columns(&own, m->layout.order, n));
        if (numbers < least) cheapest = n;
        least = min64(least, numbers);
    }
    return cheapest;
}

tenfold_status model_add_values(const model *m, double scale, const entry_list *list) {
    SCOPED_POOL(scratch);
    term_factors own = own_factors(m);
    int mode = cheapest_mode(m);
    matrix unfolding;
    TRY(expand_mode(&scratch, m, scale, mode, &unfolding));
    return entries_expand(engine_of(m), list, &own, mode, unfolding);
}

tenfold_status model_add_inner(const model *a, const model *b, int mode, double *by_slice, double *sum) {
    SCOPED_POOL(scratch);
    term_factors with = own_factors(a);
    matrix expanded;
    matrix contracted;
    if (!by_slice) mode = cheapest_mode(a);
    TRY(expand_mode(&scratch, a, 1, mode, &expanded));
    TRY(matrix_create(&scratch, expanded.type, expanded.rows, expanded.columns, &contracted));
    TRY(model_contract(b, 1, &with, mode, contracted));
    for (int64_t i = 0; by_slice && i < expanded.rows; i++)
        by_slice[i] += creal(matrix_inner(matrix_rows(expanded, i, 1), matrix_rows(contracted, i, 1)));
    *sum += creal(matrix_inner(expanded, contracted));
    return TENFOLD_OK;
}

static tenfold_status precise_gram(pool *owner, matrix a, int threads, twofold_complex **result) {
    TRY(POOL_NEW(owner, a.columns * a.columns, result));
    twofold_complex *gram = *result;
#pragma omp parallel for num_threads(threads) if (a.rows > MOST_FOR_ONE_THREAD)
    for (int64_t r = 0; r < a.columns; r++)
        for (int64_t i = 0; i < a.rows; i++) {
            twofold_complex left = twofold_of(conj(matrix_get(a, i, r)));
            twofold_complex *sums = gram + r * a.columns;
            for (int64_t s = 0; s < a.columns; s++)
                sums[s] = twofold_sum(sums[s], twofold_product(left, twofold_of(matrix_get(a, i, s))));
        }
    return TENFOLD_OK;
}

static tenfold_status precise_squares(const model *m, const entry_list *core, twofold *result) {
    SCOPED_POOL(scratch);
    int order = m->layout.order;
    twofold_complex *grams[MAX_ORDER];
    for (int n = 0; n < order; n++) TRY(precise_gram(&scratch, m->factors[n].local, engine_of(m)->threads, &grams[n]));
    *result = (twofold){0, 0};
    for (int64_t r = 0; r < core->count; r++)
        for (int64_t s = 0; s < core->count; s++) {
            twofold_complex term =
                twofold_product(twofold_of(conj(entries_value(core, r))), twofold_of(entries_value(core, s)));
            for (int n = 0; n < order; n++)
                term = twofold_product(term, grams[n][core->index[n][r] * core->box.extent[n] + core->index[n][s]]);
            *result = twofold_add(*result, term.real);
        }
    return TENFOLD_OK;
}

static twofold precise_listed_squares(const model *m, const entry_list *core, entry_list x) {
    twofold squares = {0, 0};
    for (int64_t i = 0; i < x.count; i++) {
        twofold_complex value = twofold_of(0);
        for (int64_t r = 0; r < core->count; r++) {
            twofold_complex term = twofold_of(entries_value(core, r));
            for (int n = 0; n < x.box.order; n++)
                term = twofold_product(term,
                                       twofold_of(matrix_get(m->factors[n].local, x.index[n][i], core->index[n][r])));
            value = twofold_sum(value, term);
        }
        squares = twofold_add(squares, twofold_product(twofold_conjugate(value), value).real);
    }
    return squares;
}

/* The model's squares in the places that are not listed, with twice the digits in both sums. */
static tenfold_status precise_outside(const model *m, const entry_list *core, const entry_list *x, double *outside) {
    enum { RUNS = 64 }; /* summed in order, so that the result does not depend on the threads */
    twofold listed[RUNS];
    twofold rest;
    TRY(precise_squares(m, core, &rest));
#pragma omp parallel for num_threads(engine_of(m)->threads) if (x->count > MOST_FOR_ONE_THREAD)
    for (int run = 0; run < RUNS; run++) {
        int64_t first = even_split(x->count, RUNS, run);
        listed[run] =
            precise_listed_squares(m, core, entries_part(x, first, even_split(x->count, RUNS, run + 1) - first));
    }
    for (int run = 0; run < RUNS; run++) rest = twofold_add(rest, twofold_negate(listed[run]));
    *outside = rest.high + rest.low;
    return TENFOLD_OK;
}

/* Σ ‖g a ∘ b ∘ …‖² over the core's entries g, to which the rounding of ‖model‖² is in proportion. */
static tenfold_status sum_term_squares(const model *m, const entry_list *core, double *sum) {
    SCOPED_POOL(scratch);
    matrix grams[MAX_ORDER];
    for (int n = 0; n < m->layout.order; n++)
        TRY(matrix_product(&scratch, m->factors[n].local, ADJOINT, m->factors[n].local, PLAIN, &grams[n]));
    for (int64_t r = 0; r < core->count; r++) {
        double squares = pow(cabs(entries_value(core, r)), 2);
        for (int n = 0; n < m->layout.order; n++)
            squares *= creal(matrix_get(grams[n], core->index[n][r], core->index[n][r]));
        *sum += squares;
    }
    return TENFOLD_OK;
}

/* `inside` receives the model's own squares over the listed entries. */
static tenfold_status compare_entries(const model *m, const entry_list *x, double *inside, double *residual) {
    enum { BATCH = 1 << 16 };
    SCOPED_POOL(scratch);
    term_factors own = own_factors(m);
    int mode = cheapest_mode(m);
    matrix unfolding;
    matrix batch;
    TRY(expand_mode(&scratch, m, -1, mode, &unfolding));
    TRY(matrix_create(&scratch, unfolding.type, 2, min64(BATCH, x->count), &batch));
    for (int64_t first = 0; first < x->count; first += BATCH) {
        entry_list part = entries_part(x, first, min64(BATCH, x->count - first));
        matrix given = matrix_columns(matrix_rows(batch, 1, 1), 0, part.count);
        matrix_copy(given, entry_values(&part));
        part.type = batch.type;
        part.values = batch.data;
        matrix_zero(entry_values(&part));
        TRY(entries_expand(engine_of(m), &part, &own, mode, unfolding));
        *inside += matrix_squares(entry_values(&part));
        matrix_axpby(1, entry_values(&part), 1, given);
        *residual += matrix_squares(given);
    }
    return TENFOLD_OK;
}

tenfold_status model_squares_outside(const model *m, const entry_list *x, double inside, double beside,
                                     double *outside) {
    const double rounding = 8 * DBL_EPSILON;
    const double tolerance = 1e-8;
    SCOPED_POOL(scratch);
    double whole = 0;
    double term_squares = 0;
    entry_list core;
    TRY(model_add_inner(m, m, 0, NULL, &whole));
    TRY(model_core_entries(&scratch, m, &core));
    TRY(sum_term_squares(m, &core, &term_squares));
    *outside = whole - inside;
    if (rounding * fmax(whole, term_squares) > tolerance * (beside + *outside))
        TRY(precise_outside(m, &core, x, outside));
    if (*outside < 0) *outside = 0;
    return TENFOLD_OK;
}

tenfold_status model_compare_listed(const model *m, const entry_list *x, bool unlisted_are_missing, double *squares) {
    double inside = 0;
    double residual = 0;
    double outside = 0;
    TRY(compare_entries(m, x, &inside, &residual));
    if (!unlisted_are_missing) TRY(model_squares_outside(m, x, inside, residual, &outside));
    *squares += residual + outside;
    return TENFOLD_OK;
}

/* `drawn` descends. */
static void offer(drawn_entry *drawn, int64_t count, const drawn_entry *next) {
    int64_t place = count;
    for (; place > 0 && drawn[place - 1].priority < next->priority; place--)
        if (place < count) drawn[place] = drawn[place - 1];
    if (place < count) drawn[place] = *next;
}

/* The largest of weight / an exponential variate are such a sample (Efraimidis and Spirakis, 2006). */
tenfold_status model_draw_misfits(const model *m, const entry_list *x, random_key key, int64_t count,
                                  drawn_entry *drawn) {
    SCOPED_POOL(scratch);
    entry_list errors;
    drawn_entry next = {0};
    drawn_entry *offered = NULL;
    int64_t offers = 0;
    TRY(entries_with_zeros(&scratch, x, &errors));
    matrix_copy(entry_values(&errors), entry_values(x));
    TRY(model_add_values(m, -1, &errors));
    memset(drawn, 0, (size_t)count * sizeof *drawn);
    for (int64_t i = 0; i < x->count; i++) {
        double complex error = entries_value(&errors, i);
        double weight = creal(error) * creal(error) + cimag(error) * cimag(error);
        entries_index(x, i, next.index);
        next.priority = weight / (-log(random_uniform(key, place_digest(x->box.order, next.index))));
        offer(drawn, count, &next);
    }
    TRY(group_gather_lists(&scratch, &m->layout.team->all, sizeof *drawn, count, drawn, &offers, (void *)&offered));
    memset(drawn, 0, (size_t)count * sizeof *drawn);
    for (int64_t i = 0; i < offers; i++) offer(drawn, count, &offered[i]);
    return TENFOLD_OK;
}
