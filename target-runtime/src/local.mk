target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/address_map.c \
	target-runtime/src/address_map.h \
	target-runtime/src/control_group.c \
	target-runtime/src/control_group.h \
	target-runtime/src/faults.c \
	target-runtime/src/faults.h \
	target-runtime/src/heap.c \
	target-runtime/src/heap.h \
	target-runtime/src/layout.h \
	target-runtime/src/object.h \
	target-runtime/src/options.c \
	target-runtime/src/options.h \
	target-runtime/src/probes.c \
	target-runtime/src/probes.h \
	target-runtime/src/sanitizers.h \
	target-runtime/src/system.c \
	target-runtime/src/system.h \
	target-runtime/src/targets.c \
	target-runtime/src/targets.h \
	target-runtime/src/write_watch.c \
	target-runtime/src/write_watch.h
