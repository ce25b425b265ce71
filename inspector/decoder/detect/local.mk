inspector_libdecoder_a_SOURCES += \
	inspector/decoder/detect/candidates.c inspector/decoder/detect/candidates.h \
	inspector/decoder/detect/detect.c inspector/decoder/detect/detect.h
