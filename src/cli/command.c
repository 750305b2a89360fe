#include "cli/command.h"

#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/printable.h"
#include "cli/progress.h"

const command *const commands[] = {&cp_command,       &rank_command,        &tucker_command,   &btd_command,
                                   &ll1_command,      &coupled_command,     &parafac2_command, &project_command,
                                   &archive_command,  &reconstruct_command, &compare_command,  &info_command,
                                   &generate_command, &convert_command,     &bench_command,    NULL};

int refuse(const invocation *call, const char *format, ...) {
    if (!call->is_root) return TENFOLD_INVALID;
    char message[4096];
    char shown[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    progress_clear();
    printable_copy(message, sizeof shown, shown);
    fprintf(stderr, "tenfold: %s\n", shown);
    return TENFOLD_INVALID;
}

int show_failure(const invocation *call, tenfold_status status) {
    if (status != TENFOLD_OK) refuse(call, "%s", tenfold_last_error());
    return (int)status;
}

void take_report(invocation *call) {
    json_object_update_new(call->summary, json_loads(tenfold_report_json(call->report), 0, NULL));
    tenfold_report_free(call->report);
    call->report = NULL;
}

int find_model(invocation *call, int first, int count, int *holds_model) {
    *holds_model = 0;
    if (count != 1) return 0;
    return show_failure(call,
                        tenfold_file_holds_model(call->context, call->operands[first], call->options, holds_model));
}

/* Of two models that are compared, one may have no parts. */
int read_model(invocation *call, int operand) {
    const char *number = tenfold_options_get(call->options, "part");
    tenfold_model *whole = NULL;
    CHECK(call, tenfold_model_read(call->context, call->operands[operand], &call->models[operand]));
    if (!number || (call->command == &compare_command && tenfold_model_part_count(call->models[operand]) == 0))
        return 0;
    whole = call->models[operand];
    tenfold_status status = tenfold_model_part(whole, strtoll(number, NULL, 10), &call->models[operand]);
    tenfold_model_free(whole);
    call->has_taken_part = true;
    return show_failure(call, status);
}

int refuse_unused_part(const invocation *call) {
    if (call->has_taken_part || !tenfold_options_get(call->options, "part")) return 0;
    return refuse(call, "--part is for coupled and parafac2 models, and %s is none", call->operands[0]);
}

int read_operands(invocation *call, int first, int count) {
    const char *const *paths = operands_from(call, first);
    int holds_model = 0;
    STEP(find_model(call, first, count, &holds_model));
    if (holds_model) return read_model(call, first);
    if (call->tensor)
        return refuse(call, "%s and %s are both tensors; one must be a model", call->operands[0], call->operands[1]);
    const tenfold_model *beside = call->models[0] ? call->models[0] : call->models[1];
    return show_failure(call,
                        tenfold_tensor_open_beside(call->context, count, paths, beside, call->options, &call->tensor));
}

static int describe_tensor(invocation *call) {
    CHECK(call, tenfold_tensor_describe(call->tensor, NULL, &call->report));
    take_report(call);
    return 0;
}

/* Either way, an infinite entry is refused before the file appears. A streamed tensor is surveyed as it is written. */
int write_tensor(invocation *call) {
    bool is_streamed = strcmp(tenfold_tensor_storage(call->tensor), "stream") == 0;
    if (!is_streamed) STEP(describe_tensor(call));
    CHECK(call, tenfold_tensor_write(call->tensor, call->output));
    return is_streamed ? describe_tensor(call) : 0;
}

int refuse_tensor_options(const invocation *call, const char *used) {
    static const char *const names[] = {"dataset",  "shape",   "dtype", "order", "index-base",
                                        "grid",     "storage", "files", "join",  "missing-value",
                                        "unlisted", "modes",   "dates", NULL};
    for (const char *const *name = names; *name; name++)
        if (tenfold_options_get(call->options, *name) && !(used && has_word(used, *name)))
            return refuse(call, "%s holds a model, and --%s is for tensors", call->operands[0], *name);
    return 0;
}

int operand_kind(const invocation *call, tenfold_kind *kind) {
    static const char *const names[] = {
        [TENFOLD_CP] = "cp", [TENFOLD_TUCKER] = "tucker", [TENFOLD_BTD] = "btd", [TENFOLD_LL1] = "ll1"};
    for (*kind = TENFOLD_CP; *kind <= TENFOLD_LL1; (*kind)++)
        if (strcmp(names[*kind], call->operands[0]) == 0) return 0;
    return refuse(call, "%s takes cp, tucker, btd or ll1, not '%s'", call->command->name, call->operands[0]);
}

static bool is_same_inode(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Either may not exist yet. */
static bool is_same_file(const char *a, const char *b) {
    char copies[4][PATH_MAX]; /* dirname and basename may change their argument */
    for (int i = 0; i < 4; i++) snprintf(copies[i], PATH_MAX, "%s", i % 2 ? b : a);
    if (is_same_inode(a, b)) return true;
    return strcmp(basename(copies[0]), basename(copies[1])) == 0 &&
           is_same_inode(dirname(copies[2]), dirname(copies[3]));
}

bool names_same_file(const invocation *call, const char *a, const char *b) {
    int is_same = call->is_root && b && is_same_file(a, b);
    MPI_Bcast(&is_same, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return is_same;
}

int check_output(const invocation *call, const char *path, bool for_model, const char *input) {
    const char *inputs[] = {input, tenfold_options_get(call->options, "files")};
    if (!path) return 0;
    for (int i = 0; i < 2; i++)
        if (names_same_file(call, path, inputs[i]))
            return refuse(call, "%s: the output would replace %s, which this command also uses", path, inputs[i]);
    return show_failure(call, tenfold_file_check_output(call->context, path, for_model));
}

int protect_inputs(const invocation *call) {
    int clashes = call->is_root && tenfold_tensor_uses_file(call->tensor, call->output);
    MPI_Bcast(&clashes, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return clashes ? refuse(call, "%s: the output would replace one of the tensor's files", call->output) : 0;
}

double program_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int shorten_time_limit(const invocation *call) {
    const double least_seconds = 1e-9; /* since 0 is no limit */
    const char *limit = tenfold_options_get(call->options, "time-limit");
    if (!limit) return 0;
    double left = strtod(limit, NULL) - (program_seconds() - call->began);
    MPI_Bcast(&left, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return show_failure(call, tenfold_options_set_number(call->options, "time-limit", fmax(left, least_seconds)));
}
