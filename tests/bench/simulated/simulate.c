/* Times a solver under SimGrid's simulated MPI, and prints one line of JSON.
 *
 * Usage: simulate sweep|run|archive TENSOR KIND [OPTION VALUE]... then [OPTION VALUE]...
 *
 * `sweep` times one iteration, `run` a whole call, and `archive` the archiving of the tensor as one step. The first
 * options are the tensor's. A `generated` one takes those of tenfold_generate. The others have a shape, a grid and
 * perhaps a size, and are `noise`, `gaps` (noise with 5% missing), `counts`, or `periodic` (a planted model).
 *
 * The simulated processes share one address space, so they can all lend the same few blocks: those tensors are the
 * blocks repeated, and may be far larger than this machine. Every process still computes on its whole block. */
#include <math.h>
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
    const char *what, *tensor;
    tenfold_kind kind;
    int order;
    int64_t parts[MAX_ORDER], extents[MAX_ORDER];
    tenfold_options *of_tensor, *options;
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

/* A periodic tensor repeats this part of itself, noise and all, so it is the same on any grid. */
static const int64_t period[] = {64, 128, 128};

static bool is(const char *word, const char *other) {
    return strcmp(word, other) == 0;
}

static const double *noise_blocks(pool *owner, const study *asked, int64_t size) {
    const double top_twentieth = 1.645;
    bool has_gaps = is(asked->tensor, "gaps"), has_counts = is(asked->tensor, "counts");
    double *values = NULL;
    require(pool_allocate(owner, size, sizeof *values, &values) == TENFOLD_OK);
    random_normals(random_stream(0, "simulate"), 0, size, values);
    for (int64_t i = 0; has_gaps && i < size; i++) values[i] = values[i] > top_twentieth ? NAN : values[i];
    for (int64_t i = 0; has_counts && i < size; i++) values[i] = floor(values[i] * values[i]);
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
    plant_period(asked->kind, asked->of_tensor, once);
    for (int64_t i = 0; i < size_product(3, extents); i += period[2]) {
        int64_t fibre = i / extents[2];
        int64_t source = fibre / extents[1] % period[0] * period[1] + fibre % period[1];
        memcpy(values + i, once + source * period[2], (size_t)period[2] * sizeof *values);
    }
    return values;
}

static const double *shared_block(pool *owner, const group *all, const study *asked) {
    int64_t size = size_product(asked->order, asked->extents);
    bool is_periodic = is(asked->tensor, "periodic");
    int64_t copies = is_periodic ? 1 : min64(all->size, ceil_div(shared_bytes, size * (int64_t)sizeof(double)));
    const double *values = NULL;
    if (all->rank == 0) values = is_periodic ? planted_block(owner, asked) : noise_blocks(owner, asked, copies * size);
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

/* Returns the words after the next "then". */
static char **read_options(char **words, tenfold_options **options) {
    require(!tenfold_options_create(options) && !tenfold_options_set(*options, "threads", "1"));
    for (; words[0] && words[1] && !is(words[0], "then"); words += 2)
        require(!tenfold_options_set(*options, words[0], words[1]));
    return words[0] ? words + 1 : words;
}

static study read_study(int count, char **words) {
    require(count >= 3);
    study asked = {words[0], words[1], .kind = TENFOLD_CP};
    while (asked.kind < TENFOLD_LL1 && !is(kind_name(asked.kind), words[2])) asked.kind++;
    read_options(read_options(words + 3, &asked.of_tensor), &asked.options);
    asked.order = text_to_integers(option_text(asked.of_tensor, "grid"), "x", MAX_ORDER, asked.parts);
    require(text_to_integers(option_text(asked.of_tensor, "shape"), "x", MAX_ORDER, asked.extents) == asked.order);
    for (int n = 0; n < asked.order; n++) asked.extents[n] /= asked.parts[n];
    if (!is(asked.what, "sweep")) return asked;
    require(!tenfold_options_set(asked.options, "tol", "0") && !tenfold_options_set(asked.options, "init", "random"));
    require(!tenfold_options_set_number(asked.options, "max-iters", ITERATIONS));
    return asked;
}

static tenfold_report *do_job(tenfold_context *context, tenfold_tensor *x, const study *asked) {
    tenfold_report *report = NULL;
    tenfold_writer *writer = NULL;
    if (!is(asked->what, "archive")) require(!tenfold_decompose(x, asked->kind, asked->options, NULL, NULL, &report));
    if (report) return report;
    require(!tenfold_writer_open(context, "simulated.tenfold", asked->options, &writer));
    require(!tenfold_writer_put(writer, "field", "time,z,y,x", x) && !tenfold_writer_end_step(writer, 0));
    require(!tenfold_writer_close(writer, &report));
    return report;
}

/* `own` becomes the mean over the processes. */
static void print_measures(const group *all, double *own, const tenfold_report *report) {
    MPI_Allreduce(MPI_IN_PLACE, own, MEASURES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (all->rank != 0) return;
    printf("{\"seconds\": %g, \"contraction_seconds\": %g, \"communication_seconds\": %g, \"bytes_sent\": %g, "
           "\"relative_error\": %g}\n",
           own[SECONDS] / all->size, own[CONTRACTING] / all->size, own[COMMUNICATING] / all->size,
           own[BYTES_SENT] / all->size, fmax(0, tenfold_report_number(report, "relative_error")));
}

int main(int argc, char **argv) {
    SCOPED_POOL(memory);
    MPI_Init(&argc, &argv);
    study asked = read_study(argc - 1, argv + 1);
    tenfold_context *context = NULL;
    tenfold_tensor *x = NULL;
    require(!tenfold_context_create(MPI_COMM_WORLD, asked.options, &context));
    if (is(asked.tensor, "generated")) require(!tenfold_generate(context, asked.kind, asked.of_tensor, &x, NULL));
    if (!x) x = lend_tensor(&memory, context, &asked);
    MPI_Barrier(MPI_COMM_WORLD);
    stopwatch watch = {.spent = context->team->spent};
    double first[MEASURES], last[MEASURES];
    tenfold_context_set_progress(context, take_times, &watch);
    read_meter(watch.spent, first);
    tenfold_report *report = do_job(context, x, &asked);
    read_meter(watch.spent, last);
    for (int m = 0; m < MEASURES; m++)
        last[m] = !is(asked.what, "sweep")
                      ? last[m] - first[m]
                      : (watch.totals[ITERATIONS][m] - watch.totals[ITERATIONS - PERIOD][m]) / PERIOD;
    print_measures(&context->team->all, last, report);
    tenfold_report_free(report);
    tenfold_tensor_free(x);
    tenfold_context_free(context);
    tenfold_options_free(asked.of_tensor);
    tenfold_options_free(asked.options);
    MPI_Finalize();
    return 0;
}
