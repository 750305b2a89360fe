#include "dist/work.h"

#include "base/scalar.h"
#include "dist/team.h"

static _Thread_local errand own_errand;
static _Thread_local double since_errand;

void work_set_errand(errand task) {
    own_errand = task;
    since_errand = 0;
}

/* The errand may announce work itself. */
static void run_errand_if_due(double flops) {
    errand task = own_errand;
    since_errand += flops;
    if (!task.run || since_errand < task.every) return;
    work_set_errand((errand){0});
    task.run(task.context);
    work_set_errand(task);
}

tenfold_status work_announce(team *crew, double flops) {
    work_counter *work = &crew->work;
    run_errand_if_due(flops);
    if (work->poll && work->holds == 0 && work->done - work->at_latest_poll > work->poll_every * crew->all.size) {
        work_postpone_poll(crew);
        TRY(work->poll(work->context));
    }
    work->done += flops;
    return TENFOLD_OK;
}

void work_postpone_poll(team *crew) {
    crew->work.at_latest_poll = crew->work.done;
}

void work_hold_polls(team *crew) {
    crew->work.holds++;
}

tenfold_status work_resume_polls(team *crew, tenfold_status status) {
    crew->work.holds--;
    return status;
}

/* Reading an entry takes as long as a few columns' arithmetic, and the calls around a pass take some microseconds. */
double work_of_pass(tenfold_dtype type, double entries, double width) {
    const double reading = 4;
    const double calls = 1e5;
    double parts = (double)dtype_parts(type);
    return calls + entries * parts * (reading + parts * width);
}
