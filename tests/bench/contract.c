/* Times the contractions against bare OpenBLAS and against the machine's limits.
 *
 * Usage: bench-kernels [THREADS [GROUP]]. Every process works on a block of its own, all at once, and a time is the
 * slowest process's in the best of several runs. TENFOLD_KERNEL names the kernel. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "base/sizes.h"
#include "kernels/blas.h"
#include "kernels/blas_threads.h"
#include "kernels/contract.h"

enum { REPEATS = 5, X_BYTES = 512 << 20, THIN_BYTES = 32 << 20, OUT_BYTES = 256 << 20, READ_BYTES = 256 << 20 };
enum { CHAINS = 12, CHAIN_STEPS = 1000000, MAX_LANES = 8, SMALL_CALLS = 1000 };

typedef enum variant { WIDTH_FIRST, WIDTH_INSIDE, PAIRED } variant;

typedef struct family {
    const char *group;
    tenfold_dtype type;
    variant kind;
    int64_t shapes[7][3]; /* left, depth, right; both lists end with a zero */
    int64_t widths[8];
} family;

/* clang-format off */
static const family FAMILIES[] = {
    {"cube", TENFOLD_FLOAT64, WIDTH_FIRST, {{80000, 400, 1}, {200, 400, 400}, {1, 200, 160000}, {1, 400, 80000},
        {400, 400, 200}, {160000, 200, 1}}, {4, 10, 16, 20, 24, 28, 64}},
    {"types", TENFOLD_FLOAT32, WIDTH_FIRST, {{80000, 400, 1}, {200, 400, 400}, {1, 200, 160000}}, {16}},
    {"types", TENFOLD_COMPLEX128, WIDTH_FIRST, {{45000, 300, 1}, {150, 300, 300}, {1, 150, 90000}}, {10}},
    {"other", TENFOLD_FLOAT64, WIDTH_FIRST, {{4050, 8100, 1}, {1, 4050, 8100}, {45, 8100, 90}, {364500, 90, 1},
        {45, 90, 8100}, {4050, 90, 90}}, {32}},
    {"other", TENFOLD_FLOAT64, WIDTH_FIRST, {{10000, 3131, 1}, {1, 10000, 3131}, {10000, 101, 31}, {1010000, 31, 1}}, {11}},
    {"other", TENFOLD_FLOAT64, WIDTH_FIRST, {{200, 160000, 1}, {1, 80000, 400}}, {4, 16}},
    {"paired", TENFOLD_FLOAT64, PAIRED, {{200, 400, 1}, {1, 200, 400}}, {16, 64}},
    {"widths", TENFOLD_FLOAT64, WIDTH_FIRST, {{40000, 400, 1}, {100, 400, 400}, {1, 400, 40000}}, {1, 3, 17, 100, 500}},
    {"aliasing", TENFOLD_FLOAT64, WIDTH_FIRST, {{131072, 256, 1}, {512, 256, 256}, {1, 512, 65536}}, {4, 16, 64}},
    {"short", TENFOLD_FLOAT64, WIDTH_FIRST, {{40000, 400, 2}, {26000, 400, 3}, {16000, 400, 5}, {1000000, 3, 1},
        {1, 3, 1000000}}, {4, 16}},
    {"inside", TENFOLD_FLOAT64, WIDTH_INSIDE, {{80000, 400, 1}, {200, 400, 400}}, {16, 20}},
    {"inside", TENFOLD_FLOAT64, WIDTH_INSIDE, {{80000, 20, 1}, {200, 20, 400}, {1, 20, 80000}}, {400}},
    {"tiny", TENFOLD_FLOAT64, WIDTH_FIRST, {{420, 22, 1}, {20, 21, 22}, {1, 20, 462}}, {3}},
};
/* clang-format on */

typedef struct bench {
    engine cpu;
    contraction job;
    variant kind;
    bool prints;
} bench;

static volatile double sink;

static void require(tenfold_status status) {
    if (status == TENFOLD_OK) return;
    fprintf(stderr, "%s\n", status_message());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Lowers `*best` to the time of this run. */
static void time_run(void (*run)(const bench *), const bench *self, int calls, double *best) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int call = 0; call < calls; call++) run(self);
    double seconds = (MPI_Wtime() - start) / calls;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    *best = fmin(*best, seconds);
}

