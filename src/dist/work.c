#include "dist/work.h"

#include <math.h>

#include "base/scalar.h"
#include "dist/team.h"

tenfold_status work_announce(team *crew, double flops) {
    work_counter *work = &crew->work;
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
