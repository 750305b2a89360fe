/* Models in files: docs/formats.md names their entries. A `prefix` stands before every name. */
#pragma once

#include "io/container.h"
#include "model/model.h"

/* The newest. A model is written in the oldest version whose readers give it the right values. */
enum { MODEL_FORMAT_VERSION = 3 };

bool container_holds_model(const container *file);

/* The file's meta as an object, which is empty if it has none. Refuses a newer format. */
MUST_CHECK tenfold_status model_file_meta(pool *owner, const container *file, json_t **meta);
/* Reads a model as it was saved, with any scaling. A NULL layout takes the best one for its shape. Collective. */
MUST_CHECK tenfold_status model_file_load(pool *owner, const container *file, const char *prefix, const layout *on,
                                          model *result);
/* Opens the file, does both, and reads the extras too. A packed core is deferred (model/packed.h). Collective. */
MUST_CHECK tenfold_status model_file_read(pool *owner, team *crew, const char *path, model *result, json_t **meta);

/* At most. */
int model_array_count(const model *m);
/* Appends the model's arrays, in double precision if `wide` and otherwise in its own. Collective. */
MUST_CHECK tenfold_status model_add_arrays(const model *m, const char *prefix, bool wide, container_contents *contents);
/* A hash of all those arrays, which no grid affects. Collective. */
MUST_CHECK tenfold_status model_fingerprint(const model *m, uint64_t *result);
/* `meta`, which may be NULL, with the format's version and the model's kind added. */
MUST_CHECK tenfold_status model_meta_text(pool *owner, const model *m, const json_t *meta, const char **text);
/* Collective. */
MUST_CHECK tenfold_status model_file_write(const model *m, const json_t *meta, const char *path);

/* A key that reading adds to the meta, and writing drops: the name of an array of the file that is not the model's. */
#define OTHER_ARRAY_KEY "other_array"
