noinst_LIBRARIES += symbols/libsymbols.a
symbols_libsymbols_a_SOURCES = \
	symbols/member.h \
	symbols/symbols.h \
	symbols/unwind.h
