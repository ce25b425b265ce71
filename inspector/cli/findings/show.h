// A diagnosis as text and JSON.
#ifndef INSPECTOR_CLI_FINDINGS_SHOW_H
#define INSPECTOR_CLI_FINDINGS_SHOW_H

#include "inspector/cli/findings/wording.h"

// Adds `findings` to the JSON object that is open, or prints them; only those of `kinds`.
void show_findings(const struct call *call, const struct diagnosis *diagnosis, kind_set kinds);
// All that `diagnose` says.
void show_diagnosis(const struct call *call, const struct diagnosis *diagnosis);

#endif
