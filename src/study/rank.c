#include "study/rank.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "data/copies.h"
#include "dist/memory.h"
#include "model/stack.h"
#include "solve/cp/cp.h"
#include "study/suggest.h"
#include "study/verdict.h"

static tenfold_status join_sizes(pool *owner, int64_t count, const int64_t *sizes, int64_t step, char **text) {
    *text = "";
    for (int64_t i = 0; i < count; i++)
        TRY(pool_format(owner, text, "%s%s%" PRId64, *text, i ? "," : "", sizes[i * step]));
    return TENFOLD_OK;
}

tenfold_kind rank_kind(const tenfold_options *options) {
    int kind = 0;
    while (!option_is(options, "kind", kind_table[kind].name)) kind++;
    return (tenfold_kind)kind;
}

tenfold_status rank_largest_fit(pool *owner, const tenfold_options *options, int order, const int64_t *shape,
                                tenfold_kind *kind, tenfold_options *result) {
    enum { USUAL_SIZE = 4 };
    int64_t most = option_integer(options, "max-rank");
    int64_t sizes[MAX_ORDER] = {most};
    char *text = NULL;
    *kind = rank_kind(options);
    const kind_traits *traits = &kind_table[*kind];
    if (most == 0) return INVALID("rank needs --max-rank");
    if (option_given(options, "max-size") && !traits->has_vector_mode) return INVALID("--max-size is for --kind ll1");
    for (int n = 0; traits->has_one_term && n < order; n++) sizes[n] = min64(most, shape[n]);
    for (int n = 0; traits->has_one_term && n < order; n++)
        sizes[n] = min64(sizes[n], size_product(order, sizes) / sizes[n]);
    if (traits->has_vector_mode)
        *sizes = min64(option_given(options, "max-size") ? option_integer(options, "max-size") : USUAL_SIZE,
                       min64(shape[0], shape[1]));
    TRY(join_sizes(owner,
                   traits->has_one_term ? order
                   : traits->has_cores  ? most
                                        : 1,
                   sizes, traits->has_one_term, &text));
    *result = options_with(options, traits->size_option, text);
    return TENFOLD_OK;
}

/* Coupled tensors have their modes' lengths in the stack. PARAFAC2's mode 0 is split by whole slices. */
static int64_t split_length(const plan *job, int mode) {
    if (kind_of(&job->size)->stacks_modes) return stack_length(job->size.stack, mode);
    return job->size.stack && mode == 0 ? job->size.stack->count : job->shape[mode];
}

static tenfold_status check_halves(const plan *job) {
    if (job->size.stack) return split_length(job, job->split_mode) > 1 ? TENFOLD_OK : INVALID("it has a single index");
    plan shorter = job->plain ? *job->plain : *job;
    shorter.shape[job->split_mode] /= 2;
    if (job->shape[job->split_mode] < 2) return INVALID("mode %d has a single index", job->split_mode);
    return kind_of(&job->size)->has_cores ? TENFOLD_OK : cp_check_options(&shorter);
}

tenfold_status rank_check(const plan *job) {
    if (job->has_start)
        return INVALID(
            "rank fits many ranks, so it cannot start from a model; --init takes auto, random, svd or algebraic");
    return job->split_mode == NO_MODE ? TENFOLD_OK : status_about("--split-half", check_halves(job));
}

/* As the option of its kind would give it; 0 for none. */
static json_t *json_of_candidate(const plan *job, const candidate *row) {
    const kind_traits *kind = kind_of(&job->size);
    if (!row || !kind->has_cores) return json_integer(row ? row->size.terms : 0);
    if (kind->has_one_term) return json_of_sizes(job->order, row->size.ranks);
    json_t *sizes = json_array();
    for (int64_t term = 0; term < row->size.terms; term++)
        if (json_array_append_new(sizes, json_integer(row->size.ranks[term * job->order])) != 0) {
            json_decref(sizes);
            return NULL;
        }
    return sizes;
}

static tenfold_status summarise_candidate(const plan *job, const candidate *row, json_t *cells) {
    const kind_traits *kind = kind_of(&job->size);
    const findings *found = row->best ? &row->best->found : NULL;
    TRY(json_put(cells, kind->size_option, json_of_candidate(job, row)));
    TRY(json_put(cells, "relative_error", json_of_real(found ? found->error : NAN)));
    if (job->plain) TRY(json_put(cells, "deviance", json_of_real(found ? found->deviance : NAN)));
    if (!kind->has_cores && !kind->has_parts)
        TRY(json_put(cells, "core_consistency", json_of_real(found ? found->consistency : NAN)));
    if (!kind->has_one_term) TRY(json_put(cells, "agreement", json_of_real(row->agreement)));
    if (job->folds) TRY(summarise_held_out(cells, row->has_folds ? &row->predicts : NULL, job));
    if (job->split_mode != NO_MODE)
        TRY(json_put(cells, "split_half", json_of_real(row->has_halves ? row->halves.match : NAN)));
    return kind->has_one_term ? TENFOLD_OK
                              : json_put(cells, "degenerate", found ? json_boolean(found->is_degenerate) : json_null());
}

