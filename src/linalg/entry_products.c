/* Threads must not add to the same row. So they form a grid: each takes a range of the rows, and a run of the entries
 * with a copy of the result for that run. Short modes get copies, and long ones ranges. */
#include "linalg/entry_products.h"

#include <stdlib.h>

#include "kernels/entries.h"

/* Below this many multiplications, waking a thread costs more than it saves. */
static const double WORK_FOR_A_THREAD = 1e5;
/* Factors up to this size stay near the core, where prefetching them only adds instructions. */
static const double CACHED_BYTES = 2e6;
/* Of rows that are on their way from memory. On Zen 5 a quarter of this made a pass half as long again. */
enum { PREFETCHED_BYTES = 16 << 10, LEAST_AHEAD = 8, MOST_AHEAD = 64 };

static int64_t term_columns(const term_factors *with, int order, int64_t term, int mode) {
    int64_t columns = 1;
    for (int n = 0; n < order; n++) columns = size_times(columns, n == mode ? 1 : with->ranks[term * order + n]);
    return columns;
}

int64_t contracted_columns(const term_factors *with, int order, int mode) {
    int64_t columns = with->ranks ? 0 : with->terms;
    for (int64_t term = 0; with->ranks && term < with->terms; term++) columns += term_columns(with, order, term, mode);
    return columns;
}

double entries_contraction_flops(tenfold_dtype type, int order, double entries, double columns, bool has_cores) {
    return (dtype_is_complex(type) ? 4 : 1) * entries * columns * (has_cores ? 2 : order);
}

/* Clearing and adding a row of a copy costs about what two entries do, which is to stay a small part. */
static int entries_result_copies(int threads, int64_t entries, int64_t rows) {
    for (int copies = threads; copies > 1; copies--)
        if (threads % copies == 0 && 16 * rows * copies <= entries) return copies;
    return 1;
}

static picked_rows pick(const entry_list *list, int mode, matrix from) {
    return (picked_rows){list->index[mode], from.data, from.columns, from.stride};
}

static entry_job job_of(const entry_list *list, const matrix *factors, int mode, matrix own) {
    entry_job job = {list->count, list->values, .own = pick(list, mode, own), .end_row = (int32_t)own.rows};
    double numbers = (double)own.rows * (double)own.columns;
    int64_t columns = own.columns;
    for (int n = 0; n < list->box.order; n++) {
        if (n == mode) continue;
        columns += factors[n].columns;
        job.other[job.others++] = pick(list, n, factors[n]);
        numbers += (double)factors[n].rows * (double)factors[n].columns;
    }
    if (numbers * (double)dtype_bytes(own.type) > CACHED_BYTES)
        job.ahead = (int)max64(LEAST_AHEAD, min64(MOST_AHEAD, PREFETCHED_BYTES / (columns * dtype_bytes(own.type))));
    return job;
}

static int threads_for(const engine *cpu, const entry_job *job) {
    double work = (double)job->count * (double)(job->own.width + 16);
    return work < 2 * WORK_FOR_A_THREAD ? 1 : cpu->threads;
}

static int compare_rows(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* Ranges of rows with about as many entries each, by a sample. */
static void cut_rows(const entry_job *job, int ranges, int32_t *bounds) {
    enum { SAMPLES = 1024 };
    int32_t sample[SAMPLES];
    bounds[ranges] = job->end_row;
    if (ranges == 1) return;
    for (int64_t i = 0; i < SAMPLES; i++) sample[i] = job->own.index[i * job->count / SAMPLES];
    qsort(sample, SAMPLES, sizeof *sample, compare_rows);
    for (int part = 1; part < ranges; part++) bounds[part] = sample[part * SAMPLES / ranges];
}

static void add_share(entry_loop *loop, const entry_list *list, int mode, const entry_job *job, int copies, int copy) {
    int64_t stretches = ceil_div(list->count, STRETCH_ENTRIES);
    int64_t end = even_split(stretches, copies, copy + 1) * STRETCH_ENTRIES;
    box rows = list->box;
    rows.start[mode] += job->first_row;
    rows.extent[mode] = job->end_row - job->first_row;
    for (int64_t first = even_split(stretches, copies, copy) * STRETCH_ENTRIES; first < end; first += STRETCH_ENTRIES)
        if (entries_may_meet(list, first, &rows)) loop(job, first, min64(first + STRETCH_ENTRIES, list->count));
}

/* A row for each thread, with a cache line between them. */
static tenfold_status create_workspaces(pool *owner, int threads, tenfold_dtype type, int64_t numbers, matrix *result) {
    return matrix_create(owner, type, threads, (numbers / 8 + 2) * 8, result);
}

static tenfold_status run_adding(const engine *cpu, entry_loop *loop, const entry_list *list, const entry_job whole,
                                 int mode, int64_t workspace, matrix result) {
    SCOPED_POOL(scratch);
    int threads = threads_for(cpu, &whole);
    int copies = entries_result_copies(threads, list->count, result.rows);
    int32_t *bounds = NULL;
    matrix workspaces;
    matrix more;
    if (list->count == 0) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, threads + 1, &bounds));
    TRY(create_workspaces(&scratch, threads, result.type, workspace, &workspaces));
    TRY(matrix_create(&scratch, result.type, (copies - 1) * result.rows, result.columns, &more));
    cut_rows(&whole, threads / copies, bounds);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static, 1)
        for (int thread = 0; thread < threads; thread++) {
            entry_job job = whole;
            int copy = thread % copies;
            if (copy > 0) job.own = pick(list, mode, matrix_rows(more, (copy - 1) * result.rows, result.rows));
            job.first_row = bounds[thread / copies];
            job.end_row = bounds[thread / copies + 1];
            job.workspace = matrix_at(workspaces, thread, 0);
            add_share(loop, list, mode, &job, copies, copy);
        }
