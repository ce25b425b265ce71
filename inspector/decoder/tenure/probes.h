// libtenure's allocations and pauses, as they happen.
#ifndef INSPECTOR_DECODER_TENURE_PROBES_H
#define INSPECTOR_DECODER_TENURE_PROBES_H

#include "inspector/model/probes.h"

extern const struct probe_operations tenure_probe_operations;

#endif
