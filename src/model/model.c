#include "model/model.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "dist/exchange.h"
#include "kernels/elements.h"

static int64_t core_count(const model *m) {
    return !kind_of(&m->size)->has_cores ? 0 : m->size.terms;
}

static tenfold_status create_cores(pool *owner, model *m, tenfold_dtype large_type, memory_order large_storage) {
    int order = m->layout.order;
    int64_t *ranks = NULL;
    TRY(POOL_NEW(owner, m->size.terms * order, &ranks));
    m->size.ranks = memcpy(ranks, m->size.ranks, (size_t)(m->size.terms * order) * sizeof *ranks);
    TRY(POOL_NEW(owner, m->size.terms, &m->cores));
    if (has_large_core(&m->size, order)) {
        TRY(POOL_NEW(owner, 1, &m->core_layout));
        *m->core_layout = m->layout;
        for (int n = 0; n < order; n++) {
            m->core_layout->shape[n] = m->core_layout->modes[n].length = ranks[n];
            m->core_layout->modes[n].bounds = NULL;
        }
    }
    for (int64_t term = 0; term < m->size.terms; term++) {
        box place = m->core_layout ? layout_box(m->core_layout) : box_whole(order, ranks + term * order);
        TRY(block_create(owner, m->core_layout ? large_type : dtype_wide(m->type),
                         m->core_layout ? large_storage : C_ORDER, &place, &m->cores[term]));
        matrix_zero(block_as_row(&m->cores[term]));
    }
    return TENFOLD_OK;
}

static tenfold_status create_model(pool *owner, const model_size *size, tenfold_dtype type, const layout *on,
                                   const block *large_core_like, model *result) {
    model m = {.size = *size, .type = type, .layout = *on};
    for (int n = 0; n < on->order; n++)
        TRY(factor_create(owner, &on->modes[n], type, columns_before(size, on->order, size->terms, n), &m.factors[n]));
    if (!kind_of(size)->has_cores) {
        TRY(POOL_NEW(owner, size->terms, &m.weights));
        for (int64_t r = 0; r < size->terms; r++) m.weights[r] = 1;
    } else {
        TRY(create_cores(owner, &m, large_core_like ? large_core_like->type : type,
                         large_core_like ? large_core_like->storage : C_ORDER));
    }
    *result = m;
    return TENFOLD_OK;
}

tenfold_status model_create(pool *owner, const model_size *size, tenfold_dtype type, const layout *on, model *result) {
    return create_model(owner, size, type, on, NULL, result);
}

tenfold_status model_clone(pool *owner, const model *m, model *result) {
    model copy;
    TRY(create_model(owner, &m->size, m->type, &m->layout, m->cores, &copy));
    model_copy(&copy, m);
    *result = copy;
    return TENFOLD_OK;
}

static void copy_weights(const model *to, const model *from) {
    if (to->weights) memcpy(to->weights, from->weights, (size_t)to->size.terms * sizeof *to->weights);
}

void model_copy_cores(const model *to, const model *from) {
    copy_weights(to, from);
    for (int64_t term = 0; term < core_count(to); term++) block_copy(&to->cores[term], &from->cores[term]);
}

void model_copy(const model *to, const model *from) {
    for (int n = 0; n < to->layout.order; n++) factor_assign(&to->factors[n], &from->factors[n]);
    model_copy_cores(to, from);
}

tenfold_status model_size_of_selection(pool *owner, const model_size *size, const selection *s, model_size *result) {
    int64_t *ranks = NULL;
    *result = *size;
    if (!size->ranks) return TENFOLD_OK;
    TRY(POOL_NEW(owner, size->terms * s->order, &ranks));
    result->ranks = ranks;
    for (int64_t term = 0; term < size->terms; term++)
        for (int n = 0; n < s->order; n++) *ranks++ = term_rank_of(size, s->order, term, s->picks[n].mode);
    if (kind_of(size)->has_vector_mode && s->picks[2].mode != 2) result->kind = TENFOLD_BTD;
    return TENFOLD_OK;
}

