#include "study/study.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "data/copies.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "solve/driver/iterate.h"
#include "solve/driver/solver.h"
#include "study/dealing.h"

bool data_is_small(const dataset *data) {
    const double most_entries = 0x1p22;
    return data_pass_entries(data) <= most_entries && !data->device && !data->ensemble &&
           !source_is_streamed(source_original(data->source));
}

/* A larger tensor's fits take seconds, which a stopped run loses, and gain from several threads. So they go side by
 * side only if there are plenty. A worker holds the tensor, a view of it, and a solver's work. */
static tenfold_status choose_threads(const run *r, int64_t trials, int *threads) {
    const double most_entries = 0x1p26;
    enum { COPIES = 4, MODEL_COPIES = 40 };
    const dataset *data = r->problem.data;
    const misfit *of = r->problem.misfit;
    layout alone = layout_solo(r->team, data->layout.order, data->layout.shape);
    double model = model_bytes_on(&r->plan->size, data->type, &alone);
    bool are_plenty = trials >= 2 * (int64_t)r->team->all.size * r->team->least_threads;
    bool suits = data_is_small(data) || (are_plenty && data_pass_entries(data) <= most_entries && !data->device &&
                                         !source_is_streamed(source_original(data->source)));
    double spare = 0;
    *threads = 0;
    if (!suits || data->ensemble || (of && of->weights && !of->weights->held.data)) return TENFOLD_OK;
    TRY(team_find_spare_memory(r->team, &spare));
    spare -= 2 * replica_bytes(data) + 3 * (double)trials * model;
    if (spare >= r->team->least_threads * (COPIES * replica_bytes(data) + MODEL_COPIES * model))
        *threads = r->team->least_threads;
    return TENFOLD_OK;
}

static void free_team(void *crew) {
    team_free(crew);
}

static tenfold_status enclose_place(pool *owner, workplace *at) {
    TRY(pool_enclose(owner, &at->memory));
    return pool_enclose(owner, &at->shared.memory);
}

/* `shared` has all but the data whole, on the run's solo team. */
static tenfold_status open_worker(pool *owner, const replica *whole, const workplace *shared, workplace *at) {
    team *alone = NULL;
    starting_point *given = NULL;
    TRY(team_create_local(1, &alone));
    TRY(pool_defer(owner, free_team, alone));
    *at = *shared;
    TRY(replica_open(owner, whole, alone, &at->data));
    TRY(enclose_place(owner, at));
    if (!shared->given) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &given));
    *given = *shared->given;
    at->given = given;
    return model_move(owner, &shared->given->model, NULL, at->data->type, &at->data->layout, &given->model);
}

static tenfold_status open_workers(pool *owner, study *s, workplace own) {
    const layout *on = &own.data->layout;
    layout alone = layout_solo(on->team, on->order, on->shape);
    starting_point given = own.given ? *own.given : (starting_point){0};
    replica whole;
    TRY(replica_gather(owner, own.data, &whole));
    if (own.weights) TRY(weights_gather(owner, own.weights, on, &own.weights));
    if (own.scaling) TRY(scaling_move(owner, own.scaling, on, NULL, own.data->type, &alone, (scaling **)&own.scaling));
    if (own.given) TRY(model_move(owner, &own.given->model, NULL, own.data->type, &alone, &given.model));
    if (own.given) own.given = &given;
    for (int thread = 0; thread < s->threads; thread++) TRY(open_worker(owner, &whole, &own, &s->places[thread]));
    return TENFOLD_OK;
}

tenfold_status study_open(pool *owner, run *r, const char *name, int64_t trials, const starting_point *given,
                          study **result) {
    dataset *data = r->problem.data;
    const misfit *of = r->problem.misfit;
    workplace own = {data, of ? of->weights : NULL, data->source->scaling, given, .monitor = r->monitor};
    TRY(data_survey(data));
    TRY(POOL_NEW(r->section.owner, 1, result));
    study *s = *result;
    *s = (study){r, .on = section_within(&r->section, name, NULL), .shown_objective = INFINITY};
    TRY(plan_resized(s->on.owner, r->plan, r->plan->size, &s->job));
    if (of) s->job->loss.parameter = loss_shifted(of->loss, data->exponent).parameter;
    TRY(keep_series(&s->on, "records", &s->records));
    TRY(choose_threads(r, trials, &s->threads));
    TRY(POOL_NEW(owner, max64(1, s->threads), &s->places));
    if (s->threads > 0) return open_workers(owner, s, own);
    *s->places = own;
    return enclose_place(owner, s->places);
}

int64_t study_workers(const study *s) {
    return max64(1, (int64_t)s->threads * s->run->team->all.size);
}

bool study_splits_starts(const study *s) {
    loss by = s->job->loss;
    return s->threads > 0 && !s->run->problem.data->missing && !loss_lacks_parameter(by);
}

