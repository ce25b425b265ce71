inspector_libanalysis_a_SOURCES += \
	inspector/analysis/values/element_names.c inspector/analysis/values/element_names.h \
	inspector/analysis/values/scalars.c inspector/analysis/values/scalars.h \
	inspector/analysis/values/statics.c inspector/analysis/values/statics.h \
	inspector/analysis/values/tagged.c inspector/analysis/values/tagged.h \
	inspector/analysis/values/value.c inspector/analysis/values/value.h
