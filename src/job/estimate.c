#include "job/estimate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "data/gpu/gpu.h"
#include "data/stream/stream.h"
#include "dist/balance.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "io/collection/open.h"
#include "io/model_file.h"
#include "job/cost/cost.h"
#include "job/parts/read.h"
#include "model/planted.h"
#include "solve/checkpoint/checkpoint.h"
#include "solve/cost/steps.h"
#include "study/rank.h"

tenfold_options options_after_planting(const tenfold_options *options) {
    return options_without(options, option_given(options, "error") ? "noise collinearity entries skew ranks"
                                                                   : "noise collinearity entries skew");
}

/* A job on a grid that need not be the team's. */
typedef struct sizing {
    plan job;
    tensor_file *file; /* NULL for a generated tensor */
    bool streams;
    memory_order storage;
    int64_t parts[MAX_ORDER];
    listed_share listed; /* of a sparse tensor: the most entries and the most rows that any process has */
    int64_t most_rows[MAX_ORDER];
} sizing;

/* For one process, beyond what it has at the start. */
typedef struct forecast {
    double least_bytes, most_bytes;
    double passes;
    cost iteration;
} forecast;

static bool is_sparse(const plan *job) {
    return !job->traits.has_slabs;
}

/* To two decimals. */
static double rounded_passes(double passes) {
    const double steps = 100;
    return round(steps * passes) / steps;
}

static bool names_files(path_list files, const tenfold_options *options) {
    return files.count > 0 || option_given(options, "files");
}

static tenfold_status choose_storage(const tensor_file *file, const tenfold_options *options, list_facts *result) {
    const char *checkpoint = option_text(options, "checkpoint");
    *result = (list_facts){false, file->unlisted_are_missing, file->lists_gaps};
    TRY(source_chooses_sparse(file, options, true, &result->is_sparse));
    if (!checkpoint || !file->is_listing || !option_is(options, "storage", "auto")) return TENFOLD_OK;
    return checkpoint_settle_storage(file->container.team, checkpoint, &result->is_sparse);
}

/* A model whose factors are kept says how gaps are marked, and how long a list's modes are. */
static tenfold_status open_for_job(pool *owner, team *crew, path_list files, const tenfold_options *options,
                                   tensor_file **file) {
    model *start = NULL;
    model_outline *beside = NULL;
    json_t *meta = NULL;
    if (option_given(options, "fix") && options_name_start_file(options)) {
        TRY(POOL_NEW(owner, 1, &start));
        TRY(POOL_NEW(owner, 1, &beside));
        TRY(model_file_read(owner, crew, option_text(options, "init"), start, &meta));
        beside->model = described_on(&start->layout, meta);
    }
    return tensor_file_open(owner, crew, files, options, beside, file);
}

static tenfold_status plan_job(pool *owner, team *crew, path_list files, request asked, bool plants_entries,
                               sizing *result) {
    const tenfold_options *options = asked.options;
    int64_t shape[MAX_ORDER];
    tensor_file *file = NULL;
    team_take_memory_option(crew, options);
    if (names_files(files, options)) TRY(open_for_job(owner, crew, files, options, &file));
    if (!file) TRY(planted_shape(options, &asked.order, shape));
    *result = (sizing){.file = file, .streams = file && option_is(options, "storage", "stream")};
    result->storage = file ? file->storage : option_is(options, "order", "F") ? FORTRAN_ORDER : C_ORDER;
    asked.description = file ? file->description : NULL;
    asked.type = file ? file->type : option_dtype(options, TENFOLD_FLOAT64);
    asked.order = file ? file->array->order : asked.order;
    asked.shape = file ? file->array->shape : shape;
    if (file && asked.order < 2) return INVALID("%s has one mode, and a decomposition needs two", file->container.path);
    asked.listing = (list_facts){plants_entries, option_is(options, "unlisted", "missing"), false};
    if (file) TRY(choose_storage(file, options, &asked.listing));
    result->listed.unlisted_are_missing = asked.listing.unlisted_are_missing;
    return request_plan(owner, &asked, &result->job);
}

static tenfold_status choose_dense_grid(int64_t processes, sizing *s) {
    const plan *job = &s->job;
    const tensor_file *file = s->file;
    grid_problem generated = {job->order, job->shape, s->storage, NULL};
    if (file) tensor_file_forget_entries(file);
    if (file && s->streams) TRY(source_check_streaming(&file->pieces, job->options));
    if (file && s->streams)
        TRY(status_about(file->container.path, stream_check_size(job->order, job->shape, job->type, processes)));
    return grid_choose(job->options, processes, file ? tensor_file_grid_problem(file) : generated, s->parts);
}

