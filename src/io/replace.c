#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dist/collectives.h"
#include "io/file.h"

static void remove_temporary(void *resource) {
    const replacement *next = resource;
    if (next->pending) unlink(next->temporary);
}

static tenfold_status unwritable(int cause) {
    status_set_message("cannot be written: %s", strerror(cause));
    return cause == ENOSPC || cause == EDQUOT ? TENFOLD_FAILED : TENFOLD_INVALID;
}

/* No name is used twice, since an NFS client may take it for the file that had it before it was renamed. */
static tenfold_status create_temporary(const char *path, replacement *next) {
    struct stat older;
    bool exists = realpath(path, next->target) && stat(next->target, &older) == 0;
    if (!exists) snprintf(next->target, sizeof next->target, "%s", path);
    if (exists && !S_ISREG(older.st_mode)) return INVALID("cannot be written: it is not a regular file");
    if (exists && access(next->target, W_OK) != 0) return unwritable(errno);
    for (;;) {
        if (snprintf(next->temporary, PATH_MAX, "%s.partial-%012" PRIx64, next->target, file_unique_number() >> 16U) >=
            PATH_MAX)
            return unwritable(ENAMETOOLONG);
        int descriptor = open(next->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno == EEXIST) continue;
        if (descriptor < 0) return unwritable(errno);
        if (exists) fchmod(descriptor, (older.st_mode & 0777) | S_IRUSR | S_IWUSR);
        close(descriptor);
        next->pending = true;
        return TENFOLD_OK;
    }
}

tenfold_status replacement_begin(pool *owner, team *crew, const char *path, replacement **result) {
    TRY(POOL_NEW(owner, 1, result));
    replacement *next = *result;
    next->team = crew;
    TRY(pool_defer(owner, remove_temporary, next));
    if (team_is_root(crew)) TRY(create_temporary(path, next));
    return team_share(crew, sizeof next->temporary, next->temporary);
}

tenfold_status replacement_commit(replacement *next) {
    SCOPED_POOL(scratch);
    int descriptor = -1;
    if (!team_is_root(next->team)) return TENFOLD_OK;
    TRY(file_open_to_write(&scratch, next->temporary, &descriptor));
    TRY(file_flush(descriptor));
    if (rename(next->temporary, next->target) != 0) return FAILED("cannot be replaced: %s", strerror(errno));
    next->pending = false;
    file_flush_folder_of(next->target);
    return TENFOLD_OK;
}
