#include "job/watch.h"

#include <math.h>

#include "base/json.h"
#include "dist/collectives.h"
#include "job/summary.h"

enum { SIGNALLED, OUT_OF_TIME, SAVE_IS_DUE, QUESTION_COUNT };

static bool observer_stops(const watch *w, double now) {
    if (!w->observer.callback) return false;
    const run *r = w->run;
    const fit *f = r->current;
    tenfold_progress progress = {
        w->phase, f ? f->history.count : 0, r->rules.max_iterations, f ? f->error : NAN, NAN, now - w->began};
    if (r->fits_done < r->fits_in_all)
        progress = (tenfold_progress){"studying", r->fits_done, r->fits_in_all, NAN, NAN, progress.seconds};
    if (f && f->method->shows_loss)
        progress.loss = pow(ldexp(f->error * r->problem.data->norm, r->problem.data->exponent), 2) / 2;
    return w->observer.callback(&progress, w->observer.user_data) != 0;
}

/* Leaves room for the wait until the next look, for measuring the model, for saving, and for the program to write its
 * output and end. */
static bool is_out_of_time(const watch *w, double now) {
    const double ending_share = 0.1, most_ending_seconds = 0.5;
    const double writing_share = 0.02, most_writing_seconds = 60;
    double limit = w->run->plan->time_limit;
    double longest_step = fmax(w->longest_wait, w->run->team->spent->longest_pass);
    double reserve = w->longest_wait + longest_step + 2 * w->longest_save +
                     fmin(ending_share * limit, most_ending_seconds) +
                     fmin(writing_share * limit, most_writing_seconds);
    return limit > 0 && now - w->began + reserve >= limit;
}

static tenfold_status save(watch *w, bool is_final) {
    SCOPED_POOL(scratch);
    double began = clock_seconds();
    fit *leader = run_leader(w->run);
    model shown;
    model_extras extras = run_extras(w->run);
    json_t *summary = NULL;
    json_t *meta = NULL;
    if (leader && isnan(leader->error)) TRY(fit_confirm(leader));
    TRY(run_final_model(&scratch, w->run, &shown));
    shown.extras = &extras;
    TRY(summarise_run(&scratch, w->run, &shown, w->stop, &summary));
    TRY(summary_as_meta(&scratch, w->run->problem.data->source->description, w->run->plan->options, summary, &meta));
    TRY(checkpoint_save(w->checkpoint, &shown, meta, is_final));
    w->last_look = w->last_save = clock_seconds();
    w->longest_save = fmax(w->longest_save, w->last_save - began);
    return TENFOLD_OK;
}

/* Whichever process was signalled, and whatever their clocks say, all reach the same decision. */
static tenfold_status look(watch *w, bool *save_is_due) {
    const run *r = w->run;
    double now = clock_seconds();
    double answers[QUESTION_COUNT];
    w->longest_wait = fmax(w->longest_wait, now - w->last_look);
    w->last_look = now;
    answers[SIGNALLED] = observer_stops(w, now);
    answers[OUT_OF_TIME] = is_out_of_time(w, now);
    answers[SAVE_IS_DUE] = w->checkpoint && now - w->last_save >= r->plan->checkpoint_every;
    TRY(team_total(r->team, QUESTION_COUNT, answers));
    work_postpone_poll(r->team);
    if (answers[OUT_OF_TIME] > 0 && !w->wish) w->wish = STOP_TIME_LIMIT;
    if (answers[SIGNALLED] > 0) w->wish = STOP_SIGNAL;
    w->hooks.is_asked_to_stop = w->wish != STOP_NOT_YET;
    if (w->checkpoint || run_leader(r)) w->stop = w->wish; /* or else there would be nothing to show for the run */
    *save_is_due = answers[SAVE_IS_DUE] > 0;
    return w->stop ? RUN_STOPPED : TENFOLD_OK;
}

/* Within a step the sections are not fit to be saved. */
static tenfold_status poll(void *context) {
    bool save_is_due = false;
    return look(context, &save_is_due);
}

static tenfold_status pause_run(void *context, const char *phase) {
    watch *w = context;
    bool save_is_due = false;
    w->phase = phase;
    w->has_advanced = true;
    TRY(look(w, &save_is_due));
    return save_is_due ? team_agree(w->run->team, save(w, false)) : TENFOLD_OK;
}

static void end_polls(void *crew) {
    ((team *)crew)->work = (work_counter){0};
}

tenfold_status watch_begin(watch *w, run *r) {
    const double seconds_between_polls = 0.1;
    w->hooks = (monitor){pause_run, w, r, false};
    r->monitor = &w->hooks;
    w->run = r;
    w->phase = "starting";
    TRY(checkpoint_open(r, &w->checkpoint));
    TRY(pool_defer(r->section.owner, end_polls, r->team));
    r->team->work = (work_counter){.poll_every = seconds_between_polls * WORK_PER_SECOND, .poll = poll, .context = w};
    w->last_look = w->last_save = clock_seconds();
    return w->checkpoint ? poll(w) : TENFOLD_OK;
}

static tenfold_status tell_of_wish(const watch *w) {
    json_t *summary = w->run->summary;
    const char *cause = w->wish == STOP_SIGNAL ? "a signal" : "--time-limit";
    const char *path = w->run->plan->checkpoint;
    if (!w->stop)
        return json_warn(
            summary, "went on in spite of %s, since there was no model to write yet; --checkpoint lets it stop sooner",
            cause);
    if (!w->checkpoint) return json_warn(summary, "stopped by %s, so the model may be unfinished", cause);
    if (w->has_advanced || !checkpoint_was_resumed(w->checkpoint))
        return json_warn(summary, "stopped by %s; the same command goes on from %s", cause, path);
    return FAILED("%s: the run was stopped before it got further than this checkpoint; give it more time", path);
}

/* A checkpoint that changes tells a batch script that another try would get further, so a finished one is left alone.
 */
tenfold_status watch_end(watch *w) {
    if (w->wish) TRY(tell_of_wish(w));
    if (!w->checkpoint || (checkpoint_was_final(w->checkpoint) && !w->has_advanced)) return TENFOLD_OK;
    return save(w, !w->stop);
}
