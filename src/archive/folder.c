#include "archive/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "io/file.h"
#include "io/replace.h"

#define STAGED_NAME "staged"
#define LOCK_NAME "lock"

/* The lock's file holds a number of its writer's own. One that is left there tells of a writer that was killed, and one
 * that changes tells of a second writer on a file system that has no locks. */
struct folder {
    const char *path; /* absolute */
    char *lock_path, *staged_path;
    team *alone;
    int lock;
    uint64_t token; /* 0 until the lock is held */
    bool is_new, owns_staged;
    bool has_garbage, has_uncommitted;
};

static bool is_partial_of(const char *whole, const char *name) {
    return strncmp(name, whole, strlen(whole)) == 0 && strstr(name, ".partial-") == name + strlen(whole);
}

static bool is_own_name(const char *name) {
    size_t digits = strspn(name, "0123456789abcdef");
    if (is_partial_of(INDEX_NAME, name) || is_partial_of(STAGED_NAME, name)) return true;
    return digits == 2 * sizeof(uint64_t) && text_has_word(".window .catalogue", name + digits);
}

static void close_listing(void *listing) {
    closedir(listing);
}

static tenfold_status open_listing(pool *owner, const char *path, DIR **listing) {
    *listing = opendir(path);
    if (!*listing)
        return errno == ENOTDIR ? INVALID("is a file, and an archive is a folder; choose another name")
                                : INVALID("cannot be read: %s", strerror(errno));
    return pool_defer(owner, close_listing, *listing);
}

/* Windows without an index or a lock are not what a killed writer leaves, but an archive that has lost its index. */
static tenfold_status check_holds_nothing_else(const folder *in) {
    SCOPED_POOL(scratch);
    DIR *listing = NULL;
    bool was_begun = file_stamp_of(in->lock_path).bytes > 0 || access(in->staged_path, F_OK) == 0;
    TRY(open_listing(&scratch, in->path, &listing));
    for (const struct dirent *entry = NULL; (entry = readdir(listing));)
        if (!(was_begun && is_own_name(entry->d_name)) &&
            !text_has_word(". .. " LOCK_NAME " " STAGED_NAME, entry->d_name))
            return INVALID("is a folder with other files, such as %s; choose another name", entry->d_name);
    return TENFOLD_OK;
}

/* Adds the names of an index's files, with its catalogue's length. */
static tenfold_status add_files_in_use(const folder *in, const char *name, json_t *in_use) {
    SCOPED_POOL(scratch);
    char *path = NULL;
    json_t *index = NULL;
    window_head *heads = NULL;
    int descriptor = -1;
    TRY(path_in_archive(&scratch, in->path, name, &path));
    if (access(path, F_OK) != 0 && errno == ENOENT) return TENFOLD_OK;
    TRY(frame_read(&scratch, in->path, name, &index));
    TRY(catalogue_open(&scratch, in->path, index, &descriptor));
    TRY(catalogue_heads(&scratch, descriptor, index, &heads));
    for (int64_t i = 0; i < json_count_at(index, "windows"); i++)
        TRY(json_put(in_use, name_in_archive(heads[i].number, "window").text, json_null()));
    label catalogue = name_in_archive(file_number_at(index, "catalogue"), "catalogue");
    return json_put(
        in_use, catalogue.text,
        json_integer(max64(json_count_at(in_use, catalogue.text), json_count_at(index, "catalogue_bytes"))));
}

/* It removes nothing unless it can tell all that is in use. */
static tenfold_status remove_garbage(const folder *in) {
    SCOPED_POOL(scratch);
    DIR *listing = NULL;
    json_t *in_use = NULL;
    TRY(json_own(&scratch, json_object(), &in_use));
    TRY(add_files_in_use(in, INDEX_NAME, in_use));
    TRY(add_files_in_use(in, STAGED_NAME, in_use));
    TRY(open_listing(&scratch, in->path, &listing));
    for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
        SCOPED_POOL(names);
        char *path = NULL;
        int64_t length = json_count_at(in_use, entry->d_name);
        if (!is_own_name(entry->d_name)) continue;
        TRY(path_in_archive(&names, in->path, entry->d_name, &path));
        if (!json_object_get(in_use, entry->d_name)) unlink(path);
        if (length > 0 && truncate(path, length) != 0) return FAILED("writing failed: %s", strerror(errno));
    }
    return TENFOLD_OK;
}

static tenfold_status check_still_held(const folder *in) {
    SCOPED_POOL(scratch);
    uint64_t token = 0;
    int descriptor = -1;
    int64_t bytes = 0;
    TRY(file_open_to_read(&scratch, in->lock_path, &descriptor, &bytes));
    if (bytes == sizeof token) TRY(file_read(descriptor, 0, sizeof token, &token));
    return token == in->token ? TENFOLD_OK : INVALID("another writer has taken it over");
}

/* The message of the failure that led here must outlast this. */
static void let_go(void *resource) {
    const folder *in = resource;
    char message[MESSAGE_CAPACITY];
    snprintf(message, sizeof message, "%s", status_message());
    bool is_tidy = in->token != 0 && check_still_held(in) == TENFOLD_OK &&
                   (!(in->has_garbage || in->has_uncommitted) || remove_garbage(in) == TENFOLD_OK) &&
                   ftruncate(in->lock, 0) == 0;
    if (is_tidy && !is_archive(in->path) && access(in->staged_path, F_OK) != 0) unlink(in->lock_path);
    if (in->lock >= 0) close(in->lock);
    if (in->is_new) rmdir(in->path);
    status_set_message("%s", message);
}

