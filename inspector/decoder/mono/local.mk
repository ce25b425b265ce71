inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/aot.c \
	inspector/decoder/mono/areas.c inspector/decoder/mono/areas.h \
	inspector/decoder/mono/classes.c inspector/decoder/mono/classes.h \
	inspector/decoder/mono/code.h \
	inspector/decoder/mono/collector.c inspector/decoder/mono/collector.h \
	inspector/decoder/mono/compilation.c inspector/decoder/mono/compilation.h \
	inspector/decoder/mono/containers.c inspector/decoder/mono/containers.h \
	inspector/decoder/mono/descriptors.c inspector/decoder/mono/descriptors.h \
	inspector/decoder/mono/fields.c inspector/decoder/mono/fields.h \
	inspector/decoder/mono/frames.c inspector/decoder/mono/frames.h \
	inspector/decoder/mono/handles.c inspector/decoder/mono/handles.h \
	inspector/decoder/mono/images.c inspector/decoder/mono/images.h \
	inspector/decoder/mono/jit.c \
	inspector/decoder/mono/large.c inspector/decoder/mono/large.h \
	inspector/decoder/mono/layout.c inspector/decoder/mono/layout.h \
	inspector/decoder/mono/mono.c inspector/decoder/mono/mono.h \
	inspector/decoder/mono/names.c inspector/decoder/mono/names.h \
	inspector/decoder/mono/pinning.c inspector/decoder/mono/pinning.h \
	inspector/decoder/mono/root_names.c inspector/decoder/mono/root_names.h \
	inspector/decoder/mono/roots.c inspector/decoder/mono/roots.h \
	inspector/decoder/mono/runtime.h \
	inspector/decoder/mono/saved_registers.c inspector/decoder/mono/saved_registers.h \
	inspector/decoder/mono/spaces.c inspector/decoder/mono/spaces.h \
	inspector/decoder/mono/thread_list.c inspector/decoder/mono/thread_list.h \
	inspector/decoder/mono/threads.c inspector/decoder/mono/threads.h \
	inspector/decoder/mono/unwind_program.c inspector/decoder/mono/unwind_program.h \
	inspector/decoder/mono/unwinder.c inspector/decoder/mono/unwinder.h
EXTRA_DIST += docs/runtimes.md
