// The PE file around an assembly's metadata, which Mono keeps in memory as it is on disk.
#ifndef INSPECTOR_DECODER_MONO_METADATA_PE_H
#define INSPECTOR_DECODER_MONO_METADATA_PE_H

#include "inspector/decoder/mono/runtime.h"

enum pe_debug_type {
    PE_DEBUG_CODE_VIEW = 2,
    PE_DEBUG_EMBEDDED_PDB = 17,
};

struct pe_debug_entry {
    struct range data; // empty if the file has no such entry
    uint32_t time_stamp;
};

struct pe_debug_entry mono_debug_entry(struct mono *mono, address_t image, enum pe_debug_type type);
// The IL of a method, by its row from 0; empty if it has none.
struct range mono_method_body(struct mono *mono, address_t image, uint32_t row);

#endif