/* A file that is not a listing is taken to have entries everywhere, which random places stand for. */
static tenfold_status choose_sparse_grid(team *crew, const tenfold_options *options, int64_t processes, sizing *s) {
    enum { PLANTED_SAMPLE = 1 << 17 };
    SCOPED_POOL(scratch);
    label shape = shape_text(s->job.order, s->job.shape);
    tenfold_options planting = options_with(options, "shape", shape.text);
    double listed = s->file ? s->file->listed : option_real(options, "entries");
    entry_store *sample = NULL;
    balanced_partition chosen;
    if (s->file && s->file->is_listing)
        TRY(status_about(s->file->container.path,
                         team_agree(crew, tensor_file_entries(&scratch, s->file, true, &sample))));
    else
        TRY(plant_places(&scratch, crew, &planting, (int64_t)fmin(listed, PLANTED_SAMPLE), &sample));
    TRY(partition_balance(&scratch, crew, options, processes, &sample->list, listed, &chosen));
    s->listed.entries = chosen.busiest;
    for (int n = 0; n < s->job.order; n++) {
        const int64_t *bounds = chosen.cut.bounds[n];
        s->parts[n] = chosen.cut.parts[n];
        for (int64_t p = 0; p < s->parts[n]; p++) s->most_rows[n] = max64(s->most_rows[n], bounds[p + 1] - bounds[p]);
    }
    return TENFOLD_OK;
}

static job_share share_of(const sizing *s, int64_t process) {
    job_share share = share_on_grid(&s->job, s->storage, s->parts, process);
    if (!is_sparse(&s->job)) return share;
    share.listed = &s->listed;
    memcpy(share.own.box.extent, s->most_rows, sizeof s->most_rows);
    return share;
}

/* How often one pass decodes an entry, on average, since processes share the chunks at their borders. */
static double chunk_overlap(const sizing *s) {
    double overlap = 1;
    for (int n = 0; n < s->job.order; n++) {
        int64_t length = s->job.shape[n];
        int64_t chunk = s->file->pieces.chunk[n];
        double decoded = (double)length;
        for (int64_t part = 1; chunk > 1 && part < min64(s->parts[n], length); part++) {
            int64_t border = even_split(length, s->parts[n], part);
            if (border % chunk) decoded += (double)min64(chunk, length - border / chunk * chunk);
        }
        overlap *= decoded / (double)length;
    }
    return overlap;
}

static int64_t iterations_assumed(const plan *job) {
    if (!plan_iterates(job)) return 0;
    if (!job->is_auto || job->rules.tol == 0) return job->rules.max_iterations;
    return min64(job->rules.max_iterations, job->solver->usual_iterations);
}

static forecast forecast_dense(const sizing *s, const job_share *share) {
    cost iteration = cost_of(share, &s->job);
    double block = share_bytes(share);
    return (forecast){block + iteration.workspace_bytes, block + cost_most_workspace(share, &s->job, s->file != NULL),
                      s->file ? chunk_overlap(s) : 0, iteration};
}

/* It follows data/stream/stream.c. What is kept is read once. */
static forecast forecast_stream(const sizing *s, const job_share *whole, double room) {
    job_share first = share_on_grid(&s->job, s->storage, s->parts, 0);
    stream_geometry geometry = stream_geometry_of(&s->file->pieces, s->job.type, &first.own.box);
    box slab = stream_slab_size(&geometry, stream_budget_of(&geometry, 0), (pass_wishes){0});
    job_share share = share_streamed(*whole, &slab, 0);
    double workspace = cost_of(&share, &s->job).workspace_bytes;
    stream_budget budget = stream_budget_of(&geometry, room - workspace);
    slab = stream_slab_size(&geometry, budget, (pass_wishes){0});
    share = share_streamed(*whole, &slab, budget.spare_bytes);

    forecast result = {workspace + stream_least_bytes(&geometry), .iteration = cost_of(&share, &s->job)};
    double unlimited = 2 * share_bytes(whole) + cost_most_workspace(whole, &s->job, true) + result.least_bytes;
    double kept = fmin(1, fmax(0, budget.spare_bytes - result.iteration.cached_bytes) / share_bytes(whole));
    double passes = cost_passes(&share, &s->job, iterations_assumed(&s->job));
    result.most_bytes = fmax(result.least_bytes, fmin(room, unlimited));
    result.passes = chunk_overlap(s) * (kept + (1 - kept) * passes) + (s->file->pieces.verify ? 1 : 0);
    return result;
}

static forecast forecast_for(const sizing *s, int64_t process, double room) {
    job_share share = share_of(s, process);
    return s->streams ? forecast_stream(s, &share, room) : forecast_dense(s, &share);
}

