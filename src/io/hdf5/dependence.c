/* An HDF5 file may keep its data in others: through links, as raw files, or as the sources of a virtual dataset. */
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "io/file.h"
#include "io/format.h"
#include "io/hdf5/library.h"

typedef struct inquiry {
    const char *home, *other;
    int depth;
} inquiry;

static bool refers_to(const char *path, const char *other, int depth);

/* HDF5 looks in the working folder and beside the file. The name of a series of files has "%b". */
static bool leads_there(const inquiry *asked, char *name) {
    char folder[PATH_MAX];
    char beside[2 * PATH_MAX];
    char other[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", asked->home);
    snprintf(other, sizeof other, "%s", asked->other);
    char *number = strstr(name, "%b");
    if (number) memset(number, '*', strlen("%b"));
    if (number) return fnmatch(basename(name), basename(other), 0) == 0;
    if (strcmp(name, ".") == 0) return false;
    snprintf(beside, sizeof beside, "%s/%s", dirname(folder), *name == '/' ? strrchr(name, '/') + 1 : name);
    if (files_are_same(name, asked->other) || files_are_same(beside, asked->other)) return true;
    return refers_to(*name == '/' && file_stamp_of(name).inode ? name : beside, asked->other, asked->depth + 1);
}

static bool dataset_leads_there(const inquiry *asked, hid_t dataset) {
    char name[PATH_MAX] = "";
    size_t sources = 0;
    bool found = false;
    hid_t creation = H5Dget_create_plist(dataset);
    for (int i = 0; !found && i < H5Pget_external_count(creation); i++)
        found =
            H5Pget_external(creation, (unsigned)i, sizeof name - 1, name, NULL, NULL) >= 0 && leads_there(asked, name);
    if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &sources);
    for (size_t i = 0; !found && i < sources; i++)
        found = H5Pget_virtual_filename(creation, i, name, sizeof name - 1) >= 0 && leads_there(asked, name);
    H5Pclose(creation);
    return found;
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *state) {
    char value[2 * PATH_MAX] = "";
    const char *file = NULL;
    if (link->type == H5L_TYPE_EXTERNAL && H5Lget_val(root, name, value, sizeof value - 1, H5P_DEFAULT) >= 0 &&
        H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, NULL) >= 0)
        return leads_there(state, (char *)file);
    hid_t dataset = link->type == H5L_TYPE_HARD ? H5Dopen2(root, name, H5P_DEFAULT) : -1;
    bool found = dataset >= 0 && dataset_leads_there(state, dataset);
    if (dataset >= 0) H5Dclose(dataset);
    return found;
}

static bool refers_to(const char *path, const char *other, int depth) {
    enum { MOST_DEPTH = 3 }; /* since files may form a circle */
    SCOPED_POOL(scratch);
    hid_t file = -1;
    if (depth > MOST_DEPTH || hdf5_silence(&scratch) != TENFOLD_OK || H5Fis_hdf5(path) <= 0) return false;
    if (hdf5_open_to_read(&scratch, path, &file) != TENFOLD_OK) return false;
    return H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, &(inquiry){path, other, depth}) > 0;
}

bool hdf5_refers_to(const char *path, const char *other) {
    return refers_to(path, other, 0);
}
