#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "cli/print.h"
#include "cli/progress.h"

static void show_notes(const invocation *call) {
    size_t index = 0;
    json_t *warning = NULL;
    json_array_foreach(json_object_get(call->summary, "warnings"), index, warning)
        fprintf(stderr, "tenfold: note: %s\n", json_string_value(warning));
}

/* A launcher forwards a long line in parts, so a note that followed the JSON could land inside it in a shared log. */
static void show_summary(const invocation *call) {
    progress_clear();
    if (call->json) {
        show_notes(call);
        json_dumpf(call->summary, stdout, JSON_ENSURE_ASCII);
        putchar('\n');
    } else {
        print_summary(call->summary);
        fflush(stdout);
        show_notes(call);
    }
}

/* The wheel's program has none. */
static bool has_mpi(void) {
    int is_running = 0;
    MPI_Initialized(&is_running);
    return is_running;
}

/* A process may fail alone here, for want of memory or with arguments of its own, and must not leave the others
 * waiting. */
static int read_arguments(invocation *call, int argc, char **argv) {
    int own = show_failure(call, tenfold_options_create(&call->options));
    if (own == 0) own = parse_arguments(call, argc - 1, (const char **)argv + 1);
    int worst = own;
    if (has_mpi()) MPI_Allreduce(&own, &worst, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (own == 0 && worst != 0) refuse(call, "another process could not read its arguments");
    return worst;
}

static int run_command(invocation *call, int argc, char **argv) {
    STEP(read_arguments(call, argc, argv));
    if (call->help) {
        if (call->is_root) print_command_help(call->command);
        return 0;
    }
    CHECK(call, has_mpi() ? tenfold_context_create(MPI_COMM_WORLD, call->options, &call->context)
                          : tenfold_context_create_local(call->options, &call->context));
    tenfold_context_set_progress(call->context, progress_show, call);
    tenfold_context_set_reading_progress(call->context, progress_show_reading, call);
    call->summary = json_pack("{ss}", "command", call->command->name);
    int status = call->command->run(call);
    if (call->is_root && (status == 0 || status == EXIT_TRY_AGAIN || call->has_verdict)) show_summary(call);
    return status;
}

static int refuse_command(const invocation *call, const char *word) {
    return refuse(call, "unknown command '%s'; see tenfold --help", word);
}

static int show_help(const invocation *call, const char *topic) {
    const command *chosen = topic ? command_named(topic) : NULL;
    if (topic && !chosen) return refuse_command(call, topic);
    if (call->is_root && chosen) print_command_help(chosen);
    if (call->is_root && !chosen) print_overview();
    return 0;
}

static int run_without_command(const invocation *call, char **words) {
    if (!words[0]) return refuse(call, "no command given; see tenfold --help");
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0)
        return show_help(call, words[1]);
    if (strcmp(words[0], "--version") != 0) return refuse_command(call, words[0]);
    if (words[1]) return refuse(call, "unexpected '%s' after --version", words[1]);
    if (call->is_root) print_version();
    return 0;
}

/* A summary that could not be written is a failure too, and on every process. */
static int confirm_printing(const invocation *call, int status) {
    int failed = fflush(stdout) != 0 || ferror(stdout);
    if (failed) refuse(call, "cannot write to standard output: %s", strerror(errno));
    MPI_Bcast(&failed, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return failed && status == 0 ? TENFOLD_FAILED : status;
}

static void release(invocation *call) {
    json_decref(call->summary);
    tenfold_report_free(call->report);
    tenfold_tensor_free(call->tensor);
    tenfold_archive_free(call->archive);
    for (int i = 0; i < MOST_MODELS; i++) tenfold_model_free(call->models[i]);
    for (int i = 0; i < call->operand_count; i++) free(call->operands[i]);
    free((void *)call->operands);
    tenfold_context_free(call->context);
    tenfold_options_free(call->options);
    free(call->output);
    free(call->truth);
    free(call->fill);
}

int main(int argc, char **argv) {
    invocation call = {.began = program_seconds(), .command = argc > 1 ? command_named(argv[1]) : NULL};
    if (call.command && call.command->stops_on_signals) progress_catch_signals();
    signal(SIGXFSZ, SIG_IGN);                    /* a limit on file sizes then fails the write, as a full disk does */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0); /* only this reaches a virtual dataset's sources in HDF5 1.10 */
    unsetenv("POSIXLY_CORRECT");                 /* under either, popt would take no option that follows a file */
    unsetenv("POSIX_ME_HARDER");
    call.is_root = start_mpi(&argc, &argv);
    int status = call.command ? run_command(&call, argc, argv) : run_without_command(&call, argv + 1);
    status = confirm_printing(&call, status);
    release(&call);
    MPI_Finalize();
    return status;
}
