// The ELF core that holds a snapshot.
#ifndef INSPECTOR_SNAPSHOT_FILE_H
#define INSPECTOR_SNAPSHOT_FILE_H

#include "inspector/access/notes.h"
#include "support/atomic_file.h"
#include "support/vector.h"

struct snapshot_size {
    uint64_t length;  // of the file
    uint64_t written; // what is left without the holes
    uint64_t plain;   // what it would take without compression
};

struct piece {
    struct range range;
    const uint8_t *bytes; // NULL for zeros
};

typedef VECTOR(struct piece) piece_list;

// `pieces` are ascending, disjoint and not empty. Those that touch share a segment. `machine` is
// the target's e_machine. A file whose name ends in .zst is compressed.
bool snapshot_file_write(struct atomic_file *file, uint16_t machine, struct bytes note,
                         const piece_list *pieces, struct snapshot_size *size, struct error *error);

#endif
