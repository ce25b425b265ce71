inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/decoder/mono_decoder.c inspector/decoder/mono/decoder/mono_decoder.h
