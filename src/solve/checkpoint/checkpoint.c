#include "solve/checkpoint/checkpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/collectives.h"
#include "io/model_file.h"
#include "solve/driver/solver.h"

struct checkpoint {
    const char *path;
    int state_version;
    json_t *problem; /* what a resumed run must share with this one */
    store store;
    container saved;
    bool was_final;
    /* Each later checkpoint holds these too, so that its replay has the same start. */
    starting_point inherited;
    bool inherited_plain_fit;
    json_t *inherited_history; /* NULL if nothing was inherited */
};

static const char inherited_prefix[] = "state_inherited_";

/* Ends the description of a sparse tensor, whose fingerprint is not that of its dense form. */
static const char sparse_mark[] = ", sparse";

/* Of a problem that is centred or scaled though no option says so. */
static const char implied_key[] = "implied_scaling";

/* A file without it is of a plain fit. It goes on as one, since shrinking would raise its error. */
static const char ridge_key[] = "ridge";

static const char weights_key[] = "weights"; /* their fingerprint */
static const char start_key[] = "start";     /* the fingerprint of the user's, or zeros */

/* One spelling for what users may type in several ways. */
static tenfold_status canonical_value(pool *owner, const tenfold_options *options, const char *name, char **value) {
    const double largest_exact = 0x1p53; /* of the integers that a double holds */
    const char *text = option_text(options, name);
    double number = 0;
    if (text && text_to_real(text, &number) && number < largest_exact)
        return pool_format(owner, value, "%.17g", number);
    TRY(pool_format(owner, value, "%s", text ? text : "none"));
    bool is_sizes = text_has_word("ranks blocks fix", name);
    char *end = *value;
    for (const char *letter = *value; *letter; letter++) {
        bool is_cross = is_sizes && (*letter == 'x' || *letter == 'X');
        if (is_cross) *end++ = strcmp(name, "blocks") == 0 ? 'x' : ',';
        if (!is_cross && !(is_sizes && *letter == ' ')) *end++ = *letter;
    }
    *end = 0;
    return TENFOLD_OK;
}

static tenfold_status describe_problem(pool *owner, const run *r, checkpoint *file) {
    SCOPED_POOL(scratch);
    const layout *on = &r->problem.data->layout;
    uint64_t fingerprint = 0;
    char *text = NULL;
    TRY(data_fingerprint(r->problem.data, &fingerprint));
    TRY(pool_format(&scratch, &text, "%s %s, 2^%d, %" PRId64 " missing, %016" PRIx64 "%s",
                    shape_text(on->order, on->shape).text, dtype_name(r->problem.data->type), r->problem.data->exponent,
                    r->problem.data->missing, fingerprint, r->problem.data->traits.has_slabs ? "" : sparse_mark));
    TRY(json_own(owner, json_pack("{ssss}", "tensor", text, "command", r->plan->command), &file->problem));
    if (r->plan->implied_scaling) TRY(json_put(file->problem, implied_key, json_string("true")));
    TRY(json_put(file->problem, start_key, json_sprintf("%016" PRIx64, r->plan->start_fingerprint)));
    const weighting *weights = r->problem.misfit ? r->problem.misfit->weights : NULL;
    TRY(json_put(file->problem, weights_key,
                 weights ? json_sprintf("%016" PRIx64, weights->fingerprint) : json_string("none")));
    for (const option_row *row = option_table; row < option_table + option_count; row++) {
        if (row->role != DEFINES_PROBLEM || row->same_as) continue;
        bool is_implied = r->plan->chooses_rank && strcmp(row->info.name, kind_of(&r->plan->size)->size_option) == 0;
        TRY(canonical_value(&scratch, is_implied ? NULL : r->plan->options, row->info.name, &text));
        TRY(json_put(file->problem, row->info.name, json_of_text(text)));
    }
    TRY(json_put(file->problem, "loss", json_string(loss_text(r->plan->loss).text)));
    /* Its default depends on the method. */
    return json_put(file->problem, ridge_key,
                    r->plan->shrinks ? json_string("auto") : json_sprintf("%.17g", r->plan->ridge));
}

/* Whether each comma-separated item of `some` is among `all`, whatever spaces are around them. */
static tenfold_status has_every_item(const char *all, const char *some, bool *result) {
    SCOPED_POOL(scratch);
    char *items = NULL;
    TRY(pool_format(&scratch, &items, "%s", some));
    for (*result = true; *result && items;) {
        const char *item = text_trim(strsep(&items, ","));
        char *others = NULL;
        TRY(pool_format(&scratch, &others, "%s", all));
        for (*result = false; !*result && others;) *result = strcmp(text_trim(strsep(&others, ",")), item) == 0;
    }
    return TENFOLD_OK;
}

