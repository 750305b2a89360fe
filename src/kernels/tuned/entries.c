/* Rows are a few vectors long, so a loop's set-up and remainder would cost more than its arithmetic. Each row is
 * therefore taken in runs whose lengths are constants, and the usual orders have loops of their own. */
#include "kernels/entries.h"

#include "kernels/contract_piece.h"
#include "kernels/tuned/vector.h"

enum {
    RUN = CACHE_LINE / sizeof(wide),
    DOUBLE_LANES = VECTOR_BYTES / sizeof(double),
    WIDE_LANES = DOUBLE_LANES / PARTS
};

typedef double wide_vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(double)), may_alias));

/* Calls `step(arguments, first column, count)` on runs that cover a row. */
#define IN_RUNS(width, step, ...)                                                                                      \
    do {                                                                                                               \
        int64_t column = 0;                                                                                            \
        for (; column + 2 * RUN <= (width); column += 2 * RUN) step(__VA_ARGS__, column, 2 * RUN);                     \
        if (column == (width)) break;                                                                                  \
        UNROLLED for (int run = RUN; run > 0; run /= 2) {                                                              \
            if (!((width)&run)) continue;                                                                              \
            step(__VA_ARGS__, column, run);                                                                            \
            column += run;                                                                                             \
        }                                                                                                              \
    } while (0)

#define BY_ORDER(name, loop)                                                                                           \
    static void name(const entry_job *job, int64_t first, int64_t end) {                                               \
        const entry_job copy = *job; /* which no store can be taken to change */                                       \
        if (copy.others == 2)                                                                                          \
            loop(&copy, 2, first, end);                                                                                \
        else if (copy.others == 3)                                                                                     \
            loop(&copy, 3, first, end);                                                                                \
        else                                                                                                           \
            loop(&copy, copy.others, first, end);                                                                      \
    }

INLINE wide conjugate(wide value) {
#if IS_COMPLEX
    return conj(value);
#else
    return value;
#endif
}

INLINE wide *row_of(const picked_rows *from, int64_t entry) {
    return (wide *)from->data + from->index[entry] * from->stride;
}

INLINE void prefetch_row(const picked_rows *from, int64_t entry) {
    const wide *row = row_of(from, entry);
    for (int64_t k = 0; k < from->width; k += RUN) __builtin_prefetch(row + k);
}

INLINE void prefetch_rows(const entry_job *job, int others, int64_t entry) {
    for (int m = 0; m < others; m++) prefetch_row(&job->other[m], entry);
    prefetch_row(&job->own, entry);
}

INLINE void pick_rows(const entry_job *job, int others, int64_t entry, const wide **rows) {
    for (int m = 0; m < others; m++) rows[m] = row_of(&job->other[m], entry);
    if (job->ahead && entry + job->ahead < job->count) prefetch_rows(job, others, entry + job->ahead);
}

INLINE bool is_passed_over(const entry_job *job, int64_t entry) {
    return (uint32_t)(job->own.index[entry] - job->first_row) >= (uint32_t)(job->end_row - job->first_row);
}

INLINE wide_vector load_wide(const wide *source) {
    return *(const wide_vector *)source;
}

INLINE wide_vector spread(wide value) {
    wide_vector result = creal(value) - (wide_vector){0};
    UNROLLED for (int i = 1; i < IS_COMPLEX * DOUBLE_LANES; i += 2) result[i] = cimag(value);
    return result;
}

INLINE wide_vector conjugate_vector(wide_vector a) {
    if (IS_COMPLEX) a *= spread((wide)CMPLX(1, -1));
    return a;
}

INLINE wide_vector multiply(wide_vector a, wide_vector b) {
    wide_vector reals = b, imaginaries = b, swapped = a;
    if (!IS_COMPLEX) return a * b;
    UNROLLED for (int i = 0; i < DOUBLE_LANES; i++) {
        reals[i] = b[i & ~1];
        imaginaries[i] = b[i | 1];
        swapped[i] = a[i ^ 1];
    }
    return a * reals - conjugate_vector(swapped * imaginaries);
}

/* start ∗ the rows, from one column on: a vector of it, and a single number. */
INLINE wide_vector vector_product(wide_vector start, const wide *const *rows, int others, int64_t column) {
    for (int m = 0; m < others; m++) start = multiply(start, load_wide(rows[m] + column));
    return start;
}

INLINE wide number_product(wide start, const wide *const *rows, int others, int64_t column) {
    for (int m = 0; m < others; m++) start *= rows[m][column];
    return start;
}

