#include "solve/loss/scale.h"

#include <math.h>

loss_scale loss_scale_of(const misfit *of) {
    const loss_kind *kind = loss_kind_of(of->loss);
    double x[LOSS_STEP] = {of->level};
    double m[LOSS_STEP] = {of->level};
    if (kind->link)
        return (loss_scale){USUAL_LOG_ODDS * sqrt(data_observed(of->data)),
                            of->mean_weight * fmax(of->mean * (1 - of->mean), 1 / data_observed(of->data))};
    if (!kind->is_positive) return (loss_scale){of->data->norm, of->mean_weight};
    for (int i = 1; i < LOSS_STEP; i++) x[i] = m[i] = 1;
    kind->derive(&(loss_batch){of->loss, LOSS_STEP, x, m, NULL}, false);
    return (loss_scale){of->data->norm, of->mean_weight * x[0]};
}
