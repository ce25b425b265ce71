# Two hosts of libtenure. Linked statically, they are real programs rather than libtool's scripts.
noinst_PROGRAMS += target-runtime/examples/docstore/docstore target-runtime/examples/lisp/lisp
EXAMPLE_COMMON = target-runtime/examples/example.c target-runtime/examples/example.h
EXAMPLE_INCLUDES = $(AM_CPPFLAGS) $(TENURE_CPPFLAGS) -I$(top_srcdir)/target-runtime/include

target_runtime_examples_docstore_docstore_SOURCES = $(EXAMPLE_COMMON) \
	target-runtime/examples/docstore/input.c target-runtime/examples/docstore/input.h \
	target-runtime/examples/docstore/main.c \
	target-runtime/examples/docstore/store.c target-runtime/examples/docstore/store.h
target_runtime_examples_docstore_docstore_CPPFLAGS = $(EXAMPLE_INCLUDES)
target_runtime_examples_docstore_docstore_LDFLAGS = -static
target_runtime_examples_docstore_docstore_LDADD = target-runtime/libtenure.la -ljansson

target_runtime_examples_lisp_lisp_SOURCES = $(EXAMPLE_COMMON) \
	target-runtime/examples/lisp/builtins.c \
	target-runtime/examples/lisp/compiler.c \
	target-runtime/examples/lisp/coroutines.c \
	target-runtime/examples/lisp/lisp.h \
	target-runtime/examples/lisp/machine.c \
	target-runtime/examples/lisp/main.c \
	target-runtime/examples/lisp/reader.c \
	target-runtime/examples/lisp/symbols.c \
	target-runtime/examples/lisp/values.c
target_runtime_examples_lisp_lisp_CPPFLAGS = $(EXAMPLE_INCLUDES)
target_runtime_examples_lisp_lisp_LDFLAGS = -static
target_runtime_examples_lisp_lisp_LDADD = target-runtime/libtenure.la

EXTRA_DIST += target-runtime/examples/docstore/demo.sh \
	target-runtime/examples/lisp/leak.lisp target-runtime/examples/lisp/sample.lisp

# make demo FILES='a.json b.json' loads those files instead of the iso-codes.
.PHONY: demo
demo: all
	@$(SHELL) $(srcdir)/target-runtime/examples/docstore/demo.sh ./pinspect$(EXEEXT) \
		target-runtime/examples/docstore/docstore$(EXEEXT) $(FILES)