/* One word of each cache line, in several streams and prefetched, which is the fastest way found. */
static void run_reads(const bench *self) {
    enum { STREAMS = 4, STREAM_WORDS = READ_BYTES / 8 / STREAMS - 1000, AHEAD = 256 };
    const uint64_t *words = self->job.x;
    uint64_t total = 0;
#pragma omp parallel for num_threads(self->cpu.threads) reduction(+ : total)
    for (int64_t i = 0; i < STREAM_WORDS; i += 8) {
        for (int64_t stream = 0; stream < STREAMS; stream++) {
            __builtin_prefetch(&words[stream * STREAM_WORDS + i + AHEAD], 0, 2);
            total += words[stream * STREAM_WORDS + i];
        }
    }
    sink = (double)total;
}

static inline __attribute__((always_inline)) double multiply_add_chains(int lanes) {
    double sums[CHAINS * MAX_LANES], total = 0;
    for (int i = 0; i < CHAINS * lanes; i++) sums[i] = i;
    for (int step = 0; step < CHAIN_STEPS * MAX_LANES / lanes; step++) {
#pragma GCC unroll 96
        for (int i = 0; i < CHAINS * lanes; i++) sums[i] = sums[i] * 0.5 + 0.25;
    }
    for (int i = 0; i < CHAINS * lanes; i++) total += sums[i];
    return total;
}

#ifdef __x86_64__
__attribute__((target("avx512f,fma"))) static double chains_avx512(void) {
    return multiply_add_chains(8);
}

__attribute__((target("avx2,fma"))) static double chains_avx2(void) {
    return multiply_add_chains(4);
}
#endif

static double widest_chains(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return chains_avx512();
    if (__builtin_cpu_supports("avx2")) return chains_avx2();
#endif
    return multiply_add_chains(2);
}

static void run_multiply_adds(const bench *self) {
    double total = 0;
#pragma omp parallel num_threads(self->cpu.threads) reduction(+ : total)
    total += widest_chains();
    sink = total;
}

static void run_ours(const bench *self) {
    require(self->kind == PAIRED ? contract_paired(&self->cpu, &self->job) : contract(&self->cpu, &self->job));
}

/* One thread's share of `width` columns: a range of `left`, or of `right` where there is one slab. */
static void blas_share(const contraction *job, int64_t width, int threads, int thread) {
    tenfold_dtype type = job->type;
    int64_t depth = job->depth, right = job->right, length = job->left > 1 ? job->left : right;
    int64_t start = even_split(length, threads, thread), count = even_split(length, threads, thread + 1) - start;
    int64_t left_stride = job->width_first ? right : width * right;
    int64_t width_stride = job->width_first ? job->left * right : right;
    void *x = dtype_advance(type, job->x, job->left > 1 ? start * depth * right : start);
    void *out = dtype_advance(type, job->out, job->left > 1 ? start * left_stride : start);
    if (job->left == 1)
        blas_gemm(type, TRANSPOSED, PLAIN, width, count, depth, 1, job->thin, job->width, x, right, 0, out, right);
    else if (right == 1 && job->width_first)
        blas_gemm(type, TRANSPOSED, TRANSPOSED, width, count, depth, 1, job->thin, job->width, x, depth, 0, out,
                  job->left);
    else if (right == 1)
        blas_gemm(type, PLAIN, PLAIN, count, width, depth, 1, x, depth, job->thin, job->width, 0, out, width);
    else
        for (int64_t l = 0; l < count; l++)
            blas_gemm(type, TRANSPOSED, PLAIN, width, right, depth, 1, job->thin, job->width,
                      dtype_advance(type, x, l * depth * right), right, 0, dtype_advance(type, out, l * left_stride),
                      width_stride);
}

