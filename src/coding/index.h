/* What the encoder and the decoder of coded tensors share. All is local, but for the fetching. */
#pragma once

#include "coding/coded.h"

/* zlib's CRC-32 of the words, each with its low byte first. */
uint32_t words_checksum(int64_t count, const uint32_t *words);
block block_of_words(int64_t first, int64_t count, const uint32_t *words);
/* Gives each process the stretch that it asks for, which may be empty. */
MUST_CHECK tenfold_status coded_fetch(pool *owner, const coded *c, int64_t first, int64_t count, uint32_t **words);

/* The words of one piece's entry in the index, and all those that come before the pieces. */
int64_t index_entry_words(int order);
int64_t index_words(int order, int64_t piece_count);
void index_put_entry(const coded_piece *piece, uint32_t *words);
void index_put(const coded_header *header, int64_t piece_count, const uint32_t *entries, uint32_t *words);