#pragma omp for schedule(static, 1)
        for (int thread = 0; thread < threads; thread++) {
            int64_t first = even_split(result.rows, threads, thread);
            int64_t count = even_split(result.rows, threads, thread + 1) - first;
            for (int64_t start = first; start < more.rows; start += result.rows)
                matrix_axpby(1, matrix_rows(more, start, count), 1, matrix_rows(result, first, count));
        }
    }
    return TENFOLD_OK;
}

static tenfold_status add_to_rows(const engine *cpu, entry_loop *loop, const entry_list *list, const matrix *factors,
                                  int mode, matrix result) {
    return run_adding(cpu, loop, list, job_of(list, factors, mode, result), mode, result.columns, result);
}

tenfold_status entries_add_by(const engine *cpu, const entry_list *list, custom_loop loop, const matrix *factors,
                              int mode, matrix result) {
    entry_job job = job_of(list, factors, mode, result);
    job.context = loop.context;
    return run_adding(cpu, loop.add, list, job, mode, loop.workspace, result);
}

static tenfold_status add_by_fibres(const engine *cpu, const entry_list *list, const matrix *factors, int mode,
                                    matrix result) {
    const entry_loops *loops = kernel_entry_loops(cpu->kernel, list->type);
    entry_job job = job_of(list, factors, mode, result);
    int along = __builtin_ctz(list->fibres);
    if (along == mode) return run_adding(cpu, loops->add_to_fibres, list, job, mode, result.columns, result);
    job.other[along - (along > mode)] = job.other[job.others - 1];
    job.other[job.others - 1] = pick(list, along, factors[along]);
    return run_adding(cpu, loops->add_from_fibres, list, job, mode, result.columns, result);
}

static tenfold_status add_to_values(const engine *cpu, entry_loop *loop, const entry_list *list, const matrix *factors,
                                    int mode, matrix unfolding) {
    SCOPED_POOL(scratch);
    const entry_job whole = job_of(list, factors, mode, unfolding);
    int threads = threads_for(cpu, &whole);
    matrix workspaces;
    TRY(create_workspaces(&scratch, threads, unfolding.type, unfolding.columns, &workspaces));
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        entry_job job = whole;
        job.workspace = matrix_at(workspaces, thread, 0);
        loop(&job, even_split(list->count, threads, thread), even_split(list->count, threads, thread + 1));
    }
    return TENFOLD_OK;
}

typedef tenfold_status pass_over_entries(const engine *cpu, entry_loop *loop, const entry_list *list,
                                         const matrix *factors, int mode, matrix own);

static tenfold_status for_each_term(pass_over_entries *pass, const engine *cpu, entry_loop *loop,
                                    const entry_list *list, const term_factors *with, int mode, matrix own) {
    int order = list->box.order;
    int64_t first[MAX_ORDER] = {0};
    for (int64_t term = 0; term < with->terms; term++) {
        matrix factors[MAX_ORDER] = {0};
        for (int n = 0; n < order; n++) {
            int64_t columns = n == mode ? term_columns(with, order, term, mode) : with->ranks[term * order + n];
            factors[n] = matrix_columns(n == mode ? own : with->of_mode[n], first[n], columns);
            first[n] += columns;
        }
        TRY(pass(cpu, loop, list, factors, mode, factors[mode]));
    }
    return TENFOLD_OK;
}

tenfold_status entries_contract(const engine *cpu, const entry_list *list, const term_factors *with, int mode,
                                matrix result) {
    const entry_loops *loops = kernel_entry_loops(cpu->kernel, list->type);
    if (with->ranks) return for_each_term(add_to_rows, cpu, loops->add_kronecker, list, with, mode, result);
    if (list->fibres) return add_by_fibres(cpu, list, with->of_mode, mode, result);
    return add_to_rows(cpu, loops->add_khatri_rao, list, with->of_mode, mode, result);
}

tenfold_status entries_expand(const engine *cpu, const entry_list *list, const term_factors *with, int mode,
                              matrix unfolding) {
    const entry_loops *loops = kernel_entry_loops(cpu->kernel, list->type);
    if (with->ranks) return for_each_term(add_to_values, cpu, loops->dot_kronecker, list, with, mode, unfolding);
    return add_to_values(cpu, loops->dot_khatri_rao, list, with->of_mode, mode, unfolding);
}

tenfold_status entries_add_grams(const engine *cpu, const entry_list *list, const term_factors *with, int mode,
                                 matrix sums) {
    return add_to_rows(cpu, kernel_entry_loops(cpu->kernel, list->type)->add_pairs, list, with->of_mode, mode, sums);
}
