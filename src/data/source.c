#include "data/source.h"

#include "base/json.h"
#include "base/text.h"
#include "data/sparse/sparse.h"
#include "data/storage.h"
#include "data/stream/stream.h"
#include "description/slicing.h"
#include "dist/collectives.h"
#include "dist/exchange.h"
#include "dist/memory.h"
#include "gpu/device.h"
#include "io/collection/open.h"
#include "model/planted.h"

source source_in_memory(pool *owner, const char *name) {
    return (source){.storage = &dense_storage, .memory = owner, .name = name};
}

static bool allows_many_passes(const piece_reader *pieces) {
    return pieces->open && !pieces->is_sequential;
}

tenfold_status source_check_streaming(const piece_reader *pieces, const tenfold_options *options) {
    static const char *const describing[] = {"dataset", "modes", "dates", "shape", "index-base"};
    SCOPED_POOL(scratch);
    char *path = NULL;
    char *more = "";
    if (allows_many_passes(pieces)) return TENFOLD_OK;
    if (pieces->file->is_collection)
        return INVALID("%s: cannot be streamed, since text and compressed .npz and .mat files can only be read from "
                       "their start; convert them once, to one .npy file",
                       pieces->file->path);
    TRY(text_quote_for_shell(&scratch, pieces->file->path, &path));
    for (int i = 0; i < COUNT_OF(describing); i++) {
        char *value = NULL;
        if (!option_given(options, describing[i])) continue;
        TRY(text_quote_for_shell(&scratch, option_text(options, describing[i]), &value));
        TRY(pool_format(&scratch, &more, "%s --%s %s", more, describing[i], value));
    }
    return INVALID("%s: cannot be streamed, since text and compressed .npz and .mat files can only be read from their "
                   "start; convert it once: tenfold convert %s%s -o %s.npy",
                   pieces->file->path, path, more, path);
}

const char *source_streaming_advice(const tensor_file *file) {
    return allows_many_passes(&file->pieces) ? "; or read it in passes with --storage stream"
                                             : "; or convert it to .npy, and read that with --storage stream";
}

static double bytes_of(const box *place, tenfold_dtype type) {
    return shape_places(place->order, place->extent) * (double)dtype_bytes(type);
}

static tenfold_status read_whole(const tensor_file *file, source *result) {
    tensor *x = &result->x;
    team *crew = x->layout.team;
    box whole = box_whole(x->layout.order, x->layout.shape);
    tenfold_status fits = tensor_check_memory(&x->layout, file->type);
    if (fits == TENFOLD_INVALID)
        return INVALID("%s: %s%s", result->name, status_message(), source_streaming_advice(file));
    TRY(fits);
    TRY(status_about(result->name, block_create(result->memory, file->type, file->storage, &x->local.box, &x->local)));
    reading_begin(&crew->reading, 0, bytes_of(&whole, file->type));
    TRY(pieces_read_together(&file->pieces, &x->local));
    reading_end(&crew->reading);
    result->decoded = pieces_decoded(&file->pieces, &x->local.box);
    return TENFOLD_OK;
}

/* Streaming a file that has a checksum takes one more pass, so that is left for when it does not fit. */
static tenfold_status chooses_streaming(const tensor_file *file, const tensor *outline, bool *result) {
    shortage lack = {0};
    *result = file->pieces.open != NULL;
    if (!*result || !file->pieces.verify) return TENFOLD_OK;
    TRY(team_find_shortage(outline->layout.team, bytes_of(&outline->local.box, file->type) + 4 * PIECE_BYTES, &lack));
    *result = *lack.text;
    return TENFOLD_OK;
}

static tenfold_status take_over(const tensor_file *file, const tenfold_options *options, source *result) {
    const char **paths = NULL;
    TRY(pool_format(result->memory, (char **)&result->name, "%s", file->container.path));
    TRY(json_own(result->memory, json_incref(file->description), &result->description));
    result->is_all_of_file = tensor_file_is_all_of_it(file);
    result->expects_marks = option_given(options, "missing-value");
    result->pairs_by_position = option_is(options, "by-position", "true");
    TRY(pool_zeroed(result->memory, file->files.count, sizeof(char *), (void *)&paths));
    for (int64_t i = 0; i < file->files.count; i++)
        TRY(file_absolute_path(result->memory, file->files.paths[i], &paths[i]));
    result->files = (path_list){file->files.count, paths};
    return TENFOLD_OK;
}

