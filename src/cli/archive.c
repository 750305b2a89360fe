/* The command `archive`, and what the other commands do with one. */
#include <string.h>
#include <strings.h>

#include "cli/command.h"

bool names_archive(const invocation *call, const char *path) {
    int found = call->is_root && tenfold_is_archive(path);
    MPI_Bcast(&found, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return found;
}

/* `used` lists the options that have a use beside those of every command. */
static int open_archive(invocation *call, const char *used) {
    for (int i = 0; tenfold_option_at(i); i++) {
        const char *name = tenfold_option_at(i)->name;
        if (tenfold_options_get(call->options, name) && !has_word(used, name) && !has_word("threads memory", name))
            return refuse(call, "%s is an archive, with which this command has no use for --%s", call->operands[0],
                          name);
    }
    return show_failure(call, tenfold_archive_open(call->context, call->operands[0], call->options, &call->archive));
}

int describe_archive(invocation *call) {
    STEP(open_archive(call, ""));
    CHECK(call, tenfold_archive_describe(call->archive, &call->report));
    take_report(call);
    return 0;
}

/* A script may delete the originals on the strength of the status. */
int compare_archive(invocation *call) {
    STEP(open_archive(call, "dataset files join"));
    CHECK(call, tenfold_archive_compare(call->archive, call->operand_count - 1, operands_from(call, 1), call->options,
                                        &call->report));
    bool holds = tenfold_report_number(call->report, "holds") == 1;
    take_report(call);
    call->has_verdict = true;
    return holds ? 0 : TENFOLD_FAILED;
}

/* Any other format than NetCDF takes one tensor. */
static int write_variable(invocation *call) {
    const char *slice = tenfold_options_get(call->options, "slice");
    CHECK(call,
          tenfold_tensor_open_beside(call->context, 1, operands_from(call, 0), NULL, call->options, &call->tensor));
    if (!slice) return write_tensor(call);
    tenfold_tensor *whole = call->tensor;
    tenfold_status status = tenfold_subtensor(whole, slice, &call->tensor);
    tenfold_tensor_free(whole);
    CHECK(call, status);
    return write_tensor(call);
}

int restore_archive(invocation *call) {
    const char *extension = strrchr(call->output, '.');
    if (call->fill)
        return refuse(call, "%s is an archive, which keeps gaps as gaps; --fill takes a model", call->operands[0]);
    STEP(open_archive(call, "dataset slice"));
    if (!extension || strcasecmp(extension, ".nc") != 0) return write_variable(call);
    CHECK(call, tenfold_archive_restore(call->archive, call->output, call->options, &call->report));
    take_report(call);
    return 0;
}

static int store(invocation *call) {
    STEP(shorten_time_limit(call));
    CHECK(call, tenfold_archive_files(call->context, call->operand_count, operands_from(call, 0), call->output,
                                      call->options, &call->report));
    bool is_unfinished = tenfold_report_text(call->report, "stop");
    take_report(call);
    return is_unfinished ? EXIT_TRY_AGAIN : 0;
}

const command archive_command = {
    "archive",
    "FILE... -o RUN.tenfold",
    "Keep whole NetCDF datasets within error bounds, in an archive that can grow",
    "  tenfold archive step*.nc --max-error T=0.05,ps=2 --max-relative-error q=0.01 -o run.tenfold\n"
    "  tenfold archive later*.nc --append -o run.tenfold\n"
    "  tenfold archive ocean.nc --error 1e-3 -o ocean.tenfold\n",
    .operand_count = 1,
    .takes_files = true,
    .needs_output = true,
    .stops_on_signals = true,
    .run = store};
