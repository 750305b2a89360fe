/* Sizing and timing jobs. */
#include "api/handles.h"
#include "job/bench.h"
#include "job/estimate.h"

static tenfold_status estimate(call *c, int64_t count, const char *const *paths, tenfold_kind kind,
                               const tenfold_options *options) {
    TRY(check_kind(kind));
    TRY(check_paths(count, paths));
    TRY(call_new_report(c));
    return estimate_job(&c->report->memory, c->team, (path_list){count, paths}, kind, options, &c->report->summary);
}

tenfold_status tenfold_estimate_files(tenfold_context *context, int64_t count, const char *const *paths,
                                      tenfold_kind kind, const tenfold_options *options, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, estimate(&c, count, paths, kind, options), wanted);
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
