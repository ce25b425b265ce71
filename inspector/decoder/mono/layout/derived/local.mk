inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/layout/derived/classes.c \
	inspector/decoder/mono/layout/derived/code.c \
	inspector/decoder/mono/layout/derived/derived.c \
	inspector/decoder/mono/layout/derived/derived.h \
	inspector/decoder/mono/layout/derived/domains.c \
	inspector/decoder/mono/layout/derived/execution.c \
	inspector/decoder/mono/layout/derived/facts.c \
	inspector/decoder/mono/layout/derived/facts.h \
	inspector/decoder/mono/layout/derived/images.c \
	inspector/decoder/mono/layout/derived/methods.c \
	inspector/decoder/mono/layout/derived/threads.c \
	inspector/decoder/mono/layout/derived/topics.h
