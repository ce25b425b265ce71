# Each layer is a library that calls only those after it in this list.
INSPECTOR_LAYERS = \
	inspector/libanalysis.a \
	inspector/libdecoder.a \
	inspector/libsnapshot.a \
	inspector/libmodel.a \
	inspector/libaccess.a \
	symbols/libsymbols.a \
	support/libsupport.a

include inspector/cli/local.mk
include inspector/analysis/local.mk
include inspector/decoder/local.mk
include inspector/snapshot/local.mk
include inspector/model/local.mk
include inspector/access/local.mk
