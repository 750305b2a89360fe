#include "archive/rewind.h"

#include <math.h>

#include "archive/times.h"
#include "base/json.h"
#include "dist/collectives.h"

bool time_is_kept(double time, double restart) {
    const double rounding = 1e-12; /* that a simulation's clock gathers over its steps */
    return time - rounding * fabs(time) <= restart;
}

/* A window that keeps some of its steps stays as it is, with the tallies of them all. */
static tenfold_status keep_steps(const archive *from, int64_t steps, json_t *index) {
    const char *name = NULL;
    json_t *earlier = NULL;
    int64_t windows = 1;
    while (windows < from->window_count && from->windows[windows].first_step < steps) windows++;
    json_object_del(index, "totals");
    json_object_del(index, "window_bytes");
    json_object_del(index, "inputs");
    for (int64_t window = 0; window < windows; window++) {
        SCOPED_POOL(scratch);
        json_t *record = NULL;
        TRY(about_window(from, window, catalogue_record(&scratch, from->catalogue, &from->windows[window], &record)));
        TRY(index_add_totals(index, record));
    }
    json_object_foreach(json_object_get(index, "earlier"), name, earlier)
        TRY(json_put(earlier, "windows", json_integer(min64(windows, json_count_at(earlier, "windows")))));
    TRY(json_put(index, "windows", json_integer(windows)));
    TRY(json_put(index, "catalogue_bytes",
                 json_integer(from->windows[windows - 1].offset + from->windows[windows - 1].frame_bytes)));
    return json_put(schema_entry(json_object_get(index, "schema"), "dimensions", from->time), "length",
                    json_integer(steps));
}

static tenfold_status rewind_on_root(pool *owner, const writer *w, double time, json_t **index) {
    SCOPED_POOL(scratch);
    archive *from = NULL;
    double *times = NULL;
    int64_t steps = 0;
    TRY(archive_open(&scratch, w->team->solo, folder_path(w->folder), &from));
    TRY(archive_read_times(&scratch, from, &times));
    if (!times) return INVALID("has no times to go back by");
    while (steps < from->steps && time_is_kept(times[steps], time)) steps++;
    TRY(json_own(owner, json_deep_copy(w->index), index));
    if (steps == from->steps) return TENFOLD_OK;
    TRY(keep_steps(from, steps, *index));
    json_object_del(*index, "earliest");
    json_object_del(*index, "latest");
    for (int64_t i = 0; i < steps; i++) TRY(index_add_time(*index, times[i]));
    return folder_commit(w->folder, *index, true);
}

tenfold_status writer_rewind(pool *owner, writer *w, double time) {
    json_t *index = NULL;
    TRY(writer_agree(w, w->folder ? rewind_on_root(owner, w, time, &index) : TENFOLD_OK));
    TRY(team_share_json(owner, w->team, &index));
    w->index = index;
    return TENFOLD_OK;
}
