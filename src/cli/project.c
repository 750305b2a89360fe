#include "cli/command.h"

static int project(invocation *call) {
    STEP(check_output(call, call->output, true, call->operands[0]));
    STEP(check_output(call, call->output, true, tenfold_options_get(call->options, "weights")));
    if (!tenfold_options_get(call->options, "along")) CHECK(call, tenfold_options_set(call->options, "along", "0"));
    STEP(read_model(call, 0));
    CHECK(call, tenfold_tensor_open_beside(call->context, call->operand_count - 1, operands_from(call, 1),
                                           call->models[0], call->options, &call->tensor));
    STEP(protect_inputs(call));
    CHECK(call, tenfold_model_project(call->models[0], call->tensor, call->options, &call->models[1], &call->report));
    if (call->output) CHECK(call, tenfold_model_write(call->models[1], call->output));
    take_report(call);
    return 0;
}

const command project_command = {"project",
                                 "MODEL X...",
                                 "Score new samples on a model, and say which do not belong",
                                 "  tenfold project model.npz new.npy -o scores.npz\n"
                                 "  tenfold project model.npz new.csv --along patient -o scores.csv\n",
                                 .operand_count = 2,
                                 .takes_files = true,
                                 .run = project};
