// Native memory that is too much, or that grows.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_NATIVE_FINDINGS_H
#define INSPECTOR_ANALYSIS_FINDINGS_NATIVE_FINDINGS_H

#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/leaks/native_causes.h"

enum {
    LEAST_NATIVE_CAUSE = 32 << 20 // nothing smaller is mentioned
};

// The subject is a struct native_cause.
examiner examine_native_memory, remember_native_memory;

#endif
