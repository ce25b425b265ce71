inspector_libdecoder_a_SOURCES += \
	inspector/decoder/detect/detect.c inspector/decoder/detect/detect.h