static json_t *json_of_count(double count) {
    return count < (double)INT64_MAX ? json_integer((json_int_t)ceil(count)) : json_of_real(count);
}

static json_t *memory_text(const sizing *s, double least, double most) {
    double processes = (double)size_product(s->job.order, s->parts);
    if (!s->job.by_accuracy && !s->streams)
        return json_sprintf("%s in each process, %s in all", bytes_text(most).text, bytes_text(most * processes).text);
    return json_sprintf("%s to %s in each process, %s to %s in all", bytes_text(least).text, bytes_text(most).text,
                        bytes_text(least * processes).text, bytes_text(most * processes).text);
}

/* The workspace is counted whole on the GPU and on the host, which divide it. */
static tenfold_status summarise_gpu(json_t *summary, double block, const forecast *needs) {
    double most = gpu_bytes_needed(block, needs->most_bytes - block);
    TRY(json_put(summary, "device_memory_bytes", json_of_count(most)));
    return json_put(summary, "device_memory", json_sprintf("%s for each process", bytes_text(most).text));
}

static tenfold_status find_gpu_shortage(team *crew, const sizing *s, json_t *summary) {
    job_share share = share_on_grid(&s->job, s->storage, s->parts, crew->all.rank);
    double bytes = gpu_bytes_needed(share_bytes(&share), cost_of(&share, &s->job).workspace_bytes);
    shortage lack;
    TRY(gpu_find_shortage(crew, bytes, &lack));
    return *lack.text ? json_put(summary, "shortage", json_of_text(lack.text)) : TENFOLD_OK;
}

static tenfold_status summarise_forecast(json_t *summary, const sizing *s, const forecast *needs, double at_start) {
    const plan *job = &s->job;
    job_share share = share_of(s, 0);
    double least = at_start + needs->least_bytes;
    double most = at_start + needs->most_bytes;
    TRY(json_put(summary, "shape", json_of_sizes(job->order, job->shape)));
    TRY(json_put(summary, "dtype", json_string(dtype_name(job->type))));
    TRY(json_put(summary, "method", json_string(job->method_name)));
    TRY(json_put(summary, "processes", json_integer(size_product(job->order, s->parts))));
    TRY(json_put(summary, "grid", json_of_sizes(job->order, s->parts)));
    TRY(json_put(summary, "storage", json_string(s->streams ? "stream" : is_sparse(job) ? "sparse" : "dense")));
    TRY(json_put(summary, "device", json_string(job->is_on_gpu ? "gpu" : "cpu")));
    TRY(json_put(summary, "passes", json_of_real(rounded_passes(needs->passes))));
    TRY(json_put(summary, "block_bytes", json_of_count(share_bytes(&share))));
    TRY(json_put(summary, "least_memory_bytes", json_of_count(least)));
    TRY(json_put(summary, "peak_memory_bytes", json_of_count(most)));
    TRY(json_put(summary, "memory", memory_text(s, least, most)));
    if (job->is_on_gpu) TRY(summarise_gpu(summary, share_bytes(&share), needs));
    return json_put(summary, "iteration",
                    json_pack("{sfsfsf}", "flops", needs->iteration.flops, "passes",
                              rounded_passes(needs->iteration.passes), "bytes_sent", needs->iteration.bytes_sent));
}

static tenfold_status note_assumptions(json_t *summary, const sizing *s) {
    const plan *job = &s->job;
    if (job->by_accuracy)
        TRY(json_warn(summary, "the memory depends on the ranks that --error finds; --ranks sizes the job for others"));
    if (!s->streams) return TENFOLD_OK;
    if (iterations_assumed(job) == 0)
        return json_warn(summary, "the passes are for complete data whose spectra fall sharply");
    return json_warn(summary,
                     "the passes are for complete data and %" PRId64 " iterations; --tol 0 --max-iters N "
                     "counts N",
                     iterations_assumed(job));
}

