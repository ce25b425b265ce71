// Writing a file through zstd, on every core.
#ifndef INSPECTOR_SNAPSHOT_COMPRESSOR_H
#define INSPECTOR_SNAPSHOT_COMPRESSOR_H

#include "support/atomic_file.h"

struct compressor;

// Whether a file's name asks for compression.
bool is_compressed_name(const char *path);

// `length` is that of the plain contents.
struct compressor *compressor_create(struct atomic_file *file, uint64_t length);
void compressor_destroy(struct compressor *compressor);

// Offsets must ascend. What they pass over is zeros.
bool compressor_write(struct compressor *compressor, uint64_t offset, const void *bytes,
                      size_t size, struct error *error);
// Gives the length of the file, which is still to be committed.
bool compressor_finish(struct compressor *compressor, uint64_t *written, struct error *error);

#endif
