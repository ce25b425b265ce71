// Files for data that is too big for memory, which vanish when they are closed.
#ifndef SUPPORT_SCRATCH_FILE_H
#define SUPPORT_SCRATCH_FILE_H

#include <stdint.h>

// Where a file of `bytes` should go: $TMPDIR, or else /var/tmp. A tmpfs is memory, so if the file
// would not fit there easily, it is passed over for a usual place that is on a disk, if any is.
const char *scratch_directory(uint64_t bytes);

// What the directory's file system has free, or UINT64_MAX if it does not say.
uint64_t scratch_room(const char *directory);

// A descriptor for reading and writing, or -1 with errno set.
int scratch_file_create(const char *directory);

#endif
