#include "solve/filling.h"

#include <math.h>

#include "dist/collectives.h"
#include "model/evaluate.h"

/* A method around another, to which it leaves the fit's state and settings. */
typedef struct filling {
    method outer; /* first, so that the fit's method leads here */
    const method *inner;
    model earlier;
    double streak; /* of steps that lowered the objective */
} filling;

static tenfold_status begin_filling(fit *f, const shelf *on) {
    filling *gaps = (filling *)f->method;
    TRY(gaps->inner->begin(f, on));
    TRY(model_clone(on->owner, &f->model, &gaps->earlier));
    TRY(keep_model(on, "filling", &gaps->earlier));
    return keep_numbers(on, "filling_streak", 1, &gaps->streak);
}

static tenfold_status fill_and_step(fit *f) {
    filling *gaps = (filling *)f->method;
    double before = fit_objective(f);
    if (gaps->streak > 0) {
        TRY(model_fill_ahead(&gaps->earlier, &f->run->data, gaps->streak / (gaps->streak + 3)));
        tree_forget(f->run->tree);
    }
    model_copy(&gaps->earlier, &f->model);
    TRY(gaps->inner->step(f));
    bool overshot = !(fit_objective(f) < before);
    TRY(team_any(f->run->team, &overshot));
    if (overshot && gaps->streak > 0) f->earlier_objective = NAN; /* a turn is no sign of convergence */
    gaps->streak = overshot ? 0 : gaps->streak + 1;
    return TENFOLD_OK;
}

tenfold_status iterate_filling(run *r, const shelf *on, const method *how, const void *settings, const model *m,
                               const fit **result) {
    filling *gaps = NULL;
    if (!r->data.mask) return iterate(r, on, how, settings, m, result);
    TRY(POOL_NEW(on->owner, 1, &gaps));
    *gaps = (filling){.outer = *how, .inner = how};
    gaps->outer.begin = begin_filling;
    gaps->outer.step = fill_and_step;
    return iterate(r, on, &gaps->outer, settings, m, result);
}
