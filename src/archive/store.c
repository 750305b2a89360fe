#include "archive/store.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "archive/arrange.h"
#include "archive/summary.h"
#include "archive/times.h"
#include "archive/unpack.h"
#include "base/json.h"
#include "dist/collectives.h"

typedef struct job {
    writer to;
    set_series *from;
    const tenfold_options *options;
    json_t *old;  /* the index that the folder had, or NULL */
    bool appends; /* to that */
    int64_t done; /* of the series' steps */
    bool has_resumed;
} job;

static uint64_t digest_of_text(uint64_t digest, const char *text) {
    return digest_of(digest, text ? (int64_t)strlen(text) + 1 : 0, text);
}

static uint64_t digest_of_inputs(const set_series *from) {
    uint64_t digest = 0;
    for (const series_part *part = from->parts; part < from->parts + from->sets.count; part++)
        digest = digest_of(digest_of_text(digest, from->sets.names[part->number]), sizeof part->stamp, &part->stamp);
    return digest;
}

/* Of all that makes a job the same one. */
static tenfold_status digest_job(const job *j, uint64_t *digest) {
    SCOPED_POOL(scratch);
    char *text = NULL;
    TRY(json_to_text(&scratch, j->to.index, &text));
    *digest = digest_of_text(digest_of_inputs(j->from), text);
    return team_share(j->to.team, sizeof *digest, digest);
}

static tenfold_status check_goes_on(const job *j) {
    const series_part *first = j->from->parts;
    const char *name = j->from->sets.names[first->number];
    double latest = index_latest(j->old);
    if (option_given(j->options, "join") || j->from->steps == 0) return TENFOLD_OK;
    if (first->earliest <= latest + 2 * DBL_EPSILON * fabs(latest))
        return INVALID("%s: its time %.15g is not after the archive's latest, %.15g; give only new steps", name,
                       first->earliest, latest);
    if (isnan(latest) && file_number_at(j->old, "inputs") == digest_of_inputs(j->from))
        return INVALID("%s: was appended last time already", name);
    return TENFOLD_OK;
}

static bool covers_times(const json_t *index, const json_t *old) {
    const json_t *schemas[] = {json_object_get(index, "schema"), json_object_get(old, "schema")};
    const json_t *clock =
        schema_entry(schemas[0], "variables", schema_find_clock(schemas[0], json_text_at(index, "time")));
    const json_t *old_clock =
        schema_entry(schemas[1], "variables", schema_find_clock(schemas[1], json_text_at(old, "time")));
    conversion to = {1, 0};
    conversion from = {1, 0};
    if (isnan(index_latest(old))) return true;
    if (!mode_to_instants(clock, &to) || !mode_to_instants(old_clock, &from)) to = from = (conversion){1, 0};
    double earliest = (double)((from.scale * index_earliest(old) + from.offset - to.offset) / to.scale);
    double latest = (double)((from.scale * index_latest(old) + from.offset - to.offset) / to.scale);
    return index_earliest(index) <= earliest + TIME_ROUNDING * fabs(earliest) &&
           index_latest(index) >= latest - TIME_ROUNDING * fabs(latest);
}

/* The files that it was made of may be gone, and --append is easy to forget. */
static tenfold_status check_loses_nothing(const job *j) {
    const char *name = NULL;
    json_t *entry = NULL;
    const json_t *schemas[] = {json_object_get(j->old, "schema"), json_object_get(j->to.index, "schema")};
    json_object_foreach(json_object_get(schemas[0], "variables"), name, entry) {
        variable v[2];
        bool is_kept = schema_entry(schemas[1], "variables", name);
        for (int k = 0; is_kept && k < 2; k++) {
            TRY(schema_variable(schemas[k], name, &v[k]));
            int time_mode = variable_mode_of(&v[k], json_text_at(j->old, "time"));
            if (time_mode != NO_MODE) v[k].whole.extent[time_mode] = 1;
        }
        if (is_kept && box_size(&v[1].whole) >= box_size(&v[0].whole)) continue;
        return INVALID("%s: holds %sthe variable %s, which would be lost; remove it first, or choose another name",
                       j->to.name, is_kept ? "more of " : "", name);
    }
    bool is_told_apart = !isnan(index_latest(j->old)) || !json_text_at(j->old, "time") ||
                         file_number_at(j->old, "inputs") == digest_of_inputs(j->from);
    if (is_told_apart && j->from->steps >= index_steps(j->old) && covers_times(j->to.index, j->old)) return TENFOLD_OK;
    return INVALID("%s: holds steps that would be lost; give --append to add to it, or remove it first", j->to.name);
}

