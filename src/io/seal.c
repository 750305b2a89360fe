#include "io/seal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "io/file.h"

#define SEAL_MARK "Tenfold crc32="

static tenfold_status checksum_around_seal(int descriptor, int64_t bytes, uint32_t *checksum) {
    enum { BUFFER_BYTES = 1 << 20 };
    SCOPED_POOL(scratch);
    unsigned char *buffer = NULL;
    TRY(pool_allocate(&scratch, min64(bytes, BUFFER_BYTES), 1, (void *)&buffer));
    *checksum = 0;
    for (int64_t done = 0; done < bytes; done += BUFFER_BYTES) {
        int64_t count = min64(BUFFER_BYTES, bytes - done);
        TRY(file_read(descriptor, done, count, buffer));
        if (done == 0) memset(buffer + SEAL_START, 0, SEAL_END - SEAL_START);
        *checksum = (uint32_t)crc32(*checksum, buffer, (uInt)count);
    }
    return TENFOLD_OK;
}

tenfold_status seal_write(const char *path) {
    SCOPED_POOL(scratch);
    char seal[SEAL_END - SEAL_START + 1];
    int descriptor = -1;
    int64_t bytes = 0;
    uint32_t checksum = 0;
    TRY(file_open_to_read(&scratch, path, &descriptor, &bytes));
    TRY(checksum_around_seal(descriptor, bytes, &checksum));
    int length = snprintf(seal, sizeof seal, SEAL_MARK "%08" PRIx32 " bytes=%" PRId64 " ", checksum, bytes);
    TRY(file_open_to_write(&scratch, path, &descriptor));
    return file_write(descriptor, SEAL_START, length, seal);
}

tenfold_status seal_check(int descriptor, const file_head *head) {
    char seal[SEAL_END - SEAL_START + 1] = "";
    uint32_t sealed = 0;
    uint32_t checksum = 0;
    int64_t bytes = 0;
    memcpy(seal, head->bytes + SEAL_START, sizeof seal - 1);
    if (sscanf(seal, SEAL_MARK "%8" SCNx32 " bytes=%18" SCNd64, &sealed, &bytes) != 2 || bytes < head->file_bytes)
        return TENFOLD_OK;
    if (bytes > head->file_bytes || bytes < SEAL_END)
        return INVALID("the model is cut short: it has %" PRId64 " of its %" PRId64 " bytes", head->file_bytes, bytes);
    TRY(checksum_around_seal(descriptor, bytes, &checksum));
    if (checksum == sealed) return TENFOLD_OK;
    return INVALID(
        "the model is damaged: it fails its checksum. If you changed it on purpose, save its arrays in a new "
        "file");
}
