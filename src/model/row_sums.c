#include "model/row_sums.h"

#include "model/listed.h"
#include "model/observed/grams.h"
#include "model/unfolded_cores.h"

static int64_t width_of(const row_request *asked) {
    const model *m = asked->model;
    term_factors all = {.terms = m->size.terms, .ranks = m->size.ranks};
    return asked->is_of_cores ? contracted_columns(&all, m->layout.order, asked->mode)
                              : m->factors[asked->mode].local.columns;
}

static int64_t curvature_columns(int64_t width, curvature_form form) {
    return form == CURVATURE_PAIRS ? pair_index(0, width) : form == CURVATURE_TIMES_ROW ? width : 0;
}

/* The same in the kernel for lists, which pads the pairs. */
static int64_t listed_curvature_columns(int64_t width, curvature_form form) {
    return form == CURVATURE_PAIRS ? listed_pair_start(width) : curvature_columns(width, form);
}

tenfold_status row_sums_create(pool *owner, const row_request *asked, row_sums *result) {
    const split *rows = &asked->model->factors[asked->mode].rows;
    int64_t width = asked->derives ? width_of(asked) : 0;
    TRY(factor_create(owner, rows, TENFOLD_FLOAT64, asked->measures ? FIT_COLUMNS : 0, &result->fits));
    TRY(factor_create(owner, rows, TENFOLD_FLOAT64, width, &result->slopes));
    return factor_create(owner, rows, TENFOLD_FLOAT64, curvature_columns(width, asked->form), &result->curvatures);
}

static tenfold_status pad_rows(pool *owner, matrix a, matrix *result) {
    *result = a;
    if (a.stride == a.columns && a.columns == padded_width(a.columns)) return TENFOLD_OK;
    TRY(matrix_create(owner, a.type, a.rows, padded_width(a.columns), result));
    matrix_copy(matrix_columns(*result, 0, a.columns), a);
    return TENFOLD_OK;
}

static tenfold_status design_terms(pool *owner, const row_request *asked, matrix *own, design *result) {
    const model *m = asked->model;
    int64_t *ranks = NULL;
    matrix cores;
    TRY(model_unfold_cores(owner, m, asked->mode, &cores));
    TRY(POOL_NEW(owner, m->size.terms * result->others, &ranks));
    for (int64_t i = 0, k = 0; i < m->size.terms * m->layout.order; i++)
        if (i % m->layout.order != asked->mode) ranks[k++] = m->size.ranks[i];
    result->terms = m->size.terms;
    result->products = cores.columns;
    result->ranks = ranks;
    if (asked->is_of_cores) return matrix_product(owner, *own, PLAIN, cores, PLAIN, own);
    TRY(matrix_convert(owner, cores, TRANSPOSED, cores.type, &cores));
    TRY(pad_rows(owner, cores, &cores));
    result->cores = cores.data;
    return TENFOLD_OK;
}

/* For indices that count from the start of a box. A row of sums has the fit, the slopes and the curvatures. */
static tenfold_status pose_job(pool *owner, const row_request *asked, const box *place, row_job *job) {
    model view = model_over_box(asked->model, place);
    matrix own = view.factors[asked->mode].local;
    matrix scales = {0};
    int64_t fit_columns = asked->measures ? WIDEST_VECTOR : 0;
    *job = (row_job){asked->loss,
                     kernel_row_loops(view.layout.team->cpu.kernel)->losses[asked->loss.id],
                     {.width = width_of(asked)},
                     .form = asked->form,
                     .slopes_at = asked->derives ? fit_columns : -1,
                     .curvatures_at = fit_columns + (asked->derives ? padded_width(width_of(asked)) : 0),
                     .fit_at = asked->measures ? 0 : -1,
                     .fits_by_row = asked->fits_by_row};
    for (int n = 0; n < place->order; n++) {
        matrix rows = view.factors[n].local;
        if (n == asked->mode) continue;
        if (view.weights) TRY(pad_rows(owner, rows, &rows));
        job->design.other[job->design.others++] = (picked_rows){NULL, rows.data, rows.columns, rows.stride};
    }
    TRY(view.weights ? pad_rows(owner, matrix_over(own.type, 1, own.columns, view.weights), &scales)
                     : design_terms(owner, asked, &own, &job->design));
    TRY(pad_rows(owner, own, &own));
    job->design.scales = scales.data;
    job->own = own.data;
    return TENFOLD_OK;
}

int64_t row_sums_workspace(int64_t width, curvature_form form) {
    return WIDEST_VECTOR + padded_width(width) + padded_width(listed_curvature_columns(width, form));
}

static void add_numbers(int64_t count, const double *from, double *to) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) to[i] += from[i];
}

