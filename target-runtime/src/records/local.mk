target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/records/callstack.c \
	target-runtime/src/records/hooks.c \
	target-runtime/src/records/hooks.h \
	target-runtime/src/records/records.c \
	target-runtime/src/records/records.h \
	target-runtime/src/records/stats.c
