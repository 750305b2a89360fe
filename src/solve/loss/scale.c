#include "solve/loss/scale.h"

#include <math.h>

loss_scale loss_scale_of(const misfit *of) {
    const loss_kind *kind = loss_kind_of(of->loss);
    double x[WIDEST_VECTOR] = {of->level};
    double m[WIDEST_VECTOR] = {of->level};
    if (kind->link)
        return (loss_scale){USUAL_LOG_ODDS * sqrt(data_observed(of->data)),
                            of->mean_weight * fmax(of->mean * (1 - of->mean), 1 / data_observed(of->data))};
    /* Huber's slope is bounded, so a penalty that is in proportion to the entries would outweigh it. */
    double bound = of->loss.parameter * sqrt(data_observed(of->data)) / of->data->norm;
    if (!kind->is_positive) return (loss_scale){of->data->norm, of->mean_weight * (bound > 0 ? fmin(1, bound) : 1)};
    for (int i = 1; i < WIDEST_VECTOR; i++) x[i] = m[i] = 1;
    kind->derive(&(loss_batch){of->loss, WIDEST_VECTOR, x, m, NULL}, false);
    return (loss_scale){of->data->norm, of->mean_weight * x[0]};
}
