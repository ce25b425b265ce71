inspector_libdecoder_a_SOURCES +=
