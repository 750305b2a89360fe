#include "study/verdict.h"

#include <math.h>
#include <stdio.h>

static double numbers_of(const candidate_list *list, const candidate *row) {
    return candidate_numbers(list->study->job, &row->size);
}

static bool is_sound(const candidate *row) {
    return row->best && row->best->found.is_degenerate == 0;
}

static double total_loss(int64_t folds, const candidate *row) {
    double sum = 0;
    for (int64_t k = 0; k < folds; k++) sum += row->predicts.losses[k];
    return isnan(sum) ? INFINITY : sum;
}

/* Shrinking lets spare terms gain a little, and as much in every fold. So a gain counts only above a share of the loss,
 * or on noisy data a share of all that the candidates gain over the first. */
static double negligible_loss(const candidate_list *list, const candidate *best) {
    const double of_loss = 0.01, of_gain = 0.03;
    double least = total_loss(list->study->job->folds, best);
    return fmin(of_loss * least, of_gain * (total_loss(list->study->job->folds, list->rows) - least));
}

/* Within one standard error (Breiman and others, 1984), of the differences fold by fold. A loss at rounding level is as
 * good as any. */
static bool predicts_as_well(const candidate_list *list, const candidate *row, const candidate *best) {
    int64_t folds = list->study->job->folds;
    double vanishing = sqrt(dtype_epsilon(list->study->job->type));
    double excess = total_loss(folds, row) - total_loss(folds, best);
    double squares = 0;
    for (int64_t k = 0; k < folds; k++)
        squares += pow(row->predicts.losses[k] - best->predicts.losses[k] - excess / (double)folds, 2);
    double spread = sqrt(squares * (double)folds / (double)(folds - 1));
    return row == best || row->predicts.error <= vanishing ||
           (isfinite(excess) && excess <= fmax(spread, negligible_loss(list, best)));
}

static const candidate *find_predicting(const candidate_list *list) {
    const plan *job = list->study->job;
    const candidate *best = NULL;
    for (const candidate *row = list->rows; row < list->rows + list->count; row++)
        if (row->has_folds && (!best || total_loss(job->folds, row) < total_loss(job->folds, best))) best = row;
    if (!best || (!job->plain && best->predicts.error >= 1)) return NULL;
    const candidate *smallest = best;
    for (const candidate *row = list->rows; row < list->rows + list->count; row++)
        if (row->has_folds && numbers_of(list, row) < numbers_of(list, smallest) && predicts_as_well(list, row, best))
            smallest = row;
    return smallest;
}

/* A mean score near 1 can hide one term that does not come back, if there are many. */
static bool does_replicate(const candidate *row) {
    const double least_match = 0.85;
    const double most_at_odds = 0.4; /* terms, unless all match well */
    const double good_match = 0.97;
    return row->has_halves && row->halves.match >= least_match &&
           (row->halves.terms_at_odds <= most_at_odds || row->halves.match >= good_match);
}

/* The largest sound one, of at most so many numbers. */
static const candidate *find_largest(const candidate_list *list, double most, bool must_replicate) {
    const candidate *largest = NULL;
    for (const candidate *row = list->rows; row < list->rows + list->count; row++) {
        bool passes = is_sound(row) && numbers_of(list, row) <= most && (!must_replicate || does_replicate(row));
        if (passes && (!largest || numbers_of(list, row) > numbers_of(list, largest))) largest = row;
    }
    return largest;
}

static const char *reason_for(const verdict *found, bool has_folds, bool has_halves) {
    if (has_folds && !found->predicts) return "no model predicts held-out entries better than zeros do";
    if (has_halves && !does_replicate(found->suggested)) return "no model that predicts is found again in both halves";
    if (!has_folds) return "the largest model that is found again in both halves";
    if (found->suggested == found->predicts)
        return has_halves ? "it predicts held-out entries as well as any, and is found again in both halves"
                          : "the smallest model that predicts held-out entries as well as any";
    return has_halves ? "a larger model predicts better, but this is the largest that is found again in both halves"
                      : "a larger model predicts better, but is degenerate";
}

verdict weigh_evidence(const candidate_list *list) {
    bool has_folds = list->rows->has_folds;
    bool has_halves = list->rows->has_halves && !isnan(list->rows->halves.match);
    verdict found = {find_predicting(list), .replicates = find_largest(list, INFINITY, true)};
    double most = found.predicts ? numbers_of(list, found.predicts) : has_folds ? 0 : INFINITY;
    found.suggested = find_largest(list, most, has_halves);
    if (!found.suggested) found.suggested = list->rows;
    bool is_largest = found.suggested == find_largest(list, INFINITY, false) && list->count > 1;
    snprintf(found.reason.text, sizeof found.reason.text, "%s%s", reason_for(&found, has_folds, has_halves),
             is_largest ? "; a higher --max-rank may find more" : "");
    return found;
}