/* Constraints and fixed modes mean the same in any order. */
static tenfold_status values_agree(const char *name, const char *a, const char *b, bool *result) {
    *result = strcmp(a, b) == 0;
    if (*result || !text_has_word("constraint fix", name)) return TENFOLD_OK;
    TRY(has_every_item(a, b, result));
    return *result ? has_every_item(b, a, result) : TENFOLD_OK;
}

static bool is_of_sparse_tensor(const json_t *problem) {
    const char *described = json_text_at(problem, "tensor");
    return described && strstr(described, sparse_mark);
}

/* An option that the file does not name came after its time, and so had its default. */
static tenfold_status check_problem(const json_t *saved, json_t *problem, bool has_start) {
    SCOPED_POOL(scratch);
    if (!json_object_get(saved, "tensor")) return INVALID("is not a checkpoint; --init starts from a model");
    if (is_of_sparse_tensor(saved) != is_of_sparse_tensor(problem))
        return INVALID("is the checkpoint of a tensor in other storage; --storage %s goes on from it",
                       is_of_sparse_tensor(saved) ? "sparse" : "dense");
    if (!json_equal(json_object_get(saved, "tensor"), json_object_get(problem, "tensor")))
        return INVALID("is the checkpoint of another tensor");
    const json_t *start = json_object_get(saved, start_key);
    if (start && !json_equal(start, json_object_get(problem, start_key)))
        return INVALID("is the checkpoint of a fit from another starting model; give the same --init, or delete it");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(problem, key, value) {
        const char *earlier = json_string_value(json_object_get(saved, key));
        if (strcmp(key, implied_key) == 0 || strcmp(key, start_key) == 0) continue;
        if (start && has_start && strcmp(key, "init") == 0) continue; /* the same model may have moved */
        if (!earlier && strcmp(key, ridge_key) == 0)
            earlier = strcmp(json_string_value(value), "auto") == 0 ? "auto" : "0";
        if (!earlier && strcmp(key, "command") != 0) TRY(canonical_value(&scratch, NULL, key, (char **)&earlier));
        bool agree = false;
        if (earlier) TRY(values_agree(key, earlier, json_string_value(value), &agree));
        if (agree) continue;
        if (strcmp(key, weights_key) == 0) return INVALID("is the checkpoint of a fit with other --weights");
        return INVALID("is the checkpoint of another problem: its %s is %s, not %s", key, earlier ? earlier : "unknown",
                       json_string_value(value));
    }
    return TENFOLD_OK;
}

/* A zip file's checksums do not cover its entries' names, and a solver would take a lost entry for work not yet done.
 */
static tenfold_status check_state(const container *saved, const json_t *names) {
    if (!json_is_array(names)) return INVALID("the checkpoint is damaged: it does not list its state");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name || !container_find(saved, name))
            return INVALID("the checkpoint is damaged: it has lost %s", name ? name : "an entry's name");
    }
    return TENFOLD_OK;
}

static tenfold_status inherit(run *r, checkpoint *file, const char *prefix, json_t *history) {
    if (!json_is_array(history)) return INVALID("%s: the checkpoint is damaged: it has no history", file->path);
    for (size_t i = 0; i < json_array_size(history); i++)
        TRY(series_append(r->section.owner, &file->inherited.history, json_number_value(json_array_get(history, i))));
    file->inherited_history = history;
    return model_file_load(r->section.owner, &file->saved, prefix, &r->problem.data->layout, &file->inherited.model);
}

/* A file that was saved before the first fit shows a model of zeros, with no error or one of 1. */
static tenfold_status resume_from_model(run *r, checkpoint *file, const json_t *summary) {
    json_t *history = json_object_get(summary, "history");
    const json_t *error = json_object_get(summary, "relative_error");
    bool has_model = json_array_size(history) > 0 || (json_is_number(error) && json_number_value(error) != 1);
    TRY(json_warn(r->summary, "%s holds the state of another version of the solver, so the run %s", file->path,
                  has_model ? "goes on from its model alone" : "begins anew: it has no model yet"));
    return has_model ? inherit(r, file, "", history) : TENFOLD_OK;
}

