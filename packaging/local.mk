# One program that needs no library, to copy into a container.
EXTRA_pinspect_SOURCES = packaging/static.c
CLEANFILES += pinspect-static
STATIC_STAND_INS = dlopen getpwuid getpwuid_r getpwnam_r getpwent setpwent endpwent
pinspect-static: $(pinspect_OBJECTS) packaging/static.$(OBJEXT) $(INSPECTOR_LAYERS)
	@if $(PKG_CONFIG) --exact-version=0.192 libelf; then \
		echo "elfutils 0.192, as in Debian 13, cannot be linked statically." \
			"Build $@ with another release; it then runs anywhere." >&2; exit 1; fi
	$(AM_V_CCLD)$(CC) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -static -s -o $@ $^ \
		$(STATIC_STAND_INS:%=-Wl,--wrap=%) -Wl,--start-group $(INSPECTOR_LIBS) \
		$$($(PKG_CONFIG) --static --libs libdw libedit) -lm -ldl -Wl,--end-group

EXTRA_DIST += \
	packaging/debian/control \
	packaging/debian/copyright \
	packaging/debian/libtenure-dev.docs \
	packaging/debian/libtenure-dev.install \
	packaging/debian/libtenure2.install \
	packaging/debian/libtenure2.lintian-overrides \
	packaging/debian/not-installed \
	packaging/debian/pinspect.docs \
	packaging/debian/pinspect.install \
	packaging/debian/rules \
	packaging/debian/source/format
