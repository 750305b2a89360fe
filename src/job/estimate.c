#include "job/estimate.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "data/gpu/gpu.h"
#include "data/stream/stream.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "io/collection/open.h"
#include "job/cost/cost.h"

/* A view of the options that leaves out the space-separated `names`. */
static tenfold_options options_without(const tenfold_options *options, const char *names) {
    tenfold_options view = {0};
    for (int i = 0; options && i < option_count; i++)
        if (!text_has_word(names, option_table[i].info.name)) view.values[i] = options->values[i];
    return view;
}

tenfold_options options_after_planting(const tenfold_options *options) {
    return options_without(options, option_given(options, "error") ? "noise collinearity ranks" : "noise collinearity");
}

/* A job on a grid that need not be the team's. */
typedef struct sizing {
    plan job;
    const tensor_file *file; /* NULL for a generated tensor */
    bool streams;
    memory_order storage;
    int64_t parts[MAX_ORDER];
} sizing;

/* For one process, beyond what it has at the start. */
typedef struct forecast {
    double least_bytes, most_bytes;
    double passes;
    cost iteration;
} forecast;

static bool names_files(path_list files, const tenfold_options *options) {
    return files.count > 0 || option_given(options, "files");
}

static tenfold_status describe_job(pool *owner, team *crew, path_list files, request asked, sizing *result) {
    const tenfold_options *options = asked.options;
    int64_t shape[MAX_ORDER];
    tensor_file *file = NULL;
    if (names_files(files, options)) TRY(tensor_file_open(owner, crew, files, options, &file));
    const char *path = file ? file->archive.path : NULL;
    asked.names = file ? file->remarks : NULL;
    *result = (sizing){.file = file, .streams = file && option_is(options, "storage", "stream")};
    result->storage = file ? file->storage : option_is(options, "order", "F") ? FORTRAN_ORDER : C_ORDER;
    asked.type = file ? file->type : option_dtype(options, TENFOLD_FLOAT64);
    asked.order = file ? file->array->order : option_sizes(options, "shape", shape);
    asked.shape = file ? file->array->shape : shape;
    if (asked.order < 2)
        return path ? INVALID("%s has one mode, and a decomposition needs two", path)
                    : INVALID("a generated tensor needs a --shape of at least 2 modes, such as 40x50x60");
    TRY(request_plan(owner, &asked, &result->job));
    if (result->streams) TRY(source_check_streaming(&file->pieces, options));
    int64_t processes = option_given(options, "processes") ? option_integer(options, "processes") : crew->all.size;
    if (result->streams) TRY(status_about(path, stream_check_size(asked.order, asked.shape, asked.type, processes)));
    grid_problem generated = {asked.order, asked.shape, result->storage, NULL};
    return grid_choose(options, processes, file ? tensor_file_grid_problem(file) : generated, result->parts);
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

/* `auto` starts so near its answer that two sweeps confirm it, or one for Tucker. */
static int64_t iterations_assumed(const plan *job) {
    bool is_direct = job->method == METHOD_HOSVD || job->method == METHOD_STHOSVD;
    if (is_direct || (job->by_accuracy && job->method != METHOD_HOOI && !job->given_rule)) return 0;
    if (job->method != METHOD_AUTO || job->rules.tol == 0) return job->rules.max_iterations;
    return min64(job->rules.max_iterations, job->size.kind == TENFOLD_TUCKER ? 1 : 2);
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
    job_share share = share_on_grid(&s->job, s->storage, s->parts, process);
    return s->streams ? forecast_stream(s, &share, room) : forecast_dense(s, &share);
}

static json_t *json_of_count(double count) {
    return count < 0x1p63 ? json_integer((json_int_t)ceil(count)) : json_of_real(count);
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
    job_share share = share_on_grid(job, s->storage, s->parts, 0);
    double least = at_start + needs->least_bytes;
    double most = at_start + needs->most_bytes;
    TRY(json_put(summary, "shape", json_of_sizes(job->order, job->shape)));
    TRY(json_put(summary, "dtype", json_string(dtype_name(job->type))));
    TRY(json_put(summary, "method", json_string(job->method_name)));
    TRY(json_put(summary, "processes", json_integer(size_product(job->order, s->parts))));
    TRY(json_put(summary, "grid", json_of_sizes(job->order, s->parts)));
    TRY(json_put(summary, "storage", json_string(s->streams ? "stream" : "dense")));
    TRY(json_put(summary, "device", json_string(job->is_on_gpu ? "gpu" : "cpu")));
    TRY(json_put(summary, "passes", json_of_real(round(100 * needs->passes) / 100)));
    TRY(json_put(summary, "block_bytes", json_of_count(share_bytes(&share))));
    TRY(json_put(summary, "least_memory_bytes", json_of_count(least)));
    TRY(json_put(summary, "peak_memory_bytes", json_of_count(most)));
    TRY(json_put(summary, "memory", memory_text(s, least, most)));
    if (job->is_on_gpu) TRY(summarise_gpu(summary, share_bytes(&share), needs));
    return json_put(summary, "iteration",
                    json_pack("{sfsfsf}", "flops", needs->iteration.flops, "passes",
                              round(100 * needs->iteration.passes) / 100, "bytes_sent", needs->iteration.bytes_sent));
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
    shortage lack = {""};
    TRY(team_find_shortage(crew, forecast_for(s, crew->all.rank, room).least_bytes, &lack));
    if (!*lack.text) return job->is_on_gpu ? find_gpu_shortage(crew, s, summary) : TENFOLD_OK;
    return json_put(summary, "shortage",
                    json_sprintf("%s on a %s%s tensor of %s %s%s", job->command, s->streams ? "streamed " : "",
                                 shape_text(job->order, job->shape).text, dtype_name(job->type), lack.text,
                                 s->file && !s->streams && !job->is_on_gpu ? source_streaming_advice(s->file) : ""));
}

/* A job for other processes than the team's is sized for all the memory that it names. */
static tenfold_status estimate(team *crew, path_list files, const request *asked, json_t *summary) {
    SCOPED_POOL(scratch);
    bool is_for_team = !option_given(asked->options, "processes");
    sizing s;
    ceiling *limit = NULL;
    TRY(describe_job(&scratch, crew, files, *asked, &s));
    crew->memory_limit = s.job.memory_limit;
    if (s.streams) TRY(team_limit_memory(&scratch, crew, 0, "the job", &limit));
    double figures[] = {memory_taken(crew), -ceiling_room()};
    TRY(group_reduce(&crew->all, MPI_MAX, COUNT_OF(figures), figures));
    double at_start = figures[0];
    double room = !is_for_team && s.job.memory_limit > 0 ? s.job.memory_limit - at_start : -figures[1];
    forecast needs = forecast_for(&s, 0, room);
    if (s.job.memory_limit > 0)
        needs.most_bytes = fmax(needs.least_bytes, fmin(needs.most_bytes, s.job.memory_limit - at_start));
    TRY(summarise_forecast(summary, &s, &needs, at_start));
    if (s.file) TRY(json_copy_warnings(summary, s.file->remarks));
    TRY(note_assumptions(summary, &s));
    return is_for_team ? find_shortage(crew, &s, room, summary) : TENFOLD_OK;
}

tenfold_status estimate_job(pool *owner, team *crew, path_list files, tenfold_kind kind, const tenfold_options *options,
                            json_t **summary) {
    bool chooses_rank = kind == TENFOLD_CP && option_given(options, "max-rank");
    const char *command = chooses_rank ? "rank" : kind_name(kind);
    tenfold_options generated = options_after_planting(options);
    TRY(json_own(owner, json_pack("{ssss}", "command", command, "kind", kind_name(kind)), summary));
    return estimate(crew, files,
                    &(request){chooses_rank, kind, .options = names_files(files, options) ? options : &generated},
                    *summary);
}
