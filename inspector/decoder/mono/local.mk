inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/collector.h \
	inspector/decoder/mono/containers.c inspector/decoder/mono/containers.h \
	inspector/decoder/mono/runtime.h

include inspector/decoder/mono/arch/local.mk
include inspector/decoder/mono/boehm/local.mk
include inspector/decoder/mono/decoder/local.mk
include inspector/decoder/mono/execution/local.mk
include inspector/decoder/mono/layout/local.mk
include inspector/decoder/mono/lines/local.mk
include inspector/decoder/mono/metadata/local.mk
include inspector/decoder/mono/sgen/local.mk
include inspector/decoder/mono/stacks/local.mk

