/* Times a solver under SimGrid's simulated MPI, and prints one line of JSON.
 *
 * Usage: simulate sweep|run|fits KIND GRID BLOCK [OPTION VALUE]...
 *
 * `sweep` times one iteration on noise, and `run` a whole call on a planted tensor. `fits` times a study of
 * a small one, whose whole shape is BLOCK.
 *
 * The simulated processes share one address space, so they can all lend the same few blocks: the tensor is those
 * blocks repeated, and may be far larger than this machine. Every process still computes on its whole block. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/text.h"

/* The first iterations also pay for the start. The last two count, which for three modes are a period of the
 * contraction tree. */
enum { ITERATIONS = 5, PERIOD = 2 };
/* More than a cache holds, so that no process finds its block where the one before left it. */
static const int64_t shared_bytes = 512 << 20;

enum { SECONDS, CONTRACTING, COMMUNICATING, BYTES_SENT, MEASURES };

typedef struct study {
    bool is_whole_run, is_small;
    tenfold_kind kind;
    int order;
    int64_t parts[MAX_ORDER], extents[MAX_ORDER];
    tenfold_options *options;
} study;

typedef struct stopwatch {
    const meter *spent;
    bool has_ended[ITERATIONS + 1];
    double totals[ITERATIONS + 1][MEASURES]; /* at the end of each iteration */
} stopwatch;

static void read_meter(const meter *spent, double *totals) {
    totals[SECONDS] = clock_seconds();
    totals[CONTRACTING] = spent->contract_seconds;
    totals[COMMUNICATING] = spent->communicate_seconds;
    totals[BYTES_SENT] = spent->bytes_sent;
}

/* The polls within a step repeat the number of the iteration before. */
static int take_times(const tenfold_progress *now, void *user_data) {
    stopwatch *watch = user_data;
    if (now->iteration > ITERATIONS || watch->has_ended[now->iteration]) return 0;
    watch->has_ended[now->iteration] = true;
    read_meter(watch->spent, watch->totals[now->iteration]);
    return 0;
}

