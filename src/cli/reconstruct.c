#include <string.h>

#include "cli/command.h"

static int fill(invocation *call) {
    if (tenfold_options_get(call->options, "slice")) return refuse(call, "--fill writes all of X and takes no --slice");
    if (tenfold_options_get(call->options, "at")) return refuse(call, "--fill writes all of X and takes no --at");
    char *model = call->operands[0];
    call->operands[0] = call->fill; /* any further operands are more of its files */
    tenfold_status status = tenfold_tensor_open_beside(call->context, call->operand_count, operands_from(call, 0),
                                                       call->models[0], call->options, &call->tensor);
    call->operands[0] = model;
    CHECK(call, status);
    CHECK(call, tenfold_model_fill(call->models[0], call->tensor, &call->report));
    take_report(call);
    return 0;
}

/* The entries are computed as they are written, unless dense storage is asked for. */
static int expand(invocation *call) {
    const char *storage = tenfold_options_get(call->options, "storage");
    const char *places = tenfold_options_get(call->options, "at");
    STEP(refuse_tensor_options(call,
                               places ? "dtype index-base dataset unlisted modes dates" : "dtype order grid storage"));
    if (places) STEP(check_output(call, call->output, false, places));
    if (!storage || strcmp(storage, "auto") == 0) CHECK(call, tenfold_options_set(call->options, "storage", "stream"));
    return show_failure(call, tenfold_model_reconstruct(call->models[0], call->options, &call->tensor));
}

static int reconstruct(invocation *call) {
    STEP(check_output(call, call->output, false, call->operands[0]));
    if (names_archive(call, call->operands[0])) return restore_archive(call);
    STEP(read_model(call, 0));
    STEP(call->fill ? fill(call) : expand(call));
    return write_tensor(call);
}

const command reconstruct_command = {"reconstruct",
                                     "MODEL|ARCHIVE -o X.npy",
                                     "Write a model as a tensor or an archive as NetCDF, or a slice of either",
                                     "  tenfold reconstruct model.npz -o X.npy\n"
                                     "  tenfold reconstruct model.npz --slice 0:10,:,3 -o part.npy\n"
                                     "  tenfold reconstruct run.tenfold --dataset T --slice 40 -o step.nc\n"
                                     "  tenfold reconstruct model.npz --at wanted.tns -o values.tns\n"
                                     "  tenfold reconstruct model.npz --fill gaps.npy -o filled.npy\n",
                                     .operand_count = 1,
                                     .needs_output = true,
                                     .run = reconstruct};
