#include "data/stream/stream.h"

#include <math.h>

#include "base/text.h"
#include "data/storage.h"
#include "data/stream/pass.h"
#include "dist/collectives.h"
#include "dist/memory.h"

/* A dataset's state. Views of the dataset share it. */
typedef struct streamed_data {
    stream stream;
    dataset *original;
} streamed_data;

tenfold_status stream_check_size(int order, const int64_t *shape, tenfold_dtype type, int64_t processes) {
    const double most_bytes = 1e15;     /* which take days to read once */
    const double most_entries = 0x1p53; /* which sums in double precision count exactly */
    double entries = shape_places(order, shape);
    double bytes = entries * (double)dtype_bytes(type) / (double)processes;
    if (bytes <= most_bytes && entries <= most_entries) return TENFOLD_OK;
    return INVALID(
        "a %s tensor of %s has %s for each process, and streaming is limited to %s each and 2^53 entries in all",
        shape_text(order, shape).text, dtype_name(type), bytes_text(bytes).text, bytes_text(most_bytes).text);
}

static tenfold_status give_origin(source *result, origin given) {
    const layout *on = &result->x.layout;
    origin *kept = NULL;
    TRY(status_about(result->name, stream_check_size(on->order, on->shape, result->x.local.type, on->team->all.size)));
    TRY(POOL_NEW(result->memory, 1, &kept));
    *kept = given;
    result->state = kept;
    result->storage = &stream_storage;
    return TENFOLD_OK;
}

tenfold_status stream_file(const piece_reader *file, file_stamp stamp, source *result) {
    team *crew = result->x.layout.team;
    double entries = (double)size_product(file->array->order, file->array->shape);
    TRY(give_origin(result, (origin){.file = file, .stamp = stamp}));
    if (!file->verify || !team_is_root(crew)) return TENFOLD_OK;
    result->decoded = entries;
    reading_begin(&crew->reading, 0, entries * (double)dtype_bytes(result->x.local.type));
    TRY(origin_check(result->state, file->verify(file)));
    reading_end(&crew->reading);
    return TENFOLD_OK;
}

tenfold_status stream_model(const expansion *values, const slice *part, source *result) {
    return give_origin(result, (origin){.model = values, .part = *part});
}

const piece_reader *stream_plain_file(const source *from, file_stamp *stamp) {
    const origin *given = from->state;
    *stamp = given->stamp;
    return given->model ? NULL : given->file;
}

stream_geometry stream_geometry_of_source(const source *from) {
    box largest = layout_largest_box(&from->x.layout);
    return stream_geometry_of(((const origin *)from->state)->file, from->x.local.type, &largest);
}

/* The processes go through the same slabs, so they go by the least room that any has. */
static tenfold_status open_stream(pool *owner, source *from, data_use use, stream *s) {
    const layout *on = &from->x.layout;
    team *crew = on->team;
    ceiling *limit = NULL;
    *s = (stream){.source = from, .origin = from->state};
    s->geometry = stream_geometry_of_source(from);
    source_lend_memory_limit(from);
    double slabs = stream_least_bytes(&s->geometry);
    memory_need need = {use.workspace.least + slabs, use.workspace.most > 0 ? use.workspace.most + slabs : 0};
    TRY(team_limit_memory(owner, crew, need, "streaming the tensor", &limit));
    double room = ceiling_room() - use.workspace.least;
    TRY(group_reduce(&crew->all, MPI_MIN, 1, &room));
    s->budget = stream_budget_of(&s->geometry, room);
    s->slab_size = stream_slab_size(&s->geometry, s->budget, (pass_wishes){0});
    s->grid = slab_grid_of(on, s->geometry.file_order, s->slab_size.extent, s->geometry.chunk);
    double slab_bytes = (double)(box_size(&s->slab_size) * dtype_bytes(from->x.local.type));
    /* The slabs at a block's edges are smaller, so more may fit than the largest would suggest. */
    int64_t kept = (int64_t)fmin((double)s->grid.count, 4 * ceil(room / slab_bytes));
    bool is_worth_keeping = use.makes_many_passes && !s->origin->model && s->origin->file->file;
    TRY(cache_create(owner, is_worth_keeping ? max64(0, kept) : 0, slab_bytes, &s->cache));
    limit->evict = cache_evict;
    limit->cache = &s->cache;
    return pool_enclose(owner, &s->filling_memory);
}

