// The report's page, from the files under page/.
#ifndef INSPECTOR_CLI_REPORT_PAGE_H
#define INSPECTOR_CLI_REPORT_PAGE_H

#include "inspector/cli/report/data.h"

// The caller frees it.
text_buffer page_render(const json_t *data);

#endif
