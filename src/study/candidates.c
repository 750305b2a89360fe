#include "study/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dist/collectives.h"
#include "study/starts.h"
#include "tensor/algebra.h"

tenfold_status candidates_add(candidate_list *list, model_size size) {
    enum { LEAST_CAPACITY = 16 };
    int order = list->study->job->order;
    selection all = selection_of_all(order, list->study->job->shape);
    for (int64_t i = 0; i < list->count; i++)
        if (model_sizes_equal(&list->rows[i].size, &size, order)) return TENFOLD_OK;
    if (list->count == list->capacity) {
        candidate *earlier = list->rows;
        list->capacity = 2 * list->capacity + LEAST_CAPACITY;
        TRY(POOL_NEW(list->owner, list->capacity, &list->rows));
        if (earlier) memcpy(list->rows, earlier, (size_t)list->count * sizeof *earlier);
    }
    list->rows[list->count] = (candidate){.agreement = NAN};
    return model_size_of_selection(list->study->on.owner, &size, &all, &list->rows[list->count++].size);
}

static bool lacks_halves(const plan *job, const candidate *row) {
    int mode = job->split_mode;
    if (mode == NO_MODE || row->has_halves) return false;
    for (int64_t term = 0; row->size.ranks && term < row->size.terms; term++)
        if (row->size.ranks[term * job->order + mode] > job->shape[mode] / 2) return false;
    return true;
}

/* `trials` may be NULL. A fold has one start unless the user asks for more, since its search is as thorough. */
static int64_t list_trials(const study *s, const candidate *row, trial *trials) {
    int64_t count = row->best ? 0 : list_starts(s, row->size, trials);
    int64_t start = option_given(s->job->options, "starts") || s->job->starts == 0 ? ALL_STARTS : 0;
    for (int64_t k = 0; !row->has_folds && k < s->job->folds; k++, count++)
        if (trials) trials[count] = (trial){VIEW_FOLD, k, row->size, start};
    if (!lacks_halves(s->job, row)) return count;
    if (trials) trials[count] = (trial){VIEW_HALVES, 0, row->size, ALL_STARTS};
    return count + 1;
}

static tenfold_status take_outcomes(const candidate_list *list, candidate *row, const outcome *outcomes) {
    const plan *job = list->study->job;
    best_start found;
    if (!row->best) {
        int64_t starts = list_starts(list->study, row->size, NULL);
        TRY(find_best_start(list->owner, starts, outcomes, &found));
        row->best = found.best;
        row->agreement = found.agreement;
        outcomes += starts;
    }
    if (!row->has_folds && job->folds > 0) {
        TRY(held_out_of(list->owner, job->folds, outcomes, &row->predicts));
        row->has_folds = true;
        outcomes += job->folds;
    }
    if (!lacks_halves(job, row)) return TENFOLD_OK;
    row->halves = outcomes->found;
    row->has_halves = true;
    return TENFOLD_OK;
}

tenfold_status candidates_fit(const candidate_list *list, int64_t first, int64_t end) {
    SCOPED_POOL(scratch);
    trial *trials = NULL;
    outcome *outcomes = NULL;
    int64_t count = 0;
    for (int64_t i = first; i < end; i++) count += list_trials(list->study, &list->rows[i], NULL);
    TRY(POOL_NEW(&scratch, count, &trials));
    for (int64_t i = first, place = 0; i < end; i++) place += list_trials(list->study, &list->rows[i], trials + place);
    TRY(study_fit(list->owner, list->study, count, trials, &outcomes));
    for (int64_t i = first; i < end; i++) {
        int64_t own = list_trials(list->study, &list->rows[i], NULL);
        TRY(take_outcomes(list, &list->rows[i], outcomes));
        outcomes += own;
    }
    return TENFOLD_OK;
}