/* The three take a run of whole vectors, or one that is shorter than a vector. */
INLINE void add_run(wide *sums, wide value, const wide *const *rows, int others, int64_t column, int count) {
    UNROLLED for (int j = 0; j < count % WIDE_LANES; j++) sums[column + j] +=
        conjugate(number_product(conjugate(value), rows, others, column + j));
    UNROLLED for (int j = 0; j + WIDE_LANES <= count; j += WIDE_LANES) * (wide_vector *)(sums + column + j) +=
        conjugate_vector(vector_product(spread(conjugate(value)), rows, others, column + j));
}

INLINE void store_run(wide *target, wide value, const wide *const *rows, int others, int64_t column, int count) {
    UNROLLED for (int j = 0; j < count % WIDE_LANES; j++) target[column + j] =
        number_product(value, rows, others, column + j);
    UNROLLED for (int j = 0; j + WIDE_LANES <= count; j += WIDE_LANES) * (wide_vector *)(target + column + j) =
        vector_product(spread(value), rows, others, column + j);
}

INLINE void dot_run(wide *sum, const wide *own, const wide *const *rows, int others, int64_t column, int count) {
    wide_vector sums = {0};
    UNROLLED for (int j = 0; j < count % WIDE_LANES; j++) *sum +=
        number_product(own[column + j], rows, others, column + j);
    if (count < WIDE_LANES) return;
    UNROLLED for (int j = 0; j < count; j += WIDE_LANES) sums +=
        vector_product(load_wide(own + column + j), rows, others, column + j);
    UNROLLED for (int i = 0; i < DOUBLE_LANES; i += PARTS) *sum += (wide)CMPLX(sums[i], sums[i + PARTS - 1]);
}

/* `later` has the rows to prefetch, the own one last, or is NULL. */
INLINE void add_run_prefetching(wide *sums, wide value, const wide *const *rows, const wide *const *later, int others,
                                int64_t column, int count) {
    for (int m = 0; later && m <= others; m++) {
        UNROLLED for (int j = 0; j < count; j += RUN) __builtin_prefetch(later[m] + column + j);
    }
    add_run(sums, value, rows, others, column, count);
}

INLINE void add_rows(const entry_job *job, int others, int64_t width, bool prefetches, int64_t first, int64_t end) {
    const wide *rows[MAX_ORDER], *later[MAX_ORDER];
    for (int64_t entry = first; entry < end; entry++) {
        int64_t next = min64(entry + job->ahead, job->count - 1);
        for (int m = 0; m < others; m++) rows[m] = row_of(&job->other[m], entry);
        for (int m = 0; m < others; m++) later[m] = row_of(&job->other[m], next);
        later[others] = row_of(&job->own, next);
        wide *sums = row_of(&job->own, entry);
        wide value = ((const scalar *)job->values)[entry];
        IN_RUNS(width, add_run_prefetching, sums, value, rows, prefetches ? later : NULL, others);
    }
}

/* Where a row is a single run, the branches that find that out would cost a third of the time. */
INLINE void add_entries_of(const entry_job *job, int others, int64_t first, int64_t end) {
    int64_t width = job->own.width;
    if (!job->ahead)
        add_rows(job, others, width, false, first, end);
    else if (width == 2 * RUN)
        add_rows(job, others, 2 * RUN, true, first, end);
    else if (width == RUN)
        add_rows(job, others, RUN, true, first, end);
    else
        add_rows(job, others, width, true, first, end);
}

BY_ORDER(add_entries, add_entries_of)

enum { BATCH = 512 };

/* On a short list of the entries that are not passed over. */
static void add_kept_entries(const entry_job *job, int64_t first, int64_t end) {
    int32_t index[MAX_ORDER][BATCH];
    scalar values[BATCH];
    uint16_t kept[BATCH] = {0};
    entry_job own = *job;
    own.count = 0;
    for (int64_t i = 0; i < end - first; own.count += !is_passed_over(job, first + i++)) kept[own.count] = (uint16_t)i;
    for (int m = 0; m <= job->others; m++) {
        picked_rows *rows = m < job->others ? &own.other[m] : &own.own;
        for (int64_t i = 0; i < own.count; i++) index[m][i] = rows->index[first + kept[i]];
        rows->index = index[m];
    }
    for (int64_t i = 0; i < own.count; i++) values[i] = ((const scalar *)job->values)[first + kept[i]];
    own.values = values;
    add_entries(&own, 0, own.count);
}

