/* A simulation that archives its field at every step, from its own blocks and on a sub-communicator.
 *
 *     cc in_situ.c $(pkg-config --cflags --libs tenfold) -lm -o in_situ
 *     mpirun -np 5 ./in_situ        runs from the start, and makes puffs.tenfold
 *     mpirun -np 3 ./in_situ 8      restarts after step 8
 *
 * The field is three Gaussian puffs that drift and spread. Each is a product of functions of x, y and z, so a CP model
 * of rank 3 has one puff in each component. At each whole hour such a model goes to step_0.npz, step_1.npz and so on.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenfold.h>

enum { ORDER = 3, PUFFS = 3, STEPS_IN_HOUR = 8, LAST_STEP = 16 };

static const int64_t shape[ORDER] = {48, 40, 32};

/* ---- The simulation, which knows nothing of Tenfold. */

typedef struct subdomain {
    int64_t offsets[ORDER], extents[ORDER];
    double *field; /* in C order */
} subdomain;

static subdomain subdomain_of(MPI_Comm simulation) {
    int processes = 0;
    int process = 0;
    int parts[ORDER] = {0};
    MPI_Comm_size(simulation, &processes);
    MPI_Comm_rank(simulation, &process);
    MPI_Dims_create(processes, ORDER, parts);

    subdomain own;
    for (int n = 0; n < ORDER; n++) {
        int place = process % parts[n];
        process /= parts[n];
        own.offsets[n] = shape[n] * place / parts[n];
        own.extents[n] = shape[n] * (place + 1) / parts[n] - own.offsets[n];
    }
    size_t cells = (size_t)(own.extents[0] * own.extents[1] * own.extents[2]);
    own.field = calloc(cells ? cells : 1, sizeof *own.field);
    if (!own.field) MPI_Abort(MPI_COMM_WORLD, 1);
    return own;
}

static double concentration(const int64_t cell[ORDER], double hours) {
    static const double origins[PUFFS][ORDER] = {{10, 10, 24}, {22, 30, 8}, {34, 20, 16}};
    double variance = 16 + 2 * hours;
    double sum = 0;
    for (int puff = 0; puff < PUFFS; puff++) {
        double x = (double)cell[0] - origins[puff][0] - hours;
        double y = (double)cell[1] - origins[puff][1];
        double z = (double)cell[2] - origins[puff][2];
        sum += (puff + 1) * exp(-(x * x + y * y + z * z) / (2 * variance)) / pow(variance, 1.5);
    }
    return sum;
}

static void advance(subdomain *own, double hours) {
    double *next = own->field;
    for (int64_t i = 0; i < own->extents[0]; i++)
        for (int64_t j = 0; j < own->extents[1]; j++)
            for (int64_t k = 0; k < own->extents[2]; k++)
                *next++ =
                    concentration((int64_t[]){own->offsets[0] + i, own->offsets[1] + j, own->offsets[2] + k}, hours);
}

/* ---- The output. */

static void check(tenfold_status status) {
    if (status == TENFOLD_OK) return;
    fprintf(stderr, "%s\n", tenfold_last_error());
    MPI_Abort(MPI_COMM_WORLD, (int)status);
}

static tenfold_writer *open_archive(tenfold_context *context, double restart_hours) {
    tenfold_options *options = NULL;
    tenfold_writer *archive = NULL;
    check(tenfold_options_create(&options));
    check(tenfold_options_set(options, "max-error", "concentration=1e-6"));
    check(tenfold_writer_open(context, "puffs.tenfold", options, &archive));
    check(tenfold_writer_set_text(archive, "time", "units", "hours since 2030-01-01"));
    check(tenfold_writer_set_text(archive, "concentration", "units", "kg m-3"));
    check(tenfold_writer_rewind(archive, restart_hours)); /* drops the steps that are about to be computed again */
    tenfold_options_free(options);
    return archive;
}

/* Replaces `model`, the last hour's, which is a good start for this one. */
static void analyse(tenfold_tensor *field, const tenfold_options *options, int hour, int prints,
                    tenfold_model **model) {
    tenfold_model *previous = *model;
    tenfold_report *report = NULL;
    char path[32];
    snprintf(path, sizeof path, "step_%d.npz", hour);
    check(tenfold_decompose(field, TENFOLD_CP, options, previous, model, &report));
    check(tenfold_model_write(*model, path));
    if (prints) printf("%s: relative error %.1e\n", path, tenfold_report_number(report, "relative_error"));
    tenfold_report_free(report);
    tenfold_model_free(previous);
}

static void simulate(MPI_Comm simulation, int restart_step, int prints) {
    subdomain own = subdomain_of(simulation);
    tenfold_options *options = NULL;
    tenfold_context *context = NULL;
    tenfold_tensor *field = NULL;
    tenfold_model *model = NULL;
    check(tenfold_options_create(&options));
    check(tenfold_options_set_number(options, "rank", PUFFS));
    check(tenfold_options_set(options, "starts", "3"));
    check(tenfold_context_create(simulation, NULL, &context));

    /* Lent once, and never changed. With ghost cells, give the first inner cell, and strides for NULL. */
    check(
        tenfold_tensor_lend(context, TENFOLD_FLOAT64, ORDER, shape, own.offsets, own.extents, NULL, own.field, &field));
    tenfold_writer *archive = open_archive(context, (double)restart_step / STEPS_IN_HOUR);
    for (int step = restart_step + 1; step <= LAST_STEP; step++) {
        double hours = (double)step / STEPS_IN_HOUR;
        advance(&own, hours);
        check(tenfold_writer_put(archive, "concentration", "time,x,y,z", field));
        check(tenfold_writer_end_step(archive, hours));
        if (step % STEPS_IN_HOUR != 0) continue;
        check(tenfold_writer_flush(archive)); /* as whenever the simulation saves a state to restart from */
        analyse(field, options, step / STEPS_IN_HOUR, prints, &model);
    }

    check(tenfold_writer_close(archive, NULL));
    tenfold_model_free(model);
    tenfold_tensor_free(field);
    tenfold_context_free(context);
    tenfold_options_free(options);
    free(own.field);
}

int main(int argc, char **argv) {
    int provided = 0;
    int processes = 0;
    int process = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);

    /* The last of several processes stands for the rest of a coupled code, and never calls Tenfold. */
    int simulates = process == 0 || process < processes - 1;
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, simulates, process, &part);
    if (simulates) simulate(part, argc > 1 ? (int)strtol(argv[1], NULL, 10) : -1, process == 0);

    MPI_Comm_free(&part);
    MPI_Finalize();
    return 0;
}
