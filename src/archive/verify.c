#include "archive/verify.h"

#include <math.h>
#include <string.h>

#include "archive/arrange.h"
#include "archive/summary.h"
#include "archive/times.h"
#include "archive/visit.h"
#include "base/json.h"
#include "dist/collectives.h"
#include "io/variables/conventions.h"

/* Plain data. */
typedef struct finding {
    tally errors;
    int64_t changed; /* entries that should be exact and are not: gaps and zeros too */
} finding;

typedef struct job {
    const archive *from;
    set_series *originals;
    int count;
    wanted_variable *wanted;
    finding *found;
} job;

/* Each part goes where the archive has its first time. Without times, they must have all its steps. */
static tenfold_status place_parts(const job *j, int64_t *steps) {
    SCOPED_POOL(scratch);
    const set_series *all = j->originals;
    double *times = NULL;
    int64_t step = 0;
    TRY(archive_read_times(&scratch, j->from, &times));
    if (all->steps < j->from->steps && (!times || isnan(all->parts->earliest)))
        return INVALID("the files have no times to find their steps by, so give all of them, in their order");
    for (series_part *part = all->parts; part < all->parts + all->sets.count; step += part++->steps) {
        double slack = TIME_ROUNDING * fmax(fabs(part->earliest), fabs(part->latest));
        while (times && step < j->from->steps &&
               (times[step] < part->earliest - slack || times[step] > part->latest + slack))
            step++;
        if (step + part->steps > j->from->steps)
            return INVALID("%s: has steps that the archive lacks", all->sets.names[part->number]);
        part->first = step;
        for (int64_t i = 0; i < part->steps; i++) *steps++ = step + i;
    }
    return TENFOLD_OK;
}

static bool is_same_item(const items *a, const items *b, int64_t i) {
    if (a->item_bytes != VARYING_BYTES)
        return memcmp((char *)a->data + i * a->item_bytes, (char *)b->data + i * a->item_bytes,
                      (size_t)a->item_bytes) == 0;
    byte_reader x = ((byte_reader *)a->data)[i];
    byte_reader y = ((byte_reader *)b->data)[i];
    return x.left == y.left && (x.left == 0 || memcmp(x.data, y.data, (size_t)x.left) == 0);
}

static tenfold_status compare_items(const variable *v, bool is_bounded, const items *original, const items *decoded,
                                    finding *found) {
    SCOPED_POOL(scratch);
    number_form form = {.stored = v->stored};
    double *values = NULL;
    double *others = NULL;
    int64_t count = box_size(&original->box);
    if (encoding_is_number(v->stored)) {
        TRY(variable_packing(v, &(array_header){0}, &form.rules));
        TRY(values_of_items(&scratch, &form, original, &values));
        TRY(values_of_items(&scratch, &form, decoded, &others));
    }
    for (int64_t i = 0; i < count; i++) {
        bool may_move =
            is_bounded && values && isfinite(values[i]) && isfinite(others[i]) && (values[i] != 0 || others[i] == 0);
        found->changed += !may_move && !is_same_item(original, decoded, i);
        if (values && !isfinite(others[i])) values[i] = NAN;
    }
    if (values) found->errors = tally_sum(found->errors, tally_of(count, values, others));
    return TENFOLD_OK;
}

/* The steps that the originals lack are left out of both. */
static tenfold_status compare_tile(const job *j, const decoded_tile *own) {
    SCOPED_POOL(scratch);
    const wanted_variable *wanted = (const wanted_variable *)own->place->v;
    int k = (int)(wanted - j->wanted);
    box met = selection_within(&wanted->part, &own->place->counted);
    tile_request request = {.variable = k};
    feed from = series_feed(j->originals);
    items original;
    items decoded;
    TRY(items_create(&scratch, wanted->v.item_bytes, &own->place->counted, &request.values));
    TRY(from.read(&scratch, from.state, 1, &request));
    TRY(items_create(&scratch, wanted->v.item_bytes, &met, &original));
    TRY(items_create(&scratch, wanted->v.item_bytes, &met, &decoded));
    items_select(&original, &wanted->part, &request.values);
    items_select(&decoded, &wanted->part, &own->values);
    bool is_bounded = json_object_get(schema_entry(j->from->index, "totals", wanted->v.name), "tally");
    return compare_items(&wanted->v, is_bounded, &original, &decoded, &j->found[k]);
}

