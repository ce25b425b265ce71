inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/execution/samples.c inspector/decoder/mono/execution/samples.h \
	inspector/decoder/mono/execution/crash_signs.c inspector/decoder/mono/execution/crash_signs.h \
	inspector/decoder/mono/execution/crashes.c \
	inspector/decoder/mono/execution/interop.c \
	inspector/decoder/mono/execution/monitors.c \
	inspector/decoder/mono/execution/threads.c inspector/decoder/mono/execution/threads.h \
	inspector/decoder/mono/execution/waits.c inspector/decoder/mono/execution/waits.h
