/* Listed entries, a batch at a time: their rows of the design, the model's values, the loss on whole vectors of them,
 * and then the sums of each entry's row. */
#include "kernels/double/loops.h"

enum { BATCH = PANEL_COLUMNS };

typedef struct batch {
    int64_t count;
    const int32_t *rows, *others[MAX_ORDER]; /* in the list, or in `picked` */
    int32_t picked[MAX_ORDER + 1][BATCH];
    bool has_runs; /* of entries in the same row, which the next three then describe */
    int32_t run_of[BATCH], run_rows[BATCH];
    double goes_on[BATCH];
    double *z;
    double *x, *m, *weights, *deviances, *squares;
    double *zero_x, *zero_m, *zero_deviances, *zero_squares; /* the same for zeros in their places */
} batch;

/* Takes the entries of the job's rows from `next` on, until the batch is full. Returns where it stopped. */
static int64_t pick_entries(const entry_job *job, int64_t next, int64_t end, batch *b) {
    const listed_rows *list = job->context;
    const int32_t *rows = job->own.index;
    uint32_t first_row = (uint32_t)job->first_row;
    uint32_t row_count = (uint32_t)job->end_row - first_row;
    int64_t taken[BATCH] = {0};
    int64_t count = 0;
    for (; next < end && count < BATCH; next++) {
        taken[count] = next;
        count += (uint32_t)rows[next] - first_row < row_count;
    }
    for (int k = 0; k <= job->others; k++) {
        const int32_t *index = k < job->others ? job->other[k].index : rows;
        for (int64_t i = 0; i < count; i++) b->picked[k][i] = index[taken[i]];
        b->others[k] = b->picked[k];
    }
    for (int64_t i = count; i < padded_width(count); i++) {
        b->x[i] = NAN;
        b->picked[job->others][i] = b->picked[job->others][0];
    }
    b->rows = b->picked[job->others];
    for (int64_t i = 0; list->is_single && i < count; i++) b->x[i] = ((const float *)job->values)[taken[i]];
    for (int64_t i = 0; !list->is_single && i < count; i++) b->x[i] = ((const double *)job->values)[taken[i]];
    for (int64_t i = 0; list->weights && i < count; i++) b->weights[i] = list->weights[taken[i]];
    b->count = count;
    return next;
}

/* The same where it has all the rows, and the entries fill their vectors. */
static int64_t view_entries(const entry_job *job, int64_t next, int64_t count, batch *b) {
    const listed_rows *list = job->context;
    b->rows = job->own.index + next;
    for (int k = 0; k < job->others; k++) b->others[k] = job->other[k].index + next;
    for (int64_t i = 0; list->weights && i < count; i += LANES) store(b->weights + i, load(list->weights + next + i));
    for (int64_t i = 0; !list->is_single && i < count; i += LANES)
        store(b->x + i, in_register(load((const double *)job->values + next + i)));
    for (int64_t i = 0; list->is_single && i < count; i++) b->x[i] = ((const float *)job->values)[next + i];
    b->count = count;
    return next + count;
}

static int64_t take_entries(const entry_job *job, int64_t next, int64_t end, batch *b) {
    const listed_rows *list = job->context;
    int64_t count = min64(BATCH, end - next);
    bool has_all = job->end_row - job->first_row == list->row_count && count % WIDEST_VECTOR == 0;
    return has_all ? view_entries(job, next, count, b) : pick_entries(job, next, end, b);
}

/* Rows that are not in the cache are asked for all at once, so that their waits overlap. */
INLINE void fetch_rows(const void *data, int64_t stride, int64_t width, const int32_t *index, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t r = 0; r < width; r += WIDEST_VECTOR)
            __builtin_prefetch((const double *)data + index[i] * stride + r, 0, 2);
}

