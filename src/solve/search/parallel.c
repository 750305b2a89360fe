#include "solve/search/parallel.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "solve/search/compress.h"

enum { ENOUGH_REPEATS = 4, TALLY_LENGTH = 5, NO_WORKER = -1 };

/* Long beside a synchronisation's two small reductions, and short beside an attempt that is worth running ahead. */
static const double WORK_BETWEEN_SYNCS = 0.005 * WORK_PER_SECOND;

/* Of the results that were taken. */
typedef union tally {
    struct {
        double attempts, work;
        double squares, verdict; /* of the best */
        double repeats;
    };
    double numbers[TALLY_LENGTH];
} tally;

/* The processes that make attempts are the workers, and worker n mod `workers` makes attempt n, in batches of
 * iterations that take a fraction of a second. The head of the queue is the earliest attempt whose result has not been
 * taken. */
typedef struct attempt_queue {
    const stage *stage;
    team *crew;
    int workers;

    /* The same on every process. The first four are in the section. */
    tally *taken;
    model best;
    progress *head;
    model head_model;                /* up to date only if there is a checkpoint */
    progress reports[MOST_ATTEMPTS]; /* from each worker, at the latest synchronisation */
    const model *provisional;
    double shown_squares;

    /* This process's attempt. */
    int worker;
    progress own;
    model own_model;
    bool is_abandoned;      /* by a synchronisation within the present batch... */
    tenfold_status of_sync; /* ...which ended so */
    bool awaits_turn;
} attempt_queue;

static int64_t most_attempts(const route *way) {
    return way->is_open ? MOST_ATTEMPTS : way->planned;
}

static int count_workers(const stage *s) {
    return (int)min64(s->outer->team->all.size, min64(most_attempts(s->way), MOST_ATTEMPTS));
}

/* Far apart, so that they share few nodes' memory. */
static int process_at(const stage *s, int worker) {
    return (int)even_split(s->outer->team->all.size, count_workers(s), worker);
}

static int own_worker(const stage *s) {
    for (int worker = 0; worker < count_workers(s); worker++)
        if (process_at(s, worker) == s->outer->team->all.rank) return worker;
    return NO_WORKER;
}

bool attempts_use_this_process(const stage *s) {
    return own_worker(s) != NO_WORKER;
}

static int head_worker(const attempt_queue *s) {
    return (int)((int64_t)s->taken->attempts % s->workers);
}

static int64_t attempt_at(const attempt_queue *s, int worker) {
    return (int64_t)s->taken->attempts + (worker + s->workers - head_worker(s)) % s->workers;
}

static bool is_over(const attempt_queue *s) {
    const tally *taken = s->taken;
    return taken->verdict == CONCLUSIVE || taken->repeats >= ENOUGH_REPEATS || taken->work >= s->stage->budget ||
           taken->attempts >= (double)most_attempts(s->stage->way);
}

/* Gives every process the model that a worker has reported on. */
static tenfold_status fetch(const attempt_queue *s, int worker, const model *to) {
    if (worker == s->worker) model_copy(to, &s->own_model);
    return model_broadcast(s->crew, process_at(s->stage, worker), to);
}

static void clear_worker(attempt_queue *s, int worker) {
    s->reports[worker] = (progress){0};
    if (worker != s->worker) return;
    s->own = (progress){0};
    s->is_abandoned = true;
    s->awaits_turn = false;
}

/* Returns whether the result is the new best. A later fit of the same minimum counts as a repeat, and must not win by
 * rounding. The planned attempts may all make the same mistake, so they count once, unless it could only be slight. */