/* Of all that may change when a run is resumed, and that the outcome or its record depends on. */
static double key_of(const study *s, const trial *t) {
    const plan *job = s->job;
    int64_t facts[] = {
        t->view,    t->number,       t->start,       t->size.terms,          t->start == ALL_STARTS ? job->starts : 0,
        job->folds, job->split_mode, s->threads > 0, job->loss.parameter > 0};
    uint64_t digest = digest_of(0, sizeof facts, facts);
    digest = digest_of(digest, sizeof job->rules, &job->rules);
    digest =
        digest_of(digest, t->size.ranks ? t->size.terms * job->order * (int64_t)sizeof(int64_t) : 0, t->size.ranks);
    return (double)(scramble_bits(digest) >> 12U);
}

typedef struct wanted_trial {
    double key, cost;
    int64_t place; /* among the caller's */
    bool is_done;
} wanted_trial;

/* The trials of one call, by their keys. */
typedef struct batch {
    study *study;
    pool *owner;
    int64_t count;
    const trial *trials;
    outcome *outcomes;
    wanted_trial *wanted;
} batch;

static int by_key(const void *a, const void *b) {
    double first = ((const wanted_trial *)a)->key;
    double second = ((const wanted_trial *)b)->key;
    return (first > second) - (first < second);
}

static int longest_first(const void *first, const void *second) {
    const wanted_trial *a = first;
    const wanted_trial *b = second;
    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost)
                              : (a->place > b->place) - (a->place < b->place);
}

static section section_of(const study *s, const char *stem, double key, pool *owner) {
    label name;
    snprintf(name.text, sizeof name.text, "%s%010" PRIx64, stem, (uint64_t)key >> 12U);
    return section_within(&s->on, name.text, owner);
}

/* A run that is stopped has the best model so far to show. */
static tenfold_status offer_model(study *s, const trial *t, const outcome *found) {
    run *r = s->run;
    double objective = isnan(found->found.objective) ? DBL_MAX : found->found.objective;
    model shown;
    if (r->best || t->view != VIEW_WHOLE || !found->model || !(objective < s->shown_objective)) return TENFOLD_OK;
    s->shown_objective = objective;
    TRY(model_clone(s->on.owner, found->model, &shown));
    model_shift(&shown, -r->problem.data->exponent);
    r->limits = limits_found(&found->found);
    return run_set_provisional(r, &shown);
}

/* A model that is spread over the processes is in a section of its own. */
static tenfold_status restore_model(const study *s, const trial *t, double key, model **result) {
    const dataset *data = s->run->problem.data;
    section own = section_of(s, "model", key, NULL);
    if (!section_holds(&own, "found")) return TENFOLD_OK;
    TRY(POOL_NEW(own.owner, 1, result));
    TRY(model_create(own.owner, &t->size, data->type, &data->layout, *result));
    return keep_model(&own, "found", *result);
}

static tenfold_status take_record(const batch *b, const record *from) {
    study *s = b->study;
    const dataset *data = s->run->problem.data;
    wanted_trial *wanted =
        bsearch(&(wanted_trial){.key = from->key}, b->wanted, (size_t)b->count, sizeof *wanted, by_key);
    if (!wanted || wanted->is_done) return TENFOLD_OK;
    const trial *t = &b->trials[wanted->place];
    outcome *found = &b->outcomes[wanted->place];
    TRY(record_read(b->owner, from, &t->size, data->type, &data->layout, found));
    if (!record_has_model(from)) TRY(restore_model(s, t, from->key, &found->model));
    wanted->is_done = found->found.is_unfinished == 0;
    s->run->fits_done += wanted->is_done;
    return offer_model(s, t, found);
}

static tenfold_status receive(void *context, const series *records) {
    const batch *b = context;
    study *s = b->study;
    record next;
    for (int64_t place = 0; place < records->count; place += next.length) {
        TRY(record_at(records, place, &next));
        bool is_kept = records != &s->records && record_findings(&next).is_unfinished == 0;
        if (is_kept) TRY(series_extend(s->on.owner, &s->records, next.length, next.numbers));
        if (is_kept) next.numbers = s->records.values + s->records.count - next.length;
        TRY(take_record(b, &next));
    }
    return TENFOLD_OK;
}

/* With a checkpoint, a fit's state must outlive a stop. */
static tenfold_status make_in_turn(const batch *b, const wanted_trial *wanted) {
    study *s = b->study;
    run *r = s->run;
    const trial *t = &b->trials[wanted->place];
    outcome *found = &b->outcomes[wanted->place];
    pool *memory = NULL;
    TRY(POOL_NEW(s->on.owner, 1, &memory));
    TRY(pool_enclose(s->on.owner, memory));
    section own = section_of(s, "fit", wanted->key, NULL);
    section of_model = section_of(s, "model", wanted->key, NULL);
    own.owner = memory;
    tenfold_status status = trial_run(s->on.owner, &own, s->places, s->job, t, found);
    if (status != RUN_STOPPED) TRY(status);
    TRY(team_share(r->team, sizeof found->found, &found->found));
    TRY(offer_model(s, t, found));
    if (status == RUN_STOPPED) return status;
    section_forget(&own);
    pool_release(memory);
    found->found.is_unfinished = r->monitor && r->monitor->is_asked_to_stop;
    if (found->found.is_unfinished == 0) TRY(record_append(s->on.owner, wanted->key, found, false, &s->records));
    if (found->model) TRY(keep_model(&of_model, "found", found->model));
    r->fits_done++;
    return run_pause(r, "fitting");
}

