/* Making archives of whole datasets, and reading them. */
#include <inttypes.h>
#include <math.h>

#include "api/handles.h"
#include "archive/restore.h"
#include "archive/store.h"
#include "archive/summary.h"
#include "archive/verify.h"
#include "base/json.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "io/archive/cache.h"
#include "io/collection/open.h"

struct tenfold_archive {
    pool memory;
    tenfold_context *context;
    char *name;
    archive *contents;
    tile_cache *cache;
    pool texts; /* of the latest read */
};

int tenfold_is_archive(const char *path) {
    return path && is_archive(path);
}

typedef struct store_watch {
    const call *call;
    double began, latest_poll, longest_wait;
    double time_limit; /* or 0 */
} store_watch;

/* It stops while there is still time for one more window. */
static tenfold_status poll_store(void *state, int64_t steps_done, int64_t steps, const char **stop) {
    store_watch *w = state;
    const observer *asked = &w->call->context->observer;
    double now = clock_seconds();
    tenfold_progress progress = {"archiving", steps_done, steps, NAN, NAN, now - w->began};
    w->longest_wait = fmax(w->longest_wait, now - w->latest_poll);
    w->latest_poll = now;
    double wishes[] = {asked->callback && asked->callback(&progress, asked->user_data),
                       w->time_limit > 0 && progress.seconds + w->longest_wait > w->time_limit};
    TRY(team_total(w->call->team, COUNT_OF(wishes), wishes));
    *stop = wishes[0] > 0 ? "signal" : wishes[1] > 0 ? "time_limit" : NULL;
    return TENFOLD_OK;
}

static tenfold_status store_sets(call *c, set_list sets, const char *path, const tenfold_options *options) {
    store_watch w = {c, clock_seconds(), clock_seconds(), .time_limit = option_real(options, "time-limit")};
    REQUIRE(path);
    TRY(options_check_for(options, "archive"));
    team_take_memory_option(c->team, options);
    TRY(call_new_report(c));
    TRY(archive_store(c->team, sets, path, options, poll_store, &w, c->report->summary));
    return json_put(c->report->summary, "seconds", json_pack("{sf}", "total", clock_seconds() - w.began));
}

static tenfold_status list_sets(pool *owner, call *c, int64_t count, const char *const *paths,
                                const tenfold_options *options, set_list *sets) {
    path_list files;
    TRY(check_paths(count, paths));
    TRY(list_files(owner, c->team, (path_list){count, paths}, options, &files));
    *sets = set_list_of_files(files.count, files.paths);
    return TENFOLD_OK;
}

static tenfold_status store_files(call *c, int64_t count, const char *const *paths, const char *path,
                                  const tenfold_options *options) {
    SCOPED_POOL(scratch);
    set_list sets;
    TRY(list_sets(&scratch, c, count, paths, options, &sets));
    return store_sets(c, sets, path, options);
}

tenfold_status tenfold_archive_files(tenfold_context *context, int64_t count, const char *const *paths,
                                     const char *path, const tenfold_options *options, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, store_files(&c, count, paths, path, options), wanted);
}

typedef struct callers_set {
    const char *schema;
    tenfold_box_callback callback;
    void *user_data;
    uint64_t stamp; /* which no other call has, since the values may have changed */
} callers_set;

static const char *const callers_name[] = {"the dataset"};

static tenfold_status read_callers_set(pool *owner, const variable_set *set, const variable *v, const items *wanted) {
    const callers_set *given = set->state;
    if (given->callback(v->name, wanted->box.start, wanted->box.extent, wanted->data, given->user_data) != 0)
        return FAILED("the callback failed");
    return items_keep_bytes(owner, wanted);
}

static tenfold_status open_callers_set(pool *owner, const void *state, int64_t number, variable_set *result,
                                       uint64_t *stamp) {
    const callers_set *given = state;
    *result = (variable_set){callers_name[number], NULL, read_callers_set, (void *)given};
    *stamp = given->stamp;
    return parse_description(owner, given->schema, &result->schema);
}

static tenfold_status store_arrays(call *c, callers_set given, const char *path, const tenfold_options *options) {
    if (!given.callback) return INVALID("the argument 'callback' is NULL");
    given.stamp = file_unique_number();
    TRY(team_share(c->team, sizeof given.stamp, &given.stamp));
    return store_sets(c, (set_list){1, open_callers_set, callers_name, &given}, path, options);
}

tenfold_status tenfold_archive_arrays(tenfold_context *context, const char *schema, tenfold_box_callback callback,
                                      void *user_data, const char *path, const tenfold_options *options,
                                      tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(context);
    call c = call_begin(context);
    return call_end(&c, store_arrays(&c, (callers_set){schema, callback, user_data, 0}, path, options), wanted);
}

/* Without a limit, the cache leaves most of the memory to the caller's own work. */
static tenfold_status open_archive(pool *owner, call *c, const char *path, const tenfold_options *options,
                                   tenfold_archive **result) {
    const double usual_share = 0.25;
    const double usual_most = 1e9;
    const double limited_share = 0.75; /* since malloc keeps some of what is freed */
    double spare = 0;
    REQUIRE(path);
    team_take_memory_option(c->team, options);
    TRY(POOL_NEW(owner, 1, result));
    tenfold_archive *handle = *result;
    handle->context = c->context;
    TRY(pool_enclose(owner, &handle->texts));
    TRY(pool_format(owner, &handle->name, "%s", path));
    TRY(status_about(path, archive_open(owner, c->team, path, &handle->contents)));
    TRY(team_find_spare_memory(c->team, &spare));
    double bytes = c->team->memory_limit > 0 ? limited_share * spare : fmin(usual_most, usual_share * spare);
    return tile_cache_create(owner, handle->contents, bytes, &handle->cache);
}

