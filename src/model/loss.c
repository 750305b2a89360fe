#include "model/loss.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static tenfold_status parse_parameter(const loss_kind *kind, const char *text, double *parameter) {
    const double least = 1e-100, most = 1e100;
    if (!text && kind->needs_parameter)
        return INVALID("%s needs its %s, as in %s=2", kind->name, kind->parameter_name, kind->name);
    if (!text) return TENFOLD_OK;
    if (!kind->parameter_name) return INVALID("%s takes no number", kind->name);
    if (text_to_real(text, parameter) && *parameter >= least && *parameter <= most) return TENFOLD_OK;
    return INVALID("the %s of %s must be a number above 0, not '%.40s'", kind->parameter_name, kind->name, text);
}

tenfold_status loss_parse(const char *text, loss *result) {
    label known = {""};
    *result = (loss){LOSS_SQUARES, 0, 0};
    if (!text) return TENFOLD_OK;
    size_t length = strcspn(text, "=");
    for (; result->id < LOSS_COUNT; result->id++) {
        const loss_kind *kind = loss_kind_of(*result);
        if (strlen(kind->name) == length && strncasecmp(text, kind->name, length) == 0)
            return parse_parameter(kind, text[length] ? text + length + 1 : NULL, &result->parameter);
        size_t used = strlen(known.text);
        snprintf(known.text + used, sizeof known.text - used, " %s", kind->name);
    }
    return INVALID("'%.60s' is not one of:%s", text, known.text);
}

label loss_text(loss of) {
    label result = {""};
    int length = snprintf(result.text, sizeof result.text, "%s%s", loss_kind_of(of)->name, of.parameter > 0 ? "=" : "");
    if (of.parameter > 0) *text_put_real(result.text + length, of.parameter) = '\0';
    return result;
}

loss loss_shifted(loss of, int exponent) {
    return (loss){of.id, ldexp(of.parameter, exponent), ldexp(of.least_mean, exponent)};
}

double deviance_shifted(loss of, double deviance, int exponent) {
    return ldexp(deviance, loss_kind_of(of)->degree * exponent);
}
