inspector_libanalysis_a_SOURCES += \
	inspector/analysis/findings/budget.c inspector/analysis/findings/budget.h \
	inspector/analysis/findings/growth.c inspector/analysis/findings/growth.h \
	inspector/analysis/findings/measures.c inspector/analysis/findings/measures.h \
	inspector/analysis/findings/suspects.c inspector/analysis/findings/suspects.h \
	inspector/analysis/findings/verify.c inspector/analysis/findings/verify.h