tenfold_status tenfold_archive_open(tenfold_context *context, const char *path, const tenfold_options *options,
                                    tenfold_archive **archive) {
    SCOPED_POOL(memory);
    tenfold_archive *handle = NULL;
    REQUIRE(archive);
    *archive = NULL;
    REQUIRE(context);
    call c = call_begin(context);
    TRY(call_end(&c, open_archive(&memory, &c, path, options, &handle), (results){0}));
    pool_adopt(&handle->memory, &memory);
    *archive = handle;
    return TENFOLD_OK;
}

void tenfold_archive_free(tenfold_archive *archive) {
    if (archive) pool_release(&archive->memory);
}

static tenfold_status describe(call *c, const tenfold_archive *handle) {
    TRY(call_new_report(c));
    return status_about(handle->name, summarise_archive(handle->contents->index, c->report->summary));
}

tenfold_status tenfold_archive_describe(const tenfold_archive *archive, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(archive);
    call c = call_begin(archive->context);
    return call_end(&c, describe(&c, archive), wanted);
}

static tenfold_status report_schema(call *c, const tenfold_archive *handle) {
    const char *name = NULL;
    json_t *entry = NULL;
    TRY(call_new_report(c));
    TRY(json_own(&c->report->memory, json_deep_copy(handle->contents->schema), &c->report->summary));
    json_object_foreach(json_object_get(c->report->summary, "variables"), name, entry) {
        int64_t shape[MAX_ORDER];
        variable v;
        TRY(status_about(handle->name, schema_variable(handle->contents->schema, name, &v)));
        TRY(archive_tile_shape(handle->contents, &v, shape));
        TRY(json_put(entry, "tiles", json_of_sizes(v.dimension_count, shape)));
    }
    return json_put(c->report->summary, "decoded", json_integer(tile_cache_misses(handle->cache)));
}

tenfold_status tenfold_archive_schema(const tenfold_archive *archive, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(archive);
    call c = call_begin(archive->context);
    return call_end(&c, report_schema(&c, archive), wanted);
}

/* A list without holes is a range, which is copied by rows. */
static tenfold_status take_indices(const variable *v, int mode, int64_t count, const int64_t *indices, pick *result) {
    if (count < 0) return INVALID("a count of indices is negative");
    if (count > 0) REQUIRE(indices);
    for (int64_t i = 0; i < count; i++)
        if (indices[i] < (i > 0 ? indices[i - 1] + 1 : 0) || indices[i] >= v->whole.extent[mode])
            return INVALID("the indices of %s must ascend, from 0 to below %" PRId64, variable_dimension(v, mode),
                           v->whole.extent[mode]);
    bool is_range = count == 0 || indices[count - 1] - indices[0] == count - 1;
    *result = (pick){mode, {count > 0 ? indices[0] : 0, 1, count}, is_range ? NULL : indices};
    return TENFOLD_OK;
}

static tenfold_status read_items(tenfold_archive *handle, const char *name, const int64_t *counts,
                                 const int64_t *indices, void *values) {
    variable v;
    REQUIRE(name);
    pool_release(&handle->texts);
    TRY(schema_variable(handle->contents->schema, name, &v));
    selection s = selection_of_all(v.whole.order, v.whole.extent);
    items wanted = {v.whole, v.item_bytes, values};
    if (v.dimension_count > 0) REQUIRE(counts);
    for (int64_t n = 0, taken = 0; n < v.dimension_count; taken += counts[n++]) {
        TRY(take_indices(&v, (int)n, counts[n], indices ? indices + taken : NULL, &s.picks[n]));
        wanted.box.extent[n] = counts[n];
    }
    if (box_size(&wanted.box) == 0) return TENFOLD_OK;
    REQUIRE(values);
    return tile_cache_read(&handle->texts, handle->cache, &v, &s, &wanted);
}

tenfold_status tenfold_archive_read(tenfold_archive *archive, const char *name, const int64_t *counts,
                                    const int64_t *indices, void *values) {
    REQUIRE(archive);
    call c = call_begin(archive->context);
    return call_end(&c, status_about(archive->name, read_items(archive, name, counts, indices, values)), (results){0});
}

static tenfold_status restore(call *c, const tenfold_archive *handle, const char *path,
                              const tenfold_options *options) {
    REQUIRE(path);
    team_take_memory_option(c->team, options);
    TRY(call_new_report(c));
    return archive_restore(handle->contents, handle->name, c->team, options, path, c->report->summary);
}

tenfold_status tenfold_archive_restore(const tenfold_archive *archive, const char *path, const tenfold_options *options,
                                       tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(archive);
    call c = call_begin(archive->context);
    return call_end(&c, restore(&c, archive, path, options), wanted);
}

static tenfold_status verify(call *c, const tenfold_archive *handle, int64_t count, const char *const *paths,
                             const tenfold_options *options) {
    SCOPED_POOL(scratch);
    set_list sets;
    team_take_memory_option(c->team, options);
    TRY(list_sets(&scratch, c, count, paths, options, &sets));
    TRY(call_new_report(c));
    return archive_verify(handle->contents, handle->name, c->team, sets, options, c->report->summary);
}

tenfold_status tenfold_archive_compare(const tenfold_archive *archive, int64_t count, const char *const *paths,
                                       const tenfold_options *options, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(archive);
    call c = call_begin(archive->context);
    return call_end(&c, verify(&c, archive, count, paths, options), wanted);
}
