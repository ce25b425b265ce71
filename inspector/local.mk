# Each layer is a library that calls only those after it in this list.
INSPECTOR_LAYERS = inspector/libanalysis.a inspector/libdecoder.a inspector/libtarget.a symbols/libsymbols.a \
	support/libsupport.a

include inspector/cli/local.mk
include inspector/analysis/local.mk
include inspector/decoder/local.mk
include inspector/target/local.mk
