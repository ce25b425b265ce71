noinst_LIBRARIES += inspector/libtarget.a
inspector_libtarget_a_SOURCES = \
	inspector/target/breakpoint.h \
	inspector/target/reader.h \
	inspector/target/target.h
