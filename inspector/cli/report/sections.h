// The data of each part of the page. Those that can fail return NULL, having set `error`.
#ifndef INSPECTOR_CLI_REPORT_SECTIONS_H
#define INSPECTOR_CLI_REPORT_SECTIONS_H

#include "inspector/analysis/capture/inspection.h"
#include "inspector/analysis/roots/pins.h"
#include "inspector/cli/report/data.h"

// Works out the inspection's forest and retention, which the others need.
json_t *report_suspects(struct inspection *inspection, struct error *error);
json_t *report_pins(const struct pins *pins);
json_t *report_finalizers(struct heap_bytes *heap_bytes);
json_t *report_memory(struct heap *heap);

json_t *report_treemap(const struct inspection *inspection, struct error *error);
json_t *report_nursery(struct heap_bytes *heap_bytes, const struct pins *pins);
json_t *report_blocks(struct inspection *inspection, const struct pins *pins, struct error *error);
json_t *report_classes(struct inspection *inspection, struct error *error);
// The only one that reads the contents of an object.
json_t *report_strings(const struct inspection *inspection, struct error *error);

#endif
