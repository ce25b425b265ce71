target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/collect/collect.c \
	target-runtime/src/collect/collect.h \
	target-runtime/src/collect/evacuation.c \
	target-runtime/src/collect/evacuation.h \
	target-runtime/src/collect/gray.h \
	target-runtime/src/collect/marker.c \
	target-runtime/src/collect/marker.h \
	target-runtime/src/collect/pin.c \
	target-runtime/src/collect/pin.h \
	target-runtime/src/collect/policy.c \
	target-runtime/src/collect/policy.h \
	target-runtime/src/collect/tracer.c \
	target-runtime/src/collect/tracer.h \
	target-runtime/src/collect/verify.c \
	target-runtime/src/collect/verify.h \
	target-runtime/src/collect/weak.c \
	target-runtime/src/collect/weak.h
