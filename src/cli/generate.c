#include "cli/command.h"

static int generate(invocation *call) {
    tenfold_kind kind = TENFOLD_CP;
    STEP(operand_kind(call, &kind));
    STEP(check_output(call, call->output, false, NULL));
    STEP(check_output(call, call->truth, true, call->output));
    CHECK(call, tenfold_generate(call->context, kind, call->options, &call->tensor, call->models));
    STEP(write_tensor(call));
    return call->truth ? show_failure(call, tenfold_model_write(call->models[0], call->truth)) : 0;
}

const command generate_command = {
    "generate",
    "cp|tucker|btd|ll1 --shape I0xI1x... -o X.npy",
    "Make a tensor from a random model",
    "  tenfold generate cp --shape 40x50x60 --rank 5 --noise 0.1 -o X.npy --truth truth.npz\n"
    "  tenfold generate tucker --shape 40x50x60 --ranks 4,5,6 --dtype complex64 -o X.npy\n"
    "  tenfold generate btd --shape 40x50x60 --blocks 3x3x3,2x4x3 -o X.npy\n"
    "  tenfold generate cp --shape 900x800x700 --rank 5 --entries 200000 --unlisted missing -o X.tns\n",
    .operand_count = 1,
    .needs_output = true,
    .run = generate};