static bool score(const stage *s, const progress *result, tally *taken) {
    const double same = 2e-4; /* the relative spread of the squares at one minimum */
    const double better = 2e-5;
    bool is_suspect = s->is_on_core && taken->attempts < (double)s->way->planned && result->verdict != LEAVES_LITTLE;
    bool is_best = result->squares < (1 - better) * taken->squares;
    if (result->squares < (1 - same) * taken->squares) taken->repeats = 0;
    if (is_best) {
        taken->squares = result->squares;
        taken->verdict = result->verdict;
    }
    if (result->squares < (1 + same) * taken->squares && (!is_suspect || taken->repeats == 0)) taken->repeats++;
    taken->work += result->work;
    taken->attempts++;
    return is_best;
}

static tenfold_status take_result(attempt_queue *s) {
    int finished = head_worker(s);
    bool is_best = score(s->stage, &s->reports[finished], s->taken);
    if (is_best) TRY(fetch(s, finished, &s->best));
    *s->head = (progress){0};
    for (int worker = 0; worker < s->workers; worker++)
        if (worker == finished || (is_best && attempt_builds_on_best(s->stage, attempt_at(s, worker))))
            clear_worker(s, worker);
    return TENFOLD_OK;
}

/* Takes a model that every process has to the tensor. */
static tenfold_status show(attempt_queue *s, const model *small, double squares) {
    const route *way = s->stage->way;
    s->shown_squares = squares;
    compression_expand(s->stage->is_on_core ? way->compressed : NULL, small, s->provisional);
    TRY(way->polish->prepare(s->stage->outer, s->provisional));
    return run_set_provisional(s->stage->outer, s->provisional);
}

/* Keeps the run's provisional model at the best model of any process, even one whose result has not been taken yet,
 * since a stopped run returns the provisional model. The earlier provisional model stays until the first attempt has a
 * model. */
static tenfold_status update_provisional(attempt_queue *s) {
    SCOPED_POOL(scratch);
    double least = s->taken->squares;
    int leader = NO_WORKER;
    model fetched;
    if (is_over(s)) return show(s, &s->best, least);
    if (s->taken->attempts == 0 && !attempt_has_model(s->head)) return TENFOLD_OK;
    for (int worker = 0; worker < s->workers; worker++) {
        if (!attempt_has_model(&s->reports[worker]) || !(s->reports[worker].squares < least)) continue;
        least = s->reports[worker].squares;
        leader = worker;
    }
    if (!(least < s->shown_squares)) return TENFOLD_OK;
    if (leader == NO_WORKER) return show(s, &s->best, least);
    TRY(model_clone(&scratch, &s->best, &fetched));
    TRY(fetch(s, leader, &fetched));
    return show(s, &fetched, least);
}

static tenfold_status synchronise(attempt_queue *s) {
    run *r = s->stage->outer;
    const work_counter *polls = &s->crew->work;
    memset(s->reports, 0, sizeof s->reports);
    if (s->worker != NO_WORKER) s->reports[s->worker] = s->own;
    /* Each number is added to zeros, so all get the same bits. */
    TRY(group_reduce(&s->crew->all, MPI_SUM, s->workers * PROGRESS_LENGTH, (double *)s->reports));
    bool has_advanced = s->reports[head_worker(s)].is_finished != 0;
    while (!is_over(s) && s->reports[head_worker(s)].is_finished != 0) TRY(take_result(s));
    if (!is_over(s) && s->reports[head_worker(s)].iterations > s->head->iterations) {
        has_advanced = true;
        *s->head = s->reports[head_worker(s)];
        if (r->section.store) TRY(fetch(s, head_worker(s), &s->head_model));
    }
    TRY(update_provisional(s));
    if (has_advanced) return run_pause(r, "searching");
    return polls->poll ? polls->poll(polls->context) : TENFOLD_OK;
}

/* The poll of an attempt. What a synchronisation does on the solo team is neither polled nor counted as the attempt's
 * work. */
static tenfold_status synchronise_within_batch(void *context) {
    attempt_queue *s = context;
    work_counter *counter = &s->crew->solo->work;
    work_counter of_attempt = *counter;
    *counter = (work_counter){0};
    s->of_sync = synchronise(s);
    *counter = of_attempt;
    s->is_abandoned |= s->of_sync != TENFOLD_OK || is_over(s);
    return s->is_abandoned ? RUN_STOPPED : TENFOLD_OK;
}

