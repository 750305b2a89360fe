#include "io/archive/catalogue.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "io/file.h"

static const char signature[] = {'T', 'e', 'n', 'f', 'o', 'l', 'd', '\n'};
enum { MOST_FRAME_BYTES = 1 << 30 };

bool is_archive(const char *path) {
    char index[PATH_MAX];
    return snprintf(index, sizeof index, "%s/" INDEX_NAME, path) < PATH_MAX && access(index, F_OK) == 0;
}

label name_in_archive(uint64_t number, const char *ending) {
    label name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".%s", number, ending);
    return name;
}

tenfold_status path_in_archive(pool *owner, const char *folder, const char *name, char **result) {
    return pool_format(owner, result, "%s/%s", folder, name);
}

json_t *json_of_file_number(uint64_t number) {
    return json_sprintf("%016" PRIx64, number);
}

uint64_t file_number_at(const json_t *object, const char *key) {
    return json_text_at(object, key) ? strtoull(json_text_at(object, key), NULL, 16) : 0;
}

static tenfold_status check_byte_order(void) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? TENFOLD_OK : INVALID("archives need a little-endian machine");
}

tenfold_status put_frame(byte_writer *to, const json_t *contents) {
    SCOPED_POOL(scratch);
    int64_t first = to->count;
    char *text = NULL;
    TRY(check_byte_order());
    TRY(json_to_text(&scratch, contents, &text));
    if (strlen(text) > MOST_FRAME_BYTES) return INVALID("the description is longer than the limit of 1 GiB");
    TRY(put_bytes(to, sizeof signature, signature));
    TRY(put_deflated(to, (int64_t)strlen(text), 1, text));
    return put_bytes(to, sizeof(uint32_t), &(uint32_t){bytes_checksum(0, to->count - first, to->data + first)});
}

static tenfold_status frame_parse(pool *owner, byte_reader bytes, json_t **contents) {
    SCOPED_POOL(scratch);
    uint32_t checksum = 0;
    byte_reader text;
    json_error_t error;
    TRY(check_byte_order());
    bytes.left -= (int64_t)sizeof checksum;
    if (bytes.left < COUNT_OF(signature) || memcmp(bytes.data, signature, sizeof signature) != 0)
        return INVALID("is damaged, or is not Tenfold's");
    memcpy(&checksum, bytes.data + bytes.left, sizeof checksum);
    if (checksum != bytes_checksum(0, bytes.left, bytes.data)) return INVALID("is damaged: it fails its checksum");
    TRY(get_bytes(&bytes, sizeof signature, (void *)&text.data));
    TRY(get_deflated(&scratch, &bytes, MOST_FRAME_BYTES, 1, &text));
    json_t *parsed = json_loadb((const char *)text.data, (size_t)text.left, 0, &error);
    if (!parsed && json_error_code(&error) != json_error_out_of_memory) return MALFORMED();
    return json_own(owner, parsed, contents);
}

static tenfold_status read_frame_at(pool *owner, int descriptor, int64_t offset, int64_t bytes, json_t **contents) {
    SCOPED_POOL(scratch);
    uint8_t *data = NULL;
    if (bytes > MOST_FRAME_BYTES) return MALFORMED();
    TRY(pool_allocate(&scratch, bytes, 1, (void *)&data));
    TRY(file_read(descriptor, offset, bytes, data));
    return frame_parse(owner, (byte_reader){data, bytes}, contents);
}

static tenfold_status read_frame_file(pool *owner, const char *folder, const char *name, json_t **contents) {
    SCOPED_POOL(scratch);
    char *path = NULL;
    int descriptor = -1;
    int64_t bytes = 0;
    TRY(path_in_archive(&scratch, folder, name, &path));
    TRY(file_open_to_read(&scratch, path, &descriptor, &bytes));
    return read_frame_at(owner, descriptor, 0, bytes, contents);
}

tenfold_status frame_read(pool *owner, const char *folder, const char *name, json_t **contents) {
    TRY(status_about(name, read_frame_file(owner, folder, name, contents)));
    int64_t version = json_count_at(*contents, "format_version");
    if (version == ARCHIVE_FORMAT) return TENFOLD_OK;
    return INVALID("is an archive of format version %" PRId64 ", and this Tenfold reads %d", version, ARCHIVE_FORMAT);
}

static int64_t checksum_of_head(const window_head *head) {
    return bytes_checksum(0, offsetof(window_head, offset), head);
}

tenfold_status put_window(byte_writer *to, window_head head, const json_t *record) {
    SCOPED_POOL(scratch);
    byte_writer frame = {.memory = &scratch};
    TRY(put_frame(&frame, record));
    head.frame_bytes = frame.count;
    head.offset = checksum_of_head(&head);
    TRY(put_bytes(to, sizeof head, &head));
    return put_bytes(to, frame.count, frame.data);
}

tenfold_status catalogue_open(pool *owner, const char *folder, const json_t *index, int *descriptor) {
    SCOPED_POOL(scratch);
    label name = name_in_archive(file_number_at(index, "catalogue"), "catalogue");
    char *path = NULL;
    int64_t bytes = 0;
    TRY(path_in_archive(&scratch, folder, name.text, &path));
    TRY(status_about(name.text, file_open_to_read(owner, path, descriptor, &bytes)));
    return bytes >= json_count_at(index, "catalogue_bytes") ? TENFOLD_OK : INVALID("%s: is cut short", name.text);
}

tenfold_status catalogue_heads(pool *owner, int descriptor, const json_t *index, window_head **heads) {
    int64_t count = json_count_at(index, "windows");
    int64_t end = json_count_at(index, "catalogue_bytes");
    int64_t offset = 0;
    if (count < 1 || count > end / (int64_t)sizeof **heads) return status_about(INDEX_NAME, MALFORMED());
    TRY(POOL_NEW(owner, count, heads));
    for (window_head *head = *heads; head < *heads + count; offset += head++->frame_bytes) {
        TRY(file_read(descriptor, offset, sizeof *head, head));
        offset += (int64_t)sizeof *head;
        const window_head *before = head > *heads ? head - 1 : &(window_head){0};
        bool follows = head->first_step >= before->first_step && head->first_step - before->first_step <= before->steps;
        if (head->offset != checksum_of_head(head) || head->frame_bytes < 0 || head->frame_bytes > end - offset ||
            head->steps < 0 || head->steps > INT_MAX || !follows)
            return INVALID("its catalogue is damaged at window %td", head - *heads);
        head->offset = offset;
    }
    return TENFOLD_OK;
}

tenfold_status catalogue_record(pool *owner, int descriptor, const window_head *head, json_t **record) {
    TRY(status_about("its entry in the catalogue",
                     read_frame_at(owner, descriptor, head->offset, head->frame_bytes, record)));
    return file_number_at(*record, "file") == head->number ? TENFOLD_OK
                                                           : INVALID("has been replaced; open the archive again");
}
