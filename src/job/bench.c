#include "job/bench.h"

#include <math.h>

#include "base/json.h"
#include "base/memory_limits.h"
#include "dist/collectives.h"
#include "job/estimate.h"

/* The least, mean and most of each process's `value`, added to `row`. */
static tenfold_status add_spread(team *crew, double value, json_t *row) {
    double extremes[] = {-value, value};
    TRY(group_reduce(&crew->all, MPI_MAX, 2, extremes));
    TRY(team_total(crew, 1, &value));
    TRY(json_put(row, "least", json_real(-extremes[0])));
    TRY(json_put(row, "mean", json_real(fmax(-extremes[0], fmin(value / crew->all.size, extremes[1])))));
    return json_put(row, "most", json_real(extremes[1]));
}

static tenfold_status summarise_spending(team *crew, const meter *before, double seconds, json_t *summary) {
    const double giga = 1e9;
    const meter after = *crew->spent;
    double contraction_seconds = after.contract_seconds - before->contract_seconds;
    double communication_seconds = after.communicate_seconds - before->communicate_seconds;
    double flops = after.flops - before->flops;
    const struct {
        const char *name;
        double value;
    } phases[] = {{"contraction", contraction_seconds},
                  {"solve", seconds - contraction_seconds - communication_seconds},
                  {"communication", communication_seconds},
                  {"total", seconds}},
      amounts[] = {{"bytes_sent", after.bytes_sent - before->bytes_sent}, {"peak_memory_bytes", memory_peak()}};
    TRY(json_put(summary, "phases", json_array()));
    for (int i = 0; i < COUNT_OF(phases); i++) {
        json_t *row = json_pack("{ss}", "phase", phases[i].name);
        TRY(json_push(json_object_get(summary, "phases"), row));
        TRY(add_spread(crew, phases[i].value, row));
    }
    TRY(team_total(crew, 1, &flops));
    TRY(group_reduce(&crew->all, MPI_MAX, 1, &seconds));
    TRY(json_put(summary, "gflops", json_of_real(flops / seconds / giga)));
    for (int i = 0; i < COUNT_OF(amounts); i++) {
        TRY(json_put(summary, amounts[i].name, json_object()));
        TRY(add_spread(crew, amounts[i].value, json_object_get(summary, amounts[i].name)));
    }
    return TENFOLD_OK;
}

static tenfold_status refuse_if_too_large(team *crew, tenfold_kind kind, const tenfold_options *options) {
    SCOPED_POOL(scratch);
    json_t *sizing = NULL;
    TRY(estimate_job(&scratch, crew, (path_list){0}, kind, options, &sizing));
    const char *lack = json_string_value(json_object_get(sizing, "shortage"));
    return lack ? INVALID("%s", lack) : TENFOLD_OK;
}

tenfold_status bench_job(pool *owner, team *crew, tenfold_kind kind, const tenfold_options *options, observer watcher,
                         json_t **summary) {
    SCOPED_POOL(scratch);
    tenfold_options for_solver = options_after_planting(options);
    decomposition job = {false, kind, &for_solver, .observer = watcher};
    source planted = source_in_memory(&scratch, "the generated tensor");
    model unused;
    double began = clock_seconds();
    TRY(options_check_for(options, "bench"));
    if (option_given(options, "processes")) return INVALID("--processes is for --dry-run");
    if (kind_table[kind].has_parts) return INVALID("a %s model cannot be generated", kind_name(kind));
    TRY(refuse_if_too_large(crew, kind, options));
    {
        SCOPED_POOL(truth);
        TRY(source_of_planting(&truth, crew, kind, options, &planted, &unused));
    }
    TRY(source_survey(&planted));
    TRY(team_agree(crew, TENFOLD_OK)); /* so that all clocks start together */

    meter before = *crew->spent;
    double generated = clock_seconds();
    fitted found;
    TRY(decompose(&scratch, &planted, &job, &found));
    json_t *report = found.summary;
    TRY(summarise_spending(crew, &before, clock_seconds() - generated, report));
    if (planted.sparse) TRY(json_put(report, "entries", json_object()));
    if (planted.sparse) TRY(add_spread(crew, (double)planted.sparse->local.count, json_object_get(report, "entries")));
    TRY(json_put(report, "command", json_string("bench")));
    TRY(json_put(report, "kind", json_string(kind_name(kind))));
    json_object_del(json_object_get(report, "seconds"), "read");
    TRY(json_put(json_object_get(report, "seconds"), "generate", json_real(generated - began)));
    return json_own(owner, json_incref(report), summary);
}