static void require(bool holds) {
    if (holds) return;
    fprintf(stderr, "simulate: %s\n", tenfold_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

/* The run's tensor repeats this part of itself, so it is the same on any grid. */
static const int64_t period[] = {64, 128, 128};

static const double *noise_blocks(pool *owner, int64_t size) {
    double *values = NULL;
    require(pool_allocate(owner, size, sizeof *values, &values) == TENFOLD_OK);
    random_normals(random_stream(0, "simulate"), 0, size, values);
    return values;
}

static void plant_period(tenfold_kind kind, const tenfold_options *size, double *values) {
    static const char *const sizes[] = {"rank", "ranks", "blocks"};
    tenfold_context *alone = NULL;
    tenfold_options *options = NULL;
    tenfold_tensor *x = NULL;
    require(!tenfold_options_create(&options) && !tenfold_options_set(options, "threads", "1"));
    require(!tenfold_context_create(MPI_COMM_SELF, options, &alone));
    for (int i = 0; i < COUNT_OF(sizes); i++)
        if (option_given(size, sizes[i])) require(!tenfold_options_set(options, sizes[i], option_text(size, sizes[i])));
    require(!tenfold_options_set(options, "shape", shape_text(3, period).text));
    require(!tenfold_options_set(options, "noise", "0.01"));
    require(!tenfold_generate(alone, kind, options, &x, NULL) && !tenfold_tensor_gather(x, NULL, NULL, values));
    tenfold_tensor_free(x);
    tenfold_context_free(alone);
    tenfold_options_free(options);
}

static const double *planted_block(pool *owner, const study *asked) {
    const int64_t *extents = asked->extents;
    double *once = NULL, *values = NULL;
    require(asked->order == 3 && extents[0] % period[0] + extents[1] % period[1] + extents[2] % period[2] == 0);
    require(!POOL_NEW(owner, size_product(3, period), &once) && !POOL_NEW(owner, size_product(3, extents), &values));
    plant_period(asked->kind, asked->options, once);
    for (int64_t i = 0; i < size_product(3, extents); i += period[2]) {
        int64_t fibre = i / extents[2];
        int64_t source = fibre / extents[1] % period[0] * period[1] + fibre % period[1];
        memcpy(values + i, once + source * period[2], (size_t)period[2] * sizeof *values);
    }
    return values;
}

static const double *shared_block(pool *owner, const group *all, const study *asked) {
    int64_t size = size_product(asked->order, asked->extents);
    int64_t copies = asked->is_whole_run ? 1 : min64(all->size, ceil_div(shared_bytes, size * (int64_t)sizeof(double)));
    const double *values = NULL;
    if (all->rank == 0) values = asked->is_whole_run ? planted_block(owner, asked) : noise_blocks(owner, copies * size);
    MPI_Bcast(&values, sizeof values, MPI_BYTE, 0, MPI_COMM_WORLD);
    return values + all->rank % copies * size;
}

static tenfold_tensor *lend_tensor(pool *owner, tenfold_context *context, const study *asked) {
    int64_t shape[MAX_ORDER], offsets[MAX_ORDER];
    tenfold_tensor *x = NULL;
    for (int64_t n = asked->order - 1, cell = context->team->all.rank; n >= 0; cell /= asked->parts[n--]) {
        shape[n] = asked->parts[n] * asked->extents[n];
        offsets[n] = cell % asked->parts[n] * asked->extents[n];
    }
    const double *values = shared_block(owner, &context->team->all, asked);
    require(
        !tenfold_tensor_lend(context, TENFOLD_FLOAT64, asked->order, shape, offsets, asked->extents, NULL, values, &x));
    return x;
}

static tenfold_tensor *small_tensor(tenfold_context *context, const study *asked) {
    label shape = shape_text(asked->order, asked->extents);
    tenfold_options options = options_with(NULL, "rank", option_text(asked->options, "rank"));
    tenfold_tensor *x = NULL;
    options = options_with(&options, "shape", shape.text);
    options = options_with(&options, "noise", "0.3");
    require(!tenfold_generate(context, asked->kind, &options, &x, NULL));
    return x;
}

static study read_study(int count, char **words) {
    require(count >= 4);
    study asked = {.is_whole_run = strcmp(words[0], "sweep") != 0, strcmp(words[0], "fits") == 0, .kind = TENFOLD_CP};
    while (asked.kind < TENFOLD_LL1 && strcmp(kind_name(asked.kind), words[1]) != 0) asked.kind++;
    asked.order = text_to_integers(words[2], "x", MAX_ORDER, asked.parts);
    require(asked.order > 0 && text_to_integers(words[3], "x", MAX_ORDER, asked.extents) == asked.order);
    require(!tenfold_options_create(&asked.options) && !tenfold_options_set(asked.options, "threads", "1"));
    for (int i = 4; i + 1 < count; i += 2) require(!tenfold_options_set(asked.options, words[i], words[i + 1]));
    if (asked.is_whole_run) return asked;
    require(!tenfold_options_set(asked.options, "tol", "0") && !tenfold_options_set(asked.options, "init", "random"));
    require(!tenfold_options_set_number(asked.options, "max-iters", ITERATIONS));
    return asked;
}

/* `own` becomes the mean over the processes. */
static void print_measures(const group *all, double *own, const tenfold_report *report) {
    MPI_Allreduce(MPI_IN_PLACE, own, MEASURES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (all->rank != 0) return;
    printf("{\"seconds\": %g, \"contraction_seconds\": %g, \"communication_seconds\": %g, \"bytes_sent\": %g, "
           "\"relative_error\": %g}\n",
           own[SECONDS] / all->size, own[CONTRACTING] / all->size, own[COMMUNICATING] / all->size,
           own[BYTES_SENT] / all->size, tenfold_report_number(report, "relative_error"));
}

int main(int argc, char **argv) {
    SCOPED_POOL(memory);
    MPI_Init(&argc, &argv);
    study asked = read_study(argc - 1, argv + 1);
    tenfold_context *context = NULL;
    tenfold_report *report = NULL;
    require(!tenfold_context_create(MPI_COMM_WORLD, asked.options, &context));
    tenfold_tensor *x = asked.is_small ? small_tensor(context, &asked) : lend_tensor(&memory, context, &asked);
    stopwatch watch = {.spent = context->team->spent};
    double first[MEASURES], last[MEASURES];
    tenfold_context_set_progress(context, take_times, &watch);
    read_meter(watch.spent, first);
    require(!tenfold_decompose(x, asked.kind, asked.options, NULL, NULL, &report));
    read_meter(watch.spent, last);
    for (int m = 0; m < MEASURES; m++)
        last[m] = asked.is_whole_run ? last[m] - first[m]
                                     : (watch.totals[ITERATIONS][m] - watch.totals[ITERATIONS - PERIOD][m]) / PERIOD;
    print_measures(&context->team->all, last, report);
    tenfold_report_free(report);
    tenfold_tensor_free(x);
    tenfold_context_free(context);
    tenfold_options_free(asked.options);
    MPI_Finalize();
    return 0;
}
