#include "solve/watch.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "solve/iterate.h"

enum { SIGNALLED, OUT_OF_TIME, SAVE_IS_DUE, QUESTION_COUNT };

static bool observer_stops(const watch *w, const run *r, const char *phase, double now) {
    if (!w->observer.callback) return false;
    const fit *f = r->current;
    tenfold_progress progress = {
        phase, f ? f->history.count : 0, r->rules.max_iterations, f ? f->error : NAN, NAN, now - w->began};
    if (f && f->method->shows_loss) progress.loss = pow(ldexp(f->error * r->data.norm, r->data.exponent), 2) / 2;
    return w->observer.callback(&progress, w->observer.user_data) != 0;
}

/* Leaves room for one more step, for saving, and for the program to write its output and end. */
static bool is_out_of_time(const watch *w, const run *r, double now) {
    double limit = option_real(r->options, "time-limit");
    double reserve = 1.5 * w->longest_step + 2 * w->longest_save + fmin(0.1 * limit, 0.5) + fmin(0.02 * limit, 60);
    return limit > 0 && now - w->began + reserve >= limit;
}

static tenfold_status save(watch *w, const run *r) {
    double began = clock_seconds();
    TRY(checkpoint_save(w->checkpoint, r));
    w->last_save = clock_seconds();
    w->longest_save = fmax(w->longest_save, w->last_save - began);
    return TENFOLD_OK;
}

/* Whichever process was signalled, and whatever their clocks say, all reach the same decision. */
static tenfold_status decide(watch *w, const run *r, const char *phase, bool *save_is_due) {
    double now = clock_seconds();
    double answers[QUESTION_COUNT];
    w->longest_step = fmax(w->longest_step, now - w->last_step);
    answers[SIGNALLED] = observer_stops(w, r, phase, now);
    answers[OUT_OF_TIME] = is_out_of_time(w, r, now);
    answers[SAVE_IS_DUE] = w->checkpoint && now - w->last_save >= option_real(r->options, "checkpoint-every");
    TRY(group_reduce(&r->team->all, MPI_MAX, QUESTION_COUNT, answers));
    if (answers[OUT_OF_TIME] > 0 && !w->wish) w->wish = "time_limit";
    if (answers[SIGNALLED] > 0) w->wish = "signal";
    if (w->checkpoint || run_leader(r)) w->stop = w->wish; /* or else there would be nothing to show for the run */
    *save_is_due = w->checkpoint && (w->stop || answers[SAVE_IS_DUE] > 0);
    return TENFOLD_OK;
}

static const char *cause_of(const char *wish) {
    return strcmp(wish, "signal") == 0 ? "a signal" : "--time-limit";
}

static tenfold_status stop(const watch *w, const run *r) {
    const char *cause = cause_of(w->stop);
    if (w->checkpoint)
        TRY(json_warn(r->summary, "stopped by %s; the same command goes on from %s", cause,
                      option_text(r->options, "checkpoint")));
    else
        TRY(json_warn(r->summary, "stopped by %s, so the model may be unfinished", cause));
    return RUN_STOPPED;
}

tenfold_status watch_begin(watch *w, run *r, const char *command, const model_size *size) {
    bool save_is_due = false;
    r->watch = w;
    TRY(checkpoint_open(r, command, size, &w->checkpoint));
    w->last_step = w->last_save = clock_seconds();
    if (!w->checkpoint) return TENFOLD_OK;
    TRY(decide(w, r, "starting", &save_is_due));
    if (!w->stop) return TENFOLD_OK;
    if (r->shelf.store->saved)
        return FAILED("%s: the run was stopped before it got further than this checkpoint; give it more time",
                      option_text(r->options, "checkpoint"));
    TRY(save(w, r));
    return stop(w, r);
}

tenfold_status watch_step(watch *w, run *r, const char *phase) {
    bool save_is_due = false;
    TRY(decide(w, r, phase, &save_is_due));
    if (save_is_due) TRY(save(w, r));
    w->last_step = clock_seconds();
    return w->stop ? stop(w, r) : TENFOLD_OK;
}

tenfold_status watch_end(watch *w, run *r) {
    if (w->wish)
        TRY(json_warn(r->summary,
                      "went on in spite of %s, since there was no model to write yet; --checkpoint lets it stop sooner",
                      cause_of(w->wish)));
    return w->checkpoint ? save(w, r) : TENFOLD_OK;
}
