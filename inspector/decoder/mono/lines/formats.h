// The two formats of symbol file that Mono uses. Each reader takes the file's bytes on no trust.
#ifndef INSPECTOR_DECODER_MONO_LINES_FORMATS_H
#define INSPECTOR_DECODER_MONO_LINES_FORMATS_H

#include "inspector/access/notes.h"
#include "support/text.h"

enum {
    PDB_ID_SIZE = 20, // a GUID and a time stamp, which the assembly's debug directory repeats
    MDB_ID_SIZE = 16, // the GUID of the assembly's module
    MAX_SOURCE_PATH = 4096,
};

struct symbol_format {
    // What ties the file to one build. Empty if it is not in this format, or is cut short.
    struct bytes (*read_id)(struct bytes file);
    // The line of the last statement that starts at or before `il_offset`, or else of the method's
    // first; 0 if it has none. `row` is in the MethodDef table, from 1. Appends the source's path.
    uint32_t (*find_line)(struct bytes file, uint32_t row, uint32_t il_offset, text_buffer *path);
};

extern const struct symbol_format portable_pdb_format, mdb_format;

#endif
