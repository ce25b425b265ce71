inspector_libanalysis_a_SOURCES += \
	inspector/analysis/monitor/samples.c inspector/analysis/monitor/samples.h \
	inspector/analysis/monitor/trend.c inspector/analysis/monitor/trend.h \
	inspector/analysis/monitor/triggers.c inspector/analysis/monitor/triggers.h