static tenfold_status lock_folder(folder *in) {
    uint64_t token = file_unique_number() | 1U;
    int64_t bytes = 0;
    in->lock = open(in->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (in->lock < 0) return INVALID("cannot be written: %s", strerror(errno));
    if (flock(in->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return INVALID("another job is writing to it");
    TRY(file_length(in->lock, &bytes));
    in->has_garbage = bytes > 0;
    TRY(file_write(in->lock, 0, sizeof token, &token));
    in->token = token;
    return file_flush(in->lock);
}

tenfold_status folder_take(pool *owner, const char *path, folder **result, json_t **index, json_t **staged) {
    TRY(POOL_NEW(owner, 1, result));
    folder *in = *result;
    in->lock = -1;
    *index = *staged = NULL;
    if (!*path) return INVALID("an archive needs a name");
    TRY(team_create_private(owner, &in->alone));
    TRY(file_absolute_path(owner, path, &in->path));
    TRY(path_in_archive(owner, in->path, LOCK_NAME, &in->lock_path));
    TRY(path_in_archive(owner, in->path, STAGED_NAME, &in->staged_path));
    TRY(pool_defer(owner, let_go, in));
    in->is_new = mkdir(in->path, 0777) == 0;
    if (!in->is_new && errno != EEXIST) return INVALID("cannot be written: %s", strerror(errno));
    TRY(is_archive(in->path) ? frame_read(owner, in->path, INDEX_NAME, index) : check_holds_nothing_else(in));
    TRY(lock_folder(in));
    if (is_archive(in->path)) TRY(frame_read(owner, in->path, INDEX_NAME, index)); /* as the last writer left it */
    if (access(in->staged_path, F_OK) == 0 && frame_read(owner, in->path, STAGED_NAME, staged) != TENFOLD_OK)
        *staged = NULL;
    return TENFOLD_OK;
}

const char *folder_path(const folder *in) {
    return in->path;
}

static tenfold_status create_file(pool *owner, const folder *in, const char *ending, uint64_t *number,
                                  int *descriptor) {
    char *path = NULL;
    *number = file_unique_number();
    TRY(path_in_archive(owner, in->path, name_in_archive(*number, ending).text, &path));
    int created = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (created < 0) return FAILED("writing failed: %s", strerror(errno));
    close(created);
    return file_open_to_write(owner, path, descriptor);
}

void folder_adopt_staged(folder *in) {
    in->owns_staged = true;
}

static void remove_staged(folder *in) {
    in->has_garbage |= unlink(in->staged_path) == 0;
}

void folder_drop_staged(folder *in) {
    if (in->owns_staged && check_still_held(in) == TENFOLD_OK) remove_staged(in);
}

tenfold_status folder_begin_window(pool *owner, folder *in, uint64_t *number, int *descriptor) {
    TRY(check_still_held(in));
    if (!in->owns_staged) remove_staged(in);
    in->has_uncommitted = true;
    return create_file(owner, in, "window", number, descriptor);
}

tenfold_status folder_add_window(folder *in, window_head head, const json_t *record, json_t *index) {
    SCOPED_POOL(scratch);
    byte_writer entry = {.memory = &scratch};
    uint64_t number = file_number_at(index, "catalogue");
    int64_t end = json_count_at(index, "catalogue_bytes");
    char *path = NULL;
    int descriptor = -1;
    TRY(put_window(&entry, head, record));
    TRY(check_still_held(in));
    TRY(path_in_archive(&scratch, in->path, name_in_archive(number, "catalogue").text, &path));
    TRY(end > 0 ? file_open_to_write(&scratch, path, &descriptor)
                : create_file(&scratch, in, "catalogue", &number, &descriptor));
    TRY(file_write(descriptor, end, entry.count, entry.data));
    TRY(file_flush(descriptor));
    TRY(json_put(index, "catalogue", json_of_file_number(number)));
    TRY(json_put(index, "catalogue_bytes", json_integer(end + entry.count)));
    return json_put(index, "windows", json_integer(json_count_at(index, "windows") + 1));
}

/* The windows' names must be on the disk before the index that needs them. */
static tenfold_status save_index(const folder *in, const char *name, const json_t *index) {
    SCOPED_POOL(scratch);
    byte_writer frame = {.memory = &scratch};
    replacement *next = NULL;
    char *path = NULL;
    int descriptor = -1;
    TRY(put_frame(&frame, index));
    TRY(path_in_archive(&scratch, in->path, name, &path));
    TRY(replacement_begin(&scratch, in->alone, path, &next));
    TRY(file_open_to_write(&scratch, next->temporary, &descriptor));
    TRY(file_write(descriptor, 0, frame.count, frame.data));
    file_flush_folder_of(path);
    TRY(check_still_held(in));
    return replacement_commit(next);
}

tenfold_status folder_stage(folder *in, const json_t *index) {
    in->owns_staged = true;
    return save_index(in, STAGED_NAME, index);
}

/* Another job's staged windows go first, since they may rest on some that are dropped. */
tenfold_status folder_commit(folder *in, const json_t *index, bool drops_windows) {
    TRY(check_still_held(in));
    if (!in->owns_staged) remove_staged(in);
    in->has_garbage |= drops_windows;
    TRY(save_index(in, INDEX_NAME, index));
    unlink(in->staged_path);
    in->owns_staged = in->has_uncommitted = false;
    return TENFOLD_OK;
}
