target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/heap.c \
	target-runtime/src/heap.h \
	target-runtime/src/layout.h \
	target-runtime/src/object.h \
	target-runtime/src/options.c \
	target-runtime/src/options.h \
	target-runtime/src/startup.c \
	target-runtime/src/system.c \
	target-runtime/src/system.h
