/* The way in to a user's tensor, in one file or many. */
#pragma once

#include "io/tensor_file.h"

/* Those given, or if there are none, those that the option "files" lists. Collective. */
MUST_CHECK tenfold_status list_files(pool *owner, team *crew, path_list given, const tenfold_options *options,
                                     path_list *result);
/* Of such files. Refuses those that do not make one tensor, and names the first at fault. Collective. */
MUST_CHECK tenfold_status tensor_file_open(pool *owner, team *crew, path_list given, const tenfold_options *options,
                                           const model_outline *beside, tensor_file **result);
/* Of one that is a listing: the entries as listing_take_entries gives them, from any process. */
MUST_CHECK tenfold_status tensor_file_entries(pool *owner, tensor_file *file, bool accepts_sample,
                                              entry_store **result);
/* Gives back the memory of those, if they will not be asked for. Local. */
void tensor_file_forget_entries(const tensor_file *file);
