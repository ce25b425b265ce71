inspector_libanalysis_a_SOURCES += \
	inspector/analysis/findings/assembly_findings.c \
	inspector/analysis/findings/budget.c inspector/analysis/findings/budget.h \
	inspector/analysis/findings/checks.c inspector/analysis/findings/checks.h \
	inspector/analysis/findings/crash_findings.c inspector/analysis/findings/crash_findings.h \
	inspector/analysis/findings/diagnosis.c inspector/analysis/findings/diagnosis.h \
	inspector/analysis/findings/hang_findings.c inspector/analysis/findings/hang_findings.h \
	inspector/analysis/findings/leak_findings.c inspector/analysis/findings/leak_findings.h \
	inspector/analysis/findings/limit_findings.c inspector/analysis/findings/limit_findings.h \
	inspector/analysis/findings/memory_findings.c inspector/analysis/findings/memory_findings.h \
	inspector/analysis/findings/native_findings.c inspector/analysis/findings/native_findings.h \
	inspector/analysis/findings/processor_findings.c inspector/analysis/findings/processor_findings.h \
	inspector/analysis/findings/verify.c inspector/analysis/findings/verify.h \
	inspector/analysis/findings/waste_finding.c inspector/analysis/findings/waste_finding.h \
	inspector/analysis/findings/idle_findings.c inspector/analysis/findings/idle_findings.h \
	inspector/analysis/findings/stall_findings.c inspector/analysis/findings/stall_findings.h
