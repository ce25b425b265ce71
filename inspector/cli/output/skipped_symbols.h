// Saying which symbol files were passed over, if any were.
#ifndef INSPECTOR_CLI_OUTPUT_SKIPPED_SYMBOLS_H
#define INSPECTOR_CLI_OUTPUT_SKIPPED_SYMBOLS_H

#include "inspector/cli/output/emit.h"
#include "inspector/model/heap.h"

void emit_skipped_symbols(struct emitter *json, const struct heap *heap);
void complain_of_skipped_symbols(const struct heap *heap);

#endif