/* Where a twentieth is listed, a sparse sweep measured twice as fast as a dense one. A small tensor stays dense, where
 * the search for a start is most thorough. */
bool sparse_is_cheaper(double listed, double places, tenfold_dtype type) {
    const double small_bytes = 32e6;
    return 20 * listed < places && places * (double)dtype_bytes(type) > small_bytes;
}

tenfold_status source_chooses_sparse(const tensor_file *file, const tenfold_options *options, bool prefers_sparse,
                                     bool *is_sparse) {
    team *crew = file->container.team;
    double places = shape_places(file->array->order, file->array->shape);
    double dense_bytes = places * (double)dtype_bytes(file->type);
    shortage lack;
    *is_sparse = option_is(options, "storage", "sparse");
    if (!file->is_listing || !option_is(options, "storage", "auto")) return TENFOLD_OK;
    *is_sparse = prefers_sparse && sparse_is_cheaper(file->listed, places, file->type);
    bool is_smaller = file->listed * (double)listed_bytes(file->array->order, file->type) < dense_bytes;
    if (*is_sparse || !is_smaller || option_given(options, "processes")) return TENFOLD_OK;
    double beside = file->container.beside ? file->container.beside->bytes + 4 * PIECE_BYTES : 0;
    TRY(team_find_shortage(crew, dense_bytes / crew->all.size + beside, &lack));
    *is_sparse = *lack.text;
    return TENFOLD_OK;
}

static tenfold_status read_or_stream(pool *file_memory, tensor_file *file, const tenfold_options *options,
                                     bool is_read_once, source *result) {
    bool streams = option_is(options, "storage", "stream");
    layout on;
    tensor_file_forget_entries(file);
    if (streams && !(is_read_once && file->pieces.open)) TRY(source_check_streaming(&file->pieces, options));
    TRY(layout_choose_for(file->container.team, options, tensor_file_grid_problem(file), &on));
    result->x = tensor_outline(&on, file->type, file->storage);
    if (is_read_once && !streams && !option_is(options, "storage", "dense"))
        TRY(chooses_streaming(file, &result->x, &streams));
    if (streams) pool_adopt(result->memory, file_memory);
    TRY(streams ? stream_file(&file->pieces, file->stamp, result) : read_whole(file, result));
    return streams || option_is(options, "device", "gpu") ? TENFOLD_OK : survey_tensor(&result->x, &result->facts);
}

static tenfold_status read_as_list(pool *file_memory, tensor_file *file, const tenfold_options *options,
                                   source *result) {
    SCOPED_POOL(scratch);
    source whole = source_in_memory(&scratch, result->name);
    if (file->is_listing) return source_list_file(file, NULL, options, result);
    TRY(read_or_stream(file_memory, file, options, true, &whole));
    slabs entries = source_slabs(&whole);
    return source_list_file(file, &entries, options, result);
}

tenfold_status source_of_open_file(pool *file_memory, tensor_file *file, const tenfold_options *options,
                                   bool is_read_once, bool is_sparse, source *result) {
    result->memory_limit = option_bytes(options, "memory");
    result->unlisted_are_missing = file->unlisted_are_missing;
    TRY(take_over(file, options, result));
    return is_sparse ? read_as_list(file_memory, file, options, result)
                     : read_or_stream(file_memory, file, options, is_read_once, result);
}

tenfold_status source_of_file(team *crew, path_list files, const tenfold_options *options, storage_wishes wishes,
                              source *result) {
    SCOPED_POOL(scratch);
    double began = clock_seconds();
    tensor_file *file = NULL;
    bool is_sparse = false;
    team_take_memory_option(crew, options);
    TRY(tensor_file_open(&scratch, crew, files, options, wishes.beside, &file));
    TRY(source_chooses_sparse(file, options, wishes.prefers_sparse, &is_sparse));
    TRY(source_of_open_file(&scratch, file, options, wishes.is_read_once, is_sparse, result));
    result->read_seconds = clock_seconds() - began;
    return TENFOLD_OK;
}

