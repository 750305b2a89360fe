#include "study/dealing.h"

#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "dist/collectives.h"

/* The interval grows with the time so far. So neither the synchronisations nor the wait for the next take more than a
 * few percent of it. */
static const double LEAST_INTERVAL = 0.002, MOST_INTERVAL = 0.1, INTERVAL_SHARE = 0.02;
static const double POLL_SECONDS = 1e-4;
/* How long a run that is asked to stop waits for a first fit to finish, so that its checkpoint gets further. */
static const double GRACE_SECONDS = 2;

typedef enum stopping { GOES_ON, WANTS_MODEL, ENDS_NOW } stopping;

typedef struct dealer {
    const dealt_work *work;
    omp_lock_t lock;
    /* All threads use these, under the lock. */
    int64_t *queue, first_queued, end_queued;
    int64_t running, finished; /* the latter since the latest synchronisation */
    series outbox;
    pool outbox_memory;
    first_failure failure;
    _Atomic stopping stops;
    _Atomic bool is_over;
    /* The first thread's. */
    int64_t dealt; /* to all processes */
    double began, next_sync, asked_at;
    bool has_advanced;
} dealer;

/* What a process tells the others. */
typedef struct hand {
    double idle, spare; /* threads without a trial, and further trials that it will soon want */
    double busy, numbers, has_waited;
} hand;

typedef struct worker {
    dealer *all;
    workplace *at;
    monitor hooks;
    bool is_first;
} worker;

static void give(dealer *d, int process) {
    if (process == d->work->run->team->all.rank) d->queue[d->end_queued++] = d->dealt;
    d->dealt++;
}

/* Trials go round. Spare ones are held only while there are enough for all, so that the last do not wait in a queue. */
static void deal(dealer *d, hand *hands) {
    int processes = d->work->run->team->all.size;
    int64_t reserve = processes > 1 ? (int64_t)processes * d->work->threads : 0;
    for (int64_t before = -1; before < d->dealt;) {
        before = d->dealt;
        for (int p = 0; p < processes && d->dealt < d->work->count; p++)
            if (hands[p].idle-- > 0) give(d, p);
    }
    for (int64_t before = -1; before < d->dealt;) {
        before = d->dealt;
        for (int p = 0; p < processes && d->dealt + reserve < d->work->count; p++)
            if (processes == 1 || hands[p].spare-- > 0) give(d, p);
    }
}

static hand show_hand(dealer *d, pool *owner, series *records) {
    omp_set_lock(&d->lock);
    if (d->stops == ENDS_NOW) d->first_queued = d->end_queued;
    int64_t held = d->running + d->end_queued - d->first_queued;
    int64_t idle = max64(0, d->work->threads - held);
    hand own = {(double)idle, (double)(2 * (d->work->threads + d->finished) - held - idle), (double)held,
                (double)d->outbox.count, clock_seconds() - d->asked_at > GRACE_SECONDS};
    *records = d->outbox;
    pool_adopt(owner, &d->outbox_memory);
    d->outbox = (series){0};
    d->finished = 0;
    omp_unset_lock(&d->lock);
    return own;
}

static tenfold_status ask_whether_to_stop(dealer *d, bool has_news, bool has_waited) {
    run *r = d->work->run;
    const work_counter *polls = &r->team->work;
    tenfold_status status = has_news ? run_pause(r, "fitting") : polls->poll ? polls->poll(polls->context) : TENFOLD_OK;
    if (status != RUN_STOPPED) TRY(status);
    d->has_advanced |= has_news;
    if (!r->monitor || !r->monitor->is_asked_to_stop) return TENFOLD_OK;
    d->asked_at = fmin(d->asked_at, clock_seconds());
    if (r->section.store && !d->has_advanced && !has_waited) return TENFOLD_OK;
    d->stops = status == RUN_STOPPED ? ENDS_NOW : WANTS_MODEL;
    return TENFOLD_OK;
}

/* By a sum with zeros and a broadcast, which are trees. MPI gathers long lists round a ring of all the processes. */
static tenfold_status gather_records(pool *owner, const group *all, const hand *hands, const series *own,
                                     series *result) {
    int64_t first = 0;
    *result = (series){0};
    for (int p = 0; p < all->size; result->count += (int64_t)hands[p++].numbers)
        if (p == all->rank) first = result->count;
    TRY(POOL_NEW(owner, result->count, &result->values));
    if (own->count > 0) memcpy(result->values + first, own->values, (size_t)own->count * sizeof(double));
    TRY(group_sum_to(all, 0, matrix_over(TENFOLD_FLOAT64, 1, result->count, result->values)));
    return group_broadcast(all, 0, result->count * (int64_t)sizeof(double), result->values);
}

