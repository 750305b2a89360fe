/* Times a solver's iterations under SimGrid's simulated MPI, and prints one line of JSON.
 *
 * Usage: simulate steady|timed KIND GRID BLOCK [OPTION VALUE]...
 *
 * The simulated processes share one address space, so they can all lend the same few blocks: the tensor is those
 * blocks repeated, and may be far larger than this machine. Every process still computes on its whole block.
 *
 * Computing is charged as long as it takes here. Each collective then waits for the worst of this machine's delays
 * among all the processes, so `steady` charges the passes over the block at a fixed rate. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/text.h"

/* The first iteration also pays for the start. Two sweeps of three modes are a period of the contraction tree. The
 * fastest period counts: where the shared heap grows, a virtual machine can take milliseconds over each page fault. */
enum { ITERATIONS = 5, PERIOD = 2 };
/* More than a cache holds, so that no process finds its block where the one before left it. */
static const int64_t shared_bytes = 512 << 20;

static const double steady_bytes_per_second = 16e9, steady_flops_per_second = 64e9;
static int64_t steady_entries = INT64_MAX; /* from which a contraction is charged at those rates */

/* SimGrid's stopwatch, and its way to let time pass. */
void smpi_bench_begin(void), smpi_bench_end(void), smpi_execute(double seconds);

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
__typeof__(contract) __real_contract, __wrap_contract;

tenfold_status __wrap_contract(const engine *cpu, const contraction *job) {
    int64_t entries = job->left * job->depth * job->right;
    if (entries < steady_entries) return __real_contract(cpu, job);
    smpi_bench_end();
    tenfold_status status = __real_contract(cpu, job);
    smpi_execute((double)entries * fmax(8 / steady_bytes_per_second, 2 * (double)job->width / steady_flops_per_second));
    smpi_bench_begin();
    return status;
}
// NOLINTEND(bugprone-reserved-identifier)

enum { SECONDS, CONTRACTING, COMMUNICATING, BYTES_SENT, MEASURES };

typedef struct stopwatch {
    const meter *spent;
    double totals[ITERATIONS][MEASURES]; /* at the end of each iteration */
} stopwatch;

static int take_times(const tenfold_progress *now, void *user_data) {
    stopwatch *watch = user_data;
    if (now->iteration < 1 || now->iteration > ITERATIONS) return 0;
    double *totals = watch->totals[now->iteration - 1];
    totals[SECONDS] = now->seconds;
    totals[CONTRACTING] = watch->spent->contract_seconds;
    totals[COMMUNICATING] = watch->spent->communicate_seconds;
    totals[BYTES_SENT] = watch->spent->bytes_sent;
    return 0;
}

static void require(bool holds) {
    if (holds) return;
    fprintf(stderr, "simulate: %s\n", tenfold_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static const double *shared_block(pool *owner, const group *all, int64_t size) {
    int64_t copies = min64(all->size, ceil_div(shared_bytes, size * (int64_t)sizeof(double)));
    double *values = NULL;
    if (all->rank == 0) {
        require(pool_allocate(owner, copies * size, sizeof *values, &values) == TENFOLD_OK);
        random_normals(random_stream(0, "simulate"), 0, copies * size, values);
    }
    MPI_Bcast(&values, sizeof values, MPI_BYTE, 0, MPI_COMM_WORLD);
    return values + all->rank % copies * size;
}

static tenfold_tensor *lend_tensor(pool *owner, tenfold_context *context, const char *grid, const char *block) {
    int64_t parts[MAX_ORDER], extents[MAX_ORDER], shape[MAX_ORDER], offsets[MAX_ORDER];
    int order = text_to_integers(grid, "x", MAX_ORDER, parts);
    tenfold_tensor *x = NULL;
    require(order > 0 && text_to_integers(block, "x", MAX_ORDER, extents) == order);
    for (int64_t n = order - 1, cell = context->team->all.rank; n >= 0; cell /= parts[n--]) {
        shape[n] = parts[n] * extents[n];
        offsets[n] = cell % parts[n] * extents[n];
    }
    const double *values = shared_block(owner, &context->team->all, size_product(order, extents));
    require(!tenfold_tensor_lend(context, TENFOLD_FLOAT64, order, shape, offsets, extents, NULL, values, &x));
    return x;
}

static tenfold_options *read_options(int count, char **words) {
    tenfold_options *options = NULL;
    require(!tenfold_options_create(&options));
    for (int i = 0; i + 1 < count; i += 2) require(!tenfold_options_set(options, words[i], words[i + 1]));
    require(!tenfold_options_set(options, "threads", "1") && !tenfold_options_set(options, "tol", "0"));
    require(!tenfold_options_set(options, "init", "random"));
    require(!tenfold_options_set_number(options, "max-iters", ITERATIONS));
    return options;
}

/* Means over the processes, for one iteration. */
static void print_times(const group *all, stopwatch *watch) {
    double best[MEASURES] = {[SECONDS] = INFINITY};
    MPI_Allreduce(MPI_IN_PLACE, watch->totals, ITERATIONS * MEASURES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int end = PERIOD; end < ITERATIONS; end++) {
        double period[MEASURES];
        for (int m = 0; m < MEASURES; m++)
            period[m] = (watch->totals[end][m] - watch->totals[end - PERIOD][m]) / (all->size * PERIOD);
        if (period[SECONDS] < best[SECONDS]) memcpy(best, period, sizeof best);
    }
    if (all->rank != 0) return;
    printf("{\"seconds\": %g, \"contraction_seconds\": %g, \"communication_seconds\": %g, \"bytes_sent\": %g}\n",
           best[SECONDS], best[CONTRACTING], best[COMMUNICATING], best[BYTES_SENT]);
}

int main(int argc, char **argv) {
    SCOPED_POOL(memory);
    MPI_Init(&argc, &argv);
    require(argc >= 5);
    tenfold_kind kind = TENFOLD_CP;
    while (kind < TENFOLD_LL1 && strcmp(kind_name(kind), argv[2]) != 0) kind++;
    tenfold_options *options = read_options(argc - 5, argv + 5);
    tenfold_context *context = NULL;
    require(!tenfold_context_create(MPI_COMM_WORLD, options, &context));
    tenfold_tensor *x = lend_tensor(&memory, context, argv[3], argv[4]);
    if (strcmp(argv[1], "steady") == 0) steady_entries = box_size(&x->source.x.local.box);
    stopwatch watch = {.spent = context->team->spent};
    tenfold_context_set_progress(context, take_times, &watch);
    require(!tenfold_decompose(x, kind, options, NULL, NULL, NULL));
    require(watch.totals[ITERATIONS - 1][SECONDS] > 0);
    print_times(&context->team->all, &watch);
    tenfold_tensor_free(x);
    tenfold_context_free(context);
    tenfold_options_free(options);
    MPI_Finalize();
    return 0;
}
