#include "job/estimate.h"

#include <math.h>

#include "base/json.h"
#include "base/memory_limits.h"
#include "base/text.h"
#include "dist/collectives.h"
#include "dist/partition.h"
#include "io/tensor_file.h"
#include "job/cost/cost.h"

/* What the libraries touch of their code and buffers once the work begins. */
static const double warm_up_bytes = 6e6;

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

static tenfold_status find_header(team *crew, const char *path, const tenfold_options *options, array_header *header) {
    SCOPED_POOL(scratch);
    archive file;
    const array_header *array = NULL;
    tenfold_dtype type = option_dtype(options, TENFOLD_FLOAT64);
    if (path) {
        TRY(archive_open(&scratch, crew, path, options, &file));
        TRY(tensor_file_choose(&file, options, &array, &type));
        *header = *array;
    } else {
        *header = (array_header){.storage = option_is(options, "order", "F") ? FORTRAN_ORDER : C_ORDER};
        header->order = option_sizes(options, "shape", header->shape);
    }
    header->type = type;
    if (header->order >= 2) return TENFOLD_OK;
    return path ? INVALID("%s has one mode, and a decomposition needs two", path)
                : INVALID("a generated tensor needs a --shape of at least 2 modes, such as 40x50x60");
}

static json_t *json_of_count(double count) {
    return count < 0x1p63 ? json_integer((json_int_t)ceil(count)) : json_of_real(count);
}

static tenfold_status summarise_cost(json_t *summary, const plan *job, const job_share *share, const cost *needs,
                                     double resident) {
    double peak = resident + warm_up_bytes + share_bytes(share) + needs->workspace_bytes;
    int64_t processes = size_product(job->order, share->parts);
    TRY(json_put(summary, "shape", json_of_sizes(job->order, job->shape)));
    TRY(json_put(summary, "dtype", json_string(dtype_name(job->type))));
    TRY(json_put(summary, "method", json_string(job->method_name)));
    TRY(json_put(summary, "processes", json_integer(processes)));
    TRY(json_put(summary, "grid", json_of_sizes(job->order, share->parts)));
    TRY(json_put(summary, "block_bytes", json_of_count(share_bytes(share))));
    TRY(json_put(summary, "peak_memory_bytes", json_of_count(peak)));
    TRY(json_put(summary, "memory",
                 json_sprintf("%s in each process, %s in all", bytes_text(peak).text,
                              bytes_text(peak * (double)processes).text)));
    return json_put(summary, "iteration",
                    json_pack("{sfsfsf}", "flops", needs->flops, "passes", round(100 * needs->passes) / 100,
                              "bytes_sent", needs->bytes_sent));
}

static tenfold_status estimate(team *crew, const char *path, bool chooses_rank, tenfold_kind kind,
                               const tenfold_options *options, json_t *summary) {
    SCOPED_POOL(scratch);
    bool is_for_team = !option_given(options, "processes");
    int64_t processes = is_for_team ? crew->all.size : option_integer(options, "processes");
    int64_t parts[MAX_ORDER];
    array_header header;
    plan job;
    shortage lack = {""};
    double resident = memory_resident();
    TRY(find_header(crew, path, options, &header));
    request asked = {chooses_rank, kind, options, header.type, header.order, header.shape, false};
    TRY(request_plan(&scratch, &asked, &job));
    TRY(partition_choose(options, processes, header.order, header.shape, header.storage, parts));
    job_share share = share_on_grid(&job, header.storage, parts, 0);
    cost needs = cost_of(&share, &job);
    TRY(group_reduce(&crew->all, MPI_MAX, 1, &resident));
    TRY(summarise_cost(summary, &job, &share, &needs, resident));
    if (job.error > 0)
        TRY(json_warn(summary, "this holds if --error finds small ranks; --ranks sizes the job for others"));
    if (!is_for_team) return TENFOLD_OK;

    share = share_on_grid(&job, header.storage, parts, crew->all.rank);
    TRY(team_find_shortage(crew, share_bytes(&share) + cost_of(&share, &job).workspace_bytes, &lack));
    if (!*lack.text) return TENFOLD_OK;
    return json_put(summary, "shortage",
                    json_sprintf("%s on a %s tensor of %s %s", job.command, shape_text(header.order, header.shape).text,
                                 dtype_name(header.type), lack.text));
}

tenfold_status estimate_job(pool *owner, team *crew, const char *path, tenfold_kind kind,
                            const tenfold_options *options, json_t **summary) {
    bool chooses_rank = kind == TENFOLD_CP && option_given(options, "max-rank");
    const char *command = chooses_rank ? "rank" : kind_name(kind);
    tenfold_options generated = options_after_planting(options);
    TRY(json_own(owner, json_pack("{ssss}", "command", command, "kind", kind_name(kind)), summary));
    return estimate(crew, path, chooses_rank, kind, path ? options : &generated, *summary);
}