static bool has_batch_to_make(const attempt_queue *s) {
    if (s->worker == NO_WORKER || s->own.is_finished != 0) return false;
    if (s->worker == head_worker(s)) return true;
    int64_t number = attempt_at(s, s->worker);
    bool lacks_best = s->taken->attempts == 0 && attempt_builds_on_best(s->stage, number);
    return number < most_attempts(s->stage->way) && !lacks_best && !s->awaits_turn;
}

/* An attempt whose arithmetic breaks down must not fail a run that would never have come to it. It makes that batch
 * again when its turn comes. */
static tenfold_status make_batch(attempt_queue *s) {
    const work_counter *polls = &s->crew->work;
    work_counter *counter = &s->crew->solo->work;
    double interval = fmin(WORK_BETWEEN_SYNCS, polls->poll ? polls->poll_every : INFINITY);
    *counter = (work_counter){.poll_every = interval, .poll = synchronise_within_batch, .context = s};
    s->is_abandoned = false;
    tenfold_status status = attempt_advance(s->stage, attempt_at(s, s->worker), &s->best, &s->own, &s->own_model);
    *counter = (work_counter){0};
    if (s->is_abandoned) return s->of_sync;
    s->awaits_turn = status != TENFOLD_OK && s->worker != head_worker(s) && status_cause() != CAUSE_MEMORY;
    return s->awaits_turn ? TENFOLD_OK : status;
}

static tenfold_status keep_state(attempt_queue *s, const section *on) {
    TRY(POOL_NEW(on->owner, 1, &s->taken));
    TRY(POOL_NEW(on->owner, 1, &s->head));
    s->taken->squares = INFINITY;
    if (!on->store) return TENFOLD_OK;
    TRY(model_clone(on->owner, &s->best, &s->head_model));
    TRY(keep_numbers(on, "tally", TALLY_LENGTH, s->taken->numbers));
    TRY(keep_numbers(on, "head", PROGRESS_LENGTH, s->head->numbers));
    TRY(keep_model(on, "best", &s->best));
    TRY(keep_model(on, "trial", &s->head_model));
    if (!(s->taken->attempts >= 0 && s->taken->attempts <= (double)most_attempts(s->stage->way)))
        return INVALID("the checkpoint's search is damaged");
    s->reports[head_worker(s)] = *s->head;
    if (s->worker != head_worker(s)) return TENFOLD_OK;
    s->own = *s->head;
    model_copy(&s->own_model, &s->head_model);
    return TENFOLD_OK;
}

/* An attempt can take long, and a run without a checkpoint cannot stop before it has some model. */
static tenfold_status show_rough_model(attempt_queue *s) {
    if (s->worker == 0) TRY(attempt_roughly(s->stage, &s->own_model));
    TRY(fetch(s, 0, &s->own_model));
    return show(s, &s->own_model, INFINITY);
}

tenfold_status attempts_run_in_parallel(const stage *s, const section *on, const model *best, const model *m,
                                        progress *result) {
    SCOPED_POOL(scratch);
    attempt_queue all = {s,
                         s->outer->team,
                         count_workers(s),
                         .best = *best,
                         .provisional = m,
                         .shown_squares = INFINITY,
                         .worker = own_worker(s)};
    TRY(model_clone(&scratch, best, &all.own_model));
    TRY(keep_state(&all, on));
    TRY(run_leader(s->outer) || on->store ? update_provisional(&all) : show_rough_model(&all));
    while (!is_over(&all)) {
        if (has_batch_to_make(&all)) TRY(make_batch(&all));
        if (!is_over(&all)) TRY(synchronise(&all));
    }
    if (result) *result = (progress){.squares = all.taken->squares, .verdict = all.taken->verdict};
    return TENFOLD_OK;
}
