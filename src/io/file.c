#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

static void close_descriptor(void *descriptor) {
    if (*(int *)descriptor >= 0) close(*(int *)descriptor);
}

/* Leaves -1 and errno if the file does not open. */
static tenfold_status open_in_pool(pool *owner, const char *path, int flags, int *descriptor) {
    int *kept = NULL;
    TRY(POOL_NEW(owner, 1, &kept));
    *kept = -1;
    TRY(pool_defer(owner, close_descriptor, kept));
    *descriptor = *kept = open(path, flags | O_CLOEXEC);
    return TENFOLD_OK;
}

tenfold_status file_open_to_read(pool *owner, const char *path, int *descriptor, int64_t *bytes) {
    struct stat facts;
    TRY(open_in_pool(owner, path, O_RDONLY | O_NONBLOCK, descriptor)); /* opening a pipe must not wait */
    if (*descriptor < 0 || fstat(*descriptor, &facts) != 0) return INVALID("cannot be read: %s", strerror(errno));
    if (!S_ISREG(facts.st_mode)) return INVALID("is %s", S_ISDIR(facts.st_mode) ? "a folder" : "not a regular file");
    *bytes = facts.st_size;
    return TENFOLD_OK;
}

tenfold_status file_open_to_write(pool *owner, const char *path, int *descriptor) {
    TRY(open_in_pool(owner, path, O_RDWR, descriptor));
    return *descriptor >= 0 ? TENFOLD_OK : FAILED("cannot be written by every process: %s", strerror(errno));
}

tenfold_status file_read(int descriptor, int64_t offset, int64_t bytes, void *data) {
    for (int64_t done = 0; done < bytes;) {
        ssize_t count = pread(descriptor, (char *)data + done, (size_t)(bytes - done), offset + done);
        if (count == 0) return INVALID("the file is cut short");
        if (count < 0 && errno != EINTR) return FAILED("reading failed: %s", strerror(errno));
        done += count > 0 ? count : 0;
    }
    return TENFOLD_OK;
}

/* Linux heeds no more of one hint than the device's read-ahead, which is 128 KiB by default. */
void file_expect(int descriptor, int64_t offset, int64_t bytes) {
    enum { HINT_BYTES = 128 << 10 };
    for (int64_t done = 0; done < bytes; done += HINT_BYTES)
        posix_fadvise(descriptor, offset + done, min64(HINT_BYTES, bytes - done), POSIX_FADV_WILLNEED);
}

tenfold_status file_write(int descriptor, int64_t offset, int64_t bytes, const void *data) {
    for (int64_t done = 0; done < bytes;) {
        ssize_t count = pwrite(descriptor, (const char *)data + done, (size_t)(bytes - done), offset + done);
        if (count < 0 && errno != EINTR) return FAILED("writing failed: %s", strerror(errno));
        done += count > 0 ? count : 0;
    }
    return TENFOLD_OK;
}

tenfold_status file_check_room(int descriptor, double bytes) {
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0) return TENFOLD_OK;
    double room = (double)disk.f_bfree * (double)disk.f_frsize;
    if (bytes <= room) return TENFOLD_OK;
    return FAILED("%s: it would take %s, and %s are free", strerror(ENOSPC), bytes_text(bytes).text,
                  bytes_text(room).text);
}

tenfold_status file_flush(int descriptor) {
    return fsync(descriptor) == 0 ? TENFOLD_OK : FAILED("writing failed: %s", strerror(errno));
}

void file_flush_folder_of(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int descriptor = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

tenfold_status file_length(int descriptor, int64_t *bytes) {
    *bytes = lseek(descriptor, 0, SEEK_END);
    return *bytes >= 0 ? TENFOLD_OK : FAILED("writing failed: %s", strerror(errno));
}

tenfold_status file_cut(int descriptor, int64_t bytes) {
    return ftruncate(descriptor, bytes) == 0 ? TENFOLD_OK : FAILED("writing failed: %s", strerror(errno));
}

/* The clock serves where a sandbox forbids random numbers. */
uint64_t file_unique_number(void) {
    struct timespec now;
    uint64_t number = 0;
    clock_gettime(CLOCK_REALTIME, &now);
    if (getentropy(&number, sizeof number) != 0) number = 0;
    return number ^ (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec) << 16U;
}

tenfold_status file_absolute_path(pool *owner, const char *path, const char **result) {
    char folder[PATH_MAX];
    bool is_relative = *path != '/' && getcwd(folder, sizeof folder);
    return pool_format(owner, (char **)result, "%s%s%s", is_relative ? folder : "", is_relative ? "/" : "", path);
}

file_stamp file_stamp_of(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return (file_stamp){0};
    return (file_stamp){(int64_t)facts.st_ino, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
}

tenfold_status file_check_stamp(const char *path, file_stamp earlier, const char *name) {
    file_stamp now = file_stamp_of(path);
    if (memcmp(&now, &earlier, sizeof now) == 0) return TENFOLD_OK;
    return FAILED("%s: the file %s while it was being streamed", name,
                  now.bytes ? "changed" : "vanished or was emptied");
}

bool files_are_same(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
