inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/probes/allocations.c inspector/decoder/mono/probes/allocations.h \
	inspector/decoder/mono/probes/probes.c inspector/decoder/mono/probes/probes.h
