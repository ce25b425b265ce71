inspector_libanalysis_a_SOURCES += \
	inspector/analysis/capture/activity.c inspector/analysis/capture/activity.h \
	inspector/analysis/capture/capture.c inspector/analysis/capture/capture.h \
	inspector/analysis/capture/dry_run.c inspector/analysis/capture/dry_run.h \
	inspector/analysis/capture/prefetch.c inspector/analysis/capture/prefetch.h \
	inspector/analysis/capture/outside.c inspector/analysis/capture/outside.h
