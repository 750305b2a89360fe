#include "cli/command.h"

static int bench(invocation *call) {
    tenfold_kind kind = TENFOLD_CP;
    STEP(operand_kind(call, &kind));
    if (call->dry_run)
        CHECK(call, tenfold_estimate_files(call->context, 0, NULL, kind, call->options, &call->report));
    else
        CHECK(call, tenfold_bench(call->context, kind, call->options, &call->report));
    take_report(call);
    json_object_set_new(call->summary, "command", json_string("bench")); /* a dry run's report names the solver */
    return 0;
}

const command bench_command = {"bench",
                               "cp|tucker|btd|ll1 --shape I0xI1x...",
                               "Time a solver on a tensor made in memory",
                               "  mpirun -np 8 tenfold bench cp --shape 800x800x800 --rank 16 --method als --json\n"
                               "  tenfold bench tucker --shape 300x300x300 --ranks 20,20,20 --noise 1e-4 --error 1e-3\n"
                               "  tenfold bench cp --shape 8000x8000x8000 --rank 50 --dry-run --processes 512\n",
                               .operand_count = 1,
                               .stops_on_signals = true,
                               .run = bench};