static tenfold_status exchange_news(dealer *d) {
    SCOPED_POOL(scratch);
    const group *all = &d->work->run->team->all;
    hand *hands = NULL;
    hand sums = {0};
    series own_records;
    series records = {0};
    hand own = show_hand(d, &scratch, &own_records);
    TRY(POOL_NEW(&scratch, all->size, &hands));
    TRY(group_gather(all, sizeof own, &own, hands));
    for (int p = 0; p < all->size; p++)
        sums = (hand){.busy = sums.busy + hands[p].busy, sums.numbers + hands[p].numbers};
    if (sums.numbers > 0) {
        TRY(gather_records(&scratch, all, hands, &own_records, &records));
        TRY(d->work->receive(d->work->context, &records));
    }
    TRY(ask_whether_to_stop(d, sums.numbers > 0 && d->stops == GOES_ON, hands[0].has_waited > 0));
    d->is_over = sums.busy == 0 && (d->stops == ENDS_NOW || d->dealt == d->work->count);
    omp_set_lock(&d->lock);
    if (d->stops != ENDS_NOW) deal(d, hands);
    omp_unset_lock(&d->lock);
    return TENFOLD_OK;
}

/* A process that has failed leaves the others to find that out at their next synchronisation. */
static void synchronise(dealer *d) {
    omp_set_lock(&d->lock);
    bool has_failed = d->failure.status != TENFOLD_OK;
    omp_unset_lock(&d->lock);
    tenfold_status status = has_failed ? TENFOLD_FAILED : exchange_news(d);
    double now = clock_seconds();
    d->next_sync = now + fmin(MOST_INTERVAL, fmax(LEAST_INTERVAL, INTERVAL_SHARE * (now - d->began)));
    if (status == TENFOLD_OK) return;
    omp_set_lock(&d->lock);
    failure_note(&d->failure, status);
    omp_unset_lock(&d->lock);
    d->stops = ENDS_NOW;
    d->is_over = true;
}

/* All the other processes wait for the last to come here, so it is an errand, which a trial's inner fits run too. */
static void synchronise_if_due(void *context) {
    dealer *d = context;
    if (!d->is_over && clock_seconds() >= d->next_sync) synchronise(d);
}

static tenfold_status poll_worker(void *context) {
    worker *w = context;
    stopping stops = w->all->stops;
    w->hooks.run = w->at->current;
    w->hooks.is_asked_to_stop = stops != GOES_ON;
    return stops == ENDS_NOW || (stops == WANTS_MODEL && w->at->current && run_leader(w->at->current)) ? RUN_STOPPED
                                                                                                       : TENFOLD_OK;
}

static tenfold_status pause_worker(void *context, const char *phase) {
    (void)phase;
    return poll_worker(context);
}

static tenfold_status make_trial(worker *w, int64_t number) {
    SCOPED_POOL(scratch);
    dealer *d = w->all;
    team *alone = w->at->data->layout.team;
    outcome found;
    alone->work = (work_counter){.poll_every = POLL_SECONDS * WORK_PER_SECOND, .poll = poll_worker, .context = w};
    if (w->is_first) work_set_errand((errand){synchronise_if_due, d, POLL_SECONDS * WORK_PER_SECOND});
    tenfold_status status =
        trial_run(&scratch, &(section){.owner = &scratch}, w->at, d->work->job, &d->work->trials[number], &found);
    work_set_errand((errand){0});
    alone->agreed = TENFOLD_OK;
    if (status != RUN_STOPPED) TRY(status);
    found.found.is_unfinished = status == RUN_STOPPED || w->hooks.is_asked_to_stop;
    if (found.found.is_unfinished != 0 && !found.model) return TENFOLD_OK;
    omp_set_lock(&d->lock);
    status = record_append(&d->outbox_memory, d->work->keys[number], &found, true, &d->outbox);
    omp_unset_lock(&d->lock);
    return status;
}

/* Returns whether there was one. */
static bool make_next_trial(worker *w) {
    dealer *d = w->all;
    int64_t number = -1;
    omp_set_lock(&d->lock);
    if (d->first_queued < d->end_queued && d->stops != ENDS_NOW && d->failure.status == TENFOLD_OK) {
        number = d->queue[d->first_queued++];
        d->running++;
    }
    omp_unset_lock(&d->lock);
    if (number < 0) return false;
    tenfold_status status = make_trial(w, number);
    omp_set_lock(&d->lock);
    failure_note(&d->failure, status);
    d->running--;
    d->finished++;
    omp_unset_lock(&d->lock);
    return true;
}

static void work_until_over(dealer *d, int thread) {
    enum { NAP_MICROSECONDS = 200 };
    worker w = {d, &d->work->places[thread], {pause_worker, &w, NULL, false}, thread == 0};
    w.at->monitor = &w.hooks;
    while (!d->is_over) {
        if (w.is_first) synchronise_if_due(d);
        if (d->is_over || make_next_trial(&w)) continue;
        if (d->work->threads > 1) usleep(NAP_MICROSECONDS);
        if (w.is_first) synchronise(d);
    }
    w.at->monitor = NULL;
}

tenfold_status deal_trials(const dealt_work *work) {
    SCOPED_POOL(scratch);
    dealer d = {work, .began = clock_seconds(), .asked_at = INFINITY};
    TRY(POOL_NEW(&scratch, work->count, &d.queue));
    omp_init_lock(&d.lock);
    synchronise(&d);
#pragma omp parallel num_threads(work->threads)
    work_until_over(&d, omp_get_thread_num());
    omp_destroy_lock(&d.lock);
    pool_release(&d.outbox_memory);
    TRY(failure_raise(&d.failure));
    return d.stops == ENDS_NOW ? RUN_STOPPED : TENFOLD_OK;
}
