inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/execution/crash_signs.c inspector/decoder/mono/execution/crash_signs.h \
	inspector/decoder/mono/execution/crashes.c inspector/decoder/mono/execution/crashes.h \
	inspector/decoder/mono/execution/interop.c inspector/decoder/mono/execution/interop.h \
	inspector/decoder/mono/execution/monitors.c inspector/decoder/mono/execution/monitors.h \
	inspector/decoder/mono/execution/pool.c inspector/decoder/mono/execution/pool.h \
	inspector/decoder/mono/execution/threads.c inspector/decoder/mono/execution/threads.h \
	inspector/decoder/mono/execution/waits.c inspector/decoder/mono/execution/waits.h