tenfold_status model_move(pool *owner, const model *m, const selection *s, tenfold_dtype type, const layout *to,
                          model *result) {
    SCOPED_POOL(scratch);
    selection taken = s ? *s : selection_of_all(m->layout.order, m->layout.shape);
    model_size size;
    model moved;
    TRY(model_size_of_selection(&scratch, &m->size, &taken, &size));
    TRY(model_create(owner, &size, type, to, &moved));
    copy_weights(&moved, m);
    for (int n = 0; n < to->order; n++)
        TRY(factor_select(&moved.factors[n], &m->factors[taken.picks[n].mode], &taken.picks[n]));
    for (int64_t term = 0; term < core_count(m); term++) {
        block wanted = block_in_old_modes(&moved.cores[term], &taken);
        TRY(exchange(&model_core(m, term).layout.team->all, &m->cores[term], &wanted));
    }
    *result = moved;
    return TENFOLD_OK;
}

model model_of_slab(const model *m, const slab *part) {
    model view = *m;
    view.layout = part->x.layout;
    for (int n = 0; n < m->layout.order; n++) view.factors[n] = slab_rows(part, n, &m->factors[n]);
    return view;
}

factor model_term_factor(const model *m, int64_t term, int mode) {
    int order = m->layout.order;
    return factor_columns(&m->factors[mode], columns_before(&m->size, order, term, mode),
                          term_rank_of(&m->size, order, term, mode));
}

tensor model_core(const model *m, int64_t term) {
    const block *core = &m->cores[term];
    return (tensor){m->core_layout ? *m->core_layout : layout_solo(m->layout.team, core->box.order, core->box.extent),
                    *core};
}

/* CP's weights, or one core, as a row. */
static matrix amplitudes(const model *m, int64_t index) {
    return m->weights ? matrix_over(TENFOLD_FLOAT64, 1, m->size.terms, m->weights) : block_as_row(&m->cores[index]);
}

/* Copies all of a model's numbers to `packed` or back, and gives their bytes. With no `packed` it only counts. */
static int64_t pack(const model *m, char *packed, bool unpacks) {
    int order = m->layout.order;
    int64_t bytes = 0;
    for (int64_t i = 0; i < order + max64(1, core_count(m)); i++) {
        matrix part = i < order ? m->factors[i].local : amplitudes(m, i - order);
        if (packed) {
            matrix place = matrix_over(part.type, part.rows, part.columns, packed + bytes);
            matrix_copy(unpacks ? part : place, unpacks ? place : part);
        }
        bytes += part.rows * part.columns * dtype_bytes(part.type);
    }
    return bytes;
}

tenfold_status model_broadcast(team *crew, int from, const model *m) {
    SCOPED_POOL(scratch);
    int64_t bytes = pack(m, NULL, false);
    char *packed = NULL;
    if (crew->all.size == 1) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, bytes, &packed));
    pack(m, packed, false);
    TRY(group_broadcast(&crew->all, from, bytes, packed));
    pack(m, packed, true);
    return TENFOLD_OK;
}

void model_scale(const model *m, double by) {
    for (int64_t i = 0; i < max64(1, core_count(m)); i++) matrix_scale(amplitudes(m, i), by);
}

void model_shift(const model *m, int exponent) {
    for (int64_t i = 0; exponent != 0 && i < max64(1, core_count(m)); i++) {
        matrix row = amplitudes(m, i);
        elements(row.type)->shift(row.columns, row.data, exponent);
    }
}

double model_parameters(const model *m) {
    int order = m->layout.order;
    double count = m->weights ? (double)m->size.terms : 0;
    for (int n = 0; n < order; n++) count += (double)m->layout.shape[n] * (double)m->factors[n].local.columns;
    for (int64_t term = 0; term < core_count(m); term++)
        count += (double)size_product(order, m->size.ranks + term * order);
    return count;
}

static bool has_flaw(matrix dense) {
    magnitudes found = elements(dense.type)->inspect(dense.rows * dense.columns, dense.data);
    return found.missing > 0 || isinf(found.largest);
}

tenfold_status model_is_finite(const model *m, bool *finite) {
    bool flawed = false;
    for (int n = 0; n < m->layout.order; n++) flawed |= has_flaw(m->factors[n].local);
    for (int64_t i = 0; i < max64(1, core_count(m)); i++) flawed |= has_flaw(amplitudes(m, i));
    TRY(team_any(m->layout.team, &flawed));
    *finite = !flawed;
    return TENFOLD_OK;
}
