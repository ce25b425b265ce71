inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/boehm/blocks.c \
	inspector/decoder/mono/boehm/boehm.c inspector/decoder/mono/boehm/boehm.h \
	inspector/decoder/mono/boehm/collector.c \
	inspector/decoder/mono/boehm/descriptors.c \
	inspector/decoder/mono/boehm/handles.c \
	inspector/decoder/mono/boehm/internal.h \
	inspector/decoder/mono/boehm/layout.c inspector/decoder/mono/boehm/layout.h \
	inspector/decoder/mono/boehm/probes.c \
	inspector/decoder/mono/boehm/records.c \
	inspector/decoder/mono/boehm/roots.c \
	inspector/decoder/mono/boehm/threads.c
