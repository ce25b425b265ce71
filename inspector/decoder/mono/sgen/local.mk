inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/sgen/allocations.c \
	inspector/decoder/mono/sgen/areas.c \
	inspector/decoder/mono/sgen/checks.c \
	inspector/decoder/mono/sgen/collector.c \
	inspector/decoder/mono/sgen/descriptors.c \
	inspector/decoder/mono/sgen/handles.c \
	inspector/decoder/mono/sgen/internal.h \
	inspector/decoder/mono/sgen/large.c \
	inspector/decoder/mono/sgen/layout.c inspector/decoder/mono/sgen/layout.h \
	inspector/decoder/mono/sgen/lists.c \
	inspector/decoder/mono/sgen/pinning.c \
	inspector/decoder/mono/sgen/probes.c \
	inspector/decoder/mono/sgen/roots.c \
	inspector/decoder/mono/sgen/rules.c \
	inspector/decoder/mono/sgen/sgen.c inspector/decoder/mono/sgen/sgen.h \
	inspector/decoder/mono/sgen/spaces.c \
	inspector/decoder/mono/sgen/world_stop.c
