#include "job/request.h"

#include <string.h>

#include "base/text.h"
#include "description/mode_options.h"
#include "solve/btd/btd.h"
#include "solve/coupled/coupled.h"
#include "solve/cp/cp.h"
#include "solve/loss/loss.h"
#include "solve/parafac2/parafac2.h"
#include "solve/tucker/tucker.h"
#include "study/rank.h"
#include "study/studies.h"

static const char *const init_words[] = {"auto", "random", "svd", "algebraic", "purest", NULL};

/* The number of words, for any other. */
static int place_among(const char *const *words, const char *word) {
    int place = 0;
    while (words[place] && strcmp(words[place], word) != 0) place++;
    return place;
}

bool options_name_start_file(const tenfold_options *options) {
    return place_among(init_words, option_text(options, "init")) == INIT_FILE;
}

static const solver *const solvers[] = {
    [TENFOLD_CP] = &cp_solver,   [TENFOLD_TUCKER] = &tucker_solver,   [TENFOLD_BTD] = &btd_solver,
    [TENFOLD_LL1] = &ll1_solver, [TENFOLD_COUPLED] = &coupled_solver, [TENFOLD_PARAFAC2] = &parafac2_solver};

const solver *solver_named(const char *command) {
    for (int kind = 0; kind < kind_count; kind++)
        if (strcmp(command, kind_table[kind].name) == 0) return solvers[kind];
    return strcmp(command, "rank") == 0 ? &cp_solver : NULL;
}

static const char *first_rule_given(const tenfold_options *options) {
    static const char *const rules[] = {"max-iters", "tol", "target-error", "step-tol"};
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (option_given(options, rules[i])) return rules[i];
    return NULL;
}

static plan read_options(const request *asked) {
    const tenfold_options *options = asked->options;
    plan job = {.command = asked->chooses_rank ? "rank" : kind_name(asked->kind),
                .options = options,
                .solver = solvers[asked->kind],
                .type = asked->type,
                .order = asked->order,
                .size.kind = asked->kind,
                .chooses_rank = asked->chooses_rank,
                .error = option_real(options, "error"),
                .max_error = option_real(options, "max-error"),
                .packs = option_is(options, "pack", "true"),
                .method_name = option_text(options, "method"),
                .init_name = option_text(options, "init"),
                .starts = option_integer(options, "starts"),
                .seed = option_integer(options, "seed"),
                .learning_rate = option_real(options, "learning-rate"),
                .is_constrained = option_given(options, "constraint"),
                .has_fixed_modes = option_given(options, "fix"),
                .rules = stop_rules_of(options),
                .given_rule = first_rule_given(options),
                .time_limit = option_real(options, "time-limit"),
                .memory_limit = option_bytes(options, "memory"),
                .is_on_gpu = option_is(options, "device", "gpu"),
                .checkpoint = option_text(options, "checkpoint"),
                .checkpoint_every = option_real(options, "checkpoint-every")};
    memcpy(job.shape, asked->shape, (size_t)asked->order * sizeof *job.shape);
    job.is_auto = option_is(options, "method", "auto");
    job.init = (init_choice)place_among(init_words, job.init_name);
    job.by_accuracy = job.error > 0 || job.max_error > 0;
    job.has_start = asked->has_model || job.init == INIT_FILE;
    return job;
}

static tenfold_status read_scaling(plan *job) {
    unsigned standardised = option_modes(job->options, "standardize");
    unsigned scaled = standardised | option_modes(job->options, "scale");
    if (standardised && (option_given(job->options, "center") || option_given(job->options, "scale")))
        return INVALID("--standardize stands for both --center and --scale, so it goes with neither");
    job->centred_modes = standardised ? every_mode(job->order) & ~standardised : option_modes(job->options, "center");
    job->scaled_mode = scaled ? __builtin_ctz(scaled) : NO_MODE;
    return TENFOLD_OK;
}

