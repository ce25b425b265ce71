// Taking the one look or two that a diagnosis rests on.
#ifndef INSPECTOR_CLI_FINDINGS_LOOKS_H
#define INSPECTOR_CLI_FINDINGS_LOOKS_H

#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/cli/call.h"

// Takes two looks if the call has --seconds or --baseline. The caller frees the diagnosis.
bool call_diagnose(struct call *call, struct diagnosis *diagnosis);

#endif
