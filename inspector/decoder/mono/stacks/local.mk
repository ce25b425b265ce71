inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/stacks/allocating_calls.c \
	inspector/decoder/mono/stacks/aot.c \
	inspector/decoder/mono/stacks/code.h \
	inspector/decoder/mono/stacks/compilation.c \
	inspector/decoder/mono/stacks/frames.c inspector/decoder/mono/stacks/frames.h \
	inspector/decoder/mono/stacks/imports.c inspector/decoder/mono/stacks/imports.h \
	inspector/decoder/mono/stacks/jit.c \
	inspector/decoder/mono/stacks/saved_registers.c \
	inspector/decoder/mono/stacks/signatures.c inspector/decoder/mono/stacks/signatures.h \
	inspector/decoder/mono/stacks/thread_list.c inspector/decoder/mono/stacks/thread_list.h \
	inspector/decoder/mono/stacks/thread_roots.c inspector/decoder/mono/stacks/thread_roots.h \
	inspector/decoder/mono/stacks/unwind_program.c inspector/decoder/mono/stacks/unwind_program.h \
	inspector/decoder/mono/stacks/unwinder.c inspector/decoder/mono/stacks/unwinder.h
