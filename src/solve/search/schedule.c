#include "solve/search/schedule.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "solve/search/compress.h"

enum { ENOUGH_REPEATS = 4, TALLY_LENGTH = 5, NO_SEAT = -1 };

/* Long beside a meeting's two small reductions, and short beside an attempt that is worth running ahead. */
static const double WORK_BETWEEN_MEETINGS = 0.005 * WORK_PER_SECOND;

/* Of the results that were taken. */
typedef union tally {
    struct {
        double attempts, work;
        double squares, is_conclusive; /* of the best */
        double repeats;
    };
    double numbers[TALLY_LENGTH];
} tally;

/* The processes that make attempts are numbered by *seat*, and attempt n is made at seat n mod `seats`. An attempt
 * runs in *legs* of a fraction of a second. All processes *meet* regularly to report their progress. Results are
 * taken in the attempts' order, and the *head* is the earliest attempt whose result has not been taken. */
typedef struct schedule {
    const stage *stage;
    team *crew;
    int seats;

    /* The same on every process. The first four are in the section. */
    tally *taken;
    model best;
    progress *head;
    model head_model;                /* up to date only if there is a checkpoint */
    progress reports[MOST_ATTEMPTS]; /* from each seat, at the latest meeting */
    const model *draft;
    double draft_squares;

    /* This process's attempt. */
    int seat;
    progress own;
    model own_model;
    bool is_abandoned;         /* by a meeting within the present leg... */
    tenfold_status of_meeting; /* ...which ended so */
    bool awaits_turn;
} schedule;

static int64_t most_attempts(const route *way) {
    return way->is_open ? MOST_ATTEMPTS : way->planned;
}

static int count_seats(const stage *s) {
    return (int)min64(s->outer->team->all.size, min64(most_attempts(s->way), MOST_ATTEMPTS));
}

/* Far apart, so that they share few nodes' memory. */
static int process_at(const stage *s, int seat) {
    return (int)even_split(s->outer->team->all.size, count_seats(s), seat);
}

static int own_seat(const stage *s) {
    for (int seat = 0; seat < count_seats(s); seat++)
        if (process_at(s, seat) == s->outer->team->all.rank) return seat;
    return NO_SEAT;
}

bool schedule_uses_this_process(const stage *s) {
    return own_seat(s) != NO_SEAT;
}

static int head_seat(const schedule *s) {
    return (int)((int64_t)s->taken->attempts % s->seats);
}

static int64_t attempt_at(const schedule *s, int seat) {
    return (int64_t)s->taken->attempts + (seat + s->seats - head_seat(s)) % s->seats;
}

static bool is_over(const schedule *s) {
    const tally *taken = s->taken;
    return taken->is_conclusive != 0 || taken->repeats >= ENOUGH_REPEATS || taken->work >= s->stage->budget ||
           taken->attempts >= (double)most_attempts(s->stage->way);
}

/* Gives every process the model that a seat has reported on. */
static tenfold_status fetch(const schedule *s, int seat, const model *to) {
    if (seat == s->seat) model_copy(to, &s->own_model);
    return model_broadcast(s->crew, process_at(s->stage, seat), to);
}

static void clear_seat(schedule *s, int seat) {
    s->reports[seat] = (progress){0};
    if (seat != s->seat) return;
    s->own = (progress){0};
    s->is_abandoned = true;
    s->awaits_turn = false;
}

/* Returns whether the result is the new best. A later fit of the same minimum counts as a repeat, and must not win by
 * rounding. */
static bool score(const stage *s, const progress *result, tally *taken) {
    const double same = 2e-4;
    bool is_planned = s->is_on_core && taken->attempts < (double)s->way->planned;
    bool is_best = result->squares < (1 - same / 10) * taken->squares;
    if (result->squares < (1 - same) * taken->squares) taken->repeats = 0;
    if (is_best) {
        taken->squares = result->squares;
        taken->is_conclusive = result->is_conclusive;
    }
    if (result->squares < (1 + same) * taken->squares && (!is_planned || taken->repeats == 0)) taken->repeats++;
    taken->work += result->work;
    taken->attempts++;
    return is_best;
}

static tenfold_status take_result(schedule *s) {
    int finished = head_seat(s);
    bool is_best = score(s->stage, &s->reports[finished], s->taken);
    if (is_best) TRY(fetch(s, finished, &s->best));
    *s->head = (progress){0};
    for (int seat = 0; seat < s->seats; seat++)
        if (seat == finished || (is_best && attempt_builds_on_best(s->stage, attempt_at(s, seat)))) clear_seat(s, seat);
    return TENFOLD_OK;
}

/* Takes a model that every process has to the tensor. */
static tenfold_status show(schedule *s, const model *small, double squares) {
    const route *way = s->stage->way;
    s->draft_squares = squares;
    compression_expand(s->stage->is_on_core ? way->compressed : NULL, small, s->draft);
    TRY(way->prepare(s->stage->outer, way, s->draft));
    return fit_draft(s->stage->outer, s->draft);
}

/* Keeps the run's draft at the best model of any process, even one whose result has not been taken yet, since a
 * stopped run returns the draft. The earlier draft stays until the first attempt has a model. */
