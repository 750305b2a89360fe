#include "cli/command.h"

static int info(invocation *call) {
    bool is_whole = call->operand_count == 1 && !tenfold_options_get(call->options, "dataset");
    if (is_whole && names_archive(call, call->operands[0])) return describe_archive(call);
    STEP(read_operands(call, 0, call->operand_count));
    STEP(refuse_unused_part(call));
    bool wants_n_rank =
        tenfold_options_get(call->options, "n-rank") || tenfold_options_get(call->options, "n-rank-tol");
    if (!call->tensor) STEP(refuse_tensor_options(call, NULL));
    if (call->tensor)
        CHECK(call, tenfold_tensor_describe(call->tensor, call->options, &call->report));
    else if (wants_n_rank)
        return refuse(call, "%s holds a model, and --n-rank is for tensors", call->operands[0]);
    else
        CHECK(call, tenfold_model_describe(call->models[0], &call->report));
    take_report(call);
    return 0;
}

const command info_command = {"info",
                              "FILE...",
                              "Describe a tensor, a model or an archive",
                              "  tenfold info X.npy --n-rank\n"
                              "  tenfold info model.npz --json\n",
                              .operand_count = 1,
                              .takes_files = true,
                              .run = info};
