/* The simulated processor. The libraries' formulas are fitted to OpenBLAS on one core of Zen 5, at orders 16 to 512. */
#include "counted.h"

#include <math.h>

#include "kernels/contract.h"
#include "kernels/thin.h"
#include "linalg/entry_products.h"
#include "model/observed/ways.h"
#include "model/row_sums.h"

static const double microsecond = 1e-6, seconds_per_block = 0.4e-9;
static const double kernel_flops_per_second = 64e9, blas_flops_per_second = 32e9, lapack_flops_per_second = 12e9;
static const double memory_bytes_per_second = 16e9, cache_bytes_per_second = 64e9, cache_bytes = 1 << 20;

/* SimGrid gives each process its own. */
static int64_t blocks;
static double owed_seconds;

void smpi_execute(double seconds);

void counted_pay(void) {
    double seconds = owed_seconds + (double)blocks * seconds_per_block;
    owed_seconds = 0;
    blocks = 0;
    if (seconds > 0) smpi_execute(seconds);
}

static double seconds_to_move(double bytes) {
    return bytes / (bytes <= cache_bytes ? cache_bytes_per_second : memory_bytes_per_second);
}

void count_copy(size_t bytes) {
    owed_seconds += 0.004 * microsecond + seconds_to_move((double)bytes);
}

void count_product(double flops) {
    owed_seconds += 0.2 * microsecond + flops / blas_flops_per_second;
}

void count_triangular(double order, double flops) {
    owed_seconds += (0.3 + 0.1 * order) * microsecond + flops / lapack_flops_per_second;
}

void count_qr(double rows, double columns) {
    double k = fmin(rows, columns);
    owed_seconds += 0.4 * k * microsecond + 2 * k * k * (fmax(rows, columns) - k / 3) / lapack_flops_per_second;
}

void count_eigen(double order) {
    owed_seconds += order * order * (0.11 + 1e-4 * order) * microsecond;
}

void count_some_eigen(double order, double pairs) {
    owed_seconds += order * (0.5 * pairs + 0.9e-4 * order * order) * microsecond;
}

void count_svd(double rows, double columns) {
    double k = fmin(rows, columns);
    for (int i = 0; i < 2 && rows != columns; i++) count_qr(rows, columns);
    owed_seconds += k * k * (0.17 + 4e-4 * k) * microsecond;
}

void count_pencil(double order) {
    owed_seconds += order * order * (0.4 + 0.011 * order) * microsecond;
}

/* Makes a call, and charges so many seconds in place of all that it runs. */
#define AT_A_PRICE(seconds, call)                                                                                      \
    do {                                                                                                               \
        double owed_after = owed_seconds + (seconds);                                                                  \
        int64_t blocks_before = blocks;                                                                                \
        call;                                                                                                          \
        blocks = blocks_before;                                                                                        \
        owed_seconds = owed_after;                                                                                     \
    } while (0)

/* The arithmetic hides the traffic, or the traffic the arithmetic. */
static tenfold_status count_contraction(__typeof__(contract) *real, const engine *cpu, const contraction *job,
                                        int64_t slabs) {
    double fibres = (double)(job->left * job->right);
    double traffic =
        seconds_to_move(8 * fibres * (double)(job->depth * slabs)) + seconds_to_move(8 * fibres * (double)job->width);
    double arithmetic = 2 * fibres * (double)(job->depth * job->width) / kernel_flops_per_second;
    tenfold_status status = TENFOLD_OK;
    AT_A_PRICE(0.5 * microsecond + fmax(traffic, arithmetic), status = real(cpu, job));
    return status;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler's and the linker's names
void __sanitizer_cov_trace_pc(void);
__typeof__(contract) __real_contract, __wrap_contract, __real_contract_paired, __wrap_contract_paired;

void __sanitizer_cov_trace_pc(void) {
    blocks++;
}

tenfold_status __wrap_contract(const engine *cpu, const contraction *job) {
    return count_contraction(__real_contract, cpu, job, 1);
}

tenfold_status __wrap_contract_paired(const engine *cpu, const contraction *job) {
    return count_contraction(__real_contract_paired, cpu, job, job->width);
}
const thin_loops *__real_thin_loops_of(const struct kernel *kernel), *__wrap_thin_loops_of(const struct kernel *kernel);

static void count_thin_product(const thin_product *p) {
    AT_A_PRICE(0.05 * microsecond + 2 * (double)(p->rows * p->depth * p->columns) / kernel_flops_per_second,
               __real_thin_loops_of(NULL)->multiply(p));
}

const thin_loops *__wrap_thin_loops_of(const struct kernel *kernel) {
    static thin_loops counting;
    counting = *__real_thin_loops_of(kernel);
    counting.multiply = count_thin_product;
    return &counting;
}

__typeof__(entries_contract) __real_entries_contract, __wrap_entries_contract;
__typeof__(row_sums_add_block) __real_row_sums_add_block, __wrap_row_sums_add_block;
__typeof__(grams_by_entries) __real_grams_by_entries, __wrap_grams_by_entries;

/* Each entry moves a row of every factor. */
tenfold_status __wrap_entries_contract(const engine *cpu, const entry_list *list, const term_factors *with, int mode,
                                       matrix result) {
    tenfold_status status = TENFOLD_OK;
    AT_A_PRICE(8 * (double)(list->count * list->box.order * result.columns) / cache_bytes_per_second,
               status = __real_entries_contract(cpu, list, with, mode, result));
    return status;
}

/* Two products and a division for each place. */
tenfold_status __wrap_row_sums_add_block(const row_request *asked, const block *x, const mask_word *mask,
                                         const block *weights, const row_sums *sums) {
    double each = 0.65e-9 + 4 * (double)asked->model->factors[asked->mode].local.columns / kernel_flops_per_second;
    tenfold_status status = TENFOLD_OK;
    AT_A_PRICE(each * (double)box_size(&x->box), status = __real_row_sums_add_block(asked, x, mask, weights, sums));
    return status;
}

/* An outer product for each entry that is visited. */
tenfold_status __wrap_grams_by_entries(const slab *part, int mode, const matrix *rows, bool visits_gaps, matrix sums) {
    int64_t places = box_size(&part->place), gaps = 0;
    for (int64_t i = 0; i < places / MASK_WORD_BITS; i++) gaps += __builtin_popcountll(part->mask[i]);
    double visited = (double)(visits_gaps ? gaps : places - gaps);
    tenfold_status status = TENFOLD_OK;
    AT_A_PRICE(0.1e-9 * (double)places + 40e-12 * visited * (double)sums.columns,
               status = __real_grams_by_entries(part, mode, rows, visits_gaps, sums));
    return status;
}
// NOLINTEND(bugprone-reserved-identifier)
