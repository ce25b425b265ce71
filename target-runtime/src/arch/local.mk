target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/arch/arch.h \
	target-runtime/src/arch/arm64.h \
	target-runtime/src/arch/x86_64.h