/* The state of version 1 is a bare list of its entries. */
static tenfold_status resume(run *r, checkpoint *file) {
    json_t *meta = NULL;
    TRY(container_open(r->section.owner, r->team, file->path, NULL, &file->saved));
    TRY(model_file_meta(r->section.owner, &file->saved, &meta));
    TRY(status_about(file->path, check_problem(json_object_get(meta, "problem"), file->problem, r->plan->has_start)));
    const json_t *state = json_object_get(meta, "state");
    if (r->plan->implied_scaling && !json_object_get(json_object_get(meta, "problem"), implied_key))
        return json_warn(r->summary,
                         "%s is of a fit that was not centred and scaled as this one is, so the run begins anew",
                         file->path);
    file->inherited_plain_fit = !json_object_get(json_object_get(meta, "problem"), ridge_key) ||
                                json_is_true(json_object_get(state, "inherited_plain_fit"));
    if (json_integer_value(json_object_get(state, "version")) != file->state_version)
        return resume_from_model(r, file, json_object_get(meta, "summary"));
    TRY(status_about(file->path, check_state(&file->saved, json_object_get(state, "entries"))));
    file->store.saved = &file->saved;
    file->was_final = json_is_true(json_object_get(state, "is_final"));
    json_t *history = json_object_get(state, "inherited_history");
    return history ? inherit(r, file, inherited_prefix, history) : TENFOLD_OK;
}

static tenfold_status find_file(team *crew, const char *path, bool *exists) {
    *exists = team_is_root(crew) && (access(path, F_OK) == 0 || errno != ENOENT);
    return team_any(crew, exists);
}

tenfold_status checkpoint_settle_storage(team *crew, const char *path, bool *is_sparse) {
    SCOPED_POOL(scratch);
    bool exists = false;
    container saved;
    json_t *meta = NULL;
    TRY(find_file(crew, path, &exists));
    if (!exists) return TENFOLD_OK;
    TRY(container_open(&scratch, crew, path, NULL, &saved));
    TRY(model_file_meta(&scratch, &saved, &meta));
    if (json_object_get(meta, "problem")) *is_sparse = is_of_sparse_tensor(json_object_get(meta, "problem"));
    return TENFOLD_OK;
}

tenfold_status checkpoint_open(run *r, checkpoint **result) {
    const char *path = r->plan->checkpoint;
    pool *owner = r->section.owner;
    checkpoint *file = NULL;
    *result = NULL;
    if (!path) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &file));
    *file = (checkpoint){.path = path, .state_version = r->plan->solver->state_version + r->plan->study_version};
    TRY(container_check_output(r->team, path, ".npz", true));
    TRY(describe_problem(owner, r, file));
    bool exists = false;
    TRY(find_file(r->team, path, &exists));
    if (exists) TRY(resume(r, file));
    r->section.store = &file->store;
    *result = file;
    return TENFOLD_OK;
}

bool checkpoint_was_resumed(const checkpoint *file) {
    return file->saved.path != NULL;
}

bool checkpoint_was_final(const checkpoint *file) {
    return file->was_final;
}

const starting_point *checkpoint_inheritance(const checkpoint *file) {
    return file && file->inherited_history ? &file->inherited : NULL;
}

bool checkpoint_inherits_plain_fit(const checkpoint *file) {
    return file->inherited_plain_fit;
}

static tenfold_status add_state(const checkpoint *file, team *crew, container_contents *contents, json_t *meta) {
    int first = contents->count;
    json_t *state = json_pack("{sis[]}", "version", file->state_version, "entries");
    TRY(json_put(meta, "state", state));
    store_add_arrays(&file->store, team_is_root(crew), contents);
    if (file->inherited_history) {
        TRY(json_put(state, "inherited_history", json_incref(file->inherited_history)));
        TRY(json_put(state, "inherited_plain_fit", json_boolean(file->inherited_plain_fit)));
        TRY(model_add_arrays(&file->inherited.model, inherited_prefix, false, contents));
    }
    for (int i = first; i < contents->count; i++)
        TRY(json_push(json_object_get(state, "entries"), json_string(contents->arrays[i].header.name)));
    return TENFOLD_OK;
}

tenfold_status checkpoint_save(const checkpoint *file, const model *shown, json_t *meta, bool is_final) {
    SCOPED_POOL(scratch);
    team *crew = shown->layout.team;
    container_contents contents = {0};
    TRY(json_put(meta, "problem", json_incref(file->problem)));
    int inherited = file->inherited_history ? model_array_count(&file->inherited.model) : 0;
    TRY(POOL_NEW(&scratch, model_array_count(shown) + file->store.count + inherited, &contents.arrays));
    TRY(model_add_arrays(shown, "", false, &contents));
    TRY(add_state(file, crew, &contents, meta));
    TRY(json_put(json_object_get(meta, "state"), "is_final", json_boolean(is_final)));
    TRY(model_meta_text(&scratch, shown, meta, &contents.meta));
    return container_write(crew, file->path, ".npz", &contents);
}