static void add_khatri_rao(const entry_job *job, int64_t first, int64_t end) {
    for (int64_t last = first; first < end; first = last) {
        int passed_over = 0;
        last = min64(first + BATCH, end);
#pragma omp simd reduction(| : passed_over)
        for (int64_t entry = first; entry < last; entry++) passed_over |= is_passed_over(job, entry);
        (passed_over ? add_kept_entries : add_entries)(job, first, last);
    }
}

INLINE void dot_khatri_rao_of(const entry_job *job, int others, int64_t first, int64_t end) {
    const wide *rows[MAX_ORDER];
    for (int64_t entry = first; entry < end; entry++) {
        wide sum = 0;
        const wide *own = row_of(&job->own, entry);
        pick_rows(job, others, entry, rows);
        IN_RUNS(job->own.width, dot_run, &sum, own, rows, others);
        ((scalar *)job->values)[entry] += (scalar)sum;
    }
}

/* Cuts a batch into the entries that pick the same rows in so many other modes, and in `also`. Writes where each fibre
 * ends, from `first`, and returns their count. A loop over each fibre would mispredict its end. */
INLINE int find_fibres(const entry_job *job, int others, const picked_rows *also, int64_t first, int64_t end,
                       uint16_t *ends) {
    int32_t differs[BATCH] = {0};
    int count = 0, length = (int)min64(BATCH, end - first);
    for (int m = -1; m < others; m++) {
        const int32_t *index = (m < 0 ? also : &job->other[m])->index + first;
#pragma omp simd
        for (int i = 1; i < length; i++) differs[i] |= index[i] != index[i - 1];
    }
    for (int i = 1; i < length; count += differs[i++]) ends[count] = (uint16_t)i;
    ends[count] = (uint16_t)length;
    return count + 1;
}

/* A fibre's sum stays in registers, and meets the rows that its entries share only once. */
INLINE void gather_run(const entry_job *job, int shared, const wide *const *rows, int64_t first, int64_t end,
                       int64_t column, int count) {
    wide_vector vectors[2 * RUN / WIDE_LANES] = {0};
    wide numbers[WIDE_LANES] = {0};
    wide *sums = row_of(&job->own, first) + column;
    for (int64_t entry = first; entry < end; entry++) {
        const wide *row = row_of(&job->other[shared], entry) + column;
        wide value = conjugate(((const scalar *)job->values)[entry]);
        UNROLLED for (int j = 0; j < count % WIDE_LANES; j++) numbers[j] += value * row[j];
        UNROLLED for (int v = 0; v < count / WIDE_LANES; v++) vectors[v] +=
            multiply(spread(value), load_wide(row + v * WIDE_LANES));
    }
    UNROLLED for (int j = 0; j < count % WIDE_LANES; j++) sums[j] +=
        conjugate(number_product(numbers[j], rows, shared, column + j));
    UNROLLED for (int v = 0; v < count / WIDE_LANES; v++)((wide_vector *)sums)[v] +=
        conjugate_vector(vector_product(vectors[v], rows, shared, column + v * WIDE_LANES));
}

INLINE void scatter_run(const entry_job *job, int shared, const wide *const *rows, int64_t first, int64_t end,
                        int64_t column, int count) {
    wide_vector vectors[2 * RUN / WIDE_LANES] = {0};
    wide numbers[WIDE_LANES] = {0};
    UNROLLED for (int j = 0; j < count % WIDE_LANES; j++) numbers[j] =
        conjugate(number_product(1, rows, shared, column + j));
    UNROLLED for (int v = 0; v < count / WIDE_LANES; v++) vectors[v] =
        conjugate_vector(vector_product(spread(1), rows, shared, column + v * WIDE_LANES));
    for (int64_t entry = first; entry < end; entry++) {
        if (is_passed_over(job, entry)) continue;
        wide *sums = row_of(&job->own, entry) + column;
        wide value = ((const scalar *)job->values)[entry];
        UNROLLED for (int j = 0; j < count % WIDE_LANES; j++) sums[j] += value * numbers[j];
        UNROLLED for (int v = 0; v < count / WIDE_LANES; v++)((wide_vector *)sums)[v] +=
            multiply(spread(value), vectors[v]);
    }
}

INLINE void add_fibres(const entry_job *job, int others, bool gathers, int64_t first, int64_t end) {
    const wide *rows[MAX_ORDER];
    uint16_t ends[BATCH];
    for (int64_t batch = first; batch < end; batch += BATCH) {
        int count = find_fibres(job, others - 1, gathers ? &job->own : &job->other[others - 1], batch, end, ends);
        for (int i = 0; i < count; first = batch + ends[i++]) {
            if (gathers && is_passed_over(job, first)) continue;
            for (int m = 0; m < others - gathers; m++) rows[m] = row_of(&job->other[m], first);
            if (gathers) IN_RUNS(job->own.width, gather_run, job, others - 1, rows, first, batch + ends[i]);
            if (!gathers) IN_RUNS(job->own.width, scatter_run, job, others, rows, first, batch + ends[i]);
        }
    }
}