static tenfold_status read_ridge(plan *job) {
    const double largest = 1e9; /* as for the constraints' weights */
    const char *text = option_text(job->options, "ridge");
    bool can_shrink = !job->by_accuracy && !job->method->direct;
    job->shrinks = can_shrink && (text ? strcmp(text, "auto") == 0 : job->is_auto);
    if (!text || strcmp(text, "auto") == 0) return TENFOLD_OK;
    if (!text_to_real(text, &job->ridge) || !(job->ridge >= 0 && job->ridge <= largest))
        return INVALID("--ridge '%.100s' is neither auto nor a number from 0 to %g", text, largest);
    if (can_shrink || job->ridge == 0) return TENFOLD_OK;
    return job->by_accuracy ? INVALID("--ridge needs --ranks, since it would spoil the error that is promised")
                            : INVALID("--method %s cannot honour --ridge; auto and hooi can", job->method_name);
}

static tenfold_status refuse_named_bounds(const tenfold_options *options) {
    static const char *const names[] = {"error", "max-error"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (option_given(options, names[i]) && strchr(option_text(options, names[i]), '='))
            return INVALID("a model has one --%s; tenfold archive takes one for each variable", names[i]);
    return TENFOLD_OK;
}

static const char *dense_need(list_facts listing, const plan *job) {
    bool lists_zeros = !listing.unlisted_are_missing;
    if (job->centred_modes && lists_zeros && job->implied_scaling == SCALING_OF_START) return "a centred start";
    if (job->centred_modes && lists_zeros) return option_given(job->options, "center") ? "--center" : "--standardize";
    if (job->by_accuracy) return job->error > 0 ? "--error" : "--max-error";
    if (job->folds && lists_zeros) return "--folds, which hides zeros too,";
    if (job->is_on_gpu) return "--device gpu";
    if (job->method->needs_slabs) return job->method->needs_slabs;
    if (has_large_core(&job->size, job->order)) return "so large a core";
    return lists_zeros && listing.lists_gaps ? "a fit with NaN among zeros that are not listed" : NULL;
}

void plan_settle_storage(list_facts listing, plan *job) {
    job->needs_dense = listing.is_sparse ? dense_need(listing, job) : NULL;
    plan_set_traits(job, data_traits_of(listing.is_sparse && !job->needs_dense));
}

/* The command rank takes the options of all its kinds. */
static tenfold_status refuse_options_of_parts(const tenfold_options *options, tenfold_kind kind) {
    tenfold_options of_fit = options_without(options, "max-rank kind split-half");
    if (kind_table[kind].has_parts) return options_check_for(&of_fit, kind_name(kind));
    bool has_any =
        option_given(options, "indices") || option_given(options, "part-weights") || option_given(options, "for-part");
    return has_any ? INVALID("--indices, --part-weights and --for-part are for --kind coupled") : TENFOLD_OK;
}

tenfold_status request_plan(pool *owner, const request *given, plan *result) {
    request numbered = *given;
    const request *asked = &numbered;
    tenfold_options *options = NULL;
    TRY(POOL_NEW(owner, 1, &options));
    described x = {given->order, given->shape, given->description};
    TRY(options_number_modes(owner, x, given->options, options));
    TRY(options_check_for(options, given->chooses_rank ? "rank" : kind_name(given->kind)));
    if (given->chooses_rank) TRY(rank_largest_fit(owner, options, x.order, x.shape, &numbered.kind, options));
    if (kind_table[numbered.kind].has_parts && !asked->stack)
        return INVALID("this is for models of one tensor, and %s has several parts", kind_name(numbered.kind));
    if (given->chooses_rank) TRY(refuse_options_of_parts(options, numbered.kind));
    numbered.options = options;
    *result = read_options(asked);
    result->variable_mode = described_variable_mode(x);
    TRY(read_scaling(result));
    if (asked->has_model && option_given(asked->options, "init"))
        return INVALID("a starting model leaves no use for --init");
    TRY(refuse_named_bounds(asked->options));
    if (option_given(asked->options, "checkpoint-every") && !result->checkpoint)
        return INVALID("--checkpoint-every needs --checkpoint");
    if (result->is_on_gpu && option_is(asked->options, "storage", "stream"))
        return INVALID("--device gpu holds the tensor in memory, so it does not go with --storage stream");
    TRY(result->solver->complete_plan(owner, result));
    result->size.stack = asked->stack;
    TRY(read_ridge(result));
    TRY(loss_complete_plan(owner, result));
    TRY(studies_complete_plan(result));
    plan_settle_storage(asked->listing, result);
    return TENFOLD_OK;
}
