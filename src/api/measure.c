/* Sizing and timing jobs. */
#include "api/handles.h"
#include "job/bench.h"
#include "job/estimate.h"

static tenfold_status estimate(call *c, const char *path, tenfold_kind kind, const tenfold_options *options) {
    TRY(check_kind(kind));
    TRY(call_new_report(c));
    return estimate_job(&c->report->memory, c->team, path, kind, options, &c->report->summary);
}

tenfold_status tenfold_estimate(tenfold_context *context, const char *path, tenfold_kind kind,
                                const tenfold_options *options, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, estimate(&c, path, kind, options), wanted);
}

static tenfold_status bench(call *c, tenfold_kind kind, const tenfold_options *options) {
    TRY(check_kind(kind));
    TRY(call_new_report(c));
    return bench_job(&c->report->memory, c->team, kind, options, c->context->observer, &c->report->summary);
}

tenfold_status tenfold_bench(tenfold_context *context, tenfold_kind kind, const tenfold_options *options,
                             tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, bench(&c, kind, options), wanted);
}
