// App domains, the assemblies that they have loaded, and where a class comes from.
#ifndef INSPECTOR_DECODER_MONO_METADATA_ASSEMBLIES_H
#define INSPECTOR_DECODER_MONO_METADATA_ASSEMBLIES_H

#include "inspector/decoder/mono/runtime.h"

// Fills heap.domains.
void mono_read_app_domains(struct mono *mono, struct heap *heap);

// As the decoder operations of these names.
void mono_read_loaded_classes(struct mono *mono, struct heap *heap);
void mono_read_defined_classes(struct mono *mono, struct heap *heap);
void mono_read_sync_calls(struct mono *mono, struct heap *heap);
void mono_read_ancestry(struct mono *mono, struct heap *heap, struct heap_type *type);
const char *mono_read_native_name(struct mono *mono, struct heap *heap, enum native_kind kind,
                                  address_t address);

bool mono_is_framework_image(struct mono *mono, address_t image);

#endif