static tenfold_status summarise_candidates(const candidate_list *list, int64_t count) {
    json_t *summary = list->study->run->summary;
    TRY(json_put(summary, "candidates", json_array()));
    for (int64_t i = 0; i < count; i++) {
        json_t *cells = json_object();
        TRY(json_push_to(summary, "candidates", cells));
        TRY(summarise_candidate(list->study->job, &list->rows[i], cells));
    }
    return TENFOLD_OK;
}

/* Under a loss the deviance's root stands for the error. Only its ratios count, so the first is given a half. */
static rank_signs signs_of(const candidate_list *list, const candidate *row, double vanishing) {
    if (!row->best || !list->rows->best) return (rank_signs){1, NAN, NAN};
    const findings *found = &row->best->found;
    bool goes_by_error =
        !list->study->job->plain || found->error <= fmax(vanishing, list->study->job->rules.target_error);
    double error = goes_by_error ? found->error : sqrt(found->deviance / list->rows->best->found.deviance) / 2;
    return (rank_signs){error, found->consistency, row->agreement};
}

/* The ranks go in waves that keep all workers busy. Those past the point where more are hopeless are dropped even if
 * they were fitted, so that the waves do not show. The table grows, for a run that is stopped. */
static tenfold_status fit_ranks(candidate_list *list, rank_evidence *table, rank_signs *signs) {
    enum { TRIALS_FOR_EACH_WORKER = 4 };
    const study *s = list->study;
    bool is_asked = s->job->folds > 0 || s->job->split_mode != NO_MODE;
    int64_t wave = s->threads == 0 ? 1
                   : is_asked      ? list->count
                                   : ceil_div(TRIALS_FOR_EACH_WORKER * study_workers(s), s->job->starts);
    for (; table->count < list->count && (is_asked || !higher_ranks_are_hopeless(table)); table->count++) {
        const candidate *row = &list->rows[table->count];
        if (!row->best) {
            TRY(summarise_candidates(list, table->count));
            TRY(candidates_fit(list, table->count, min64(table->count + wave, list->count)));
        }
        signs[table->count] = signs_of(list, row, table->vanishing);
    }
    for (int64_t i = table->count; i < list->count; i++)
        list->rows[i] = (candidate){list->rows[i].size, .agreement = NAN};
    return TENFOLD_OK;
}

/* The samples are mode 0 by custom. */
static int mode_to_split(const plan *job) {
    enum { LEAST_LENGTH = 4 };
    if (kind_of(&job->size)->stacks_modes) return stack_most_shared(job->size.stack);
    for (int n = 0; n < job->order; n++) {
        const mode_constraint *limit = &job->constraints.modes[n];
        if (split_length(job, n) >= LEAST_LENGTH && !limit->orthogonal) return n;
    }
    return NO_MODE;
}

/* As far as a copy of the tensor fits, and its storage can have gaps. */
static tenfold_status plan_evidence(const study *s) {
    const dataset *data = s->run->problem.data;
    plan *job = s->job;
    shortage lack = {0};
    if (source_is_streamed(source_original(data->source))) return TENFOLD_OK;
    if (s->threads == 0) TRY(team_find_shortage(s->run->team, 2 * replica_bytes(data) / s->run->team->all.size, &lack));
    if (*lack.text) return TENFOLD_OK;
    job->split_mode = mode_to_split(job);
    job->folds = data_can_have_gaps(data) ? USUAL_FOLDS : 0;
    if (folds_check(job) != TENFOLD_OK) job->folds = 0;
    return TENFOLD_OK;
}