INLINE void find_values(const double *own, int64_t width, const batch *b) {
    for (int64_t first = 0; first < padded_width(b->count); first += LANES) {
        vector products[LANES];
        UNROLLED for (int k = 0; k < LANES; k++) {
            const double *a = own + b->rows[first + k] * width;
            const double *z = b->z + (first + k) * width;
            products[k] = load(a) * load(z);
            for (int64_t r = LANES; r < width; r += LANES) products[k] += load(a + r) * load(z + r);
        }
        store(b->m + first, sums_of_lanes(products));
    }
}

INLINE void subtract(int64_t count, double *from, const double *part) {
    for (int64_t i = 0; i < count; i += LANES) store(from + i, load(from + i) - load(part + i));
}

static void evaluate(const row_job *job, const loss_batch *batch, double *deviances, double *squares) {
    if (job->fit_at >= 0) job->kind->measure(batch, deviances, squares);
    if (job->slopes_at >= 0) job->kind->derive(batch, job->form == CURVATURE_TIMES_ROW);
}

/* `zero_m` has the model's values. */
static void subtract_linear_zeros(const listed_rows *list, const batch *b) {
    for (int64_t i = 0; i < padded_width(b->count); i += LANES) {
        vector weights = list->weights ? load(b->weights + i) : splat(1);
        vector m = load(b->zero_m + i);
        store(b->m + i, load(b->m + i) - weights);
        if (list->rows.fit_at < 0) continue;
        store(b->deviances + i, load(b->deviances + i) - 2 * weights * m);
        store(b->squares + i, load(b->squares + i) - m * m);
    }
}

/* A curvature that would be negative stays 0, which only shortens the steps. */
static void subtract_zeros(const listed_rows *list, const batch *b) {
    int64_t count = padded_width(b->count);
    memset(b->zero_x, 0, (size_t)count * sizeof *b->zero_x);
    evaluate(&list->rows,
             &(loss_batch){list->rows.loss, count, b->zero_x, b->zero_m, list->weights ? b->weights : NULL},
             b->zero_deviances, b->zero_squares);
    subtract(count, b->deviances, b->zero_deviances);
    subtract(count, b->squares, b->zero_squares);
    subtract(count, b->m, b->zero_m);
    for (int64_t i = 0; i < count; i += LANES) store(b->x + i, larger(load(b->x + i) - load(b->zero_x + i), splat(0)));
}

static void apply_loss(const listed_rows *list, const batch *b) {
    int64_t count = padded_width(b->count);
    if (list->less_zeros) memcpy(b->zero_m, b->m, (size_t)count * sizeof *b->m);
    evaluate(&list->rows, &(loss_batch){list->rows.loss, count, b->x, b->m, list->weights ? b->weights : NULL},
             b->deviances, b->squares);
    if (list->less_zeros) (list->rows.kind->is_linear_at_zero ? subtract_linear_zeros : subtract_zeros)(list, b);
}

INLINE void add_multiple(double *sums, double factor, const double *z, int64_t width) {
    for (int64_t r = 0; r < width; r += LANES) store(sums + r, load(sums + r) + factor * load(z + r));
}

INLINE void add_pairs(double *sums, double curvature, const double *z, int64_t width, int64_t rank) {
    for (int64_t first = 0; first < width; first += WIDEST_VECTOR) {
        UNROLLED for (int k = 0; k < WIDEST_VECTOR; k++) {
            if (first + k >= rank) return;
            add_multiple(sums, curvature * z[first + k], z, first + WIDEST_VECTOR);
            sums += first + WIDEST_VECTOR;
        }
    }
}

/* Entries that follow each other often share a row, and would each wait for the sum that the one before has stored. So
 * a run of them is summed first, with no branch to mispredict. */
INLINE void add_multiples(picked_rows to, int64_t at, const double *factors, int64_t width, const batch *b) {
    const double *z = b->z;
    for (int64_t i = 0, count = b->count; !b->has_runs && i < count; i++)
        add_multiple((double *)to.data + at + b->rows[i] * to.stride, factors[i], z + i * width, width);
    for (int64_t r = 0; b->has_runs && r < width; r += LANES) {
        vector runs[BATCH];
        vector sum = {0};
        for (int64_t i = 0, count = b->count; i < count; i++)
            runs[b->run_of[i]] = sum = b->goes_on[i] * sum + factors[i] * load(z + i * width + r);
        for (int64_t run = 0, count = b->run_of[b->count - 1] + 1; run < count; run++) {
            double *sums = (double *)to.data + at + b->run_rows[run] * to.stride + r;
            store(sums, load(sums) + runs[run]);
        }
    }
}

