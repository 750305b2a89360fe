/* A model in a format with no checksums of its own is *sealed*: the free text at the start of its file gives the file's
 * length and CRC-32. A program that saves the arrays again leaves the seal out, and one that adds to the file makes it
 * longer, so only a change in place counts as damage. Both functions are local. */
#pragma once

#include "io/format.h"

/* The bytes that a file must leave for it. */
enum { SEAL_START = 64, SEAL_END = 116 };

/* Seals a whole file. */
MUST_CHECK tenfold_status seal_write(const char *path);
/* Passes a file that has no seal. */
MUST_CHECK tenfold_status seal_check(int descriptor, const file_head *head);