tenfold_status source_of_planting(pool *model_owner, team *crew, tenfold_kind kind, const tenfold_options *options,
                                  source *result, model *truth) {
    sparse_tensor x;
    if (!option_given(options, "entries"))
        return plant_tensor(result->memory, model_owner, crew, kind, options, &result->x, truth);
    TRY(plant_sparse(result->memory, model_owner, crew, kind, options, &x, truth));
    return source_of_sparse(&x, result);
}

tenfold_status source_of_model(const model *m, const json_t *description, const tenfold_options *options,
                               source *result) {
    SCOPED_POOL(scratch);
    team *crew = m->layout.team;
    tenfold_dtype type = option_dtype(options, m->type);
    bool streams = option_is(options, "storage", "stream");
    slice part;
    layout on;
    expansion *values = NULL;
    result->memory_limit = option_bytes(options, "memory");
    team_take_memory_option(crew, options);
    if (option_is(options, "storage", "sparse")) return INVALID("a model's values are dense; --at gives some of them");
    TRY(described_parse_slice(described_on(&m->layout, description), option_text(options, "slice"), &part));
    TRY(description_of_slice(result->memory, described_on(&m->layout, description), &part, &result->description));
    TRY(slice_layout(crew, options, &part, &on));
    result->x = tensor_outline(&on, type, C_ORDER);
    if (!streams) TRY(tensor_create_checked(result->memory, &on, type, C_ORDER, &result->x));
    slab kept = slab_of_tensor(&result->x);
    slab all = slice_with_all_modes(&part, &kept);
    selection selected = selection_of_ranges(part.order, part.ranges);
    box largest = layout_largest_box(&on);
    stream_geometry geometry = stream_geometry_of(NULL, type, &largest);
    TRY(expansion_check_memory(m, &selected, type, &all.x.layout, streams ? stream_least_bytes(&geometry) : 0));
    TRY(expansion_create(streams ? result->memory : &scratch, m, &selected, type, &all.x.layout,
                         !option_is(options, "no-mask", "true"), &values));
    return streams ? stream_model(values, &part, result) : expansion_write(values, &all);
}

tenfold_status source_of_loan(team *crew, const int64_t *shape, const block *own, source *result) {
    block *kept = NULL;
    bool fits = false;
    layout on;
    TRY(POOL_NEW(result->memory, 1, &kept));
    *kept = *own;
    TRY(layout_of_boxes(crew, shape, &own->box, &on, &fits));
    if (!fits) TRY(layout_choose(crew, NULL, own->box.order, shape, own->storage, &on));
    result->lent = kept;
    result->is_off_grid = !fits;
    result->x = tensor_outline(&on, own->type, own->storage);
    if (fits && box_size(&own->box) > 0) result->x.local = *own;
    if (box_size(&result->x.local.box) == 0) result->x.local.data = kept; /* as from a pool, it is not NULL */
    return TENFOLD_OK;
}

tenfold_status source_survey(source *from) {
    return from->storage->survey(from);
}

tenfold_status source_check_signal(const source *from) {
    const survey *facts = &from->facts;
    if (facts->norm != 0) return TENFOLD_OK;
    if (facts->missing == size_product(from->x.layout.order, from->x.layout.shape))
        return INVALID("%s: every entry is missing (NaN)", from->name);
    return INVALID("%s: every %sentry is zero, so there is nothing to fit", from->name,
                   facts->missing ? "observed " : "");
}

static tenfold_status read_given(void *state, pass_wishes wishes, slab_action *action, void *job) {
    source *from = state;
    return from->storage->read_given(from, wishes, action, job);
}

slabs source_slabs(source *from) {
    slabs given = tensor_slabs(&from->x);
    given.read = read_given;
    given.state = from;
    return given;
}

tenfold_status source_hold(pool *owner, source *from, tensor *result) {
    *result = from->x;
    if (from->storage == &dense_storage && !from->is_off_grid) return TENFOLD_OK;
    TRY(tensor_create_checked(owner, &from->x.layout, from->x.local.type, from->x.local.storage, result));
    if (from->is_off_grid) return exchange(&from->x.layout.team->all, from->lent, &result->local);
    return slabs_gather(source_slabs(from), &result->local);
}

