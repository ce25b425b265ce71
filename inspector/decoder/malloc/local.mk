inspector_libdecoder_a_SOURCES += \
	inspector/decoder/malloc/arenas.c inspector/decoder/malloc/arenas.h \
	inspector/decoder/malloc/malloc_heap.c inspector/decoder/malloc/malloc_heap.h
