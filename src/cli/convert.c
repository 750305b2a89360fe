#include <string.h>
#include <strings.h>

#include "cli/command.h"

/* A raw file does not record its order, so that must not depend on the input's. */
static int settle_raw_order(const invocation *call) {
    const char *extension = strrchr(call->output, '.');
    bool is_raw = strcasecmp(extension, ".raw") == 0 || strcasecmp(extension, ".bin") == 0;
    if (!is_raw || tenfold_options_get(call->options, "order")) return 0;
    return show_failure(call, tenfold_options_set(call->options, "order", "C"));
}

static int convert(invocation *call) {
    int holds_model = 0;
    STEP(find_model(call, 0, call->operand_count, &holds_model));
    STEP(check_output(call, call->output, holds_model, call->operands[0]));
    if (!holds_model || tenfold_options_get(call->options, "dataset")) {
        STEP(refuse_unused_part(call));
        STEP(settle_raw_order(call));
        CHECK(call, tenfold_tensor_open_beside(call->context, call->operand_count, operands_from(call, 0), NULL,
                                               call->options, &call->tensor));
        STEP(protect_inputs(call));
        return write_tensor(call);
    }
    STEP(refuse_tensor_options(call, NULL));
    STEP(read_model(call, 0));
    CHECK(call, tenfold_model_unpack(call->models[0]));
    CHECK(call, tenfold_model_describe(call->models[0], &call->report));
    CHECK(call, tenfold_model_write(call->models[0], call->output));
    take_report(call);
    return 0;
}

const command convert_command = {"convert",
                                 "IN... -o OUT",
                                 "Write a tensor or a model in another format, or unpack a model",
                                 "  tenfold convert data.mat --dataset X -o X.npy\n"
                                 "  tenfold convert X.h5 --order F -o X.raw\n"
                                 "  tenfold convert ratings.csv -o ratings.tns\n"
                                 "  tenfold convert model.npz -o model.mat\n"
                                 "  tenfold convert model.npz -o loadings.csv\n",
                                 .operand_count = 1,
                                 .takes_files = true,
                                 .needs_output = true,
                                 .run = convert};