static tenfold_status choose_cp_rank(candidate_list *list, verdict *result) {
    const double least_error = 1e-11; /* that a fit in double precision is sure to reach */
    enum { ROUNDINGS = 20 };
    SCOPED_POOL(scratch);
    plan *job = list->study->job;
    rank_signs *signs = NULL;
    bool is_firm = false;
    for (model_size size = {job->size.kind, 1, .stack = job->size.stack}; size.terms <= job->size.terms; size.terms++)
        TRY(candidates_add(list, size));
    /* The signs are those of a CP model. */
    if (job->size.stack && job->folds == 0 && job->split_mode == NO_MODE) TRY(plan_evidence(list->study));
    TRY(POOL_NEW(&scratch, list->count, &signs));
    rank_evidence table = {job->order,
                           job->shape,
                           data_observed(list->study->run->problem.data),
                           fmax(least_error, ROUNDINGS * dtype_epsilon(job->type)),
                           job->rules.target_error,
                           .rows = signs};
    TRY(fit_ranks(list, &table, signs));
    result->suggested = &list->rows[suggest_rank(&table, &result->reason, &is_firm) - 1];
    if (job->folds > 0 || job->split_mode != NO_MODE || is_firm || !job->is_auto || list->count == 1) return TENFOLD_OK;
    /* Only a checkpoint of another version gives a start, and that run goes by the signs alone. */
    if (list->study->run->given) return TENFOLD_OK;
    TRY(summarise_candidates(list, table.count));
    TRY(plan_evidence(list->study));
    return candidates_fit(list, 0, table.count);
}

/* Terms of one size come first. Then those of the best shrink one at a time, for as long as they predict as well. */
static tenfold_status choose_sizes(candidate_list *list) {
    bool has_one_term = kind_of(&list->study->job->size)->has_one_term;
    TRY(has_one_term ? list_tucker_ranks(list) : list_even_terms(list));
    for (int64_t fitted = 0; fitted < list->count;) {
        TRY(candidates_fit(list, fitted, list->count));
        fitted = list->count;
        TRY(summarise_candidates(list, fitted));
        const candidate *best = weigh_evidence(list).predicts;
        if (best && !has_one_term) TRY(list_smaller_terms(list, best->size));
    }
    return TENFOLD_OK;
}

/* All candidates need the same threshold, or their deviances would not compare. The largest leaves the least signal in
 * its residuals. */
static tenfold_status settle_loss(study *s) {
    SCOPED_POOL(scratch);
    outcome *largest = NULL;
    if (!loss_lacks_parameter(s->job->loss)) return TENFOLD_OK;
    TRY(study_fit(&scratch, s, 1, &(trial){VIEW_WHOLE, 0, s->job->size, 0}, &largest));
    s->job->loss.parameter = largest->found.loss_parameter;
    return TENFOLD_OK;
}

static tenfold_status summarise_verdict(const candidate_list *list, const verdict *found) {
    const plan *job = list->study->job;
    json_t *summary = list->study->run->summary;
    double empty = list->rows->has_halves ? list->rows->halves.empty_half : NAN;
    TRY(summarise_candidates(list, list->count));
    TRY(json_put(summary, "suggested", json_of_candidate(job, found->suggested)));
    TRY(json_put(summary, "reason", json_string(found->reason.text)));
    if (job->folds > 0) TRY(json_put(summary, "predicts", json_of_candidate(job, found->predicts)));
    if (job->split_mode != NO_MODE) TRY(json_put(summary, "replicates", json_of_candidate(job, found->replicates)));
    if (job->split_mode != NO_MODE) TRY(json_put(summary, "split_mode", json_integer(job->split_mode)));
    if (found->suggested->has_folds) TRY(summarise_held_out(summary, &found->suggested->predicts, job));
    if (isnan(empty)) return TENFOLD_OK;
    return json_warn(summary, "--split-half: the %s indices hold only zeros and gaps", empty != 0 ? "odd" : "even");
}

tenfold_status choose_rank(run *r) {
    SCOPED_POOL(scratch);
    const plan *job = r->plan;
    bool has_cores = kind_of(&job->size)->has_cores;
    int64_t starts = plan_starts(job, has_cores ? 0 : RANK_USUAL_STARTS);
    int64_t sizes = has_cores ? columns_before(&job->size, job->order, job->size.terms, 0) : job->size.terms;
    candidate_list list = {.owner = &scratch};
    verdict found = {0};
    TRY(study_open(&scratch, r, "rank", sizes * (max64(1, starts) + job->folds), r->given, &list.study));
    list.study->job->starts = starts;
    list.study->job->widest_rank = has_cores || r->problem.data->missing ? 0 : job->size.terms;
    TRY(settle_loss(list.study));
    TRY(has_cores ? choose_sizes(&list) : choose_cp_rank(&list, &found));
    if (list.rows->has_folds || (list.rows->has_halves && !isnan(list.rows->halves.match)))
        found = weigh_evidence(&list);
    TRY(summarise_verdict(&list, &found));
    return study_adopt(list.study, found.suggested->best);
}