static tenfold_status plan_index(pool *owner, job *j, set_list sets, json_t *notes) {
    json_t *grown = NULL;
    if (j->appends && !json_text_at(j->old, "time"))
        return INVALID("%s: has no dimension of steps to go on along; make it anew with --append", j->to.name);
    if (j->appends) TRY(json_own(owner, json_deep_copy(j->old), &grown));
    TRY(series_open(owner, j->to.team, sets, j->options, grown, notes, &j->from));
    j->to.index = j->from->index;
    if (j->appends) TRY(check_goes_on(j));
    for (const series_part *part = j->from->parts; part < j->from->parts + sets.count; part++) {
        TRY(index_add_time(j->to.index, part->earliest));
        TRY(index_add_time(j->to.index, part->latest));
    }
    if (j->old && !j->appends) TRY(check_loses_nothing(j));
    TRY(promises_take_options(j->options, j->to.index));
    TRY(series_unpack_where_needed(j->from, notes));
    return json_put(j->to.index, "inputs", json_of_file_number(digest_of_inputs(j->from)));
}

static tenfold_status resume_if_same(job *j, json_t *staged) {
    uint64_t digest = 0;
    TRY(digest_job(j, &digest));
    j->has_resumed = staged && file_number_at(staged, "job") == digest;
    if (!j->has_resumed) return json_put(j->to.index, "job", json_of_file_number(digest));
    j->done = index_steps(staged) - index_steps(j->to.index);
    j->to.index = staged;
    if (j->to.folder) folder_adopt_staged(j->to.folder);
    return TENFOLD_OK;
}

static tenfold_status add_windows(job *j, store_poll *poll, void *poll_state, const char **stop) {
    writer *to = &j->to;
    feed from = series_feed(j->from);
    if (!json_object_get(to->index, "windows")) TRY(writer_add_window(to, from, 0, 0));
    while (j->done < j->from->steps && !*stop) {
        int64_t steps = min64(to->window_steps, j->from->steps - j->done);
        TRY(writer_add_window(to, from, j->done, steps));
        j->done += steps;
        if (j->done == j->from->steps) break;
        TRY(writer_agree(to, to->folder ? folder_stage(to->folder, to->index) : TENFOLD_OK));
        TRY(poll(poll_state, j->done, j->from->steps, stop));
    }
    if (*stop) return TENFOLD_OK;
    json_object_del(to->index, "job");
    return writer_agree(to, to->folder ? folder_commit(to->folder, to->index, j->old && !j->appends) : TENFOLD_OK);
}

tenfold_status archive_store(team *crew, set_list sets, const char *path, const tenfold_options *options,
                             store_poll *poll, void *poll_state, json_t *summary) {
    SCOPED_POOL(scratch);
    job j = {.options = options};
    json_t *staged = NULL;
    json_t *notes = NULL;
    const char *stop = NULL;
    TRY(json_own(&scratch, json_object(), &notes));
    TRY(writer_open(&scratch, crew, path, &j.to, &staged));
    j.old = j.to.index;
    j.appends = j.old && option_is(options, "append", "true");
    TRY(plan_index(&scratch, &j, sets, notes));
    TRY(resume_if_same(&j, staged));
    int64_t resumed_from = j.done;
    TRY(writer_prepare(&scratch, options, 0, &j.to));
    tenfold_status status = team_agree(crew, add_windows(&j, poll, poll_state, &stop));
    if (status != TENFOLD_OK && j.to.folder && !j.has_resumed) folder_drop_staged(j.to.folder);
    TRY(status);
    json_t *index = team_is_root(crew) ? j.to.index : NULL;
    TRY(team_share_json(&scratch, crew, &index));
    TRY(summarise_archive(index, summary));
    TRY(json_put(summary, "resumed_from", json_integer(resumed_from)));
    if (stop) TRY(json_put(summary, "stop", json_string(stop)));
    if (stop)
        TRY(json_warn(notes,
                      "stopped after %" PRId64 " of %" PRId64
                      " steps, which are saved; the same command goes on from there",
                      j.done, j.from->steps));
    return json_copy_warnings(summary, notes);
}
