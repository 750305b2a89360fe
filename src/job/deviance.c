#include "job/deviance.h"

#include <math.h>

tenfold_status summarise_deviance(json_t *summary, const misfit *of, misfit_totals found) {
    TRY(json_put(summary, "loss", json_string(loss_text(loss_shifted(of->loss, of->data->exponent)).text)));
    if (of->weights) TRY(json_put(summary, "weighted", json_true()));
    TRY(json_put(summary, "deviance", json_of_real(misfit_for_user(of, found.deviance))));
    if (!(found.spread > 0)) return TENFOLD_OK;
    TRY(json_put(summary, "deviance_spread", json_of_real(misfit_for_user(of, found.spread))));
    return json_warn(summary,
                     "the zeros that are not listed are too many to go through, so the deviance is an estimate from a "
                     "sample of them, with a standard error of %.2g%%",
                     100 * found.spread / found.deviance);
}

tenfold_status summarise_squares(json_t *summary, double root, int exponent) {
    TRY(json_put(summary, "loss", json_string(loss_text((loss){LOSS_SQUARES, 0, 0}).text)));
    return json_put(summary, "deviance", json_of_real(pow(ldexp(root, exponent), 2)));
}