/* Adds the kernel's rows, which are those from `first` on, to the result. */
static void collect(const row_job *job, matrix found, bool is_listed, int64_t first, const row_sums *sums) {
    int64_t start = first - split_start(&sums->fits.rows);
    int64_t width = sums->slopes.local.columns;
    bool is_padded = is_listed && job->form == CURVATURE_PAIRS;
#pragma omp parallel for num_threads(factor_threads(&sums->slopes))
    for (int64_t i = 0; i < found.rows; i++) {
        const double *row = matrix_at(found, i, 0);
        double *curvatures = matrix_at(sums->curvatures.local, start + i, 0);
        add_numbers(sums->fits.local.columns, row, matrix_at(sums->fits.local, start + i, 0));
        add_numbers(width, row + max64(0, job->slopes_at), matrix_at(sums->slopes.local, start + i, 0));
        if (!is_padded) add_numbers(curvature_columns(width, job->form), row + job->curvatures_at, curvatures);
        for (int64_t s = 0; is_padded && s < width; s++)
            add_numbers(s + 1, row + job->curvatures_at + listed_pair_start(s), curvatures + pair_index(0, s));
    }
}

static tenfold_status add_list(const row_request *asked, const entry_list *x, listed_rows list, const row_sums *sums) {
    SCOPED_POOL(scratch);
    const engine *cpu = &asked->model->layout.team->cpu;
    model view = model_over_box(asked->model, &x->box);
    term_factors factors = term_factors_of(view.factors, x->box.order, 0, NULL);
    matrix found;
    TRY(pose_job(&scratch, asked, &x->box, &list.rows));
    int64_t curvatures = listed_curvature_columns(list.rows.design.width, asked->form);
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, list.row_count, list.rows.curvatures_at + padded_width(curvatures),
                      &found));
    custom_loop loop = {kernel_row_loops(cpu->kernel)->add_entries, &list, rows_workspace(&list.rows)};
    TRY(entries_add_by(cpu, x, loop, factors.of_mode, asked->mode, found));
    collect(&list.rows, found, true, x->box.start[asked->mode], sums);
    return TENFOLD_OK;
}

/* Where the loss is linear at zero, what an entry adds to the slope is −m × its curvature. So one sum serves for both.
 */
tenfold_status row_sums_add_list(const row_request *asked, const entry_list *x, const double *weights, bool less_zeros,
                                 const row_sums *sums) {
    listed_rows list = {.row_count = x->box.extent[asked->mode], dtype_is_single(x->type), weights, less_zeros};
    row_request slopes_alone = *asked;
    if (asked->form != CURVATURE_TIMES_ROW || !less_zeros || !loss_kind_of(asked->loss)->is_linear_at_zero)
        return add_list(asked, x, list, sums);
    slopes_alone.form = NO_CURVATURE;
    TRY(add_list(&slopes_alone, x, list, sums));
    matrix_axpby(-1, sums->slopes.local, 0, sums->curvatures.local);
    return TENFOLD_OK;
}

/* The columns of a block's unfolding, in the order of memory. */
typedef struct columns {
    const row_request *asked;
    const block *x, *weights;
    int64_t count;
    int others;
    int modes[MAX_ORDER];     /* from the fastest */
    uint64_t keys[MAX_ORDER]; /* of each, for the draws */
} columns;

/* What a panel's pointers lead to. */
typedef struct panel_arrays {
    int32_t index[MAX_ORDER][PANEL_COLUMNS];
    int64_t x_offsets[PANEL_COLUMNS], weight_offsets[PANEL_COLUMNS];
    double draws[PANEL_COLUMNS];
} panel_arrays;

/* Columns that differ in the fastest mode alone, from `index` on. Their draws depend on no grid. */
static void list_run(const columns *all, const int64_t *index, int64_t first, int64_t count, panel_arrays *to) {
    uint64_t number = 0;
    int64_t x_offset = 0;
    int64_t weight_offset = 0;
    for (int k = 0; k < all->others; k++) {
        int n = all->modes[k];
        int32_t *indices = to->index[n - (n > all->asked->mode)] + first;
#pragma omp simd
        for (int32_t j = 0; j < (int32_t)count; j++) indices[j] = (int32_t)index[k] + (k == 0 ? j : 0);
        x_offset += index[k] * all->x->stride[n];
        weight_offset += all->weights ? index[k] * all->weights->stride[n] : 0;
        number += (uint64_t)(all->x->box.start[n] + index[k]) * all->keys[k];
    }
    int64_t x_step = all->x->stride[*all->modes];
    int64_t weight_step = all->weights ? all->weights->stride[*all->modes] : 0;
    for (int64_t j = 0; j < count; j++) to->x_offsets[first + j] = x_offset + j * x_step;
    for (int64_t j = 0; all->weights && j < count; j++) to->weight_offsets[first + j] = weight_offset + j * weight_step;
    for (int64_t j = 0; all->asked->sampled_columns > 0 && j < count; j++, number += *all->keys)
        to->draws[first + j] = (double)(int64_t)(scramble_bits(number) >> 11U) * 0x1p-53;
}

