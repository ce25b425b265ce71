inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/sgen/areas.c inspector/decoder/mono/sgen/areas.h \
	inspector/decoder/mono/sgen/collector.c inspector/decoder/mono/sgen/collector.h \
	inspector/decoder/mono/sgen/descriptors.c inspector/decoder/mono/sgen/descriptors.h \
	inspector/decoder/mono/sgen/handles.c inspector/decoder/mono/sgen/handles.h \
	inspector/decoder/mono/sgen/large.c inspector/decoder/mono/sgen/large.h \
	inspector/decoder/mono/sgen/pinning.c inspector/decoder/mono/sgen/pinning.h \
	inspector/decoder/mono/sgen/root_names.c inspector/decoder/mono/sgen/root_names.h \
	inspector/decoder/mono/sgen/roots.c inspector/decoder/mono/sgen/roots.h \
	inspector/decoder/mono/sgen/spaces.c inspector/decoder/mono/sgen/spaces.h