static void find_runs(batch *b) {
    int32_t changes = 0;
    for (int64_t i = 1; i < b->count; i++) changes += b->rows[i] != b->rows[i - 1];
    b->has_runs = 2 * changes < b->count;
    for (int32_t i = 0, run = -1; b->has_runs && i < b->count; i++) {
        bool goes_on = i > 0 && b->rows[i] == b->rows[i - 1];
        b->goes_on[i] = goes_on;
        b->run_of[i] = run += !goes_on;
        b->run_rows[run] = b->rows[i];
    }
}

INLINE double sum_of(int64_t count, const double *x) {
    vector sums = {0};
    for (int64_t i = 0; i < count; i += LANES) sums += pick_lanes(lane_numbers() + i < count, load(x + i), splat(0));
    return sum_of_lanes(sums);
}

INLINE void add_to_rows(const row_job *job, picked_rows to, int64_t width, const batch *b) {
    const row_job copy = *job; /* which no store can be taken to change */
    const double *curvatures = b->x;
    const double *z = b->z;
    int64_t count = b->count;
    if (copy.slopes_at >= 0) add_multiples(to, copy.slopes_at, b->m, width, b);
    if (copy.form == CURVATURE_TIMES_ROW) add_multiples(to, copy.curvatures_at, curvatures, width, b);
    for (int64_t i = 0; copy.form == CURVATURE_PAIRS && i < count; i++)
        add_pairs((double *)to.data + copy.curvatures_at + b->rows[i] * to.stride, curvatures[i], z + i * width, width,
                  copy.design.width);
    for (int64_t i = 0, step = copy.fits_by_row ? 1 : count; copy.fit_at >= 0 && i < count; i += step) {
        double *sums = (double *)to.data + b->rows[i] * to.stride + copy.fit_at;
        sums[0] += step == 1 ? b->deviances[i] : sum_of(count, b->deviances);
        sums[1] += step == 1 ? b->squares[i] : sum_of(count, b->squares);
    }
}

INLINE void add_batch(const entry_job *job, int64_t width, const batch *b) {
    const listed_rows *list = job->context;
    if (job->ahead) {
        fetch_rows(list->rows.own, width, width, b->rows, b->count);
        fetch_rows((double *)job->own.data + list->rows.slopes_at, job->own.stride, width, b->rows, b->count);
    }
    TUNED(design_rows)(&list->rows.design, b->others, b->count, b->z, b->z + BATCH * width);
    memset(b->z + b->count * width, 0, (size_t)((padded_width(b->count) - b->count) * width) * sizeof *b->z);
    find_values(list->rows.own, width, b);
    apply_loss(list, b);
    add_to_rows(&list->rows, job->own, width, b);
}

void TUNED(add_entries)(const entry_job *job, int64_t first, int64_t end) {
    int64_t width = padded_width(((const listed_rows *)job->context)->rows.design.width);
    batch b;
    double **arrays[] = {&b.x,      &b.m,      &b.weights,        &b.deviances,    &b.squares,
                         &b.zero_x, &b.zero_m, &b.zero_deviances, &b.zero_squares, &b.z};
    for (int i = 0; i < COUNT_OF(arrays); i++) *arrays[i] = (double *)job->workspace + i * BATCH;
    while (first < end) {
        first = take_entries(job, first, end, &b);
        find_runs(&b);
        if (width == WIDEST_VECTOR)
            add_batch(job, WIDEST_VECTOR, &b);
        else if (width == 2 * WIDEST_VECTOR)
            add_batch(job, 2 * WIDEST_VECTOR, &b);
        else
            add_batch(job, width, &b);
    }
}