INLINE void add_from_fibres_of(const entry_job *job, int others, int64_t first, int64_t end) {
    add_fibres(job, others, true, first, end);
}

INLINE void add_to_fibres_of(const entry_job *job, int others, int64_t first, int64_t end) {
    add_fibres(job, others, false, first, end);
}

/* The Kronecker product of all the rows but the last. It grows backwards in the workspace, in place. */
INLINE const wide *multiply_out(const entry_job *job, int others, const wide *const *rows, int64_t *length) {
    static const wide one = 1;
    const wide *product = others > 1 ? rows[0] : &one;
    *length = others > 1 ? job->other[0].width : 1;
    for (int m = 1; m < others - 1; m++) {
        int64_t width = job->other[m].width;
        for (int64_t k = *length - 1; k >= 0; k--) {
            wide factor = product[k];
            IN_RUNS(width, store_run, (wide *)job->workspace + k * width, factor, &rows[m], 1);
        }
        product = job->workspace;
        *length *= width;
    }
    return product;
}

INLINE void add_kronecker_of(const entry_job *job, int others, int64_t first, int64_t end) {
    const wide *rows[MAX_ORDER];
    int64_t width = job->other[others - 1].width;
    for (int64_t entry = first; entry < end; entry++) {
        if (is_passed_over(job, entry)) continue;
        int64_t length = 0;
        wide value = ((const scalar *)job->values)[entry];
        wide *sums = row_of(&job->own, entry);
        pick_rows(job, others, entry, rows);
        const wide *slow = multiply_out(job, others, rows, &length);
        for (int64_t k = 0; k < length; k++, sums += width) {
            wide factor = value * conjugate(slow[k]);
            IN_RUNS(width, add_run, sums, factor, &rows[others - 1], 1);
        }
    }
}

INLINE void dot_kronecker_of(const entry_job *job, int others, int64_t first, int64_t end) {
    const wide *rows[MAX_ORDER];
    int64_t width = job->other[others - 1].width;
    for (int64_t entry = first; entry < end; entry++) {
        int64_t length = 0;
        wide sum = 0;
        const wide *own = row_of(&job->own, entry);
        pick_rows(job, others, entry, rows);
        const wide *slow = multiply_out(job, others, rows, &length);
        for (int64_t k = 0; k < length; k++, own += width) {
            wide part = 0;
            IN_RUNS(width, dot_run, &part, own, &rows[others - 1], 1);
            sum += slow[k] * part;
        }
        ((scalar *)job->values)[entry] += (scalar)sum;
    }
}

INLINE void add_pairs_of(const entry_job *job, int others, int64_t first, int64_t end) {
    const wide *rows[MAX_ORDER];
    int64_t rank = job->other[0].width;
    wide *z = job->workspace;
    const wide *conjugates = z;
    for (int64_t entry = first; entry < end; entry++) {
        if (is_passed_over(job, entry)) continue;
        wide *sums = row_of(&job->own, entry);
        pick_rows(job, others, entry, rows);
        IN_RUNS(rank, store_run, z, 1, rows, others);
        for (int64_t s = 0; IS_COMPLEX && s < rank; s++) z[s] = conjugate(z[s]);
        for (int64_t s = 0; s < rank; sums += ++s) {
            wide factor = conjugates[s];
            IN_RUNS(s + 1, add_run, sums, factor, &conjugates, 1);
        }
    }
}

BY_ORDER(dot_khatri_rao, dot_khatri_rao_of)
BY_ORDER(add_from_fibres, add_from_fibres_of)
BY_ORDER(add_to_fibres, add_to_fibres_of)

static void add_kronecker(const entry_job *job, int64_t first, int64_t end) {
    const entry_job copy = *job;
    add_kronecker_of(&copy, copy.others, first, end);
}

static void dot_kronecker(const entry_job *job, int64_t first, int64_t end) {
    const entry_job copy = *job;
    dot_kronecker_of(&copy, copy.others, first, end);
}

static void add_pairs(const entry_job *job, int64_t first, int64_t end) {
    const entry_job copy = *job;
    add_pairs_of(&copy, copy.others, first, end);
}

const entry_loops TUNED(entries) = {add_khatri_rao, add_kronecker,   add_pairs,    dot_khatri_rao,
                                    dot_kronecker,  add_from_fibres, add_to_fibres};
