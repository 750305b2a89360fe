/* The commands that fit a model. They differ only in the library's call. */
#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"

static tenfold_kind kind_of(const command *chosen) {
    if (chosen == &tucker_command) return TENFOLD_TUCKER;
    if (chosen == &btd_command) return TENFOLD_BTD;
    if (chosen == &coupled_command) return TENFOLD_COUPLED;
    if (chosen == &parafac2_command) return TENFOLD_PARAFAC2;
    return chosen == &ll1_command ? TENFOLD_LL1 : TENFOLD_CP;
}

/* The library knows only the size of a packed model's numbers. */
static void report_file_size(json_t *summary, const char *path) {
    double bytes = json_number_value(json_object_get(summary, "bytes"));
    double compression = json_number_value(json_object_get(summary, "compression"));
    struct stat facts;
    if (bytes == 0 || stat(path, &facts) != 0) return;
    json_object_set_new(summary, "bytes", json_integer(facts.st_size));
    json_object_set_new(summary, "compression", json_real(compression * bytes / (double)facts.st_size));
}

static int write_model(invocation *call, const char *path) {
    double began = program_seconds();
    if (path) CHECK(call, tenfold_model_write(call->models[0], path));
    if (path && call->is_root) report_file_size(call->summary, path);
    json_object_set_new(json_object_get(call->summary, "seconds"), "write", json_real(program_seconds() - began));
    return 0;
}

static int size_job(invocation *call) {
    CHECK(call, tenfold_estimate_files(call->context, call->operand_count, operands_from(call, 0),
                                       kind_of(call->command), call->options, &call->report));
    take_report(call);
    return 0;
}

/* A fit may go on from its own output, but nothing else that it starts from would be in the new model. */
static int protect_start(invocation *call) {
    const char *start = tenfold_options_get(call->options, "init");
    if (!call->output || !names_same_file(call, call->output, start)) return 0;
    CHECK(call, tenfold_model_read(call->context, start, &call->models[1]));
    CHECK(call, tenfold_model_meta(call->models[1], &call->report));
    bool is_plain_fit = tenfold_report_text(call->report, "summary.command") &&
                        !tenfold_report_text(call->report, "problem.command") &&
                        !tenfold_report_text(call->report, "other_array");
    tenfold_report_free(call->report);
    tenfold_model_free(call->models[1]);
    call->report = NULL;
    call->models[1] = NULL;
    return is_plain_fit && !tenfold_options_get(call->options, "fix") ? 0
                                                                      : check_output(call, call->output, true, start);
}

static int solve(invocation *call) {
    const char *checkpoint = tenfold_options_get(call->options, "checkpoint");
    if (call->command == &rank_command && !tenfold_options_get(call->options, "max-rank"))
        return refuse(call, "rank needs --max-rank");
    if (call->dry_run) return size_job(call);
    if (tenfold_options_get(call->options, "processes")) return refuse(call, "--processes is for --dry-run");
    STEP(check_output(call, call->output, true, call->operands[0]));
    if (checkpoint) STEP(check_output(call, call->output, true, checkpoint));
    STEP(check_output(call, call->output, true, tenfold_options_get(call->options, "weights")));
    STEP(protect_start(call));
    CHECK(call, tenfold_tensor_read_to_fit(call->context, call->operand_count, operands_from(call, 0),
                                           kind_of(call->command), call->options, &call->tensor));
    STEP(protect_inputs(call));
    tenfold_tensor_allow_overwrite(call->tensor);
    STEP(shorten_time_limit(call));
    if (call->command == &rank_command)
        CHECK(call, tenfold_choose_rank(call->tensor, call->options, call->models, &call->report));
    else
        CHECK(call, tenfold_decompose(call->tensor, kind_of(call->command), call->options, NULL, call->models,
                                      &call->report));
    const char *stop = tenfold_report_text(call->report, "stop");
    bool is_unfinished = stop && (strcmp(stop, "signal") == 0 || strcmp(stop, "time_limit") == 0);
    take_report(call);
    if (!is_unfinished || !checkpoint) return write_model(call, call->output);
    STEP(write_model(call, NULL)); /* an output that exists tells a script that the job is done */
    return EXIT_TRY_AGAIN;
}

#define SOLVER .operand_count = 1, .takes_files = true, .stops_on_signals = true, .run = solve

const command cp_command = {"cp", "X... --rank R", "Fit a CP model: a sum of rank-one components",
                            "  mpirun -np 4 tenfold cp X.npy --rank 10 -o model.npz\n"
                            "  tenfold cp X.npy --rank 3 --constraint nonneg --starts 5 -o model.npz\n"
                            "  tenfold cp X.npy --rank 3 --method gn --init svd --json\n",
                            SOLVER};

const command rank_command = {"rank", "X... --max-rank R", "Choose a rank by what predicts and what replicates",
                              "  tenfold rank X.npy --max-rank 8\n"
                              "  tenfold rank X.npy --max-rank 8 -o suggested.npz --json\n",
                              SOLVER};

const command tucker_command = {
    "tucker", "X... --ranks R0,R1,... | --error E", "Fit a Tucker model, by size or by accuracy",
    "  mpirun -np 4 tenfold tucker X.npy --error 1e-4 -o model.npz\n"
    "  tenfold tucker X.npy --ranks 10,10,5 --method hooi -o model.npz\n"
    "  tenfold tucker step*.nc --dataset u,v,T --standardize variable --error 1e-3 --pack -o run.npz\n",
    SOLVER};

const command btd_command = {"btd", "X... --blocks 3x3x3,2x4x3", "Fit block terms, each with its own multilinear rank",
                             "  mpirun -np 4 tenfold btd X.npy --blocks 3x3x3,2x4x3 -o model.npz\n", SOLVER};

const command ll1_command = {"ll1", "X... --blocks 2,3,4", "Fit rank-(Lr,Lr,1) terms to a tensor of three modes",
                             "  mpirun -np 4 tenfold ll1 X.npy --blocks 2,3,4 -o model.npz\n"
                             "  tenfold ll1 image.npy --blocks 20,20,20 --constraint nonneg -o model.npz\n",
                             SOLVER};

const command coupled_command = {
    "coupled", "X Y... --rank R", "Fit CP models to several tensors that share modes",
    "  tenfold coupled spectra.nc assays.nc --rank 4 -o model.npz\n"
    "  tenfold coupled X.npy Y.npy --indices ijk,il --for-part 1:loss=poisson --rank 4 -o model.npz\n",
    SOLVER};

const command parafac2_command = {
    "parafac2", "A B... --rank R", "Fit slices whose profiles drift and whose lengths differ",
    "  tenfold parafac2 run*.npy --rank 3 -o model.npz\n"
    "  tenfold parafac2 runs.csv --modes run,time,mass --rank 3 --constraint nonneg -o model.npz\n",
    SOLVER};
