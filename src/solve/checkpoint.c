#include "solve/checkpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/collectives.h"
#include "io/model_file.h"
#include "solve/summary.h"
#include "tensor/fingerprint.h"

struct checkpoint {
    const char *path, *command;
    model_size size;
    json_t *problem; /* what a resumed run must share with this one */
    store store;
    archive saved;
};

static const char *const defining_options[] = {"rank",   "max-rank",   "ranks", "error", "blocks",
                                               "method", "constraint", "fix",   "init",  "seed"};

/* One spelling for what users may type in several ways. */
static tenfold_status canonical_value(pool *owner, const tenfold_options *options, const char *name, char **value) {
    const char *text = option_text(options, name);
    double number = 0;
    if (text && text_to_real(text, &number) && number < 0x1p53) return pool_format(owner, value, "%.17g", number);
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
    const tensor *x = &r->data.x;
    uint64_t fingerprint = 0;
    char *text = NULL;
    TRY(tensor_fingerprint(x, &fingerprint));
    TRY(pool_format(&scratch, &text, "%s %s, 2^%d, %" PRId64 " missing, %016" PRIx64,
                    shape_text(x->layout.order, x->layout.shape).text, dtype_name(x->local.type), r->data.exponent,
                    r->data.missing, fingerprint));
    TRY(json_own(owner, json_pack("{ssss}", "tensor", text, "command", file->command), &file->problem));
    for (int i = 0; i < COUNT_OF(defining_options); i++) {
        TRY(canonical_value(&scratch, r->options, defining_options[i], &text));
        TRY(json_put(file->problem, defining_options[i], json_of_text(text)));
    }
    return TENFOLD_OK;
}

static tenfold_status check_problem(const json_t *saved, json_t *problem) {
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_is_object(saved)) return INVALID("is not a checkpoint; --init starts from a model");
    json_object_foreach(problem, key, value) {
        const json_t *earlier = json_object_get(saved, key);
        if (json_equal(earlier, value)) continue;
        if (strcmp(key, "tensor") == 0) return INVALID("is the checkpoint of another tensor");
        return INVALID("is the checkpoint of another problem: its %s is %s, not %s", key,
                       json_is_string(earlier) ? json_string_value(earlier) : "unknown", json_string_value(value));
    }
    return TENFOLD_OK;
}

/* A zip file's checksums do not cover its entries' names, and a solver would take a lost entry for work not yet done.
 */
static tenfold_status check_state(const archive *saved, const json_t *names) {
    if (!json_is_array(names)) return INVALID("the checkpoint is damaged: it does not list its state");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name || !archive_find(saved, name))
            return INVALID("the checkpoint is damaged: it has lost %s", name ? name : "an entry's name");
    }
    return TENFOLD_OK;
}

static tenfold_status resume(pool *owner, team *crew, checkpoint *file) {
    SCOPED_POOL(scratch);
    json_t *meta = NULL;
    TRY(archive_open(owner, crew, file->path, NULL, &file->saved));
    TRY(model_file_meta(&scratch, &file->saved, &meta));
    TRY(status_about(file->path, check_problem(json_object_get(meta, "problem"), file->problem)));
    TRY(status_about(file->path, check_state(&file->saved, json_object_get(meta, "state"))));
    file->store.saved = &file->saved;
    return TENFOLD_OK;
}

tenfold_status checkpoint_open(run *r, const char *command, const model_size *size, checkpoint **result) {
    const char *path = option_text(r->options, "checkpoint");
    pool *owner = r->shelf.owner;
    checkpoint *file = NULL;
    *result = NULL;
    if (!path) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &file));
    *file = (checkpoint){.path = path, .command = command, .size = *size};
    TRY(archive_check_output(r->team, path, ".npz", true));
    TRY(describe_problem(owner, r, file));
    bool exists = team_is_root(r->team) && (access(path, F_OK) == 0 || errno != ENOENT);
    TRY(team_any(r->team, &exists));
    if (exists) TRY(resume(owner, r->team, file));
    r->shelf.store = &file->store;
    *result = file;
    return TENFOLD_OK;
}

tenfold_status checkpoint_save(const checkpoint *file, const run *r) {
    SCOPED_POOL(scratch);
    model shown;
    json_t *summary = NULL;
    json_t *meta = NULL;
    archive_contents contents = {0};
    TRY(run_final_model(&scratch, r, &file->size, &shown));
    TRY(summarise_run(&scratch, r, &shown, file->command, &summary));
    TRY(summary_as_meta(&scratch, r->options, summary, &meta));
    TRY(json_put(meta, "problem", json_incref(file->problem)));
    TRY(POOL_NEW(&scratch, model_array_count(&shown) + file->store.count, &contents.arrays));
    TRY(model_add_arrays(&shown, "", false, &contents));
    store_add_arrays(&file->store, team_is_root(r->team), &contents);
    TRY(json_put(meta, "state", json_array()));
    for (int i = model_array_count(&shown); i < contents.count; i++)
        TRY(json_push(json_object_get(meta, "state"), json_string(contents.arrays[i].header.name)));
    TRY(model_meta_text(&scratch, &shown, meta, &contents.meta));
    return archive_write(r->team, file->path, ".npz", &contents);
}