static int descending(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* The squares of the largest model's core slices, each over what white noise would leave in a column of that mode. */
static tenfold_status weigh_columns(pool *owner, const model *largest, double **strengths) {
    model orthonormal;
    int order = largest->layout.order;
    TRY(model_clone(owner, largest, &orthonormal));
    TRY(model_normalise(&orthonormal, (form_limits){0}));
    tensor core = model_core(&orthonormal, 0);
    for (int n = 0; n < order; n++) {
        int64_t rank = largest->size.ranks[n];
        double noise = pow(
            sqrt((double)largest->layout.shape[n]) + sqrt(shape_places(order, largest->size.ranks) / (double)rank), 2);
        TRY(POOL_NEW(owner, rank + 1, &strengths[n]));
        TRY(tensor_slice_squares(&core, n, strengths[n]));
        qsort(strengths[n], (size_t)rank, sizeof(double), descending);
        for (int64_t j = 0; j < rank; j++) strengths[n][j] /= noise;
        strengths[n][rank] = -1;
        TRY(team_share(largest->layout.team, rank * (int64_t)sizeof(double), strengths[n]));
    }
    return TENFOLD_OK;
}

/* No rank of a tensor is above the product of the others. */
static bool is_multilinear_rank(int order, const int64_t *ranks) {
    for (int n = 0; n < order; n++)
        if ((double)(ranks[n] * ranks[n]) > shape_places(order, ranks)) return false;
    return true;
}

tenfold_status list_tucker_ranks(candidate_list *list) {
    SCOPED_POOL(scratch);
    const plan *job = list->study->job;
    int64_t ranks[MAX_ORDER] = {0};
    double *strengths[MAX_ORDER] = {0};
    outcome *largest = NULL;
    TRY(study_fit(&scratch, list->study, 1, &(trial){VIEW_WHOLE, 1, job->size, 0}, &largest));
    TRY(weigh_columns(&scratch, largest->model, strengths));
    for (int n = 0; n < job->order; n++) ranks[n] = 1;
    for (int next = 0; ranks[next] <= job->size.ranks[next]; ranks[next]++) {
        if (is_multilinear_rank(job->order, ranks)) TRY(candidates_add(list, TUCKER_SIZE(ranks)));
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it supposes that the model has fewer modes than its plan
        for (int n = 0; n < job->order; n++) next = strengths[n][ranks[n]] > strengths[next][ranks[next]] ? n : next;
    }
    return TENFOLD_OK;
}

tenfold_status list_even_terms(candidate_list *list) {
    SCOPED_POOL(scratch);
    const model_size *largest = &list->study->job->size;
    int64_t *ranks = NULL;
    TRY(POOL_NEW(&scratch, 3 * largest->terms, &ranks));
    for (int64_t terms = 1; terms <= largest->terms; terms++)
        for (int64_t size = 1; size <= largest->ranks[0]; size++) {
            for (int64_t i = 0; i < 3 * terms; i++) ranks[i] = i % 3 == 2 ? 1 : size;
            TRY(candidates_add(list, (model_size){largest->kind, terms, .ranks = ranks}));
        }
    return TENFOLD_OK;
}

/* The terms descend in size, so the last of each size is the one to shrink. */
tenfold_status list_smaller_terms(candidate_list *list, model_size size) {
    for (int64_t term = 0; term < size.terms; term++) {
        SCOPED_POOL(scratch);
        int64_t own = size.ranks[3 * term];
        int64_t *ranks = NULL;
        if (own == 1 || (term + 1 < size.terms && size.ranks[3 * (term + 1)] == own)) continue;
        TRY(POOL_NEW(&scratch, 3 * size.terms, &ranks));
        memcpy(ranks, size.ranks, (size_t)(3 * size.terms) * sizeof *ranks);
        ranks[3 * term] = ranks[3 * term + 1] = own - 1;
        TRY(candidates_add(list, (model_size){size.kind, size.terms, .ranks = ranks}));
    }
    return TENFOLD_OK;
}

double candidate_numbers(const plan *job, const model_size *size) {
    double numbers = 0;
    for (int64_t term = 0; term < size->terms; term++) {
        double core = 1;
        for (int n = 0; n < job->order; n++) {
            double rank = (double)term_rank_of(size, job->order, term, n);
            numbers += rank * ((double)job->shape[n] - rank);
            core *= rank;
        }
        numbers += core;
    }
    return numbers;
}
