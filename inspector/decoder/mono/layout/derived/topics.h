// The facts, by what they serve. Each derive_ function relies on the topics that it needs, by the
// table in derived.c, and may be called again. Where one fails, its forget_ function takes out of
// the layout whatever would otherwise be read by a wrong offset.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_DERIVED_TOPICS_H
#define INSPECTOR_DECODER_MONO_LAYOUT_DERIVED_TOPICS_H

#include "inspector/decoder/mono/layout/derived/facts.h"

// images.c
bool derive_corlib(struct evidence *evidence);
bool derive_tables(struct evidence *evidence);

// classes.c
bool derive_classes(struct evidence *evidence);
bool derive_fields(struct evidence *evidence);
bool derive_generics(struct evidence *evidence);

// domains.c
bool derive_domains(struct evidence *evidence);
bool derive_statics(struct evidence *evidence);
bool derive_thread_statics(struct evidence *evidence);
void forget_thread_statics(struct mono_layout *layout);
bool derive_pools(struct evidence *evidence);
void forget_pools(struct mono_layout *layout);

// methods.c
bool derive_overrides(struct evidence *evidence);
void forget_overrides(struct mono_layout *layout);
bool derive_generic_methods(struct evidence *evidence);
void forget_generic_methods(struct mono_layout *layout);
bool derive_lines(struct evidence *evidence);
void forget_lines(struct mono_layout *layout);
bool derive_callbacks(struct evidence *evidence);
void forget_callbacks(struct mono_layout *layout);

// code.c
bool derive_code(struct evidence *evidence);
void forget_code(struct mono_layout *layout);
bool derive_transitions(struct evidence *evidence);
void forget_transitions(struct mono_layout *layout);

// threads.c
bool derive_threads(struct evidence *evidence);
void forget_threads(struct mono_layout *layout);
bool derive_jit_data(struct evidence *evidence);
void forget_jit_data(struct mono_layout *layout);
bool derive_signal_stacks(struct evidence *evidence);
void forget_signal_stacks(struct mono_layout *layout);
bool derive_handle_stacks(struct evidence *evidence);
void forget_handle_stacks(struct mono_layout *layout);

// execution.c
bool derive_locks(struct evidence *evidence);
void forget_locks(struct mono_layout *layout);
bool derive_thread_pool(struct evidence *evidence);
void forget_thread_pool(struct mono_layout *layout);
bool derive_traces(struct evidence *evidence);
void forget_traces(struct mono_layout *layout);
bool derive_throw_counter(struct evidence *evidence);
void forget_throw_counter(struct mono_layout *layout);

#endif