static void list_columns(const columns *all, int64_t first, int64_t count, panel_arrays *to) {
    const int64_t *extent = all->x->box.extent;
    int64_t index[MAX_ORDER] = {0};
    for (int k = 0; k < all->others; first /= extent[all->modes[k++]]) index[k] = first % extent[all->modes[k]];
    for (int64_t j = 0, run = 0; j < count; j += run, *index = 0) {
        run = min64(count - j, extent[*all->modes] - *index);
        list_run(all, index, j, run, to);
        for (int k = 1; k < all->others && ++index[k] == extent[all->modes[k]]; k++) index[k] = 0;
    }
}

/* Half the sample is uniform, so that each column has a chance. The other half finds components that lie in few. */
static panel panel_over(const columns *all, const mask_word *mask, const panel_arrays *arrays, matrix sums) {
    const row_request *asked = all->asked;
    const layout *whole = &asked->model->layout;
    const block *weights = all->weights;
    panel part = {.end_row = sums.rows,
                  .x = {all->x->data, dtype_is_single(all->x->type), all->x->stride[asked->mode], arrays->x_offsets},
                  .mask = mask,
                  .draws = asked->sampled_columns > 0 ? arrays->draws : NULL,
                  .least_chance = asked->sampled_columns / 2 * (double)whole->shape[asked->mode] / layout_places(whole),
                  .leverage_chance = asked->sampled_columns / 2 / (double)asked->model->size.terms,
                  .sums = sums.data,
                  .sums_stride = sums.stride};
    if (weights)
        part.weights = (unfolded){weights->data, dtype_is_single(weights->type), weights->stride[asked->mode],
                                  arrays->weight_offsets};
    for (int k = 0; k < all->others; k++) part.index[k] = arrays->index[k];
    return part;
}

/* Threads share the columns, each with its own copy of the sums. Where those would leave the cache, they share the
 * rows. */
static tenfold_status add_panels(const columns *all, const row_job *job, const mask_word *mask, matrix found) {
    enum { ENTRIES_FOR_A_THREAD = 1 << 13, CACHED_NUMBERS = 1 << 17 };
    SCOPED_POOL(scratch);
    const engine *cpu = &all->asked->model->layout.team->cpu;
    int threads = (int)max64(1, min64(cpu->threads, found.rows * all->count / ENTRIES_FOR_A_THREAD));
    int64_t panels = ceil_div(all->count, PANEL_COLUMNS);
    bool shares_rows = found.rows * found.columns > CACHED_NUMBERS || panels < threads;
    double *workspaces = NULL;
    matrix more;
    TRY(pool_allocate(&scratch, threads * rows_workspace(job), sizeof *workspaces, &workspaces));
    TRY(matrix_create(&scratch, found.type, shares_rows ? 0 : (threads - 1) * found.rows, found.columns, &more));
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        panel_arrays arrays;
        bool has_copy = !shares_rows && thread > 0;
        panel part = panel_over(all, mask, &arrays, has_copy ? matrix_part(more, threads - 1, thread - 1) : found);
        int64_t first = shares_rows ? 0 : even_split(panels, threads, thread) * PANEL_COLUMNS;
        int64_t end =
            shares_rows ? all->count : min64(all->count, even_split(panels, threads, thread + 1) * PANEL_COLUMNS);
        if (shares_rows) part.first_row = even_split(found.rows, threads, thread);
        if (shares_rows) part.end_row = even_split(found.rows, threads, thread + 1);
        for (; first < end; first += PANEL_COLUMNS) {
            part.columns = min64(PANEL_COLUMNS, end - first);
            list_columns(all, first, part.columns, &arrays);
            kernel_row_loops(cpu->kernel)->add_panel(job, &part, workspaces + thread * rows_workspace(job));
        }
    }
    for (int64_t first = 0; first < more.rows; first += found.rows)
        matrix_axpby(1, matrix_rows(more, first, found.rows), 1, found);
    return TENFOLD_OK;
}

tenfold_status row_sums_add_block(const row_request *asked, const block *x, const mask_word *mask, const block *weights,
                                  const row_sums *sums) {
    SCOPED_POOL(scratch);
    int order = x->box.order;
    int64_t rows = x->box.extent[asked->mode];
    row_job job;
    matrix found;
    if (box_size(&x->box) == 0) return TENFOLD_OK;
    columns all = {asked, x, weights, .count = box_size(&x->box) / rows};
    for (int axis = order - 1; axis >= 0; axis--)
        if (axis_mode(x->storage, order, axis) != asked->mode)
            all.modes[all.others++] = axis_mode(x->storage, order, axis);
    for (int k = 0; k < all.others; k++) all.keys[k] = scramble_bits((uint64_t)all.modes[k] + 1);
    TRY(pose_job(&scratch, asked, &x->box, &job));
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, rows,
                      job.curvatures_at + padded_width(curvature_columns(job.design.width, asked->form)), &found));
    TRY(add_panels(&all, &job, mask, found));
    collect(&job, found, false, x->box.start[asked->mode], sums);
    return TENFOLD_OK;
}
