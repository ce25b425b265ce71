// The data of each part of the page. Those that can fail return NULL, having set `error`.
#ifndef INSPECTOR_CLI_REPORT_SECTIONS_H
#define INSPECTOR_CLI_REPORT_SECTIONS_H

#include "inspector/analysis/findings/crash_findings.h"
#include "inspector/analysis/leaks/class_overview.h"
#include "inspector/cli/report/data.h"

json_t *report_diagnosis(const struct diagnosis *diagnosis, bool may_quote);
// Those that did not become findings.
json_t *report_suspects(const struct diagnosis *diagnosis);
json_t *report_assemblies(struct inspection *inspection, struct error *error);
json_t *report_pins(const struct pins *pins);
json_t *report_finalizers(const struct diagnosis *diagnosis, uint64_t retained);
json_t *report_memory(struct heap *heap);

json_t *report_thread_stack(const struct heap_thread *thread);
json_t *report_exception_stack(const struct exception_summary *exception);

json_t *report_treemap(const struct inspection *inspection, struct error *error);
json_t *report_nursery(struct heap_bytes *heap_bytes, const struct pins *pins);
json_t *report_blocks(const struct heap *heap, const struct census *census,
                      const struct pins *pins);
json_t *report_classes(const struct class_overview *overview);
// The only one that reads the contents of an object.
json_t *report_strings(struct inspection *inspection, struct error *error);

// The whole page, from the files under page/. The caller frees it.
text_buffer page_render(const json_t *data);

#endif