static tenfold_status find_shortage(team *crew, const sizing *s, double room, json_t *summary) {
    const plan *job = &s->job;
    shortage lack = {0};
    TRY(team_find_shortage(crew, forecast_for(s, crew->all.rank, room).least_bytes, &lack));
    if (!*lack.text) return job->is_on_gpu ? find_gpu_shortage(crew, s, summary) : TENFOLD_OK;
    label any_data = {""};
    job_share share = share_of(s, crew->all.rank);
    if (job->by_accuracy && lack.names_least_limit)
        snprintf(any_data.text, sizeof any_data.text, " if the ranks turn out small, and %.0fM is enough for any",
                 memory_option_for(crew, forecast_for(s, crew->all.rank, 0).least_bytes +
                                             cost_most_workspace(&share, job, true)));
    bool could_stream = s->file && !s->streams && !job->is_on_gpu && !is_sparse(job) && !job->needs_dense;
    const char *form = s->streams ? "streamed " : is_sparse(job) ? "sparse " : job->needs_dense ? "dense " : "";
    return json_put(summary, "shortage",
                    json_sprintf("%s%s%s on a %s%s tensor of %s %s%s%s", job->needs_dense ? job->needs_dense : "",
                                 job->needs_dense ? " cannot keep the tensor sparse, and " : "", job->command, form,
                                 shape_text(job->order, job->shape).text, dtype_name(job->type), lack.text,
                                 any_data.text, could_stream ? source_streaming_advice(s->file) : ""));
}

/* What a streamed job would keep to. */
static tenfold_status find_room(team *crew, double *room) {
    SCOPED_POOL(scratch);
    ceiling *limit = NULL;
    TRY(team_limit_memory(&scratch, crew, (memory_need){0}, "the job", &limit));
    *room = ceiling_room();
    return TENFOLD_OK;
}

/* A job for other processes than the team's is sized for all the memory that it names. */
static tenfold_status estimate(team *crew, const tenfold_options *options, sizing *s, json_t *summary) {
    bool is_for_team = !option_given(options, "processes");
    int64_t processes = is_for_team ? crew->all.size : option_integer(options, "processes");
    double most_memory = s->job.memory_limit;
    double own_room = INFINITY;
    TRY(is_sparse(&s->job) ? choose_sparse_grid(crew, options, processes, s) : choose_dense_grid(processes, s));
    if (s->streams) TRY(find_room(crew, &own_room));
    double figures[] = {memory_taken(crew), -own_room};
    TRY(group_reduce(&crew->all, MPI_MAX, COUNT_OF(figures), figures));
    double at_start = figures[0];
    double room = !is_for_team && most_memory > 0 ? most_memory - at_start : -figures[1];
    forecast needs = forecast_for(s, 0, room);
    if (most_memory > 0) needs.most_bytes = fmax(needs.least_bytes, fmin(needs.most_bytes, most_memory - at_start));
    TRY(summarise_forecast(summary, s, &needs, at_start));
    if (s->file) TRY(json_copy_warnings(summary, s->file->description));
    TRY(note_assumptions(summary, s));
    return is_for_team ? find_shortage(crew, s, room, summary) : TENFOLD_OK;
}

static tenfold_kind kind_asked_for(tenfold_kind kind, const tenfold_options *options) {
    return kind == TENFOLD_CP && option_given(options, "max-rank") ? rank_kind(options) : kind;
}

static request request_of(tenfold_kind kind, const tenfold_options *options) {
    return (request){kind == TENFOLD_CP && option_given(options, "max-rank"), kind, .options = options};
}

tenfold_status estimate_job(pool *owner, team *crew, path_list files, tenfold_kind kind, const tenfold_options *options,
                            json_t **summary) {
    SCOPED_POOL(scratch);
    tenfold_options generated = options_after_planting(options);
    sizing s;
    if (kind_table[kind_asked_for(kind, options)].has_parts)
        return INVALID("a dry run cannot size a model of several parts");
    TRY(plan_job(&scratch, crew, files, request_of(kind, names_files(files, options) ? options : &generated),
                 option_given(options, "entries"), &s));
    TRY(json_own(owner, json_pack("{ssss}", "command", s.job.command, "kind", kind_name(kind)), summary));
    return estimate(crew, options, &s, *summary);
}

/* A sparse tensor's needs are known exactly once it is dealt out, and the fit then refuses it. */
tenfold_status read_for_job(team *crew, path_list files, tenfold_kind kind, const tenfold_options *options,
                            source *result) {
    SCOPED_POOL(scratch);
    double began = clock_seconds();
    json_t *sized = NULL;
    sizing s;
    if (kind_table[kind_asked_for(kind, options)].has_parts)
        return read_parts(crew, files, kind_asked_for(kind, options), options, (described_model){0}, result);
    TRY(plan_job(&scratch, crew, files, request_of(kind, options), false, &s));
    TRY(json_own(&scratch, json_object(), &sized));
    if (!is_sparse(&s.job)) TRY(estimate(crew, options, &s, sized));
    const char *lack = json_text_at(sized, "shortage");
    if (lack) return INVALID("%s: %s", files.count ? *files.paths : option_text(options, "files"), lack);
    TRY(source_of_open_file(&scratch, s.file, options, false, is_sparse(&s.job), result));
    result->read_seconds = clock_seconds() - began;
    return TENFOLD_OK;
}
