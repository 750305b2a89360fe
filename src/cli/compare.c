#include "cli/command.h"

static int compare(invocation *call) {
    tenfold_model *const *models = call->models;
    int is_model_first = 0;
    int is_model_second = 0;
    if (names_archive(call, call->operands[0])) {
        STEP(find_model(call, 1, call->operand_count - 1, &is_model_second));
        if (!is_model_second) return compare_archive(call);
    }
    STEP(find_model(call, 0, 1, &is_model_first));
    if (call->operand_count != 2 && !is_model_first)
        return refuse(call, "%s is not a model, which must come before the files of a tensor", call->operands[0]);
    if (is_model_first) STEP(read_operands(call, 0, 1));
    STEP(read_operands(call, 1, call->operand_count - 1));
    if (!is_model_first) STEP(read_operands(call, 0, 1));
    STEP(refuse_unused_part(call));
    if (!call->tensor) STEP(refuse_tensor_options(call, NULL));
    if (call->tensor)
        CHECK(call,
              tenfold_model_assess(models[0] ? models[0] : models[1], call->tensor, call->options, &call->report));
    else
        CHECK(call, tenfold_model_match(models[0], models[1], call->options, &call->report));
    take_report(call);
    return 0;
}

const command compare_command = {"compare",
                                 "A B | MODEL X... | ARCHIVE FILE...",
                                 "Match the terms of two models, or measure a model or an archive against data",
                                 "  tenfold compare model.npz truth.npz\n"
                                 "  tenfold compare model.npz X.npy\n"
                                 "  tenfold compare model.npz X.npy --by 0\n"
                                 "  tenfold compare first.npz second.npz --skip 0\n"
                                 "  tenfold compare model.npz held_out.tns\n"
                                 "  tenfold compare run.tenfold step*.nc\n",
                                 .operand_count = 2,
                                 .takes_files = true,
                                 .run = compare};
