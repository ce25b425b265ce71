inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/layout/execution_layout.c \
	inspector/decoder/mono/layout/execution_layout.h \
	inspector/decoder/mono/layout/layout.c inspector/decoder/mono/layout/layout.h

include inspector/decoder/mono/layout/derived/local.mk
include inspector/decoder/mono/layout/stripped/local.mk
