inspector_libanalysis_a_SOURCES += \
	inspector/analysis/expressions/continuations.c inspector/analysis/expressions/continuations.h \
	inspector/analysis/expressions/evaluate.c \
	inspector/analysis/expressions/expression.c inspector/analysis/expressions/expression.h \
	inspector/analysis/expressions/named_edges.c inspector/analysis/expressions/named_edges.h \
	inspector/analysis/expressions/path_notes.c inspector/analysis/expressions/path_notes.h \
	inspector/analysis/expressions/preview.c inspector/analysis/expressions/preview.h
