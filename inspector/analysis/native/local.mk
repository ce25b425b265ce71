inspector_libanalysis_a_SOURCES += \
	inspector/analysis/native/native_memory.c inspector/analysis/native/native_memory.h \
	inspector/analysis/native/pointers.c inspector/analysis/native/pointers.h
