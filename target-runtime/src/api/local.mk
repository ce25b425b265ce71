target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/api/alloc.c \
	target-runtime/src/api/fork.c \
	target-runtime/src/api/fork.h \
	target-runtime/src/api/startup.c
