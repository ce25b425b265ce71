inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/arch/arch.h \
	inspector/decoder/mono/arch/arm64.c \
	inspector/decoder/mono/arch/x86_64.c \
	inspector/decoder/mono/arch/x86_64_prolog.c
