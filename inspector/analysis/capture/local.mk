inspector_libanalysis_a_SOURCES += \
	inspector/analysis/capture/capture.c \
	inspector/analysis/capture/inspection.c inspector/analysis/capture/inspection.h \
	inspector/analysis/capture/prefetch.c inspector/analysis/capture/prefetch.h \
	inspector/analysis/capture/save.c inspector/analysis/capture/save.h \
	inspector/analysis/capture/watch.c inspector/analysis/capture/watch.h