static tenfold_status read_given(source *from, pass_wishes wishes, slab_action *action, void *job) {
    SCOPED_POOL(scratch);
    stream *s = NULL;
    bool is_void = false;
    TRY(POOL_NEW(&scratch, 1, &s));
    TRY(open_stream(&scratch, from, (data_use){0}, s));
    return stream_pass(s, wishes, action, job, &is_void);
}

static tenfold_status fill_given(source *from, const expansion *with) {
    ((origin *)from->state)->model = with;
    return TENFOLD_OK;
}

static tenfold_status survey_source(source *from) {
    if (from->facts.known) return survey_check_finite(&from->facts, &from->x, from->name);
    return read_given(from, (pass_wishes){0}, NULL, NULL);
}

static tenfold_status open_dataset(dataset *data, data_use use) {
    source *from = data->source;
    streamed_data *state = NULL;
    const piece_reader *file = ((const origin *)from->state)->file;
    if (file && use.makes_many_passes) TRY(source_check_streaming(file, NULL));
    TRY(POOL_NEW(data->memory, 1, &state));
    TRY(open_stream(data->memory, from, use, &state->stream));
    state->stream.conditions = true;
    state->original = data;
    data->state = state;
    data->spare_bytes = state->stream.budget.spare_bytes;
    data->workspace_bytes = fmin(data->workspace_bytes, data->spare_bytes);
    TRY(tree_create(data->memory, &from->x, &data->tree));
    if (!from->facts.known) return TENFOLD_OK;
    dataset_take_facts(data);
    return survey_check_finite(&from->facts, &from->x, from->name);
}

static stream *stream_of(const dataset *data) {
    return &((streamed_data *)data->state)->stream;
}

/* Slabs with whole modes, and what is computed from them, take the memory that the partial contractions had. */
static tenfold_status read_slabs(const dataset *data, pass_wishes wishes, slab_action *action, void *job) {
    streamed_data *state = data->state;
    bool is_void = false;
    if (wishes.whole_modes) tree_release(data->tree);
    TRY(stream_pass(&state->stream, wishes, action, job, &is_void));
    dataset_take_facts(state->original);
    return is_void ? DATA_SURPRISED : TENFOLD_OK;
}

/* No pass is made: the filling is remembered, for each slab to get when it is next used. */
static tenfold_status fill(const dataset *data, const filling *with) {
    stream *s = stream_of(data);
    filling_step *step = NULL;
    model *copy = NULL;
    if (with->momentum != 0 && !s->first_step) TRY(fill(data, &(filling){0}));
    if (with->momentum == 0) {
        pool_release(&s->filling_memory);
        s->first_step = s->last_step = NULL;
    }
    TRY(POOL_NEW(&s->filling_memory, 1, &step));
    if (with->model) TRY(POOL_NEW(&s->filling_memory, 1, &copy));
    if (with->model) TRY(model_clone(&s->filling_memory, with->model, copy));
    step->with = (filling){copy, with->constant, with->momentum};
    *(s->last_step ? &s->last_step->next : &s->first_step) = step;
    s->last_step = step;
    s->filling = copy || with->constant != 0 ? ++s->fillings : 0;
    return TENFOLD_OK;
}

static tenfold_status contract_slabs(const dataset *data, int mode, const factor *result) {
    const stream *s = stream_of(data);
    return tree_contract_slabs(data->tree, data_slabs(data), &s->slab_size, s->budget.spare_bytes, mode, result);
}

const storage stream_storage = {.name = "stream",
                                .survey = survey_source,
                                .read_given = read_given,
                                .fill_given = fill_given,
                                .open = open_dataset,
                                .read = read_slabs,
                                .fill = fill,
                                .contract = contract_slabs};
