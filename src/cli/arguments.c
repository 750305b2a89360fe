#include "cli/arguments.h"

#include <popt.h>
#include <stdlib.h>
#include <string.h>

#define OF_ONE_TENSOR "cp rank tucker btd ll1"
#define SOLVERS OF_ONE_TENSOR " coupled parafac2"
#define EVERY_COMMAND SOLVERS " project archive reconstruct compare info generate convert bench"

enum { OUTPUT, TRUTH, FILL, DRY_RUN, JSON, QUIET, HELP, OWN_OPTION_COUNT, MOST_OPTIONS = 128 };

static const tenfold_option_info own_options[OWN_OPTION_COUNT] = {
    [OUTPUT] = {"output", "FILE", NULL, SOLVERS " project archive reconstruct generate convert",
                "where the result goes; the extension chooses the format"},
    [TRUTH] = {"truth", "MODEL", NULL, "generate", "also write the planted model"},
    [FILL] = {"fill", "X", NULL, "reconstruct", "write the tensor X with its missing entries filled from the model"},
    [DRY_RUN] = {"dry-run", NULL, NULL, OF_ONE_TENSOR " bench", "only size the job, from the shape of its tensor"},
    [JSON] = {"json", NULL, NULL, EVERY_COMMAND, "the summary as one JSON object, alone on standard output"},
    [QUIET] = {"quiet", NULL, NULL, EVERY_COMMAND, "no progress"},
    [HELP] = {"help", NULL, NULL, EVERY_COMMAND, "show this help"},
};

const tenfold_option_info *option_at(int index) {
    return index < OWN_OPTION_COUNT ? &own_options[index] : tenfold_option_at(index - OWN_OPTION_COUNT);
}

bool has_word(const char *words, const char *wanted) {
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (length == strlen(wanted) && strncmp(word, wanted, length) == 0) return true;
        word += length;
    }
    return false;
}

bool command_takes(const command *chosen, const tenfold_option_info *option) {
    return has_word(option->commands, chosen->name);
}

const command *command_named(const char *name) {
    for (const command *const *known = commands; *known; known++)
        if (strcmp((*known)->name, name) == 0) return *known;
    return NULL;
}

/* Takes over `value`. */
static int set_option(invocation *call, int index, char *value) {
    char **texts[] = {[OUTPUT] = &call->output, [TRUTH] = &call->truth, [FILL] = &call->fill};
    bool *flags[] = {[DRY_RUN] = &call->dry_run, [JSON] = &call->json, [QUIET] = &call->quiet, [HELP] = &call->help};
    const tenfold_option_info *option = option_at(index);
    int status = 0;
    if (!command_takes(call->command, option)) {
        status = refuse(call, "--%s is not an option of %s", option->name, call->command->name);
    } else if (index <= FILL) {
        char *earlier = *texts[index];
        *texts[index] = value;
        value = earlier;
    } else if (index < OWN_OPTION_COUNT) {
        *flags[index] = true;
    } else {
        status = show_failure(call, tenfold_options_set(call->options, option->name, value ? value : "true"));
    }
    free(value);
    return status;
}

static int take_operands(invocation *call, poptContext parser) {
    const command *chosen = call->command;
    const char *none[] = {NULL};
    const char **words = poptGetArgs(parser);
    if (!words) words = none;
    int least = chosen->operand_count - (tenfold_options_get(call->options, "files") != NULL);
    int count = 0;
    while (words[count]) count++;
    if (count < least) return refuse(call, "usage: tenfold %s %s", chosen->name, chosen->usage);
    if (count > least && !chosen->takes_files && !call->fill)
        return refuse(call, "unexpected '%s'; usage: tenfold %s %s", words[least], chosen->name, chosen->usage);
    call->operands = (char **)calloc((size_t)count + 1, sizeof *call->operands);
    for (; call->operands && call->operand_count < count; call->operand_count++) {
        call->operands[call->operand_count] = strdup(words[call->operand_count]);
        if (!call->operands[call->operand_count]) break;
    }
    if (!call->operands || call->operand_count < count) return refuse(call, "out of memory");
    return chosen->needs_output && !call->output ? refuse(call, "%s needs -o FILE", chosen->name) : 0;
}

static int parse_with(invocation *call, poptContext parser) {
    int found = 0;
    while ((found = poptGetNextOpt(parser)) > 0) STEP(set_option(call, found - 1, poptGetOptArg(parser)));
    if (found != -1)
        return refuse(call, "%s: %s; see tenfold %s --help", poptBadOption(parser, POPT_BADOPTION_NOALIAS),
                      poptStrerror(found), call->command->name);
    return call->help ? 0 : take_operands(call, parser);
}

/* popt, unlike getopt_long, takes no abbreviations, which a later option could make ambiguous. */
int parse_arguments(invocation *call, int count, const char **words) {
    struct poptOption table[MOST_OPTIONS] = {0};
    for (int i = 0; option_at(i); i++)
        table[i] = (struct poptOption){.longName = option_at(i)->name,
                                       .argInfo = option_at(i)->placeholder ? POPT_ARG_STRING : POPT_ARG_NONE,
                                       .val = i + 1};
    table[OUTPUT].shortName = 'o';
    table[HELP].shortName = 'h';
    poptContext parser = poptGetContext(NULL, count, words, table, POPT_CONTEXT_NO_EXEC);
    int status = parse_with(call, parser);
    poptFreeContext(parser);
    return status;
}
