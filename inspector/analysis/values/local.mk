inspector_libanalysis_a_SOURCES += \
	inspector/analysis/values/scalars.c inspector/analysis/values/scalars.h \
	inspector/analysis/values/value.c inspector/analysis/values/value.h
