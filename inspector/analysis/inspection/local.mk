inspector_libanalysis_a_SOURCES += \
	inspector/analysis/inspection/inspection.c inspector/analysis/inspection/inspection.h
