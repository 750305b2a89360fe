/* The files of an archive's folder that say where its tiles are. docs/archive-format.md has the format. All is local,
 * and a message leaves out the folder's name. */
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "coding/bytes.h"

enum { ARCHIVE_FORMAT = 3 };

#define INDEX_NAME "index"

bool is_archive(const char *path);
/* A file's name is a number that is never used again, and one of the endings "window" and "catalogue". */
label name_in_archive(uint64_t number, const char *ending);
MUST_CHECK tenfold_status path_in_archive(pool *owner, const char *folder, const char *name, char **result);
/* JSON holds such a number as a text. */
json_t *json_of_file_number(uint64_t number);
uint64_t file_number_at(const json_t *object, const char *key);

/* A frame is a JSON object, deflated and with a checksum. */
MUST_CHECK tenfold_status put_frame(byte_writer *to, const json_t *contents);
/* Of a file that is one frame, such as the index. */
MUST_CHECK tenfold_status frame_read(pool *owner, const char *folder, const char *name, json_t **contents);

/* A window as the catalogue has it: this, and then a frame of so many bytes. Plain data. */
typedef struct window_head {
    uint64_t number; /* of its file */
    int64_t first_step, steps;
    int64_t frame_bytes;
    int64_t offset; /* of the frame. The catalogue has the head's checksum in its place */
} window_head;

MUST_CHECK tenfold_status put_window(byte_writer *to, window_head head, const json_t *record);
MUST_CHECK tenfold_status catalogue_open(pool *owner, const char *folder, const json_t *index, int *descriptor);
/* Those of all the index's windows. */
MUST_CHECK tenfold_status catalogue_heads(pool *owner, int descriptor, const json_t *index, window_head **heads);
MUST_CHECK tenfold_status catalogue_record(pool *owner, int descriptor, const window_head *head, json_t **record);