bool source_uses_file(const source *from, const char *path) {
    for (int64_t k = 0; k < from->part_count; k++)
        if (source_uses_file(from->parts[k], path)) return true;
    for (int64_t i = 0; i < from->files.count; i++)
        if (files_are_same(from->files.paths[i], path) || container_refers_to(from->files.paths[i], path)) return true;
    return false;
}

static tenfold_status protect_files(const source *from, const char *path) {
    bool is_its_own = from->is_all_of_file && files_are_same(*from->files.paths, path);
    if (is_its_own || !team_is_root(from->x.layout.team) || !source_uses_file(from, path)) return TENFOLD_OK;
    return INVALID("%s: the output would replace a file that holds more than this tensor; give it another name", path);
}

tenfold_status source_write(source *from, const char *path) {
    SCOPED_POOL(scratch);
    const layout *on = &from->x.layout;
    const entry_list *places = from->places;
    tensor_notes notes = {from->description, from->unlisted_are_missing};
    tensor held;
    TRY(protect_files(from, path));
    if (places && container_lists_entries(path))
        return tensor_file_write_list(on->team, places->box.order, places->box.extent, places, notes, path);
    if (from->sparse && container_lists_entries(path))
        return tensor_file_write_list(on->team, on->order, on->shape, &from->sparse->local, notes, path);
    if (from->storage != &dense_storage) return tensor_file_write_slabs(source_slabs(from), notes, path);
    TRY(source_hold(&scratch, from, &held));
    return tensor_file_write(&held, notes, path);
}

tenfold_status source_fill(source *from, const expansion *with) {
    from->facts.known = false;
    return from->storage->fill_given(from, with);
}

void source_lend_memory_limit(const source *from) {
    team *crew = from->x.layout.team;
    if (crew->memory_limit == crew->usual_memory_limit && from->memory_limit > 0)
        crew->memory_limit = from->memory_limit;
}

double source_pass_bytes(const source *from) {
    if (!source_is_streamed(from)) return 0;
    stream_geometry geometry = stream_geometry_of_source(from);
    return stream_least_bytes(&geometry);
}

bool source_least_slab(const source *from, box *size) {
    if (!source_is_streamed(from)) return false;
    stream_geometry geometry = stream_geometry_of_source(from);
    *size = stream_slab_size(&geometry, stream_budget_of(&geometry, 0), (pass_wishes){0});
    return true;
}

const char *source_storage_name(const source *from) {
    return from->storage->name;
}

bool source_is_streamed(const source *from) {
    return from->storage == &stream_storage;
}

tenfold_status summarise_missing(json_t *summary, const char *key, const source *from) {
    const sparse_tensor *x = from->sparse;
    bool is_beyond_integers = x && x->unlisted_are_missing && layout_places(&x->layout) >= 0x1p63;
    TRY(json_put(summary, key,
                 is_beyond_integers ? json_real(layout_places(&x->layout) - x->listed)
                                    : json_integer(from->facts.missing)));
    return x ? json_put(summary, "listed", json_integer((json_int_t)x->listed)) : TENFOLD_OK;
}

tenfold_status summarise_storage(json_t *summary, const source *from, const device *gpu) {
    const layout *on = &from->x.layout;
    const source *original = source_original(from);
    const char *mark = original->expects_marks ? description_gap_mark(from->description, "missing_value") : NULL;
    double decoded = original->decoded;
    for (const source *each = from; each != original && source_is_streamed(original); each = each->original)
        decoded += each->decoded;
    TRY(team_total(on->team, 1, &decoded));
    TRY(json_put(summary, "storage", json_string(source_storage_name(original))));
    TRY(json_put(summary, "device", json_string(gpu ? "gpu" : "cpu")));
    TRY(json_copy_warnings(summary, from->description));
    if (mark && from->facts.known && from->facts.missing == 0 && !json_object_get(summary, "filled"))
        TRY(json_warn(summary, "%s: no entry is stored as %s, the --missing-value", original->name, mark));
    if (gpu) TRY(json_put(summary, "device_name", json_of_text(gpu->name)));
    return json_put(summary, "passes", json_of_real(decoded / layout_places(on)));
}