static tenfold_status make_side_by_side(batch *b, int64_t count, wanted_trial *left) {
    SCOPED_POOL(scratch);
    const study *s = b->study;
    trial *trials = NULL;
    double *keys = NULL;
    TRY(POOL_NEW(&scratch, count, &trials));
    TRY(POOL_NEW(&scratch, count, &keys));
    qsort(left, (size_t)count, sizeof *left, longest_first);
    for (int64_t i = 0; i < count; i++) {
        trials[i] = b->trials[left[i].place];
        keys[i] = left[i].key;
    }
    return deal_trials(&(dealt_work){s->run, s->job, s->threads, s->places, count, trials, keys, receive, b});
}

static double cost_of(const study *s, const trial *t) {
    double columns = 0;
    for (int n = 0; n < s->job->order; n++)
        columns += (double)columns_before(&t->size, s->job->order, t->size.terms, n);
    return columns * (t->start == ALL_STARTS ? (double)plan_starts(s->job, 1) : t->start == 0 ? 2 : 1);
}

tenfold_status study_fit(pool *owner, study *s, int64_t count, const trial *trials, outcome **outcomes) {
    SCOPED_POOL(scratch);
    batch b = {s, owner, count, .trials = trials};
    wanted_trial *left = NULL;
    int64_t left_count = 0;
    TRY(POOL_NEW(owner, count, &b.outcomes));
    TRY(POOL_NEW(&scratch, count, &b.wanted));
    TRY(POOL_NEW(&scratch, count, &left));
    *outcomes = b.outcomes;
    for (int64_t i = 0; i < count; i++)
        b.wanted[i] = (wanted_trial){key_of(s, &trials[i]), cost_of(s, &trials[i]), i, false};
    qsort(b.wanted, (size_t)count, sizeof *b.wanted, by_key);
    s->run->fits_in_all = max64(s->run->fits_in_all, s->run->fits_done + count);
    TRY(receive(&b, &s->records));
    for (int64_t i = 0; i < count; i++) left[b.wanted[i].place] = b.wanted[i];
    for (int64_t i = 0; i < count; i++)
        if (!left[i].is_done) left[left_count++] = left[i];
    for (int64_t i = 0; s->threads == 0 && i < left_count; i++) TRY(make_in_turn(&b, &left[i]));
    return s->threads > 0 && left_count > 0 ? make_side_by_side(&b, left_count, left) : TENFOLD_OK;
}

static tenfold_status adopt_notes(run *r, const char *text) {
    SCOPED_POOL(scratch);
    const char *key = NULL;
    json_t *notes = NULL;
    json_t *value = NULL;
    TRY(json_own(&scratch, json_loads(text, 0, NULL), &notes));
    json_object_foreach(notes, key, value) {
        if (!text_has_word("warnings starts agreement", key)) TRY(json_put(r->summary, key, json_incref(value)));
    }
    return json_copy_warnings(r->summary, notes);
}

tenfold_status study_adopt(study *s, const outcome *chosen) {
    run *r = s->run;
    const findings *found = &chosen->found;
    int exponent = r->problem.data->exponent;
    starting_point start = {0};
    misfit *of = NULL;
    TRY(model_clone(s->on.owner, chosen->model, &start.model));
    TRY(series_extend(s->on.owner, &start.history, chosen->history.count, chosen->history.values));
    model_shift(&start.model, -exponent);
    r->limits = limits_found(found);
    TRY(fit_directly(r, start, found->error));
    fit *f = r->best;
    f->stop = (stop_reason)found->stop;
    f->resumed_from = 0;
    f->penalty = found->penalty;
    f->objective = found->objective;
    f->is_diagnosed = true;
    if (!r->problem.misfit) return adopt_notes(r, chosen->notes);
    TRY(POOL_NEW(s->on.owner, 1, &of));
    *of = *r->problem.misfit;
    of->loss.parameter = ldexp(found->loss_parameter, -exponent);
    r->problem.misfit = of;
    f->deviance = deviance_shifted(of->loss, found->deviance, -exponent);
    for (int64_t i = 0; i < chosen->deviances.count; i++)
        TRY(series_append(s->on.owner, &f->deviances,
                          deviance_shifted(of->loss, chosen->deviances.values[i], -exponent)));
    return adopt_notes(r, chosen->notes);
}
