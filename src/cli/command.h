/* The program's commands, and what each gets to work with. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "tenfold.h"

enum { MOST_MODELS = 2, EXIT_TRY_AGAIN = 75 };

/* One run of the program. Whatever a command leaves in the handles is freed at its end. */
typedef struct invocation {
    const struct command *command;
    int operand_count;
    char **operands;
    tenfold_options *options;
    char *output, *truth, *fill; /* the program's own options */
    bool json, quiet, dry_run, help;

    bool is_root;     /* the one process that prints */
    bool has_verdict; /* so the summary is shown whatever the status */
    bool has_taken_part;
    double began; /* by program_seconds */
    tenfold_context *context;
    tenfold_tensor *tensor;
    tenfold_model *models[MOST_MODELS];
    tenfold_archive *archive;
    tenfold_report *report;
    json_t *summary; /* printed if the command succeeds */
} invocation;

typedef struct command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *job;
    const char *examples;
    int operand_count;
    bool takes_files; /* its last operand may be many files, or give way to --files */
    bool needs_output;
    bool stops_on_signals;
    /* Returns the exit status, the same on every process, having said what went wrong. */
    int (*run)(invocation *call);
} command;

extern const command cp_command, rank_command, tucker_command, btd_command, ll1_command, coupled_command,
    parafac2_command, project_command, archive_command, reconstruct_command, compare_command, info_command,
    generate_command, convert_command, bench_command;
/* In the order of the help, ending with NULL. */
extern const command *const commands[];

/* Returns from a command if a step fails: one of the library's, whose message it shows, or one that has spoken. */
#define CHECK(call, status) STEP(show_failure(call, status))
#define STEP(exit_status)                                                                                              \
    do {                                                                                                               \
        int stepped = (exit_status);                                                                                   \
        if (stepped != 0) return stepped;                                                                              \
    } while (0)

/* Both print a message once, and return the exit status. */
int show_failure(const invocation *call, tenfold_status status);
int refuse(const invocation *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Moves call->report's keys into the summary. */
void take_report(invocation *call);
/* The operands from that one on, for the library. */
static inline const char *const *operands_from(const invocation *call, int first) {
    return (const char *const *)call->operands + first;
}
/* Whether so many operands from the first are a single file that holds a model. */
int find_model(invocation *call, int first, int count, int *holds_model);
/* Reads an operand into call->models[operand], or only its part if that is asked for. */
int read_model(invocation *call, int operand);
/* Refuses the option "part" where no model has had one. */
int refuse_unused_part(const invocation *call);
/* Reads so many operands into call->models[first] if they are a model, and otherwise into call->tensor. */
int read_operands(invocation *call, int first, int count);
/* Writes call->tensor to the output, and describes it in the summary. */
int write_tensor(invocation *call);
/* For a command that reads only models. `used` lists the options that it has a use for all the same, or is NULL. */
int refuse_tensor_options(const invocation *call, const char *used);
/* The kind that the first operand names. */
int operand_kind(const invocation *call, tenfold_kind *kind);
/* `b` may be NULL. Collective. */
bool names_same_file(const invocation *call, const char *a, const char *b);
/* Refuses an output that could not be written, or that is the same file as `input`, which may be NULL. */
int check_output(const invocation *call, const char *path, bool for_model, const char *input);
/* Refuses an output that is one of call->tensor's files. */
int protect_inputs(const invocation *call);
double program_seconds(void);
/* The library counts from its own call, and the user from the program's start. */
int shorten_time_limit(const invocation *call);
/* Whether `wanted` is one of the space-separated `words`. */
bool has_word(const char *words, const char *wanted);

/* Collective. */
bool names_archive(const invocation *call, const char *path);
/* What info, compare and reconstruct do when their first operand is an archive. */
int describe_archive(invocation *call);
int compare_archive(invocation *call);
int restore_archive(invocation *call);