static tenfold_status compare_tiles(void *state, int count, const decoded_tile *batch) {
    for (int i = 0; i < count; i++) TRY(compare_tile(state, &batch[i]));
    return TENFOLD_OK;
}

static tenfold_status list_wanted(pool *owner, job *j) {
    const json_t *schema = json_object_get(j->originals->index, "schema");
    const char *name = NULL;
    json_t *entry = NULL;
    int64_t *steps = NULL;
    TRY(POOL_NEW(owner, j->originals->steps, &steps));
    TRY(place_parts(j, steps));
    TRY(POOL_NEW(owner, (int64_t)json_object_size(json_object_get(schema, "variables")), &j->wanted));
    json_object_foreach(json_object_get(schema, "variables"), name, entry) {
        if (j->originals->needs_doubles[j->count])
            return INVALID("%s is stored otherwise in these files than in those that were archived", name);
        wanted_variable *own = &j->wanted[j->count++];
        TRY(schema_variable(j->from->schema, name, &own->v));
        int time_mode = variable_mode_of(&own->v, j->from->time);
        own->part = selection_of_all(own->v.whole.order, own->v.whole.extent);
        if (time_mode != NO_MODE) own->part.picks[time_mode] = (pick){time_mode, {0, 1, j->originals->steps}, steps};
    }
    return POOL_NEW(owner, j->count, &j->found);
}

/* A bound on the mean holds for all the steps together, and need not for some of them. */
static tenfold_status summarise_variable(const job *j, const char *name, finding found, json_t *summary) {
    const json_t *index = j->from->index;
    variable_promise promised = promise_of(index, name);
    bool has_all_steps = j->originals->steps == j->from->steps;
    double deviation = tally_of_json(json_object_get(schema_entry(index, "totals", name), "tally")).deviation;
    if (has_all_steps || deviation == 0) deviation = found.errors.deviation;
    bool holds = found.changed == 0 && found.errors.max_error <= promised.bounds.largest &&
                 found.errors.max_relative_error <= promised.bounds.relative &&
                 !(has_all_steps && found.errors.rms_error > promised.error * deviation);
    json_t *row = json_pack("{sssbsI}", "name", name, "holds", holds, "changed", (json_int_t)found.changed);
    TRY(json_push_to(summary, "variables", row));
    TRY(summarise_errors(index, name, found.errors, deviation, row));
    if (holds) return TENFOLD_OK;
    TRY(json_put(summary, "holds", json_false()));
    return json_warn(summary, "%s is further from these files than the archive promises", name);
}

tenfold_status archive_verify(const archive *from, const char *name, team *crew, set_list sets,
                              const tenfold_options *options, json_t *summary) {
    SCOPED_POOL(scratch);
    job j = {.from = from};
    json_t *index = NULL;
    json_t *notes = NULL;
    finding *all = NULL;
    TRY(json_own(&scratch, json_deep_copy(from->index), &index));
    TRY(json_own(&scratch, json_object(), &notes));
    if (!from->time && sets.count > 1) return INVALID("%s: has no steps, so it is compared with one file", name);
    json_object_del(index, "chosen"); /* so that a variable that was left out is not passed over */
    if (option_given(options, "dataset"))
        TRY(status_about(name,
                         schema_keep_variables(json_object_get(index, "schema"), option_text(options, "dataset"))));
    TRY(series_open(&scratch, crew, sets, options, index, notes, &j.originals));
    TRY(team_agree(crew, list_wanted(&scratch, &j)));
    TRY(archive_check_memory(from, crew));
    TRY(archive_visit(from, name, crew, j.count, j.wanted, compare_tiles, &j));
    TRY(POOL_NEW(&scratch, j.count * crew->all.size, &all));
    TRY(group_gather(&crew->all, j.count * (int64_t)sizeof *all, j.found, all));
    TRY(json_put(summary, "steps", json_integer(j.originals->steps)));
    TRY(json_put(summary, "holds", json_true()));
    for (int k = 0; k < j.count; k++) {
        finding sum = {.changed = 0};
        for (int p = 0; p < crew->all.size; p++)
            sum = (finding){tally_sum(sum.errors, all[p * j.count + k].errors),
                            sum.changed + all[p * j.count + k].changed};
        TRY(summarise_variable(&j, j.wanted[k].v.name, sum, summary));
    }
    return json_copy_warnings(summary, notes);
}
