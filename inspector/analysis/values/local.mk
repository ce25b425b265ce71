inspector_libanalysis_a_SOURCES += \
	inspector/analysis/values/collections.c inspector/analysis/values/collections.h \
	inspector/analysis/values/continuations.c inspector/analysis/values/continuations.h \
	inspector/analysis/values/domains.c inspector/analysis/values/domains.h \
	inspector/analysis/values/evaluate.c \
	inspector/analysis/values/expression.c inspector/analysis/values/expression.h \
	inspector/analysis/values/known_classes.c inspector/analysis/values/known_classes.h \
	inspector/analysis/values/library_text.c inspector/analysis/values/library_text.h \
	inspector/analysis/values/path_notes.c inspector/analysis/values/path_notes.h \
	inspector/analysis/values/preview.c inspector/analysis/values/preview.h \
	inspector/analysis/values/scalars.c inspector/analysis/values/scalars.h \
	inspector/analysis/values/statics.c inspector/analysis/values/statics.h \
	inspector/analysis/values/tagged.c \
	inspector/analysis/values/tagged.h \
	inspector/analysis/values/value.c inspector/analysis/values/value.h \
	inspector/analysis/values/view.c inspector/analysis/values/view.h
include inspector/analysis/waste/local.mk