static void run_blas(const bench *self) {
    int threads = self->cpu.threads;
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; t++) {
        contraction job = self->job;
        if (self->kind != PAIRED) blas_share(&job, job.width, threads, t);
        for (int64_t w = 0; self->kind == PAIRED && w < job.width; w++) {
            blas_share(&job, 1, threads, t);
            job.x = dtype_advance(job.type, job.x, job.left * job.depth * job.right);
            job.thin = dtype_advance(job.type, job.thin, 1);
            job.out = dtype_advance(job.type, job.out, job.left * job.right);
        }
    }
}

typedef struct timings {
    double reads, multiply_adds, ours, blas;
} timings;

/* In turn, so that all four meet the same clock speed and the same neighbours. */
static timings time_all(const bench *self, int calls) {
    timings best = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        time_run(run_multiply_adds, self, 1, &best.multiply_adds);
        time_run(run_reads, self, 1, &best.reads);
        time_run(run_ours, self, calls, &best.ours);
        time_run(run_reads, self, 1, &best.reads); /* leaves OpenBLAS the same cache to start from */
        time_run(run_blas, self, calls, &best.blas);
    }
    return best;
}

/* The memory limit moves every operand once, at the speed of reading. One that stays in cache can beat it. */
static void measure(const bench *self) {
    const contraction *job = &self->job;
    int64_t fibers = job->left * job->right, products = fibers * job->depth * job->width;
    int64_t entries = (self->kind == PAIRED ? products : fibers * job->depth) + (fibers + job->depth) * job->width;
    int64_t bytes = dtype_bytes(job->type);
    timings best = time_all(self, products < 100000 ? SMALL_CALLS : 1);
    double ours = best.ours, blas = best.blas, moving = best.reads * (double)(entries * bytes) / READ_BYTES;
    double chained = (double)self->cpu.threads * CHAIN_STEPS * CHAINS * MAX_LANES;
    double computing = best.multiply_adds * (double)(products * dtype_parts(job->type) * bytes) / 8 / chained;
    if (!self->prints) return;
    printf("%-10s %-6s %7ld %6ld %7ld %5ld %9.4g %9.4g %6.2f %4.0f%% %s\n", dtype_name(job->type),
           (const char *[]){"first", "inside", "paired"}[self->kind], job->left, job->depth, job->right, job->width,
           1e3 * ours, 1e3 * blas, ours / blas, 100 * fmax(moving, computing) / ours,
           moving > computing ? "memory" : "arithmetic");
}

static void measure_family(bench self, const family *each) {
    self.kind = each->kind;
    self.job.type = each->type;
    self.job.width_first = each->kind != WIDTH_INSIDE;
    for (const int64_t(*shape)[3] = each->shapes; (*shape)[0]; shape++) {
        self.job.left = (*shape)[0];
        self.job.depth = (*shape)[1];
        self.job.right = (*shape)[2];
        for (const int64_t *width = each->widths; *width; width++) {
            self.job.width = *width;
            measure(&self);
        }
    }
}

/* Floats between 1 and 2, whose pairs are also ordinary doubles. */
static void *operand_new(pool *owner, int64_t bytes) {
    float *values = NULL;
    require(pool_allocate(owner, bytes, 1, &values));
    for (int64_t i = 0; i < bytes / 4; i++) values[i] = 1 + (float)(i % 1009) / 1009;
    return values;
}

int main(int argc, char **argv) {
    int provided = 0, rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    blas_hold_threads(); /* the threads are those of run_blas */
    SCOPED_POOL(memory);
    bench self = {.cpu.threads = argc > 1 ? (int)max64(1, strtol(argv[1], NULL, 10)) : 1, .prints = rank == 0};
    require(kernel_find(getenv("TENFOLD_KERNEL"), &self.cpu.kernel));
    self.job.x = operand_new(&memory, X_BYTES);
    self.job.thin = operand_new(&memory, THIN_BYTES);
    self.job.out = operand_new(&memory, OUT_BYTES);
    if (self.prints)
        printf("kernel %s\ntype       layout    left  depth   right width        ms   BLAS ms  ratio of the limit\n",
               kernel_name(self.cpu.kernel));
    for (int i = 0; i < COUNT_OF(FAMILIES); i++)
        if (argc <= 2 || strcmp(argv[2], FAMILIES[i].group) == 0) measure_family(self, &FAMILIES[i]);
    MPI_Finalize();
    return 0;
}