static tenfold_status update_draft(schedule *s) {
    SCOPED_POOL(scratch);
    double least = s->taken->squares;
    int leader = NO_SEAT;
    model fetched;
    if (is_over(s)) return show(s, &s->best, least);
    if (s->taken->attempts == 0 && !attempt_has_model(s->head)) return TENFOLD_OK;
    for (int seat = 0; seat < s->seats; seat++) {
        if (!attempt_has_model(&s->reports[seat]) || !(s->reports[seat].squares < least)) continue;
        least = s->reports[seat].squares;
        leader = seat;
    }
    if (!(least < s->draft_squares)) return TENFOLD_OK;
    if (leader == NO_SEAT) return show(s, &s->best, least);
    TRY(model_clone(&scratch, &s->best, &fetched));
    TRY(fetch(s, leader, &fetched));
    return show(s, &fetched, least);
}

static tenfold_status meet(schedule *s) {
    run *r = s->stage->outer;
    const work_counter *polls = &s->crew->work;
    memset(s->reports, 0, sizeof s->reports);
    if (s->seat != NO_SEAT) s->reports[s->seat] = s->own;
    /* Each number is added to zeros, so all get the same bits. */
    TRY(group_reduce(&s->crew->all, MPI_SUM, s->seats * PROGRESS_LENGTH, (double *)s->reports));
    bool has_advanced = s->reports[head_seat(s)].is_finished != 0;
    while (!is_over(s) && s->reports[head_seat(s)].is_finished != 0) TRY(take_result(s));
    if (!is_over(s) && s->reports[head_seat(s)].iterations > s->head->iterations) {
        has_advanced = true;
        *s->head = s->reports[head_seat(s)];
        if (r->section.store) TRY(fetch(s, head_seat(s), &s->head_model));
    }
    TRY(update_draft(s));
    if (has_advanced) return run_pause(r, "searching");
    return polls->poll ? polls->poll(polls->context) : TENFOLD_OK;
}

/* The poll of an attempt. What a meeting does on the solo team is neither polled nor counted as the attempt's work. */
static tenfold_status meet_within_leg(void *context) {
    schedule *s = context;
    work_counter *counter = &s->crew->solo->work;
    work_counter of_attempt = *counter;
    *counter = (work_counter){0};
    s->of_meeting = meet(s);
    *counter = of_attempt;
    s->is_abandoned |= s->of_meeting != TENFOLD_OK || is_over(s);
    return s->is_abandoned ? RUN_STOPPED : TENFOLD_OK;
}

static bool has_leg_to_make(const schedule *s) {
    if (s->seat == NO_SEAT || s->own.is_finished != 0) return false;
    if (s->seat == head_seat(s)) return true;
    int64_t number = attempt_at(s, s->seat);
    bool lacks_best = s->taken->attempts == 0 && attempt_builds_on_best(s->stage, number);
    return number < most_attempts(s->stage->way) && !lacks_best && !s->awaits_turn;
}

/* An attempt whose arithmetic breaks down must not fail a run that would never have come to it. It makes that leg
 * again when its turn comes. */
static tenfold_status make_leg(schedule *s) {
    const work_counter *polls = &s->crew->work;
    work_counter *counter = &s->crew->solo->work;
    double interval = fmin(WORK_BETWEEN_MEETINGS, polls->poll ? polls->poll_every : INFINITY);
    *counter = (work_counter){.poll_every = interval, .poll = meet_within_leg, .context = s};
    s->is_abandoned = false;
    tenfold_status status = attempt_advance(s->stage, attempt_at(s, s->seat), &s->best, &s->own, &s->own_model);
    *counter = (work_counter){0};
    if (s->is_abandoned) return s->of_meeting;
    s->awaits_turn = status != TENFOLD_OK && s->seat != head_seat(s) && !status_is_lack_of_memory();
    return s->awaits_turn ? TENFOLD_OK : status;
}

static tenfold_status keep_state(schedule *s, const section *on) {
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
    s->reports[head_seat(s)] = *s->head;
    if (s->seat != head_seat(s)) return TENFOLD_OK;
    s->own = *s->head;
    model_copy(&s->own_model, &s->head_model);
    return TENFOLD_OK;
}

/* An attempt can take long, and a run without a checkpoint cannot stop before it has some model. */
static tenfold_status show_rough_model(schedule *s) {
    if (s->seat == 0) TRY(attempt_roughly(s->stage, &s->own_model));
    TRY(fetch(s, 0, &s->own_model));
    return show(s, &s->own_model, INFINITY);
}

tenfold_status schedule_attempts(const stage *s, const section *on, const model *best, const model *m,
                                 progress *result) {
    SCOPED_POOL(scratch);
    schedule all = {
        s, s->outer->team, count_seats(s), .best = *best, .draft = m, .draft_squares = INFINITY, .seat = own_seat(s)};
    TRY(model_clone(&scratch, best, &all.own_model));
    TRY(keep_state(&all, on));
    TRY(run_leader(s->outer) || on->store ? update_draft(&all) : show_rough_model(&all));
    while (!is_over(&all)) {
        if (has_leg_to_make(&all)) TRY(make_leg(&all));
        if (!is_over(&all)) TRY(meet(&all));
    }
    if (result) *result = (progress){.squares = all.taken->squares, .is_conclusive = all.taken->is_conclusive};
    return TENFOLD_OK;
}
