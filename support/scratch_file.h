// Files for data that is too big for memory, which vanish when they are closed.
#ifndef SUPPORT_SCRATCH_FILE_H
#define SUPPORT_SCRATCH_FILE_H

// $TMPDIR, or else /var/tmp, because /tmp is often memory itself.
const char *scratch_directory(void);

// A descriptor for reading and writing, or -1 with errno set.
int scratch_file_create(void);

#endif
