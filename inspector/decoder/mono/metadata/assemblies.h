// App domains, the assemblies that they have loaded, and where a class comes from.
#ifndef INSPECTOR_DECODER_MONO_METADATA_ASSEMBLIES_H
#define INSPECTOR_DECODER_MONO_METADATA_ASSEMBLIES_H

#include "inspector/decoder/mono/runtime.h"

// Fills heap.domains.
void mono_read_app_domains(struct mono *mono, struct heap *heap);

// As the decoder operations of these names.
void mono_read_loaded_classes(struct decoder *decoder, struct heap *heap);
void mono_read_defined_classes(struct decoder *decoder, struct heap *heap);
void mono_read_program_assemblies(struct decoder *decoder, struct heap *heap);
void mono_read_sync_calls(struct decoder *decoder, struct heap *heap);
void mono_read_ancestry(struct decoder *decoder, struct heap *heap, struct heap_type *type);
const char *mono_read_native_name(struct mono *mono, struct heap *heap, enum native_kind kind,
                                  address_t address);

// Each once, in the order of loading, leaving out the dynamic ones, which have no tables.
address_list mono_list_images(struct mono *mono);
// That of its assembly; never NULL.
const char *mono_image_name(struct mono *mono, struct heap *heap, address_t image);
bool mono_is_framework_image(struct mono *mono, address_t image);
// The name of the assembly that declares a class; NULL for one of the framework's.
const char *mono_program_assembly_of(struct mono *mono, struct heap *heap, address_t klass);

// Mono frees an app domain's classes, and with them their names, when it unloads the domain.
// Whether a domain is half freed, so that its objects and tables cannot be trusted.
bool mono_is_freeing_domain(struct mono *mono);

// These two are the decoder's operations of the same names.
enum type_lifetime mono_classify_types(struct decoder *decoder);
bool mono_has_freed_types(struct decoder *decoder);

// What Mono has taken from malloc for itself.
// The process may be running, so the caller must find each address in a block before believing it.
void mono_list_runtime_blocks(struct mono *mono, runtime_block_list *blocks);

// What the program's own code does with semaphores and their kin, read from its IL.
// Adds those of one trusted image to execution.sync_calls.
void mono_add_sync_calls(struct mono *mono, struct heap *heap, address_t image);

#endif
